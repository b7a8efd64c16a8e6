//! The files of `i915` and `xe`, for a GPU's first tile.

use super::file::Number;
use super::{Card, Sources, sensor};
use crate::platform::source::{Answer, Candidate, Sensor, Source};
use ndscope_model::sampling::Metric;
use std::time::{Duration, Instant};

/// The time asleep is counted in whole milliseconds.
const SHORTEST_AWAKE_PERIOD: Duration = Duration::from_millis(100);

/// Paths from the card's folder, the newer first.
pub struct Layout {
    clock: &'static [&'static str],
    max_clock: &'static [&'static str],
    asleep_ms: &'static [&'static str],
    /// What comes before the name of each reason to throttle.
    reasons: &'static str,
}

pub const I915: Layout = Layout {
    clock: &["gt/gt0/rps_act_freq_mhz", "gt_act_freq_mhz"],
    max_clock: &["gt/gt0/rps_RP0_freq_mhz", "gt_RP0_freq_mhz"],
    asleep_ms: &["gt/gt0/rc6_residency_ms", "power/rc6_residency_ms"],
    reasons: "gt/gt0/throttle_reason_",
};

pub const XE: Layout = Layout {
    clock: &["device/tile0/gt0/freq0/act_freq"],
    max_clock: &["device/tile0/gt0/freq0/rp0_freq"],
    asleep_ms: &["device/tile0/gt0/gtidle/idle_residency_ms"],
    reasons: "device/tile0/gt0/freq0/throttle/reason_",
};

const REASONS: [(Metric, &[&str]); 3] = [
    (Metric::ThrottledByPower, &["pl1", "pl2", "pl4"]),
    (Metric::ThrottledByHeat, &["thermal", "prochot", "ratl", "vr_thermalert"]),
    (Metric::ThrottledByHardware, &["vr_tdc"]),
];

pub fn sources(card: &Card, layout: &'static Layout, period: Duration) -> Sources {
    let asleep = Number::among(&card.card, layout.asleep_ms, 1e-3);
    let joules = Number::among(&card.hwmon, &["energy1_input", "energy2_input"], 1e-6);
    let own = card.clone();
    let jobs = [
        Candidate::new("Intel's time awake", move || awake(asleep, period)),
        Candidate::new("Intel's sensors", move || sensors(&own, layout, period)),
        Candidate::new("Intel's energy counter", move || {
            Source::energy(move || joules.read(), period)
        }),
    ];
    let max_clock = Number::among(&card.card, layout.max_clock, 1.0).read().ok().flatten();
    (max_clock.map(|mhz| mhz as u32), jobs.map(|only| vec![only]).into())
}

/// Sysfs has no figure for work. A GPU without any falls asleep within milliseconds.
fn awake(asleep: Number, period: Duration) -> Answer<Source> {
    let mut last = None::<(f64, Instant)>;
    let share = move || {
        let now = asleep.read()?.map(|seconds| (seconds, Instant::now()));
        let both = std::mem::replace(&mut last, now).zip(now).filter(|(a, b)| a.0 <= b.0);
        Ok(both.map(|(a, b)| (1.0 - (b.0 - a.0) / (b.1 - a.1).as_secs_f64()).max(0.0)))
    };
    let sensors = vec![Sensor::one(Metric::Active, share)];
    Source::polling(sensors, period.max(SHORTEST_AWAKE_PERIOD), Duration::ZERO)
}

fn sensors(card: &Card, layout: &Layout, period: Duration) -> Answer<Source> {
    let throttle = |(metric, reasons): (Metric, &[&str])| {
        let flag = |name| Number::among(&card.card, &[&format!("{}{name}", layout.reasons)], 1.0);
        let mut flags: Vec<_> = reasons.iter().map(flag).collect();
        // With none of them, the first one's error says what is missing.
        if flags.iter().any(Number::exists) {
            flags.retain(Number::exists);
        }
        Sensor::one(metric, move || {
            let values = flags.iter().map(Number::read).collect::<Answer<Option<Vec<_>>>>()?;
            Ok(values.map(|values| values.contains(&1.0).into()))
        })
    };
    let plain = [sensor(Metric::Clock, &card.card, layout.clock, 1.0), card.temperature()];
    Source::polling(
        plain.into_iter().chain(REASONS.map(throttle)).collect(),
        period,
        Duration::ZERO,
    )
}
