//! How much of the time some set of intervals covers, in bounded memory.
//!
//! Old intervals are joined into spans that remember only how much of them is covered. The result
//! stays exact unless another interval falls into such a span, as those of concurrent processes do.

use std::ops::Range;

const MAX_SPANS: usize = 1 << 15;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Span {
    start: u64,
    end: u64,
    covered: u64,
}

impl Span {
    fn is_solid(self) -> bool {
        self.covered == self.end - self.start
    }

    /// What it covers of `range`, if its coverage is spread evenly.
    fn within(self, range: &Range<u64>) -> u64 {
        let shared = self.end.min(range.end).saturating_sub(self.start.max(range.start));
        (u128::from(self.covered) * u128::from(shared) / u128::from(self.end - self.start)) as u64
    }
}

#[derive(Clone, Default)]
pub struct Coverage {
    spans: Vec<Span>,
    pub is_estimate: bool,
}

impl Coverage {
    #[inline]
    pub fn add(&mut self, start: u64, end: u64) {
        if start < end {
            self.spans.push(Span { start, end, covered: end - start });
            self.bound();
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.spans.extend(other.spans);
        self.is_estimate |= other.is_estimate;
        self.bound();
    }

    /// What is covered of `ranges`, which must not overlap.
    pub fn within(&mut self, ranges: &[Range<u64>]) -> u64 {
        self.join_overlaps();
        let covered = |range: &Range<u64>| {
            let from = &self.spans[self.spans.partition_point(|span| span.end <= range.start)..];
            let touched = from.iter().take_while(|span| span.start < range.end);
            touched.map(|span| span.within(range)).sum::<u64>()
        };
        ranges.iter().map(covered).sum()
    }

    #[inline]
    fn bound(&mut self) {
        if self.spans.len() > MAX_SPANS {
            self.shrink();
        }
    }

    #[cold]
    fn shrink(&mut self) {
        self.join_overlaps();
        // Commands are reported a little out of order, so the newest stay as they are.
        let newest = self.spans.split_off(self.spans.len().saturating_sub(MAX_SPANS / 4));
        self.join_into_cells(MAX_SPANS / 8);
        self.spans.extend(newest);
    }

    /// Keeps at most `most` spans, for a coverage that is complete. True if that lost detail.
    pub fn coarsen(&mut self, most: usize) -> bool {
        self.join_overlaps();
        let is_too_fine = self.spans.len() > most;
        if is_too_fine {
            self.join_into_cells(most / 2);
        }
        self.spans.shrink_to_fit();
        is_too_fine
    }

    fn join_into_cells(&mut self, cells: usize) {
        if let (Some(first), Some(last)) = (self.spans.first(), self.spans.last()) {
            let cell = (last.end - first.start).div_ceil(cells as u64);
            self.spans.dedup_by(|next, span| {
                let joins = next.end - span.start <= cell;
                if joins {
                    (span.end, span.covered) = (next.end, span.covered + next.covered);
                }
                joins
            });
        }
    }

    fn join_overlaps(&mut self) {
        self.spans.sort();
        self.spans.dedup_by(|next, span| {
            if next.start >= span.end {
                return false;
            }
            let shared = next.start..span.end.min(next.end);
            let (ours, theirs) = (span.within(&shared), next.within(&shared));
            // Exact for solid spans; for the others, as if they were independent.
            let twice =
                u128::from(ours) * u128::from(theirs) / u128::from(shared.end - shared.start);
            self.is_estimate |= !(span.is_solid() && (next.is_solid() || next.end <= span.end));
            span.end = span.end.max(next.end);
            span.covered =
                span.covered.saturating_add(next.covered - twice as u64).min(span.end - span.start);
            true
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), ..Default::default() })]

        #[test]
        fn equals_counting_each_moment(intervals in prop::collection::vec((0_u64..500, 0_u64..40), 0..60)) {
            let mut halves = [Coverage::default(), Coverage::default()];
            for (index, &(start, length)) in intervals.iter().enumerate() {
                halves[index % 2].add(start, start + length);
            }
            let [mut whole, other] = halves;
            whole.merge(other);
            let is_covered = |moment: &u64| intervals.iter().any(|&(start, length)| (start..start + length).contains(moment));
            prop_assert_eq!(whole.within(&[50..200, 200..450]), (50..450).filter(is_covered).count() as u64);
            prop_assert!(!whole.is_estimate);
        }
    }

    #[test]
    fn a_million_intervals_stay_exact_and_small_until_another_process_overlaps_them() {
        let mut coverage = Coverage::default();
        for index in 0..1_000_000 {
            coverage.add(10 * index, 10 * index + 3);
            assert!(coverage.spans.len() <= MAX_SPANS);
        }
        assert_eq!(
            (coverage.within(std::slice::from_ref(&(0..u64::MAX))), coverage.is_estimate),
            (3_000_000, false)
        );
        coverage.merge(coverage.clone());
        assert!(
            (3_000_000..=6_000_000)
                .contains(&coverage.within(std::slice::from_ref(&(0..u64::MAX))))
        );
        assert!(coverage.is_estimate);
    }
}
