//! The median of repeated timings, and how well it is known.

use serde::Serialize;

const CONFIDENCE: f64 = 0.95;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Median {
    pub median_ns: u64,
    /// Holds the true median with a chance of at least 95%, whatever the distribution, if the
    /// timings are independent. `None` with fewer than [`Median::FEWEST_FOR_INTERVAL`].
    pub interval_ns: Option<[u64; 2]>,
    pub min_ns: u64,
    pub max_ns: u64,
    pub repeats: usize,
}

impl Median {
    pub const FEWEST_FOR_INTERVAL: usize = 6;

    /// `None` if there are no timings.
    pub fn of(times_ns: &[u64]) -> Option<Self> {
        let mut sorted = times_ns.to_vec();
        sorted.sort_unstable();
        let last = sorted.len().checked_sub(1)?;
        Some(Self {
            median_ns: sorted[last / 2].midpoint(sorted[last.div_ceil(2)]),
            interval_ns: left_out(sorted.len(), CONFIDENCE)
                .map(|ends| [sorted[ends], sorted[last - ends]]),
            min_ns: sorted[0],
            max_ns: sorted[last],
            repeats: sorted.len(),
        })
    }

    /// Whether both intervals are known and do not overlap.
    pub fn is_apart_from(&self, other: &Self) -> bool {
        let both = self.interval_ns.zip(other.interval_ns);
        both.is_some_and(|(ours, theirs)| ours[1] < theirs[0] || theirs[1] < ours[0])
    }
}

/// How many timings the interval can leave out at each end. The number of timings below the true
/// median is binomial; its terms are kept as logarithms, since 2⁻ⁿ soon underflows.
pub fn left_out(count: usize, confidence: f64) -> Option<usize> {
    let (mut term, mut tail) = (-(count as f64) * std::f64::consts::LN_2, 0.0);
    let is_unlikely = |&below: &usize| {
        tail += term.exp();
        term += ((count - below) as f64 / (below + 1) as f64).ln();
        2.0 * tail <= 1.0 - confidence
    };
    (0..count).take_while(is_unlikely).last()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_has_the_ranks_of_the_sign_test() {
        let ranks = |count| Median::of(&Vec::from_iter((1..=count).rev())).unwrap().interval_ns;
        assert_eq!(ranks(Median::FEWEST_FOR_INTERVAL as u64 - 1), None);
        let expected = [[1, 6], [2, 9], [6, 15], [40, 61], [4902, 5099]];
        assert_eq!([6, 10, 20, 100, 10_000].map(ranks), expected.map(Some));
    }

    #[test]
    fn an_even_number_has_its_median_in_the_middle() {
        assert_eq!(Median::of(&[]), None);
        assert_eq!(Median::of(&[40, 10, 20, 900]).unwrap().median_ns, 30);
        assert_eq!(Median::of(&[u64::MAX]).unwrap().median_ns, u64::MAX);
    }
}
