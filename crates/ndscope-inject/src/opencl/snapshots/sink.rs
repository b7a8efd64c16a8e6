//! Where a launch's memory goes: into hashes, and for a capture also into files.

use crate::thread::Thread;
use ndscope_format::capture::{self, Argument, Failure, Outcome, Passed, Phase, Trouble};
use ndscope_format::linux;
use ndscope_format::records::{HashedArgument, Hashes};
use ndscope_format::wire::Field;
use ndscope_format::xxh64::Xxh64;
use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

/// Keeps a record within the largest size.
const MAX_HASHED_ARGUMENTS: usize = 256;

pub enum Target {
    Files(Attempt),
    Trace(Launch),
    /// The driver turned the launch down, or the outcome is written.
    Nowhere,
}

#[derive(Clone)]
pub struct Attempt {
    pub folder: PathBuf,
    /// Where many launches are captured: the file that tells the tool to take this one.
    pub notice: Option<PathBuf>,
}

impl Attempt {
    /// Publishes its last file.
    pub fn end<'a>(&self, name: &str, value: &impl Field<'a>) {
        _ = publish(&self.folder, name, value);
        self.notice.iter().for_each(|notice| _ = linux::open(notice, true));
    }
}

/// What the trace says of a launch besides its hashes.
pub struct Launch {
    pub command: u64,
    pub kernel: Vec<u8>,
    pub number: u64,
    pub sizes: Vec<u64>,
    pub arguments: Vec<Argument>,
    pub follows_pointers: bool,
}

#[derive(Clone, Default)]
struct Region {
    hashes: [Xxh64; 2],
    /// The hash of all that came before the launch, up to the end of each piece.
    so_far: VecDeque<u64>,
    has_changed: bool,
}

pub struct Sink {
    pub target: Target,
    pub duration_ns: Option<u64>,
    regions: Vec<Region>,
    has_inputs: bool,
    failure: Option<Failure>,
}

impl Sink {
    pub fn new(target: Target, regions: usize) -> Self {
        let regions = vec![Region::default(); regions];
        Self { target, duration_ns: None, regions, has_inputs: false, failure: None }
    }

    pub fn fail(&mut self, failure: Failure) {
        self.failure.get_or_insert(failure);
    }

    fn check(&mut self, done: io::Result<()>) {
        if let Err(error) = done {
            self.fail(Failure { trouble: Trouble::Host, error: error.raw_os_error().unwrap_or(0) });
        }
    }

    /// A region's pieces come in their order, and are the same in both phases.
    pub fn take(&mut self, phase: Phase, index: usize, at: u64, bytes: &[u8]) {
        if self.failure.is_some() {
            return;
        }
        let region = &mut self.regions[index];
        let hash = &mut region.hashes[phase as usize];
        hash.update(bytes);
        let Target::Files(Attempt { folder, .. }) = &self.target else { return };
        let is_first = match phase {
            Phase::Before => {
                region.so_far.push_back(hash.finish());
                at == 0
            }
            Phase::After
                if !region.has_changed && region.so_far.pop_front() == Some(hash.finish()) =>
            {
                return;
            }
            Phase::After => !std::mem::replace(&mut region.has_changed, true),
        };
        let stored = store(folder, phase, index, is_first, at, bytes);
        self.check(stored);
    }

    pub fn inputs_are_whole(&mut self) {
        self.has_inputs = self.failure.is_none();
        if let (Target::Files(Attempt { folder, .. }), true) = (&self.target, self.has_inputs) {
            let written = publish(folder, capture::INPUTS, &self.hashes(Phase::Before));
            self.check(written);
        }
    }

    fn hashes(&self, phase: Phase) -> Vec<u64> {
        self.regions.iter().map(|region| region.hashes[phase as usize].finish()).collect()
    }

    /// [Finishes](Self::finish) before the launch. Gives the notice, unless it was turned down.
    pub fn offer(&mut self, thread: &Thread) -> Option<PathBuf> {
        let Target::Files(Attempt { notice, .. }) = &self.target else { return None };
        let notice = notice.clone();
        self.finish(thread);
        notice
    }

    pub fn finish(&mut self, thread: &Thread) {
        let (before, after) = (self.hashes(Phase::Before), self.hashes(Phase::After));
        match std::mem::replace(&mut self.target, Target::Nowhere) {
            Target::Files(attempt) => {
                let (failure, duration_ns) = (self.failure.clone(), self.duration_ns);
                let hashes = if thread.process.wishes.holds_launches { Vec::new() } else { after };
                let outcome = Outcome { failure, duration_ns, hashes };
                // On a full disk, the outputs make room for the word that they did not fit.
                if outcome.failure.is_some() {
                    let phase = if self.has_inputs { Phase::After } else { Phase::Before };
                    let file = |region| attempt.folder.join(phase.file(region));
                    (0..before.len()).for_each(|region| _ = std::fs::remove_file(file(region)));
                }
                attempt.end(capture::OUTCOME, &outcome);
            }
            Target::Trace(launch) => {
                let hashes = [
                    Some(before).filter(|_| self.has_inputs),
                    Some(after).filter(|_| self.failure.is_none()),
                ];
                record(thread, &launch, &hashes, self.failure.clone());
            }
            Target::Nowhere => {}
        }
    }
}

/// No descriptor stays open between pieces, since the program may close or count them.
fn store(
    folder: &Path,
    phase: Phase,
    region: usize,
    is_first: bool,
    at: u64,
    bytes: &[u8],
) -> io::Result<()> {
    let mut file = linux::open(&folder.join(phase.file(region)), is_first)?;
    if is_first && at != 0 {
        let unchanged = File::open(folder.join(Phase::Before.file(region)))?;
        io::copy(&mut unchanged.take(at), &mut file)?;
    }
    // Zeros become a hole, so that large scratch buffers take no room.
    let is_zero = |block: &[u8]| block.iter().fold(0, |all, byte| all | byte) == 0;
    match bytes.chunks(4096).all(is_zero) {
        true => file.set_len(at + bytes.len() as u64),
        false => file.write_all_at(bytes, at),
    }
}

/// Writes a file that is never seen half written.
pub fn publish<'a>(folder: &Path, name: &str, value: &impl Field<'a>) -> io::Result<()> {
    let draft = folder.join(format!("{name}.draft"));
    let bytes = capture::encode(value);
    // This also checks the limit on a file's size, past which a write would raise a signal.
    let file = linux::open(&draft, true)?;
    linux::allocate(&file, 0, bytes.len() as u64)?;
    file.write_all_at(&bytes, 0)?;
    std::fs::rename(draft, folder.join(name))
}

fn record(
    thread: &Thread,
    launch: &Launch,
    hashes: &[Option<Vec<u64>>; 2],
    failure: Option<Failure>,
) {
    let hashed = |argument: &'_ Argument| -> (bool, [Option<u64>; 2]) {
        match argument.passed {
            Passed::Region | Passed::AliasedImage => {
                (true, hashes.each_ref().map(|it| Some(it.as_ref()?[argument.region as usize])))
            }
            Passed::Value => (false, [Some(Xxh64::of(&argument.value)), None]),
            Passed::StrayPointer | Passed::LayeredImage | Passed::Pipe => (true, [None; 2]),
            _ => (false, [None; 2]),
        }
    };
    let arguments = launch.arguments.iter().take(MAX_HASHED_ARGUMENTS).map(|argument| {
        let (is_memory, [before, after]) = hashed(argument);
        HashedArgument { name: &argument.name, is_memory, bytes: argument.bytes, before, after }
    });
    thread.writer().write(&Hashes {
        command: launch.command,
        kernel: &launch.kernel,
        number: launch.number,
        sizes: launch.sizes.clone(),
        error: failure.map_or(0, |failure| failure.error),
        arguments: arguments.collect(),
        follows_pointers: launch.follows_pointers,
    });
}
