//! The tables of what happened on the host.

use super::{Batch, Column, Row, Scope, Table, Type, known};
use ndscope_model::{Build, CallDetails, CallKind, Command, Failure, Object, Range, SiteId};

/// What is known of every call.
#[derive(Clone, Copy)]
pub struct CallHead {
    pub name: &'static str,
    pub kind: CallKind,
    pub thread: u32,
    pub start_ns: u64,
    pub end_ns: u64,
    pub site: SiteId,
}

pub enum CallEnd<'a> {
    Succeeded(&'a dyn CallDetails),
    Failed(&'a Failure),
    /// With its description.
    Unfinished(&'a str),
}

pub struct CallRow<'a> {
    pub head: CallHead,
    pub end: CallEnd<'a>,
}

table! {
    CALLS, "calls", "call to OpenCL or CUDA", |it: CallRow<'_>, scope|
    process: Integer = scope.process, "see `processes`";
    thread: Integer = it.head.thread, "see `threads`";
    name: Text = it.head.name, "such as `clFinish`";
    kind: Text = it.head.kind.name(),
        "`launch`, `transfer`, `enqueue`, `wait`, `memory`, `build` or `other`";
    start_ns: Integer = scope.time(it.head.start_ns), "its entry";
    end_ns: Integer = it.has_returned().then(|| scope.time(it.head.end_ns)),
        "its return; NULL if unfinished";
    duration_ns: Integer = it.head.end_ns.saturating_sub(it.head.start_ns),
        "until its return, or else the end of its process";
    outcome: Text = it.outcome(), "`ok`, `failed` or `unfinished`";
    error: Text = it.failure().map(|it| it.error.as_str()), "such as `CL_INVALID_VALUE`";
    argument: Text = it.failure().and_then(|it| it.argument), "the parameter at fault, if known";
    reason: Text = it.failure().and_then(|it| it.reason.as_deref()), "what is wrong with it";
    site: Integer = known(it.head.site.0), "see `sites`";
    description: Text = it.description(), "the call with its arguments and result";
}

impl CallRow<'_> {
    fn has_returned(&self) -> bool {
        !matches!(self.end, CallEnd::Unfinished(_))
    }

    fn failure(&self) -> Option<&Failure> {
        if let CallEnd::Failed(failure) = self.end { Some(failure) } else { None }
    }

    fn outcome(&self) -> &'static str {
        match self.end {
            CallEnd::Succeeded(_) => "ok",
            CallEnd::Failed(_) => "failed",
            CallEnd::Unfinished(_) => "unfinished",
        }
    }

    fn description(&self) -> String {
        match self.end {
            CallEnd::Succeeded(details) => details.describe(),
            CallEnd::Failed(failure) => failure.described.clone(),
            CallEnd::Unfinished(described) => described.into(),
        }
    }
}

pub struct ObjectRow {
    pub object: Object,
    pub released_ns: Option<u64>,
    pub leaked: Option<bool>,
}

table! {
    OBJECTS, "objects", "object that the program created", |it: ObjectRow, scope|
    process: Integer = scope.process, "see `processes`";
    id: Integer = it.object.id, "the 7 of `mem#7`";
    kind: Text = it.object.kind.name(),
        "`context`, `queue`, `mem`, `program`, `kernel`, `event`, `sampler` or `svm`";
    bytes: Integer = it.object.bytes, "the size of memory";
    parent: Integer = it.object.parent, "the `id` of the object whose storage it shares";
    created_ns: Integer = scope.time(it.object.created_ns), "when it was created";
    released_ns: Integer = it.released_ns.map(|ns| scope.time(ns)),
        "when the program gave up its last reference, if it did";
    leaked: Integer = it.leaked,
        "1 if it was still held at the end; NULL if the program had no chance to release it, \
         or records were lost";
    site: Integer = known(it.object.site.0), "see `sites`";
}

pub struct CounterRow<'a> {
    pub name: &'static str,
    /// For a GPU's: its number, and the source.
    pub gpu: Option<(u64, &'a str)>,
    pub thread: Option<u32>,
    pub during: Option<std::ops::Range<u64>>,
    pub value: f64,
    pub command: Option<&'a Command>,
}

table! {
    COUNTERS, "counters", "stretch of time in which a counter has a value", |it: CounterRow<'_>, scope|
    process: Integer = it.gpu.is_none().then_some(scope.process),
        "see `processes`; NULL for a counter of a whole GPU";
    thread: Integer = it.thread, "see `threads`; NULL for a counter of the whole process";
    name: Text = it.name,
        "`cpu` (the share of one core, from 0 to 1) or `device_memory` (bytes in use), which have no \
         row while they are 0; or one of `run --counters`, which has none while it is unknown; or one of a launch, \
         as its log or config file names it";
    start_ns: Integer = it.during.as_ref().map(|it| scope.time(it.start)), "the start of the stretch; NULL if its launch has none";
    end_ns: Integer = it.during.as_ref().map(|it| scope.time(it.end)), "its end";
    value: Real = it.value, "the mean over it, or the launch's count";
    gpu: Integer = it.gpu.map(|gpu| gpu.0), "see `gpus`; its counters are device-wide";
    source: Text = it.gpu.map(|gpu| gpu.1), "what gave a GPU's sample";
    command: Integer = it.command.map(|it| it.id), "for a launch's counter, its `id` in `kernels`";
    kernel: Text = it.command.map(Command::name), "and its name";
}

table! {
    RANGES, "ranges", "range or mark that the program made with NVTX", |it: Range, scope|
    process: Integer = scope.process, "see `processes`";
    thread: Integer = it.thread, "the thread that began it";
    domain: Text = known(it.annotation.domain.as_str()), "NULL for the default domain";
    name: Text = it.annotation.name.as_str(), "as the program gave it";
    start_ns: Integer = scope.time(it.start_ns), "when it began";
    end_ns: Integer = (!it.is_open).then(|| scope.time(it.end_ns)), "NULL if it never ended";
    duration_ns: Integer = it.end_ns.saturating_sub(it.start_ns),
        "until its end, or else that of its process; 0 for a mark";
    outer_name: Text = it.annotation.outer.as_ref().map(|outer| outer.name.as_str()),
        "the range that it was pushed inside";
}

table! {
    BUILDS, "builds", "build, compilation or link of an OpenCL program", |it: Build, scope|
    process: Integer = scope.process, "see `processes`";
    program: Integer = known(it.program), "its `id` in `objects`";
    call: Text = it.call, "such as `clBuildProgram`";
    start_ns: Integer = scope.time(it.start_ns), "when it began";
    end_ns: Integer = scope.time(it.end_ns), "when it ended";
    duration_ns: Integer = it.end_ns.saturating_sub(it.start_ns), "how long it took";
    error: Text = it.error.as_deref(), "NULL if it succeeded";
    options: Text = it.options.as_str(), "as the program gave them";
    log: Text = it.log.as_str(), "the distinct logs of all devices";
    site: Integer = known(it.site.0), "see `sites`";
}
