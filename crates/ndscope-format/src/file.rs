//! One process's file: its header, and the chunks that it hands to threads.

use crate::clock::{Clock, Sync, monotonic_ns};
use crate::layout::{self, chunk, halves, header};
use crate::linux::{self, Mapping};
use crate::records::{Process, Stop};
use crate::session::Session;
use crate::wire::{Encoder, Field};
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{LazyLock, Mutex};

static ZEROS: LazyLock<Vec<u8>> = LazyLock::new(|| vec![0; chunk::MAX_BYTES]);

/// No descriptor stays open, because programs count, close and reuse descriptors. The file is
/// opened again for each chunk.
pub struct ProcessFile {
    pub session: &'static Session,
    pub clock: Clock,
    path: PathBuf,
    /// The header and the file's inode, or why there is no file.
    created: Result<(Mapping, u64), Stop>,
    growing: Mutex<()>,
    stopped: AtomicBool,
    threads: AtomicU32,
}

impl ProcessFile {
    /// If the file cannot be created, the result only counts the records that are lost.
    pub fn create(session: &'static Session, clock: Clock, process: &Process<'_>) -> Self {
        let plain = |&byte: &u8| if byte.is_ascii_alphanumeric() { byte as char } else { '_' };
        let host: String = process.host.iter().map(plain).collect();
        let suffix = RandomState::new().hash_one(clock.ticks()) as u32;
        let name = format!("{host}-{}-{suffix:08x}.{}", process.pid, layout::EXTENSION);
        let path = session.folder().join(name);
        let created = create_header(session, clock, &path, process);
        let stopped = AtomicBool::new(created.is_err());
        let (growing, threads) = Default::default();
        Self { session, clock, path, created, growing, stopped, threads }
    }

    pub fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    fn header(&self) -> Option<&Mapping> {
        self.created.as_ref().ok().map(|(header, _)| header)
    }

    pub(crate) fn next_thread_number(&self) -> u32 {
        self.threads.fetch_add(1, Relaxed)
    }

    /// Notes that the process was alive now, which also keeps the ticks' rate exact.
    pub fn note_time(&self) {
        if let (Some(header), Ok(_only_writer)) = (self.header(), self.growing.try_lock()) {
            store_late_sync(header, self.clock.sync());
        }
    }

    /// The monotonic clock at the file's first sync point.
    pub fn origin_ns(&self) -> u64 {
        self.header().map_or(0, |header| header.word(header::FIRST_SYNC + 1).load(Relaxed))
    }

    /// Notes that the process has reached OpenCL or CUDA.
    pub fn note_api(&self) {
        self.header().inspect(|header| header.word(header::ONLY_ANNOTATES).store(0, Relaxed));
    }

    /// Lets readers tell which ranks are missing.
    pub fn note_ranks(&self, ranks: u32) {
        self.header().inspect(|header| header.word(header::RANKS).store(ranks.into(), Relaxed));
    }

    /// Spares readers the search for PTX in files that have none.
    pub fn note_ptx(&self) {
        self.header().inspect(|header| header.word(header::HAS_PTX).store(1, Relaxed));
    }

    /// Notes that the file holds the CUDA work that had finished at `at_ns`.
    pub fn note_collected(&self, at_ns: u64) {
        self.note_time();
        if let Some(header) = self.header() {
            header.word(header::COLLECTED_NS).store(at_ns, Release);
        }
    }

    pub fn note_exit(&self, status: u8) {
        self.note_time();
        if let Some(header) = self.header() {
            header.word(header::EXIT).store(header::EXITED | u64::from(status), Relaxed);
        }
    }

    /// Counts a lost record. `reason` is kept only if nothing was lost before.
    pub fn count_dropped(&self, reason: Stop) {
        match &self.created {
            Ok((header, _)) => {
                if header.word(header::DROPPED).fetch_add(1, Relaxed) == 0 {
                    _ = header.word(header::STOP).compare_exchange(
                        0,
                        reason as u64,
                        Relaxed,
                        Relaxed,
                    );
                }
            }
            Err(reason) => self.session.count_dropped(*reason),
        }
    }

    /// A new chunk of `wanted` bytes, or of `least` if that is all there is room for. After one
    /// refusal there are no more, so that a recording has an end and no gaps.
    pub(crate) fn chunk(
        &self,
        thread: u64,
        least: usize,
        wanted: usize,
    ) -> Option<(Mapping, Sync)> {
        let (header, inode) = self.created.as_ref().ok().filter(|_| !self.stopped.load(Relaxed))?;
        // A handler that never returns would keep the lock from every other thread.
        let _no_handlers = linux::BlockedSignals::all();
        let _one_at_a_time = self.growing.lock().ok()?;
        let offset = header.word(header::END).load(Relaxed);
        let grow = |file| self.grow(&file, *inode, offset, least, wanted);
        let open = || linux::open(&self.path, false);
        let mapping = linux::uncancelled(|| match open() {
            Err(error) if linux::is_lack_of_descriptors(&error) => {
                linux::with_own_descriptors(|| grow(open()?)).unwrap_or(Err(error.into()))
            }
            file => grow(file?),
        });
        let mapping = mapping
            .inspect_err(|&reason| {
                self.stopped.store(true, Relaxed);
                header.word(header::STOP).store(reason as u64, Relaxed);
                header.word(header::STOPPED_NS).store(monotonic_ns(), Relaxed);
            })
            .ok()?;
        mapping.keep_from_children();

        let sync = self.clock.sync();
        let words =
            [halves(chunk::MAGIC_VALUE, mapping.size() as u32), thread, sync.ticks, sync.ns];
        let checksum = layout::checksum(words.map(u64::to_le_bytes).as_flattened());
        for (index, value) in words.into_iter().chain([checksum]).enumerate() {
            mapping.word(index).store(value, Relaxed);
        }
        store_late_sync(header, sync);
        header.word(header::END).store(offset + mapping.size() as u64, Release);
        Some((mapping, sync))
    }

    fn grow(
        &self,
        file: &File,
        inode: u64,
        offset: u64,
        least: usize,
        wanted: usize,
    ) -> Result<Mapping, Stop> {
        if file.metadata()?.ino() != inode {
            return Err(Stop::CannotWrite);
        }
        let map = |size: usize| {
            let size = size.next_multiple_of(linux::page_size());
            self.session.grow(file, offset, size as u64)?;
            // Pages that `write` brings into the cache come in large pieces, and then cost a
            // quarter of what they would through faults.
            file.write_all_at(&ZEROS[..size], offset)?;
            Ok(Mapping::new(file, offset, size)?)
        };
        map(wanted.max(least)).or_else(|_: Stop| map(least))
    }
}

fn create_header(
    session: &Session,
    clock: Clock,
    path: &Path,
    process: &Process<'_>,
) -> Result<(Mapping, u64), Stop> {
    let first_sync = clock.sync();
    let size = header::BYTES.next_multiple_of(linux::page_size());
    let file = linux::open(path, true)?;
    // The mapping keeps the lock after the descriptor is closed, until the process ends or execs.
    let locked = file.try_lock().is_ok();
    let header = session
        .grow(&file, 0, size as u64)
        .and_then(|()| Ok(Mapping::new(&file, 0, size)?))
        .inspect_err(|_| _ = std::fs::remove_file(path))?;
    header.keep_from_children();

    let mut fields = [0; header::BYTES - header::PROCESS_OFFSET];
    let mut process = process.clone();
    // A long command line loses its last arguments, and then the program's path, to fit the page.
    loop {
        let mut encoder = Encoder::new(&mut fields);
        process.encode(&mut encoder);
        if encoder.position() <= fields.len() {
            break;
        }
        if process.arguments.pop().is_none() {
            process.program = &process.program[process.program.len() / 2..];
        }
    }
    for (index, word) in fields.as_chunks().0.iter().enumerate() {
        header.word(header::WORDS + index).store(u64::from_le_bytes(*word), Relaxed);
    }
    for (index, value) in [
        (header::VERSION, layout::MAJOR_VERSION | layout::MINOR_VERSION << 32),
        (header::FIRST_CHUNK, size as u64),
        (header::END, size as u64),
        (header::FIRST_SYNC, first_sync.ticks),
        (header::FIRST_SYNC + 1, first_sync.ns),
        (header::LOCKED, locked.into()),
        (header::ONLY_ANNOTATES, 1),
    ] {
        header.word(index).store(value, Relaxed);
    }
    store_late_sync(&header, clock.sync());
    header.word(header::MAGIC).store(header::MAGIC_VALUE, Release);
    Ok((header, file.metadata()?.ino()))
}

/// Writes the spare pair and then switches to it, so that a kill never leaves half a pair.
fn store_late_sync(header: &Mapping, sync: Sync) {
    let choice = header.word(header::LATE_SYNC_CHOICE);
    let spare = (choice.load(Relaxed) ^ 1) & 1;
    let pair = header::LATE_SYNCS + 2 * spare as usize;
    header.word(pair).store(sync.ticks, Relaxed);
    header.word(pair + 1).store(sync.ns, Relaxed);
    choice.store(spare, Release);
}
