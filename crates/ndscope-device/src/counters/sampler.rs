//! The activity of a whole GPU, from its counters.

use super::cupti;
use crate::cuda;
use ndscope_cupti::{Catalog, Outcome, Sample, Sampler};
use std::time::Duration;

/// For each figure of a [`DeviceSample`], the metrics that give it on one chip or another.
const FIGURES: [&[&str]; 9] = [
    &["sm__cycles_active.avg.pct_of_peak_sustained_elapsed"],
    &["sm__warps_active.avg.pct_of_peak_sustained_elapsed"],
    &[
        "sm__inst_executed.avg.pct_of_peak_sustained_elapsed",
        "sm__inst_executed_realtime.avg.pct_of_peak_sustained_elapsed",
    ],
    &[
        "sm__pipe_tensor_cycles_active_realtime.avg.pct_of_peak_sustained_elapsed",
        "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed",
    ],
    &["dram__throughput.avg.pct_of_peak_sustained_elapsed"],
    &["dram__bytes_read.sum.per_second", "dram__bytes_op_read.sum.per_second"],
    &["dram__bytes_write.sum.per_second", "dram__bytes_op_write.sum.per_second"],
    &["pcie__read_bytes.sum.per_second"],
    &["pcie__write_bytes.sum.per_second"],
];

/// A figure is `None` if the chip cannot sample it beside the others.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DeviceSample {
    /// On the monotonic clock.
    pub start_ns: u64,
    pub end_ns: u64,
    /// Of the multiprocessors' time with any warp.
    pub active_percent: Option<f64>,
    /// Of the room for warps, idle multiprocessors included.
    pub occupancy_percent: Option<f64>,
    pub issue_percent: Option<f64>,
    pub tensor_percent: Option<f64>,
    pub dram_percent: Option<f64>,
    pub dram_read_bytes_per_second: Option<f64>,
    pub dram_write_bytes_per_second: Option<f64>,
    /// Into the GPU.
    pub pcie_read_bytes_per_second: Option<f64>,
    /// Out of it.
    pub pcie_write_bytes_per_second: Option<f64>,
}

/// It has the GPU's counters until it is dropped, and needs no context.
pub struct DeviceSampler {
    sampler: Sampler,
    /// Of each of [`FIGURES`] among a sample's values.
    places: [Option<usize>; FIGURES.len()],
}

impl DeviceSampler {
    /// The error is a cause and, after a newline, its remedy.
    pub fn start(uuid: [u8; 16], interval: Duration) -> Outcome<Self> {
        let device = cuda::device_with(uuid).map_err(|error| error.to_string())?;
        let device = device.ok_or("CUDA does not list this GPU\ncheck CUDA_VISIBLE_DEVICES")?;
        let (catalog, mut chosen) = (Catalog::of_samples(cupti()?, device)?, Vec::new());
        let places = FIGURES.map(|names| {
            let fits = |name: &&&str| catalog.is_one_pass(&[&chosen[..], &[**name]].concat());
            let name = names.iter().find(fits)?;
            chosen.push(*name);
            Some(chosen.len() - 1)
        });
        if chosen.is_empty() {
            return Err("CUPTI cannot sample this GPU\nthat needs Turing or a newer one".into());
        }
        Ok(Self { sampler: Sampler::start(catalog, &chosen, interval)?, places })
    }

    /// Those since the last call.
    pub fn drain(&mut self) -> Outcome<Vec<DeviceSample>> {
        let convert = |Sample { start_ns, end_ns, values }| {
            let [active, occupancy, issue, tensor, dram, read, written, received, sent] =
                self.places.map(|place| values[place?]);
            DeviceSample {
                start_ns,
                end_ns,
                active_percent: active,
                occupancy_percent: occupancy,
                issue_percent: issue,
                tensor_percent: tensor,
                dram_percent: dram,
                dram_read_bytes_per_second: read,
                dram_write_bytes_per_second: written,
                pcie_read_bytes_per_second: received,
                pcie_write_bytes_per_second: sent,
            }
        };
        Ok(self.sampler.drain()?.into_iter().map(convert).collect())
    }
}
