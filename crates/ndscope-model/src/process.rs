//! One process of a trace, as a whole.

use crate::CallKind;
use crate::imported::Starts;
use crate::sampling::SampledGpu;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub struct Process {
    pub host: String,
    pub pid: u32,
    pub parent_pid: u32,
    pub rank: Option<u32>,
    /// How many ranks its job has, if its launcher says.
    pub ranks_in_job: Option<u32>,
    /// The [id](crate::Run::id) of its run, as a number; 0 in a log.
    pub run: u64,
    /// The path of its executable.
    pub program: String,
    pub arguments: Vec<String>,
    /// From when ndscope attached to its last sign of life.
    pub start_ns: u64,
    pub end_ns: u64,
    pub ending: Ending,
    /// `None` if ndscope was loaded and found no driver to attach to.
    pub route: Option<Route>,
    /// Those that made a call or were sampled, in the order of their ids.
    pub threads: Vec<Thread>,
    /// The calls that had not returned when the trace ends, by thread, outermost first.
    pub open_calls: Vec<OpenCall>,
    pub loss: Option<Loss>,
    /// When its recording stopped, for lack of room or because of its `gap`.
    pub stopped_ns: Option<u64>,
    /// What is wrong with its file.
    pub damage: Vec<String>,
    /// Records that a newer ndscope wrote.
    pub unknown_records: u64,
    /// Enqueue functions that the program obtained and that ndscope cannot watch.
    pub not_covered: Vec<String>,
    /// Faults in ndscope itself.
    pub faults: Vec<String>,
    /// The vendor's library through which its CUDA work was recorded.
    pub tracer: Option<Tracer>,
    /// Why its CUDA work was not recorded, or only in part.
    pub gap: Option<Gap>,
    /// When it had asked to be recorded, in a run that waits for that.
    pub profiled: Vec<std::ops::Range<u64>>,
    /// Its run had `--stacks`.
    pub has_all_sites: bool,
    /// It annotated ranges, and never reached a device's API.
    pub only_annotates: bool,
    /// Those that its run sampled; `None` without `--counters`. They are known from its start.
    pub gpus: Option<Arc<[SampledGpu]>>,
    /// What is wrong with its file of samples.
    pub damaged_samples: Option<String>,
    /// `None` unless it comes from logs. It is known from its start.
    pub logged: Option<Starts>,
    /// Empty before version 1.5 of the format. A log's queues have their own `context`.
    pub contexts: Vec<QueueContext>,
    /// When it called `cudaProfilerStart` (true) and `cudaProfilerStop`, in any run.
    pub profiler_calls: Vec<(u64, bool)>,
    /// Why its launches lack counters that the old profiler's config file asked for.
    pub uncounted: Vec<Uncounted>,
}

/// The context that a queue belongs to.
#[derive(Clone, Copy, Debug)]
pub struct QueueContext {
    pub queue: u64,
    /// Those of one API rise in the order in which a thread makes them.
    pub context: u64,
    /// CUDA's number for the queue's device.
    pub ordinal: Option<u32>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Uncounted {
    /// `None` if it concerns all of them, for some launches or for all.
    pub counter: Option<String>,
    /// The cause and, after a newline, perhaps its remedy.
    pub why: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Thread {
    pub id: u32,
    pub name: String,
}

/// CUPTI hands over the device's work after the fact, and so the last of it can be missing.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Tracer {
    pub path: String,
    pub api_version: u32,
    /// The trace holds the work that had finished by then.
    #[serde(skip)]
    pub collected_ns: u64,
    /// Calls that launched work after that.
    pub late_launches: u64,
    /// Unfinished commands that may only wait for CUPTI, which keeps the order of the launches.
    pub held_up: u64,
    pub dropped_records: u64,
    /// A second copy that the program started, and that could not work beside this one.
    pub other_copy: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Gap {
    /// With the place that the user chose, if any, and the CUDA release that the driver supports.
    NoTracer {
        chosen: Option<String>,
        release: String,
    },
    TracerRefused {
        path: String,
        why: String,
        release: String,
    },
    /// Another tool had the tracer first.
    TracerTaken,
    /// This module of the program asked for the tracer.
    HandedOver {
        to: String,
        call: String,
    },
    TracerFailed {
        why: String,
    },
}

impl Process {
    /// An OpenCL program that starts CUDA may only be listing devices, and its trace stands alone.
    pub fn lacks_cuda_work(&self) -> bool {
        self.gap.is_some() && (self.tracer.is_some() || self.route == Some(Route::Injection))
    }

    /// Whether the trace holds every record that the process made.
    pub fn is_whole(&self) -> bool {
        self.damage.is_empty()
            && !self.lacks_cuda_work()
            && self.loss.is_none_or(|loss| loss.reason == LossReason::Reentered)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Ending {
    Exit(i32),
    /// It left without running exit handlers.
    QuickExit(i32),
    /// It replaced itself with another program.
    Exec,
    Signal(String),
    Timeout,
    Running,
    /// It did not call `exit`, and nobody saw its status.
    #[default]
    Unknown,
}

impl Ending {
    pub fn name(&self) -> &str {
        match self {
            Self::Exit(_) => "exit",
            Self::QuickExit(_) => "_exit",
            Self::Exec => "exec",
            Self::Signal(name) => name,
            Self::Timeout => "timeout",
            Self::Running => "running",
            Self::Unknown => "unknown",
        }
    }

    pub fn words(&self) -> String {
        match self {
            Self::Exit(code) => format!("exit status {code}"),
            Self::QuickExit(code) => format!("ended by _exit({code})"),
            Self::Exec => "ended by exec".into(),
            Self::Signal(name) if name == "SIGINT" => "ended by SIGINT (Ctrl-C)".into(),
            Self::Signal(name) => format!("ended by {name}"),
            Self::Timeout => "ended by --timeout".into(),
            Self::Running => "still running".into(),
            Self::Unknown => "ending unknown".into(),
        }
    }

    pub fn exit_code(&self) -> Option<i32> {
        match *self {
            Self::Exit(code) | Self::QuickExit(code) => Some(code),
            _ => None,
        }
    }

    /// Whether the program had its chance to release what it held.
    pub fn is_voluntary(&self) -> bool {
        matches!(self, Self::Exit(_) | Self::QuickExit(_) | Self::Exec)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Route {
    Layer,
    Patch,
    /// CUDA's driver loaded ndscope, and OpenCL's loader did not.
    Injection,
}

#[derive(Clone, Debug, Serialize)]
pub struct OpenCall {
    pub thread: u32,
    pub thread_name: String,
    /// As in [`Call::index`](crate::Call::index).
    #[serde(skip)]
    pub index: usize,
    #[serde(skip)]
    pub kind: CallKind,
    pub call: &'static str,
    pub described: String,
    /// The kernel, for an OpenCL launch that the driver has not answered, and that so has no
    /// command. It may be running: a CPU's kernel can end the process before its enqueue returns.
    #[serde(skip)]
    pub launching: Option<String>,
    /// How long it had lasted when the trace ends.
    pub elapsed_ns: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Loss {
    pub records: u64,
    pub reason: LossReason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum LossReason {
    MaxSize,
    DiskFull,
    FileSizeLimit,
    /// A signal handler called the API while ndscope was recording another call.
    Reentered,
    #[serde(other)]
    CannotWrite,
}
