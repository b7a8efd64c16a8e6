//! Values over time. Where there are too many changes, those of one cell of time are blended.

use super::catalog::LaneKind;
use ndscope_model::Counter;
use ndscope_model::sampling::Unit;
use serde::Serialize;

/// One cell then holds every time.
const MAX_SHIFT: u32 = 53;

/// The value of a step from which on there is no sample.
pub const UNKNOWN: f64 = f64::NAN;

/// How a kind of counter is thinned and shown.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Gauge {
    pub label: &'static str,
    /// "bytes", "bandwidth" and "share" are formatted as such. Any other follows the number.
    pub unit: &'static str,
    /// The page holds whole multiples of this.
    pub precision: f64,
    /// The value that fills the lane. `None` stands for the largest.
    pub full: Option<f64>,
    /// Several values show as their largest, and not as their mean.
    pub peaks: bool,
    /// Without a sample, its value is [`UNKNOWN`] and not 0.
    pub has_gaps: bool,
}

impl Gauge {
    pub fn of(kind: LaneKind) -> Option<Self> {
        let (label, unit, precision, full, peaks) = match kind {
            LaneKind::Memory => ("Device memory", "bytes", 1.0, None, true),
            LaneKind::Counter(Counter::Cpu) => ("CPU", "share", 0.001, Some(1.0), false),
            LaneKind::Host(counter) => {
                let label = match counter {
                    Counter::MinorFaults => "Minor page faults",
                    Counter::MajorFaults => "Major page faults",
                    Counter::ResidentMemory | Counter::Cpu => "Resident memory",
                };
                return Some(Self::sampled(label, counter.unit()));
            }
            LaneKind::Gpu(metric) => return Some(Self::sampled(metric.label(), metric.unit())),
            _ => return None,
        };
        Some(Self { label, unit, precision, full, peaks, has_gaps: false })
    }

    fn sampled(label: &'static str, of: Unit) -> Self {
        let unit = match of {
            Unit::Share => "share",
            Unit::Bytes => "bytes",
            Unit::BytesPerSecond => "bandwidth",
            Unit::PerSecond => "/s",
            Unit::Megahertz => "MHz",
            Unit::Watts => "W",
            Unit::Celsius => "°C",
        };
        let (full, peaks) = ((of == Unit::Share).then_some(1.0), of == Unit::Bytes);
        Self { label, unit, precision: of.precision(), full, peaks, has_gaps: true }
    }

    /// Its value before, between and after its samples.
    pub fn unsampled(self) -> f64 {
        if self.has_gaps { UNKNOWN } else { 0.0 }
    }
}

/// The value holds until the next step. Before the first, it is [unsampled](Gauge::unsampled).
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
        let before = curve.steps.last().map_or(gauge.unsampled(), |last| last.value);
        if before.to_bits() != step.value.to_bits() {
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
                cell.iter().rev().skip(1).map(|step| step.value).fold(UNKNOWN, f64::max)
            } else {
                // With no known part, this is 0 over 0, and so unknown too.
                area(cell) / known(cell).map(|(_, ns)| ns).sum::<f64>()
            };
            blended.extend([Step { value, ..first }, last]);
        }
        self.steps = blended;
    }
}

/// Each known value before the last step, with its nanoseconds.
fn known(steps: &[Step]) -> impl Iterator<Item = (f64, f64)> {
    let each = steps.windows(2).map(|two| (two[0].value, (two[1].at_ns - two[0].at_ns) as f64));
    each.filter(|(value, _)| !value.is_nan())
}

fn area(steps: &[Step]) -> f64 {
    known(steps).map(|(value, ns)| value * ns).sum()
}
