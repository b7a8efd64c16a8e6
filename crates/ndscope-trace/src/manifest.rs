//! A run's manifest: JSON that `ndscope run` writes as it starts and again as it ends.

use crate::Error;
use ndscope_format::layout::{MAJOR_VERSION, MINOR_VERSION};
use ndscope_format::records::Stop;
use ndscope_model::{Loss, LossReason, Run};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub(crate) const PREFIX: &str = "run-";
const MAX_BYTES: u64 = 64 << 20;

#[derive(Serialize, Deserialize)]
struct Version {
    major: u64,
    minor: u64,
}

#[derive(Serialize)]
struct Manifest<'a, T> {
    format: Version,
    written_by: &'a str,
    #[serde(flatten)]
    contents: &'a T,
}

impl<'a, T> Manifest<'a, T> {
    fn of(contents: &'a T) -> Self {
        let format = Version { major: MAJOR_VERSION, minor: MINOR_VERSION };
        Self { format, written_by: concat!("ndscope ", env!("CARGO_PKG_VERSION")), contents }
    }
}

#[derive(Deserialize)]
struct Versioned {
    format: Version,
}

pub fn path(folder: &Path, run: &Run) -> PathBuf {
    folder.join(format!("{PREFIX}{}.json", run.id))
}

/// Replaces the manifest in one step, so that a reader never sees half of it.
pub fn write(folder: &Path, run: &Run) -> io::Result<()> {
    let path = path(folder, run);
    replace_json(&path, &path.with_extension("draft"), &Manifest::of(run))
}

/// `contents` with the format's version, if a reader would take that much.
pub(crate) fn json(contents: &impl Serialize) -> io::Result<Vec<u8>> {
    within_limit(serde_json::to_vec_pretty(&Manifest::of(contents))?, "its index")
}

pub(crate) fn within_limit(json: Vec<u8>, what: &str) -> io::Result<Vec<u8>> {
    let limit = ndscope_model::text::bytes(MAX_BYTES);
    let too_large = || io::Error::other(format!("{what} would pass the limit of {limit}"));
    (json.len() as u64 <= MAX_BYTES).then_some(json).ok_or_else(too_large)
}

pub(crate) fn replace_json(path: &Path, draft: &Path, value: &impl Serialize) -> io::Result<()> {
    replace(path, draft, &serde_json::to_vec_pretty(value)?)
}

pub(crate) fn replace(path: &Path, draft: &Path, contents: &[u8]) -> io::Result<()> {
    std::fs::write(draft, contents)
        .and_then(|()| std::fs::rename(draft, path))
        .inspect_err(|_| _ = std::fs::remove_file(draft))
}

pub(crate) fn read_json(path: &Path) -> Result<Vec<u8>, Error> {
    let mut json = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(MAX_BYTES).read_to_end(&mut json))
        .map_err(Error::unreadable(path))?;
    // As an editor on Windows may have saved it.
    Ok(json.strip_prefix("\u{feff}".as_bytes()).map(<[u8]>::to_vec).unwrap_or(json))
}

pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    let json = &read_json(path)?;
    let damaged = |cause: serde_json::Error| Error::Damaged {
        path: path.to_owned(),
        problem: format!("is not a whole manifest: {cause}"),
    };
    let Versioned { format } = serde_json::from_slice(json).map_err(damaged)?;
    if format.major > MAJOR_VERSION {
        return Err(Error::TooNew { path: path.to_owned(), major: format.major });
    }
    serde_json::from_slice(json).map_err(damaged)
}

/// `None` if the file is not a run's whole manifest.
pub fn of_run(path: &Path) -> Option<Run> {
    (crate::names::is_of_run(path, "json") && path.is_file()).then(|| read(path).ok())?
}

pub fn loss((records, stop): (u64, Stop)) -> Loss {
    let reason = match stop {
        Stop::MaxSize => LossReason::MaxSize,
        Stop::DiskFull => LossReason::DiskFull,
        Stop::FileSizeLimit => LossReason::FileSizeLimit,
        Stop::CannotWrite => LossReason::CannotWrite,
        Stop::Reentered => LossReason::Reentered,
    };
    Loss { records, reason }
}
