//! Puts the user's files into a job's mirror.

use crate::copy::Incoming;
use crate::error::{out_of_turn, unwritable};
use crate::frame::Frame;
use crate::message::{Entry, Message};
use crate::{Error, Name};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// The time of change of every file that was sent. It tells them from results.
pub const SENT: SystemTime = SystemTime::UNIX_EPOCH;

pub struct Mirror {
    root: PathBuf,
    /// With the path that it will take.
    incoming: Option<(Incoming, PathBuf)>,
}

impl Mirror {
    pub fn new(root: PathBuf) -> Self {
        Self { root, incoming: None }
    }

    /// A file takes its name once it is whole, since a worker may be watching it.
    fn draft(&self) -> PathBuf {
        self.root.with_file_name("incoming")
    }

    pub fn take(&mut self, frame: Frame) -> Result<(), Error> {
        match (frame, self.incoming.take()) {
            (Frame::Message(Message::Put(name, entry)), _) => {
                self.put(&name, entry).map_err(unwritable(&self.root.join(name.path())))
            }
            (Frame::Block(block), Some(mut incoming)) => {
                incoming.0.add(&block).map(|()| self.incoming = Some(incoming))
            }
            (Frame::Message(Message::End(hash)), Some((incoming, path))) => {
                incoming.verify(hash)?;
                let dated = incoming.file.set_modified(SENT);
                dated.and_then(|()| fs::rename(self.draft(), &path)).map_err(unwritable(&path))
            }
            _ => Err(out_of_turn()),
        }
    }

    fn put(&mut self, name: &Name, entry: Entry) -> io::Result<()> {
        let path = self.root.join(name.path());
        if entry != Entry::Gone {
            fs::create_dir_all(path.parent().unwrap_or(Path::new("/")))?;
        }
        if entry != Entry::File {
            _ = fs::remove_file(&path);
        }
        match entry {
            Entry::Folder => fs::create_dir_all(path)?,
            Entry::Link(target) => {
                let target = target.map_or(self.root.clone(), |it| self.root.join(it.path()));
                std::os::unix::fs::symlink(target, path)?;
            }
            Entry::File => {
                let (file, hasher) = (File::create(self.draft())?, blake3::Hasher::new());
                self.incoming = Some((Incoming { file, path: path.clone(), hasher }, path));
            }
            Entry::Gone => {}
        }
        Ok(())
    }
}
