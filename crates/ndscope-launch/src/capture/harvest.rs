//! Makes a capsule of each of many launches, while their program runs.

use super::attempt::{self, Attempt};
use super::place::RECORDING;
use super::program::Template;
use super::{Capture, CaptureError, CaptureOptions, Saved, manifest};
use crate::numbered_names;
use ndscope_capsule::{Error, Writer};
use ndscope_format::harvest::{Exchange, Notice};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

/// For one name. A cause may hold a figure that differs with each launch.
const MAX_FAILURES: usize = 8;
const UNDESCRIBED: &str =
    "ndscope could not write a launch's description; check that the disk has room";

/// The launches to capture. A distinct kernel is a name with its source and its build options.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// `None` for every kernel.
    pub kernel: Option<String>,
    /// The first so many launches of each distinct kernel. `None` for all.
    pub each: Option<u64>,
    /// But not so many of the very first. Launches are then counted by name, as for one capture.
    pub skipped: u64,
    pub rank: Option<u32>,
    pub source_dirs: Vec<PathBuf>,
    /// For the program, with the time in which it is held back.
    pub timeout_ns: Option<u64>,
}

/// What became of the launches of the kernels that have one name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tally {
    pub name: String,
    /// All that the program made.
    pub launches: u64,
    /// Those that were selected.
    pub wanted: u64,
    pub saved: u64,
    /// Why `saved` is less than `wanted`, each cause once.
    pub failures: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Harvest {
    /// By name.
    pub kernels: Vec<Tally>,
    /// How the program ended, such as "exit status 0".
    pub ending: String,
    /// Whether Ctrl-C ended it.
    pub was_interrupted: bool,
    /// Why the program may have made launches that `kernels` does not count.
    pub gaps: Vec<String>,
}

/// The tool's side of an [`Exchange`]. Once it is dropped, the program goes on uncaptured.
pub struct Harvester {
    folder: PathBuf,
    is_new: bool,
    exchange: Exchange,
    _lock: File,
    options: CaptureOptions,
    /// By identity.
    templates: BTreeMap<u64, Template>,
    tallies: BTreeMap<String, Tally>,
    /// Of the last launch that was taken. It counts as backlog until the next is asked for.
    taken: Option<Notice>,
    /// Once the program has ended: the attempts that are still to be taken, the first last.
    left: Option<Vec<u64>>,
    rejection: Option<String>,
}

impl Harvester {
    /// Takes a new or an empty folder.
    pub fn prepare(folder: &Path, options: CaptureOptions) -> Result<Self, CaptureError> {
        let (exchange, is_new) = (Exchange::at(folder.join(RECORDING)), !folder.exists());
        if exchange.folder().exists() && exchange.is_attended() {
            return Err(CaptureError::InUse(folder.to_owned()));
        }
        // A harvest that was killed before its first capsule leaves nothing of worth.
        if exchange.trace().exists() && fs::read_dir(folder).is_ok_and(|it| it.count() == 1) {
            _ = fs::remove_dir_all(exchange.folder());
        }
        Writer::create(folder).map_err(|error| match error {
            Error::Exists(path) | Error::Occupied(path) => CaptureError::NotEmpty(path),
            other => other.into(),
        })?;
        let folder = folder.to_owned();
        let _lock =
            exchange.open().map_err(|cause| Error::Unwritable { path: folder.clone(), cause })?;
        let (templates, tallies, taken, left, rejection) = Default::default();
        Ok(Self {
            folder,
            is_new,
            exchange,
            _lock,
            options,
            templates,
            tallies,
            taken,
            left,
            rejection,
        })
    }

    /// The folder in which to record the program.
    pub fn recording(&self) -> PathBuf {
        self.exchange.trace()
    }

    /// The error with which the driver turned down a launch that would have been wanted.
    pub fn rejection(&self) -> Option<String> {
        self.rejection.clone()
    }

    /// The next launch that has ended, for which [`Capture::look`] has all that there will be.
    pub fn take_finished(&mut self) -> Option<Capture> {
        loop {
            self.taken.take().inspect(|&it| _ = fs::remove_file(self.exchange.notice(it)));
            let order = self.taken.insert(self.exchange.notices().into_iter().min()?).order;
            if let Some(capture) = self.take(order) {
                return Some(capture);
            }
        }
    }

    /// Once the program has ended: the next launch, finished or not.
    pub fn take_left(&mut self) -> Option<Capture> {
        loop {
            let left = self.left.get_or_insert_with(|| {
                let mut orders = self.exchange.attempts();
                orders.sort_unstable_by(|one, other| other.cmp(one));
                orders
            });
            let order = left.pop()?;
            if let Some(capture) = self.take(order) {
                return Some(capture);
            }
        }
    }

    fn take(&mut self, order: u64) -> Option<Capture> {
        let folder = self.exchange.attempt(order);
        let attempt = match attempt::rejection_of(&folder) {
            Some(error) => {
                self.rejection = Some(error);
                None
            }
            None => Attempt::open(folder.clone()),
        };
        let capture = attempt.and_then(|attempt| {
            let kernel = manifest::text(&attempt.launch.kernel);
            self.begin(attempt, &kernel).map_err(|error| self.fail(kernel, error)).ok()
        });
        if capture.is_none() {
            _ = fs::remove_dir_all(folder);
        }
        capture
    }

    fn begin(&mut self, attempt: Attempt, kernel: &str) -> Result<Capture, CaptureError> {
        let (launch, folder) = (&attempt.launch, self.exchange.folder());
        let template =
            Some(Template::cached(&mut self.templates, folder, launch, &self.options.source_dirs)?);
        let mut options = self.options.clone();
        options.captured.launch = launch.number;
        // Long names are cut, and may then be alike.
        let mut paths = numbered_names(kernel.as_ref(), "capsule").map(|name| {
            let stem = name.with_extension("");
            self.folder.join(format!("{}-{}.capsule", stem.display(), launch.number))
        });
        let path = paths.find(|it| it.symlink_metadata().is_err()).unwrap_or_default();
        Ok(Capture { attempt: Some(attempt), template, ..Capture::prepare(&path, options)? })
    }

    /// Completes the capsule of a launch that was taken, or notes why there is none.
    pub fn keep(&mut self, mut capture: Capture) -> Option<Saved> {
        let attempt = capture.attempt.take()?;
        let (kernel, finished) = (manifest::text(&attempt.launch.kernel), capture.finish());
        _ = fs::remove_dir_all(attempt.folder);
        let saved = finished.map_err(|error| self.fail(kernel.clone(), error)).ok()??;
        self.tallies.entry(kernel).or_default().saved += 1;
        Some(saved)
    }

    fn fail(&mut self, kernel: String, error: CaptureError) {
        let why = error.why();
        let failures = &mut self.tallies.entry(kernel).or_default().failures;
        if failures.len() < MAX_FAILURES && !failures.contains(&why) {
            failures.push(why);
        }
    }

    /// Once all launches are taken.
    pub fn tallies(&self, Selection { each, skipped, .. }: &Selection) -> Vec<Tally> {
        let mut tallies = self.tallies.clone();
        for count in self.exchange.counts() {
            let tally = tallies.entry(manifest::text(&count.name)).or_default();
            if !count.is_distinct {
                tally.launches += count.launches;
            }
            if count.is_distinct == (*skipped == 0) {
                tally.wanted +=
                    count.launches.min(each.unwrap_or(u64::MAX)).saturating_sub(*skipped);
            }
        }
        let complete = |(name, mut tally): (String, Tally)| {
            if tally.saved >= tally.wanted {
                // They were of launches that the driver then turned down.
                tally.failures.clear();
            } else if tally.failures.is_empty() {
                tally.failures.push(UNDESCRIBED.into());
            }
            Tally { name, ..tally }
        };
        tallies.into_iter().filter(|it| it.1.launches != 0).map(complete).collect()
    }
}

impl Drop for Harvester {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(self.exchange.folder());
        if self.is_new {
            // Only if there is no capsule in it.
            _ = fs::remove_dir(&self.folder);
        }
    }
}
