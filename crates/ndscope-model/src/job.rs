//! What makes several runs one job: their ranks, and their hosts' clocks.

use crate::Run;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// A run's place in a parallel job, as its launcher gave it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct JobRank {
    pub launcher: String,
    pub number: u32,
    /// How many the job has, if its launcher says.
    pub of: Option<u32>,
    /// How often the launcher had started the ranks anew.
    pub restarts: u32,
    /// The launcher's next job may have the same id.
    pub id_may_repeat: bool,
}

/// Tells whether runs in different folders can be of one job.
#[derive(Clone, Debug, PartialEq)]
pub struct JobKey {
    pub id: String,
    /// When the runs went on, by the wall clock; `None` where the id says all.
    pub span_ms: Option<RangeInclusive<u64>>,
}

impl JobKey {
    /// One for each id among the runs.
    pub fn of(runs: &[Run]) -> Vec<Self> {
        let mut spans = BTreeMap::new();
        for run in runs {
            let own = run.rank.as_ref().filter(|rank| rank.id_may_repeat).map(|_| span_ms(run));
            let span = spans.entry(&run.job).or_insert(own);
            *span = span.zip(own).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1)));
        }
        let key = |(id, span): (&String, Option<(u64, u64)>)| Self {
            id: id.clone(),
            span_ms: span.map(|(start, end)| start..=end),
        };
        spans.into_iter().map(key).collect()
    }

    pub fn may_be(&self, other: &Self) -> bool {
        let spans = self.span_ms.as_ref().zip(other.span_ms.as_ref());
        self.id == other.id
            && spans.is_none_or(|(a, b)| a.start() <= b.end() && b.start() <= a.end())
    }
}

/// Widened by its clock's error, where that is known.
fn span_ms(run: &Run) -> (u64, u64) {
    /// For a run whose end was not seen: time enough for its peers to start.
    const ASSUMED_MS: u64 = 60_000;
    let ms = |ns: u64| ns.div_ceil(1_000_000);
    let error = run.clock.as_ref().and_then(|clock| clock.max_error_ns).map_or(0, ms);
    let length =
        run.end.as_ref().map_or(ASSUMED_MS, |it| ms(it.end_ns.saturating_sub(run.start_ns)));
    let start = run.started_unix_ms;
    (start.saturating_sub(error), start.saturating_add(length + error))
}

/// A host's wall clock, read against its monotonic clock.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ClockReading {
    /// Containers of one machine have the same, and so one wall clock.
    pub boot: String,
    /// The wall clock minus the monotonic clock.
    pub offset_ns: i64,
    /// How far that difference may be off, since the clocks are read in turn.
    pub read_error_ns: u64,
    /// The kernel's bound on the wall clock's error; `None` if nothing synchronises it.
    pub max_error_ns: Option<u64>,
}

/// How a host's times were put on the trace's one clock.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct HostClock {
    pub host: String,
    pub alignment: Alignment,
    /// A bound on its error against the reference; `None` if there is none.
    pub uncertainty_ns: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Alignment {
    /// The lowest rank's host, to which the others are aligned.
    Reference,
    /// It runs on the reference's kernel.
    SameMachine,
    WallClock,
    /// Its wall clock is plainly wrong, so its first run is taken to start with the reference's.
    JobStart,
}
