//! A launch's metrics from samples of the whole device, for kernels that CUPTI cannot see.
//!
//! The device is left idle around each launch, so all that the samples there count is the
//! launch's, however short that is, unless another program uses the device.

use super::gathered::{Gathered, blank};
use crate::replay::Asked;
use ndscope_cupti::{Catalog, Outcome, Sample, Sampler};
use ndscope_format::clock::monotonic_ns;
use ndscope_format::cuda::counters::Value;
use std::time::Duration;

const SHORTEST_INTERVAL: Duration = Duration::from_micros(250);
const MOST_SAMPLES: u32 = 100;
/// In intervals: how long the device idles on each side, and how much of that is counted too, since
/// the clocks do not quite agree.
const PAUSE: u32 = 6;
const MARGIN: u32 = 2;
/// Sampled in every pass, to weigh the others.
const ACTIVITY: &str = "sm__cycles_active.sum";
const DURATION: &str = "gpu__time_duration.sum";
const UNSAMPLED: &str = "it cannot be sampled";

pub(crate) struct Estimator<'a> {
    pub catalog: &'a dyn Fn() -> Outcome<Catalog>,
    /// Of the launch, roughly.
    pub duration: Duration,
}

/// Makes one launch, and gives its time. It calls its argument when the device is idle before that.
pub(crate) type Run<'a> = dyn FnMut(&mut dyn FnMut()) -> Outcome<u64> + 'a;

impl Estimator<'_> {
    pub fn estimate(&self, asked: &Asked, run: &mut Run<'_>) -> Outcome<Gathered> {
        let catalog = (self.catalog)()?;
        let found = Vec::from_iter(asked.metrics.iter().map(|it| catalog.describe(it)));
        // A throughput takes several passes, but most chips have a rougher one in a group for sampling.
        let grouped = catalog.names()?;
        let sampled = |name: &str| {
            let (base, suffix) = name.split_once('.')?;
            let others =
                grouped.iter().filter(|it| it.rsplit_once('.').is_some_and(|it| it.1 == base));
            let mut all =
                [name.to_owned()].into_iter().chain(others.map(|it| format!("{it}.{suffix}")));
            all.find(|it| catalog.is_one_pass(&[ACTIVITY, it]))
        };
        let sampled = Vec::from_iter(found.iter().map(|it| sampled(&it.as_ref()?.name)));
        // Each pass has the places of its metrics among those that were asked for.
        let mut passes = Vec::<(Vec<usize>, Vec<&str>)>::new();
        for (at, name) in
            sampled.iter().enumerate().filter_map(|(at, it)| Some((at, it.as_deref()?)))
        {
            match passes.iter_mut().rfind(|it| catalog.is_one_pass(&[&it.1[..], &[name]].concat()))
            {
                Some(pass) => _ = (pass.0.push(at), pass.1.push(name)),
                None => passes.push((vec![at], vec![ACTIVITY, name])),
            }
        }
        let mut estimates = vec![None; found.len()];
        for (places, names) in &passes {
            let (samples, ns) = self.pass(names, run)?;
            for (column, &at) in (1..).zip(places) {
                estimates[at] = estimate(names[column], &samples, column, ns);
            }
        }
        let value =
            |((found, value), wanted): ((&Option<ndscope_cupti::Description>, _), &String)| Value {
                name: Some(found.as_ref().map_or(wanted, |it| &it.name).clone()),
                unit: found.as_ref().map(|it| it.unit.clone()).unwrap_or_default(),
                value,
            };
        let mut measurement = blank(String::new(), Vec::new());
        measurement.values = found.iter().zip(estimates).zip(&asked.metrics).map(value).collect();
        measurement.passes = passes.len() as u64;
        let mut gathered = Gathered::new(measurement, asked);
        for (at, counter) in gathered.counted.counters.iter_mut().enumerate() {
            if passes.iter().all(|it| !it.0.contains(&at)) {
                counter.missing = Some(UNSAMPLED.into());
            }
        }
        Ok(gathered)
    }

    /// The samples around one launch, and its time.
    fn pass(&self, names: &[&str], run: &mut Run<'_>) -> Outcome<(Vec<Sample>, u64)> {
        let interval = SHORTEST_INTERVAL.max(self.duration / MOST_SAMPLES);
        let mut sampler = Sampler::start((self.catalog)()?, names, interval)?;
        let mut start_ns = 0;
        let ns = run(&mut || {
            std::thread::sleep(interval * PAUSE);
            start_ns = monotonic_ns();
        })?;
        let (end_ns, margin_ns) = (monotonic_ns(), (interval * MARGIN).as_nanos() as u64);
        std::thread::sleep(interval * PAUSE);
        let mut samples = sampler.drain()?;
        samples.retain(|it| it.end_ns + margin_ns > start_ns && it.start_ns < end_ns + margin_ns);
        Ok((samples, ns))
    }
}

/// One metric of a launch that took `ns`. A sample's first value is the activity.
fn estimate(name: &str, samples: &[Sample], column: usize, ns: u64) -> Option<f64> {
    let (metric, suffix) = name.split_once("__")?.1.split_once('.')?;
    let length = |it: &Sample| (it.end_ns - it.start_ns) as f64;
    let total = |weight: &dyn Fn(&Sample) -> f64| {
        let terms =
            samples.iter().filter_map(|it| Some((it.values[column]? * weight(it), weight(it))));
        terms.reduce(|sum, it| (sum.0 + it.0, sum.1 + it.1))
    };
    let while_active =
        || total(&|it| it.values[0].unwrap_or(0.0)).map(|(sum, weights)| sum / weights);
    // These grow on an idle device too.
    let is_of_time = metric.ends_with("cycles_elapsed") || suffix.contains(".peak_sustained");
    let value = match suffix.rsplit('.').next()? {
        _ if name == DURATION => ns as f64,
        "sum" | "avg" | "min" | "max" | "peak_sustained_elapsed" if is_of_time => {
            total(&|_| 1.0)?.0 * ns as f64 / samples.iter().map(length).sum::<f64>()
        }
        "sum" | "avg" | "min" | "max" => total(&|_| 1.0)?.0,
        "per_second" | "per_cycle_elapsed" | "pct_of_peak_sustained_elapsed" if !is_of_time => {
            total(&length)?.0 / ns as f64
        }
        _ => while_active()?,
    };
    value.is_finite().then_some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_idle_time_around_a_launch_does_not_dilute_it() {
        // The launch fills the second sample of 100 ns, and half of the third.
        let estimate = |name, values: [f64; 4]| {
            let sample = |(at, active): (usize, f64)| Sample {
                start_ns: 100 * at as u64,
                end_ns: 100 * at as u64 + 100,
                values: vec![Some(active), Some(values[at]).filter(|it| it.is_finite())],
            };
            let samples = Vec::from_iter([0.0, 10.0, 5.0, 0.0].into_iter().enumerate().map(sample));
            estimate(name, &samples, 1, 150)
        };
        assert_eq!(estimate("dram__bytes.sum", [0.0, 64.0, 32.0, 0.0]), Some(96.0));
        assert_eq!(
            estimate("sm__throughput.avg.pct_of_peak_sustained_elapsed", [0.0, 80.0, 40.0, 0.0]),
            Some(80.0)
        );
        assert_eq!(
            estimate("lts__t_sector_hit_rate.pct", [f64::NAN, 30.0, 60.0, 99.0]),
            Some(40.0)
        );
        assert_eq!(estimate("dram__bytes.sum.peak_sustained_elapsed", [400.0; 4]), Some(600.0));
        assert_eq!(estimate("sm__cycles_elapsed.avg.per_second", [1e9, 2e9, 2e9, 1e9]), Some(2e9));
        assert_eq!(estimate("dram__bytes.sum", [f64::NAN; 4]), None);
    }
}
