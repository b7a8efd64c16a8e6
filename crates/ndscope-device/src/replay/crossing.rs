//! What commands use for the counters of an OpenCL launch on NVIDIA.

use super::messages::Question;
use super::{Asked, BuildId, Crossed, Failure, Replayer, Stage};
use crate::counters::Gathered;
use ndscope_capsule::Edits;
use std::time::Duration;

/// Each `Err` inside is a cause that leaves the child as it was.
impl Replayer {
    /// Makes the launch under CUDA, `repeats` times, and leaves its output where
    /// [`compare`](Self::compare) finds it. The build must have run, and its memory been read since.
    pub fn cross(
        &mut self,
        id: BuildId,
        (edits, lines): (&Edits, bool),
        repeats: usize,
        patience: Duration,
    ) -> Result<Result<Crossed, String>, Failure> {
        let question = Question::Cross { id, edits: edits.clone(), lines, repeats };
        self.process.ask(&question, Stage::Kernel, patience)
    }

    /// Measures the launch that has crossed.
    pub fn count_crossed(
        &mut self,
        asked: &Asked,
        patience: Duration,
    ) -> Result<Result<Gathered, String>, Failure> {
        self.process.ask(&Question::CountCrossed(asked.clone()), Stage::Kernel, patience)
    }

    /// Estimates the metrics from samples of the whole device. The build has run, for about `duration`.
    pub fn sample(
        &mut self,
        id: BuildId,
        asked: &Asked,
        duration: Duration,
        patience: Duration,
    ) -> Result<Result<Gathered, String>, Failure> {
        self.process.ask(
            &Question::Sample { id, asked: asked.clone(), duration },
            Stage::Kernel,
            patience,
        )
    }
}
