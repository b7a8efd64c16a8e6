//! One launch's reads, as the worker follows them. Whatever goes wrong, every gate is opened.

use super::holds;
use super::pieces::{self, Piece};
use super::sink::{Sink, Target};
use crate::opencl::driver::{Driver, Route};
use ndscope_format::capture::{Failure, Phase, Trouble};
use ndscope_format::opencl::{constants as cl, number};
use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

pub struct Batch {
    pub phase: Phase,
    pub is_last: bool,
    /// For the first of a phase: the event that its reads wait for.
    pub cause: Option<usize>,
    /// Of its last read.
    pub event: usize,
    pub gate: usize,
    pub slot: usize,
    pub pieces: Result<Vec<Piece>, i32>,
}

/// One launch's reads. Its events stay valid for as long as anyone has the job.
pub struct Job {
    pub route: &'static Route,
    pub queue: usize,
    /// The launch's event, the last gate and the marker behind it, once all are enqueued.
    pub ending: OnceLock<[usize; 3]>,
    /// The first of its memory has gone to the sink.
    pub has_begun: AtomicBool,
    pub is_done: AtomicBool,
    /// The launch is to wait for the debugger.
    pub is_to_be_held: bool,
    slots: Vec<Vec<u8>>,
    inbox: Mutex<Inbox>,
    pub sink: Mutex<Sink>,
}

#[derive(Default)]
struct Inbox {
    /// The gate of the first read, and the program's events that are to end before it opens.
    start: Option<(usize, Vec<usize>)>,
    batches: VecDeque<Batch>,
    /// The gate of the launch, and the notice that must go before it opens.
    hold: Option<(usize, PathBuf)>,
    events: Vec<usize>,
    is_closed: bool,
}

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Job {
    pub fn new(
        route: &'static Route,
        queue: usize,
        slots: Vec<Vec<u8>>,
        sink: Sink,
        is_to_be_held: bool,
    ) -> Self {
        let (ending, has_begun, is_done, inbox) = Default::default();
        Self {
            route,
            queue,
            ending,
            has_begun,
            is_done,
            is_to_be_held,
            slots,
            inbox,
            sink: Mutex::new(sink),
        }
    }

    /// Takes over a reference to `event`.
    pub fn own(&self, event: usize) {
        locked(&self.inbox).events.push(event);
    }

    pub fn open_after(&self, gate: usize, awaited: Vec<usize>) {
        locked(&self.inbox).start = Some((gate, awaited));
    }

    /// The driver has turned the launch down, so the program may never end what it named.
    pub fn cancel(&self) {
        locked(&self.sink).target = Target::Nowhere;
        locked(&self.inbox).start.iter_mut().for_each(|(_, awaited)| awaited.clear());
    }

    pub fn give(&self, batch: Batch) {
        locked(&self.inbox).batches.push_back(batch);
    }

    pub fn close(&self, failure: Option<Failure>) {
        failure.into_iter().for_each(|failure| locked(&self.sink).fail(failure));
        locked(&self.inbox).is_closed = true;
    }

    pub fn slot_bytes(&self) -> usize {
        self.slots.iter().map(Vec::capacity).sum()
    }

    pub fn take_events(&self) -> Vec<usize> {
        std::mem::take(&mut locked(&self.inbox).events)
    }

    /// Those that are still shut. Nothing is read from now on.
    pub fn take_gates(&self) -> Vec<usize> {
        let inbox = &mut *locked(&self.inbox);
        let start = inbox.start.take().map(|(gate, _)| gate);
        let hold = inbox.hold.take().map(|(gate, _)| gate);
        start
            .into_iter()
            .chain(hold)
            .chain(inbox.batches.drain(..).map(|batch| batch.gate))
            .collect()
    }

    /// `None` if the reads have been let go already.
    fn try_to_start(&self, driver: Driver<'_>) -> Option<bool> {
        let (gate, awaited) = locked(&self.inbox).start.clone()?;
        let statuses = Vec::from_iter(awaited.into_iter().map(|event| driver.status(event)));
        match statuses.iter().find(|&&status| status < cl::CL_COMPLETE) {
            Some(&error) => {
                locked(&self.sink).fail(Failure { trouble: Trouble::Dependency, error })
            }
            None if statuses.iter().any(|&status| status > cl::CL_COMPLETE) => return Some(false),
            None => {}
        }
        locked(&self.inbox).start = None;
        driver.open_gate(gate);
        Some(true)
    }

    pub fn is_held(&self) -> bool {
        locked(&self.inbox).hold.is_some()
    }

    /// `None` if the launch is not held.
    fn try_to_let_go(&self, driver: Driver<'_>) -> Option<bool> {
        let (gate, notice) = locked(&self.inbox).hold.clone()?;
        let is_over = holds::is_over(driver, &notice);
        if is_over {
            locked(&self.inbox).hold = None;
            driver.open_gate(gate);
        }
        Some(is_over)
    }

    /// Takes the next batch if it has arrived. True if anything happened.
    pub fn advance(&self, driver: Driver<'_>) -> bool {
        if let Some(has_moved) = self.try_to_start(driver).or_else(|| self.try_to_let_go(driver)) {
            return has_moved;
        }
        let status = |event| driver.status(event);
        let mut inbox = locked(&self.inbox);
        let (next, is_closed) = (inbox.batches.pop_front(), inbox.is_closed);
        drop(inbox);
        let Some(batch) = next else {
            if is_closed {
                locked(&self.sink).finish(driver.thread);
                self.is_done.store(true, SeqCst);
            }
            return is_closed;
        };
        let read = status(batch.event);
        if read > cl::CL_COMPLETE {
            locked(&self.inbox).batches.push_front(batch);
            return false;
        }
        self.has_begun.store(true, SeqCst);
        let cause = batch.cause.map_or(cl::CL_COMPLETE, status);
        let duration_ns = batch.cause.filter(|_| batch.phase == Phase::After).and_then(|launch| {
            let stamp =
                |name| driver.ask(number::clGetEventProfilingInfo, launch).value::<u64>(name);
            stamp(cl::CL_PROFILING_COMMAND_END)
                .ok()?
                .checked_sub(stamp(cl::CL_PROFILING_COMMAND_START).ok()?)
        });
        let failure = match (batch.phase, &batch.pieces) {
            (Phase::Before, _) if cause < 0 => Some((Trouble::Dependency, cause)),
            (Phase::After, _) if cause < 0 => Some((Trouble::Kernel, cause)),
            (_, Err(error)) => Some((Trouble::Read, *error)),
            _ => (read < 0).then_some((Trouble::Read, read)),
        };
        // A panic must not keep the gate shut, so this has a fence of its own.
        let notice = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            let mut sink = locked(&self.sink);
            sink.duration_ns = sink.duration_ns.or(duration_ns);
            match failure {
                Some((trouble, error)) => sink.fail(Failure { trouble, error }),
                None => empty(&batch, &mut sink),
            }
            if batch.is_last && batch.phase == Phase::After {
                sink.finish(driver.thread);
            }
            (batch.is_last && self.is_to_be_held).then(|| sink.offer(driver.thread))?
        }));
        match notice {
            Ok(Some(notice)) => locked(&self.inbox).hold = Some((batch.gate, notice)),
            _ => driver.open_gate(batch.gate),
        }
        true
    }
}

fn empty(batch: &Batch, sink: &mut Sink) {
    let mut from = batch.slot;
    for piece in batch.pieces.iter().flatten() {
        // SAFETY: the job owns the slot, a finished read has filled these bytes, and the next one
        // waits for the gate.
        let bytes = unsafe { std::slice::from_raw_parts(from as *const u8, piece.part.bytes) };
        sink.take(batch.phase, piece.part.region, piece.part.at as u64, bytes);
        from += pieces::room(piece);
    }
    if batch.is_last && batch.phase == Phase::Before {
        sink.inputs_are_whole();
    }
}
