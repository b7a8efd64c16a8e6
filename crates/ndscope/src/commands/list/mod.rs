mod entry;

use super::run::presets::{self, PresetFile};
use crate::terminal::{self, DONE};
use anyhow::{Context, ensure};
use entry::Entry;
use ndscope_model::text::{bytes, counted, duration, file_name, shell_line, shell_word};
use ndscope_report::Column::{Left, Right};
use ndscope_report::{Page, clipped};
use std::path::{Path, PathBuf};

const MAX_COMMAND_COLUMNS: usize = 48;

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder that holds the traces
    #[arg(default_value = ".", value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    folder: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(serde::Serialize)]
struct Listing {
    traces: Vec<Entry>,
    presets: Vec<PresetRow>,
    preset_file: Option<String>,
}

#[derive(Default, serde::Serialize)]
struct PresetRow {
    name: String,
    command: Vec<String>,
    description: Option<String>,
    problem: Option<String>,
}

pub fn execute(arguments: &Arguments) -> anyhow::Result<u8> {
    let folder = &arguments.folder;
    let traces = traces(folder)?;
    let file = presets::find(folder).and_then(|it| it.as_deref().map(PresetFile::read).transpose());
    let file =
        file.inspect_err(|error| terminal::say(&format!("warning: {error:#}"))).ok().flatten();
    let listing = Listing {
        traces,
        presets: file.as_ref().map(preset_rows).unwrap_or_default(),
        preset_file: file.map(|it| it.path.to_string_lossy().into_owned()),
    };
    if arguments.json {
        terminal::print_json(&listing)?;
    } else {
        terminal::print(&page(&listing))?;
    }
    Ok(DONE)
}

/// The newest comes last, next to the prompt. If there are none, stderr gets the reason.
fn traces(folder: &Path) -> anyhow::Result<Vec<Entry>> {
    ensure!(
        !folder.is_file(),
        "{} is a file; name the folder that holds the traces",
        folder.display()
    );
    let inside = folders_in(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let whole = inside.iter().filter(|it| ndscope_trace::job::RankName::of(it).is_none());
    let mut traces = Vec::from_iter(whole.filter_map(|it| Entry::of(it)));
    // A trace's own folder shows that trace.
    traces.extend(Entry::of(folder));
    traces.sort_by(|a, b| (a.started_unix_ms, &a.name).cmp(&(b.started_unix_ms, &b.name)));
    if traces.is_empty() {
        terminal::say(&why_none(folder, &inside));
    }
    Ok(traces)
}

fn folders_in(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let paths = std::fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    let shorten = |path: PathBuf| path.strip_prefix(".").map(Path::to_owned).unwrap_or(path);
    Ok(paths.filter(|path| path.is_dir()).map(shorten).collect())
}

fn why_none(folder: &Path, inside: &[PathBuf]) -> String {
    let is_named_as_trace = |path: &PathBuf| path.extension().is_some_and(|it| it == "ndscope");
    let holds_traces =
        |folder: &&PathBuf| folders_in(folder).is_ok_and(|it| it.iter().any(is_named_as_trace));
    let next = match inside.iter().find(holds_traces) {
        Some(deeper) => format!(
            "there are some further down: ndscope list {}",
            shell_word(&deeper.to_string_lossy())
        ),
        None => "to record one: ndscope run -- PROGRAM".into(),
    };
    let holds = match inside.len() {
        0 => "it holds no folders".into(),
        number => format!("it holds {} without a trace's files", counted(number as u64, "folder")),
    };
    let folder = std::path::absolute(folder).unwrap_or(folder.to_owned());
    format!("no traces in {}: a trace is a folder, and {holds}\n{next}", folder.display())
}

fn preset_rows(file: &PresetFile) -> Vec<PresetRow> {
    let rows = file.presets.iter().map(|(name, preset)| {
        let row = PresetRow { name: name.clone(), ..PresetRow::default() };
        match preset {
            Ok(it) => {
                PresetRow { command: it.command(), description: it.description.clone(), ..row }
            }
            Err(error) => PresetRow { problem: Some(format!("{error:#}")), ..row },
        }
    });
    rows.collect()
}

fn page(Listing { traces, presets, preset_file }: &Listing) -> String {
    let mut page = Page::new(terminal::is_styled(&std::io::stdout()));
    let unknown = || "?".to_owned();
    let row = |it: &Entry| {
        [
            it.name.clone(),
            it.started_unix_ms.and_then(local_time).unwrap_or_else(unknown),
            it.duration_ns.map_or_else(unknown, duration),
            bytes(it.bytes),
            if it.is_damaged() { format!("{}, damaged", it.ending) } else { it.ending.clone() },
            clipped(&origin(it), MAX_COMMAND_COLUMNS),
        ]
    };
    let columns = [
        Left("trace"),
        Left("when"),
        Right("duration"),
        Right("size"),
        Left("ending"),
        Left("command"),
    ];
    page.table(columns, traces.iter().map(row), usize::MAX);
    page.gap();
    for trace in traces {
        trace.problems.iter().for_each(|it| page.message(&format!("{}: ", trace.name), it));
    }
    let row = |it: &PresetRow| {
        let command = it
            .problem
            .as_ref()
            .map_or_else(|| clipped(&shell_line(&it.command), MAX_COMMAND_COLUMNS), |_| unknown());
        [it.name.clone(), command, it.description.clone().unwrap_or_default()]
    };
    page.table([Left("preset"), Left("command"), Left("")], presets.iter().map(row), usize::MAX);
    page.gap();
    presets.iter().flat_map(|it| &it.problem).for_each(|it| page.message("", it));
    page.gap();
    if let Some(file) = preset_file.as_ref().filter(|_| !presets.is_empty()) {
        page.line(&format!(
            "to record a preset of {}: ndscope run --preset NAME",
            shell_word(file)
        ));
    }
    if let Some(newest) = traces.iter().rfind(|it| it.is_readable) {
        page.line(&format!("for the newest trace: ndscope summary {}", shell_word(&newest.path)));
    }
    let text = page.into_text();
    text.strip_suffix("\n\n").map(|it| format!("{it}\n")).unwrap_or(text)
}

/// The command that was recorded, or the logs that were imported.
fn origin(trace: &Entry) -> String {
    match (trace.command.split_first(), &trace.logs[..]) {
        (Some((program, rest)), _) => {
            shell_line(&[&[file_name(program).to_owned()], rest].concat())
        }
        (None, []) => "?".into(),
        (None, logs) => {
            format!("from {}", Vec::from_iter(logs.iter().map(|it| file_name(it))).join(", "))
        }
    }
}

fn local_time(unix_ms: u64) -> Option<String> {
    let seconds = (unix_ms / 1000).try_into().ok()?;
    // SAFETY: zeros are a valid `tm`, and both pointers are to locals.
    let libc::tm { tm_year, tm_mon, tm_mday, tm_hour, tm_min, .. } = unsafe {
        let mut time = std::mem::zeroed();
        *libc::localtime_r(&seconds, &mut time).as_ref()?
    };
    Some(format!(
        "{}-{:02}-{tm_mday:02} {tm_hour:02}:{tm_min:02}",
        i64::from(tm_year) + 1900,
        tm_mon + 1
    ))
}
