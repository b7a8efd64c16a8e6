use crate::output::{self, Output};
use crate::picking::{self, Picks};
use crate::{input, terminal, values};
use anyhow::{Context as _, ensure};
use clap::ValueHint;
use ndscope_analysis::counters::Counters;
use ndscope_analysis::profile::Profile;
use ndscope_analysis::{Summary, Totals};
use ndscope_model::imported::Total;
use ndscope_model::text::{bytes, duration, shell_word};
use ndscope_model::{Fold, Locate, Process, TraceInfo};
use ndscope_report::html::{self, Context, Folds, Options, Timeline};
use ndscope_trace::Trace;
use serde::de::DeserializeOwned;
use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Write};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

const MAX_RESULT_BYTES: u64 = 256 << 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder that `ndscope run` wrote, or another profiler's log
    #[arg(value_hint = ValueHint::AnyPath)]
    trace: PathBuf,
    /// The page to write [default: beside the trace, NAME.html for NAME.ndscope]
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,
    /// Leave out kernel source, and the build logs that may quote it
    #[arg(long)]
    no_source: bool,
    /// Add a kernel's heat map and roofline, from `ndscope lines --json`; may be repeated
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, conflicts_with = "no_source")]
    lines: Vec<PathBuf>,
    /// Add launches' verdicts and counters, from `ndscope counters --json`; may be repeated
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    counters: Vec<PathBuf>,
    /// Start the timeline this long after the run's start; other views cover the whole run
    #[arg(long, value_name = "SECS", value_parser = values::seconds)]
    from: Option<u64>,
    /// End the timeline this long after the run's start
    #[arg(long, value_name = "SECS", value_parser = values::seconds)]
    to: Option<u64>,
    /// Give only these ranks lanes in the timeline, such as 0-3,17; other views cover all ranks
    #[arg(long, value_name = "N,…", value_delimiter = ',', value_parser = picking::ranks)]
    rank: Vec<RangeInclusive<u32>>,
}

pub fn execute(arguments: &Arguments) -> anyhow::Result<u8> {
    let window = arguments.from.unwrap_or(0)..arguments.to.unwrap_or(u64::MAX);
    ensure!(
        !window.is_empty(),
        "the window is empty: --to ({}) must be later than --from ({})",
        duration(window.end),
        duration(window.start)
    );
    let profiles = read_results(&arguments.lines, "lines")?;
    let counters = read_results(&arguments.counters, "counters")?;
    let trace = crate::registers::open(&arguments.trace)?;
    let picks = Picks::of_ranks(&arguments.rank);
    picks.check(&trace)?;
    let path = arguments.output.clone().map_or_else(|| default_path(&arguments.trace), Ok)?;
    output::ensure_outside(&path, &arguments.trace)?;
    let output = Output::create(&path)?;
    // A run that was seen to end is refused before the long read, and any other after it.
    if let Some(end_ns) = trace.info.seen_end_ns() {
        check_start(window.start, end_ns, &trace.info)?;
    }
    let options = Options { window, with_source: !arguments.no_source };
    let report = Report::read_picked(trace, &options, &picks);
    if let Some(from_ns) = arguments.from {
        check_start(from_ns, report.end_ns, &report.info)?;
    }
    Report { profiles, counters, ..report }.write(output, &path, &arguments.trace)?;
    Ok(terminal::DONE)
}

/// What the subcommand `command` printed as JSON.
fn read_results<T: DeserializeOwned>(paths: &[PathBuf], command: &str) -> anyhow::Result<Vec<T>> {
    let read = |path: &PathBuf| {
        serde_json::from_str(&input::text(path, MAX_RESULT_BYTES)?).with_context(|| {
            format!("{} is not what `ndscope {command} --json` prints", path.display())
        })
    };
    paths.iter().map(read).collect()
}

/// Writes a page that has no trace, and says so.
pub fn write_page(path: &Path, page: &str, holds_source: bool) -> anyhow::Result<()> {
    Output::create(path)?.write(|mut file| file.write_all(page.as_bytes()))?;
    let (name, size) = (shell_word(&path.to_string_lossy()), bytes(page.len() as u64));
    let note = if holds_source { "; it holds kernel source" } else { "" };
    terminal::say(&format!("wrote {name} ({size}){note}"));
    Ok(())
}

/// Beside the trace. Only an earlier report is replaced unasked.
pub fn default_path(trace: &Path) -> anyhow::Result<PathBuf> {
    // "." and ".." have no name of their own.
    let named = trace.file_name().map_or_else(|| trace.canonicalize().ok(), |_| None);
    let trace = named.as_deref().unwrap_or(trace);
    let is_usual = trace.extension().is_some_and(|extension| extension == "ndscope");
    let name = if is_usual { trace.file_stem() } else { trace.file_name() };
    let mut name = name.unwrap_or("report".as_ref()).to_owned();
    name.push(".html");
    let path = trace.with_file_name(name);
    let is_report = || path.is_file() && File::open(&path).is_ok_and(html::is_report);
    ensure!(
        !path.exists() || is_report(),
        "{} exists and is not a report; name the page to write",
        path.display()
    );
    Ok(path)
}

/// Refuses a path that cannot be written. [`Output::create`] may change how signals are handled,
/// which a program that starts after it would inherit.
pub fn check_path(path: &Path) -> anyhow::Result<()> {
    let folder = path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(".".as_ref());
    let names_folder = path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/");
    let tried = match path.metadata() {
        _ if names_folder => Err(io::ErrorKind::IsADirectory.into()),
        _ if output::is_stream(path) => Ok(()),
        Ok(_) => {
            File::options().write(true).open(path).and(tempfile::tempfile_in(folder)).map(drop)
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            folder.metadata().and_then(|_| tempfile::tempfile_in(folder)).map(drop)
        }
        Err(error) => Err(error),
    };
    tried.with_context(|| format!("cannot write {}", path.display()))
}

fn check_start(from_ns: u64, end_ns: u64, info: &TraceInfo) -> anyhow::Result<()> {
    let length_ns = end_ns.saturating_sub(info.origin_ns);
    ensure!(
        from_ns == 0 || from_ns < length_ns,
        "--from ({}) is past the end of the run, which lasted {}",
        duration(from_ns),
        duration(length_ns)
    );
    Ok(())
}

/// When the last process ended.
#[derive(Default)]
struct End(u64);

impl Fold for End {
    fn total(&mut self, _: &Total) {}

    fn finish(&mut self, process: &Process, _: &dyn Locate) {
        self.0 = self.0.max(process.end_ns);
    }
}

/// All that the page needs.
pub struct Report {
    pub summary: Summary,
    info: TraceInfo,
    folds: Folds,
    profiles: Vec<Profile>,
    counters: Vec<Counters>,
    with_source: bool,
    end_ns: u64,
}

impl Report {
    pub fn read(trace: Trace, options: &Options) -> Self {
        Self::read_picked(trace, options, &Picks::of_ranks(&[]))
    }

    /// Which ranks of a large job deserve lanes is known only from its summary, so those few are
    /// read twice.
    fn read_picked(mut trace: Trace, options: &Options, picks: &Picks) -> Self {
        let places = trace.places();
        let picked = places.iter().filter(|it| picks.include(it.0, it.1));
        let picked: BTreeSet<_> = picked.filter_map(|it| it.1).collect();
        let all_have_lanes = !picks.are_given() && picked.len() <= html::MAX_RANKS_WITH_LANES;
        let new = || {
            let (timeline, others) = html::folds(&trace.info, options);
            let timeline = if all_have_lanes { timeline } else { timeline.without_lanes() };
            (Totals::default(), ((timeline, others), End::default()))
        };
        let (totals, (folds, ends)): (Vec<_>, (Vec<_>, Vec<_>)) =
            trace.fold(new).into_iter().unzip();
        let (summary, info) = (Summary::new(&trace.info, totals), trace.info.clone());
        let mut folds = folds.into_iter().reduce(html::merge).expect("there is always a fold");
        if !all_have_lanes {
            let ranks = if picks.are_given() { picked } else { html::notable_ranks(&summary) };
            let has_lanes = |rank: Option<u32>| rank.is_none_or(|rank| ranks.contains(&rank));
            let mut gpus = info.sampling.gpus.clone();
            gpus.retain(|gpu| places.iter().any(|it| it.0 == gpu.host && has_lanes(it.1)));
            trace.retain(|_, rank| has_lanes(rank));
            trace.info.sampling.gpus = gpus;
            let lanes = trace.fold(|| Timeline::new(&trace.info, options));
            folds.0 = folds.0.with_lanes_of(ranks, lanes);
        }
        Self {
            summary,
            folds,
            profiles: Vec::new(),
            counters: Vec::new(),
            with_source: options.with_source,
            end_ns: ends.iter().map(|end| end.0).chain(info.seen_end_ns()).max().unwrap_or(0),
            info,
        }
    }

    /// Writes the page to `output`, which has the path `path`, and says so.
    pub fn write(mut self, output: Output, path: &Path, trace: &Path) -> anyhow::Result<()> {
        if !self.with_source {
            html::leave_out_source(&mut self.summary);
            self.counters.iter_mut().for_each(Counters::leave_out_source);
        }
        let (summary, info, trace) = (&self.summary, &self.info, &trace.to_string_lossy());
        let holds_source = html::holds_source(summary, &self.folds)
            || self.counters.iter().any(Counters::holds_source);
        let page = html::page_with_profiles(
            &Context { summary, info, trace },
            self.folds,
            &self.profiles,
            &self.counters,
        );
        output.write(|mut file| file.write_all(page.as_bytes()))?;
        let (name, size) = (shell_word(&path.to_string_lossy()), bytes(page.len() as u64));
        let note = if !self.profiles.is_empty() {
            "; it holds kernel source"
        } else if holds_source {
            "; it holds kernel source, which --no-source leaves out"
        } else {
            ""
        };
        terminal::say(&format!("wrote {name} ({size}){note}"));
        Ok(())
    }
}
