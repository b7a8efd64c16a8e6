//! One rank's `ndscope run` in a job. Ranks exchange nothing but names in the trace's folder.

mod claims;
mod joining;
mod leaving;
mod repeats;
mod restarts;

pub use leaving::{Duty, Roll};

use crate::linux::signals::Termination;
use crate::{Destination, Error, host_name};
use ndscope_format::ranks::Rank;
use ndscope_format::xxh64::Xxh64;
use ndscope_trace::job::{Marker, RankName};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

/// A rank's place in its job's trace.
pub struct Seat {
    trace: PathBuf,
    rank: Rank,
    since: Instant,
    /// Says that the rank is running.
    live: Held,
}

/// A marker whose file goes when it is dropped.
struct Held {
    path: PathBuf,
    marker: Marker,
}

impl Held {
    fn take(path: PathBuf) -> std::io::Result<Self> {
        Marker::take(&path).map(|marker| Self { path, marker })
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        _ = std::fs::remove_file(&self.path);
    }
}

fn name_of(rank: &Rank) -> RankName {
    RankName { job: rank.job, restarts: rank.restarts, rank: rank.number }
}

impl Seat {
    /// This process's rank, if a launcher has started it beside others.
    pub fn wanted() -> Option<Rank> {
        Rank::of_this_process().filter(Rank::has_peers)
    }

    pub fn take(rank: Rank, destination: &Destination, program: &OsStr) -> Result<Self, Error> {
        joining::join(&rank, destination, program)
    }

    pub fn trace(&self) -> &Path {
        &self.trace
    }

    /// Where this rank's run goes.
    pub fn destination(&self) -> Destination {
        Self::destination_in(&self.trace, &self.rank)
    }

    pub fn destination_in(trace: &Path, rank: &Rank) -> Destination {
        Destination::Folder(name_of(rank).folder(trace))
    }

    /// One rank of each host gets this: samples are of whole GPUs, and CUPTI allows one sampler.
    /// With `waits`, the others return once that rank has dropped it.
    pub fn claim_sampling(&self, waits: bool) -> Option<Marker> {
        let task = format!("gpus-{:016x}", Xxh64::of(host_name().as_bytes()));
        let path = name_of(&self.rank).claim(&self.trace, &task);
        let claim = Marker::take(&path).ok();
        if claim.is_none() && waits {
            poll(|| (!Marker::is_held(&path)).then_some(()));
        }
        claim
    }

    /// Keeps the rank known as running. Its thread must start after the recording has, which
    /// blocks the signals.
    pub fn during<T>(&self, work: impl FnOnce() -> T) -> T {
        Termination::put_off();
        renewing([&self.live.marker], work)
    }
}

fn renewing<'a, T>(markers: impl IntoIterator<Item = &'a Marker>, work: impl FnOnce() -> T) -> T {
    let markers = Vec::from_iter(markers);
    std::thread::scope(|scope| {
        let (_done, until_done) = mpsc::channel::<()>();
        let renew = move || {
            while until_done.recv_timeout(Marker::RENEWAL) == Err(RecvTimeoutError::Timeout) {
                markers.iter().for_each(|it| it.renew());
            }
        };
        // Without the thread, only hosts that do not see the lock are misled.
        _ = std::thread::Builder::new().spawn_scoped(scope, renew);
        work()
    })
}

/// Asks ever more rarely, since all ranks of a large job may be asking.
fn poll<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let mut pause = Duration::from_millis(10);
    loop {
        if let Some(result) = attempt() {
            return result;
        }
        std::thread::sleep(pause);
        pause = (pause * 3 / 2).min(Duration::from_millis(250));
    }
}
