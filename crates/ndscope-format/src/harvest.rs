//! The folder through which the library hands many launches to the tool. As with
//! [one launch](crate::capture), both sides come from one binary.
//!
//! The library counts launches in files that all processes share, fills an attempt's folder, and
//! then leaves a notice. The tool removes both, and the program waits while too many are there.
//!
//! For the debugger, the notice comes as soon as the inputs are saved, and the launch waits until
//! the tool has removed it.

use crate::capture::ATTEMPT_PREFIX;
use crate::linux::{self, Mapping};
use crate::xxh64::Xxh64;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// Finished launches may wait for the tool until there are this many, or this much of their memory.
pub const BACKLOG_LAUNCHES: usize = 16;
pub const BACKLOG_BYTES: u64 = 512 << 20;

const TRACE: &str = "trace";
const NOTICES: &str = "notices";
const COUNTERS: &str = "counters";
const BUILDS: &str = "builds";
/// The tool holds its lock for as long as it takes launches.
const LOCK: &str = "lock";
const OF_NAME: &str = "name-";
const WORD_BYTES: usize = size_of::<u64>();
/// A counter's file has its count, a word that says whether it is passed over, and then its name.
const COUNTER_BYTES: usize = 2 * WORD_BYTES;

pub struct Exchange(PathBuf);

/// Says that the library has done with an attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Notice {
    /// Among the attempts of all processes.
    pub order: u64,
    /// Of the launch's memory.
    pub bytes: u64,
}

/// A number that every process of the run sees, and that outlasts their crash.
pub struct Counter(Mapping);

/// What a [`Counter`] came to.
pub struct Count {
    pub name: Vec<u8>,
    /// It is of one distinct kernel, and not of all that have the name.
    pub is_distinct: bool,
    pub launches: u64,
}

fn names_in(folder: &Path) -> impl Iterator<Item = String> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|it| it.file_name().into_string().ok())
}

impl Exchange {
    pub fn at(folder: PathBuf) -> Self {
        Self(folder)
    }

    /// `None` for a trace that lies elsewhere, as on a full disk.
    pub fn around(trace: &Path) -> Option<Self> {
        trace.parent().filter(|_| trace.ends_with(TRACE)).map(|it| Self(it.to_owned()))
    }

    /// Makes the folders. The tool counts as present until the file is closed or removed.
    pub fn open(&self) -> io::Result<File> {
        let folders = [NOTICES, COUNTERS, BUILDS];
        folders.iter().try_for_each(|it| fs::create_dir_all(self.0.join(it)))?;
        let lock = linux::open(&self.0.join(LOCK), true)?;
        // Some file systems have no locks.
        _ = lock.try_lock();
        Ok(lock)
    }

    pub fn is_attended(&self) -> bool {
        match linux::open(&self.0.join(LOCK), false) {
            Ok(lock) => lock.try_lock_shared().is_err(),
            Err(error) => error.kind() != io::ErrorKind::NotFound,
        }
    }

    pub fn folder(&self) -> &Path {
        &self.0
    }

    pub fn trace(&self) -> PathBuf {
        self.0.join(TRACE)
    }

    pub fn attempt(&self, order: u64) -> PathBuf {
        self.0.join(format!("{ATTEMPT_PREFIX}{order}"))
    }

    /// The orders of all that are there, finished or not.
    pub fn attempts(&self) -> Vec<u64> {
        names_in(&self.0).filter_map(|it| it.strip_prefix(ATTEMPT_PREFIX)?.parse().ok()).collect()
    }

    /// An empty file, whose name says it all.
    pub fn notice(&self, Notice { order, bytes }: Notice) -> PathBuf {
        self.0.join(format!("{NOTICES}/{order}-{bytes}"))
    }

    pub fn notices(&self) -> Vec<Notice> {
        let parse = |name: String| {
            let (order, bytes) = name.split_once('-')?;
            Some(Notice { order: order.parse().ok()?, bytes: bytes.parse().ok()? })
        };
        names_in(&self.0.join(NOTICES)).filter_map(parse).collect()
    }

    pub fn is_full(&self) -> bool {
        let notices = self.notices();
        notices.len() >= BACKLOG_LAUNCHES
            || notices.iter().map(|it| it.bytes).sum::<u64>() >= BACKLOG_BYTES
    }

    /// Where launches are held, it gets a file with each distinct [`Build`](crate::capture::Build).
    pub fn builds(&self) -> PathBuf {
        self.0.join(BUILDS)
    }

    /// Says whether a distinct kernel that has been counted is to run unseen from now on.
    pub fn set_passed_over(&self, identity: u64, is_passed_over: bool) -> io::Result<()> {
        let file = linux::open(&self.0.join(format!("{COUNTERS}/{identity:x}")), false)?;
        file.write_all_at(&u64::from(is_passed_over).to_le_bytes(), WORD_BYTES as u64)
    }

    /// Of the launches of one distinct kernel, or without its `identity`, of all that have `name`.
    pub fn counter(&self, name: &[u8], identity: Option<u64>) -> io::Result<Counter> {
        let file = match identity {
            Some(identity) => format!("{identity:x}"),
            None => format!("{OF_NAME}{:x}", Xxh64::of(name)),
        };
        let path = self.0.join(COUNTERS).join(file);
        let file = linux::open(&path, true).or_else(|_| linux::open(&path, false))?;
        // Every process does the same, so it does not matter which comes first.
        linux::allocate(&file, 0, (COUNTER_BYTES + name.len()) as u64)?;
        file.write_all_at(name, COUNTER_BYTES as u64)?;
        Mapping::new(&file, 0, COUNTER_BYTES).map(Counter)
    }

    pub fn counts(&self) -> Vec<Count> {
        let folder = self.0.join(COUNTERS);
        let count = |file: String| {
            let bytes = fs::read(folder.join(&file)).ok()?;
            let (launches, name) = (bytes.first_chunk()?, bytes.get(COUNTER_BYTES..)?);
            let (is_distinct, launches) =
                (!file.starts_with(OF_NAME), u64::from_le_bytes(*launches));
            Some(Count { name: name.to_vec(), is_distinct, launches })
        };
        names_in(&folder).filter_map(count).collect()
    }
}

impl Counter {
    pub fn launches(&self) -> &AtomicU64 {
        self.0.word(0)
    }

    pub fn is_passed_over(&self) -> bool {
        self.0.word(1).load(Relaxed) != 0
    }
}
