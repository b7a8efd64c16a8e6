//! Viewers take slices that overlap on a track to be nested. These find each slice a lane on
//! which that is true.

/// More are merged, which may cost a later range its place in the first lane.
const MAX_REMEMBERED: usize = 4096;

/// For commands, which never hold each other. They should come in the order of their starts.
#[derive(Default)]
pub struct SideBySide {
    free_from: Vec<u64>,
}

impl SideBySide {
    pub fn place(&mut self, start: u64, end: u64) -> usize {
        let free = self.free_from.iter().position(|&from| from <= start);
        let lane = free.unwrap_or(self.free_from.len());
        if free.is_none() {
            self.free_from.push(0);
        }
        // A slice of no length would seem to lie inside the next.
        self.free_from[lane] = end.max(start + 1);
        lane
    }
}

/// For ranges, which mostly hold each other. They should come in the order of their ends.
#[derive(Default)]
pub struct Nested {
    /// The starts and ends of each lane's outermost slices, in order.
    outermost: Vec<Vec<(u64, u64)>>,
}

impl Nested {
    pub fn place(&mut self, start: u64, end: u64) -> usize {
        let fit = |(lane, slices): (usize, &Vec<(u64, u64)>)| {
            let before = slices.partition_point(|slice| slice.1 <= start);
            // With one start, the slice that was drawn first would be taken for the outer one.
            let holds_the_rest = slices.get(before).is_none_or(|first| start < first.0)
                && slices.last().is_none_or(|last| last.1 <= end);
            holds_the_rest.then_some((lane, before))
        };
        let (lane, before) = self.outermost.iter().enumerate().find_map(fit).unwrap_or_else(|| {
            self.outermost.push(Vec::new());
            (self.outermost.len() - 1, 0)
        });
        let slices = &mut self.outermost[lane];
        slices.truncate(before);
        slices.push((start, end));
        if slices.len() > MAX_REMEMBERED {
            merge_closest(slices);
        }
        lane
    }
}

/// Outer ranges that are still open began in the gaps, and likelier in the wide ones.
fn merge_closest(slices: &mut Vec<(u64, u64)>) {
    let mut gaps: Vec<_> = slices.windows(2).map(|pair| pair[1].0 - pair[0].1).collect();
    let median = *gaps.select_nth_unstable(MAX_REMEMBERED / 2).1;
    slices.dedup_by(|next, merged| {
        let is_close = next.0 - merged.1 <= median;
        if is_close {
            merged.1 = next.1;
        }
        is_close
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    type Placed = (u64, u64, usize);

    fn pairs_in_one_lane(
        slices: Vec<(u64, u64)>,
        mut place: impl FnMut(u64, u64) -> usize,
    ) -> Vec<(Placed, Placed)> {
        let placed = |(start, length)| (start, start + length, place(start, start + length));
        let all: Vec<Placed> = slices.into_iter().map(placed).collect();
        let pairs = (0..all.len()).flat_map(|at| all[..at].iter().zip([all[at]].repeat(at)));
        pairs.filter(|(first, second)| first.2 == second.2).map(|(a, b)| (*a, b)).collect()
    }

    proptest! {
        #[test]
        fn commands_of_a_lane_never_overlap(slices: Vec<(u8, u8)>) {
            let (slices, mut lanes) = (widened(slices), SideBySide::default());
            for (first, second) in pairs_in_one_lane(slices, |start, end| lanes.place(start, end)) {
                assert!(first.1 <= second.0 && first.0 < second.0);
            }
        }

        #[test]
        fn ranges_of_a_lane_follow_or_hold_each_other(slices: Vec<(u8, u8)>) {
            let (slices, mut lanes) = (widened(slices), Nested::default());
            for (first, second) in pairs_in_one_lane(slices, |start, end| lanes.place(start, end)) {
                assert!(first.1 <= second.0 || second.0 < first.0 && first.1 <= second.1);
            }
        }
    }

    fn widened(slices: Vec<(u8, u8)>) -> Vec<(u64, u64)> {
        slices.into_iter().map(|(start, length)| (start.into(), u64::from(length) / 8)).collect()
    }

    #[test]
    fn any_number_of_steps_stays_in_the_lane_of_the_range_around_them() {
        let mut lanes = Nested::default();
        assert_eq!(lanes.place(0, 5), 0);
        assert!((10..100_000).all(|step| lanes.place(10 * step, 10 * step + 9) == 0));
        assert!(lanes.outermost[0].len() <= MAX_REMEMBERED);
        assert_eq!(lanes.place(50, 2_000_000), 0);
        assert_eq!(lanes.place(60, 3_000_000), 1);
    }
}
