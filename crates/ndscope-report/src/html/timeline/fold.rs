//! Takes in a trace's events. One that goes to a bin costs no allocation and no formatting.

use super::bins::Bin;
use super::catalog::{Group, LaneKind, MAX_SITES, ProcessEntry};
use super::counters::{Gauge, Step};
use super::spans::{Class, CommandPart, Span, State, Wait, shorten};
use super::{MAX_NS, Timeline, facts};
use ndscope_analysis::Objects;
use ndscope_model::sampling::SampledGpu;
use ndscope_model::{
    Build, Call, CallKind, Command, CommandKind, Counter, Device, Fold, Function, Locate, Object,
    ObjectKind, OpenCall, Outcome, Process, Queue, Range, Sample, SiteId,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::num::NonZeroU32;
use std::sync::Arc;

/// A cache that grows to this is emptied. Programs make threads and queues without end.
const MAX_CACHED: usize = 1 << 16;
const MAX_DEVICES: usize = 256;
const MAX_FRAMES: usize = 12;
const MAX_RANGE_NAME_BYTES: usize = 512;

/// What is kept for the process being read.
#[derive(Default)]
pub struct Present {
    entry: ProcessEntry,
    objects: Objects,
    gpus: Option<Arc<[SampledGpu]>>,
    /// Which of them each device is.
    gpu_numbers: FxHashMap<u64, u32>,
    /// Those that wait for their names, and their places in the catalog.
    sites: FxHashMap<SiteId, NonZeroU32>,
    /// By thread and function.
    call_series: FxHashMap<(u32, usize), u32>,
    /// The function is held, so that no other takes its address.
    command_series: FxHashMap<CommandKey, (u32, Option<Arc<Function>>)>,
    range_name: String,
    user_events: FxHashSet<u64>,
    /// The start and the thread of the first command after the window, or else of one before it.
    next_command: Option<(u64, u32)>,
}

/// The queue, whether it is timed, the kind, and the address of the function.
type CommandKey = (u64, bool, CommandKind, usize);

/// An event's start from the origin, and its duration.
#[derive(Clone, Copy)]
struct Extent(u64, u64);

impl Fold for Timeline {
    fn wants_arguments(&self) -> bool {
        self.takes_events
    }

    fn start(&mut self, process: &Process) {
        self.present.gpus.clone_from(&process.gpus);
    }

    fn device(&mut self, device: &Device) {
        if self.present.entry.devices.len() < MAX_DEVICES {
            self.present.entry.devices.insert(device.id, device.name.clone());
            let gpu = SampledGpu::behind(device, self.present.gpus.as_deref().unwrap_or_default());
            self.present.gpu_numbers.extend(gpu.map(|gpu| (device.id, gpu.number)));
        }
    }

    fn queue(&mut self, queue: &Queue) {
        if self.present.entry.queues.len() < MAX_CACHED {
            self.present.entry.queues.insert(queue.id, *queue);
        }
        self.present.entry.used_gpus.extend(self.present.gpu_numbers.remove(&queue.device));
    }

    #[inline(always)]
    fn call(&mut self, call: &Call<'_>) {
        if call.name == "clCreateUserEvent" {
            self.note_user_event(call);
        }
        let duration_ns = call.end_ns.saturating_sub(call.start_ns);
        let Some(extent) = self.in_window(call.start_ns, duration_ns) else { return };
        let series = match self.present.call_series.get(&(call.thread, call.index)) {
            Some(&series) => series,
            None => {
                let series = self.new_call_series(call.thread, call.index, call.name, call.kind);
                self.catalog.note_arguments(series, &call.details.describe());
                series
            }
        };
        let (class, state) =
            if call.failed { (Class::Faults, State::Failed) } else { (Class::Calls, State::Done) };
        if !self.goes_to_bin(class, series, extent, 0) {
            let span = Span { state, ..self.span(series, extent, call.site) };
            self.keep(class, span, || call.details.describe());
        }
    }

    fn command(&mut self, command: &Command) {
        self.note_activity(command);
        if !self.takes_events {
            return;
        }
        let pending_ns = command.settled_ns.saturating_sub(command.enqueued_ns);
        let (start_ns, duration_ns, state) = match command.outcome {
            Outcome::Timed(times) | Outcome::Unplaced(times) => {
                (times.start_ns, times.duration_ns, State::Done)
            }
            Outcome::Failed(_) => (command.enqueued_ns, pending_ns, State::Failed),
            Outcome::Unfinished | Outcome::Lost => (command.enqueued_ns, pending_ns, State::Open),
            _ => (command.enqueued_ns, 0, State::Done),
        };
        let Some(extent) = self.in_window(start_ns, duration_ns) else {
            return self.note_command_outside(command, self.since_origin(start_ns));
        };
        let series = self.command_series(command);
        let class = if state == State::Done { Class::Commands } else { Class::Faults };
        if self.goes_to_bin(class, series, extent, command.bytes.unwrap_or(0)) {
            return;
        }
        let times = command.outcome.times();
        let (queued_ns, submit_ns) =
            times.map_or((start_ns, start_ns), |it| (it.queued_ns, it.submit_ns));
        let moments = [command.enqueued_ns, queued_ns, submit_ns];
        let wait =
            |&event| Wait { event, is_user_event: self.present.user_events.contains(&event) };
        let part = CommandPart {
            id: command.id,
            thread: (!command.call.is_empty()).then_some(command.thread),
            leads_ns: moments.map(|ns| extent.0.saturating_sub(self.since_origin(ns))),
            bytes: command.bytes,
            waits_for: command.waits_for.iter().take(facts::MAX_WAITS).map(wait).collect(),
        };
        let span = self.span(series, extent, command.site);
        let span = Span { state, command: Some(Box::new(part)), ..span };
        self.keep(class, span, || facts::command(command));
    }

    /// Its commands have neither an order nor durations of their own.
    fn total(&mut self, _total: &ndscope_model::imported::Total) {}

    fn created(&mut self, object: &Object) {
        if matches!(object.kind, ObjectKind::Mem | ObjectKind::Svm) {
            self.change_objects(object.created_ns, |objects| objects.created(object));
        }
    }

    fn released(&mut self, id: u64, at_ns: u64) {
        self.change_objects(at_ns, |objects| objects.released(id));
    }

    fn build(&mut self, build: &Build) {
        let duration_ns = build.end_ns.saturating_sub(build.start_ns);
        let Some(extent) = self.in_window(build.start_ns, duration_ns) else { return };
        let series = self.build_series();
        let (class, state) = match build.error {
            Some(_) => (Class::Faults, State::Failed),
            None => (Class::Ranges, State::Done),
        };
        if !self.goes_to_bin(class, series, extent, 0) {
            let span = Span { state, ..self.span(series, extent, build.site) };
            self.keep(class, span, || facts::build(build));
        }
    }

    fn range(&mut self, range: &Range) {
        let duration_ns = range.end_ns.saturating_sub(range.start_ns);
        let Some(extent) = self.in_window(range.start_ns, duration_ns) else { return };
        let (annotation, name) = (&range.annotation, &mut self.present.range_name);
        let separator = if annotation.domain.is_empty() { "" } else { ": " };
        name.clear();
        name.extend([&annotation.domain, separator, &annotation.name]);
        shorten(name, MAX_RANGE_NAME_BYTES);
        let lane = self.catalog.lane(LaneKind::Ranges, 0, range.thread.into());
        let series = self.catalog.series(lane, Group::Range, name);
        let (class, state) =
            if range.is_open { (Class::Faults, State::Open) } else { (Class::Ranges, State::Done) };
        if !self.goes_to_bin(class, series, extent, 0) {
            let span = Span { state, ..self.span(series, extent, SiteId::default()) };
            self.stores[class as usize].keep(span, class, &self.own_budget, &mut self.bins);
        }
    }

    fn sample(&mut self, sample: &Sample) {
        let duration_ns = sample.end_ns.saturating_sub(sample.start_ns);
        let Some(Extent(start_ns, duration_ns)) = self.in_window(sample.start_ns, duration_ns)
        else {
            return;
        };
        let kind = match sample.counter {
            Counter::Cpu => LaneKind::Counter(Counter::Cpu),
            of_process => LaneKind::Host(of_process),
        };
        let lane = self.catalog.lane(kind, 0, sample.thread.into());
        if self.catalog.lanes[lane as usize].owner.is_some() && sample.value.is_finite() {
            self.stretch(lane, start_ns..start_ns + duration_ns, sample.value);
        }
    }

    fn gpu(&mut self, gpu: &SampledGpu) {
        if self.takes_events {
            self.add_gpu(gpu);
        }
    }

    fn finish(&mut self, process: &Process, sites: &dyn Locate) {
        process.open_calls.iter().for_each(|open| self.open_call(open, process.end_ns));
        let lifetime_ns = process.end_ns.saturating_sub(process.start_ns);
        if self.in_window(process.start_ns, lifetime_ns).is_none() {
            self.present.entry.devices_used_outside.clear();
        } else if let Some((_, thread)) = self.present.next_command {
            self.catalog.lane(LaneKind::Calls, 0, thread.into());
        }
        self.change_objects(process.end_ns, |objects| *objects = Objects::default());

        let Present { mut entry, sites: unnamed, .. } = std::mem::take(&mut self.present);
        for (site, place) in unnamed {
            let mut frames = sites.stack(site);
            frames.truncate(MAX_FRAMES);
            let text = if frames.is_empty() { sites.locate(site) } else { frames.join("\n") };
            self.catalog.sites[place.get() as usize - 1] = text;
        }
        let (start_ns, end_ns) =
            (self.since_origin(process.start_ns), self.since_origin(process.end_ns));
        entry.process = Process { start_ns, end_ns, ..process.clone() };
        self.catalog.add_process(entry);
    }
}

impl Timeline {
    #[inline(always)]
    pub(super) fn since_origin(&self, ns: u64) -> u64 {
        ns.saturating_sub(self.origin_ns).min(MAX_NS)
    }

    /// An event that reaches into the window is taken whole.
    #[inline(always)]
    fn in_window(&self, start_ns: u64, duration_ns: u64) -> Option<Extent> {
        let (start_ns, duration_ns) = (self.since_origin(start_ns), duration_ns.min(MAX_NS));
        let is_inside = start_ns < self.window.end && start_ns + duration_ns >= self.window.start;
        (is_inside && self.takes_events).then_some(Extent(start_ns, duration_ns))
    }

    fn note_activity(&mut self, command: &Command) {
        let keeps_busy = command.kind.is_work() || command.kind.is_transfer();
        let Some(times) = command.outcome.drawn().filter(|_| keeps_busy) else { return };
        let start_ns = self.since_origin(times.start_ns);
        let end_ns = (start_ns + times.duration_ns.clamp(1, MAX_NS)).min(self.window.end);
        let during = start_ns.max(self.window.start)..end_ns;
        self.present.entry.activity.add(during, self.activity_cells);
    }

    #[cold]
    fn new_call_series(&mut self, thread: u32, index: usize, name: &str, kind: CallKind) -> u32 {
        let lane = self.catalog.lane(LaneKind::Calls, 0, thread.into());
        let series = self.catalog.series(lane, Group::Call(kind), name);
        cache(&mut self.present.call_series, (thread, index), series);
        series
    }

    fn build_series(&mut self) -> u32 {
        let lane = self.catalog.lane(LaneKind::Builds, 0, 0);
        self.catalog.series(lane, Group::Build, "build")
    }

    /// A call's description is all that tells a user event from a command's.
    #[cold]
    fn note_user_event(&mut self, call: &Call<'_>) {
        let (described, events) = (call.details.describe(), &mut self.present.user_events);
        if events.len() >= MAX_CACHED {
            events.clear();
        }
        events.extend(described.rsplit_once(" = event#").and_then(|it| it.1.parse::<u64>().ok()));
    }

    /// Returns the command's device, or 0 if that is unknown.
    fn note_device(&mut self, command: &Command) -> u64 {
        let entry = &mut self.present.entry;
        let device = if entry.devices.contains_key(&command.device) { command.device } else { 0 };
        if matches!(command.outcome, Outcome::Skipped) && !entry.skipping_devices.contains(&device)
        {
            entry.skipping_devices.push(device);
        }
        device
    }

    /// Keeps what explains an idle gap that spans the window: its device, and who ends it.
    fn note_command_outside(&mut self, command: &Command, start_ns: u64) {
        let device = self.note_device(command);
        let Present { entry, next_command, .. } = &mut self.present;
        if !entry.devices_used_outside.contains(&device) {
            entry.devices_used_outside.push(device);
        }
        let start_ns = if start_ns < self.window.end { u64::MAX } else { start_ns };
        if !command.call.is_empty() && next_command.is_none_or(|(next_ns, _)| start_ns <= next_ns) {
            *next_command = Some((start_ns, command.thread));
        }
    }

    fn open_call(&mut self, open: &OpenCall, end_ns: u64) {
        let start_ns = end_ns.saturating_sub(open.elapsed_ns);
        let Some(extent) = self.in_window(start_ns, open.elapsed_ns) else { return };
        let call = self.new_call_series(open.thread, open.index, open.call, open.kind);
        let build = (open.kind == CallKind::Build).then(|| self.build_series());
        let build = build.map(|series| (series, facts::open_build(open)));
        for (series, text) in [(call, open.described.clone())].into_iter().chain(build) {
            if !self.goes_to_bin(Class::Faults, series, extent, 0) {
                let span = self.span(series, extent, SiteId::default());
                self.keep(Class::Faults, Span { state: State::Open, ..span }, || text);
            }
        }
    }

    fn command_series(&mut self, command: &Command) -> u32 {
        let device = self.note_device(command);
        let function = command.launch.as_ref().map(|launch| &launch.function);
        let is_timed = command.outcome.drawn().is_some();
        let address = function.map_or(0, |function| Arc::as_ptr(function).addr());
        let key = (command.queue, is_timed, command.kind, address);
        if let Some(&(series, _)) = self.present.command_series.get(&key) {
            return series;
        }
        let group = match command.kind {
            _ if function.is_some() => Group::Kernel,
            kind if kind.is_transfer() => Group::Transfer,
            kind if kind.is_work() => Group::Work,
            _ => Group::Command,
        };
        let kind = if is_timed { LaneKind::Queue } else { LaneKind::Untimed };
        let lane = self.catalog.lane(kind, device, command.queue);
        let series = self.catalog.series(lane, group, command.name());
        self.catalog.note_arguments(series, &facts::command(command));
        cache(&mut self.present.command_series, key, (series, function.cloned()));
        series
    }

    /// Adds the event to a bin if it is too short to be kept.
    #[inline(always)]
    fn goes_to_bin(&mut self, class: Class, series: u32, extent: Extent, bytes: u64) -> bool {
        let Extent(start_ns, duration_ns) = extent;
        let is_short = duration_ns < self.stores[class as usize].floor_ns;
        if is_short {
            self.bins.add(series, Bin::of(start_ns, duration_ns, bytes), self.own_budget.bins);
        }
        is_short
    }

    fn span(&mut self, series: u32, Extent(start_ns, duration_ns): Extent, site: SiteId) -> Span {
        Span { start_ns, duration_ns, series, site: self.site(site), ..Span::default() }
    }

    #[inline(never)]
    fn keep(&mut self, class: Class, span: Span, describe: impl FnOnce() -> String) {
        let store = &mut self.stores[class as usize];
        let text = store.text(span.duration_ns, describe);
        if let Some(text) = &text {
            self.catalog.note_arguments(span.series, text);
        }
        store.keep(Span { text, ..span }, class, &self.own_budget, &mut self.bins);
    }

    fn site(&mut self, site: SiteId) -> Option<NonZeroU32> {
        let known = self.present.sites.get(&site).copied();
        if known.is_some() || !site.is_known() {
            return known;
        }
        if self.catalog.sites.len() >= MAX_SITES {
            self.catalog.exceeded.sites = true;
            return None;
        }
        self.catalog.sites.push(String::new());
        let place = NonZeroU32::new(self.catalog.sites.len() as u32)?;
        self.present.sites.insert(site, place);
        Some(place)
    }

    fn change_objects(&mut self, at_ns: u64, change: impl FnOnce(&mut Objects)) {
        if !self.takes_events {
            return;
        }
        let before = self.present.objects.device_bytes();
        change(&mut self.present.objects);
        let bytes = self.present.objects.device_bytes();
        if bytes != before {
            let lane = self.catalog.lane(LaneKind::Memory, 0, 0);
            self.step(lane, self.since_origin(at_ns), bytes as f64);
        }
    }

    pub(super) fn stretch(&mut self, lane: u32, mut during: std::ops::Range<u64>, value: f64) {
        // Lengths are rounded, which leaves a crack between two samples that follow each other.
        if let Some(last) = self.counters.steps(lane).last()
            && during.start.saturating_sub(last.at_ns) < (during.end - during.start) / 100
        {
            during.start = last.at_ns;
        }
        let gauge = Gauge::of(self.catalog.lanes[lane as usize].kind);
        self.step(lane, during.start, value);
        self.step(lane, during.end, gauge.map_or(0.0, Gauge::unsampled));
    }

    /// The last step before the window gives the value at its start.
    fn step(&mut self, lane: u32, at_ns: u64, value: f64) {
        let gauge = Gauge::of(self.catalog.lanes[lane as usize].kind);
        if let Some(gauge) = gauge.filter(|_| at_ns < self.window.end) {
            let step = Step { at_ns: at_ns.clamp(self.window.start, MAX_NS), value };
            self.counters.set(lane, gauge, step, self.own_budget.steps);
        }
    }
}

fn cache<K: Eq + std::hash::Hash, V>(cache: &mut FxHashMap<K, V>, key: K, value: V) {
    if cache.len() >= MAX_CACHED {
        cache.clear();
    }
    cache.insert(key, value);
}
