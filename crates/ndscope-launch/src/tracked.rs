//! Watches the processes that have a file in the trace, to name their endings.

use crate::linux::process::{self, Handle};
use crate::linux::procfs;
use crate::sampler::Sampler;
use ndscope_format::clock::monotonic_ns;
use ndscope_model::{Exit, Status};
use ndscope_trace::{ProcessFile, process_files};
use std::collections::{HashMap, HashSet};
use std::os::fd::{AsFd, BorrowedFd};
use std::path::{Path, PathBuf};

/// A pid and the kernel's start time.
pub type Key = (u32, u64);

pub struct Tracked {
    folder: PathBuf,
    run: u64,
    /// Every file of this run.
    pub files: HashSet<PathBuf>,
    /// The processes whose use of a device is recorded.
    pub known: HashSet<Key>,
    /// Those that have a file for NVTX's sake alone, so far.
    pub annotating: HashSet<Key>,
    alive: HashMap<Key, Alive>,
    pub exits: Vec<Exit>,
    pub timed_out: bool,
    pub sampler: Sampler,
}

struct Alive {
    file: ProcessFile,
    handle: Option<Handle>,
    seen_after_exec: bool,
    /// The name that it was last seen to have while it wrote its file.
    own_name: Option<String>,
}

impl Tracked {
    pub fn new(folder: &Path, session_file: &Path, run: u64) -> Self {
        let (files, known, annotating, alive, exits) = Default::default();
        Self {
            folder: folder.to_owned(),
            run,
            files,
            known,
            annotating,
            alive,
            exits,
            timed_out: false,
            sampler: Sampler::new(session_file),
        }
    }

    pub fn find_new_files(&mut self) {
        let living = self.alive.keys().filter(|key| self.annotating.contains(key));
        living.copied().collect::<Vec<_>>().into_iter().for_each(|key| self.promote(key));
        for path in process_files(&self.folder) {
            if self.files.contains(&path) {
                continue;
            }
            let Some(file) =
                ProcessFile::open(&path).ok().filter(|file| file.identity.run == self.run)
            else {
                continue;
            };
            let key = (file.identity.pid, file.identity.birth);
            // Opened first, so that the handle belongs to the process whose birth is checked.
            let handle = Handle::open(key.0);
            let is_alive = procfs::stat(key.0).is_some_and(|stat| stat.birth == key.1);
            if file.only_annotates() { &mut self.annotating } else { &mut self.known }.insert(key);
            if is_alive {
                self.sampler.watch(key, &path);
                self.alive
                    .insert(key, Alive { file, handle, seen_after_exec: false, own_name: None });
            }
            self.files.insert(path);
        }
    }

    fn promote(&mut self, key: Key) {
        if self.alive.get(&key).is_some_and(|alive| !alive.file.only_annotates()) {
            self.annotating.remove(&key);
            self.known.insert(key);
        }
    }

    /// Also those whose header is not written yet.
    pub fn count_files(&self) -> usize {
        process_files(&self.folder).count()
    }

    pub fn handles(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        self.alive.values().filter_map(|alive| Some(alive.handle.as_ref()?.0.as_fd()))
    }

    /// Notes the processes that have ended or replaced their program.
    pub fn check(&mut self) {
        let mut ended = Vec::new();
        for (&(pid, birth), alive) in &mut self.alive {
            let stat = || procfs::stat(pid).filter(|stat| stat.birth == birth);
            let has_ended = || stat().is_none_or(|stat| stat.zombie_status.is_some());
            if !alive.handle.as_ref().map_or_else(has_ended, Handle::has_ended) {
                let name = stat().map(|stat| stat.name);
                match alive.file.is_being_written() {
                    // Linux may drop the lock a moment after `exec` has changed the name.
                    Some(true) if procfs::program(pid).as_deref() == Some(alive.file.program()) => {
                        alive.own_name = name;
                    }
                    // An ending process loses its program before its lock.
                    Some(false) => alive.seen_after_exec |= procfs::program(pid).is_some(),
                    _ => {}
                }
                continue;
            }
            let zombie = stat();
            let status =
                zombie.as_ref().and_then(|zombie| zombie.zombie_status).map(process::status);
            let status = status.or_else(|| alive.handle.as_ref()?.status());
            ended.push(((pid, birth), status, zombie.map(|zombie| zombie.name)));
        }
        ended.into_iter().for_each(|(key, status, name)| self.note_end(key, status, name));
    }

    pub fn note_end(
        &mut self,
        (pid, birth): Key,
        status: Option<Status>,
        last_name: Option<String>,
    ) {
        self.promote((pid, birth));
        if let Some(Alive { seen_after_exec, own_name, .. }) = self.alive.remove(&(pid, birth)) {
            let (end_ns, timed_out) = (monotonic_ns(), self.timed_out);
            self.exits.push(Exit {
                pid,
                birth,
                end_ns,
                status,
                last_name: last_name.filter(|name| Some(name) != own_name.as_ref()),
                seen_after_exec,
                timed_out,
            });
        }
    }
}
