//! Reads calls from a trace while it is being written, for `run --log-calls`.

use crate::stream::Stream;
use crate::{ProcessFile, process_files};
use ndscope_model::{Call, Failure, Fold};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// A call that has lasted this long is shown before it returns, in case it never does.
const SLOW_CALL_NS: u64 = 200_000_000;

pub enum CallLine<'a> {
    Returned {
        pid: u32,
        call: &'a Call<'a>,
    },
    /// Follows the line of the call.
    Failed(&'a Failure),
    Open {
        pid: u32,
        thread: u32,
        start_ns: u64,
        described: String,
    },
}

pub struct Follower {
    folder: PathBuf,
    known: HashSet<PathBuf>,
    streams: Vec<Stream>,
}

struct Lines<'a> {
    pid: u32,
    show: &'a mut dyn FnMut(CallLine<'_>),
}

impl Fold for Lines<'_> {
    fn call(&mut self, call: &Call<'_>) {
        (self.show)(CallLine::Returned { pid: self.pid, call });
    }

    fn failure(&mut self, failure: &Failure) {
        (self.show)(CallLine::Failed(failure));
    }
}

impl Follower {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), known: HashSet::new(), streams: Vec::new() }
    }

    /// Shows what is new. With `is_last`, every call that is still open is shown too.
    pub fn poll(&mut self, is_last: bool, show: &mut dyn FnMut(CallLine<'_>)) {
        for path in process_files(&self.folder) {
            if !self.known.contains(&path)
                && let Ok(file) = ProcessFile::open(&path)
            {
                self.known.insert(path);
                self.streams.push(Stream::new(file));
            }
        }
        self.streams.retain_mut(|stream| {
            let pid = stream.file.identity.pid;
            let has_ended = is_last || stream.file.is_being_written() == Some(false);
            let now = ndscope_format::clock::monotonic_ns();
            stream.read(&mut Lines { pid, show });
            let started_before =
                if has_ended { u64::MAX } else { now.saturating_sub(SLOW_CALL_NS) };
            let (interpreter, threads) = stream.threads();
            for thread in threads {
                for (start_ns, described) in interpreter.newly_slow_calls(thread, started_before) {
                    show(CallLine::Open { pid, thread: thread.id, start_ns, described });
                }
            }
            !has_ended
        });
    }
}
