//! The background thread that moves the device's work from CUPTI into the trace, many times a
//! second, so that nothing depends on how the program ends.

use super::activities::{self, Activities, Described, State};
use super::as_ours;
use super::buffers::{self, Buffers};
use super::tracer::{self, Tracer};
use crate::{linux, thread};
use ndscope_format::clock::monotonic_ns;
use ndscope_format::cuda::records::Dropped;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Condvar, Mutex, OnceLock};
use std::time::{Duration, Instant};

const PERIOD_NS: u64 = 50_000_000;
/// CUPTI completes records in the order of their launches, so those behind a kernel that never
/// ends would pile up. Past this size, that kernel's time is given up.
const MAX_LENT_BYTES: usize = 64 << 20;
const STUCK_NS: u64 = 1_000_000_000;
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
    /// CUPTI has finalised itself, so neither it nor the names in its records may be touched.
    CuptiIsGone,
}

#[derive(Default)]
pub struct Collector {
    reason_to_end: OnceLock<Reason>,
    is_awaited: AtomicBool,
    asleep: Mutex<()>,
    wake: Condvar,
}

impl Collector {
    pub fn start(&self) -> bool {
        self.is_awaited.store(true, Release);
        let is_started = linux::start_thread(c"ndscope-cuda", || {
            let Some(tracer) = tracer::own() else { return };
            _ = std::panic::catch_unwind(|| as_ours(|| Passes::new(tracer).run()));
            buffers::close();
            tracer.collector.is_awaited.store(false, Release);
        });
        self.is_awaited.fetch_and(is_started, Release);
        is_started
    }

    /// The first reason counts.
    pub fn end(&self, reason: Reason) {
        _ = self.reason_to_end.set(reason);
    }

    pub fn cupti_is_gone(&self) -> bool {
        self.reason_to_end.get() == Some(&Reason::CuptiIsGone)
    }

    /// Waits for a last pass. It takes no lock, since a signal handler may be what exits.
    pub fn finish(&self, reason: Reason) {
        self.end(reason);
        let started = Instant::now();
        while self.is_awaited.load(Acquire) && started.elapsed() < PATIENCE {
            self.wake.notify_one();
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
    last_began_ns: u64,
    /// The oldest record that waits, and since when it has been that.
    oldest: (Option<*const u8>, u64),
}

impl Passes {
    fn new(tracer: &'static Tracer) -> Self {
        let (buffers, described) = Default::default();
        // Not now: the program may have launched work before this thread got to run.
        let last_began_ns = 0;
        Self { tracer, buffers, described, clock_offset: 0, last_began_ns, oldest: (None, 0) }
    }

    fn run(&mut self) {
        let (process, collector) = (self.tracer.process, &self.tracer.collector);
        let window = &process.file.session.settings.window;
        let mut last_call_ns =
            process.wishes.deadline_ns.map(|ns| ns.saturating_sub(PERIOD_NS / 2));
        loop {
            let now = monotonic_ns();
            let moments = [window.start, window.end].into_iter().chain(last_call_ns);
            let next = moments.filter(|&ns| ns > now).fold(now + PERIOD_NS, u64::min);
            if let Ok(asleep) = collector.asleep.lock() {
                drop(collector.wake.wait_timeout(asleep, Duration::from_nanos(next - now)));
            }
            match collector.reason_to_end.get() {
                Some(Reason::Exit) => return self.end(State::Pending),
                Some(Reason::Handover) => return self.end(State::GivenUp),
                Some(Reason::CuptiIsGone) => return,
                None => {}
            }
            self.tracer.update_gate();
            self.pass(None);
            if self.is_stuck() && self.buffers.lent_bytes() > MAX_LENT_BYTES && self.streams_wait()
            {
                self.pass(Some(State::GivenUp));
            }
            // `--timeout` is about to strike, so only the work behind a hung kernel matters now.
            if last_call_ns.take_if(|ns| *ns <= monotonic_ns()).is_some() && self.streams_wait() {
                self.pass(Some(State::Pending));
            }
        }
    }

    fn end(&mut self, unfinished: State) {
        let started = Instant::now();
        self.pass(None);
        while self.buffers.has_unfinished_work() && started.elapsed() < GRACE {
            std::thread::sleep(10 * SHORT_PAUSE);
            self.pass(None);
        }
        self.pass(Some(unfinished));
    }

    /// Tells a kernel that does not end from a long queue that moves.
    fn is_stuck(&mut self) -> bool {
        let oldest = self.buffers.waiting().next();
        if oldest != self.oldest.0 {
            self.oldest = (oldest, self.last_began_ns);
        }
        self.last_began_ns - self.oldest.1 >= STUCK_NS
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
        let before_ns = std::mem::replace(&mut self.last_began_ns, began_ns);
        cupti.flush(forced.is_some());
        if self.tracer.collector.cupti_is_gone() {
            return;
        }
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
        file.note_collected(if self.buffers.has_put_off_work() { before_ns } else { began_ns });
    }
}
