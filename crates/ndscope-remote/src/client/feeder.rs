//! What goes to the host from other threads: files for the mirror, and the worker's input.

use super::{Connection, Progress};
use crate::error::{out_of_turn, unreadable};
use crate::frame::Frame;
use crate::link::{Event, Gauge, Outbox, TICK, WINDOW_BYTES};
use crate::linux::{Standard, signals};
use crate::message::{Entry, Message, Stream};
use crate::{Error, Name, copy};
use blake3::Hasher;
use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const PIECE_BYTES: usize = 64 << 10;

/// What a name in the mirror is to be.
#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    Folder,
    /// To this place in the mirror; `None` for its root.
    Link(Option<Name>),
    /// What can be read from this path.
    File(PathBuf),
    Bytes(Vec<u8>),
    Gone,
}

pub type Parcel = std::collections::BTreeMap<Name, Content>;

/// Writing to it gives the worker input, and waits while that is not read. Dropping it ends the input.
pub struct Feeder {
    pub(super) outbox: Outbox,
    pub(super) unread: Gauge,
}

impl Feeder {
    /// They are in the mirror before the worker gets any later input. A file that cannot be read is
    /// left out, for the worker to miss.
    pub fn put(&self, parcel: &Parcel) {
        for (name, content) in parcel {
            if put(&self.outbox, name, content, |_| ()).is_err() {
                self.outbox.send(Message::Put(name.clone(), Entry::Gone));
            }
        }
    }
}

impl Write for Feeder {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !self.unread.wait_below(WINDOW_BYTES) {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        let piece = &bytes[..bytes.len().min(PIECE_BYTES)];
        self.unread.raise(piece.len());
        self.outbox.send(Frame::Data(Stream::Stdin, piece.to_vec()));
        Ok(piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Feeder {
    fn drop(&mut self) {
        self.outbox.send(Message::EndOfInput);
    }
}

/// Gives the worker all of this process's stdin.
pub fn copy_input(mut feeder: Feeder) {
    let Ok(mut stdin) = Standard::of(io::stdin()) else { return };
    signals::never_stop_for_input();
    let mut piece = vec![0; PIECE_BYTES];
    loop {
        match stdin.read(&mut piece) {
            Ok(length @ 1..) if feeder.write_all(&piece[..length]).is_ok() => {}
            // The job is in the background, and may come back.
            Err(_) if io::stdin().is_terminal() => std::thread::sleep(TICK),
            _ => return,
        }
    }
}

fn put(
    outbox: &Outbox,
    name: &Name,
    content: &Content,
    count: impl FnMut(u64),
) -> Result<(), Error> {
    let begin = |entry| outbox.send(Message::Put(name.clone(), entry));
    match content {
        Content::Folder => begin(Entry::Folder),
        Content::Link(target) => begin(Entry::Link(target.clone())),
        Content::Gone => begin(Entry::Gone),
        Content::File(path) => {
            let file = File::open(path).map_err(unreadable(path))?;
            begin(Entry::File);
            copy::send(outbox, (file, path), Hasher::new(), count)?;
        }
        Content::Bytes(bytes) => {
            begin(Entry::File);
            copy::send(outbox, (&bytes[..], name.path()), Hasher::new(), count)?;
        }
    }
    Ok(())
}

impl Connection<'_> {
    /// Fills the job's mirror.
    pub fn upload(&self, parcel: Parcel) -> Result<(), Error> {
        if parcel.is_empty() {
            return Ok(());
        }
        let size = |content: &Content| match content {
            Content::File(path) => path.metadata().map_or(0, |it| it.len()),
            _ => 0,
        };
        let (total, sent) = (parcel.values().map(size).sum(), Arc::<AtomicU64>::default());
        let (outbox, inbox, counter) =
            (self.link.outbox.clone(), self.link.inbox.clone(), sent.clone());
        std::thread::spawn(move || {
            let count = |bytes| _ = counter.fetch_add(bytes, Relaxed);
            match parcel.iter().try_for_each(|(name, it)| put(&outbox, name, it, count)) {
                Ok(()) => outbox.send(Message::Store),
                Err(error) => _ = inbox.send(Event::Failed(error)),
            }
        });
        let what = &format!("sending to {}", self.host);
        let answer = loop {
            match self.frame_or_tick().transpose() {
                Some(answer) => break answer,
                None => {
                    self.watcher.progress(Some(Progress { what, done: sent.load(Relaxed), total }))
                }
            }
        };
        self.watcher.progress(None);
        (answer? == Message::Stored.into()).then_some(()).ok_or_else(out_of_turn)
    }
}
