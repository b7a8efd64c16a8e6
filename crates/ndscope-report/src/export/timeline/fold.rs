//! Turns a trace's events into slices and counters' values.

use super::flows::{Draw, Flows, HeldCall, HeldCommand};
use super::tracks::{Place, Tracks};
use super::{Canvas, Category, Detail, Length, Slice, Track, details, gpus, scaled};
use crate::export::Source;
use crate::export::memory::{Level, MemoryInUse};
use ndscope_model::sampling::SampledGpu;
use ndscope_model::{
    Call, Command, Counter, Device, Ending, Failure, Fold, Locate, Object, Process, Queue, Range,
    Sample,
};
use rustc_hash::FxHashMap;
use std::io;

/// Viewers add times in 64 bits with a sign. Only a damaged trace goes past this.
const MAX_NS: u64 = 1 << 61;

pub fn draw<C: Canvas>(source: &mut impl Source, canvas: C) -> io::Result<C> {
    let names_hosts = source.info().is_some_and(|info| info.clocks.len() > 1);
    let painter =
        Painter { tracks: Tracks::new(canvas, names_hosts), origin_ns: source.origin_ns() };
    let timeline = Timeline { painter, flows: Flows::default(), present: Present::default() };
    source.read(timeline).painter.tracks.into_canvas()
}

struct Timeline<C> {
    painter: Painter<C>,
    flows: Flows,
    present: Present,
}

/// What is kept for the process being read.
#[derive(Default)]
struct Present {
    memory: MemoryInUse,
    /// Where each counter's last stretch ended.
    counted_until: FxHashMap<Place, u64>,
    open_ranges: Vec<Range>,
}

struct Painter<C> {
    tracks: Tracks<C>,
    origin_ns: u64,
}

fn since(origin_ns: u64, ns: u64) -> u64 {
    ns.saturating_sub(origin_ns).min(MAX_NS)
}

fn plain(track: Track, category: Category, name: &str, start_ns: u64, length: Length) -> Slice<'_> {
    Slice { track, category, name, start_ns, length, details: &[], flows_out: &[], flows_in: &[] }
}

impl<C: Canvas> Painter<C> {
    fn time(&self, ns: u64) -> u64 {
        since(self.origin_ns, ns)
    }

    fn range(&mut self, range: &Range) {
        let (start_ns, thread) = (self.time(range.start_ns), range.thread);
        let (end_ns, length) = match self.time(range.end_ns).saturating_sub(start_ns) {
            _ if range.is_open => (MAX_NS, Length::Open),
            0 => (start_ns, Length::Instant),
            ns => (start_ns + ns, Length::Ns(ns)),
        };
        let lane =
            self.tracks.present.range_lanes.entry(thread).or_default().place(start_ns, end_ns);
        let track = self.tracks.at(Place::Ranges { thread, lane });
        let domain = [("domain", Detail::Text(range.annotation.domain.as_str().into()))];
        self.tracks.slice(&Slice {
            details: if range.annotation.domain.is_empty() { &[] } else { &domain },
            ..plain(track, Category::Range, &range.annotation.name, start_ns, length)
        });
    }

    /// It also makes a viewer show all the time that the process hung.
    fn ending(&mut self, process: &Process) {
        let name = match &process.ending {
            Ending::Exit(code) | Ending::QuickExit(code) => {
                format!("[{} {code}]", process.ending.name())
            }
            other => format!("[{}]", other.name()),
        };
        let (track, at_ns) = (self.tracks.at(Place::Ending), self.time(process.end_ns));
        self.tracks.slice(&plain(track, Category::Process, &name, at_ns, Length::Instant));
    }
}

impl<C: Canvas> Draw for Painter<C> {
    fn call(&mut self, call: &HeldCall) {
        let (track, start_ns) =
            (self.tracks.at(Place::Thread(call.thread)), self.time(call.start_ns));
        let until = |end_ns| Length::Ns(self.time(end_ns).saturating_sub(start_ns));
        let length = call.end_ns.map_or(Length::Open, until);
        let details = [
            ("description", Detail::Text(call.description.as_str().into())),
            ("error", Detail::Text(call.error.as_deref().unwrap_or_default().into())),
        ];
        self.tracks.slice(&Slice {
            details: if call.error.is_some() { &details } else { &details[..1] },
            flows_out: &call.flows_out,
            ..plain(track, Category::Call, call.name, start_ns, length)
        });
    }

    fn command(&mut self, held: &HeldCommand) {
        let (command, start_ns) = (&held.command, self.time(held.start_ns()));
        let queue = command.queue;
        let (place, length) = match command.outcome.drawn() {
            Some(times) => {
                let ns = times.duration_ns.min(MAX_NS);
                let lanes = self.tracks.present.queue_lanes.entry(queue).or_default();
                (Place::Queue { queue, lane: lanes.place(start_ns, start_ns + ns) }, Length::Ns(ns))
            }
            None => (Place::Untimed(queue), Length::Instant),
        };
        let (track, name) = (self.tracks.at(place), details::name(command));
        self.tracks.slice(&Slice {
            details: &details::details(command),
            flows_out: &held.flows_out,
            flows_in: &held.flows_in,
            ..plain(track, details::category(command), &name, start_ns, length)
        });
    }
}

impl<C: Canvas> Timeline<C> {
    /// Between its stretches, a counter is 0.
    fn stretch(&mut self, place: Place, start_ns: u64, end_ns: u64, value: f64) {
        let (start_ns, end_ns) = (self.painter.time(start_ns), self.painter.time(end_ns));
        // Samples are stamped in whole microseconds.
        let has_gap = |&until: &u64| until + 1000 < start_ns;
        if let Some(until) = self.present.counted_until.insert(place, end_ns).filter(has_gap) {
            self.painter.tracks.value(place, until, 0.0);
        }
        self.painter.tracks.value(place, start_ns, value);
    }

    fn memory(&mut self, level: Option<Level>) {
        if let Some(Level { start_ns, end_ns, bytes }) = level {
            self.stretch(Place::Memory, start_ns, end_ns, bytes as f64);
        }
    }
}

impl<C: Canvas> Fold for Timeline<C> {
    fn wants_arguments(&self) -> bool {
        true
    }

    fn start(&mut self, process: &Process) {
        self.painter.tracks.start(process);
    }

    fn device(&mut self, device: &Device) {
        self.painter.tracks.device(device);
    }

    fn queue(&mut self, queue: &Queue) {
        self.painter.tracks.queue(queue);
    }

    fn call(&mut self, call: &Call<'_>) {
        if self.painter.tracks.has_failed() {
            return;
        }
        let held = HeldCall {
            name: call.name,
            thread: call.thread,
            start_ns: call.start_ns,
            end_ns: Some(call.end_ns),
            description: call.details.describe(),
            error: None,
            may_enqueue: call.kind.enqueues() && !call.failed,
            flows_out: Vec::new(),
        };
        self.flows.add_call(held, &mut self.painter);
    }

    fn failure(&mut self, failure: &Failure) {
        if let Some(call) = self.flows.last_call() {
            call.error = Some(failure.error.clone());
        }
    }

    fn command(&mut self, command: &Command) {
        if !self.painter.tracks.has_failed() {
            self.flows.add_command(command, &mut self.painter);
        }
    }

    fn created(&mut self, object: &Object) {
        let level = self.present.memory.created(object);
        self.memory(level);
    }

    fn released(&mut self, id: u64, at_ns: u64) {
        let level = self.present.memory.released(id, at_ns);
        self.memory(level);
    }

    fn range(&mut self, range: &Range) {
        match range.is_open {
            true => self.present.open_ranges.push(range.clone()),
            false => self.painter.range(range),
        }
    }

    fn sample(&mut self, sample: &Sample) {
        let Sample { counter, thread, start_ns, end_ns, value } = *sample;
        let value = scaled(value, counter.unit());
        match counter {
            Counter::Cpu => self.stretch(Place::Counter(counter, thread), start_ns, end_ns, value),
            // After its last sample it is unknown, and so does not go to 0.
            _ => {
                self.painter.tracks.value(Place::Host(counter), self.painter.time(start_ns), value)
            }
        }
    }

    fn gpu(&mut self, gpu: &SampledGpu) {
        let origin_ns = self.painter.origin_ns;
        gpus::draw(&mut self.painter.tracks, gpu, |ns| since(origin_ns, ns));
    }

    fn finish(&mut self, process: &Process, _sites: &dyn Locate) {
        for open in &process.open_calls {
            let held = HeldCall {
                name: open.call,
                thread: open.thread,
                start_ns: process.end_ns.saturating_sub(open.elapsed_ns),
                end_ns: None,
                description: open.described.clone(),
                error: None,
                may_enqueue: open.kind.enqueues(),
                flows_out: Vec::new(),
            };
            self.flows.add_call(held, &mut self.painter);
        }
        self.flows.draw_all(&mut self.painter);
        let level = std::mem::take(&mut self.present.memory).finish(process.end_ns);
        self.memory(level);

        let Present { counted_until, mut open_ranges, .. } = std::mem::take(&mut self.present);
        for (place, until) in counted_until {
            self.painter.tracks.value(place, until, 0.0);
        }
        // The innermost first, as if they ended now.
        open_ranges.sort_by_key(|range| range.start_ns);
        open_ranges.iter().rev().for_each(|range| self.painter.range(range));
        if process.logged.is_none() {
            self.painter.ending(process);
        }
        self.painter.tracks.name_threads(process);
    }
}
