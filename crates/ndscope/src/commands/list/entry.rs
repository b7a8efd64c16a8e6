//! What a trace's manifests say of it. None of its records is read.

use ndscope_model::{Ending, Run, Status, TraceInfo};
use ndscope_trace::job::rank_folders;
use ndscope_trace::{Error, Trace};
use std::path::Path;
use std::time::SystemTime;

#[derive(Default, serde::Serialize)]
pub struct Entry {
    pub name: String,
    pub path: String,
    /// For an imported trace, when it was imported.
    pub started_unix_ms: Option<u64>,
    pub command: Vec<String>,
    pub hosts: Vec<String>,
    /// The files that it was imported from.
    pub logs: Vec<String>,
    pub duration_ns: Option<u64>,
    pub ending: String,
    #[serde(rename = "running")]
    pub is_running: bool,
    pub bytes: u64,
    #[serde(rename = "readable")]
    pub is_readable: bool,
    /// The damage, or why it cannot be read.
    pub problems: Vec<String>,
}

impl Entry {
    /// `None` if the folder is no trace, and is not named as one.
    pub fn of(folder: &Path) -> Option<Self> {
        let is_named_as_trace = folder.extension().is_some_and(|it| it == "ndscope");
        let unread = |ending: &str, error: Error| Self {
            ending: ending.into(),
            problems: vec![error.to_string()],
            ..Self::default()
        };
        let entry = match Trace::open(folder) {
            Ok(trace) => Self::read(trace.info),
            Err(error @ Error::TooNew { .. }) => unread("too new", error),
            Err(error) if is_named_as_trace => unread("unreadable", error),
            Err(_) => return None,
        };
        let folders = rank_folders(folder).into_iter().map(|rank| rank.1).chain([folder.into()]);
        let files = folders.flat_map(std::fs::read_dir).flatten().flatten();
        let sizes = files.filter_map(|it| it.metadata().ok()).filter(|it| it.is_file());
        Some(Self {
            name: folder.file_name().unwrap_or(folder.as_os_str()).to_string_lossy().into_owned(),
            path: folder.to_string_lossy().into_owned(),
            bytes: sizes.fold(0, |sum, it| it.len().saturating_add(sum)),
            ..entry
        })
    }

    pub fn is_damaged(&self) -> bool {
        self.is_readable && !self.problems.is_empty()
    }

    fn read(info: TraceInfo) -> Self {
        let (first, imported) = (info.runs.first(), info.imported.as_ref());
        let started_unix_ms =
            first.map(|run| run.started_unix_ms).or(imported.map(|it| it.unix_ms));
        let mut logs =
            Vec::from_iter(imported.iter().flat_map(|it| &it.logs).map(|it| it.file.clone()));
        logs.dedup();
        let hosts = std::collections::BTreeSet::from_iter(info.runs.iter().map(|run| &run.host));
        Self {
            started_unix_ms,
            command: first.map(|run| run.command.clone()).unwrap_or_default(),
            hosts: hosts.into_iter().cloned().collect(),
            logs,
            duration_ns: duration_ns(&info),
            ending: ending(&info),
            is_running: info.is_live,
            is_readable: true,
            problems: info.damage,
            ..Self::default()
        }
    }
}

/// Of the longest run.
fn duration_ns(info: &TraceInfo) -> Option<u64> {
    let of_run = |run: &Run| match &run.end {
        Some(end) => end.end_ns.checked_sub(run.start_ns),
        None if info.is_live => {
            let now_ms = SystemTime::UNIX_EPOCH.elapsed().ok()?.as_millis() as u64;
            now_ms.checked_sub(run.started_unix_ms)?.checked_mul(1_000_000)
        }
        None => None,
    };
    info.runs.iter().map(of_run).collect::<Option<Vec<_>>>()?.into_iter().max()
}

/// Of several runs, that of the first which did not succeed.
fn ending(info: &TraceInfo) -> String {
    let of_run = |run: &Run| match &run.end {
        Some(end) if end.start_error.is_some() => None,
        Some(end) if end.timed_out => Some(Ending::Timeout),
        end => Some(match end.as_ref().and_then(|end| end.status.as_ref()) {
            Some(Status::Exited(code)) => Ending::Exit(*code),
            Some(Status::Signaled { name, .. }) => Ending::Signal(name.clone()),
            None => Ending::Unknown,
        }),
    };
    let ending = match info.runs.iter().map(of_run).find(|it| *it != Some(Ending::Exit(0))) {
        _ if info.imported.is_some() => return "imported".into(),
        _ if info.is_live => Ending::Running,
        _ if info.is_early_copy => return "copied early".into(),
        Some(None) => return "not started".into(),
        Some(Some(ending)) => ending,
        None if info.runs.is_empty() => Ending::Unknown,
        None => Ending::Exit(0),
    };
    ndscope_report::ending(&ending)
}
