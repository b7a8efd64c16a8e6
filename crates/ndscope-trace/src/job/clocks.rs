//! Puts the monotonic clocks of a trace's hosts onto one.
//!
//! Ranks exchange nothing, so all that hosts have in common is the wall clock. NTP steers the
//! monotonic clock with it, so one offset for each host serves a run of any length.

use ndscope_model::{Alignment, ClockReading, HostClock, Run};
use std::collections::HashMap;

/// What a run, or a process without one on its host, knows of its host's clocks.
pub struct Witness<'a> {
    pub host: &'a str,
    pub rank: Option<u32>,
    pub start: ClockReading,
    pub end: Option<&'a ClockReading>,
    pub start_ns: u64,
    pub end_ns: Option<u64>,
}

impl<'a> Witness<'a> {
    /// `offset_ns` stands in for the reading that runs before version 1.6 lack.
    pub fn of_run(run: &'a Run, offset_ns: Option<i64>) -> Self {
        let rough_ns = (run.started_unix_ms.wrapping_mul(1_000_000)).wrapping_sub(run.start_ns);
        let offset_ns = offset_ns.unwrap_or(rough_ns as i64);
        Self {
            host: &run.host,
            rank: run.rank.as_ref().map(|rank| rank.number),
            start: run.clock.clone().unwrap_or(ClockReading { offset_ns, ..<_>::default() }),
            end: run.end.as_ref().and_then(|end| end.clock.as_ref()),
            start_ns: run.start_ns,
            end_ns: run.end.as_ref().map(|end| end.end_ns),
        }
    }
}

/// All witnesses of one monotonic clock.
struct Host<'a> {
    name: &'a str,
    reading: &'a ClockReading,
    /// How far the offset was seen to move: the wall clock was stepped, or only read in haste.
    spread_ns: u64,
    max_error_ns: Option<u64>,
    start_ns: u64,
    end_ns: Option<u64>,
}

impl<'a> Host<'a> {
    fn new(witness: &'a Witness<'a>) -> Self {
        let Witness { host: name, start: reading, start_ns, end_ns, .. } = witness;
        let (start_ns, end_ns) = (*start_ns, *end_ns);
        Self { name, reading, spread_ns: 0, max_error_ns: Some(0), start_ns, end_ns }
    }

    fn hear(&mut self, witness: &Witness<'_>) {
        for reading in [&witness.start].into_iter().chain(witness.end) {
            let moved_ns = reading.offset_ns.abs_diff(self.reading.offset_ns);
            self.spread_ns = self.spread_ns.max(moved_ns.saturating_add(reading.read_error_ns));
            self.max_error_ns = self.max_error_ns.zip(reading.max_error_ns).map(|(a, b)| a.max(b));
        }
        self.start_ns = self.start_ns.min(witness.start_ns);
        self.end_ns = self.end_ns.zip(witness.end_ns).map(|(a, b)| a.max(b));
    }

    fn on_wall(&self, ns: u64) -> i128 {
        i128::from(ns) + i128::from(self.reading.offset_ns)
    }

    fn ends_before(&self, other: &Self) -> bool {
        self.end_ns.is_some_and(|end_ns| self.on_wall(end_ns) < other.on_wall(other.start_ns))
    }

    /// Also gives the reference's wall clock minus this monotonic clock.
    fn aligned_to(&self, reference: &Self) -> (Alignment, Option<u64>, i128) {
        let spread_ns = self.spread_ns.saturating_add(reference.spread_ns);
        let bound = self.max_error_ns.zip(reference.max_error_ns);
        let bound =
            bound.map(|(ours, theirs)| ours.saturating_add(theirs).saturating_add(spread_ns));
        if std::ptr::eq(self, reference) {
            (Alignment::Reference, Some(0), self.on_wall(0))
        } else if !self.reading.boot.is_empty() && self.reading.boot == reference.reading.boot {
            (Alignment::SameMachine, Some(spread_ns), self.on_wall(0))
        } else if bound.is_none() && (self.ends_before(reference) || reference.ends_before(self)) {
            let offset_ns = reference.on_wall(reference.start_ns) - i128::from(self.start_ns);
            (Alignment::JobStart, None, offset_ns)
        } else {
            (Alignment::WallClock, bound, self.on_wall(0))
        }
    }
}

#[derive(Default)]
pub struct Aligned {
    pub clocks: Vec<HostClock>,
    /// What to add to the times of each witness. It is 0 if there is one host.
    pub shifts_ns: Vec<u64>,
    /// The wall clock minus the trace's clock.
    pub wall_offset_ns: Option<i128>,
}

pub fn align(witnesses: &[Witness<'_>]) -> Aligned {
    let mut order: Vec<_> = (0..witnesses.len()).collect();
    order.sort_by_key(|&at| (witnesses[at].rank.unwrap_or(u32::MAX), at));
    let (mut hosts, mut places) = (Vec::<Host<'_>>::new(), vec![0; witnesses.len()]);
    let mut known = HashMap::new();
    for at in order {
        let witness = &witnesses[at];
        places[at] = *known.entry((witness.host, &witness.start.boot)).or_insert(hosts.len());
        hosts.extend((places[at] == hosts.len()).then(|| Host::new(witness)));
        hosts[places[at]].hear(witness);
    }
    let aligned: Vec<_> = hosts.iter().map(|host| host.aligned_to(&hosts[0])).collect();
    // The host that has been up the longest keeps its times, so that none falls below 0.
    let wall_offset_ns = aligned.iter().map(|it| it.2).min();
    let shift = |place: usize| aligned[place].2 - wall_offset_ns.unwrap_or(0);
    let clock = |(host, &(alignment, uncertainty_ns, _)): (&Host<'_>, _)| HostClock {
        host: host.name.into(),
        alignment,
        uncertainty_ns,
    };
    Aligned {
        clocks: hosts.iter().zip(&aligned).map(clock).collect(),
        shifts_ns: places.iter().map(|&place| shift(place).min(i64::MAX.into()) as u64).collect(),
        wall_offset_ns,
    }
}

/// Moves a run's times onto the trace's clock.
pub fn shift(run: &mut Run, by_ns: u64) {
    let later = |ns: &mut u64| *ns = ns.saturating_add(by_ns);
    later(&mut run.start_ns);
    if let Some(end) = &mut run.end {
        later(&mut end.end_ns);
        end.exits.iter_mut().for_each(|exit| later(&mut exit.end_ns));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    const SECOND: u64 = 1_000_000_000;
    /// When the job starts, by a true clock.
    const NOW: i64 = 1_800_000_000 * SECOND as i64;
    const NAMES: [&str; 6] = ["a", "b", "c", "d", "e", "f"];

    /// A rank that runs for 10 s on a host that has been up for `uptime_ns`.
    fn witness(rank: usize, uptime_ns: u64, error_ns: i64, bound: Option<u64>) -> Witness<'static> {
        let (host, offset_ns) = (NAMES[rank], NOW + error_ns - uptime_ns as i64);
        let start =
            ClockReading { boot: host.into(), offset_ns, read_error_ns: 0, max_error_ns: bound };
        let (rank, end_ns) = (Some(rank as u32), Some(uptime_ns + 10 * SECOND));
        Witness { host, rank, start, end: None, start_ns: uptime_ns, end_ns }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(10), ..Default::default() })]

        #[test]
        fn one_moment_on_all_hosts_agrees_within_the_uncertainty(
            hosts in prop::collection::vec((0..1_u64 << 55, -5_000_000..5_000_000_i64, 0..1000_u64), 1..6),
        ) {
            let witnesses: Vec<_> = (hosts.iter().enumerate())
                .map(|(rank, &(up, error, more))| witness(rank, up, error, Some(error.unsigned_abs() + more)))
                .collect();
            let Aligned { clocks, shifts_ns, .. } = align(&witnesses);
            prop_assert!(shifts_ns.contains(&0));
            for (at, clock) in clocks.iter().enumerate() {
                let apart_ns = (hosts[at].0 + shifts_ns[at]).abs_diff(hosts[0].0 + shifts_ns[0]);
                prop_assert!(apart_ns <= clock.uncertainty_ns.unwrap());
            }
        }
    }

    #[test]
    fn a_clock_that_nothing_synchronises_has_no_bound_and_a_wild_one_is_not_believed() {
        let (close, wild) = (SECOND as i64, -3600 * SECOND as i64);
        let witnesses =
            [witness(0, 500, 0, Some(9)), witness(1, 70, close, None), witness(2, 30, wild, None)];
        let Aligned { clocks, shifts_ns, .. } = align(&witnesses);
        let told: Vec<_> = clocks.iter().map(|it| (it.alignment, it.uncertainty_ns)).collect();
        let others = [(Alignment::WallClock, None), (Alignment::JobStart, None)];
        assert_eq!(told, [&[(Alignment::Reference, Some(0))], &others[..]].concat());
        assert_eq!(shifts_ns, [0, 430 + SECOND, 470]);
    }

    #[test]
    fn a_step_of_the_wall_clock_during_the_run_widens_the_uncertainty() {
        let mut witnesses = [witness(0, 500, 0, Some(10)), witness(1, 70, 0, Some(20))];
        let mut stepped = witnesses[1].start.clone();
        stepped.offset_ns -= 4000;
        witnesses[1].end = Some(&stepped);
        assert_eq!(align(&witnesses).clocks[1].uncertainty_ns, Some(4030));
    }
}
