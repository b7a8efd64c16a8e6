//! Chooses and claims the trace's folder. Nothing is ever overwritten unasked.

use crate::Error;
use ndscope_model::Run;
use ndscope_trace::job::{RankName, job_of_marker, rank_folders};
use ndscope_trace::{Trace, is_part_of_trace, manifest};
use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug)]
pub enum Destination {
    /// The first free one of `PROGRAM.ndscope`, `PROGRAM-2.ndscope` and so on.
    NamedAfterProgram,
    /// A new or empty folder.
    Folder(PathBuf),
    /// Likewise, or a trace, which is replaced.
    Replace(PathBuf),
}

impl Destination {
    pub(crate) fn claim(&self, program: &OsStr) -> Result<PathBuf, Error> {
        match self {
            Self::NamedAfterProgram => first_free(program),
            Self::Folder(path) => empty(path, false).map(|()| path.clone()),
            Self::Replace(path) => empty(path, true).map(|()| path.clone()),
        }
    }
}

pub(crate) fn unwritable(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::Unwritable { path: path.to_owned(), cause }
}

/// `PROGRAM.EXTENSION`, `PROGRAM-2.EXTENSION` and so on, without characters that need quoting.
pub fn numbered_names(
    program: &OsStr,
    extension: &'static str,
) -> impl Iterator<Item = PathBuf> + use<> {
    const MAX_NAME_CHARACTERS: usize = 48;
    let name = Path::new(program).file_name().unwrap_or(OsStr::new("program")).to_string_lossy();
    let plain = |character: char| {
        if character.is_alphanumeric() || "._+-".contains(character) { character } else { '_' }
    };
    let name: String =
        name.trim_start_matches(['-', '.']).chars().take(MAX_NAME_CHARACTERS).map(plain).collect();
    let suffixes = [String::new()].into_iter().chain((2_u64..).map(|number| format!("-{number}")));
    suffixes.map(move |suffix| format!("{name}{suffix}.{extension}").into())
}

fn first_free(program: &OsStr) -> Result<PathBuf, Error> {
    let make = |path: PathBuf| match std::fs::create_dir(&path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => None,
        made => Some(made.map_err(unwritable(&path)).map(|()| path)),
    };
    numbered_names(program, "ndscope").find_map(make).expect("the names do not end")
}

/// A mistyped program leaves files with nothing to lose, which must not block the next try.
pub(crate) fn is_of_false_start(file: &Path) -> bool {
    let failed = |run: Run| run.end.is_some_and(|end| end.start_error.is_some());
    job_of_marker(file).is_some() || manifest::of_run(file).is_some_and(failed) || !file.exists()
}

fn empty(path: &Path, replace: bool) -> Result<(), Error> {
    let replaced = replaced_files(path, replace)?;
    std::fs::create_dir_all(path).and_then(|()| remove_replaced(replaced)).map_err(unwritable(path))
}

/// Removes what [`replaced_files`] gave, and the ranks' folders that this leaves empty. The ranks
/// of a job may all be doing the same.
pub fn remove_replaced(files: impl IntoIterator<Item = PathBuf>) -> io::Result<()> {
    for file in files {
        match std::fs::remove_file(&file) {
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            _ => {}
        }
        _ = file.parent().filter(|it| RankName::of(it).is_some()).map(std::fs::remove_dir);
    }
    Ok(())
}

pub(crate) fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    std::fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect()
}

/// The trace's files in a rank's folder, which another rank may just have removed.
pub(crate) fn files_of_rank(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    entries(folder).into_iter().flatten().filter(|file| is_part_of_trace(file))
}

/// What must go for a new trace to be in `path`. Whatever else the user has put there stays.
pub fn replaced_files(path: &Path, replace: bool) -> Result<Vec<PathBuf>, Error> {
    if !path.exists() {
        return Ok(Vec::new());
    } else if !path.is_dir() {
        return Err(Error::NotATrace(path.to_owned()));
    }
    let files = entries(path).map_err(unwritable(path))?;
    let mut ours: Vec<_> = files.iter().filter(|file| is_part_of_trace(file)).cloned().collect();
    ours.extend(rank_folders(path).iter().flat_map(|rank| files_of_rank(&rank.1)));
    if files.is_empty() {
        Ok(files)
    } else if ours.is_empty() {
        Err(Error::NotATrace(path.to_owned()))
    } else if !replace && !ours.iter().all(|file| is_of_false_start(file)) {
        Err(Error::TraceExists(path.to_owned()))
    } else if Trace::open(path).is_ok_and(|trace| trace.info.is_live) {
        Err(Error::TraceInUse(path.to_owned()))
    } else {
        Ok(ours)
    }
}
