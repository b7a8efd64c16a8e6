//! The background thread that moves the device's work from CUPTI into the trace, many times a
//! second, so that nothing depends on how the program ends.

use super::activities::{self, Activities, Described, State};
use super::as_ours;
use super::buffers::{self, Buffers};
use super::tracer::Tracer;
use crate::{linux, thread};
use ndscope_format::clock::monotonic_ns;
use ndscope_format::cuda::records::Dropped;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::time::{Duration, Instant};

const PERIOD_NS: u64 = 50_000_000;
/// CUPTI completes records in the order of their launches, so those behind a kernel that never
/// ends would pile up. Past this size, that kernel's time is given up.
const MAX_LENT_BYTES: usize = 64 << 20;
/// A smaller change of the clocks' offset is the noise of reading them.
const CLOCK_STEP_NS: u64 = 5_000;
/// How long work that is still running gets to finish, at the end.
const GRACE: Duration = Duration::from_millis(250);
/// How long the program waits for the last pass, which may be stuck behind a lock that it holds.
const PATIENCE: Duration = Duration::from_secs(3);
const SHORT_PAUSE: Duration = Duration::from_micros(200);

#[derive(Clone, Copy, PartialEq)]
pub enum Reason {
    Exit,
    Handover,
}

#[derive(Default)]
pub struct Collector {
    thread: OnceLock<std::thread::Thread>,
    reason_to_end: OnceLock<Reason>,
    is_awaited: AtomicBool,
}

impl Collector {
    pub fn start(&self, tracer: &'static Tracer) -> bool {
        let _no_handlers = linux::BlockedSignals::all();
        let work = move || {
            _ = std::panic::catch_unwind(|| as_ours(|| Passes::new(tracer).run()));
            buffers::close();
            tracer.collector.is_awaited.store(false, Release);
        };
        self.is_awaited.store(true, Release);
        let started = std::thread::Builder::new().name("ndscope-cuda".into()).spawn(work);
        started.is_ok_and(|handle| self.thread.set(handle.thread().clone()).is_ok())
    }

    /// Waits for a last pass. It takes no lock, since a signal handler may be what exits.
    pub fn finish(&self, reason: Reason) {
        let Some(thread) = self.thread.get() else { return };
        _ = self.reason_to_end.set(reason);
        thread.unpark();
        let started = Instant::now();
        while self.is_awaited.load(Acquire) && started.elapsed() < PATIENCE {
            std::thread::sleep(SHORT_PAUSE);
        }
        self.is_awaited.store(false, Release);
    }
}

struct Passes {
    tracer: &'static Tracer,
    buffers: Buffers,
    described: Described,
    clock_offset: i64,
}

impl Passes {
    fn new(tracer: &'static Tracer) -> Self {
        let (buffers, described) = Default::default();
        Self { tracer, buffers, described, clock_offset: 0 }
    }

    fn run(&mut self) {
        let process = self.tracer.process;
        let window = &process.file.session.settings.window;
        let mut last_call_ns =
            process.wishes.deadline_ns.map(|ns| ns.saturating_sub(PERIOD_NS / 2));
        process.file.note_collected(monotonic_ns());
        loop {
            let now = monotonic_ns();
            let moments = [window.start, window.end].into_iter().chain(last_call_ns);
            let next = moments.filter(|&ns| ns > now).fold(now + PERIOD_NS, u64::min);
            std::thread::park_timeout(Duration::from_nanos(next - now));
            if let Some(&reason) = self.tracer.collector.reason_to_end.get() {
                return self.end(reason);
            }
            self.tracer.update_gate();
            self.pass(None);
            if self.buffers.lent_bytes() > MAX_LENT_BYTES {
                self.pass(Some(State::GivenUp));
            }
            // `--timeout` is about to strike, so only the work behind a hung kernel matters now.
            if last_call_ns.take_if(|ns| *ns <= monotonic_ns()).is_some() && self.streams_wait() {
                self.pass(Some(State::Pending));
            }
        }
    }

    fn end(&mut self, reason: Reason) {
        let started = Instant::now();
        self.pass(None);
        while self.buffers.has_unfinished_work() && started.elapsed() < GRACE {
            std::thread::sleep(10 * SHORT_PAUSE);
            self.pass(None);
        }
        self.pass(Some(if reason == Reason::Exit { State::Pending } else { State::GivenUp }));
    }

    /// Whether work of one stream may be finished, and held up by that of another.
    fn streams_wait(&self) -> bool {
        // SAFETY: these are records in buffers that are still lent.
        let stream = |record| unsafe { activities::stream_of(record) };
        let mut streams = self.buffers.waiting().filter_map(stream);
        streams.next().is_some_and(|first| streams.any(|other| other != first))
    }

    /// With `forced`, CUPTI returns everything, and unfinished work gets that state for good.
    fn pass(&mut self, forced: Option<State>) {
        let (cupti, file) = (&self.tracer.cupti, &self.tracer.process.file);
        let began_ns = monotonic_ns();
        cupti.flush(forced.is_some());
        let offset = cupti.clock_offset().unwrap_or(self.clock_offset);
        if offset.abs_diff(self.clock_offset) > CLOCK_STEP_NS {
            self.clock_offset = offset;
        }
        let clock_offset = self.clock_offset.wrapping_sub(file.origin_ns() as i64);
        let dropped = cupti.take_dropped();
        thread::with_current(|thread| {
            let (batch, described) = (Default::default(), &mut self.described);
            let mut activities = Activities { batch, thread, described, clock_offset };
            self.buffers.read(cupti, forced.unwrap_or(State::Blank), &mut activities);
            if dropped != 0 {
                thread.writer().write(&Dropped { records: dropped });
            }
        });
        file.note_collected(began_ns);
    }
}
