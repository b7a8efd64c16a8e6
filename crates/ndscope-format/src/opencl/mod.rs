//! OpenCL's entry points as data: one table drives the hooks, the encoder and the decoder.

pub mod arguments;
pub mod constants;
mod table;
pub mod vendors;

use crate::records::ObjectKind;
use constants::Group;

/// Functions with a lower number stand at that index of a driver's dispatch table.
pub const DISPATCH_SLOTS: usize = 149;
/// Functions that are only handed out by name are numbered from here.
pub const FIRST_EXTENSION: usize = 160;
pub const MAX_PARAMETERS: usize = 14;

/// Whether a build's call with this result got as far as the compiler.
pub fn compiler_ran(status: i32) -> bool {
    matches!(
        status,
        constants::CL_SUCCESS
            | constants::CL_BUILD_PROGRAM_FAILURE
            | constants::CL_COMPILE_PROGRAM_FAILURE
            | constants::CL_LINK_PROGRAM_FAILURE
            | constants::CL_INVALID_BUILD_OPTIONS
            | constants::CL_INVALID_COMPILER_OPTIONS
            | constants::CL_INVALID_LINKER_OPTIONS
    )
}

#[derive(Debug)]
pub struct Function {
    pub number: usize,
    pub name: &'static str,
    pub parameters: &'static [Parameter],
    pub returns: Returns,
    pub role: Role,
}

#[derive(Debug)]
pub struct Parameter {
    pub name: &'static str,
    pub kind: Kind,
}

/// What a parameter means. Each fits one 64-bit register.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Uint,
    Int,
    Size,
    /// A `cl_uint` that gives the length of the lists after it.
    Count,
    /// A `size_t` that gives the length of the value after it.
    Length,
    Bool,
    Blocking,
    /// A 32-bit constant.
    Enum(Group),
    /// A 64-bit set of flags.
    Flags(Group),
    /// A pointer that is recorded but never followed.
    Address,
    Object(ObjectKind),

    Objects(ObjectKind),
    WaitList,
    /// [`Count`](Self::Count) 64-bit numbers.
    Sizes,
    Addresses,
    /// This many 64-bit numbers.
    Fixed(usize),
    Text,
    /// [`Length`](Self::Length) bytes: a kernel's argument.
    Value,
    /// Pairs of a name and a value, ended by 0.
    Properties,
    ImageFormat,
    ImageDescription,

    OutError,
    OutEvent,
    OutUint,
    OutSize,
    /// Up to [`Count`](Self::Count) objects; the next parameter says how many exist.
    OutObjects(ObjectKind),
    /// The answer to a query, in up to [`Length`](Self::Length) bytes.
    OutValue,
}

impl Kind {
    /// Whether the argument is recorded as the call begins. The others are followed on return.
    pub const fn is_by_value(self) -> bool {
        self.is_32_bits()
            || matches!(self, Self::Size | Self::Length | Self::Flags(_) | Self::Address)
            || matches!(self, Self::Object(_))
    }

    /// Whether the upper half of the register means nothing.
    pub const fn is_32_bits(self) -> bool {
        matches!(
            self,
            Self::Uint | Self::Int | Self::Count | Self::Bool | Self::Blocking | Self::Enum(_)
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Returns {
    Status,
    /// A new object. The status is in `errcode_ret`.
    New(ObjectKind),
    Pointer,
    Nothing,
}

/// The family of calls that share a hook.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Plain,
    Retain,
    Release,
    /// Fills an array with objects.
    Enumerate,
    CreateQueue,
    Build,
    /// Allocates shared virtual memory that counts as the device's, or not.
    Allocate {
        on_device: bool,
    },
    Free,
    Enqueue(Operation),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    Kernel,
    NativeKernel,
    Read,
    Write,
    Copy,
    /// A copy between two pointers, whose direction depends on where they point.
    Memcpy,
    Fill,
    Map,
    Unmap,
    Migrate,
    Marker,
    Barrier,
    Acquire,
    Release,
    Free,
    CommandBuffer,
    Other,
}

impl Function {
    /// Whether it does nothing but wait for the device.
    pub const fn is_wait(&self) -> bool {
        matches!(self.number, number::clFinish | number::clWaitForEvents)
    }

    pub const fn position(&self, name: &str) -> Option<usize> {
        let mut index = 0;
        while index < self.parameters.len() {
            if same(self.parameters[index].name.as_bytes(), name.as_bytes()) {
                return Some(index);
            }
            index += 1;
        }
        None
    }
}

const fn same(left: &[u8], right: &[u8]) -> bool {
    match (left, right) {
        ([a, left @ ..], [b, right @ ..]) => *a == *b && same(left, right),
        _ => left.is_empty() && right.is_empty(),
    }
}

macro_rules! describe {
    ($($number:literal $name:ident($($parameter:ident: $kind:expr),*) -> $returns:expr, $role:expr;)*) => {
        /// Each function's number, under its OpenCL name.
        #[allow(non_upper_case_globals)]
        pub mod number {
            $(pub const $name: usize = $number;)*
        }

        const TABLE: &[Function] = {
            use Kind::*;
            use Returns::*;
            use Role::*;
            use {Group as G, ObjectKind as O, Operation as Op};
            &[$(Function {
                number: $number,
                name: stringify!($name),
                parameters: &[$(Parameter { name: stringify!($parameter), kind: $kind }),*],
                returns: $returns,
                role: $role,
            }),*]
        };
    };
}
crate::opencl_functions!(describe);

pub const FUNCTION_NUMBERS: usize = TABLE[TABLE.len() - 1].number + 1;

const BY_NUMBER: &[Option<&Function>; FUNCTION_NUMBERS] = &{
    let mut by_number = [None; FUNCTION_NUMBERS];
    let mut index = 0;
    while index < TABLE.len() {
        by_number[TABLE[index].number] = Some(&TABLE[index]);
        index += 1;
    }
    by_number
};

pub fn functions() -> &'static [Function] {
    TABLE
}

#[inline]
pub const fn function(number: usize) -> Option<&'static Function> {
    if number < FUNCTION_NUMBERS { BY_NUMBER[number] } else { None }
}
