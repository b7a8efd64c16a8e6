//! Makes a capsule from what the library leaves, as that arrives. It is whole as soon as the launch
//! has ended; for a launch that takes long it is there before, with the inputs alone.

mod attempt;
mod harvest;
mod holder;
mod limits;
mod manifest;
mod place;
mod program;

pub use harvest::{Harvest, Harvester, Selection, Tally};
pub use holder::{Held, Holder, Passes};

use attempt::Attempt;
use ndscope_capsule::Error;
use ndscope_format::capture::{Outcome, Phase};
use ndscope_model::capsule::{Captured, Manifest};
use place::{Place, RECORDING};
use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const MEMORY: &str = "memory";
/// A launch that takes longer gets a capsule without outputs for the time being.
const LONG: Duration = Duration::from_millis(500);
/// One that takes this long may have hung the machine, so its inputs are forced onto the disk.
const VERY_LONG: Duration = Duration::from_secs(5);

#[derive(Debug, thiserror::Error)]
pub enum CaptureError {
    #[error(transparent)]
    Capsule(#[from] Error),
    #[error("another `ndscope capture` is still writing {}\nchoose another folder with -o", .0.display())]
    InUse(PathBuf),
    #[error("{} exists and is not an empty folder, so it is left as it is\nchoose another folder with -o", .0.display())]
    NotEmpty(PathBuf),
    #[error("the launch of {kernel} cannot be replayed, so it was not captured: {why}")]
    Refused { kernel: String, why: String },
    #[error("the launch of {kernel} was not captured: {why}")]
    Failed { kernel: String, why: String },
}

impl CaptureError {
    pub fn stored_pointer(kernel: &str, found: &str) -> Self {
        let why = format!(
            "{found}\npointers stored in buffers lead nowhere in another process; \
             if the kernel does not follow it, pass --ignore-pointers"
        );
        Self::Refused { kernel: kernel.to_owned(), why }
    }

    /// For a message that names the kernel itself.
    fn why(self) -> String {
        match self {
            Self::Refused { why, .. } | Self::Failed { why, .. } => why,
            other => other.to_string(),
        }
    }
}

#[derive(Clone, Default)]
pub struct CaptureOptions {
    pub replace: bool,
    pub ignore_pointers: bool,
    pub source_dirs: Vec<PathBuf>,
    /// What the manifest says of the capture besides the device and the times.
    pub captured: Captured,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Progress {
    Waiting,
    /// The capsule holds the inputs, and the launch goes on.
    Inputs,
    /// The capsule is whole, or there will be none.
    Over,
}

pub struct Capture {
    place: Place,
    options: CaptureOptions,
    attempt: Option<Attempt>,
    /// Its program, if that has been stored for another launch.
    template: Option<program::Template>,
    /// When the inputs were first seen, and whether they are on the disk itself.
    inputs_since: Option<(Instant, bool)>,
    manifest: Option<Manifest>,
    /// `Ok` once the memory's files have their last names.
    result: Option<Result<(), CaptureError>>,
}

pub struct Saved {
    pub folder: PathBuf,
    pub manifest: Manifest,
}

impl Capture {
    pub fn prepare(folder: &Path, options: CaptureOptions) -> Result<Self, CaptureError> {
        let place = Place::claim(folder, options.replace)?;
        let (attempt, template, inputs_since, manifest, result) = Default::default();
        Ok(Self { place, options, attempt, template, inputs_since, manifest, result })
    }

    /// The folder in which to record the program.
    pub fn recording(&self) -> PathBuf {
        self.place.recording()
    }

    /// Where the capsule is until it is [finished](Self::finish).
    pub fn draft(&self) -> &Path {
        self.place.writer.folder()
    }

    /// The process that made the launch, and the launch's id in its trace.
    pub fn launched_by(&self) -> Option<(u32, u64)> {
        self.attempt.as_ref().map(|it| (it.launch.pid, it.launch.command))
    }

    /// The same for the launches of one distinct kernel in a harvest.
    pub fn identity(&self) -> Option<u64> {
        self.attempt.as_ref().map(|it| it.launch.identity)
    }

    /// The error with which the driver turned down a launch that would have been the wanted one.
    pub fn rejection(&self) -> Option<String> {
        attempt::rejection(&self.recording())
    }

    /// `None` if there is no capsule so far.
    pub fn manifest(&mut self) -> Option<&mut Manifest> {
        self.manifest.as_mut().filter(|_| !matches!(self.result, Some(Err(_))))
    }

    /// Takes up what has arrived. `ending` says how the program ended, once it has.
    pub fn look(&mut self, ending: Option<&str>) -> Progress {
        if self.result.is_none() {
            self.result = self.advance(ending).map(|is_whole| is_whole.then_some(())).transpose();
        }
        match (&self.result, &self.manifest) {
            (Some(_), _) => Progress::Over,
            (None, Some(_)) => Progress::Inputs,
            (None, None) => Progress::Waiting,
        }
    }

    pub fn refuse(&mut self, error: CaptureError) {
        self.result = Some(Err(error));
    }

    /// `None` if the launch never came. Unless there is a capsule, the folder is as it was.
    pub fn finish(self) -> Result<Option<Saved>, CaptureError> {
        match (self.result, self.manifest) {
            (Some(Ok(())), Some(manifest)) => {
                self.place.writer.write_manifest(&manifest)?;
                Ok(Some(Saved { folder: self.place.keep()?, manifest }))
            }
            (result, _) => {
                self.place.abandon();
                result.transpose().map(|_| None)
            }
        }
    }

    /// True once nothing more can come.
    fn advance(&mut self, ending: Option<&str>) -> Result<bool, CaptureError> {
        if self.attempt.as_ref().is_none_or(Attempt::is_rejected) {
            self.manifest.take().inspect(|_| self.place.clear());
            (self.attempt, self.inputs_since) = (Attempt::find(&self.recording()), None);
        }
        let Some(attempt) = &self.attempt else { return Ok(false) };
        // The outcome first: the inputs are there before it.
        let (outcome, inputs) = (attempt.outcome(), attempt.inputs());
        let (kernel, is_over) =
            (manifest::text(&attempt.launch.kernel), outcome.is_some() || ending.is_some());
        let failure = outcome.as_ref().and_then(|it| it.failure.as_ref()).map(attempt::explain);
        let Some(inputs) = inputs else {
            let ended = ending
                .map(|it| format!("the program's end ({it}) came before the launch could start"));
            return match failure.or(ended).filter(|_| !attempt.is_rejected()) {
                Some(why) if is_over => Err(CaptureError::Failed { kernel, why }),
                _ => Ok(false),
            };
        };
        let (since, is_synced) = self.inputs_since.get_or_insert((Instant::now(), false));
        let waited = since.elapsed();
        if waited > VERY_LONG && !std::mem::replace(is_synced, true) {
            sync(self.place.writer.folder());
        }
        if !is_over && (waited < LONG || self.manifest.is_some()) {
            return Ok(false);
        }
        let mut manifest = match self.manifest.take() {
            Some(manifest) => manifest,
            None => self.outline(attempt, kernel)?,
        };
        let outputs = outcome.as_ref().filter(|outcome| outcome.failure.is_none());
        self.add_contents(attempt, &mut manifest, &inputs, outputs, is_over)?;
        let captured = manifest.captured.get_or_insert_default();
        captured.duration_ns = outcome.as_ref().and_then(|outcome| outcome.duration_ns);
        captured.unfinished = outputs.is_none().then(|| match (failure, ending) {
            (Some(failure), _) => failure,
            (None, Some(ending)) => {
                format!("the launch had not finished at the program's end ({ending})")
            }
            (None, None) => "the launch was still running when the capsule was written".into(),
        });
        self.place.writer.write_manifest(&manifest)?;
        self.manifest = Some(manifest);
        Ok(is_over)
    }

    fn outline(&self, attempt: &Attempt, kernel: String) -> Result<Manifest, CaptureError> {
        let launch = &attempt.launch;
        if let Some(why) = limits::refusal(launch) {
            return Err(CaptureError::Refused { kernel, why });
        }
        let unreadable = |cause| Error::Unreadable { path: attempt.folder.clone(), cause };
        if !self.options.ignore_pointers
            && let Some(found) =
                limits::stored_pointer(launch, &attempt.folder).map_err(unreadable)?
        {
            return Err(CaptureError::stored_pointer(&kernel, &found));
        }
        let captured = Captured { notes: limits::notes(launch), ..self.options.captured.clone() };
        let mut manifest = manifest::outline(launch, captured);
        let writer = &self.place.writer;
        (manifest.program, manifest.origins) = match &self.template {
            Some(template) => template.copy_into(writer)?,
            None => program::store(writer, &launch.into(), &self.options.source_dirs)?,
        };
        Ok(manifest)
    }

    /// Until the library has done with its files, they stay where it wrote them.
    fn add_contents(
        &self,
        attempt: &Attempt,
        manifest: &mut Manifest,
        inputs: &[u64],
        outputs: Option<&Outcome>,
        is_over: bool,
    ) -> Result<(), Error> {
        for (region, &before) in inputs.iter().enumerate() {
            let name = manifest::memory_name(&attempt.launch, region);
            let adopt = |phase: Phase, hash| {
                let (written, folder) =
                    (attempt.folder.join(phase.file(region)), attempt.folder.file_name());
                _ = fs::set_permissions(&written, Permissions::from_mode(0o600));
                let mut file = format!(
                    "{RECORDING}/{}/{}",
                    folder.unwrap_or_default().display(),
                    phase.file(region)
                );
                if is_over {
                    file = format!("{MEMORY}/{name}.{}", phase.name());
                    let path = self.place.writer.place(&file)?;
                    fs::rename(written, &path)
                        .map_err(|cause| Error::Unwritable { path, cause })?;
                }
                Ok::<_, Error>(manifest::contents(file, hash))
            };
            let memory = manifest.memory.entry(name.clone()).or_default();
            memory.before = Some(adopt(Phase::Before, before)?);
            memory.after = match outputs.and_then(|outputs| outputs.hashes.get(region)) {
                Some(&after) if after != before => Some(adopt(Phase::After, after)?),
                Some(_) => memory.before.clone(),
                None => None,
            };
        }
        Ok(())
    }
}

fn sync(path: &Path) {
    fs::read_dir(path).into_iter().flatten().flatten().for_each(|entry| sync(&entry.path()));
    _ = File::open(path).and_then(|file| file.sync_all());
}
