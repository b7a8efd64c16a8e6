//! Packs finished launches into [`Launches`].

use super::records::{Activity, Instance, Launch, Launches};
use std::collections::BTreeMap;

/// With these limits, a record stays far below the largest, and finding a pattern is quick.
const MAX_INSTANCES: usize = 1024;
const MAX_PATTERNS: usize = 128;

type Key = (u64, [u32; 3], [u32; 3], [u32; 4]);

pub struct Batch {
    record: Launches,
    patterns: BTreeMap<Key, u32>,
    /// The correlation id and the start of the last launch.
    last: (u32, i64),
}

impl Default for Batch {
    fn default() -> Self {
        let record = Launches { patterns: Vec::new(), instances: Vec::new() };
        Self { record, patterns: BTreeMap::new(), last: (0, 0) }
    }
}

impl Batch {
    /// Takes a launch with known stamps and no token. Returns a record once one is full.
    pub fn add(&mut self, launch: Launch) -> Option<Launches> {
        let Activity { device, stream, graph, correlation, start, duration, .. } = launch.activity;
        let rest = [device, stream, graph, launch.dynamic_shared_bytes];
        let Launches { patterns, instances } = &mut self.record;
        let key = (launch.function, launch.grid, launch.block, rest);
        let pattern = *self.patterns.entry(key).or_insert_with(|| {
            let activity = Activity { correlation: 0, start: 0, duration: 0, ..launch.activity };
            patterns.push(Launch { activity, ..launch });
            patterns.len() as u32 - 1
        });
        let last = std::mem::replace(&mut self.last, (correlation, start));
        instances.push(Instance {
            pattern,
            correlation: correlation.wrapping_sub(last.0) as i32,
            start: start.wrapping_sub(last.1),
            duration,
        });
        let is_full = instances.len() == MAX_INSTANCES || patterns.len() == MAX_PATTERNS;
        is_full.then(|| self.take()).flatten()
    }

    pub fn take(&mut self) -> Option<Launches> {
        Some(std::mem::take(self).record).filter(|record| !record.instances.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cuda::records::Stamps;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(6), cases: 32, ..Default::default()
        })]

        #[test]
        fn every_launch_comes_out_as_it_went_in(
            drawn in prop::collection::vec((any::<(u32, i64, i64)>(), 0..4_u32, 0..4_u32), 0..2500),
            functions in 1..40_u32,
        ) {
            let launch = |((correlation, start, duration), stream, size)| Launch {
                activity: Activity {
                    token: 0, device: 0, stream, correlation, graph: size / 2,
                    stamps: Stamps::Known, start, duration,
                },
                function: u64::from(correlation % functions),
                grid: [size, 1, 1],
                block: [1, stream, 1],
                dynamic_shared_bytes: size,
            };
            let launches: Vec<_> = drawn.into_iter().map(launch).collect();
            let mut batch = Batch::default();
            let mut records: Vec<_> = launches.iter().filter_map(|it| batch.add(it.clone())).collect();
            records.extend(batch.take());
            prop_assert_eq!(records.iter().flat_map(Launches::each).collect::<Vec<_>>(), launches);
        }
    }
}
