//! Gives out tracks, and declares each before its first use.

use super::lanes::{Nested, SideBySide};
use super::{Canvas, Owner, Slice, Track, Unit};
use ndscope_model::sampling::{Metric, SampledGpu};
use ndscope_model::text::file_name;
use ndscope_model::{Counter, Device, Process, Queue};
use rustc_hash::{FxHashMap, FxHashSet};
use std::io;

/// Linux's ids lie below this, so those that are made up start here.
const FIRST_MADE_UP_ID: u32 = 5_000_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    Thread(u32),
    Ranges {
        thread: u32,
        lane: usize,
    },
    Queue {
        queue: u64,
        lane: usize,
    },
    /// For a queue's commands that have no times.
    Untimed(u64),
    Ending,
    Counter(Counter, u32),
    Memory,
    /// A counter of the whole process.
    Host(Counter),
    Gpu(Metric),
    /// For the times in which a series of a GPU has samples.
    Sampled(u32),
}

/// Viewers merge processes and threads that have one id, so the second gets another.
#[derive(Default)]
struct Ids {
    taken: FxHashSet<u32>,
    made_up: u32,
}

impl Ids {
    fn claim(&mut self, real: u32) -> u32 {
        let is_free = (1..FIRST_MADE_UP_ID).contains(&real) && self.taken.insert(real);
        if is_free { real } else { self.make_up() }
    }

    fn make_up(&mut self) -> u32 {
        self.made_up += 1;
        FIRST_MADE_UP_ID + self.made_up
    }
}

/// A canvas that takes nothing more after an error.
pub struct Tracks<C> {
    canvas: io::Result<C>,
    ids: Ids,
    /// The trace has several.
    names_hosts: bool,
    pub present: Present,
}

/// What is kept for the process being read.
#[derive(Default)]
pub struct Present {
    process: Track,
    real_pid: u32,
    tracks: FxHashMap<Place, Track>,
    devices: FxHashMap<u64, String>,
    queues: FxHashMap<u64, Queue>,
    pub queue_lanes: FxHashMap<u64, SideBySide>,
    pub range_lanes: FxHashMap<u32, Nested>,
}

impl<C: Canvas> Tracks<C> {
    pub fn new(canvas: C, names_hosts: bool) -> Self {
        Self { canvas: Ok(canvas), ids: Ids::default(), names_hosts, present: Present::default() }
    }

    pub fn into_canvas(self) -> io::Result<C> {
        self.canvas
    }

    pub fn has_failed(&self) -> bool {
        self.canvas.is_err()
    }

    fn on_canvas(&mut self, draw: impl FnOnce(&mut C) -> io::Result<()>) {
        if let Ok(canvas) = &mut self.canvas
            && let Err(error) = draw(canvas)
        {
            self.canvas = Err(error);
        }
    }

    pub fn start(&mut self, process: &Process) {
        let track = Track { pid: self.ids.claim(process.pid), id: self.ids.make_up() };
        self.present = Present { process: track, real_pid: process.pid, ..Present::default() };
        let mut name = file_name(&process.program).to_owned();
        if let Some(rank) = process.rank {
            name += &format!(", rank {rank}");
        }
        if let Some(starts) = process.logged {
            name.extend(starts.label().map(|label| format!(" ({label})")));
        } else if track.pid != process.pid {
            name += &format!(" (pid {} on {})", process.pid, process.host);
        } else if self.names_hosts {
            name += &format!(" (on {})", process.host);
        }
        self.on_canvas(|canvas| canvas.process(track, &name, process));
    }

    pub fn start_gpu(&mut self, gpu: &SampledGpu) {
        let host = if self.names_hosts { format!(" (on {})", gpu.host) } else { String::new() };
        let name = &format!("{}, device-wide{host}", gpu.title());
        let track = Track { pid: self.ids.make_up(), id: self.ids.make_up() };
        self.present = Present { process: track, ..Present::default() };
        self.on_canvas(|canvas| canvas.process(track, name, &Process::default()));
    }

    pub fn name_threads(&mut self, process: &Process) {
        for thread in &process.threads {
            let Some(&track) = self.present.tracks.get(&Place::Thread(thread.id)) else { continue };
            let name = match thread.name.as_str() {
                "" => format!("thread {}", thread.id),
                name if track.id == thread.id => name.into(),
                name => format!("{name} (thread {})", thread.id),
            };
            self.on_canvas(|canvas| canvas.thread(track, &name));
        }
    }

    pub fn device(&mut self, device: &Device) {
        self.present.devices.insert(device.id, device.name.clone());
    }

    pub fn queue(&mut self, queue: &Queue) {
        self.present.queues.insert(queue.id, *queue);
    }

    pub fn slice(&mut self, slice: &Slice<'_>) {
        self.on_canvas(|canvas| canvas.slice(slice));
    }

    pub fn value(&mut self, place: Place, at_ns: u64, value: f64) {
        let track = self.at(place);
        self.on_canvas(|canvas| canvas.value(track, at_ns, value));
    }

    #[inline]
    pub fn at(&mut self, place: Place) -> Track {
        self.present.tracks.get(&place).copied().unwrap_or_else(|| self.declare(place))
    }

    #[cold]
    fn declare(&mut self, place: Place) -> Track {
        let Present { process, real_pid, .. } = self.present;
        let id = match place {
            Place::Thread(thread) if thread == real_pid => process.pid,
            Place::Thread(thread) => self.ids.claim(thread),
            _ => self.ids.make_up(),
        };
        let track = Track { id, ..process };
        self.present.tracks.insert(place, track);
        let owner = match place {
            Place::Ranges { thread, .. } | Place::Counter(_, thread) => {
                Owner::Thread(self.at(Place::Thread(thread)), thread)
            }
            _ => Owner::Process(process),
        };
        let name = self.name(place);
        self.on_canvas(|canvas| match place {
            Place::Thread(_) => canvas.thread(track, &name),
            Place::Counter(counter, _) | Place::Host(counter) => {
                canvas.counter(track, owner, &name, counter.unit())
            }
            Place::Gpu(metric) => canvas.counter(track, owner, &name, metric.unit()),
            Place::Memory => canvas.counter(track, owner, &name, Unit::Bytes),
            _ => canvas.lane(track, owner, &name),
        });
        track
    }

    fn name(&self, place: Place) -> String {
        match place {
            Place::Thread(_) => String::new(),
            Place::Ranges { .. } => "ranges".into(),
            Place::Queue { queue, .. } => self.queue_name(queue),
            Place::Untimed(queue) => format!("{}, without times", self.queue_name(queue)),
            Place::Ending => "ending".into(),
            Place::Counter(counter, _) | Place::Host(counter) => counter.name().into(),
            Place::Gpu(metric) => metric.name().into(),
            Place::Sampled(_) => "sampled".into(),
            Place::Memory => "device memory".into(),
        }
    }

    fn queue_name(&self, id: u64) -> String {
        let Some(queue) = self.present.queues.get(&id) else { return format!("queue {id}") };
        match self.present.devices.get(&queue.device) {
            Some(device) => format!("{} on {device}", queue.name()),
            None => queue.name(),
        }
    }
}
