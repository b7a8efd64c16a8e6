//! What a [`Replayer`](super::Replayer) and its child process tell each other.

use super::Asked;
use crate::Device;
use ndscope_capsule::Edits;
use ndscope_model::capsule::{Parameter, Recipe, Tolerance};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

/// The device on which a capsule runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    pub device: Device,
    pub platform: String,
    /// The largest group along each axis. [`Device::max_group_size`] bounds their product.
    pub max_group_extents: [u64; 3],
    /// The driver's events tell no times, so the host's clock is read around each launch.
    pub is_timed_by_host: bool,
    /// Only on NVIDIA's own driver.
    pub compute_capability: Option<(u32, u32)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BuildId(pub(super) u64);

/// A kernel that is ready to run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Built {
    pub id: BuildId,
    /// The compiler's warnings.
    pub log: String,
    /// The most work-items in a group of this kernel.
    pub max_group_size: u64,
    /// From `reqd_work_group_size`.
    pub required_group: Option<[u64; 3]>,
    pub preferred_multiple: u64,
    /// Without the `__local` arguments.
    pub local_memory_bytes: u64,
    /// The program has variables in global memory, which no launch gets restored.
    pub has_variables: bool,
    /// Empty where the driver does not tell them.
    pub parameters: Vec<Parameter>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ProbeId(pub(super) u64);

/// A probe that is ready to run. Its figures are as in [`Built`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Compiled {
    pub id: ProbeId,
    pub max_group_size: u64,
    pub local_memory_bytes: u64,
    pub required_group: Option<[u64; 3]>,
}

/// What a probe runs on.
#[derive(Serialize, Deserialize)]
pub(super) enum Subject {
    /// With the group size, if that is not to be the capsule's.
    Capsule(Vec<Parameter>, Option<Vec<u64>>),
    Alone {
        global: u64,
    },
}

/// An [`Extra`](super::Extra), whose contents travel in a file.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Slot {
    /// At `position`, the file has `given` bytes before the launch and `read` bytes after it.
    Buffer {
        bytes: u64,
        position: u64,
        given: u64,
        read: u64,
    },
    Local(u64),
    Number(u64),
}

/// What differs from the capsule's launch. The default changes nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Overrides {
    pub global: Option<Vec<u64>>,
    /// The group size. An empty one lets the driver choose.
    pub local: Option<Vec<u64>>,
    /// The sizes of `__local` arguments, by their index from 0.
    pub local_bytes: BTreeMap<usize, u64>,
    /// The memories that the first launch gets as zeros.
    pub cleared: BTreeSet<String>,
}

/// One memory of a [`Reference`](super::Reference).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Kept {
    pub bytes: u64,
    /// In the reference's file. `None` if the launch left the memory as it was.
    pub start: Option<u64>,
}

/// Each names its answer, which comes in a `Result` with a [`Failure`](super::Failure).
#[derive(Serialize, Deserialize)]
pub(super) enum Question {
    /// A [`Target`].
    Open {
        capsule: OsString,
        device: Option<String>,
    },
    /// A [`Built`].
    Build {
        id: BuildId,
        edits: Edits,
    },
    Release(BuildId),
    /// Makes the memory if it is not there. Answered by notes for the user.
    Load(BuildId),
    /// Restores the memory, and gets the first launch as far as the device.
    Begin {
        id: BuildId,
        overrides: Overrides,
        prints: bool,
    },
    /// Launches until there are `repeats`. Answered by their times.
    Finish {
        repeats: usize,
    },
    /// In place of `Finish`: launches again for each pass that the `perf` events with these names
    /// need. Answered by their [`Counts`](crate::perf::Counts).
    Count(Vec<String>),
    /// Makes the launch under CUDA. A [`Crossed`](super::Crossed), or why not.
    Cross {
        id: BuildId,
        edits: Edits,
        lines: bool,
        repeats: usize,
    },
    /// A [`Gathered`](crate::counters::Gathered) of that launch, or why not.
    CountCrossed(Asked),
    /// Likewise, by sampling launches under OpenCL.
    Sample {
        id: BuildId,
        asked: Asked,
        duration: Duration,
    },
    /// A `Comparison`, with the reference in this file or else with the capsule.
    Compare {
        reference: Option<(PathBuf, Vec<Kept>)>,
        tolerance: Tolerance,
    },
    /// A [`Kept`] for each memory.
    Keep(PathBuf),
    /// The names of the files that were written into this folder.
    Save(OsString),
    /// Takes this capsule in place of the open one.
    Switch(OsString),
    /// A [`Compiled`].
    Compile {
        id: ProbeId,
        recipe: Recipe,
        kernel: String,
    },
    ReleaseProbe(ProbeId),
    /// Makes a probe's arguments. Answered as `Load` is, or by nothing if it runs alone.
    Equip {
        id: ProbeId,
        subject: Subject,
        slots: Vec<Slot>,
        file: PathBuf,
    },
    /// Gets that probe as far as the device.
    BeginProbe,
    /// Its time.
    FinishProbe,
    /// Writes what comes back of its extras into their file.
    Collect,
}
