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

/// A run replaces or removes its small files as it ends, which may be before their turn comes.
const MAX_KEPT_BYTES: u64 = 64 << 10;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    name: Name,
    path: PathBuf,
    bytes: u64,
    /// The contents as they were when it was listed.
    kept: Option<Vec<u8>>,
    /// A run cuts the unused end off its files, whose beginnings may have been sent by then.
    may_lose_zeros: bool,
}

#[derive(Default)]
pub struct Files(Vec<Entry>);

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
        let mut files = Vec::new();
        // First, so that what ends meanwhile is not taken for whole.
        for (name, folder) in results {
            for path in folders.marks(folder) {
                let inside = path.strip_prefix(folder).map_err(io::Error::other)?;
                let name = to_name(&name.path().join(inside))?;
                files.push(Entry {
                    name,
                    path,
                    bytes: 0,
                    kept: Some(Vec::new()),
                    may_lose_zeros: false,
                });
            }
        }
        let is_running = !files.is_empty();
        for entry in Self::list(results, is_mirror)?.0 {
            match entry.bytes {
                _ if folders.stays(&entry.path) => {}
                ..MAX_KEPT_BYTES if is_running => files.extend(entry.read_now()?),
                _ => files.push(Entry { may_lose_zeros: is_running, ..entry }),
            }
        }
        files.sort();
        // A copy that is copied again has its marks already.
        files.dedup_by(|a, b| a.name == b.name);
        Ok(Self(files))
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
            let (name, path) = (to_name(name)?, path.to_owned());
            self.0.push(Entry {
                name,
                path,
                bytes: found.len(),
                kept: None,
                may_lose_zeros: false,
            });
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn bytes(&self) -> u64 {
        self.0.iter().map(|it| it.bytes).sum()
    }

    pub fn announce(&self, outbox: &Outbox) {
        self.0.iter().for_each(|it| outbox.send(Message::Listed(it.name.clone(), it.bytes)));
    }

    /// A file that still grows is sent as far as it was announced.
    pub fn send(&self, outbox: &Outbox, held: &Held) -> Result<(), Error> {
        for (number, entry) in self.0.iter().enumerate() {
            let held = held.get(&number).filter(|it| it.0 <= entry.bytes);
            match &entry.kept {
                Some(contents) => entry.send(io::Cursor::new(contents), held, outbox)?,
                None => {
                    let file = File::open(&entry.path).map_err(unreadable(&entry.path))?;
                    entry.send(file, held, outbox)?;
                }
            }
        }
        Ok(())
    }
}

impl Entry {
    /// `None` if it is gone.
    fn read_now(self) -> io::Result<Option<Self>> {
        match fs::read(&self.path) {
            Ok(kept) => Ok(Some(Self { bytes: kept.len() as u64, kept: Some(kept), ..self })),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn send(
        &self,
        mut source: impl Read + Seek,
        held: Option<&(u64, Hash)>,
        outbox: &Outbox,
    ) -> Result<(), Error> {
        let hasher = skip_held(&mut source, held).map_err(unreadable(&self.path))?;
        outbox.send(Message::Begin(hasher.count()));
        copy::send(outbox, (self.rest(source, hasher.count()), &self.path), hasher, |_| ())
    }

    /// `source` has been read up to `offset`.
    fn rest(&self, source: impl Read, offset: u64) -> impl Read {
        let zeros = io::repeat(0).take(if self.may_lose_zeros { self.bytes } else { 0 });
        source.chain(zeros).take(self.bytes - offset)
    }
}

fn to_name(path: &Path) -> io::Result<Name> {
    Name::try_from(path.as_os_str().to_owned()).map_err(io::Error::other)
}

/// Goes past the beginning that the user holds, if that is this file's.
fn skip_held(source: &mut (impl Read + Seek), held: Option<&(u64, Hash)>) -> io::Result<Hasher> {
    let mut hasher = Hasher::new();
    if let Some((bytes, hash)) = held
        && hasher.update_reader(source.take(*bytes))?.finalize() != *hash
    {
        hasher.reset();
        source.rewind()?;
    }
    Ok(hasher)
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Running;

    impl Folders for Running {
        fn check(&self, _: &Path) -> Result<(), String> {
            Ok(())
        }

        fn is_being_written(&self, _: &Path) -> bool {
            true
        }

        fn complete(&self, _: &Path) -> Result<(), String> {
            Ok(())
        }

        fn stays(&self, file: &Path) -> bool {
            file.ends_with("lock")
        }

        fn marks(&self, folder: &Path) -> Vec<PathBuf> {
            vec![folder.join("mark")]
        }
    }

    #[test]
    fn the_files_of_a_running_trace_are_sent_as_they_were_listed() {
        let folder = tempfile::tempdir().unwrap();
        for (name, bytes) in [("large", MAX_KEPT_BYTES), ("lock", 1), ("small", 3)] {
            fs::write(folder.path().join(name), vec![7; bytes as usize]).unwrap();
        }
        let results = [(to_name("t".as_ref()).unwrap(), folder.path().to_owned())];
        let files = Files::to_copy(&results, false, &Running).unwrap();
        let found = files.0.iter().map(|it| (it.name.path().to_str().unwrap(), it.kept.as_deref()));
        let wanted = [("t/large", None), ("t/mark", Some(&[][..])), ("t/small", Some(&[7; 3]))];
        assert_eq!(Vec::from_iter(found), wanted);

        let mut end = Vec::new();
        files.0[0].rest(&[7][..], MAX_KEPT_BYTES - 3).read_to_end(&mut end).unwrap();
        assert_eq!(end, [7, 0, 0], "of a file that was cut meanwhile");
    }
}
