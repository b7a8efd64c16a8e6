//! A file as blocks and a hash, in either direction.

use crate::Error;
use crate::error::{unreadable, unwritable};
use crate::frame::{BLOCK_BYTES, Frame};
use crate::link::Outbox;
use crate::message::{Hash, Message};
use blake3::Hasher;
use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

/// Sends the rest of `source`, of whose beginning `hasher` holds the hash. `count` gets the length
/// of each block. A lost connection ends it early, and is left for the link to report.
pub fn send(
    outbox: &Outbox,
    (mut source, path): (impl Read, &Path),
    mut hasher: Hasher,
    mut count: impl FnMut(u64),
) -> Result<(), Error> {
    while outbox.wait_for_room() {
        let mut block = Vec::with_capacity(BLOCK_BYTES);
        (&mut source).take(BLOCK_BYTES as u64).read_to_end(&mut block).map_err(unreadable(path))?;
        if block.is_empty() {
            outbox.send(Message::End(hasher.finalize().into()));
            break;
        }
        hasher.update(&block);
        count(block.len() as u64);
        outbox.send(Frame::Block(block));
    }
    Ok(())
}

/// A file that is being received.
pub struct Incoming {
    pub file: File,
    /// For messages.
    pub path: PathBuf,
    /// Of all that the file holds so far.
    pub hasher: Hasher,
}

impl Incoming {
    pub fn add(&mut self, block: &[u8]) -> Result<(), Error> {
        self.hasher.update(block);
        self.file.write_all(block).map_err(unwritable(&self.path))
    }

    pub fn verify(&self, hash: Hash) -> Result<(), Error> {
        (self.hasher.finalize() == hash).then_some(()).ok_or(Error::Damaged(self.path.clone()))
    }
}
