//! Where the tables' times lie on the wall clock, by which separate exports can be compared.

use ndscope_model::{Alignment, Run, TraceInfo};
use rustc_hash::FxHashMap;

#[derive(Clone, Default)]
pub struct Clock {
    pub origin_ns: u64,
    pub origin_unix_ns: Option<i64>,
    /// For each host, a bound on the error of its wall clock.
    errors_ns: FxHashMap<String, Option<u64>>,
}

impl Clock {
    pub fn from_origin(origin_ns: u64) -> Self {
        Self { origin_ns, ..Self::default() }
    }

    pub fn of(info: &TraceInfo) -> Self {
        let mut errors_ns = FxHashMap::default();
        for run in &info.runs {
            let worst = errors_ns.entry(run.host.clone()).or_insert(Some(0));
            *worst = worst.zip(error_ns(run)).map(|(worst, own)| own.max(worst));
        }
        for clock in info.clocks.iter().filter(|it| it.alignment == Alignment::JobStart) {
            errors_ns.remove(&clock.host);
        }
        let origin_unix_ns = info.origin_unix_ns;
        Self { origin_ns: info.origin_ns, origin_unix_ns, errors_ns }
    }

    pub fn error_ns(&self, host: &str) -> Option<u64> {
        *self.errors_ns.get(host)?
    }
}

/// A step of the wall clock during the run counts as error.
fn error_ns(run: &Run) -> Option<u64> {
    let start = run.clock.as_ref()?;
    let end = run.end.as_ref().and_then(|end| end.clock.as_ref()).unwrap_or(start);
    let moved_ns = start.offset_ns.abs_diff(end.offset_ns).saturating_add(start.read_error_ns);
    Some(start.max_error_ns?.max(end.max_error_ns?).saturating_add(moved_ns))
}
