//! What happened inside one process.

use crate::Process;
use serde::Serialize;
use std::sync::Arc;

/// An analysis of a trace. It sees one process's events in the order of time, each once, and
/// keeps only what it needs. A command comes when its outcome is known.
pub trait Fold {
    fn device(&mut self, _device: &Device) {}
    fn queue(&mut self, _queue: &Queue) {}
    /// A call that returned.
    fn call(&mut self, _call: &Call<'_>) {}
    /// Follows the [call](Self::call) that failed.
    fn failure(&mut self, _failure: &Failure) {}
    fn command(&mut self, _command: &Command) {}
    fn created(&mut self, _object: &Object) {}
    /// The program gave up its last reference. The object may be one that was never `created`.
    fn released(&mut self, _id: u64, _at_ns: u64) {}
    fn text(&mut self, _text: &ProgramText<'_>) {}
    fn build(&mut self, _build: &Build) {}
    /// A range that the program annotated, once it has ended or its process has.
    fn range(&mut self, _range: &Range) {}
    /// Ends the process. The next event, if any, belongs to another, whose ids start afresh.
    fn finish(&mut self, _process: &Process, _sites: &dyn Locate) {}
}

/// A place in the program from which calls were made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SiteId(pub u64);

pub trait Locate {
    /// The source line or function, as a person would name it. This may read debug information.
    fn locate(&self, site: SiteId) -> String;
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Device {
    #[serde(skip)]
    pub id: u64,
    pub name: String,
    pub kind: &'static str,
    pub platform: String,
    pub version: String,
    pub driver_version: String,
    pub compute_units: u64,
    pub global_memory_bytes: u64,
    pub local_memory_bytes: u64,
    pub max_allocation_bytes: u64,
    pub max_group_size: u64,
    pub max_group_sizes: Vec<u64>,
    /// Known for CUDA's devices.
    pub multiprocessor: Option<Multiprocessor>,
}

/// What one compute unit of an NVIDIA GPU has to share among its resident groups.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct Multiprocessor {
    pub compute_capability: (u32, u32),
    pub warp_size: u32,
    pub max_threads: u32,
    pub max_groups: u32,
    pub registers: u32,
    pub shared_bytes: u32,
    /// What the driver adds to each group's shared memory.
    pub reserved_shared_bytes: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Queue {
    pub id: u64,
    pub device: u64,
    pub in_order: bool,
}

pub struct Call<'a> {
    /// A small number that is the same for all calls of this name.
    pub index: usize,
    pub name: &'static str,
    pub thread: u32,
    pub start_ns: u64,
    pub end_ns: u64,
    pub failed: bool,
    pub details: &'a dyn CallDetails,
}

/// What takes time to decode, and so is decoded on request.
pub trait CallDetails {
    /// The call with its arguments and result, on one line.
    fn describe(&self) -> String;
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub call: &'static str,
    pub error: String,
    /// The parameter at fault, where it can be worked out, and what is wrong with it.
    pub argument: Option<&'static str>,
    pub reason: Option<String>,
    pub described: String,
    pub site: SiteId,
    /// The call only asks for information.
    pub is_query: bool,
    /// The error says that no driver is installed.
    pub no_platform: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum CommandKind {
    Kernel,
    Write,
    Read,
    Copy,
    Map,
    Unmap,
    Migrate,
    Fill,
    NativeKernel,
    CommandBuffer,
    Marker,
    Barrier,
    Acquire,
    Release,
    Free,
    Other,
}

impl CommandKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Kernel => "kernel",
            Self::Write => "write",
            Self::Read => "read",
            Self::Copy => "copy",
            Self::Map => "map",
            Self::Unmap => "unmap",
            Self::Migrate => "migrate",
            Self::Fill => "fill",
            Self::NativeKernel => "native-kernel",
            Self::CommandBuffer => "command-buffer",
            Self::Marker => "marker",
            Self::Barrier => "barrier",
            Self::Acquire => "acquire",
            Self::Release => "release",
            Self::Free => "free",
            Self::Other => "other",
        }
    }

    pub fn is_transfer(self) -> bool {
        matches!(
            self,
            Self::Write | Self::Read | Self::Copy | Self::Map | Self::Unmap | Self::Migrate
        )
    }

    /// Whether the device computes during the command, as opposed to moving data or waiting.
    pub fn is_work(self) -> bool {
        matches!(self, Self::Kernel | Self::Fill | Self::NativeKernel | Self::CommandBuffer)
    }
}

#[derive(Clone, Debug)]
pub struct Command {
    /// Also the id of its event.
    pub id: u64,
    pub kind: CommandKind,
    /// Empty, and the thread 0, if the call that enqueued it was not recorded.
    pub call: &'static str,
    pub thread: u32,
    pub queue: u64,
    pub device: u64,
    /// When the call that enqueued it began.
    pub enqueued_ns: u64,
    /// When its outcome was learnt, or else the end of its process.
    pub settled_ns: u64,
    pub launch: Option<Launch>,
    pub bytes: Option<u64>,
    /// The ids of the events in its wait list.
    pub waits_for: Vec<u64>,
    /// It copies from or to host memory that is known not to be pinned.
    pub is_pageable: bool,
    /// The graph that it ran as a node of.
    pub graph: Option<u32>,
    /// The innermost range that its thread had pushed when it was enqueued.
    pub within: Option<Arc<Annotation>>,
    pub outcome: Outcome,
}

#[derive(Clone, Debug)]
pub struct Launch {
    pub function: Arc<Function>,
    pub dimensions: u8,
    pub offset: [u64; 3],
    pub global: [u64; 3],
    /// `None` where the driver chose.
    pub local: Option<[u64; 3]>,
    /// Local memory that the arguments add to the kernel's own.
    pub dynamic_local_bytes: u64,
}

/// A kernel as one build compiled it.
#[derive(Clone, Debug, Default)]
pub struct Function {
    /// Demangled.
    pub name: String,
    /// The linker's name for it, where that differs.
    pub symbol: Option<String>,
    pub program: u64,
    pub argument_count: u32,
    /// Empty if the driver keeps none.
    pub argument_names: Vec<String>,
    pub resources: Vec<Resources>,
}

impl Function {
    pub fn resources_on(&self, device: u64) -> Option<&Resources> {
        // A sub-device has the resources of its parent, for which the program was built.
        self.resources.iter().find(|on| on.device == device).or(self.resources.first())
    }
}

#[derive(Clone, Debug, Default)]
pub struct Resources {
    pub device: u64,
    pub local_memory_bytes: Option<u64>,
    pub private_memory_bytes: Option<u64>,
    pub max_group_size: Option<u64>,
    pub required_group: Option<[u64; 3]>,
    /// For each work-item.
    pub registers: Option<u32>,
    /// The share of a compute unit's on-chip memory that it asks to have as local memory.
    pub carveout_percent: Option<u32>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Timed(Times),
    /// Left out by `--time-every`.
    Skipped,
    /// The call gives no event to time it by, or the driver leaves such commands' stamps blank.
    Unstamped,
    /// It finished, and the driver answered the request for its stamps with this error.
    Refused(String),
    /// The driver's stamps cannot be true.
    Impossible,
    /// It ended with this error.
    Failed(String),
    /// It had not finished when the trace ends.
    Unfinished,
    /// Its times would be in a part of the trace that was dropped or damaged.
    Lost,
}

/// Each moment is at or after the one before it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Times {
    pub queued_ns: u64,
    pub submit_ns: u64,
    pub start_ns: u64,
    pub end_ns: u64,
    /// By the device's own clock, so exactly what the program would measure.
    pub duration_ns: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ObjectKind {
    Mem,
    Svm,
    Event,
    Kernel,
    Program,
    Sampler,
    Queue,
    Context,
}

impl ObjectKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Mem => "mem",
            Self::Svm => "svm",
            Self::Event => "event",
            Self::Kernel => "kernel",
            Self::Program => "program",
            Self::Sampler => "sampler",
            Self::Queue => "queue",
            Self::Context => "context",
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Object {
    pub id: u64,
    pub kind: ObjectKind,
    pub created_ns: u64,
    pub site: SiteId,
    pub bytes: Option<u64>,
    /// The object whose storage this one shares and keeps alive.
    pub parent: Option<u64>,
    /// Whether `bytes` were newly taken from a device.
    pub takes_device_memory: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TextKind {
    Source,
    Ptx,
}

pub struct ProgramText<'a> {
    pub program: u64,
    /// 0 for source.
    pub device: u64,
    pub kind: TextKind,
    pub text: &'a str,
}

#[derive(Clone, Debug)]
pub struct Build {
    pub program: u64,
    pub call: &'static str,
    pub start_ns: u64,
    pub end_ns: u64,
    pub error: Option<String>,
    pub options: String,
    /// The distinct logs of all devices.
    pub log: String,
    pub site: SiteId,
}

/// The name that a program gave to a stretch of its work, through NVTX.
#[derive(Debug)]
pub struct Annotation {
    /// Empty for the default domain.
    pub domain: String,
    pub name: String,
    /// The range that its thread had pushed before.
    pub outer: Option<Arc<Annotation>>,
}

#[derive(Clone, Debug)]
pub struct Range {
    pub annotation: Arc<Annotation>,
    pub thread: u32,
    /// Both are the same for a mark.
    pub start_ns: u64,
    pub end_ns: u64,
    /// It had not ended when the trace does.
    pub is_open: bool,
}
