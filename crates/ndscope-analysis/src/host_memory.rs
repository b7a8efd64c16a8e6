//! A process's resident memory and page faults, from its samples.

use ndscope_model::{Counter, Sample};
use serde::Serialize;

/// Over the time in which the process was sampled.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct HostMemory {
    pub peak_resident_bytes: u64,
    pub minor_faults: u64,
    pub major_faults: u64,
}

impl HostMemory {
    pub(crate) fn add(&mut self, sample: &Sample) {
        let seconds = sample.end_ns.saturating_sub(sample.start_ns) as f64 / 1e9;
        let count = (sample.value * seconds).round() as u64;
        match sample.counter {
            Counter::ResidentMemory => {
                self.peak_resident_bytes = self.peak_resident_bytes.max(sample.value as u64);
            }
            Counter::MinorFaults => crate::add(&mut self.minor_faults, count),
            Counter::MajorFaults => crate::add(&mut self.major_faults, count),
            Counter::Cpu => {}
        }
    }
}
