//! The tracks of a sampled GPU. It stands in the catalog as a process does.

use super::Timeline;
use super::catalog::{LaneKind, ProcessEntry};
use ndscope_model::Process;
use ndscope_model::sampling::SampledGpu;

impl Timeline {
    pub(super) fn add_gpu(&mut self, gpu: &SampledGpu) {
        let Some(span) = gpu.span() else { return };
        let [from_ns, to_ns] =
            [self.window.start, self.window.end].map(|ns| ns.saturating_add(self.origin_ns));
        gpu.each_value(from_ns..to_ns, |_, metric, during, value| {
            let lane = self.catalog.lane(LaneKind::Gpu(metric), 0, 0);
            self.stretch(
                lane,
                self.since_origin(during.start)..self.since_origin(during.end),
                value,
            );
        });
        let (start_ns, end_ns) = (self.since_origin(span.start), self.since_origin(span.end));
        let process = Process { host: gpu.host.clone(), start_ns, end_ns, ..Process::default() };
        let gpu = Some(gpu.clone());
        self.catalog.add_process(ProcessEntry { process, gpu, ..ProcessEntry::default() });
    }
}
