//! What `run --counters` samples of whole GPUs, from outside the program.

mod metric;

use crate::Device;
pub use metric::{Metric, Unit};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// What names one GPU to every API that reaches it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Address {
    pub uuid: Option<[u8; 16]>,
    /// The domain, the bus and the device.
    pub pci: Option<[u32; 3]>,
}

impl Address {
    /// In groups of 8, 4, 4, 4 and 12 digits.
    pub fn uuid_text(&self) -> Option<String> {
        let all = format!("{:032x}", u128::from_be_bytes(self.uuid?));
        Some([0..8, 8..12, 12..16, 16..20, 20..32].map(|group| &all[group]).join("-"))
    }

    pub fn pci_text(&self) -> Option<String> {
        self.pci.map(|[domain, bus, device]| format!("{domain:04x}:{bus:02x}:{device:02x}"))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Gpu {
    pub name: String,
    pub address: Address,
    pub max_clock_mhz: Option<u32>,
}

/// The metrics that one source reads together.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Series {
    /// Unique in its run.
    pub id: u32,
    pub source: String,
    /// The usual length of a sample.
    pub interval_ns: u64,
    /// A value may also describe this much time before its sample: sensors average, and are late.
    pub lag_ns: u64,
    pub metrics: Vec<Metric>,
}

/// Samples that follow each other, with one length and the same values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub start_ns: u64,
    pub end_ns: u64,
    pub samples: u64,
    /// One for each metric of its series.
    pub values: Vec<Option<f64>>,
}

/// Why a source gave nothing, or not everything, or not to the end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unsampled {
    pub source: String,
    /// The cause, and on a second line any remedy.
    pub why: String,
}

/// What the sampling process tells `run`. The first field numbers a GPU within the run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Report {
    Gpu(u32, Gpu),
    Series(u32, Series),
    /// Without a GPU, it is about all of them.
    Unsampled(Option<u32>, Unsampled),
    Readings {
        series: u32,
        readings: Vec<Reading>,
    },
    /// Every source samples now, or has said why not.
    Started,
    Finished,
}

/// Gives a trace's readings on request, so that none need be held.
pub trait Readings: fmt::Debug + Send + Sync {
    /// Those of a series that end after `from_ns`, in the order of time, and apart.
    fn of(&self, series: u32, from_ns: u64) -> Box<dyn Iterator<Item = Reading> + Send>;
}

/// A GPU of a trace. A time without a reading is unknown, not idle.
#[derive(Clone, Debug)]
pub struct SampledGpu {
    /// Unique in the trace, from 0.
    pub number: u32,
    pub host: String,
    pub gpu: Gpu,
    /// Each with the time from its first reading to its last. Where two have a metric, the later
    /// took over from the earlier.
    pub series: Vec<(Series, Range<u64>)>,
    pub unsampled: Vec<Unsampled>,
    pub readings: Arc<dyn Readings>,
}

impl SampledGpu {
    /// The one of `gpus` that `device` is. Names count only where no address can be compared.
    pub fn behind<'a>(device: &Device, gpus: &'a [Self]) -> Option<&'a Self> {
        let only = |is_it: &dyn Fn(&Gpu) -> bool| {
            let mut found = gpus.iter().filter(|it| is_it(&it.gpu));
            found.next().filter(|_| found.next().is_none())
        };
        let Address { uuid, pci } = device.address;
        let is_comparable =
            |gpu: &Gpu| uuid.and(gpu.address.uuid).is_some() || pci.and(gpu.address.pci).is_some();
        only(&|gpu| uuid.is_some() && gpu.address.uuid == uuid)
            .or_else(|| only(&|gpu| pci.is_some() && gpu.address.pci == pci))
            .or_else(|| only(&|gpu| gpu.name == device.name).filter(|it| !is_comparable(&it.gpu)))
    }

    /// "GPU 0 (NVIDIA H200)".
    pub fn title(&self) -> String {
        format!("GPU {} ({})", self.number, self.gpu.name)
    }

    pub fn series_with(
        &self,
        metric: Metric,
    ) -> impl Iterator<Item = &(Series, Range<u64>)> + Clone {
        self.series.iter().filter(move |(series, _)| series.metrics.contains(&metric))
    }

    /// From its first reading to its last.
    pub fn span(&self) -> Option<Range<u64>> {
        let spans = self.series.iter().map(|(_, span)| span.clone()).filter(|it| !it.is_empty());
        spans.reduce(|all, next| all.start.min(next.start)..all.end.max(next.end))
    }

    /// Every known value of the readings that reach into `during`, a series after the other.
    pub fn each_value(
        &self,
        during: Range<u64>,
        mut visit: impl FnMut(&Series, Metric, Range<u64>, f64),
    ) {
        for (series, _) in &self.series {
            let readings = self.readings.of(series.id, during.start);
            for reading in readings.take_while(|it| it.start_ns < during.end) {
                for (metric, value) in reading.known(series) {
                    visit(series, metric, reading.start_ns..reading.end_ns, value);
                }
            }
        }
    }
}

impl Reading {
    pub fn known<'a>(&'a self, series: &'a Series) -> impl Iterator<Item = (Metric, f64)> + 'a {
        series.metrics.iter().zip(&self.values).filter_map(|(&metric, &it)| Some((metric, it?)))
    }
}

/// What a trace holds of `--counters`.
#[derive(Clone, Debug, Default)]
pub struct Sampling {
    pub gpus: Vec<SampledGpu>,
    /// What concerns no single GPU.
    pub unsampled: Vec<Unsampled>,
    /// It is kept apart from the trace's other damage, since it costs no call and no command.
    pub damage: Vec<String>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug)]
    struct Nothing;

    impl Readings for Nothing {
        fn of(&self, _: u32, _: u64) -> Box<dyn Iterator<Item = Reading> + Send> {
            Box::new(std::iter::empty())
        }
    }

    #[test]
    fn a_device_is_found_by_address_and_by_name_only_if_that_is_clear() {
        let address = |uuid: Option<u8>, bus: Option<u32>| Address {
            uuid: uuid.map(|byte| [byte; 16]),
            pci: bus.map(|bus| [0, bus, 0]),
        };
        let gpus = [(0, "twin"), (1, "twin"), (2, "single")].map(|(number, name)| SampledGpu {
            number,
            host: String::new(),
            gpu: Gpu {
                name: name.into(),
                address: address(Some(number as u8), Some(number)),
                max_clock_mhz: None,
            },
            series: Vec::new(),
            unsampled: Vec::new(),
            readings: Arc::new(Nothing),
        });
        let find = |name: &str, uuid, bus| {
            let device =
                Device { name: name.into(), address: address(uuid, bus), ..Device::default() };
            SampledGpu::behind(&device, &gpus).map(|it| it.number)
        };
        assert_eq!(find("twin", Some(1), None), Some(1));
        // A MIG instance has a UUID of its own.
        assert_eq!(find("part of a twin", Some(9), Some(0)), Some(0));
        assert_eq!(find("single", None, None), Some(2));
        assert_eq!(find("twin", None, None), None);
        assert_eq!(find("single", Some(9), None), None);
    }
}
