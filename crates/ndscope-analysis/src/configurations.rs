//! The ways in which one kernel was launched.

use crate::add;
use crate::occupancy::{Needs, occupancy};
use crate::summary::Configuration;
use ndscope_model::sizes::{groups, product};
use ndscope_model::{Command, Launch, Multiprocessor, Outcome};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

/// Further ones count for the kernel, and are not listed.
const MAX_CONFIGURATIONS: usize = 4096;

/// What decides the occupancy. The grid does not, and varies too freely to tell them apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Key {
    block: Option<[u64; 3]>,
    registers: Option<u32>,
    static_shared_bytes: Option<u64>,
    dynamic_shared_bytes: u64,
    carveout_percent: Option<u32>,
    unit: Option<Multiprocessor>,
}

#[derive(Clone, Copy, Default)]
struct Totals {
    launches: u64,
    total_ns: u64,
    /// The number of work-items, and their extents.
    largest: (u64, [u64; 3]),
}

#[derive(Clone, Default)]
pub struct Configurations(FxHashMap<Key, Totals>);

impl Configurations {
    pub fn add(&mut self, command: &Command, launch: &Launch, unit: Option<Multiprocessor>) {
        let resources = launch.function.resources_on(command.device);
        let key = Key {
            block: launch.local,
            registers: resources.and_then(|it| it.registers),
            static_shared_bytes: resources.and_then(|it| it.local_memory_bytes),
            dynamic_shared_bytes: launch.dynamic_local_bytes,
            carveout_percent: resources.and_then(|it| it.carveout_percent),
            unit,
        };
        let total_ns =
            if let Outcome::Timed(times) = command.outcome { times.duration_ns } else { 0 };
        let largest = (product(launch.global), launch.global);
        self.count(key, Totals { launches: 1, total_ns, largest });
    }

    fn count(&mut self, key: Key, more: Totals) {
        if self.0.len() < MAX_CONFIGURATIONS || self.0.contains_key(&key) {
            let totals = self.0.entry(key).or_default();
            totals.launches += more.launches;
            add(&mut totals.total_ns, more.total_ns);
            totals.largest = totals.largest.max(more.largest);
        }
    }

    pub fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(key, totals)| self.count(key, totals));
    }

    /// The one that took the most time comes first.
    pub fn rows(&self) -> Vec<Configuration> {
        let mut sorted: Vec<_> = self.0.iter().collect();
        sorted.sort_by_key(|(key, it)| (Reverse((it.total_ns, it.launches)), **key));
        sorted.into_iter().map(|(key, totals)| row(key, totals)).collect()
    }
}

fn row(key: &Key, totals: &Totals) -> Configuration {
    let needs = || {
        Some(Needs {
            threads: product(key.block?),
            registers: key.registers?,
            shared_bytes: key.static_shared_bytes?.saturating_add(key.dynamic_shared_bytes),
            carveout_percent: key.carveout_percent,
        })
    };
    Configuration {
        launches: totals.launches,
        total_ns: totals.total_ns,
        grid: key.block.map(|block| groups(totals.largest.1, block)),
        block: key.block,
        registers: key.registers,
        static_shared_bytes: key.static_shared_bytes,
        dynamic_shared_bytes: key.dynamic_shared_bytes,
        occupancy: key.unit.zip(needs()).and_then(|(unit, needs)| occupancy(&unit, needs)),
    }
}
