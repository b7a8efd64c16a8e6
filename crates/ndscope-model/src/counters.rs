//! The hardware's counters for one launch, and what they say about it.

use crate::kernel::{Peaks, SourceFile};
use serde::{Deserialize, Serialize};

/// One launch, as it was measured.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counted {
    /// Demangled, as the summary has it.
    pub kernel: String,
    /// Among the launches of this kernel in its process, from 1.
    pub launch: u64,
    /// Of the process, for a launch that was measured inside its program.
    pub pid: Option<u32>,
    pub device: String,
    pub method: Method,
    /// `None` where the driver chose the group size.
    pub groups: Option<[u64; 3]>,
    pub group: Option<[u64; 3]>,
    pub duration_ns: Option<u64>,
    /// How often the kernel had to run for all the counters.
    pub passes: u64,
    /// Each that was asked for, with or without a value.
    pub counters: Vec<Counter>,
    pub bridge: Option<Bridge>,
    pub stalls: Option<Stalls>,
    /// What could not be done, each with its cause and, after a newline, the remedy.
    pub troubles: Vec<String>,
    /// What a reader should know, and needs no remedy.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// CUPTI replayed the kernel inside its program.
    #[default]
    Cuda,
    /// An OpenCL kernel's PTX was replayed through CUDA.
    Bridge,
    /// The whole device was sampled while the kernel ran again and again, so these are estimates.
    Sampling,
    /// Linux counted in the threads of a driver for CPUs.
    PerfEvents,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counter {
    pub name: String,
    pub value: Option<f64>,
    /// Such as `sector`, `byte/second` or `%`. Empty for a plain number.
    pub unit: String,
    /// Why there is no value.
    pub missing: Option<String>,
    /// The old profilers' name, if it was asked for by that.
    pub asked_as: Option<String>,
}

impl Counted {
    pub fn value(&self, name: &str) -> Option<f64> {
        self.counters.iter().find(|it| it.name == name)?.value
    }
}

/// One launch under both APIs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bridge {
    /// Medians, without counters.
    pub opencl_ns: u64,
    pub cuda_ns: u64,
    pub opencl_registers: Option<u32>,
    pub cuda_registers: Option<u32>,
    /// `None` if all memory is identical after both.
    pub difference: Option<String>,
}

/// Where the warps were, and what they waited for, at evenly spaced moments.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stalls {
    /// All samples, with or without a line. The most first.
    pub reasons: Vec<Stall>,
    /// By file and line.
    pub lines: Vec<StalledLine>,
    pub samples_without_line: u64,
    /// Those of the files that could be read.
    pub files: Vec<SourceFile>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StalledLine {
    pub file: String,
    pub line: u64,
    pub samples: u64,
    /// The most first.
    pub reasons: Vec<Stall>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stall {
    /// NVIDIA's name, such as `long_scoreboard`.
    pub reason: String,
    pub samples: u64,
}

/// What a launch's counters say. Empty where the user chose the metrics.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub verdict: Option<Verdict>,
    pub sections: Vec<Section>,
    pub roofline: Option<Roofline>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub limit: Limit,
    /// One line, such as "bound by memory: DRAM moves 2.9 TB/s, 91% of its peak".
    pub message: String,
    pub remedy: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Limit {
    Memory,
    Compute,
    Latency,
    BankConflicts,
    Divergence,
    /// The counters that would tell are missing.
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Section {
    pub title: String,
    pub figures: Vec<Figure>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Figure {
    pub label: String,
    pub value: Option<f64>,
    /// As [`Counter::unit`]. A value in `%` runs from 0 to 100.
    pub unit: String,
    /// What to hold the value against or, without a value, why there is none.
    pub remark: String,
}

/// From the counters alone: what the hardware did, and not what the source asks for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Roofline {
    /// `float`, `double`, `half` or `tensor`: that which is nearest to its peak.
    pub arithmetic: String,
    pub operations: f64,
    /// To and from the device's memory.
    pub bytes: f64,
    pub duration_ns: f64,
    /// At the clocks that the launch had.
    pub peaks: Peaks,
}

/// One of a device's metrics, for `--list`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Metric {
    pub name: String,
    pub unit: String,
    pub description: String,
    /// Why this machine cannot count it.
    pub missing: Option<String>,
}
