//! A set of byte ranges that may grow too large, but never too small.

use std::collections::BTreeMap;
use std::ops::Range;

/// Past this many ranges, their gaps count as inside.
const MAX_RANGES: usize = 1 << 14;

/// Each start with its end. No two touch.
#[derive(Default)]
pub struct Ranges(BTreeMap<usize, usize>);

impl Ranges {
    pub fn add(&mut self, Range { mut start, mut end }: Range<usize>) {
        if start >= end {
            return;
        }
        while let Some((&from, &to)) = self.0.range(..=end).next_back().filter(|it| *it.1 >= start)
        {
            if from <= start && end <= to {
                return;
            }
            (start, end) = (start.min(from), end.max(to));
            self.0.remove(&from);
        }
        self.0.insert(start, end);
        if self.0.len() > MAX_RANGES {
            let first = self.0.first_key_value().map_or(0, |it| *it.0);
            self.add(first..self.0.last_key_value().map_or(0, |it| *it.1));
        }
    }

    /// `size` has a row's bytes, the rows and the slices. A pitch of 0 means no padding.
    pub fn add_box(
        &mut self,
        base: usize,
        origin: [usize; 3],
        size: [usize; 3],
        pitch: [usize; 2],
    ) {
        let row = if pitch[0] == 0 { size[0] } else { pitch[0] };
        let slice = if pitch[1] == 0 { size[1] * row } else { pitch[1] };
        let at = |y, z| base + origin[0] + (origin[1] + y) * row + (origin[2] + z) * slice;
        let is_solid = row == size[0] && (size[2] == 1 || slice == size[1] * row);
        if size.contains(&0) {
        } else if is_solid || size[1] * size[2] > MAX_RANGES {
            self.add(at(0, 0)..at(size[1] - 1, size[2] - 1) + size[0]);
        } else {
            let rows = (0..size[2]).flat_map(|z| (0..size[1]).map(move |y| (y, z)));
            rows.for_each(|(y, z)| self.add(at(y, z)..at(y, z) + size[0]));
        }
    }

    /// Pairs of a start and an end, cut to `window` and counted from its start.
    pub fn within(&self, window: &Range<usize>) -> Vec<u64> {
        let inside = self.0.range(..window.end).filter(|(_, end)| **end > window.start);
        let cut = |at: usize| (at.clamp(window.start, window.end) - window.start) as u64;
        inside.flat_map(|(&start, &end)| [cut(start), cut(end)]).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_equal_a_map_of_every_byte() {
        let mut state = 1_u64;
        let mut below = |bound: usize| {
            state = state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
            (state >> 33) as usize % bound
        };
        for _ in 0..500 {
            let (mut ranges, mut bytes) = (Ranges::default(), [false; 256]);
            for _ in 0..below(12) {
                let start = below(200);
                let range = start..start + below(30);
                bytes[range.clone()].fill(true);
                ranges.add(range);
            }
            let window = below(100)..100 + below(156);
            let inside = |at: usize| window.contains(&at) && bytes[at];
            let is_edge = |&at: &usize| inside(at) != (at != 0 && inside(at - 1));
            let edges = (0..256).filter(is_edge).map(|at| (at - window.start) as u64);
            assert_eq!(ranges.within(&window), Vec::from_iter(edges));
        }
    }

    #[test]
    fn a_box_adds_its_rows_and_too_many_ranges_become_one() {
        let mut ranges = Ranges::default();
        ranges.add_box(100, [2, 1, 0], [3, 2, 2], [10, 40]);
        assert_eq!(ranges.within(&(100..200)), [12, 15, 22, 25, 52, 55, 62, 65]);

        let (mut ranges, all) = (Ranges::default(), 0..usize::MAX);
        (0..MAX_RANGES).for_each(|at| ranges.add(2 * at..2 * at + 1));
        assert_eq!(ranges.within(&all).len(), 2 * MAX_RANGES);
        ranges.add(50_000..50_001);
        assert_eq!(ranges.within(&all), [0, 50_001]);
    }
}
