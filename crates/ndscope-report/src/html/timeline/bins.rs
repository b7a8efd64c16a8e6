//! Exact sums of the events that are not kept, by series and by the cell of time where they start.

/// Cells are at least a microsecond wide.
const MIN_SHIFT: u32 = 10;
/// One cell then holds every time.
const MAX_SHIFT: u32 = 53;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bin {
    /// The first start and the last end of its events.
    pub start_ns: u64,
    pub end_ns: u64,
    pub count: u64,
    pub total_ns: u64,
    pub bytes: u64,
}

impl Bin {
    #[inline(always)]
    pub fn of(start_ns: u64, duration_ns: u64, bytes: u64) -> Self {
        Self { start_ns, end_ns: start_ns + duration_ns, count: 1, total_ns: duration_ns, bytes }
    }

    /// Returns whether `other` is of the same cell, and so was added.
    #[inline(always)]
    fn absorb(&mut self, other: &Self, shift: u32) -> bool {
        let is_same_cell = (self.start_ns ^ other.start_ns) >> shift == 0;
        if is_same_cell {
            self.start_ns = self.start_ns.min(other.start_ns);
            self.end_ns = self.end_ns.max(other.end_ns);
            self.count += other.count;
            self.total_ns = self.total_ns.saturating_add(other.total_ns);
            self.bytes = self.bytes.saturating_add(other.bytes);
        }
        is_same_cell
    }
}

pub struct Bins {
    /// Between two tidyings, a list may be out of order and hold a cell twice.
    pub by_series: Vec<Vec<Bin>>,
    /// A cell is 2 to this power nanoseconds wide.
    pub shift: u32,
    count: usize,
    count_when_tidy: usize,
}

impl Default for Bins {
    fn default() -> Self {
        Self { by_series: Vec::new(), shift: MIN_SHIFT, count: 0, count_when_tidy: 0 }
    }
}

impl Bins {
    #[inline(always)]
    pub fn add(&mut self, series: u32, bin: Bin, limit: usize) {
        let last = self.by_series.get_mut(series as usize).and_then(|bins| bins.last_mut());
        if !last.is_some_and(|last| last.absorb(&bin, self.shift)) {
            self.push(series as usize, bin, limit);
        }
    }

    #[inline(never)]
    fn push(&mut self, series: usize, bin: Bin, limit: usize) {
        if self.by_series.len() <= series {
            self.by_series.resize_with(series + 1, Vec::new);
        }
        self.by_series[series].push(bin);
        self.count += 1;
        if self.count > self.count_when_tidy + limit {
            self.tidy(limit);
        }
    }

    /// Leaves each list in order with one bin a cell, and widens the cells until the bins fit.
    pub fn tidy(&mut self, limit: usize) {
        self.by_series.iter_mut().for_each(|bins| bins.sort_by_key(|bin| bin.start_ns));
        loop {
            for bins in &mut self.by_series {
                bins.dedup_by(|later, earlier| earlier.absorb(later, self.shift));
            }
            self.count = self.by_series.iter().map(Vec::len).sum();
            if self.count <= limit || self.shift == MAX_SHIFT {
                break;
            }
            self.shift += 1;
        }
        self.by_series.iter_mut().for_each(Vec::shrink_to_fit);
        self.count_when_tidy = self.count;
    }

    pub fn merge(&mut self, other: Self, series_offset: u32, limit: usize) {
        self.shift = self.shift.max(other.shift);
        self.by_series.resize_with(series_offset as usize, Vec::new);
        self.by_series.extend(other.by_series);
        self.tidy(limit);
    }
}
