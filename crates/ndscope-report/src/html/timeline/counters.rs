//! Values over time. Where there are too many changes, those of one cell of time are blended.

use super::catalog::LaneKind;
use ndscope_model::Counter;
use serde::Serialize;

/// One cell then holds every time.
const MAX_SHIFT: u32 = 53;

/// How a kind of counter is thinned and shown.
#[derive(Clone, Copy, Serialize)]
pub struct Gauge {
    pub label: &'static str,
    /// "bytes" and "share" are formatted as such. Any other follows the number.
    pub unit: &'static str,
    /// The page holds whole multiples of this.
    pub precision: f64,
    /// The value that fills the lane. `None` stands for the largest.
    pub full: Option<f64>,
    /// Several values show as their largest, and not as their mean.
    pub peaks: bool,
}

impl Gauge {
    pub fn of(kind: LaneKind) -> Option<Self> {
        let (label, unit, precision, full, peaks) = match kind {
            LaneKind::Memory => ("Device memory", "bytes", 1.0, None, true),
            LaneKind::Counter(Counter::Cpu) => ("CPU", "share", 0.001, Some(1.0), false),
            _ => return None,
        };
        Some(Self { label, unit, precision, full, peaks })
    }
}

/// The value holds until the next step. Before the first, it is 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    pub at_ns: u64,
    pub value: f64,
}

#[derive(Default)]
pub struct Curve {
    pub steps: Vec<Step>,
    peaks: bool,
}

#[derive(Default)]
pub struct Counters {
    pub by_lane: Vec<Curve>,
    /// A cell is 2 to this power nanoseconds wide, so 0 loses nothing.
    pub shift: u32,
    count: usize,
    count_when_tidy: usize,
}

impl Counters {
    pub fn steps(&self, lane: u32) -> &[Step] {
        self.by_lane.get(lane as usize).map_or(&[], |curve| &curve.steps)
    }

    /// The sum of value times nanoseconds, up to the last step.
    pub fn area(&self, lane: u32) -> f64 {
        area(self.steps(lane))
    }

    /// A step that is not later than the lane's last takes its place.
    pub fn set(&mut self, lane: u32, gauge: Gauge, mut step: Step, limit: usize) {
        if self.by_lane.len() <= lane as usize {
            self.by_lane.resize_with(lane as usize + 1, Curve::default);
        }
        let curve = &mut self.by_lane[lane as usize];
        curve.peaks = gauge.peaks;
        if let Some(last) = curve.steps.pop_if(|last| last.at_ns >= step.at_ns) {
            step.at_ns = last.at_ns;
            self.count -= 1;
        }
        if curve.steps.last().map_or(0.0, |last| last.value) != step.value {
            curve.steps.push(step);
            self.count += 1;
        }
        if self.count > self.count_when_tidy + limit {
            self.tidy(limit);
        }
    }

    /// Widens the cells until the steps fit.
    pub fn tidy(&mut self, limit: usize) {
        loop {
            self.by_lane.iter_mut().for_each(|curve| curve.blend(self.shift));
            self.count = self.by_lane.iter().map(|curve| curve.steps.len()).sum();
            if self.count <= limit || self.shift == MAX_SHIFT {
                break;
            }
            self.shift += 1;
        }
        self.count_when_tidy = self.count;
    }

    pub fn merge(&mut self, other: Self, lane_offset: u32, limit: usize) {
        self.shift = self.shift.max(other.shift);
        self.by_lane.resize_with(lane_offset as usize, Curve::default);
        self.by_lane.extend(other.by_lane);
        self.tidy(limit);
    }
}

impl Curve {
    /// Each cell keeps its last step, and one that stands for those before.
    fn blend(&mut self, shift: u32) {
        let mut blended = Vec::new();
        for cell in self.steps.chunk_by(|a, b| a.at_ns >> shift == b.at_ns >> shift) {
            let [first, .., _, last] = *cell else {
                blended.extend_from_slice(cell);
                continue;
            };
            let value = if self.peaks {
                cell.iter().rev().skip(1).map(|step| step.value).fold(0.0, f64::max)
            } else {
                area(cell) / (last.at_ns - first.at_ns) as f64
            };
            blended.extend([Step { value, ..first }, last]);
        }
        self.steps = blended;
    }
}

fn area(steps: &[Step]) -> f64 {
    steps.windows(2).map(|two| two[0].value * (two[1].at_ns - two[0].at_ns) as f64).sum()
}
