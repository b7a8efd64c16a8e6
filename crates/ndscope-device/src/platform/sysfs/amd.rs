//! The files of `amdgpu`.

use super::{Card, Sources, sensor};
use crate::platform::source::{Answer, Candidate, Sensor, Source};
use ndscope_model::sampling::Metric;
use std::time::Duration;

/// The firmware smooths its figures, and Linux does not say over how long. These are on the safe side.
const LAG: Duration = Duration::from_millis(200);
const AVERAGE_LAG: Duration = Duration::from_secs(1);

pub fn sources(card: &Card, period: Duration) -> Sources {
    let power = |name, file, lag| {
        let hwmon = card.hwmon.clone();
        Candidate::new(name, move || {
            Source::polling(vec![sensor(Metric::Power, &hwmon, &[file], 1e-6)], period, lag)
        })
    };
    let power = vec![
        power("amdgpu's instant power", "power1_input", LAG),
        power("amdgpu's average power", "power1_average", AVERAGE_LAG),
    ];
    let own = card.clone();
    let sensors = Candidate::new("amdgpu's sensors", move || sensors(&own, period));
    (max_clock_mhz(card), vec![vec![sensors], power])
}

fn sensors(card: &Card, period: Duration) -> Answer<Source> {
    let Card { device, hwmon, .. } = card;
    let sensors = vec![
        sensor(Metric::Active, device, &["gpu_busy_percent"], 0.01),
        sensor(Metric::Dram, device, &["mem_busy_percent"], 0.01),
        sensor(Metric::MemoryUsed, device, &["mem_info_vram_used"], 1.0),
        sensor(Metric::Clock, hwmon, &["freq1_input"], 1e-6),
        sensor(Metric::MemoryClock, hwmon, &["freq2_input"], 1e-6),
        card.temperature(),
        Sensor::of(Metric::THROTTLES, || {
            Err("amdgpu tells of throttling only in a table that differs from chip to chip\n\
                 compare the clock with the power and the temperature, or see `amd-smi metric`"
                .into())
        }),
    ];
    Source::polling(sensors, period, LAG)
}

/// Each level has a line such as `2: 2482Mhz *`.
fn max_clock_mhz(card: &Card) -> Option<u32> {
    let levels = std::fs::read_to_string(card.device.join("pp_dpm_sclk")).ok()?.to_lowercase();
    levels.split_whitespace().filter_map(|word| word.strip_suffix("mhz")?.parse().ok()).max()
}
