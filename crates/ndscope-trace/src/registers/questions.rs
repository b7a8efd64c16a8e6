//! Finds the programs whose kernels were launched and that have no answer yet.

use super::{Answers, Builds, FILE_NAME, Gpu};
use crate::{ProcessFile, Trace};
use ndscope_model::{Build, Command, Device, Fold, Locate, Process, ProgramText, TextKind};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The PTX of further programs waits for the next command.
const MAX_PTX_BYTES: usize = 512 << 20;

/// One build for one kind of device.
pub struct Question {
    pub gpu: Gpu,
    /// The same for the same contents, in any trace.
    pub code: u64,
    pub ptx: String,
    pub options: String,
    /// The device time of its kernels; `None` until one is launched.
    total_ns: Option<u64>,
}

#[derive(Default)]
pub struct Unanswered {
    /// The one whose kernels took the most time comes first.
    pub questions: Vec<Question>,
    /// The program may still be using the device.
    pub is_running: bool,
    /// The process files that will have no other questions.
    ended: Vec<String>,
}

impl Trace {
    /// Reads only the process files that hold PTX and are not known to be answered.
    pub fn unanswered(&self) -> Unanswered {
        let is_open = |path: &&PathBuf| !self.answers.complete.contains(&name_of(path));
        let paths: Vec<_> = self.with_ptx.iter().filter(is_open).collect();
        if paths.is_empty() {
            return Unanswered::default();
        }
        // Judged before reading, so that a file that grows meanwhile is not taken for whole.
        let has_ended = |path: &&&PathBuf| {
            ProcessFile::open(path)
                .is_ok_and(|it| !it.is_being_written().unwrap_or(self.info.is_live))
        };
        let mut ended: Vec<_> = paths.iter().filter(has_ended).map(|it| name_of(it)).collect();
        let is_running = self.info.is_live || ended.len() != paths.len();

        let shelf = Mutex::default();
        let new = || Search { answers: &self.answers, shelf: &shelf, present: Present::default() };
        self.fold_where(|path| paths.iter().any(|it| *it == path), new);
        let Shelf { questions, is_full, .. } =
            shelf.into_inner().unwrap_or_else(PoisonError::into_inner);
        if is_full {
            ended.clear();
        }
        let mut questions: Vec<_> = questions.into_values().collect();
        questions.retain(|it| it.total_ns.is_some());
        questions.sort_by_key(|it| (Reverse(it.total_ns), it.code));
        Unanswered { questions, is_running, ended }
    }

    pub fn answers(&self) -> &Answers {
        &self.answers
    }

    /// Uses `answers` from now on, and writes them into the trace's folder if they say more than
    /// it does. They are used even if that fails.
    pub fn learn(&mut self, asked: Unanswered, mut answers: Answers) -> std::io::Result<()> {
        if asked.questions.iter().all(|it| is_answered(&answers, &it.gpu, it.code)) {
            answers.complete.extend(asked.ended);
        }
        let before = std::mem::replace(&mut self.answers, Arc::new(answers));
        if self.answers.adds_to(&before) {
            self.answers.write(&self.folder)?;
            self.info.damage.retain(|problem| !problem.contains(FILE_NAME));
        }
        Ok(())
    }
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn is_answered(answers: &Answers, gpu: &Gpu, code: u64) -> bool {
    answers.has_device(gpu) && answers.has_program(code)
}

/// Shared by the folds, since the ranks of a job build the same programs.
#[derive(Default)]
struct Shelf {
    questions: FxHashMap<u64, Question>,
    bytes: usize,
    is_full: bool,
}

struct Search<'a> {
    answers: &'a Answers,
    shelf: &'a Mutex<Shelf>,
    present: Present,
}

#[derive(Default)]
struct Present {
    builds: Builds,
    /// By program and device, until the build's record.
    ptx: FxHashMap<(u64, u64), String>,
    /// By code.
    total_ns: FxHashMap<u64, u64>,
}

fn lock(shelf: &Mutex<Shelf>) -> MutexGuard<'_, Shelf> {
    shelf.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Fold for Search<'_> {
    fn device(&mut self, device: &Device) {
        self.present.builds.device(device);
    }

    fn text(&mut self, text: &ProgramText<'_>) {
        if text.kind == TextKind::Ptx {
            self.present.builds.ptx(text.program, text.device, text.text);
            self.present.ptx.insert((text.program, text.device), text.text.to_owned());
        }
    }

    fn build(&mut self, build: &Build) {
        let Present { builds, ptx, .. } = &mut self.present;
        let codes = builds.built(build.program, &build.options).cloned().unwrap_or_default();
        for (device, code) in codes {
            let found = builds.gpu(device).cloned().zip(ptx.remove(&(build.program, device)));
            let Some((gpu, ptx)) = found else { continue };
            let mut shelf = lock(self.shelf);
            if is_answered(self.answers, &gpu, code) || shelf.questions.contains_key(&code) {
                continue;
            }
            shelf.bytes += ptx.len();
            shelf.is_full |= shelf.bytes > MAX_PTX_BYTES;
            if !shelf.is_full {
                let options = build.options.clone();
                shelf.questions.insert(code, Question { gpu, code, ptx, options, total_ns: None });
            }
        }
    }

    fn command(&mut self, command: &Command) {
        let resources =
            command.launch.as_ref().and_then(|it| it.function.resources_on(command.device));
        if let Some(code) = resources.and_then(|it| it.code) {
            let total_ns = self.present.total_ns.entry(code).or_default();
            *total_ns =
                total_ns.saturating_add(command.outcome.times().map_or(0, |it| it.duration_ns));
        }
    }

    fn finish(&mut self, _process: &Process, _sites: &dyn Locate) {
        let mut shelf = lock(self.shelf);
        for (code, ns) in std::mem::take(&mut self.present).total_ns {
            if let Some(question) = shelf.questions.get_mut(&code) {
                question.total_ns = Some(question.total_ns.unwrap_or(0).saturating_add(ns));
            }
        }
    }
}
