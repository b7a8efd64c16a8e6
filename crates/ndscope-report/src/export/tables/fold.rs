//! Turns a trace's events into rows.

use super::commands::{COMMANDS, CommandRow, KERNELS, KernelRow, WaitRow};
use super::events::{CallEnd, CallHead, CallRow, CounterRow, ObjectRow};
use super::setting::{DeviceRow, GpuRow, SiteRow};
use super::{Batch, Clock, Row, Scope, Selection};
use crate::export::memory::{Level, MemoryInUse};
use ndscope_model::imported::{Starts, Total};
use ndscope_model::sampling::SampledGpu;
use ndscope_model::{
    Build, Call, Command, Counter, Device, Failure, Fold, Locate, Multiprocessor, Object, Process,
    Queue, Range, Sample, SiteId,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

/// Where rows go, and the keys that they have there.
pub trait Sink {
    /// Returns whether it takes more.
    fn put(&mut self, batch: Batch) -> bool;
    fn next_process(&mut self) -> u64;
    fn gpu(&self, gpu: &SampledGpu) -> u64;
}

/// The sink has all rows of a process or a GPU before the next begins.
pub struct Rows<S> {
    pub(in crate::export) sink: S,
    wants_arguments: bool,
    scope: Scope,
    /// None are left once the sink has given up.
    batches: Vec<Batch>,
    present: Present,
}

/// What is kept for the process being read.
#[derive(Default)]
struct Present {
    /// The call whose failure comes next.
    failed: Option<CallHead>,
    held: FxHashMap<u64, Object>,
    memory: MemoryInUse,
    sites: FxHashSet<SiteId>,
    devices: FxHashMap<u64, Option<Multiprocessor>>,
    queues: FxHashSet<u64>,
    gpus: Option<Arc<[SampledGpu]>>,
}

impl<S: Sink> Rows<S> {
    pub(in crate::export) fn new(selections: &[Selection], clock: Clock, sink: S) -> Self {
        let has_arguments = |it: &Selection| it.columns().any(|column| column.name == "arguments");
        Self {
            sink,
            wants_arguments: selections.iter().any(has_arguments),
            scope: Scope { process: 0, clock, has_starts: true },
            batches: selections.iter().enumerate().map(|(at, &it)| Batch::new(at, it)).collect(),
            present: Present::default(),
        }
    }

    fn flush(&mut self) {
        let mut begun = self.batches.iter_mut().filter(|batch| batch.row_count() != 0);
        if !begun.all(|batch| self.sink.put(batch.take())) {
            self.batches.clear();
        }
    }

    #[inline]
    fn add<R: Row>(&mut self, row: &R) {
        let is_its_table = |batch: &&mut Batch| std::ptr::eq(batch.selection.table, R::TABLE);
        let Some(batch) = self.batches.iter_mut().find(is_its_table) else { return };
        row.fill(&self.scope, batch);
        if batch.is_full() && !self.sink.put(batch.take()) {
            self.batches.clear();
        }
    }

    #[inline]
    fn note(&mut self, site: SiteId) {
        if site.is_known() {
            self.present.sites.insert(site);
        }
    }

    fn memory(&mut self, level: Option<Level>) {
        if let Some(Level { start_ns, end_ns, bytes }) = level {
            let (name, value) = ("device_memory", bytes as f64);
            self.add(&CounterRow {
                name,
                gpu: None,
                thread: None,
                during: Some(start_ns..end_ns),
                value,
                command: None,
            });
        }
    }
}

impl<S: Sink> Fold for Rows<S> {
    fn wants_arguments(&self) -> bool {
        self.wants_arguments
    }

    fn start(&mut self, process: &Process) {
        self.scope.process = self.sink.next_process();
        self.scope.has_starts = process.logged.is_none_or(Starts::are_known);
        self.present.gpus.clone_from(&process.gpus);
    }

    fn device(&mut self, device: &Device) {
        if self.present.devices.insert(device.id, device.multiprocessor).is_none() {
            let gpu = SampledGpu::behind(device, self.present.gpus.as_deref().unwrap_or_default());
            self.add(&DeviceRow { device, gpu: gpu.map(|gpu| self.sink.gpu(gpu)) });
        }
    }

    fn queue(&mut self, queue: &Queue) {
        if self.present.queues.insert(queue.id) {
            self.add(queue);
        }
    }

    fn call(&mut self, call: &Call<'_>) {
        let Call { name, kind, thread, start_ns, end_ns, site, .. } = *call;
        let head = CallHead { name, kind, thread, start_ns, end_ns, site };
        self.note(site);
        match call.failed {
            true => self.present.failed = Some(head),
            false => self.add(&CallRow { head, end: CallEnd::Succeeded(call.details) }),
        }
    }

    fn failure(&mut self, failure: &Failure) {
        if let Some(head) = self.present.failed.take() {
            self.add(&CallRow { head, end: CallEnd::Failed(failure) });
        }
    }

    fn command(&mut self, command: &Command) {
        self.note(command.site);
        self.add(&CommandRow { command });
        if let Some(launch) = &command.launch {
            let unit = self.present.devices.get(&command.device).copied().flatten();
            self.add(&KernelRow { command, launch, unit: unit.as_ref() });
        }
        command.waits_for.iter().for_each(|&event| self.add(&WaitRow { id: command.id, event }));
        for &(name, value) in command.counters() {
            let during = command.outcome.times().map(|times| times.start_ns..times.end_ns);
            self.add(&CounterRow {
                name,
                gpu: None,
                thread: None,
                during,
                value,
                command: Some(command),
            });
        }
    }

    fn total(&mut self, total: &Total) {
        self.add(total);
        let has_commands = |batch: &Batch| {
            [&COMMANDS, &KERNELS].iter().any(|it| std::ptr::eq(batch.selection.table, *it))
        };
        if self.batches.iter().any(has_commands) {
            total.each_command(|command| self.command(command));
        }
    }

    fn created(&mut self, object: &Object) {
        self.note(object.site);
        self.present.held.entry(object.id).or_insert(*object);
        let level = self.present.memory.created(object);
        self.memory(level);
    }

    fn released(&mut self, id: u64, at_ns: u64) {
        if let Some(object) = self.present.held.remove(&id) {
            self.add(&ObjectRow { object, released_ns: Some(at_ns), leaked: Some(false) });
        }
        let level = self.present.memory.released(id, at_ns);
        self.memory(level);
    }

    fn build(&mut self, build: &Build) {
        self.note(build.site);
        self.add(build);
    }

    fn range(&mut self, range: &Range) {
        self.add(range);
    }

    fn sample(&mut self, sample: &Sample) {
        let Sample { counter, thread, start_ns, end_ns, value } = *sample;
        let (name, thread) = (counter.name(), (counter == Counter::Cpu).then_some(thread));
        self.add(&CounterRow {
            name,
            gpu: None,
            thread,
            during: Some(start_ns..end_ns),
            value,
            command: None,
        });
    }

    fn gpu(&mut self, gpu: &SampledGpu) {
        let key = self.sink.gpu(gpu);
        self.add(&GpuRow { key, sampled: gpu });
        gpu.each_value(0..u64::MAX, |series, metric, during, value| {
            let (name, gpu) = (metric.name(), Some((key, &*series.source)));
            self.add(&CounterRow {
                name,
                gpu,
                thread: None,
                during: Some(during),
                value,
                command: None,
            });
        });
        self.flush();
    }

    fn finish(&mut self, process: &Process, sites: &dyn Locate) {
        let Present { held, memory, sites: seen, .. } = std::mem::take(&mut self.present);
        self.add(process);
        process.threads.iter().for_each(|thread| self.add(thread));
        self.memory(memory.finish(process.end_ns));
        for open in &process.open_calls {
            let head = CallHead {
                name: open.call,
                kind: open.kind,
                thread: open.thread,
                start_ns: process.end_ns.saturating_sub(open.elapsed_ns),
                end_ns: process.end_ns,
                site: SiteId::default(),
            };
            self.add(&CallRow { head, end: CallEnd::Unfinished(&open.described) });
        }

        let leaked = (process.ending.is_voluntary() && process.is_whole()).then_some(true);
        let mut held: Vec<_> = held.into_values().collect();
        held.sort_unstable_by_key(|object| object.id);
        for object in held {
            self.add(&ObjectRow { object, released_ns: None, leaked });
        }
        let mut seen: Vec<_> = seen.into_iter().collect();
        seen.sort_unstable();
        seen.into_iter().for_each(|site| self.add(&SiteRow { site, sites }));
        self.flush();
    }
}
