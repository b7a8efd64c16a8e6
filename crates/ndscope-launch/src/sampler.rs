//! Measures each recorded thread's CPU use from outside the program, on a thread of its own. Under
//! `--counters`, it also measures each process's memory.

use crate::linux::procfs::ThreadClock;
use crate::linux::{self, procfs};
use crate::memory_use::MemoryWatch;
use crate::tracked::Key;
use ndscope_format::clock::monotonic_ns;
use ndscope_format::records::Record;
use ndscope_format::samples::{self, CpuUse, ThreadName};
use ndscope_format::session::Session;
use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

const SHORTEST_PERIOD: Duration = Duration::from_millis(10);
/// With many threads, looking takes at most one part in this many of a core.
const PAUSE_FOR_EACH_LOOK: u32 = 100;
const SAVE_PERIOD_NS: u64 = 200_000_000;
/// Clocks stay open between looks, with at most one in this many of the descriptors allowed.
const DESCRIPTORS_FOR_EACH_CLOCK: u64 = 4;
/// Threads name themselves just after they start, and rarely later.
const LOOKS_FOR_NAME: u32 = 4;

/// With the path for its samples.
type NewProcess = (Key, PathBuf);

/// Saves the last samples when it is dropped.
pub struct Sampler {
    session_file: PathBuf,
    pub watches_memory: bool,
    /// Started with the first process.
    running: Option<(Sender<NewProcess>, JoinHandle<()>)>,
}

impl Sampler {
    pub fn new(session_file: &Path) -> Self {
        Self { session_file: session_file.to_owned(), watches_memory: false, running: None }
    }

    /// `file` is the process's own, and replaces one that it had before `exec`.
    pub fn watch(&mut self, key: Key, file: &Path) {
        if self.running.is_none() {
            let (sender, receiver) = mpsc::channel();
            let (session_file, watches_memory) = (self.session_file.clone(), self.watches_memory);
            let work = move || {
                _ = Session::open(&session_file).map(|it| sample(&it, &receiver, watches_memory));
            };
            self.running = std::thread::Builder::new().spawn(work).ok().map(|it| (sender, it));
        }
        if let Some((sender, _)) = &self.running {
            _ = sender.send((key, file.with_extension(samples::EXTENSION)));
        }
    }
}

impl Drop for Sampler {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.running.take() {
            drop(sender);
            _ = thread.join();
        }
    }
}

fn sample(session: &Session, new: &mpsc::Receiver<NewProcess>, watches_memory: bool) {
    let (mut watched, mut due) = (HashMap::<Key, Watched>::new(), Instant::now());
    loop {
        match new.recv_timeout(due.saturating_duration_since(Instant::now())) {
            Ok((key, path)) => {
                let memory = MemoryWatch::new(session.settings.window.clone());
                let mut process = Watched::new(path, watches_memory.then_some(memory));
                process.look(key, &mut 0);
                watched.insert(key, process).map(|mut before_exec| before_exec.save(session));
            }
            Err(RecvTimeoutError::Timeout) => {
                let started = linux::thread_cpu_time();
                let mut spare = linux::descriptor_limit() / DESCRIPTORS_FOR_EACH_CLOCK;
                watched.retain(|&key, process| {
                    let is_alive = process.look(key, &mut spare);
                    let is_due = process.looked_ns - process.saved_ns >= SAVE_PERIOD_NS;
                    let is_full = (is_due || !is_alive) && process.save(session).is_none();
                    is_alive && !is_full
                });
                let cost = linux::thread_cpu_time().saturating_sub(started);
                due = Instant::now() + SHORTEST_PERIOD.max(cost * PAUSE_FOR_EACH_LOOK);
            }
            Err(RecvTimeoutError::Disconnected) => {
                return watched.values_mut().for_each(|process| _ = process.save(session));
            }
        }
    }
}

#[derive(Default)]
struct Watched {
    path: PathBuf,
    threads: HashMap<u32, Thread>,
    memory: Option<MemoryWatch>,
    unsaved: Vec<u8>,
    looked_ns: u64,
    /// The time of the last record.
    written_ns: u64,
    saved_ns: u64,
}

#[derive(Default)]
struct Thread {
    clock: Option<ThreadClock>,
    used_us: u64,
    name: Vec<u8>,
    /// The looks at which it had run.
    looks: u32,
}

impl Watched {
    fn new(path: PathBuf, memory: Option<MemoryWatch>) -> Self {
        Self { path, memory, saved_ns: monotonic_ns(), ..Self::default() }
    }

    fn append<'a>(&mut self, at_ns: u64, record: &impl Record<'a>) {
        let elapsed_ns = at_ns - std::mem::replace(&mut self.written_ns, at_ns);
        samples::append(&mut self.unsaved, elapsed_ns, record);
    }

    /// False once the process has ended. The first look only notes the times so far.
    /// `spare` counts the clocks that may yet stay open.
    fn look(&mut self, (pid, birth): Key, spare: &mut u64) -> bool {
        let now = monotonic_ns();
        let before_ns = std::mem::replace(&mut self.looked_ns, now);
        let Some(stat) = procfs::stat(pid).filter(|stat| stat.birth == birth) else { return false };
        let due = self.memory.as_mut().map(|memory| memory.look(now, &stat));
        due.into_iter().flatten().flatten().for_each(|(at_ns, it)| self.append(at_ns, &it));
        let (mut known, mut used) = (std::mem::take(&mut self.threads), Vec::new());
        for id in procfs::threads(pid) {
            let thread = self.threads.entry(id).or_insert(known.remove(&id).unwrap_or_default());
            let clock = thread.clock.take().or_else(|| ThreadClock::open(pid, id));
            let Some(total_us) = clock.as_ref().and_then(ThreadClock::microseconds) else {
                continue;
            };
            if let Some(left) = spare.checked_sub(1) {
                (thread.clock, *spare) = (clock, left);
            }
            let more_us = total_us.saturating_sub(std::mem::replace(&mut thread.used_us, total_us));
            if more_us == 0 || before_ns == 0 {
                continue;
            }
            used.extend([id.into(), more_us]);
            thread.looks += 1;
            if (thread.looks <= LOOKS_FOR_NAME || thread.looks.is_power_of_two())
                && let Some(name) = procfs::thread_name(pid, id).filter(|it| *it != thread.name)
            {
                samples::append(&mut self.unsaved, 0, &ThreadName { thread: id, name: &name });
                thread.name = name;
            }
        }
        if !used.is_empty() {
            self.append(now, &CpuUse { length_us: (now - before_ns) / 1000, used });
        }
        true
    }

    /// `None` if there is no more room. The process's own recording then says why.
    fn save(&mut self, session: &Session) -> Option<()> {
        self.saved_ns = self.looked_ns;
        if let Some((at_ns, quiet)) = self.memory.as_mut().and_then(MemoryWatch::quiet_stretch) {
            self.append(at_ns, &quiet);
        }
        if self.unsaved.is_empty() {
            return Some(());
        }
        let mut file = std::fs::File::options().create(true).append(true).open(&self.path).ok()?;
        if file.metadata().ok()?.len() == 0 {
            self.unsaved.splice(..0, *samples::MAGIC);
        }
        let bytes = std::mem::take(&mut self.unsaved);
        session.take_room(&file, bytes.len() as u64).ok()?;
        file.write_all(&bytes).ok()
    }
}
