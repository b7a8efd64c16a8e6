//! The capsule's folder while a capture runs. A capture that fails leaves it as it was.

use super::program::BINARIES;
use super::{CaptureError, MEMORY};
use ndscope_capsule::{Error, Folder, Writer};
use ndscope_model::capsule::MANIFEST;
use ndscope_trace::Trace;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// The trace of the program, and what the library leaves.
pub const RECORDING: &str = ".recording";
/// Holds the new capsule inside the one that it will replace.
const SUCCESSOR: &str = ".new";
/// The manifest goes first and comes last, so that no folder has one without its files.
const PARTS: [&str; 4] = [MANIFEST, MEMORY, BINARIES, "source"];

pub struct Place {
    pub writer: Writer,
    /// Where the capsule ends up.
    pub folder: PathBuf,
    /// This capture made the writer's folder.
    is_new: bool,
}

impl Place {
    pub fn claim(folder: &Path, replace: bool) -> Result<Self, CaptureError> {
        let is_replacing = replace && folder.join(MANIFEST).is_file();
        let draft = if is_replacing { folder.join(SUCCESSOR) } else { folder.to_owned() };
        for recording in [folder, &draft].map(|it| it.join(RECORDING)) {
            if Trace::open(&recording).is_ok_and(|trace| trace.info.is_live) {
                return Err(CaptureError::InUse(folder.to_owned()));
            }
        }
        // A capture that was killed before it had a launch leaves nothing of worth.
        if is_replacing {
            _ = fs::remove_dir_all(&draft);
        } else if !draft.join(MANIFEST).exists() {
            _ = fs::remove_dir_all(draft.join(RECORDING));
        }
        let is_new = !draft.exists();
        Ok(Self { writer: Writer::create(&draft)?, folder: folder.to_owned(), is_new })
    }

    pub fn recording(&self) -> PathBuf {
        self.writer.folder().join(RECORDING)
    }

    /// Removes the capsule so far, and keeps the recording.
    pub fn clear(&self) {
        for path in PARTS.map(|part| self.writer.folder().join(part)) {
            _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        }
    }

    pub fn abandon(self) {
        self.clear();
        _ = fs::remove_dir_all(self.recording());
        if self.is_new {
            _ = fs::remove_dir(self.writer.folder());
        }
    }

    /// Whatever else the user has put into a replaced capsule stays.
    pub fn keep(self) -> Result<PathBuf, Error> {
        _ = fs::remove_dir_all(self.recording());
        let draft = self.writer.folder();
        if draft != self.folder {
            remove_named_files(&self.folder);
            for part in PARTS.into_iter().rev() {
                let path = self.folder.join(part);
                move_into(&draft.join(part), &path)
                    .map_err(|cause| Error::Unwritable { path, cause })?;
            }
            _ = fs::remove_dir_all(draft);
            _ = fs::remove_dir_all(self.folder.join(RECORDING));
        }
        Ok(self.folder)
    }
}

/// Removes a manifest, and those of its files that lie where a capture puts them.
fn remove_named_files(folder: &Path) {
    let manifest = fs::read_to_string(folder.join(MANIFEST)).unwrap_or_default();
    _ = fs::remove_file(folder.join(MANIFEST));
    let Ok(inside) = Folder::open(folder) else { return };
    // Every string is taken for a name, so that a damaged manifest gives up its files too.
    let is_ours = |name: &&str| PARTS.iter().any(|part| Path::new(name).starts_with(part));
    for file in manifest.split('"').filter(is_ours).filter_map(|name| inside.file(name).ok()) {
        _ = fs::remove_file(&file);
        let mut above = file.ancestors().skip(1).take_while(|it| *it != inside.path());
        above.all(|folder| fs::remove_dir(folder).is_ok());
    }
}

/// A folder that is there already gets the files of `from` one by one.
fn move_into(from: &Path, to: &Path) -> io::Result<()> {
    if !from.exists() {
        return Ok(());
    }
    if !from.is_dir() || !to.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        return fs::rename(from, to);
    }
    fs::read_dir(from)?.try_for_each(|entry| {
        let name = entry?.file_name();
        move_into(&from.join(&name), &to.join(name))
    })
}
