//! OpenCL C's types, as far as instrumenting needs them.
#![allow(non_upper_case_globals, reason = "libclang's constants are matched by their own names")]

use super::cursor::ClangType;
use super::records::{Contents, Records};
use super::written;
use clang_sys::{
    CXType_Atomic, CXType_Bool, CXType_Char_S, CXType_Char_U, CXType_ConstantArray, CXType_Double,
    CXType_Enum, CXType_ExtVector, CXType_Float, CXType_Half, CXType_IncompleteArray, CXType_Int,
    CXType_Invalid, CXType_Long, CXType_OCLSampler, CXType_Pointer, CXType_Record, CXType_SChar,
    CXType_Short, CXType_UChar, CXType_UInt, CXType_ULong, CXType_UShort, CXType_Vector,
    CXType_Void,
};
use ndscope_model::capsule::{Scalar, Type as Number};
use std::sync::Arc;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Space {
    #[default]
    Private,
    Global,
    Local,
    Constant,
    Generic,
}

impl Space {
    /// Whether several work-items may write there.
    pub fn is_shared(self) -> bool {
        matches!(self, Self::Global | Self::Local)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Shape {
    #[default]
    Void,
    Bool,
    Number(Number),
    Pointer(Arc<Type>),
    Array(Arc<Type>, Option<u64>),
    Record,
    /// With its name, such as `image2d_t`.
    Image(String),
    Sampler,
    /// Events, atomic types and whatever else cannot be copied freely.
    Opaque,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Type {
    pub shape: Shape,
    /// Without qualifiers.
    pub name: String,
    /// As the source has it, with typedefs and address spaces.
    pub written: String,
    /// Zero if it is incomplete.
    pub bytes: u64,
    pub alignment: u64,
    /// Where an object of this type lies.
    pub space: Space,
    pub is_const: bool,
    pub is_volatile: bool,
    /// Its shape is that of `int`, though the compiler may take it as unsigned.
    pub is_enum: bool,
    pub contents: Contents,
}

fn scalar(of: ClangType<'_>) -> Option<Scalar> {
    Some(match of.kind() {
        CXType_Char_S | CXType_SChar => Scalar::Char,
        CXType_Char_U | CXType_UChar => Scalar::Uchar,
        CXType_Short => Scalar::Short,
        CXType_UShort => Scalar::Ushort,
        CXType_Int => Scalar::Int,
        CXType_UInt => Scalar::Uint,
        CXType_Long => Scalar::Long,
        CXType_ULong => Scalar::Ulong,
        CXType_Half => Scalar::Half,
        CXType_Float => Scalar::Float,
        CXType_Double => Scalar::Double,
        CXType_Enum if of.bytes() == 4 => Scalar::Int,
        _ => return None,
    })
}

fn unqualified(spelling: &str) -> String {
    const QUALIFIERS: [&str; 10] = [
        "const",
        "volatile",
        "__private",
        "__global",
        "__local",
        "__constant",
        "__generic",
        "__read_only",
        "__write_only",
        "__read_write",
    ];
    Vec::from_iter(spelling.split(' ').filter(|it| !QUALIFIERS.contains(it))).join(" ")
}

impl Type {
    pub(super) fn of(clangs: ClangType<'_>, records: &mut Records) -> Self {
        if clangs.kind() == CXType_Invalid {
            return Self::default();
        }
        let spaces = [Space::Private, Space::Global, Space::Local, Space::Constant, Space::Private];
        let space = spaces.get(clangs.address_space() as usize).copied().unwrap_or(Space::Generic);
        let spelling = clangs.spelling();
        let is_const = clangs.is_const() || spelling.contains("__read_only");
        let (is_volatile, mut name) = (clangs.is_volatile(), unqualified(&spelling));
        let number = |scalar: Option<Scalar>, lanes| {
            scalar.map_or(Shape::Opaque, |scalar| Shape::Number(Number { scalar, lanes }))
        };
        let shape = match clangs.kind() {
            CXType_Void => Shape::Void,
            CXType_Bool => Shape::Bool,
            CXType_Record => Shape::Record,
            CXType_OCLSampler => Shape::Sampler,
            CXType_Pointer => Shape::Pointer(Self::of(clangs.pointee(), records).into()),
            CXType_ConstantArray | CXType_IncompleteArray => {
                let element =
                    Self::of(clangs.element(), records).qualified(space, is_const, is_volatile);
                Shape::Array(element.into(), clangs.length())
            }
            CXType_ExtVector | CXType_Vector => {
                number(scalar(clangs.element()), clangs.length().unwrap_or(1) as usize)
            }
            CXType_Atomic => {
                name = format!("atomic_{}", Self::of(clangs.value(), records).name);
                Shape::Opaque
            }
            _ if name.starts_with("image") && name.ends_with("_t") => Shape::Image(name.clone()),
            _ => number(scalar(clangs), 1),
        };
        match &shape {
            Shape::Number(number) => name = number.to_string(),
            Shape::Pointer(to) => name = format!("{}*", to.name),
            _ => {}
        }
        let has_size = !matches!(shape, Shape::Void | Shape::Image(_) | Shape::Sampler);
        let (bytes, alignment) =
            if has_size { (clangs.bytes(), clangs.alignment()) } else { (0, 1) };
        Self {
            shape,
            name,
            written: written::tidied(&clangs.written()),
            contents: records.contents(clangs),
            bytes,
            alignment,
            space,
            is_const,
            is_volatile,
            is_enum: clangs.kind() == CXType_Enum,
        }
    }

    /// libclang tells an array's qualifiers only for the whole.
    fn qualified(mut self, space: Space, is_const: bool, is_volatile: bool) -> Self {
        if let Shape::Array(element, _) = &mut self.shape {
            *element = Self::clone(element).qualified(space, is_const, is_volatile).into();
        }
        Self { space, is_const, is_volatile, ..self }
    }

    /// libclang tells a parameter that is written as an array as one, though it is a pointer.
    pub(super) fn decayed(self: Arc<Self>) -> Arc<Self> {
        let Shape::Array(element, _) = &self.shape else { return self };
        let (shape, name) = (Shape::Pointer(element.clone()), format!("{}*", element.name));
        let written = written::pointer_to(&element.written);
        Self { shape, name, written, bytes: 8, alignment: 8, ..Self::default() }.into()
    }

    pub fn of_number(number: Number) -> Self {
        let (name, bytes) = (number.to_string(), number.bytes() as u64);
        let (shape, written) = (Shape::Number(number), name.clone());
        Self { shape, name, written, bytes, alignment: bytes, ..Self::default() }
    }

    pub fn array_of(element: &Arc<Self>, length: u64) -> Self {
        Self {
            shape: Shape::Array(element.clone(), Some(length)),
            name: written::array_of(&element.name, length),
            written: written::array_of(&element.written, length),
            bytes: element.bytes.saturating_mul(length),
            alignment: element.alignment,
            space: element.space,
            ..Self::default()
        }
    }

    pub fn number(&self) -> Option<Number> {
        if let Shape::Number(number) = self.shape { Some(number) } else { None }
    }

    pub fn lanes(&self) -> usize {
        self.number().map_or(1, |it| it.lanes)
    }

    pub fn is_float(&self) -> bool {
        self.number().is_some_and(|it| it.scalar.is_float())
    }

    pub fn is_pointer(&self) -> bool {
        matches!(self.shape, Shape::Pointer(_))
    }

    pub fn is_array(&self) -> bool {
        matches!(self.shape, Shape::Array(..))
    }

    /// What a pointer points to, or an array's element.
    pub fn target(&self) -> Option<&Arc<Self>> {
        match &self.shape {
            Shape::Pointer(to) | Shape::Array(to, _) => Some(to),
            _ => None,
        }
    }

    /// The element of an array of any rank, and otherwise the type itself.
    pub fn innermost(&self) -> &Self {
        if let Shape::Array(element, _) = &self.shape { element.innermost() } else { self }
    }

    /// Without the padding of a vector of three.
    pub fn used_bytes(&self) -> u64 {
        self.number().map_or(self.bytes, |it| (it.scalar.bytes() * it.lanes) as u64)
    }
}
