//! One process's file: its header, and where its chunks are.

use crate::{Error, text};
use ndscope_format::clock::Sync;
use ndscope_format::layout::{self, ALIGNMENT, chunk, header, word};
use ndscope_format::records::{self, Stop};
use ndscope_format::wire::{Decoder, Field};
use ndscope_model::Process;
use std::fs::{File, TryLockError};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

/// What tells a process apart from all others.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Identity {
    pub run: u64,
    pub host: String,
    pub pid: u32,
    pub birth: u64,
}

pub struct ProcessFile {
    pub path: PathBuf,
    pub identity: Identity,
    pub(crate) file: File,
    pub(crate) header: Box<[u8; header::BYTES]>,
    pub(crate) short_name: String,
    /// The process as far as the header tells.
    pub(crate) process: Process,
    /// Its host's wall clock minus the monotonic clock.
    pub(crate) wall_clock_offset_ns: i64,
    /// Added to every moment that is read, to put it on the trace's clock.
    pub(crate) shift_ns: u64,
}

#[derive(Clone, Copy)]
pub(crate) struct Chunk {
    pub offset: u64,
    pub size: usize,
    pub thread_number: u32,
    pub thread_id: u32,
    pub sync: Sync,
}

/// Reads as much as there is. An I/O error counts as the end, and so as damage.
pub(crate) fn read_up_to(file: &File, offset: u64, buffer: &mut [u8]) -> usize {
    let mut filled = 0;
    while filled < buffer.len() {
        match file.read_at(&mut buffer[filled..], offset.saturating_add(filled as u64)) {
            Err(error) if error.kind() == std::io::ErrorKind::Interrupted => {}
            Ok(0) | Err(_) => break,
            Ok(read) => filled += read,
        }
    }
    filled
}

/// Whether a living process holds its lock on `file`.
pub(crate) fn is_locked(file: &File) -> bool {
    let attempt = file.try_lock_shared();
    _ = file.unlock();
    matches!(attempt, Err(TryLockError::WouldBlock))
}

/// Whether a process or a run holds its lock on this file of a trace.
pub fn is_being_written(path: &Path) -> bool {
    // Opening a pipe could block.
    path.is_file() && File::open(path).is_ok_and(|file| is_locked(&file))
}

pub(crate) fn header_checksum(header: &[u8; header::BYTES]) -> u64 {
    let mut copy = *header;
    copy[8 * header::CHECKSUM..][..8].fill(0);
    layout::checksum(&copy)
}

impl ProcessFile {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let file = File::open(path).map_err(Error::unreadable(path))?;
        let damaged =
            |problem: &str| Error::Damaged { path: path.to_owned(), problem: problem.into() };
        let mut header = Box::new([0; header::BYTES]);
        let length = read_up_to(&file, 0, &mut header[..]);
        if word(&header[..], header::MAGIC) != header::MAGIC_VALUE {
            return Err(damaged("does not start as a process's file does, and is left out"));
        }
        let checksum = word(&header[..], header::CHECKSUM);
        let is_intact = checksum == 0 || checksum == header_checksum(&header);
        // The checksum keeps its place in every version, so that damage does not pass for one.
        let major = u64::from(word(&header[..], header::VERSION) as u32);
        if major > layout::MAJOR_VERSION && is_intact {
            return Err(Error::TooNew { path: path.to_owned(), major });
        }

        let fields = header.get(header::PROCESS_OFFSET..length).unwrap_or_default();
        let Some(who) = records::Process::decode(&mut Decoder(fields)) else {
            return Err(damaged("has no whole header, and is left out"));
        };
        let identity =
            Identity { run: who.run, host: text(who.host), pid: who.pid, birth: who.birth };
        let process = Process {
            host: identity.host.clone(),
            pid: who.pid,
            parent_pid: who.parent_pid,
            rank: who.rank,
            ranks_in_job: (u32::try_from(word(&header[..], header::RANKS)).ok())
                .filter(|&ranks| is_intact && who.rank.is_some_and(|rank| rank < ranks)),
            run: who.run,
            program: text(who.program),
            arguments: who.arguments.iter().map(|argument| text(argument)).collect(),
            damage: Vec::from_iter((!is_intact).then(|| "its header is damaged".into())),
            ..Process::default()
        };
        let (short_name, wall_clock_offset_ns) = (text(who.short_name), who.wall_clock_offset);
        let path = path.to_owned();
        Ok(Self {
            path,
            identity,
            file,
            header,
            short_name,
            process,
            wall_clock_offset_ns,
            shift_ns: 0,
        })
    }

    /// The path of the process's executable.
    pub fn program(&self) -> &str {
        &self.process.program
    }

    pub(crate) fn word(&self, index: usize) -> u64 {
        word(&self.header[..], index)
    }

    /// A word that holds a moment, or 0 for none.
    pub(crate) fn moment(&self, index: usize) -> Option<u64> {
        Some(self.word(index)).filter(|&ns| ns != 0).map(|ns| ns.saturating_add(self.shift_ns))
    }

    fn sync(&self, header: &[u8], index: usize) -> Sync {
        Sync {
            ticks: word(header, index),
            ns: word(header, index + 1).saturating_add(self.shift_ns),
        }
    }

    pub(crate) fn reread_header(&mut self) {
        read_up_to(&self.file, 0, &mut self.header[..]);
    }

    /// Whether the program that writes the file still runs; `None` where locks do not work.
    pub fn is_being_written(&self) -> Option<bool> {
        (self.word(header::LOCKED) == 1).then(|| is_locked(&self.file))
    }

    /// Whether the process has reached neither OpenCL nor CUDA so far.
    pub fn only_annotates(&self) -> bool {
        let mut flag = [0; 8];
        read_up_to(&self.file, 8 * header::ONLY_ANNOTATES as u64, &mut flag);
        word(&flag, 0) == 1
    }

    /// Files before version 1.3 do not say.
    pub(crate) fn may_hold_ptx(&self) -> bool {
        self.word(header::HAS_PTX) == 1 || self.word(header::VERSION) >> 32 < 3
    }

    /// Whether `run` has closed every chunk and cut the file to its length.
    pub(crate) fn is_trimmed(&self) -> bool {
        self.word(header::CHECKSUM) != 0
    }

    fn length(&self) -> u64 {
        self.file.metadata().map_or(0, |metadata| metadata.len())
    }

    pub(crate) fn is_cut(&self) -> bool {
        self.length() < self.word(header::END)
    }

    /// The status that the process gave to `exit`.
    pub(crate) fn exit_status(&self) -> Option<i32> {
        let exit = self.word(header::EXIT);
        (exit & header::EXITED != 0).then_some(i32::from(exit as u8))
    }

    pub(crate) fn dropped(&self) -> Option<(u64, Stop)> {
        let reason = Stop::from_code(self.word(header::STOP)).unwrap_or(Stop::CannotWrite);
        Some((self.word(header::DROPPED), reason)).filter(|&(records, _)| records != 0)
    }

    pub(crate) fn stopped_ns(&self) -> Option<u64> {
        self.dropped().and(self.moment(header::STOPPED_NS))
    }

    /// When the file was created, and the last time that the process was known to live.
    pub(crate) fn syncs(&self) -> [Sync; 2] {
        let late = header::LATE_SYNCS + 2 * (self.word(header::LATE_SYNC_CHOICE) & 1) as usize;
        [header::FIRST_SYNC, late].map(|at| self.sync(&self.header[..], at))
    }

    /// The chunks from `*next` on, which is moved past them. Start with 0.
    pub(crate) fn chunks(&self, next: &mut u64, damage: &mut Vec<String>) -> Vec<Chunk> {
        let length = self.length();
        let (first, end) = match self.process.damage.is_empty() {
            true => (self.word(header::FIRST_CHUNK), self.word(header::END)),
            false => (header::BYTES as u64, length),
        };
        if length < end {
            damage.push(format!("it was cut at byte {length} of {end}"));
        }
        let (mut chunks, mut skipping) = (Vec::new(), false);
        *next = first.max(*next);
        while *next < end.min(length) {
            let chunk = self.chunk_at(*next);
            let is_cut = length < end && length - *next < chunk::HEADER_BYTES as u64;
            if chunk.is_none() && !skipping && !is_cut {
                damage.push(format!("the part at byte {next} is damaged, and is left out"));
            }
            skipping = chunk.is_none();
            *next += chunk.map_or(ALIGNMENT, |chunk| chunk.size) as u64;
            chunks.extend(chunk);
        }
        chunks
    }

    fn chunk_at(&self, offset: u64) -> Option<Chunk> {
        let mut bytes = [0; chunk::HEADER_BYTES];
        let length = read_up_to(&self.file, offset, &mut bytes);
        let halves = |index| (word(&bytes, index) as u32, (word(&bytes, index) >> 32) as u32);
        let (magic, size) = halves(chunk::MAGIC_AND_SIZE);
        let (thread_number, thread_id) = halves(chunk::THREAD);
        let sync = self.sync(&bytes, chunk::SYNC);
        let is_whole = length == bytes.len()
            && magic == chunk::MAGIC_VALUE
            && word(&bytes, chunk::CHECKSUM) == layout::checksum(&bytes[..8 * chunk::CHECKSUM])
            && (ALIGNMENT..=chunk::MAX_BYTES).contains(&(size as usize));
        is_whole.then_some(Chunk { offset, size: size as usize, thread_number, thread_id, sync })
    }
}
