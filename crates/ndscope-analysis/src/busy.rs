//! When devices and compilers worked. In a large job some device always does, so there each rank
//! has its own account, and the result is their mean.

use crate::coverage::Coverage;
use ndscope_model::Process;
use std::collections::BTreeMap;
use std::ops::Range;

/// Of one level, for all ranks together.
const MOST_SPANS: usize = 1 << 19;
const LEAST_SPANS_OF_A_RANK: usize = 64;
/// Taken for the size of a job whose launcher does not give it.
const MANY_RANKS: u32 = 1024;

/// Time in which the device computed; or that or transferred; or those or a build ran; or any of
/// them may have.
type Levels = [Coverage; 4];

#[derive(Default)]
pub struct Busy {
    present: Levels,
    /// Of the processes that are no ranks, while one that is is being read.
    aside: Option<Levels>,
    of_ranks: BTreeMap<u32, Account>,
    was_coarsened: bool,
}

#[derive(Default)]
struct Account {
    levels: Levels,
    has_commands: bool,
}

fn merge_levels(ours: &mut Levels, theirs: Levels) {
    ours.iter_mut().zip(theirs).for_each(|(ours, theirs)| ours.merge(theirs));
}

impl Busy {
    pub const ANYTHING: usize = 3;

    pub fn start(&mut self, process: &Process) {
        if process.rank.is_some() && process.ranks_in_job != Some(1) {
            self.aside = Some(std::mem::take(&mut self.present));
        }
    }

    /// Counts for `level` and those after it.
    #[inline]
    pub fn cover(&mut self, level: usize, start_ns: u64, end_ns: u64) {
        self.present[level..].iter_mut().for_each(|coverage| coverage.add(start_ns, end_ns));
    }

    pub fn finish(&mut self, process: &Process, has_commands: bool) {
        let Some((rank, aside)) = process.rank.zip(self.aside.take()) else { return };
        let mut levels = std::mem::replace(&mut self.present, aside);
        let most = MOST_SPANS / process.ranks_in_job.unwrap_or(MANY_RANKS) as usize;
        for coverage in &mut levels {
            self.was_coarsened |= coverage.coarsen(most.max(LEAST_SPANS_OF_A_RANK));
        }
        self.add(rank, Account { levels, has_commands });
    }

    fn add(&mut self, rank: u32, more: Account) {
        let account = self.of_ranks.entry(rank).or_default();
        merge_levels(&mut account.levels, more.levels);
        account.has_commands |= more.has_commands;
    }

    pub fn merge(&mut self, other: Self) {
        merge_levels(&mut self.present, other.present);
        other.of_ranks.into_iter().for_each(|(rank, account)| self.add(rank, account));
        self.was_coarsened |= other.was_coarsened;
    }

    /// How many accounts the results are the mean of.
    pub fn ranks(&self) -> u64 {
        self.of_ranks.values().filter(|account| account.has_commands).count().max(1) as u64
    }

    /// What `level` covers of `ranges`, which must not overlap.
    pub fn within(&mut self, level: usize, ranges: &[Range<u64>]) -> u64 {
        let ranks = self.ranks();
        if ranks == 1 {
            let accounts = std::mem::take(&mut self.of_ranks).into_values();
            accounts.for_each(|account| merge_levels(&mut self.present, account.levels));
            return self.present[level].within(ranges);
        }
        let working = self.of_ranks.values_mut().filter(|account| account.has_commands);
        let total: u128 = working.map(|it| u128::from(it.levels[level].within(ranges))).sum();
        (total / u128::from(ranks)) as u64
    }

    /// Coarse spans are exact as long as no window cuts them.
    pub fn is_estimate(&self, is_windowed: bool) -> bool {
        let of_ranks = self.of_ranks.values().flat_map(|account| &account.levels);
        is_windowed && self.was_coarsened || of_ranks.chain(&self.present).any(|it| it.is_estimate)
    }
}
