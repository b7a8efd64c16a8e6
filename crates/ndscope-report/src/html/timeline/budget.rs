//! How much a page holds. These bounds keep it small and quick, whatever the trace's length.

use super::spans::Class;
use ndscope_model::TraceInfo;

/// This many folds may each fill a whole page. More of them share that much memory.
const UNHINDERED_READERS: usize = 3;

#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// By [`Class`].
    pub spans: [usize; Class::ALL.len()],
    /// The distinct argument texts of each class.
    pub text_bytes: usize,
    pub bins: usize,
    /// Of all counters together.
    pub steps: usize,
}

/// About how many the trace has.
pub fn processes_of(info: &TraceInfo) -> usize {
    info.runs.iter().map(|run| run.end.as_ref().map_or(1, |end| end.exits.len())).sum()
}

impl Budget {
    pub const PAGE: Self = Self {
        spans: [20_000, 300_000, 100_000, 500_000],
        text_bytes: 32 << 20,
        bins: 200_000,
        steps: 200_000,
    };

    pub fn for_one_reader_of(self, info: &TraceInfo) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let readers = processes_of(info).min(cores).max(UNHINDERED_READERS);
        let share = |whole: usize| whole * UNHINDERED_READERS / readers;
        Self {
            spans: self.spans.map(share),
            text_bytes: share(self.text_bytes),
            bins: share(self.bins),
            steps: share(self.steps),
        }
    }
}
