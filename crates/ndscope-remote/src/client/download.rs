//! Brings a job's files here, going on from what an earlier attempt has left.

use super::{Connection, Progress};
use crate::copy::Incoming;
use crate::error::{cannot, out_of_turn, unwritable};
use crate::frame::Frame;
use crate::linux::Standard;
use crate::message::{Message, Patience, Stream};
use crate::{Error, Name};
use blake3::Hasher;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

/// What a host has to give.
#[derive(Default)]
pub struct Offer {
    /// With their sizes. The first part of a name is that of a result.
    pub files: Vec<(Name, u64)>,
    /// The worker's exit status, if it is known.
    pub status: Option<u8>,
    /// No process writes to the files any more.
    pub is_final: bool,
}

impl Offer {
    /// Whether it is whole now.
    pub(super) fn add(&mut self, frame: Frame) -> Result<bool, Error> {
        match frame {
            Frame::Message(Message::Listed(name, bytes)) => self.files.push((name, bytes)),
            Frame::Message(Message::Offered { status, is_final }) => {
                (self.status, self.is_final) = (status, is_final);
                return Ok(true);
            }
            _ => return Err(out_of_turn()),
        }
        Ok(false)
    }

    pub fn bytes(&self) -> u64 {
        self.files.iter().fold(0, |sum, it| sum.saturating_add(it.1))
    }
}

impl Connection<'_> {
    /// The offer of what was found. Before it, the output that nobody has seen goes to stdout and stderr.
    pub fn await_offer(&self, patience: Patience) -> Result<Offer, Error> {
        self.link.outbox.send(Message::Await(patience));
        let mut offer = Offer::default();
        loop {
            let shown = match self.frame()? {
                Frame::Data(Stream::Stdout, bytes) => {
                    Standard::of(io::stdout()).and_then(|mut it| it.write_all(&bytes))
                }
                Frame::Data(_, bytes) => {
                    Standard::of(io::stderr()).and_then(|mut it| it.write_all(&bytes))
                }
                frame => match offer.add(frame)? {
                    true => return Ok(offer),
                    false => Ok(()),
                },
            };
            match shown {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
                shown => shown.map_err(cannot("write the output"))?,
            }
        }
    }

    /// Copies each file of the offer to the path of the same number, checks its hash and forces it
    /// onto the disk. Gives the number of bytes that were here already.
    pub fn download(&self, offer: &Offer, paths: &[PathBuf]) -> Result<u64, Error> {
        let mut begun = BTreeMap::new();
        for (number, path) in paths.iter().enumerate() {
            let mut hasher = Hasher::new();
            if File::open(path).and_then(|it| hasher.update_reader(it).map(drop)).is_ok() {
                self.link.outbox.send(Message::Have(
                    number,
                    hasher.count(),
                    hasher.finalize().into(),
                ));
                begun.insert(number, hasher);
            }
        }
        self.link.outbox.send(Message::Send);
        let (what, total, mut done) = (&format!("fetching from {}", self.host), offer.bytes(), 0);
        let mut count = |bytes| {
            done += bytes;
            self.watcher.progress(Some(Progress { what, done, total }));
        };
        let receive = |(number, path): (usize, &PathBuf)| {
            self.receive((path, offer.files[number].1), begun.remove(&number), &mut count)
        };
        let kept: Result<u64, Error> = paths.iter().enumerate().map(receive).sum();
        self.watcher.progress(None);
        let kept = kept?;
        // After all are written, so that the first flush does most of the work.
        for path in paths {
            File::open(path).and_then(|it| it.sync_all()).map_err(unwritable(path))?;
        }
        Ok(kept)
    }

    /// `begun` is the hash of what the file holds. Gives how much of that was right.
    fn receive(
        &self,
        (path, size): (&Path, u64),
        begun: Option<Hasher>,
        count: &mut dyn FnMut(u64),
    ) -> Result<u64, Error> {
        let Frame::Message(Message::Begin(offset)) = self.frame()? else {
            return Err(out_of_turn());
        };
        let hasher = begun.filter(|_| offset != 0).unwrap_or_default();
        if hasher.count() != offset {
            return Err(out_of_turn());
        }
        let open = || {
            path.parent().map(fs::create_dir_all).transpose()?;
            let mut file =
                File::options().write(true).create(true).truncate(offset == 0).open(path)?;
            file.seek(SeekFrom::Start(offset)).map(|_| file)
        };
        let mut incoming =
            Incoming { file: open().map_err(unwritable(path))?, path: path.into(), hasher };
        count(offset);
        loop {
            match self.frame()? {
                Frame::Block(block) if incoming.hasher.count() + block.len() as u64 <= size => {
                    incoming.add(&block)?;
                    count(block.len() as u64);
                }
                Frame::Message(Message::End(hash)) => {
                    return incoming.verify(hash).map(|()| offset);
                }
                _ => return Err(out_of_turn()),
            }
        }
    }
}
