//! An NVIDIA GPU's hardware counters, through CUPTI's PM sampling. It runs in a further process
//! for each GPU, so that NVML's sources go on if it crashes or hangs.

use super::Worker;
use super::source::{Answer, Candidate, Source};
use crate::child::{self, Child};
use crate::counters::{DeviceSample, DeviceSampler};
use ndscope_model::sampling::{Metric, Reading};
use serde::{Deserialize, Serialize};
use std::io;
use std::time::Duration;

const PATIENCE_AT_START: Duration = Duration::from_secs(12);
const PATIENCE: Duration = Duration::from_secs(3);
const DRAIN_PERIOD: Duration = Duration::from_millis(100);

type Value = fn(&DeviceSample) -> Option<f64>;

const METRICS: [(Metric, Value); 9] = [
    (Metric::Active, |it| Some(it.active_percent? / 100.0)),
    (Metric::Occupancy, |it| Some(it.occupancy_percent? / 100.0)),
    (Metric::Issue, |it| Some(it.issue_percent? / 100.0)),
    (Metric::Tensor, |it| Some(it.tensor_percent? / 100.0)),
    (Metric::Dram, |it| Some(it.dram_percent? / 100.0)),
    (Metric::DramRead, |it| it.dram_read_bytes_per_second),
    (Metric::DramWrite, |it| it.dram_write_bytes_per_second),
    (Metric::PcieIn, |it| it.pcie_read_bytes_per_second),
    (Metric::PcieOut, |it| it.pcie_write_bytes_per_second),
];

/// Each is answered with the samples since the last; the first starts the sampling.
#[derive(Serialize, Deserialize)]
struct Question {
    uuid: [u8; 16],
    interval: Duration,
}

pub fn candidate(uuid: Option<[u8; 16]>, interval: Duration, worker: Worker) -> Candidate {
    Candidate::new("CUPTI's PM sampling", move || {
        let question = Question { uuid: uuid.ok_or("NVML did not give the GPU's UUID")?, interval };
        let started = worker().map_err(child::Lost::from).and_then(Child::start);
        let mut child = started.map_err(|lost| lost.to_string())?;
        let mut ask = move |patience| -> Answer<Vec<Reading>> {
            let remedy = "NDSCOPE_CUPTI can name another copy of CUPTI";
            child.ask(&question, Some(patience)).map_err(|lost| format!("{lost}\n{remedy}"))?
        };
        ask(PATIENCE_AT_START)?;
        Ok(Source {
            metrics: METRICS.map(|(metric, _)| metric).into(),
            interval,
            lag: Duration::ZERO,
            period: DRAIN_PERIOD,
            is_buffered: true,
            lacks: Vec::new(),
            read: Box::new(move || ask(PATIENCE)),
        })
    })
}

/// The further process.
pub fn serve() -> io::Result<()> {
    let mut sampler = None::<DeviceSampler>;
    child::serve(|Question { uuid, interval }| -> Answer<Vec<Reading>> {
        let Some(sampler) = &mut sampler else {
            sampler = Some(DeviceSampler::start(uuid, interval)?);
            return Ok(Vec::new());
        };
        let reading = |it: &DeviceSample| Reading {
            start_ns: it.start_ns,
            end_ns: it.end_ns,
            samples: 1,
            values: METRICS.map(|(_, value)| value(it)).into(),
        };
        Ok(sampler.drain()?.iter().map(reading).collect())
    })
}
