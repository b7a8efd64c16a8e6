//! While the worker runs: its streams and this process's signals.

use super::{Connection, Feeder, Offer};
use crate::Error;
use crate::error::{cannot, out_of_turn};
use crate::frame::Frame;
use crate::link::{Event, Gauge};
use crate::linux::Standard;
use crate::linux::terminal::{self, Raw};
use crate::message::{Message, Order, Stream};
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::MetadataExt;
use std::sync::mpsc::{self, Sender};

/// How the user's terminal and ndscope's output look.
const PASSED_ON: [&str; 3] = ["TERM", "NO_COLOR", "COLUMNS"];

/// What to run, and how its streams are joined to this process's.
#[derive(Default)]
pub struct Relay {
    /// Of ndscope on the host.
    pub arguments: Vec<OsString>,
    pub environment: Vec<(OsString, OsString)>,
    /// Runs on a thread of its own. Without it, the worker's input is empty.
    pub feed: Option<Box<dyn FnOnce(Feeder) + Send>>,
    /// If stdin is a terminal, the worker edits lines there itself.
    pub reads_keys: bool,
    /// The bytes stay as they are, even if they spell the mirror's path.
    pub is_stdout_exact: bool,
    pub is_stderr_exact: bool,
}

fn identity(stream: impl AsFd) -> Option<(u64, u64)> {
    let found = File::from(stream.as_fd().try_clone_to_owned().ok()?).metadata().ok()?;
    Some((found.dev(), found.ino()))
}

/// The first of the standard streams that is a terminal.
fn with_terminal<T>(act: impl FnOnce(BorrowedFd<'_>) -> T) -> Option<T> {
    let (stdout, stderr, stdin) = (io::stdout(), io::stderr(), io::stdin());
    [stdout.as_fd(), stderr.as_fd(), stdin.as_fd()]
        .into_iter()
        .find(IsTerminal::is_terminal)
        .map(act)
}

impl Relay {
    /// Streams that are one here are one there, so that their order holds.
    fn streams(&self) -> [Stream; 3] {
        let or_terminal = |is_terminal, other| if is_terminal { Stream::Terminal } else { other };
        let is_shared = identity(io::stdout()) == identity(io::stderr());
        [
            or_terminal(self.reads_keys && io::stdin().is_terminal(), Stream::Stdin),
            or_terminal(io::stdout().is_terminal(), Stream::Stdout),
            or_terminal(
                io::stderr().is_terminal(),
                if is_shared { Stream::Stdout } else { Stream::Stderr },
            ),
        ]
    }

    fn order(&self) -> Order {
        let streams = self.streams();
        let own = PASSED_ON.iter().filter_map(|name| Some((name.into(), std::env::var_os(name)?)));
        let exact = [(self.is_stdout_exact, streams[1]), (self.is_stderr_exact, streams[2])];
        Order {
            arguments: self.arguments.clone(),
            environment: own.chain(self.environment.iter().cloned()).collect(),
            streams,
            size: with_terminal(|it| terminal::size(it)).unwrap_or_default(),
            exact: exact.into_iter().filter(|it| it.0).map(|it| it.1).collect(),
        }
    }
}

impl Connection<'_> {
    /// Runs the job's worker to its end. After an error it may still be running.
    pub fn run(&self, relay: Relay) -> Result<Offer, Error> {
        let order = relay.order();
        let prepare = || {
            let mut sinks = vec![
                self.sink(Stream::Stdout, Standard::of(io::stdout())?),
                self.sink(Stream::Stderr, Standard::of(io::stderr())?),
            ];
            let terminal = with_terminal(|it| Standard::of(it)).transpose()?;
            sinks.extend(terminal.map(|it| self.sink(Stream::Terminal, it)));
            Ok((sinks, (order.streams[0] == Stream::Terminal).then(Raw::enter).transpose()?))
        };
        let (sinks, _raw) = prepare().map_err(cannot("use the standard streams"))?;
        self.link.outbox.send(Message::Start(order));
        let unread = Gauge::default();
        let feeder = Feeder { outbox: self.link.outbox.clone(), unread: unread.clone() };
        match relay.feed {
            Some(feed) => _ = std::thread::spawn(move || feed(feeder)),
            None => drop(feeder),
        }
        let offer = self.relay(&sinks, &unread);
        unread.close();
        offer
    }

    fn relay(&self, sinks: &[(Stream, Sender<Vec<u8>>)], unread: &Gauge) -> Result<Offer, Error> {
        let (outbox, mut offer) = (&self.link.outbox, Offer::default());
        loop {
            match self.event()? {
                Event::Signal(libc::SIGWINCH) => {
                    with_terminal(|it| outbox.send(Message::Resize(terminal::size(it))));
                }
                Event::Signal(signal) => outbox.send(Message::Signal(signal)),
                Event::Frame(Frame::Data(stream, bytes)) => {
                    _ = sinks
                        .iter()
                        .find(|it| it.0 == stream)
                        .ok_or_else(out_of_turn)?
                        .1
                        .send(bytes);
                }
                Event::Frame(Frame::Message(Message::Taken(_, bytes))) => unread.lower(bytes),
                Event::Frame(Frame::Message(Message::Closed(_))) => unread.close(),
                // It comes back if it found the worker gone, and its last output stuck here.
                Event::Frame(Frame::Message(Message::Signal(signal))) => {
                    return Err(Error::Interrupted(signal));
                }
                Event::Frame(frame) => {
                    let is_whole = offer.add(frame)?;
                    if is_whole {
                        return Ok(offer);
                    }
                }
                _ => {}
            }
        }
    }

    /// A thread writes, since a slow reader must not hold up signals. The host sends only a window
    /// more than has been taken, and makes its offer once all has been.
    fn sink(&self, stream: Stream, mut to: Standard) -> (Stream, Sender<Vec<u8>>) {
        let (sender, pieces) = mpsc::channel::<Vec<u8>>();
        let (outbox, inbox) = (self.link.outbox.clone(), self.link.inbox.clone());
        std::thread::spawn(move || {
            for piece in pieces {
                match to.write_all(&piece) {
                    Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                        return outbox.send(Message::Closed(stream));
                    }
                    // A terminal that has hung up says so with a signal.
                    Err(error) if stream != Stream::Terminal => {
                        _ = inbox.send(Event::Failed(cannot("write the output")(error)));
                        return;
                    }
                    _ => outbox.send(Message::Taken(stream, piece.len())),
                }
            }
        });
        (stream, sender)
    }
}
