pub mod deputy;
mod folder;
pub mod many;
pub mod missing;
mod signature;
mod times;

use super::probe::finds_no_platform;
use super::run::{AttachChoice, tell};
use crate::{terminal, values};
use anyhow::Context;
use clap::ValueHint;
use ndscope_analysis::{Summary, Totals};
use ndscope_launch::{
    Capture, CaptureOptions, Destination, MAX_KERNEL_NAME_BYTES, Progress, Recorded, Recording,
    Request, Saved, Selection, Wanted,
};
use ndscope_model::capsule::{Captured, Manifest};
use ndscope_model::text::shell_word;
use ndscope_model::{Limits, Run};
use ndscope_trace::Trace;
use signature::Signature;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use times::Launches;

const PERIOD: Duration = Duration::from_millis(10);
/// A program that ends this soon after its launch is not worth a message.
const QUIET_WAIT: Duration = Duration::from_secs(2);
/// The trace serves only to explain a capture, and is removed.
const MAX_TRACE_BYTES: u64 = 256 << 20;
/// The flags that make no sense for many launches.
const FOR_ONE: [&str; 3] = ["launch", "stop", "force"];

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    setting: Setting,
    /// Save the first N launches of each distinct kernel, as capsules inside the folder of -o
    #[arg(long, value_name = "N", value_parser = values::positive_count, requires = "output", conflicts_with_all = FOR_ONE)]
    each: Option<u64>,
    /// Save every launch, likewise
    #[arg(long, requires = "output", conflicts_with = "each", conflicts_with_all = FOR_ONE)]
    all: bool,
    /// Print the capsule's path and its manifest as JSON, or the list of many
    #[arg(long)]
    json: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM", value_hint = ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

/// The flags of every command that can capture first.
#[derive(clap::Args)]
pub struct Choice {
    /// The kernel to capture [default: whichever is launched first]
    #[arg(long, value_name = "NAME", value_parser = kernel_name, requires = "command")]
    kernel: Option<String>,
    /// Which of its launches, from 1 [default: 1]
    #[arg(long, value_name = "N", value_parser = values::positive_count, requires = "command")]
    pub launch: Option<u64>,
    /// Count only the launches of this rank of a parallel job
    #[arg(long, value_name = "N", requires = "command")]
    rank: Option<u32>,
    /// Also look here for the files that the source came from
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath, requires = "command")]
    source_dir: Vec<PathBuf>,
    /// End the program once the launch is captured: SIGTERM, then SIGKILL 2 s later
    #[arg(long, requires = "command")]
    pub stop: bool,
}

impl Choice {
    /// For [`many::capture_many`], which has no use for `--launch` and `--stop`.
    pub fn selection(&self, each: Option<u64>) -> anyhow::Result<Selection> {
        let (kernel, source_dirs) = (self.kernel.clone(), source_dirs(&self.source_dir)?);
        Ok(Selection { kernel, each, rank: self.rank, source_dirs, ..Selection::default() })
    }
}

pub fn source_dirs(given: &[PathBuf]) -> anyhow::Result<Vec<PathBuf>> {
    let absolute = |folder: &PathBuf| {
        let found = std::fs::read_dir(folder).and_then(|_| folder.canonicalize());
        found.with_context(|| format!("cannot read the --source-dir {}", folder.display()))
    };
    given.iter().map(absolute).collect()
}

#[derive(clap::Args, Default)]
pub struct Setting {
    /// The capsule's folder [default: KERNEL.capsule, or KERNEL-2.capsule and so on]
    #[arg(short, long, value_name = "CAPSULE", value_hint = ValueHint::DirPath)]
    output: Option<PathBuf>,
    /// Replace the capsule that is in that folder, if the capture succeeds
    #[arg(long, requires = "output")]
    force: bool,
    /// Run the program in this folder
    #[arg(short = 'C', long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    directory: Option<PathBuf>,
    /// End the program after this time; a launch that hangs keeps its inputs
    #[arg(long, value_name = "SECS", value_parser = values::positive_seconds)]
    timeout: Option<u64>,
    /// Capture the launch even if its memory seems to hold pointers
    #[arg(long)]
    ignore_pointers: bool,
    /// How to get into the program
    #[arg(long, value_name = "HOW", default_value = "auto")]
    attach: AttachChoice,
    /// The folder with a request for CUDA's counters.
    #[arg(skip)]
    counters: Option<PathBuf>,
}

impl Setting {
    pub fn of_program(directory: Option<PathBuf>, attach: AttachChoice) -> Self {
        Self { directory, attach, ..Self::default() }
    }

    fn program_folder(&self) -> Option<PathBuf> {
        crate::remote::host::program_folder(self.directory.as_deref())
    }
}

#[derive(serde::Serialize)]
struct Json<'a> {
    capsule: &'a str,
    #[serde(flatten)]
    manifest: &'a Manifest,
}

pub fn kernel_name(text: &str) -> Result<String, String> {
    match text.len() {
        1..=MAX_KERNEL_NAME_BYTES => Ok(text.to_owned()),
        _ => Err(format!("a kernel's name has 1 to {MAX_KERNEL_NAME_BYTES} bytes")),
    }
}

pub fn execute(arguments: &Arguments) -> anyhow::Result<u8> {
    let is_many = arguments.all || arguments.each.is_some();
    if let Some(folder) = arguments.setting.output.as_ref().filter(|_| is_many) {
        return folder::execute(arguments, folder);
    }
    let Saved { folder, manifest } =
        capture(&arguments.choice, &arguments.setting, &arguments.command)?;
    let capsule = folder.to_string_lossy();
    if arguments.json {
        terminal::print_json(&Json { capsule: &capsule, manifest: &manifest })?;
    } else {
        let styled = terminal::is_styled(&std::io::stdout());
        terminal::print(&ndscope_report::captured(&capsule, &manifest, styled))?;
    }
    Ok(terminal::DONE)
}

pub fn capture(choice: &Choice, setting: &Setting, command: &[OsString]) -> anyhow::Result<Saved> {
    let wanted = Wanted {
        skipped: 0,
        kernel: choice.kernel.clone(),
        launch: choice.launch.unwrap_or(1),
        rank: choice.rank,
    };
    let options = CaptureOptions {
        replace: setting.force,
        ignore_pointers: setting.ignore_pointers,
        source_dirs: source_dirs(&choice.source_dir)?,
        captured: Captured { launch: wanted.launch, ..captured_from(command) },
    };
    let named_after = wanted.kernel.as_ref().map_or(command[0].clone(), OsString::from);
    let folder = setting.output.clone().unwrap_or_else(|| free_name(&named_after));
    let mut capture = Capture::prepare(&folder, options)?;
    let request = request(wanted.clone(), setting, command, capture.recording());
    let read = record(&request, &mut capture, choice.stop)
        .and_then(|recorded| summarize(&recorded.folder, Some(recorded.run)));
    // The launch and the program's end may both have come since the last look.
    capture.look(None);
    let launched_by = capture.launched_by();
    let ending = read.as_ref().map_or(missing::UNKNOWN_ENDING.into(), |(summary, _)| {
        missing::ending(summary, launched_by)
    });
    capture.look(Some(&ending));
    if let (Ok((_, launches)), Some(manifest)) = (&read, capture.manifest()) {
        manifest.captured.get_or_insert_default().others_ns =
            launched_by.and_then(|it| launches.median_beside(it));
    }
    Signature::of(&mut capture, setting.ignore_pointers).inspect(|it| it.apply(&mut capture));
    let rejection = capture.rejection();
    match capture.finish()? {
        Some(saved) => {
            let is_unfinished =
                saved.manifest.captured.as_ref().is_some_and(|it| it.unfinished.is_some());
            if ending != "exit status 0" && !choice.stop && !is_unfinished {
                terminal::say(&format!("the program's end, after the launch: {ending}"));
            }
            Ok(saved)
        }
        None => Err(anyhow::anyhow!(missing::explain(&read?.0, &wanted, rejection, &ending))),
    }
}

pub fn captured_from(command: &[OsString]) -> Captured {
    let command = command.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    Captured { command, ..Captured::default() }
}

fn request(wanted: Wanted, setting: &Setting, command: &[OsString], folder: PathBuf) -> Request {
    Request {
        program: command[0].clone(),
        arguments: command[1..].to_vec(),
        destination: Destination::Folder(folder),
        directory: setting.program_folder(),
        limits: Limits {
            timeout_ns: setting.timeout,
            max_bytes: Some(MAX_TRACE_BYTES),
            ..Limits::default()
        },
        attach: setting.attach.into(),
        output: None,
        capture: Some(wanted),
    }
}

pub fn summarize(folder: &Path, run: Option<Run>) -> anyhow::Result<(Summary, Launches)> {
    let mut trace = Trace::open(folder)?;
    run.into_iter().for_each(|run| trace.assume(run));
    let mut folds = (Totals::default(), Launches::default());
    trace.fold_in_order(&mut folds);
    Ok((Summary::new(&trace.info, vec![folds.0]), folds.1))
}

fn free_name(stem: &std::ffi::OsStr) -> PathBuf {
    let mut names = ndscope_launch::numbered_names(stem, "capsule");
    names.find(|path| path.symlink_metadata().is_err()).unwrap_or_default()
}

/// Runs the program, and makes the capsule meanwhile.
fn record(request: &Request, capture: &mut Capture, stop: bool) -> anyhow::Result<Recorded> {
    let recording = Recording::start(request)?;
    let (stopper, (running, ended)) = (recording.stopper(), mpsc::channel::<()>());
    let watch = move || {
        let (mut progress, mut since) = (Progress::Waiting, None);
        while ended.recv_timeout(PERIOD) == Err(RecvTimeoutError::Timeout) {
            let now = capture.look(None);
            stopper.store(stop && now == Progress::Over, Relaxed);
            if std::mem::replace(&mut progress, now) != now {
                since = Some(Instant::now()).filter(|_| now != Progress::Waiting);
            }
            if since.take_if(|since| since.elapsed() > QUIET_WAIT).is_some() {
                terminal::say(&news(progress, capture.manifest().is_some(), capture.draft()));
            }
        }
    };
    Ok(std::thread::scope(|scope| {
        scope.spawn(watch);
        let recorded = recording.wait(&mut tell, &finds_no_platform);
        drop(running);
        recorded
    }))
}

fn news(progress: Progress, has_capsule: bool, folder: &Path) -> String {
    let folder = shell_word(&folder.to_string_lossy());
    match (progress, has_capsule) {
        (Progress::Inputs, _) => {
            format!(
                "the launch is still running; its inputs are in {folder}, so Ctrl-C loses only its output"
            )
        }
        (_, true) => format!(
            "the launch is in {folder}; the program goes on, and Ctrl-C loses nothing of the capsule"
        ),
        (_, false) => "the launch was not captured; Ctrl-C ends the program and shows why".into(),
    }
}
