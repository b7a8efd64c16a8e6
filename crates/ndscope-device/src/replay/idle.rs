//! Judges a launch whose memory holds its result already, as after an equal launch.
//!
//! A kernel that does nothing would pass there. So the memory that it overwrites is found, and
//! cleared before a launch that is to be checked.

use super::{Against, BuildId, Failure, Overrides, Replayer};
use ndscope_model::capsule::Tolerance;
use std::collections::BTreeSet;
use std::time::Duration;

/// Each try is a launch and a comparison.
const MOST_TRIES: usize = 16;

impl Replayer {
    /// Those of `candidates` whose contents a launch makes anew when they start as zeros. The build
    /// must be one that is trusted to give the expected output.
    pub fn overwritten(
        &mut self,
        id: BuildId,
        overrides: &Overrides,
        candidates: &[String],
        (against, tolerance): (Against<'_>, Tolerance),
        patience: Duration,
    ) -> Result<BTreeSet<String>, Failure> {
        let mut overwritten = BTreeSet::new();
        for name in candidates.iter().take(MOST_TRIES) {
            let cleared = overwritten.iter().chain([name]).cloned().collect();
            let trial = Overrides { cleared, ..overrides.clone() };
            let outcome =
                self.run(id, &trial, 1, patience).and_then(|_| self.compare(against, tolerance));
            match outcome {
                Ok(comparison) if comparison.difference().is_none() => overwritten = trial.cleared,
                Ok(_) => {}
                // It was an input, and the kernel cannot bear zeros there.
                Err(Failure::Crashed { .. } | Failure::Hung { .. }) => self.restart()?,
                Err(failure) => return Err(failure),
            }
        }
        Ok(overwritten)
    }
}

/// For the user, given what [`Replayer::overwritten`] found.
pub fn idle_note(overwritten: &BTreeSet<String>) -> String {
    if overwritten.is_empty() {
        return "the launch leaves its memory as it was, so a kernel that skips work would pass too\n\
                capture one that changes something, such as --launch 1"
            .into();
    }
    let names = Vec::from_iter(overwritten.iter().map(String::as_str)).join(", ");
    format!("the result was in {names} before the launch, so the check starts from zeros there")
}
