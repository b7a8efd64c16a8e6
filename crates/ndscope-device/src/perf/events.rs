//! What can be counted, by the names that `perf` uses.

use super::linux::{HARDWARE, HARDWARE_CACHE, SOFTWARE};

pub struct Event {
    pub name: &'static str,
    pub unit: &'static str,
    pub description: &'static str,
    pub is_default: bool,
    pub(super) source: Source,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    /// `perf_event_attr`'s `type` and `config`.
    Perf(u32, u64),
    Clock,
}

pub(super) const TASK_CLOCK: Source = Source::Perf(SOFTWARE, 1);
pub(super) const PAGE_FAULTS: Source = Source::Perf(SOFTWARE, 2);
pub(super) const CONTEXT_SWITCHES: Source = Source::Perf(SOFTWARE, 3);
pub(super) const MIGRATIONS: Source = Source::Perf(SOFTWARE, 4);

const L1_DATA: u64 = 0;
const L1_CODE: u64 = 1;
const LAST_LEVEL: u64 = 2;
const DATA_TLB: u64 = 3;

const fn hardware(config: u64) -> Source {
    Source::Perf(HARDWARE, config)
}

const fn loads(cache: u64) -> Source {
    Source::Perf(HARDWARE_CACHE, cache)
}

const fn load_misses(cache: u64) -> Source {
    Source::Perf(HARDWARE_CACHE, cache | 1 << 16)
}

type Text = &'static str;

const fn usual(name: Text, unit: Text, source: Source, description: Text) -> Event {
    Event { name, unit, description, is_default: true, source }
}

const fn extra(name: Text, unit: Text, source: Source, description: Text) -> Event {
    Event { is_default: false, ..usual(name, unit, source, description) }
}

/// The two counts of a ratio are neighbours, so that they tend to share a pass.
#[rustfmt::skip]
pub const EVENTS: &[Event] = &[
    usual("cycles", "cycle", hardware(0), "cycles of the cores, at the clock that they had"),
    usual("instructions", "instruction", hardware(1), "instructions completed"),
    usual("stalled-cycles-frontend", "cycle", hardware(7), "cycles with no instruction decoded and ready"),
    usual("stalled-cycles-backend", "cycle", hardware(8), "cycles spent waiting for data or for a unit"),
    usual("L1-dcache-loads", "load", loads(L1_DATA), "loads from the first-level data cache"),
    usual("L1-dcache-load-misses", "load", load_misses(L1_DATA), "loads that missed the first-level data cache"),
    usual("cache-references", "access", hardware(2), "accesses to the last-level cache; on AMD, to L2"),
    usual("cache-misses", "access", hardware(3), "misses of the last-level cache; on AMD, of L2"),
    usual("branches", "instruction", hardware(4), "branches completed"),
    usual("branch-misses", "instruction", hardware(5), "branches that were mispredicted"),
    extra("LLC-loads", "load", loads(LAST_LEVEL), "loads from the last-level cache"),
    extra("LLC-load-misses", "load", load_misses(LAST_LEVEL), "loads that missed the last-level cache"),
    extra("dTLB-loads", "load", loads(DATA_TLB), "loads through the cache of page addresses"),
    extra("dTLB-load-misses", "load", load_misses(DATA_TLB), "loads that missed the cache of page addresses"),
    extra("L1-icache-load-misses", "load", load_misses(L1_CODE), "misses of the first-level instruction cache"),
    extra("ref-cycles", "cycle", hardware(9), "cycles of the cores, at their nominal clock"),
    usual("task-clock", "nanosecond", TASK_CLOCK, "time on a core, summed over the threads"),
    usual("duration_time", "nanosecond", Source::Clock, "time from the enqueue to the end of the wait"),
    usual("page-faults", "", PAGE_FAULTS, "page faults"),
    usual("context-switches", "", CONTEXT_SWITCHES, "times that a thread left its core"),
    usual("cpu-migrations", "", MIGRATIONS, "times that a thread moved to another core"),
];

/// From NVIDIA's old profilers. Their `instructions` is today's name too.
const OLD_NAMES: [(&str, &str); 2] = [("branch", "branches"), ("inst_executed", "instructions")];

/// By today's name in either case, or by an old one.
pub fn event(name: &str) -> Option<&'static Event> {
    let name = OLD_NAMES.iter().find(|(old, _)| *old == name).map_or(name, |(_, today)| today);
    EVENTS.iter().find(|it| it.name.eq_ignore_ascii_case(name))
}

impl Event {
    pub fn is_hardware(&self) -> bool {
        matches!(self.source, Source::Perf(HARDWARE | HARDWARE_CACHE, _))
    }
}
