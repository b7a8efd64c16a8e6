//! Makes a capsule of each launch that waits for the debugger, one at a time.

use super::attempt::{self, Attempt};
use super::place::RECORDING;
use super::program::Template;
use super::{Capture, CaptureError, CaptureOptions, manifest};
use ndscope_capsule::{Capsule, Error};
use ndscope_format::capture::{self as raw, Build, Form, Program};
use ndscope_format::harvest::{Exchange, Notice};
use ndscope_format::xxh64::Xxh64;
use ndscope_model::kernel::SourceFile;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// So many of a distinct kernel in a row, and its memory is no longer copied in vain.
const MOST_REFUSALS: u32 = 8;

pub enum Held {
    /// Its capsule has no output.
    Launch {
        capsule: Box<Capsule>,
        identity: u64,
        number: u64,
    },
    Missed {
        kernel: String,
        why: String,
    },
}

/// The distinct kernels that run unseen. Any thread may change them.
#[derive(Clone)]
pub struct Passes {
    exchange: Arc<Exchange>,
    identities: Arc<Mutex<BTreeSet<u64>>>,
}

impl Passes {
    fn identities(&self) -> MutexGuard<'_, BTreeSet<u64>> {
        self.identities.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add(&self, identity: u64) {
        let mut identities = self.identities();
        if identities.insert(identity) {
            // If this fails, its launches are copied and then dropped.
            _ = self.exchange.set_passed_over(identity, true);
        }
    }

    pub fn clear(&self) {
        let mut identities = self.identities();
        // The word has been written before, so only a folder that has gone can refuse it.
        identities.iter().for_each(|&it| _ = self.exchange.set_passed_over(it, false));
        identities.clear();
    }
}

/// The debugger's side of an [`Exchange`]. It leaves its folder for the caller to remove.
pub struct Holder {
    exchange: Arc<Exchange>,
    options: CaptureOptions,
    passes: Passes,
    /// By identity.
    templates: BTreeMap<u64, Template>,
    refusals: BTreeMap<u64, u32>,
    /// The first identity of each program that was launched, by the program's hash.
    launched: BTreeMap<u64, u64>,
    /// Of the launch that was taken last.
    notice: Option<Notice>,
    capsule: Option<PathBuf>,
}

fn hash(program: &Program) -> u64 {
    Xxh64::of(&raw::encode(program))
}

impl Holder {
    /// `folder` is empty. Launches wait only once the [`Post`](crate::Post) attends to it.
    pub fn new(folder: &Path, options: CaptureOptions) -> Self {
        let exchange = Arc::new(Exchange::at(folder.join(RECORDING)));
        let passes = Passes { exchange: exchange.clone(), identities: Arc::default() };
        let (templates, refusals, launched, notice, capsule) = Default::default();
        Self { exchange, options, passes, templates, refusals, launched, notice, capsule }
    }

    /// The folder in which to record the program.
    pub fn recording(&self) -> PathBuf {
        self.exchange.trace()
    }

    pub fn passes(&self) -> Passes {
        self.passes.clone()
    }

    fn let_go(&mut self) {
        self.notice.take().inspect(|&it| _ = fs::remove_file(self.exchange.notice(it)));
        self.capsule.take().inspect(|it| _ = fs::remove_dir_all(it));
    }

    /// Lets the last launch run and removes its capsule. Gives the next, if one is waiting.
    pub fn take_waiting(&mut self) -> Option<Held> {
        loop {
            self.let_go();
            let order = self.notice.insert(self.exchange.notices().into_iter().min()?).order;
            if let Some(held) = self.take(order, None) {
                return Some(held);
            }
        }
    }

    /// Once the program has had this `ending`: the next launch that did not get to run.
    pub fn take_left(&mut self, ending: &str) -> Option<Held> {
        self.let_go();
        let mut orders = self.exchange.attempts();
        orders.sort_unstable();
        orders.into_iter().find_map(|order| self.take(order, Some(ending)))
    }

    fn take(&mut self, order: u64, ending: Option<&str>) -> Option<Held> {
        let folder = self.exchange.attempt(order);
        let held = match attempt::late_rejection(&folder) {
            Some((kernel, error)) => {
                let why = format!(
                    "the driver turned it down with {error}\n`ndscope run` names the argument at fault"
                );
                Some(Held::Missed { kernel, why })
            }
            None => Attempt::open(folder.clone()).and_then(|it| self.judge(it, order, ending)),
        };
        _ = fs::remove_dir_all(folder);
        held
    }

    fn judge(&mut self, attempt: Attempt, order: u64, ending: Option<&str>) -> Option<Held> {
        let raw::Launch { identity, number, .. } = attempt.launch;
        if attempt.is_rejected() || self.passes.identities().contains(&identity) {
            return None;
        }
        let kernel = manifest::text(&attempt.launch.kernel);
        let why = match self.capsule_of(attempt, order, ending).transpose()? {
            Ok(capsule) => {
                self.refusals.remove(&identity);
                return Some(Held::Launch { capsule: capsule.into(), identity, number });
            }
            Err(CaptureError::Refused { why, .. }) => {
                let refusals = self.refusals.entry(identity).or_default();
                *refusals += 1;
                if *refusals < MOST_REFUSALS {
                    why
                } else {
                    self.passes.add(identity);
                    format!("{why}\nafter {refusals} such launches, its later ones are passed over")
                }
            }
            Err(other) => other.why(),
        };
        Some(Held::Missed { kernel, why })
    }

    fn capsule_of(
        &mut self,
        attempt: Attempt,
        order: u64,
        ending: Option<&str>,
    ) -> Result<Option<Capsule>, CaptureError> {
        let (launch, folder) = (&attempt.launch, self.exchange.folder());
        let is_new = !self.templates.contains_key(&launch.identity);
        let template =
            Some(Template::cached(&mut self.templates, folder, launch, &self.options.source_dirs)?);
        if is_new {
            self.launched.entry(hash(&launch.program)).or_insert(launch.identity);
        }
        let mut options = self.options.clone();
        options.captured.launch = launch.number;
        let path = self.capsule.insert(folder.join(format!("launch-{order}")));
        let mut capture =
            Capture { attempt: Some(attempt), template, ..Capture::prepare(path, options)? };
        // Only a full disk keeps the outcome from coming before the notice.
        capture.look(ending.or(Some("not yet")));
        Ok(capture.finish()?.map(|saved| Capsule::open(&saved.folder)).transpose()?)
    }

    /// The source files of each distinct program that was built. Each may take a search of the disk.
    pub fn builds(&self) -> impl Iterator<Item = Result<Vec<SourceFile>, Error>> {
        let entries = fs::read_dir(self.exchange.builds()).into_iter().flatten().flatten();
        let mut paths = Vec::from_iter(entries.map(|it| it.path()));
        paths.sort();
        paths.into_iter().filter_map(|path| {
            let build = raw::decode(&fs::read(&path).ok()?)?;
            Some(self.files_of(&build, path.with_extension("files")))
        })
    }

    fn files_of(&self, build: &Build, place: PathBuf) -> Result<Vec<SourceFile>, Error> {
        if !matches!(build.program.form, Form::Source | Form::Link) {
            return Ok(Vec::new());
        }
        match self.launched.get(&hash(&build.program)) {
            Some(identity) => self.templates[identity].files(),
            None => Template::create(place, &build.into(), &self.options.source_dirs)?.files(),
        }
    }
}
