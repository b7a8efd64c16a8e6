//! NVIDIA's GPUs, and the sources that NVML has for them.

mod api;

use super::crew::Crew;
use super::source::{Answer, Candidate, SENSOR_PERIOD, Sensor, Source};
use super::{Worker, counters};
use api::{Device, Error, Gpm, for_now};
use ndscope_format::clock::monotonic_ns;
use ndscope_model::sampling::{Address, Gpu, Metric, Reading};
use std::time::Duration;

pub const NAME: &str = "NVML";

/// `nvml.h` asks for more than 100 ms between samples, which is how often the driver takes its own.
const GPM_PERIOD: Duration = Duration::from_millis(110);
const GPM_LAG: Duration = Duration::from_millis(100);
/// The instant power is renewed every 100 ms at the slowest, and is itself a mean of about 25 ms.
const INSTANT_POWER_LAG: Duration = Duration::from_millis(125);
/// Utilisation, and the plain power of newer GPUs, are means of up to a second.
const AVERAGE_LAG: Duration = Duration::from_millis(1100);
const AVERAGE_PERIOD: Duration = Duration::from_millis(100);

const MIB: f64 = (1 << 20) as f64;
/// Each with its `nvmlGpmMetricId_t`, and what one of NVML's units is in ours.
const GPM_METRICS: [(Metric, u32, f64); 6] = [
    (Metric::Active, 2, 0.01),
    (Metric::Occupancy, 3, 0.01),
    (Metric::Tensor, 5, 0.01),
    (Metric::Dram, 10, 0.01),
    (Metric::PcieIn, 21, MIB),
    (Metric::PcieOut, 20, MIB),
];

/// The bits of `nvmlClocksEventReason…`.
const POWER_CAP: u64 = 0x4;
const HEAT: u64 = 0x20 | 0x40;
const HARDWARE_SLOWDOWN: u64 = 0x8;
const POWER_BRAKE: u64 = 0x80;
/// Application clocks, synchronised boost, and the display's clock.
const SETTINGS: u64 = 0x2 | 0x10 | 0x100;

/// Where `has_nvidia` is false, a missing library or module is no fault.
pub fn discover(crew: &Crew, interval: Duration, has_nvidia: bool, worker: &Worker) -> Answer<()> {
    let count = match api::start() {
        Err(Error(api::LIBRARY_NOT_FOUND | api::DRIVER_NOT_LOADED)) if !has_nvidia => 0,
        other => other?,
    };
    let mut outcome = Ok(());
    for index in 0..count {
        match Device::at(index) {
            Ok(device) => add(crew, device, interval, worker.clone()),
            Err(error) => {
                outcome = Err(format!("its GPU {index} is left out: {}", String::from(error)))
            }
        }
    }
    outcome
}

fn add(crew: &Crew, device: Device, interval: Duration, worker: Worker) {
    let uuid = device.uuid().ok().and_then(|text| {
        let digits = text.strip_prefix("GPU-")?.replace('-', "");
        u128::from_str_radix(&digits, 16).ok().map(u128::to_be_bytes)
    });
    let gpu = Gpu {
        name: device.name().unwrap_or("an NVIDIA GPU".into()),
        address: Address { uuid, pci: device.pci().ok() },
        max_clock_mhz: device.max_clock_mhz().ok(),
    };
    let (quick, slow) = (interval.max(SENSOR_PERIOD), interval.max(AVERAGE_PERIOD));
    let power = move |read: fn(Device) -> Result<u32, Error>, period, lag| {
        let watts = move || Ok(for_now(read(device))?.map(|it| f64::from(it) / 1e3));
        Source::polling(vec![Sensor::one(Metric::Power, watts)], period, lag)
    };
    let joules = move || Ok(for_now(device.millijoules())?.map(|it| it as f64 / 1e3));
    let activity = vec![
        counters::candidate(uuid, interval, worker),
        Candidate::new("NVML's GPM", move || gpm(device, interval.max(GPM_PERIOD))),
        Candidate::new("NVML's utilisation", move || utilisation(device, slow)),
    ];
    let power = vec![
        Candidate::new("NVML's instant power", move || {
            power(Device::instant_milliwatts, quick, INSTANT_POWER_LAG)
        }),
        Candidate::new("NVML's energy counter", move || Source::energy(joules, quick)),
        Candidate::new("NVML's average power", move || {
            power(Device::average_milliwatts, slow, AVERAGE_LAG)
        }),
    ];
    let sensors = Candidate::new("NVML's sensors", move || sensors(device, quick));
    crew.add_gpu(gpu, [activity, power, vec![sensors]]);
}

fn gpm(device: Device, period: Duration) -> Answer<Source> {
    let mut gpm = Gpm::start(device)?.ok_or("it needs a data-centre GPU from Hopper on")?;
    let mut last_ns = monotonic_ns();
    let read = Box::new(move || {
        let (values, end_ns) = (for_now(gpm.sample(GPM_METRICS.map(|it| it.1)))?, monotonic_ns());
        let start_ns = std::mem::replace(&mut last_ns, end_ns);
        let reading = |values: [Option<f64>; GPM_METRICS.len()]| {
            let values = values.iter().zip(GPM_METRICS).map(|(value, it)| Some((*value)? * it.2));
            Reading { start_ns, end_ns, samples: 1, values: values.collect() }
        };
        Ok(Vec::from_iter(values.map(reading)))
    });
    let (metrics, (is_buffered, lacks)) = (GPM_METRICS.map(|it| it.0).into(), Default::default());
    Ok(Source { metrics, interval: period, lag: GPM_LAG, period, is_buffered, lacks, read })
}

fn utilisation(device: Device, period: Duration) -> Answer<Source> {
    let shares = move || {
        let percents = for_now(device.utilization())?;
        Ok(percents.map_or([None; 2], |both| both.map(|it| Some(f64::from(it) / 100.0))))
    };
    Source::polling(vec![Sensor::of([Metric::Active, Metric::Dram], shares)], period, AVERAGE_LAG)
}

fn sensors(device: Device, period: Duration) -> Answer<Source> {
    let plain = |metric, read: fn(Device) -> Result<f64, Error>| {
        Sensor::one(metric, move || for_now(read(device)))
    };
    let throttles = move || {
        let reasons = for_now(device.clock_reasons())?;
        Ok(reasons.map_or([None; 4], |bits| throttles(bits).map(|it| Some(f64::from(it)))))
    };
    let sensors = vec![
        plain(Metric::MemoryUsed, |it| it.used_bytes().map(|bytes| bytes as f64)),
        plain(Metric::Clock, |it| it.clock_mhz(api::CLOCK_SM).map(f64::from)),
        plain(Metric::MemoryClock, |it| it.clock_mhz(api::CLOCK_MEMORY).map(f64::from)),
        plain(Metric::Temperature, |it| it.celsius().map(f64::from)),
        Sensor::of(Metric::THROTTLES, throttles),
    ];
    Source::polling(sensors, period, Duration::ZERO)
}

/// In the order of [`Metric::THROTTLES`]. The hardware's slowdown is also set when heat causes it.
fn throttles(bits: u64) -> [bool; 4] {
    let has = |wanted| bits & wanted != 0;
    let by_hardware = has(POWER_BRAKE) || has(HARDWARE_SLOWDOWN) && !has(HEAT);
    [has(POWER_CAP), has(HEAT), by_hardware, has(SETTINGS)]
}
