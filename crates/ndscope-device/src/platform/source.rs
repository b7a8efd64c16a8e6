//! What a source of samples is, and two ways to make one from a sensor.

use ndscope_format::clock::monotonic_ns;
use ndscope_model::sampling::{Metric, Reading};
use std::time::Duration;

/// Sensors change no faster than this, and asking them is not free.
pub const SENSOR_PERIOD: Duration = Duration::from_millis(20);
/// An energy counter is read once in a period, so a shorter stretch would be mostly rounding.
const SHORTEST_ENERGY_NS: u64 = 200_000_000;

/// A sensor that is read later than this, as after Ctrl-Z, says nothing of the time before.
const LONGEST_DELAY_NS: u64 = 500_000_000;

/// Every error is a cause, and on a second line any remedy.
pub type Answer<T> = Result<T, String>;

/// A source that has not been tried yet.
pub struct Candidate {
    pub name: &'static str,
    pub open: Box<dyn FnOnce() -> Answer<Source> + Send>,
}

impl Candidate {
    pub fn new(name: &'static str, open: impl FnOnce() -> Answer<Source> + Send + 'static) -> Self {
        Self { name, open: Box::new(open) }
    }
}

pub struct Source {
    pub metrics: Vec<Metric>,
    /// As in a [`Series`](ndscope_model::sampling::Series).
    pub interval: Duration,
    pub lag: Duration,
    /// The pause between two reads.
    pub period: Duration,
    /// The driver keeps samples between reads, so the end needs one more.
    pub is_buffered: bool,
    /// Why it lacks some of its metrics.
    pub lacks: Vec<String>,
    /// What is new since the last call. An error ends the source.
    pub read: Box<dyn FnMut() -> Answer<Vec<Reading>>>,
}

/// Reads the present values of some metrics. A value that is missing only for now is `None`.
pub struct Sensor {
    metrics: Vec<Metric>,
    read: Box<dyn FnMut() -> Answer<Vec<Option<f64>>>>,
}

impl Sensor {
    pub fn of<const N: usize>(
        metrics: [Metric; N],
        mut read: impl FnMut() -> Answer<[Option<f64>; N]> + 'static,
    ) -> Self {
        Self { metrics: metrics.into(), read: Box::new(move || read().map(Vec::from)) }
    }

    pub fn one(metric: Metric, mut read: impl FnMut() -> Answer<Option<f64>> + 'static) -> Self {
        Self::of([metric], move || read().map(|value| [value]))
    }
}

impl Source {
    /// Asks all `sensors` once in a `period`. A value stands for the time since the one before.
    pub fn polling(mut sensors: Vec<Sensor>, period: Duration, lag: Duration) -> Answer<Self> {
        let mut lacks = Vec::new();
        sensors.retain_mut(|sensor| {
            let names = || Vec::from_iter(sensor.metrics.iter().map(|it| it.name())).join(", ");
            (sensor.read)().map_err(|why| lacks.push((names(), why))).is_ok()
        });
        if sensors.is_empty() {
            return Err(lacks.into_iter().next().map_or("it has no sensor".into(), |it| it.1));
        }
        let metrics = sensors.iter().flat_map(|sensor| sensor.metrics.clone()).collect();
        let mut last_ns = monotonic_ns();
        let read = Box::new(move || {
            let values = sensors.iter_mut().map(|it| (it.read)()).collect::<Answer<Vec<_>>>()?;
            let end_ns = monotonic_ns();
            let earliest_ns = end_ns.saturating_sub(period.as_nanos() as u64 + LONGEST_DELAY_NS);
            let start_ns = std::mem::replace(&mut last_ns, end_ns).max(earliest_ns);
            Ok(vec![Reading { start_ns, end_ns, samples: 1, values: values.concat() }])
        });
        let lacks = lacks.iter().map(|(names, why)| format!("no {names}: {why}")).collect();
        Ok(Self { metrics, interval: period, lag, period, is_buffered: false, lacks, read })
    }

    /// Power, from a counter of joules. The counter moves in steps, so a sample goes from one step
    /// to a later one.
    pub fn energy(
        mut joules: impl FnMut() -> Answer<Option<f64>> + 'static,
        period: Duration,
    ) -> Answer<Self> {
        let (mut before, mut start) = (joules()?, None::<(u64, f64)>);
        let read = Box::new(move || {
            let (total, end_ns) = (joules()?, monotonic_ns());
            let (Some(total), Some(before)) = (total, std::mem::replace(&mut before, total)) else {
                start = None;
                return Ok(Vec::new());
            };
            match start {
                _ if total == before => {}
                Some((start_ns, first)) if total > before => {
                    if end_ns - start_ns >= SHORTEST_ENERGY_NS {
                        start = Some((end_ns, total));
                        let values = vec![Some((total - first) * 1e9 / (end_ns - start_ns) as f64)];
                        return Ok(vec![Reading { start_ns, end_ns, samples: 1, values }]);
                    }
                }
                // Its first step, or it has wrapped round.
                _ => start = Some((end_ns, total)),
            }
            Ok(Vec::new())
        });
        let (metrics, interval) =
            (vec![Metric::Power], period.max(Duration::from_nanos(SHORTEST_ENERGY_NS)));
        let (is_buffered, lacks) = Default::default();
        Ok(Self { metrics, interval, lag: period, period, is_buffered, lacks, read })
    }
}
