//! How long a GPU held its clock down while the program's kernels ran, and what that cost.

use super::means::{Mean, Means};
use crate::add;
use crate::advice::{self, LEAST_SAVING_NS};
use crate::summary::{Advice, Finding};
use ndscope_model::sampling::{Metric, Reading, SampledGpu, Series, Unit};
use ndscope_model::text::{duration, percent, printable};
use serde::Serialize;

/// Of the kernels' time, and of the clock: one part in this many.
const LEAST_PART_OF_TIME: u64 = 20;
const LEAST_PART_OF_CLOCK: f64 = 100.0;

/// In the order of [`Metric::THROTTLES`]: the name in JSON, the words, and the fix.
const REASONS: [(&str, &str, &str); 4] = [
    (
        "power",
        "its power cap",
        "an administrator can raise the cap (`nvidia-smi -q -d POWER` shows NVIDIA's); compare runs only at like clocks",
    ),
    ("thermal", "heat", "improve the cooling; until then, times depend on how warm the GPU is"),
    (
        "hardware",
        "a slowdown of the hardware",
        "check the power supply and its cables: the board protects itself",
    ),
    (
        "setting",
        "a clock setting",
        "if that is not on purpose, an administrator can reset the clocks (`nvidia-smi -rac -rgc`)",
    ),
];

#[derive(Default)]
pub struct Throttling {
    /// The kernels' time for which the reasons are known, and the part of it with any.
    known_ns: u64,
    throttled_ns: u64,
    by_reason: Means,
    clock_throttled: Mean,
    clock_free: Mean,
}

/// Only the time in which the program's kernels ran counts.
#[derive(Clone, Debug, Serialize)]
pub struct ThrottleRow {
    /// The kernels' time that was sampled.
    pub sampled_ns: u64,
    pub throttled_ns: u64,
    /// The longest first. Two can hold at once.
    pub reasons: Vec<ThrottleReason>,
    /// The mean while it was throttled.
    pub clock_mhz: Option<f64>,
    /// The highest at which kernels ran unthrottled, if that is higher; or else the GPU's highest.
    pub full_clock_mhz: Option<f64>,
    pub full_clock_was_seen: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct ThrottleReason {
    pub reason: &'static str,
    pub total_ns: u64,
}

impl Throttling {
    pub fn add(&mut self, series: &Series, reading: &Reading, ns: u64) {
        let reasons = || reading.known(series).filter(|(metric, _)| metric.is_throttle());
        if reasons().next().is_none() {
            return;
        }
        add(&mut self.known_ns, ns);
        let mut clock = &mut self.clock_free;
        if reasons().any(|(_, value)| value > 0.0) {
            add(&mut self.throttled_ns, ns);
            self.by_reason.add(reasons().filter(|(_, value)| *value > 0.0), ns);
            clock = &mut self.clock_throttled;
        }
        if let Some((_, mhz)) = reading.known(series).find(|(metric, _)| *metric == Metric::Clock) {
            clock.add(mhz, ns);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        add(&mut self.known_ns, other.known_ns);
        add(&mut self.throttled_ns, other.throttled_ns);
        self.by_reason.merge(&other.by_reason);
        self.clock_throttled.merge(other.clock_throttled);
        self.clock_free.merge(other.clock_free);
    }

    /// `None` if no sample tells of throttling during a kernel.
    pub fn row(&self, gpu: &SampledGpu) -> Option<ThrottleRow> {
        let reason = |(metric, (reason, ..)): (Metric, (_, _, _))| ThrottleReason {
            reason,
            total_ns: self.by_reason.of(metric).ns,
        };
        let reasons = Metric::THROTTLES.into_iter().zip(REASONS).map(reason);
        let mut reasons: Vec<_> = reasons.filter(|it| it.total_ns != 0).collect();
        reasons.sort_by_key(|it| std::cmp::Reverse(it.total_ns));
        let clock_mhz = self.clock_throttled.value();
        let seen = Some(self.clock_free.max).filter(|&seen| seen > clock_mhz.unwrap_or(0.0));
        (self.known_ns != 0).then(|| ThrottleRow {
            sampled_ns: self.known_ns,
            throttled_ns: self.throttled_ns,
            reasons,
            clock_mhz,
            full_clock_mhz: seen.or(gpu.gpu.max_clock_mhz.map(f64::from)),
            full_clock_was_seen: seen.is_some(),
        })
    }
}

impl ThrottleRow {
    /// What a full clock would save if the kernels depended on nothing else, with both clocks.
    /// `None` unless that is worth a finding.
    fn loss(&self) -> Option<(u64, [f64; 2])> {
        let (clock, full) = self.clock_mhz.zip(self.full_clock_mhz)?;
        let saving_ns = (self.throttled_ns as f64 * (1.0 - clock / full)) as u64;
        let matters = self.throttled_ns >= self.sampled_ns / LEAST_PART_OF_TIME
            && full - clock >= full / LEAST_PART_OF_CLOCK
            && saving_ns >= LEAST_SAVING_NS;
        matters.then_some((saving_ns, [clock, full]))
    }
}

/// About the GPU that lost the most: several work side by side.
pub fn finding(gpus: &[super::rows::GpuRow], wall_ns: u64) -> Option<Finding> {
    let losses = gpus.iter().filter_map(|gpu| {
        let row = gpu.throttling.as_ref()?;
        Some((gpu, row, row.loss()?))
    });
    let (gpu, row, (saving_ns, [clock, full])) = losses.clone().max_by_key(|it| it.2.0)?;
    let about = |reason: &ThrottleReason| REASONS.into_iter().find(|it| it.0 == reason.reason);
    let reasons = row.reasons.iter().filter_map(|reason| {
        Some(format!("{} for {}", about(reason)?.1, duration(reason.total_ns)))
    });
    let others = match losses.count() - 1 {
        0 => String::new(),
        more => format!("; so were {more} more of the GPUs"),
    };
    let evidence = format!(
        "{} was throttled in {} of the kernels' time, by {}: {} against {} {} ({} lost){others}",
        gpu.title,
        percent(row.throttled_ns, row.sampled_ns),
        Vec::from_iter(reasons).join(" and "),
        Unit::Megahertz.show(clock),
        Unit::Megahertz.show(full),
        if row.full_clock_was_seen { "when it was not" } else { "at its highest" },
        Unit::Share.show(1.0 - clock / full),
    );
    let advice = Advice {
        title: "the GPU was throttled".into(),
        saving_ns: saving_ns.min(wall_ns),
        saving_is_upper_bound: true,
        evidence: printable(&evidence),
        site: None,
        has_no_site: true,
        fix: about(row.reasons.first()?)?.2.into(),
        kernel: None,
    };
    Some(advice::finding("gpu-throttled", advice, wall_ns))
}
