//! Any number of points in a bounded number of bins.

use rustc_hash::FxHashMap;

/// The points (x, y) that are close in x.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bin {
    pub count: u64,
    pub x_sum: f64,
    pub y_sum: f64,
    pub y_min: u64,
    pub y_max: u64,
}

impl Bin {
    pub fn x(&self) -> f64 {
        self.x_sum / self.count as f64
    }

    pub fn y(&self) -> f64 {
        self.y_sum / self.count as f64
    }

    pub fn absorb(&mut self, other: Self) {
        self.count += other.count;
        self.x_sum += other.x_sum;
        self.y_sum += other.y_sum;
        self.y_min = self.y_min.min(other.y_min);
        self.y_max = self.y_max.max(other.y_max);
    }
}

/// Bins are as narrow as `MAX` occupied ones allow, so a few points stay exact.
#[derive(Clone, Default)]
pub struct Bins<const MAX: usize> {
    dropped_bits: u32,
    bins: FxHashMap<u64, Bin>,
}

impl<const MAX: usize> Bins<MAX> {
    /// For bins of one width.
    pub fn add(&mut self, x: u64, y: u64) {
        self.add_at(x, x, y);
    }

    /// For bins that widen with x: a float's bits are close to its logarithm.
    pub fn add_by_ratio(&mut self, x: u64, y: u64) {
        self.add_at((x as f64).to_bits(), x, y);
    }

    fn add_at(&mut self, place: u64, x: u64, y: u64) {
        let point = Bin { count: 1, x_sum: x as f64, y_sum: y as f64, y_min: y, y_max: y };
        self.put(place >> self.dropped_bits, point);
        self.shrink();
    }

    fn put(&mut self, key: u64, bin: Bin) {
        self.bins.entry(key).and_modify(|same| same.absorb(bin)).or_insert(bin);
    }

    fn shrink(&mut self) {
        while self.bins.len() > MAX {
            self.widen(self.dropped_bits + 1);
        }
    }

    fn widen(&mut self, dropped_bits: u32) {
        let more = dropped_bits - std::mem::replace(&mut self.dropped_bits, dropped_bits);
        std::mem::take(&mut self.bins).into_iter().for_each(|(key, it)| self.put(key >> more, it));
    }

    pub fn merge(&mut self, other: Self) {
        self.widen(self.dropped_bits.max(other.dropped_bits));
        let more = self.dropped_bits - other.dropped_bits;
        other.bins.into_iter().for_each(|(key, bin)| self.put(key >> more, bin));
        self.shrink();
    }

    /// In the order of x.
    pub fn sorted(&self) -> Vec<Bin> {
        let mut bins: Vec<_> = self.bins.iter().collect();
        bins.sort_unstable_by_key(|(key, _)| **key);
        bins.into_iter().map(|(_, bin)| *bin).collect()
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
        fn merged_halves_are_the_bins_of_the_whole(
            points in prop::collection::vec((any::<u64>(), 0_u32..64, any::<u64>()), 1..200),
        ) {
            let [mut whole, mut first, mut second] = [(); 3].map(|()| Bins::<8>::default());
            for (index, &(x, smaller, y)) in points.iter().enumerate() {
                whole.add(x >> smaller, y);
                if index < 5 { &mut first } else { &mut second }.add(x >> smaller, y);
            }
            first.merge(second);
            let exact = |bins: &Bins<8>| -> Vec<_> {
                bins.sorted().iter().map(|bin| (bin.count, bin.y_min, bin.y_max)).collect()
            };
            prop_assert_eq!(exact(&first), exact(&whole));
            prop_assert!(exact(&whole).len() <= 8);
            prop_assert_eq!(exact(&whole).iter().map(|it| it.0).sum::<u64>(), points.len() as u64);
        }
    }
}
