//! What the library leaves for `ndscope capture`, which makes the capsule from it. Both sides come
//! from one binary, so these files carry no version.
//!
//! Each attempt at the wanted launch has a folder beside the session's file. Its files appear in
//! the order of the constants below, each whole.

use crate::records::{codes, structures};
use crate::wire::{Decoder, Encoder, Field};

pub const ATTEMPT_PREFIX: &str = "attempt-";
/// Holds a [`Launch`].
pub const LAUNCH: &str = "launch";
/// Holds the regions' hashes, once their contents before the launch are in their files.
pub const INPUTS: &str = "inputs";
/// Holds an [`Outcome`].
pub const OUTCOME: &str = "outcome";
/// Holds the error with which the driver turned the launch down. It then does not count as one.
pub const REJECTED: &str = "rejected";
/// Where launches are held, the driver's answer may come after their attempt has been taken. So it
/// gets an attempt of its own, with only this file, which holds a [`Rejection`].
pub const REJECTION: &str = "rejection";

pub type Bytes = Box<[u8]>;

codes! {
    Phase {
        Before = 0,
        After = 1,
    }

    Form {
        /// It was made by a function that ndscope does not cover.
        Unknown = 0,
        Source = 1,
        Binary = 2,
        Spirv = 3,
        Link = 4,
        BuiltIn = 5,
    }

    Passed {
        Unset = 0,
        Value = 1,
        /// A size without a value: local memory, or a null buffer.
        Nothing = 2,
        Region = 3,
        Sampler = 4,
        Pipe = 5,
        Queue = 6,
        /// Into memory that OpenCL did not allocate.
        StrayPointer = 7,
        /// An image with mipmaps or several samples a pixel.
        LayeredImage = 8,
        /// An image whose storage another argument has too, and one of them may be written.
        AliasedImage = 9,
    }

    /// What kept a launch's memory from being read.
    Trouble {
        /// A command or an event that the launch waits for ended with the error.
        Dependency = 1,
        /// The launch ended with the error.
        Kernel = 2,
        /// The driver answered a read with the error.
        Read = 3,
        /// The error is Linux's.
        Host = 4,
    }
}

structures! {
    Header {
        name: Bytes,
        path: Option<Bytes>,
        is_beside: bool,
        text: Bytes,
    }

    Constant {
        id: u32,
        value: Bytes,
    }

    Program {
        form: Form,
        code: Bytes,
        options: Bytes,
        /// The process's own, as it built the program.
        working_folder: Bytes,
        headers: Vec<Header>,
        parts: Vec<Program>,
        constants: Vec<Constant>,
    }

    Argument {
        passed: Passed,
        /// Empty if the driver keeps none.
        name: Bytes,
        value: Bytes,
        /// Of the value, the local memory or the argument's part of its region.
        bytes: u64,
        region: u64,
        offset: u64,
        /// Whether coordinates are normalized, the addressing mode and the filter.
        sampler: [u32; 3],
    }

    Image {
        kind: u32,
        order: u32,
        channel: u32,
        /// As a read's region: an array's layers follow its other extents.
        size: [u64; 3],
        pixel_bytes: u64,
    }

    /// A stretch of memory that arguments lead to. Those that overlap share one.
    Region {
        bytes: u64,
        /// `cl_mem_flags`.
        flags: u64,
        is_svm: bool,
        image: Option<Image>,
        /// Pairs of a start and an end.
        written: Vec<u64>,
    }

    Launch {
        kernel: Bytes,
        /// Its id in the trace of the process.
        command: u64,
        /// Among the launches that count, from 1.
        number: u64,
        /// Where many launches are captured: the same for one name, source and options.
        identity: u64,
        pid: u32,
        executable: Bytes,
        command_line: Vec<Bytes>,
        device: Bytes,
        platform: Bytes,
        driver_version: Bytes,
        global: Vec<u64>,
        /// Each is empty where the program gave none.
        local: Vec<u64>,
        offset: Vec<u64>,
        program: Program,
        /// Of the program's variables in global memory.
        variable_bytes: u64,
        arguments: Vec<Argument>,
        regions: Vec<Region>,
        /// The process's SVM allocations, as pairs of a start and an end.
        svm: Vec<u64>,
        /// `clSetKernelExecInfo` has named SVM that no argument points to.
        declares_pointers: bool,
        has_device_queue: bool,
    }

    /// A program that was built, whether or not a kernel of it is launched.
    Build {
        executable: Bytes,
        command_line: Vec<Bytes>,
        program: Program,
    }

    Rejection {
        kernel: Bytes,
        error: i32,
    }

    Failure {
        trouble: Trouble,
        error: i32,
    }

    Outcome {
        failure: Option<Failure>,
        duration_ns: Option<u64>,
        /// Without a failure. A region whose hash is unchanged has no second file. Empty for a
        /// launch that is held.
        hashes: Vec<u64>,
    }
}

impl Program {
    pub fn new(form: Form, code: Bytes) -> Self {
        let (options, working_folder, headers, parts, constants) = Default::default();
        Self { form, code, options, working_folder, headers, parts, constants }
    }
}

impl Phase {
    pub fn name(self) -> &'static str {
        match self {
            Self::Before => "before",
            Self::After => "after",
        }
    }

    /// The file of a region's contents.
    pub fn file(self, region: usize) -> String {
        format!("{region}.{}", self.name())
    }
}

pub fn encode<'a>(value: &impl Field<'a>) -> Vec<u8> {
    let mut counter = Encoder::new(&mut []);
    value.encode(&mut counter);
    let mut bytes = vec![0; counter.position()];
    value.encode(&mut Encoder::new(&mut bytes));
    bytes
}

pub fn decode<T: for<'a> Field<'a>>(bytes: &[u8]) -> Option<T> {
    T::decode(&mut Decoder(bytes))
}
