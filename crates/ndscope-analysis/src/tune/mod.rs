//! Finds a launch's fastest group size and macro values. `docs/tune.md` describes the method.
//!
//! A [`Space`] holds the variants, and [`tune`] tries them on a [`Rig`], which does all the I/O.

mod contest;
mod expression;
mod groups;
mod guide;
mod macros;
mod model;
mod parse;
mod request;
mod result;
mod search;
mod space;
#[cfg(test)]
mod tests;
mod trial;
mod walk;

pub use request::{DeviceLimits, Facts, MacroFacts, Request, check_macros};
pub use result::{
    Dropped, Ending, Failure, Finalist, Gain, Reason, Rounding, Tuning, Variant, Verdict,
};
pub use search::{Effort, tune};
pub use space::{Defines, Setting, Space};
pub use walk::Survey;

/// What a build allows.
#[derive(Clone, Copy, Debug, Default)]
pub struct BuildLimits {
    pub required_group: Option<[u64; 3]>,
}

#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub tried: usize,
    pub of: Option<usize>,
    pub best_ns: u64,
    pub is_in_final: bool,
}

/// Builds and runs variants.
pub trait Rig {
    fn now_ns(&self) -> u64;

    /// Costs next to nothing for a build that it has.
    fn build(&mut self, defines: &Defines) -> Result<BuildLimits, Failure>;

    /// One launch's time on the device. With `check`, wrong output is a failure.
    fn run(&mut self, setting: &Setting, check: bool) -> Result<u64, Failure>;

    /// Whether the user has asked for the best so far.
    fn is_interrupted(&self) -> bool;

    fn show(&mut self, progress: Progress);
}
