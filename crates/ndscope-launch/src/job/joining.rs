//! Lets the ranks of one job into a folder, all at once, and keeps out any other job.

use super::claims::REPLACING;
use super::repeats::{entries_of_earlier_job, goes_on, has_earlier_job};
use super::restarts::{claim_of_agent, restarts_so_far};
use super::{Held, Seat, name_of, poll, renewing};
use crate::folder::{entries, files_of_rank, is_of_false_start, remove_replaced, unwritable};
use crate::{Destination, Error, numbered_names};
use ndscope_format::ranks::Rank;
use ndscope_trace::job::{Marker, RankName, job_of_marker};
use ndscope_trace::{is_addition, is_being_written, is_part_of_trace};
use std::ffi::OsStr;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// How long a rank's second run waits for the first of its peers.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq)]
enum Replace {
    Nothing,
    /// A trace whose program could not be started has nothing to lose.
    FalseStart,
    Trace,
}

pub fn join(rank: &Rank, to: &Destination, program: &OsStr) -> Result<Seat, Error> {
    let into = |path: &PathBuf, replace| join_folder(rank, path, replace);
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

fn join_folder(rank: &Rank, trace: &Path, replace: Replace) -> Result<Seat, Error> {
    if trace.symlink_metadata().is_ok() && !trace.is_dir() {
        return Err(Error::NotATrace(trace.to_owned()));
    }
    let joining = Joining { rank, trace, replace, since: Instant::now() };
    poll(|| joining.try_once().transpose())
}

struct Joining<'a> {
    rank: &'a Rank,
    trace: &'a Path,
    replace: Replace,
    since: Instant,
}

impl Joining<'_> {
    /// `None` if another rank has changed the folder meanwhile.
    fn try_once(&self) -> Result<Option<Seat>, Error> {
        let Self { rank, trace, replace, .. } = *self;
        let turn = RankName { restarts: 0, ..name_of(rank) }.claim(trace, REPLACING);
        poll(|| (!Marker::is_held(&turn)).then_some(()));
        let known = self.known_entries()?;
        if Marker::is_held(&turn) {
            return Ok(None);
        } else if !self.shows_earlier_job(&known) {
            return self.enter(&known).map(Some);
        } else if replace == Replace::Nothing {
            return Err(Error::TraceExists(trace.to_owned()));
        } else if Marker::is_held(&name_of(rank).live_marker(trace)) {
            return Err(Error::TraceInUse(trace.to_owned()));
        } else if replace == Replace::FalseStart && !are_of_false_start(&known) {
            // What was just read may be of peers that have replaced that job.
            let is_there = self.shows_earlier_job(&self.known_entries()?);
            return if is_there { Err(Error::TraceExists(trace.to_owned())) } else { Ok(None) };
        } else if known.contains(&turn) && !Marker::is_held(&turn) {
            // Its holder was killed.
            _ = std::fs::remove_file(&turn);
        }
        let Some(turn) = self.hold(turn)? else { return Ok(None) };
        renewing([&turn.marker], || {
            poll(|| self.remove_earlier_job().transpose())?;
            self.enter(&self.known_entries()?).map(Some)
        })
    }

    fn shows_earlier_job(&self, known: &[PathBuf]) -> bool {
        let Self { rank, trace, .. } = *self;
        restarts_so_far(rank, trace, known).is_none() && has_earlier_job(rank, trace, known)
    }

    /// `None` while it goes on.
    fn remove_earlier_job(&self) -> Result<Option<()>, Error> {
        let Self { rank, trace, .. } = *self;
        let known = self.known_entries()?;
        // Another rank may have had its turn before.
        if !self.shows_earlier_job(&known) {
            Ok(Some(()))
        } else if !goes_on(rank, trace, &known) {
            // Listed again, for what its last ranks have left as they went.
            let old = entries_of_earlier_job(rank, &self.known_entries()?);
            self.remove(self.replaceable(old)?).map(Some)
        } else if self.since.elapsed() < LONGEST_WAIT {
            Ok(None)
        } else {
            Err(Error::TraceInUse(trace.to_owned()))
        }
    }

    fn known_entries(&self) -> Result<Vec<PathBuf>, Error> {
        let Self { trace, replace, .. } = *self;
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
        Ok(all.into_iter().filter(is_known).collect())
    }

    /// Takes this rank's place, and removes what other jobs and single runs have left.
    fn enter(&self, known: &[PathBuf]) -> Result<Seat, Error> {
        let restarts = restarts_so_far(self.rank, self.trace, known).unwrap_or(self.rank.restarts);
        let rank = Rank { restarts, ..*self.rank };
        let (trace, own) = (self.trace, name_of(&rank));
        let job_of = |path: &PathBuf| RankName::of(path).map(|it| it.job).or(job_of_marker(path));
        let has_peer = known.iter().any(|it| RankName::of(it).is_some_and(|it| it.job == own.job));
        let is_older = |path: &&PathBuf| match job_of(path) {
            Some(job) => job != own.job,
            None => !(has_peer && is_addition(path)),
        };
        let mut older = self.replaceable(known.iter().filter(is_older).cloned().collect())?;
        // First, so that peers never find only the user's own files here.
        let live = self.hold(own.live_marker(trace))?;
        let live = live.ok_or_else(|| Error::TraceInUse(trace.to_owned()))?;
        // Each rank begins elsewhere, and so finds most of the work done.
        let start = (own.rank as usize).checked_rem(older.len());
        older.rotate_left(start.unwrap_or(0));
        self.remove(older)?;
        std::fs::create_dir_all(own.folder(trace)).map_err(unwritable(trace))?;
        _ = claim_of_agent(&rank, trace).map(|claim| Marker::take(&claim));
        Ok(Seat { trace: trace.to_owned(), rank, since: Instant::now(), live })
    }

    /// `None` if it is taken.
    fn hold(&self, path: PathBuf) -> Result<Option<Held>, Error> {
        match Held::take(path) {
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => Ok(None),
            held => held.map(Some).map_err(unwritable(self.trace)),
        }
    }

    /// Gives the entries back unless they must stay.
    fn replaceable(&self, older: Vec<PathBuf>) -> Result<Vec<PathBuf>, Error> {
        let is_in_use = |entry: &PathBuf| match RankName::of_live_marker(entry) {
            Some(_) => Marker::is_held(entry),
            None => is_being_written(entry),
        };
        let trace = self.trace.to_owned();
        match self.replace {
            Replace::Nothing if !older.is_empty() => Err(Error::TraceExists(trace)),
            _ if older.iter().any(is_in_use) => Err(Error::TraceInUse(trace)),
            Replace::FalseStart if !are_of_false_start(&older) => Err(Error::TraceExists(trace)),
            _ => Ok(older),
        }
    }

    fn remove(&self, older: Vec<PathBuf>) -> Result<(), Error> {
        remove_replaced(files_of(&older)).map_err(unwritable(self.trace))?;
        let folders = older.iter().filter(|it| RankName::of(it).is_some());
        folders.for_each(|folder| _ = std::fs::remove_dir(folder));
        Ok(())
    }
}

/// Those in the ranks' folders first.
fn files_of(entries: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    let (folders, files): (Vec<_>, Vec<_>) =
        entries.iter().partition(|it| RankName::of(it).is_some());
    folders.into_iter().flat_map(|it| files_of_rank(it)).chain(files.into_iter().cloned())
}

fn are_of_false_start(entries: &[PathBuf]) -> bool {
    files_of(entries).all(|file| is_of_false_start(&file))
}
