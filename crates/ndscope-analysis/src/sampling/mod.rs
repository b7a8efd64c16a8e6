//! What the samples of `run --counters` say about each GPU and each kernel.
//!
//! A process's launches are put in the order of their starts, and a cursor for each series of
//! their GPU moves along with them. So neither launches nor samples pile up.

mod cursor;
mod means;
pub mod rows;
mod stretches;
#[cfg(test)]
mod tests;
pub mod throttling;

use crate::add;
use cursor::Cursor;
use means::Means;
use ndscope_model::sampling::SampledGpu;
use ndscope_model::{Command, Device, Fold, Locate, Process};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;
use stretches::{Owner, Stretches};
use throttling::Throttling;

/// Queues report their commands in turns. This many are held back to be put in order.
const HELD_LAUNCHES: usize = 8192;

#[derive(Default)]
pub struct Attribution {
    /// By the kernel's name, and then the GPU's number.
    kernels: FxHashMap<String, BTreeMap<u32, KernelUse>>,
    /// Those on which kernels ran.
    pub(crate) used: BTreeMap<u32, GpuUse>,
    /// Over all of each GPU's samples.
    overall: BTreeMap<u32, Means>,
    /// The names of the GPUs on which kernels ran, and that are none of those sampled.
    pub(crate) unmatched: BTreeSet<String>,
    present: Present,
}

#[derive(Clone, Default)]
struct KernelUse {
    total_ns: u64,
    longest_stretch_ns: u64,
    /// From the start of its first launch to the end of its last.
    span: Option<Range<u64>>,
    means: Means,
}

#[derive(Default)]
pub struct GpuUse {
    /// For each process, from its first kernel to its last.
    pub spans: Vec<Range<u64>>,
    pub throttling: Throttling,
}

/// What is kept for the process being read.
#[derive(Default)]
struct Present {
    gpus: Option<Arc<[SampledGpu]>>,
    /// For each device that is a GPU, its number among the samples, or else its name.
    devices: FxHashMap<u64, Result<u32, String>>,
    kernel_numbers: FxHashMap<String, usize>,
    walks: BTreeMap<u32, Walk>,
}

/// One process's work on one GPU.
#[derive(Default)]
struct Walk {
    held: Vec<(Range<u64>, Owner)>,
    stretches: Stretches,
    /// One for each series, and a second one for those that tell of throttling.
    cursors: Option<(Vec<Cursor>, Vec<Cursor>)>,
    busy: Option<Range<u64>>,
    kernels: FxHashMap<usize, KernelUse>,
    throttling: Throttling,
}

fn widen(span: &mut Option<Range<u64>>, more: &Range<u64>) {
    let old = span.get_or_insert(more.clone());
    *old = old.start.min(more.start)..old.end.max(more.end);
}

impl Walk {
    /// Goes over all but the latest `kept` launches.
    fn release(&mut self, gpu: &SampledGpu, kept: usize) {
        let mut held = std::mem::take(&mut self.held);
        held.sort_by_key(|(work, _)| work.start);
        for (work, owner) in held.drain(..held.len() - kept) {
            let (_, throttles) = self.cursors.get_or_insert_with(|| {
                let all = gpu.series.iter().map(|(series, _)| series);
                let throttles =
                    all.clone().filter(|it| it.metrics.iter().any(|it| it.is_throttle()));
                let cursor = |series| Cursor::new(gpu, series, work.start);
                (all.map(cursor).collect(), throttles.map(cursor).collect())
            });
            if let Some(kernel) = owner {
                let fresh = work.start.max(self.busy.as_ref().map_or(0, |busy| busy.end))..work.end;
                for cursor in throttles.iter_mut().filter(|_| !fresh.is_empty()) {
                    cursor
                        .overlapping(&fresh, |series, it, ns| self.throttling.add(series, it, ns));
                }
                let kernel = self.kernels.entry(kernel).or_default();
                add(&mut kernel.total_ns, work.end - work.start);
                widen(&mut kernel.span, &work);
                widen(&mut self.busy, &work);
            }
            let ended = self.stretches.add(owner, work);
            self.attribute(ended);
        }
        self.held = held;
    }

    fn attribute(&mut self, stretch: Option<(usize, Range<u64>)>) {
        let (Some((kernel, during)), Some((cursors, _))) = (stretch, &mut self.cursors) else {
            return;
        };
        let kernel = self.kernels.entry(kernel).or_default();
        kernel.longest_stretch_ns = kernel.longest_stretch_ns.max(during.end - during.start);
        for cursor in cursors {
            cursor.within(&during, |series, it, ns| kernel.means.add(it.known(series), ns));
        }
    }
}

impl KernelUse {
    fn merge(&mut self, other: &Self) {
        add(&mut self.total_ns, other.total_ns);
        self.longest_stretch_ns = self.longest_stretch_ns.max(other.longest_stretch_ns);
        other.span.iter().for_each(|span| widen(&mut self.span, span));
        self.means.merge(&other.means);
    }
}

fn numbered(gpus: &[SampledGpu], number: u32) -> Option<&SampledGpu> {
    gpus.iter().find(|gpu| gpu.number == number)
}

impl Fold for Attribution {
    fn start(&mut self, process: &Process) {
        self.present.gpus.clone_from(&process.gpus);
    }

    fn device(&mut self, device: &Device) {
        if let Some(gpus) = self.present.gpus.as_ref().filter(|_| device.kind == "GPU") {
            let gpu = SampledGpu::behind(device, gpus).map(|gpu| gpu.number);
            self.present.devices.insert(device.id, gpu.ok_or_else(|| device.name.clone()));
        }
    }

    #[inline]
    fn command(&mut self, command: &Command) {
        let Present { gpus: Some(gpus), devices, kernel_numbers, walks } = &mut self.present else {
            return;
        };
        let Some(times) = command.outcome.times().filter(|_| command.kind.is_work()) else {
            return;
        };
        let gpu = match devices.get(&command.device) {
            Some(Err(name)) if !self.unmatched.contains(name) => {
                self.unmatched.insert(name.clone());
                None
            }
            Some(&Ok(number)) => numbered(gpus, number),
            _ => None,
        };
        let Some(gpu) = gpu else { return };
        let owner = command.launch.as_ref().map(|launch| {
            let (name, next) = (&launch.function.name, kernel_numbers.len());
            let known = kernel_numbers.get(name).copied();
            known.unwrap_or_else(|| *kernel_numbers.entry(name.clone()).or_insert(next))
        });
        let walk = walks.entry(gpu.number).or_default();
        walk.held.push((times.start_ns..times.end_ns.max(times.start_ns), owner));
        if walk.held.len() == 2 * HELD_LAUNCHES {
            walk.release(gpu, HELD_LAUNCHES);
        }
    }

    fn finish(&mut self, _process: &Process, _sites: &dyn Locate) {
        let Present { gpus, kernel_numbers, mut walks, .. } = std::mem::take(&mut self.present);
        for gpu in gpus.iter().flat_map(|gpus| gpus.iter()) {
            let Some(mut walk) = walks.remove(&gpu.number) else { continue };
            walk.release(gpu, 0);
            let last = walk.stretches.finish();
            walk.attribute(last);
            for (name, number) in &kernel_numbers {
                if let Some(kernel) = walk.kernels.get(number) {
                    self.add_kernel(name, gpu.number, kernel);
                }
            }
            let spans = Vec::from_iter(walk.busy);
            self.add_use(gpu.number, GpuUse { spans, throttling: walk.throttling });
        }
    }

    fn gpu(&mut self, gpu: &SampledGpu) {
        let means = self.overall.entry(gpu.number).or_default();
        gpu.each_value(0..u64::MAX, |_, metric, during, value| {
            means.add([(metric, value)], during.end - during.start);
        });
    }
}

impl Attribution {
    fn add_kernel(&mut self, name: &str, gpu: u32, kernel: &KernelUse) {
        self.kernels.entry(name.into()).or_default().entry(gpu).or_default().merge(kernel);
    }

    fn add_use(&mut self, gpu: u32, more: GpuUse) {
        let all = self.used.entry(gpu).or_default();
        all.spans.extend(more.spans);
        all.throttling.merge(&more.throttling);
    }

    pub fn merge(&mut self, other: Self) {
        for (name, gpus) in &other.kernels {
            gpus.iter().for_each(|(&gpu, kernel)| self.add_kernel(name, gpu, kernel));
        }
        other.used.into_iter().for_each(|(gpu, used)| self.add_use(gpu, used));
        self.overall.extend(other.overall);
        self.unmatched.extend(other.unmatched);
    }
}
