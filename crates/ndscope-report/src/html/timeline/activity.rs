//! When each process's devices worked, in a bounded number of cells of time. It is all that a
//! large job's page has of most ranks.

use serde::Serialize;
use std::ops::Range;

/// Of all processes together, unless each would then get fewer than the least below.
const CELLS_IN_ALL: usize = 1 << 21;
const CELLS_OF_ONE: Range<usize> = 64..2048;
/// The level of the busiest cell. Only an idle one has 0.
const TOP_LEVEL: u8 = 31;

/// How many cells each of so many processes may have.
pub fn cells_for(processes: usize) -> u64 {
    (CELLS_IN_ALL / processes.max(1)).clamp(CELLS_OF_ONE.start, CELLS_OF_ONE.end) as u64
}

#[derive(Default)]
pub struct Activity {
    /// A cell is 2 to this power nanoseconds wide.
    shift: u32,
    /// The number of the first cell, counted from the origin.
    first: u64,
    busy_ns: Vec<u64>,
}

impl Activity {
    pub fn is_empty(&self) -> bool {
        self.busy_ns.is_empty()
    }

    fn span(&self) -> Range<u64> {
        self.first << self.shift..(self.first + self.busy_ns.len() as u64) << self.shift
    }

    /// Commands that overlap add up.
    #[inline]
    pub fn add(&mut self, during: Range<u64>, max_cells: u64) {
        let span = self.span();
        if during.is_empty() {
            return;
        } else if during.start < span.start || during.end > span.end {
            self.cover(&during, max_cells);
        }
        for cell in during.start >> self.shift..=(during.end - 1) >> self.shift {
            let part_ns =
                during.end.min((cell + 1) << self.shift) - during.start.max(cell << self.shift);
            let busy_ns = &mut self.busy_ns[(cell - self.first) as usize];
            *busy_ns = busy_ns.saturating_add(part_ns);
        }
    }

    fn cover(&mut self, during: &Range<u64>, max_cells: u64) {
        let known = if self.is_empty() { during.clone() } else { self.span() };
        let all = known.start.min(during.start)..known.end.max(during.end);
        let shift = fitting_shift(&all, self.shift, max_cells);
        let (first, count) = cells_of(&all, shift);
        if (shift, first) != (self.shift, self.first) {
            let busy_ns = self.resampled(shift, first, count);
            *self = Self { shift, first, busy_ns };
        }
        self.busy_ns.resize(count, 0);
    }

    /// In cells that are no narrower, and that cover its own.
    fn resampled(&self, shift: u32, first: u64, count: usize) -> Vec<u64> {
        let mut cells = vec![0_u64; count];
        for (cell, &busy_ns) in (self.first..).zip(&self.busy_ns) {
            let wider = &mut cells[((cell >> (shift - self.shift)) - first) as usize];
            *wider = wider.saturating_add(busy_ns);
        }
        cells
    }
}

/// The number of the first cell that a stretch touches, and how many it touches.
fn cells_of(during: &Range<u64>, shift: u32) -> (u64, usize) {
    let first = during.start >> shift;
    (first, (((during.end - 1) >> shift) - first + 1) as usize)
}

fn fitting_shift(during: &Range<u64>, least: u32, max_cells: u64) -> u32 {
    (least..).find(|&shift| cells_of(during, shift).1 as u64 <= max_cells).unwrap_or(least)
}

/// The activity of several processes, in the same cells.
#[derive(Default, Serialize)]
pub struct Grid {
    start: u64,
    cell: u64,
    columns: usize,
    top: u8,
    /// A row after another.
    #[serde(skip)]
    pub levels: Vec<u8>,
}

impl Grid {
    /// None of them may be empty.
    pub fn new(all: &[&Activity]) -> Self {
        let spans = all.iter().map(|it| it.span());
        let Some(span) = spans.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)) else {
            return Self { cell: 1, top: TOP_LEVEL, ..Self::default() };
        };
        let least = all.iter().map(|it| it.shift).max().unwrap_or(0);
        let shift = fitting_shift(&span, least, cells_for(all.len()));
        let (first, columns) = cells_of(&span, shift);
        let cells = || all.iter().flat_map(|it| it.resampled(shift, first, columns));
        let full_ns = cells().max().unwrap_or(1).min(1 << shift);
        let level = |busy_ns: u64| (busy_ns.min(full_ns) * u64::from(TOP_LEVEL)).div_ceil(full_ns);
        let levels = cells().map(|busy_ns| level(busy_ns) as u8).collect();
        Self { start: first << shift, cell: 1 << shift, columns, top: TOP_LEVEL, levels }
    }

    /// The columns with work, each with the sum of its levels.
    pub fn sums(&self) -> impl Iterator<Item = (Range<u64>, u64)> {
        let sum = |column| {
            self.levels[column..].iter().step_by(self.columns).map(|&it| u64::from(it)).sum()
        };
        (0..self.columns)
            .map(move |column| (self.during(column), sum(column)))
            .filter(|it| it.1 != 0)
    }

    fn during(&self, column: usize) -> Range<u64> {
        let start = self.start + column as u64 * self.cell;
        start..start + self.cell
    }

    /// A row's cells with work, each with its share of the busiest cell's.
    pub fn busy(&self, row: usize) -> impl Iterator<Item = (Range<u64>, f64)> {
        let levels = (0..).zip(&self.levels[row * self.columns..][..self.columns]);
        let share = |level: u8| f64::from(level) / f64::from(TOP_LEVEL);
        levels
            .filter(|it| *it.1 != 0)
            .map(move |(column, &level)| (self.during(column), share(level)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn each_cell_holds_just_the_time_that_lies_in_it(
            commands in prop::collection::vec((0..1_u64 << 52, 0..1_u64 << 52, 0..53, 0..53), 1..40),
        ) {
            let commands = commands.iter().map(|&(start, ns, a, b)| start >> a..(start >> a) + (ns >> b));
            let mut activity = Activity::default();
            commands.clone().for_each(|during| activity.add(during, 8));
            prop_assert!(activity.busy_ns.len() <= 8);
            for (cell, &busy_ns) in (activity.first..).zip(&activity.busy_ns) {
                let (start, end) = (cell << activity.shift, (cell + 1) << activity.shift);
                let parts = commands.clone().map(|it| it.end.min(end).saturating_sub(it.start.max(start)));
                prop_assert_eq!(busy_ns, parts.sum::<u64>());
            }
            let total_ns: u64 = commands.map(|it| it.end - it.start).sum();
            prop_assert_eq!(activity.busy_ns.iter().sum::<u64>(), total_ns);
        }
    }

    #[test]
    fn a_grid_is_bounded_and_shows_the_shortest_command_where_it_ran() {
        let ranks = (0..4000_u64).map(|rank| {
            let (mut activity, start_ns) = (Activity::default(), rank * 1_000_000);
            activity.add(start_ns..start_ns + if rank == 7 { 1 } else { 900_000 }, 64);
            activity
        });
        let ranks: Vec<_> = ranks.collect();
        let grid = Grid::new(&Vec::from_iter(&ranks));
        assert!(grid.levels.len() <= CELLS_IN_ALL && grid.levels.len() == 4000 * grid.columns);
        let busy: Vec<_> = grid.busy(7).collect();
        assert!(matches!(&busy[..], [(during, _)] if during.contains(&7_000_000)), "{busy:?}");
        assert_eq!(grid.levels.iter().max(), Some(&TOP_LEVEL));
    }
}
