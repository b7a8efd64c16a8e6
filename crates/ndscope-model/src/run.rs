//! One `ndscope run`, as it saw the program from outside. This is what a manifest holds.

use crate::imported::Imported;
use crate::sampling::Sampling;
use crate::{ClockReading, Ending, HostClock, JobRank, Loss, LossReason};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Run {
    /// In hexadecimal. Each process file names its run.
    pub id: String,
    pub job: String,
    pub host: String,
    pub command: Vec<String>,
    pub directory: String,
    pub started_unix_ms: u64,
    pub start_ns: u64,
    pub limits: Limits,
    /// `None` before version 1.2 of the format.
    #[serde(default)]
    pub machine: Option<Machine>,
    /// `None` unless it is one of several runs that a launcher started.
    #[serde(default)]
    pub rank: Option<JobRank>,
    /// `None` before version 1.6 of the format.
    #[serde(default)]
    pub clock: Option<ClockReading>,
    /// `None` while the run goes on, and if ndscope was killed.
    pub end: Option<RunEnd>,
}

/// What Linux says of the host. A text that it does not give is empty.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Machine {
    pub system: String,
    pub kernel: String,
    pub processor: String,
    /// Those that the program may use.
    pub cores: u32,
    /// All that are online; 0 before version 1.6 of the format.
    pub host_cores: u32,
    pub memory_bytes: u64,
    /// Whether or not they have a driver for OpenCL or CUDA.
    pub gpus: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Limits {
    pub timeout_ns: Option<u64>,
    pub delay_ns: Option<u64>,
    pub duration_ns: Option<u64>,
    pub time_every: Option<u64>,
    pub max_bytes: Option<u64>,
    pub no_calls: bool,
    /// Only what lies between `cudaProfilerStart` and `cudaProfilerStop` is recorded.
    pub profiler_api: bool,
    /// Every enqueue and wait has its site.
    pub stacks: bool,
    /// Every OpenCL launch has its [hashes](crate::Hashes).
    pub hash_outputs: bool,
    /// Set by `--counters`: the interval that was asked of the GPUs' sources.
    pub sample_interval_ns: Option<u64>,
}

impl Run {
    /// Its id, as processes name it.
    pub fn number(&self) -> u64 {
        u64::from_str_radix(&self.id, 16).unwrap_or(0)
    }
}

impl Limits {
    /// When calls are recorded, for a run that starts at `start_ns`.
    pub fn window(&self, start_ns: u64) -> std::ops::Range<u64> {
        let opens = start_ns.saturating_add(self.delay_ns.unwrap_or(0));
        let closes = self.duration_ns.map_or(u64::MAX, |duration| opens.saturating_add(duration));
        self.delay_ns.map_or(0, |_| opens)..closes
    }

    pub fn has_window(&self) -> bool {
        self.delay_ns.is_some() || self.duration_ns.is_some()
    }

    /// Whether only part of the run is recorded, by the clock or by the program's own calls.
    pub fn records_part(&self) -> bool {
        self.has_window() || self.profiler_api
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RunEnd {
    pub end_ns: u64,
    /// Of the process that `run` started.
    pub pid: u32,
    pub status: Option<Status>,
    /// Why that process could not be started.
    pub start_error: Option<String>,
    pub timed_out: bool,
    /// How long other processes went on after that one had ended.
    pub outlived_ns: Option<u64>,
    /// Of the processes that have a file in the trace.
    pub exits: Vec<Exit>,
    /// Processes that had OpenCL's or CUDA's libraries loaded and have no file.
    pub sightings: Vec<Sighting>,
    /// Where drivers were looked for, if the program would find no platform.
    pub no_platform_in: Option<String>,
    /// Of processes that could not create a file.
    pub loss: Option<Loss>,
    /// `None` without `--counters`.
    pub gpu_samples: Option<GpuSamples>,
    pub clock: Option<ClockReading>,
}

impl RunEnd {
    /// That of the process that `run` started, if it was seen.
    pub fn ending(&self) -> Option<Ending> {
        Some(match self.status.as_ref()? {
            _ if self.timed_out && self.outlived_ns.is_none() => Ending::Timeout,
            Status::Exited(code) => Ending::Exit(*code),
            Status::Signaled { name, .. } => Ending::Signal(name.clone()),
        })
    }
}

/// What was saved of the GPUs' samples.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct GpuSamples {
    pub bytes: u64,
    /// Why the later ones were not.
    pub stopped: Option<LossReason>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Exited(i32),
    Signaled { number: i32, name: String },
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Exit {
    pub pid: u32,
    /// The kernel's start time, which tells processes with one pid apart.
    pub birth: u64,
    pub end_ns: u64,
    /// `None` where another parent took it and the kernel keeps no copy.
    pub status: Option<Status>,
    /// Its short name at the end, which `exec` changes; `None` if its program chose that name.
    pub last_name: Option<String>,
    /// It was seen alive after it had stopped writing its file.
    pub seen_after_exec: bool,
    pub timed_out: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Sighting {
    pub pid: u32,
    pub program: String,
    pub loader: Option<String>,
    pub driver: Option<String>,
    /// The first of ndscope's variables that it lacked.
    pub missing_variable: Option<String>,
    /// ndscope's library was in it.
    pub was_reached: bool,
    pub obstacle: Option<Obstacle>,
    /// The libraries are CUDA's: the `loader` is what it loaded or links, and it has a `driver` if
    /// it was seen to use a device.
    pub is_cuda: bool,
}

/// What kept ndscope out of a process that started with its variables.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Obstacle {
    /// Another `ndscope run` records it.
    InnerRun,
    /// `LD_PRELOAD` puts the driver in front of the loader.
    PreloadedDriver,
    /// The loader reads neither layers nor extra drivers.
    OldLoader,
    /// It is built with CUDA, and the machine has no NVIDIA driver.
    NoDriver,
    #[serde(other)]
    Other,
}

/// What a trace holds besides its processes.
#[derive(Clone, Debug, Default)]
pub struct TraceInfo {
    pub runs: Vec<Run>,
    /// When the first run or process started. The times that users see count from here.
    pub origin_ns: u64,
    /// That moment on the wall clock; `None` for logs.
    pub origin_unix_ns: Option<i64>,
    /// One for each host, in the order of their lowest ranks.
    pub clocks: Vec<HostClock>,
    /// Some `ndscope run` is still writing it.
    pub is_live: bool,
    /// It was copied while something still wrote it.
    pub is_early_copy: bool,
    /// The ids of the runs that go on, or went on as it was copied.
    pub live_runs: std::collections::BTreeSet<String>,
    /// Of processes that could not create a file.
    pub losses: Vec<Loss>,
    /// Files that could not be read at all, and why.
    pub damage: Vec<String>,
    pub sampling: Sampling,
    /// A trace that was made from logs has no runs.
    pub imported: Option<Imported>,
}

impl TraceInfo {
    /// Whether it holds only what the program had done so far.
    pub fn is_unfinished(&self) -> bool {
        self.is_live || self.is_early_copy
    }

    /// When the last run ended; `None` if there is none, or one was not seen to end.
    pub fn seen_end_ns(&self) -> Option<u64> {
        let ends = self.runs.iter().map(|run| run.end.as_ref().map(|end| end.end_ns));
        ends.collect::<Option<Vec<_>>>()?.into_iter().max()
    }
}
