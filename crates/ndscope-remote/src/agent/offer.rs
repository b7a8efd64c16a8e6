//! The files that go to the user.

use super::Folders;
use super::mirror::SENT;
use crate::error::unreadable;
use crate::link::Outbox;
use crate::message::{Hash, Message};
use crate::{Error, Name, copy};
use blake3::Hasher;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

/// By their numbers, the files of which the user has a beginning: its length and its hash.
pub type Held = BTreeMap<usize, (u64, Hash)>;

#[derive(Default)]
pub struct Files(Vec<(Name, PathBuf, u64)>);

impl Files {
    /// The plain files at these paths or under them. No link inside is followed.
    pub fn list(results: &[(Name, PathBuf)], is_mirror: bool) -> io::Result<Self> {
        let mut files = Self::default();
        for (name, path) in results {
            files.add(name.path(), path, path.metadata(), is_mirror)?;
        }
        Ok(files)
    }

    /// As [`list`](Self::list), but what a copy must hold, and in order.
    pub fn to_copy(
        results: &[(Name, PathBuf)],
        is_mirror: bool,
        folders: &dyn Folders,
    ) -> io::Result<Self> {
        let mut files = Self::default();
        // First, so that what ends meanwhile is not taken for whole.
        for (name, path) in results {
            for mark in folders.marks(path) {
                let inside = mark.strip_prefix(path).map_err(io::Error::other)?;
                files.push(&name.path().join(inside), "/dev/null".as_ref(), 0)?;
            }
        }
        files.0.extend(
            Self::list(results, is_mirror)?.0.into_iter().filter(|it| !folders.stays(&it.1)),
        );
        files.0.sort();
        // A copy that is copied again has its marks already.
        files.0.dedup_by(|a, b| a.0 == b.0);
        Ok(files)
    }

    fn add(
        &mut self,
        name: &Path,
        path: &Path,
        found: io::Result<fs::Metadata>,
        is_mirror: bool,
    ) -> io::Result<()> {
        let found = match found {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            found => found?,
        };
        if found.is_dir() {
            for entry in fs::read_dir(path)? {
                let entry = entry?;
                self.add(
                    &name.join(entry.file_name()),
                    &entry.path(),
                    entry.metadata(),
                    is_mirror,
                )?;
            }
        } else if found.is_file() && !(is_mirror && found.modified()? == SENT) {
            self.push(name, path, found.len())?;
        }
        Ok(())
    }

    fn push(&mut self, name: &Path, path: &Path, bytes: u64) -> io::Result<()> {
        let name = Name::try_from(name.as_os_str().to_owned()).map_err(io::Error::other)?;
        self.0.push((name, path.to_owned(), bytes));
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn bytes(&self) -> u64 {
        self.0.iter().map(|it| it.2).sum()
    }

    pub fn announce(&self, outbox: &Outbox) {
        self.0
            .iter()
            .for_each(|(name, _, bytes)| outbox.send(Message::Listed(name.clone(), *bytes)));
    }

    /// A file that still grows is sent as far as it was announced.
    pub fn send(&self, outbox: &Outbox, held: &Held) -> Result<(), Error> {
        for (number, (_, path, bytes)) in self.0.iter().enumerate() {
            let held = held.get(&number).filter(|it| it.0 <= *bytes);
            let (file, hasher) = open_after(path, held).map_err(unreadable(path))?;
            outbox.send(Message::Begin(hasher.count()));
            copy::send(outbox, (file.take(bytes - hasher.count()), path), hasher, |_| ())?;
        }
        Ok(())
    }
}

/// After the beginning that the user holds if that is this file's, and else at the start.
fn open_after(path: &Path, held: Option<&(u64, Hash)>) -> io::Result<(File, Hasher)> {
    let (mut file, mut hasher) = (File::open(path)?, Hasher::new());
    if let Some((bytes, hash)) = held
        && hasher.update_reader((&file).take(*bytes))?.finalize() != *hash
    {
        hasher.reset();
        file.rewind()?;
    }
    Ok((file, hasher))
}
