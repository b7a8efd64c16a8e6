//! Parses and instruments kernels, and decodes what their probes record.
//!
//! A kernel passes through `preprocess` and `syntax` into trees, which `analysis` reasons about.
//! `rewrite` turns them back into OpenCL C, and its modes in `check` and `lines` add to that.

mod analysis;
mod check;
pub mod debug;
pub mod expression;
mod front;
mod lines;
pub mod preprocess;
pub mod printf;
mod rewrite;
mod runner;
mod syntax;

use front::Front;
use ndscope_capsule::{Capsule, Edits};
use ndscope_device::replay::{Failure, Replayer};
use ndscope_model::kernel::{Check, Checked, Lines, Omission};
use runner::{Builds, Runner};
use std::time::Duration;

/// Enough for the deepest tree that is accepted. Only the pages that are used take memory.
const STACK_BYTES: usize = 256 << 20;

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
pub struct Instrumenter {
    front: Front,
    builds: Builds,
}

impl Instrumenter {
    pub fn check(&mut self, job: &mut Job<'_>, checks: &[Check]) -> Result<Checked, Error> {
        self.with_runner(job, |runner| check::check(runner, checks))
    }

    pub fn lines(&mut self, job: &mut Job<'_>, extras: Extras) -> Result<Lines, Error> {
        self.with_runner(job, |runner| lines::lines(runner, extras))
    }

    fn with_runner<T>(
        &mut self,
        job: &mut Job<'_>,
        work: impl FnOnce(&mut Runner<'_, '_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        stacker::grow(STACK_BYTES, || {
            let subject = self.front.subject(job)?;
            work(&mut Runner {
                subject: &subject,
                job,
                builds: &mut self.builds,
                is_cautious: false,
            })
        })
    }
}

/// The version and the path of the libclang that is used.
pub fn libclang() -> Result<String, Error> {
    syntax::library().map(|it| it.description.clone()).map_err(Error::NoLibclang)
}
