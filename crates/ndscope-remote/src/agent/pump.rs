//! The threads on the worker's streams.

use super::unmirror::Unmirror;
use crate::link::{Event, Gauge, Outbox, WINDOW_BYTES};
use crate::linux::wait_for_input;
use crate::message::{Message, Stream};
use std::fs::File;
use std::io::{PipeReader, Read, Write};
use std::os::fd::AsFd;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender, SyncSender};
use std::time::Duration;

const PIECE_BYTES: usize = 64 << 10;
/// How long the rest of the mirror's path is waited for. A typed `/` shows this much later.
const WAIT_FOR_REST: Duration = Duration::from_millis(20);
/// What the largest pipe holds, in pieces of the size that a terminal gives.
const MOST_READS_AFTER_EXIT: usize = 256;

/// Reads one stream of the worker's, as fast as the user takes it.
pub struct Pump {
    pub stream: Stream,
    pub source: File,
    pub unmirror: Option<Unmirror>,
    /// Closing it closes the source, as if the reader had gone.
    pub untaken: Gauge,
    /// Closes when the worker has ended. Processes that it has left may hold the stream open.
    pub exit: Arc<PipeReader>,
    pub inbox: SyncSender<Event>,
}

impl Pump {
    pub fn run(mut self) {
        let (mut piece, mut reads_left) = (vec![0; PIECE_BYTES], MOST_READS_AFTER_EXIT);
        while reads_left != 0 && self.untaken.wait_below(WINDOW_BYTES) {
            let limit = self.unmirror.as_ref().filter(|it| it.is_holding()).map(|_| WAIT_FOR_REST);
            let [has_input, has_exited] =
                wait_for_input([self.source.as_fd(), self.exit.as_fd()], limit);
            if !has_input && !has_exited {
                self.release();
                continue;
            }
            // The worker's last bytes may have come between the two looks.
            let has_input =
                has_input || wait_for_input([self.source.as_fd()], Some(Duration::ZERO))[0];
            let Some(Ok(length @ 1..)) = has_input.then(|| self.source.read(&mut piece)) else {
                break;
            };
            reads_left -= usize::from(has_exited);
            let output = match &mut self.unmirror {
                Some(unmirror) => unmirror.pass(&piece[..length]),
                None => piece[..length].to_vec(),
            };
            self.give(output);
        }
        self.release();
        _ = self.inbox.send(Event::Output(self.stream, Vec::new()));
    }

    fn release(&mut self) {
        let held = self.unmirror.as_mut().map(Unmirror::release);
        self.give(held.unwrap_or_default());
    }

    fn give(&self, output: Vec<u8>) {
        if !output.is_empty() {
            self.untaken.raise(output.len());
            _ = self.inbox.send(Event::Output(self.stream, output));
        }
    }
}

/// What is sent to the result goes to the worker's stdin, which closes with it.
pub fn input(mut stdin: File, outbox: Outbox) -> Sender<Vec<u8>> {
    let (sender, pieces) = mpsc::channel::<Vec<u8>>();
    std::thread::spawn(move || {
        for piece in pieces {
            if stdin.write_all(&piece).is_err() {
                return outbox.send(Message::Closed(Stream::Stdin));
            }
            outbox.send(Message::Taken(Stream::Stdin, piece.len()));
        }
    });
    sender
}
