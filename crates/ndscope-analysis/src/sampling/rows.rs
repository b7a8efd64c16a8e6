//! The samples' part of the summary. Every figure here is of a whole GPU, whoever used it.

use super::means::{Mean, Means};
use super::throttling::ThrottleRow;
use super::{Attribution, KernelUse, numbered};
use ndscope_model::sampling::{Metric, SampledGpu, Series, Unit, Unsampled};
use ndscope_model::text::duration;
use serde::Serialize;
use std::collections::BTreeSet;
use std::ops::Range;

#[derive(Clone, Debug, Serialize)]
pub struct GpuRow {
    pub gpu: u32,
    pub name: String,
    #[serde(skip)]
    pub title: String,
    pub host: String,
    pub uuid: Option<String>,
    pub pci: Option<String>,
    /// A timed kernel of the program ran on it.
    pub used: bool,
    /// Those with a sample.
    pub counters: Vec<GpuCounter>,
    /// An estimate for the whole board, over the time in which its power was sampled.
    pub energy_joules: Option<f64>,
    pub throttling: Option<ThrottleRow>,
    /// Why better sources were not used, and why counters are missing.
    pub unsampled: Vec<Unsampled>,
}

#[derive(Clone, Debug, Serialize)]
pub struct GpuCounter {
    pub name: Metric,
    pub unit: Unit,
    pub mean: f64,
    pub max: f64,
    pub sampled_ns: u64,
    /// More than one if a source took over from another.
    pub sources: Vec<SourceRow>,
}

#[derive(Clone, Debug, Serialize)]
pub struct SourceRow {
    pub name: String,
    pub interval_ns: u64,
    pub lag_ns: u64,
}

/// What the GPUs did while one kernel had them to itself.
#[derive(Clone, Debug, Serialize)]
pub struct KernelSamples {
    /// The time of its timed launches on sampled GPUs.
    pub total_ns: u64,
    pub counters: Vec<KernelCounter>,
    /// An estimate for the whole board: the mean power, times the kernel's time.
    pub energy_joules: Option<f64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct KernelCounter {
    pub name: Metric,
    pub unit: Unit,
    pub mean: Option<f64>,
    /// The part of the kernel's time that the mean comes from.
    pub covered_ns: u64,
    /// It never had a GPU to itself for as long as a sample takes.
    pub is_too_short: bool,
    pub why_unknown: Option<String>,
}

impl GpuRow {
    pub fn counter(&self, metric: Metric) -> Option<&GpuCounter> {
        self.counters.iter().find(|counter| counter.name == metric)
    }
}

impl KernelSamples {
    pub fn counter(&self, metric: Metric) -> Option<&KernelCounter> {
        self.counters.iter().find(|counter| counter.name == metric)
    }
}

fn joules(power: Mean, ns: u64) -> Option<f64> {
    power.value().map(|watts| watts * ns as f64 / 1e9)
}

/// The metrics that a source offered, and then left out of all its samples.
fn silences<'a>(gpu: &'a SampledGpu, means: &'a Means) -> impl Iterator<Item = Unsampled> + 'a {
    gpu.series.iter().filter(|(_, span)| !span.is_empty()).filter_map(|(series, _)| {
        let silent = series.metrics.iter().filter(|&&metric| means.of(metric).ns == 0);
        let names = Vec::from_iter(silent.map(|metric| metric.name())).join(", ");
        let (source, why) = (series.source.clone(), format!("it gave no value for {names}"));
        (!names.is_empty()).then_some(Unsampled { source, why })
    })
}

impl Attribution {
    pub fn gpu_row(&self, gpu: &SampledGpu) -> GpuRow {
        let means = self.overall.get(&gpu.number).cloned().unwrap_or_default();
        let counter = |(&name, mean): (&Metric, &Mean)| {
            let series = gpu.series_with(name).filter(|(_, span)| !span.is_empty());
            let sources = series.map(|(it, _)| SourceRow {
                name: it.source.clone(),
                interval_ns: it.interval_ns,
                lag_ns: it.lag_ns,
            });
            let (unit, max, sampled_ns) = (name.unit(), mean.max, mean.ns);
            let (mean, sources) = (mean.value()?, sources.collect());
            Some(GpuCounter { name, unit, mean, max, sampled_ns, sources })
        };
        let (used, power) = (self.used.get(&gpu.number), means.of(Metric::Power));
        GpuRow {
            gpu: gpu.number,
            name: gpu.gpu.name.clone(),
            title: gpu.title(),
            host: gpu.host.clone(),
            uuid: gpu.gpu.address.uuid_text(),
            pci: gpu.gpu.address.pci_text(),
            used: used.is_some(),
            counters: means.0.iter().filter_map(counter).collect(),
            energy_joules: joules(power, power.ns),
            throttling: used.and_then(|used| used.throttling.row(gpu)),
            unsampled: gpu.unsampled.iter().cloned().chain(silences(gpu, &means)).collect(),
        }
    }

    /// `None` if none of its timed launches ran on one of `gpus`. `unmeasured_ns` is the likely
    /// time of those that `--time-every` skipped.
    pub fn kernel_row(
        &self,
        name: &str,
        unmeasured_ns: u64,
        gpus: &[SampledGpu],
    ) -> Option<KernelSamples> {
        let (mut all, mut own) = (KernelUse::default(), Vec::new());
        for (&number, kernel) in self.kernels.get(name)? {
            all.merge(kernel);
            own.extend(numbered(gpus, number));
        }
        let series = own.iter().flat_map(|gpu| &gpu.series);
        let metrics: BTreeSet<_> = series.flat_map(|(it, _)| it.metrics.iter().copied()).collect();
        let counter = |name: Metric| {
            let mean = all.means.of(name);
            let series = own.iter().flat_map(|gpu| gpu.series_with(name));
            let why = mean.value().is_none().then(|| why_unknown(&all, series));
            KernelCounter {
                name,
                unit: name.unit(),
                mean: mean.value(),
                covered_ns: mean.ns.min(all.total_ns),
                is_too_short: why.as_ref().is_some_and(|why| why.0),
                why_unknown: why.map(|why| why.1),
            }
        };
        Some(KernelSamples {
            total_ns: all.total_ns,
            counters: metrics.into_iter().map(counter).collect(),
            energy_joules: joules(
                all.means.of(Metric::Power),
                all.total_ns.saturating_add(unmeasured_ns),
            ),
        })
    }
}

/// Whether the kernel is too short, and the reason in words.
fn why_unknown<'a>(
    kernel: &KernelUse,
    series: impl Iterator<Item = &'a (Series, Range<u64>)> + Clone,
) -> (bool, String) {
    let ran = kernel.span.clone().unwrap_or_default();
    let during = series.filter(|(_, span)| span.start < ran.end && ran.start < span.end);
    // A stretch of two intervals holds a whole one, wherever it starts.
    let needs = |it: &Series| it.interval_ns.saturating_mul(2).saturating_add(it.lag_ns);
    match during.map(|(series, _)| needs(series)).min() {
        None => (false, "it did not run while this was sampled".into()),
        Some(needed_ns) if kernel.longest_stretch_ns < needed_ns => {
            let [longest, needed] = [kernel.longest_stretch_ns, needed_ns].map(duration);
            (
                true,
                format!("too short: it ran alone for {longest} at most, and this takes {needed}"),
            )
        }
        Some(_) => (false, "no sample with a value lies within its launches".into()),
    }
}
