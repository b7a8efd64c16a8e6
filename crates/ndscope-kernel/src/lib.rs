//! Parses and instruments kernels, and decodes what their probes record.

pub mod preprocess;
pub mod printf;

use ndscope_capsule::{Capsule, Edits};
use ndscope_device::replay::{Failure, Replayer};
use ndscope_model::kernel::{Check, Checked, Lines, Omission};
use std::time::Duration;

/// One launch, on the device that `replayer` has open for `capsule`.
pub struct Job<'a> {
    pub capsule: &'a Capsule,
    pub edits: &'a Edits,
    pub replayer: &'a mut Replayer,
    pub build_patience: Duration,
    pub run_patience: Duration,
}

/// What `lines` finds out beside the exact counts. Each takes another build.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Extras {
    pub model: bool,
    pub latency: bool,
    pub roofline: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// What is wrong, and the package to install.
    #[error("{0}")]
    NoLibclang(String),
    #[error("the kernel has no source: its program was built from a binary or from SPIR-V")]
    NoSource,
    /// The kernel cannot be instrumented at all.
    #[error("{}", .0.reason)]
    Unsupported(Omission),
    #[error(transparent)]
    Replay(#[from] Failure),
}

/// Keeps what it has parsed and built, so use one for all the capsules of one [`Replayer`].
#[derive(Default)]
pub struct Instrumenter {}

fn unfinished() -> Error {
    Error::Unsupported(Omission { place: None, reason: "the rewriter is not built yet".into() })
}

impl Instrumenter {
    pub fn check(&mut self, _job: &mut Job<'_>, _checks: &[Check]) -> Result<Checked, Error> {
        Err(unfinished())
    }

    pub fn lines(&mut self, _job: &mut Job<'_>, _extras: Extras) -> Result<Lines, Error> {
        Err(unfinished())
    }
}

/// The version and the path of the libclang that is used.
pub fn libclang() -> Result<String, Error> {
    Err(unfinished())
}
