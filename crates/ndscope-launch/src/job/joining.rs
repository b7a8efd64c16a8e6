//! Lets the ranks of one job into a folder, all at once, and keeps out any other job.

use super::leaving::SUMMARY;
use super::{Live, name_of};
use crate::folder::{entries, files_of_rank, is_of_false_start, remove_replaced, unwritable};
use crate::{Destination, Error, numbered_names};
use ndscope_format::ranks::Rank;
use ndscope_trace::job::{Marker, RankName, job_of_marker};
use ndscope_trace::{is_addition, is_being_written, is_part_of_trace};
use std::ffi::OsStr;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq)]
enum Replace {
    Nothing,
    /// A trace whose program could not be started has nothing to lose.
    FalseStart,
    Trace,
}

pub fn join(rank: &Rank, to: &Destination, program: &OsStr) -> Result<(PathBuf, Live), Error> {
    let into =
        |path: &PathBuf, replace| join_folder(rank, path, replace).map(|it| (path.clone(), it));
    match to {
        Destination::Folder(path) => into(path, Replace::FalseStart),
        Destination::Replace(path) => into(path, Replace::Trace),
        // All ranks pass over the same folders, and so meet in the same.
        Destination::NamedAfterProgram => {
            let is_taken = |error: &Error| !matches!(error, Error::Unwritable { .. });
            let mut tries =
                numbered_names(program, "ndscope").map(|it| into(&it, Replace::Nothing));
            tries.find(|it| !it.as_ref().is_err_and(is_taken)).expect("the names do not end")
        }
    }
}

fn join_folder(rank: &Rank, trace: &Path, replace: Replace) -> Result<Live, Error> {
    if trace.symlink_metadata().is_ok() && !trace.is_dir() {
        return Err(Error::NotATrace(trace.to_owned()));
    }
    let all = match std::fs::create_dir_all(trace).and_then(|()| entries(trace)) {
        // Another user's folder is passed over like any that is taken.
        Err(_) if replace == Replace::Nothing && trace.is_dir() => {
            return Err(Error::NotATrace(trace.to_owned()));
        }
        all => all.map_err(unwritable(trace))?,
    };
    let is_known = |path: &PathBuf| is_part_of_trace(path) || RankName::of(path).is_some();
    if !all.is_empty() && !all.iter().any(is_known) {
        return Err(Error::NotATrace(trace.to_owned()));
    }
    let mut older = older_entries(rank, trace, &Vec::from_iter(all.into_iter().filter(is_known)));
    if !older.is_empty() {
        // Each rank begins elsewhere, and so finds most of the work done.
        let start = rank.number as usize % older.len();
        older.rotate_left(start);
        clear(trace, older, replace)?;
    }

    let (name, in_use) = (name_of(rank), || Error::TraceInUse(trace.to_owned()));
    let path = name.live_marker(trace);
    let marker = Marker::take(&path).map_err(|cause| match cause.kind() {
        ErrorKind::AlreadyExists => in_use(),
        _ => unwritable(trace)(cause),
    })?;
    let live = Live { path, marker };
    std::fs::create_dir_all(name.folder(trace)).map_err(unwritable(trace))?;
    Ok(live)
}

/// What an earlier run has left. If that had the same job's id, a rank can tell only its own part
/// from its peers' new ones, and leaves the rest to them.
fn older_entries(rank: &Rank, trace: &Path, known: &[PathBuf]) -> Vec<PathBuf> {
    let own = name_of(rank);
    let of_rank = |path: &PathBuf| RankName::of(path).or_else(|| RankName::of_live_marker(path));
    let of_job = || known.iter().filter(|path| of_rank(path).is_some_and(|it| it.job == own.job));
    let was_here = of_job().any(|path| of_rank(path) == Some(own));
    let is_over = !rank.job_is_unique && known.contains(&own.claim(trace, SUMMARY));
    // The first rank to come removes them, since the new job makes claims of its own.
    let claims_are_old = (was_here || is_over) && !of_job().any(|path| Marker::is_held(path));
    let has_peer = of_job().next().is_some();
    let is_older = |path: &&PathBuf| match (of_rank(path), job_of_marker(path)) {
        (Some(other), _) if other.job != own.job => true,
        (Some(other), _) => was_here && other.rank == own.rank && other.restarts >= own.restarts,
        (None, Some(job)) => job != own.job || claims_are_old,
        (None, None) => !(has_peer && is_addition(path)),
    };
    known.iter().filter(is_older).cloned().collect()
}

fn clear(trace: &Path, older: Vec<PathBuf>, replace: Replace) -> Result<(), Error> {
    let (folders, files): (Vec<_>, Vec<_>) =
        older.into_iter().partition(|it| RankName::of(it).is_some());
    let is_in_use = |file: &PathBuf| match RankName::of_live_marker(file) {
        Some(_) => Marker::is_held(file),
        None => is_being_written(file),
    };
    let all = || folders.iter().flat_map(|it| files_of_rank(it)).chain(files.iter().cloned());
    if replace == Replace::Nothing {
        return Err(Error::TraceExists(trace.to_owned()));
    } else if files.iter().any(is_in_use) {
        return Err(Error::TraceInUse(trace.to_owned()));
    } else if replace == Replace::FalseStart && !all().all(|file| is_of_false_start(&file)) {
        return Err(Error::TraceExists(trace.to_owned()));
    }
    remove_replaced(all()).map_err(unwritable(trace))?;
    folders.iter().for_each(|folder| _ = std::fs::remove_dir(folder));
    Ok(())
}
