//! Turns looks at a process into records of its resident memory and its page faults.

use crate::linux::procfs::Stat;
use ndscope_format::samples::MemoryUse;
use std::ops::Range;

pub struct MemoryWatch {
    /// Only stretches within it are recorded.
    window: Range<u64>,
    last: Option<Look>,
    /// When the last record ended. Nothing has changed from then to the last look.
    recorded_ns: u64,
}

#[derive(Clone, Copy)]
struct Look {
    at_ns: u64,
    resident_bytes: u64,
    /// The minor and the major ones so far.
    faults: [u64; 2],
}

impl MemoryWatch {
    pub fn new(window: Range<u64>) -> Self {
        Self { window, last: None, recorded_ns: 0 }
    }

    /// The records that are due, each after the end of its stretch.
    pub fn look(&mut self, at_ns: u64, stat: &Stat) -> [Option<(u64, MemoryUse)>; 2] {
        // A process that is ending has no memory left to count.
        if !self.window.contains(&at_ns) || stat.virtual_bytes == 0 {
            return [self.quiet_stretch(), None];
        }
        let now = Look { at_ns, resident_bytes: stat.resident_bytes, faults: stat.faults };
        let Some(last) = self.last else {
            (self.last, self.recorded_ns) = (Some(now), at_ns);
            return [None, None];
        };
        let has_changed = (last.resident_bytes, last.faults) != (now.resident_bytes, now.faults);
        let quiet = has_changed.then(|| self.quiet_stretch()).flatten();
        self.last = Some(now);
        let faults = [0, 1].map(|kind| now.faults[kind].saturating_sub(last.faults[kind]));
        [quiet, has_changed.then(|| self.record(now, faults))]
    }

    /// The time up to the last look that has no record yet.
    pub fn quiet_stretch(&mut self) -> Option<(u64, MemoryUse)> {
        let last = self.last.filter(|last| last.at_ns > self.recorded_ns)?;
        Some(self.record(last, [0, 0]))
    }

    fn record(&mut self, end: Look, [minor_faults, major_faults]: [u64; 2]) -> (u64, MemoryUse) {
        let length_ns = end.at_ns - std::mem::replace(&mut self.recorded_ns, end.at_ns);
        let resident_bytes = end.resident_bytes;
        (end.at_ns, MemoryUse { length_ns, resident_bytes, minor_faults, major_faults })
    }
}
