//! One side's end of the connection. A thread reads and another writes, so that whoever waits for
//! an event is never held up by the network.

use crate::Error;
use crate::frame::Frame;
use crate::message::Stream;
use std::io::{self, Read, Write};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// How much of a stream may be on its way. Frames never queue behind more, so signals get through.
pub const WINDOW_BYTES: usize = 1 << 20;
pub const TICK: Duration = Duration::from_millis(100);
const PING_PERIOD: Duration = Duration::from_secs(5);
/// A minute. Counted in ticks, so that the time during which this process was stopped is left out.
const MOST_SILENT_TICKS: u32 = 600;
const MOST_EVENTS: usize = 32;

pub enum Event {
    Frame(Frame),
    /// Nothing has happened for a moment.
    Tick,
    Lost,
    /// On this side.
    Failed(Error),
    Signal(i32),
    /// From the worker; empty at the stream's end.
    Output(Stream, Vec<u8>),
    Exited,
}

/// A count of bytes that are on their way, for which a sender can wait to fall.
#[derive(Clone, Default)]
pub struct Gauge(Arc<(Mutex<Level>, Condvar)>);

#[derive(Default)]
struct Level {
    bytes: usize,
    is_closed: bool,
}

impl Gauge {
    fn level(&self) -> MutexGuard<'_, Level> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn raise(&self, bytes: usize) {
        self.level().bytes += bytes;
    }

    pub fn lower(&self, bytes: usize) {
        let mut level = self.level();
        level.bytes = level.bytes.saturating_sub(bytes);
        self.0.1.notify_all();
    }

    pub fn close(&self) {
        self.level().is_closed = true;
        self.0.1.notify_all();
    }

    /// False once nobody takes the bytes any more.
    pub fn wait_below(&self, bytes: usize) -> bool {
        let waited = self.0.1.wait_while(self.level(), |it| it.bytes >= bytes && !it.is_closed);
        waited.is_ok_and(|level| !level.is_closed)
    }
}

#[derive(Clone)]
pub struct Outbox {
    queue: Sender<Vec<u8>>,
    backlog: Gauge,
}

impl Outbox {
    /// Never waits.
    pub fn send(&self, frame: impl Into<Frame>) {
        let bytes = frame.into().encode();
        self.backlog.raise(bytes.len());
        _ = self.queue.send(bytes);
    }

    /// False if the connection is lost.
    pub fn wait_for_room(&self) -> bool {
        self.backlog.wait_below(WINDOW_BYTES)
    }

    pub fn flush(&self) {
        self.backlog.wait_below(1);
    }
}

pub struct Link {
    pub outbox: Outbox,
    /// For this side's other threads.
    pub inbox: SyncSender<Event>,
    events: Receiver<Event>,
    silent_ticks: Arc<AtomicU32>,
}

impl Link {
    pub fn new(input: impl Read + Send + 'static, output: impl Write + Send + 'static) -> Self {
        let ((queue, queued), (inbox, events)) = (mpsc::channel(), mpsc::sync_channel(MOST_EVENTS));
        let (backlog, silent_ticks) = (Gauge::default(), Arc::<AtomicU32>::default());
        let gauge = backlog.clone();
        std::thread::spawn(move || {
            _ = write_frames(output, &queued, &gauge);
            gauge.close();
        });
        let (gauge, sender, silence) = (backlog.clone(), inbox.clone(), silent_ticks.clone());
        std::thread::spawn(move || {
            let last = read_frames(input, &sender, &silence);
            gauge.close();
            _ = sender.send(last);
        });
        Self { outbox: Outbox { queue, backlog }, inbox, events, silent_ticks }
    }

    pub fn next(&self) -> Event {
        self.events.recv_timeout(TICK).unwrap_or_else(|_| {
            self.silent_ticks.fetch_add(1, Relaxed);
            Event::Tick
        })
    }

    /// A broken network may give no error for a quarter of an hour.
    pub fn has_fallen_silent(&self) -> bool {
        self.silent_ticks.load(Relaxed) > MOST_SILENT_TICKS
    }
}

fn write_frames(
    mut output: impl Write,
    queued: &Receiver<Vec<u8>>,
    backlog: &Gauge,
) -> io::Result<()> {
    loop {
        match queued.recv_timeout(PING_PERIOD) {
            Ok(bytes) => output.write_all(&bytes).map(|()| backlog.lower(bytes.len()))?,
            Err(RecvTimeoutError::Timeout) => output.write_all(&Frame::Ping.encode())?,
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        }
    }
}

/// Gives the last event.
fn read_frames(mut input: impl Read, inbox: &SyncSender<Event>, silent_ticks: &AtomicU32) -> Event {
    loop {
        let frame = match Frame::read(&mut input) {
            Ok(frame) => frame,
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                return Event::Failed(Error::Garbled(error.to_string()));
            }
            Err(_) => return Event::Lost,
        };
        silent_ticks.store(0, Relaxed);
        if frame != Frame::Ping && inbox.send(Event::Frame(frame)).is_err() {
            return Event::Lost;
        }
    }
}
