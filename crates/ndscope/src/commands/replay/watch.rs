//! Replays whenever a file is saved.
//!
//! Files are polled by their paths. That also sees an editor that saves by renaming, and a file
//! that is changed from another machine.

use super::{Arguments, Session};
use crate::terminal;
use ndscope_analysis::replay::{Previous, Replay};
use ndscope_capsule::{Capsule, prepare};
use ndscope_model::capsule::Manifest;
use ndscope_model::text;
use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

const PAUSE: Duration = Duration::from_millis(100);
const MOST_NAMES: usize = 4;

/// A file's inode, size and time of change. `None` while it is missing.
type Stamps = BTreeMap<PathBuf, Option<(u64, u64, i64, i64)>>;

fn stamps<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Stamps {
    let stamp =
        |path: &Path| path.metadata().map(|it| (it.ino(), it.len(), it.ctime(), it.ctime_nsec()));
    paths.into_iter().map(|path| (path.clone(), stamp(path).ok())).collect()
}

/// The files whose change means opening the capsule again.
fn own_files(capsule: &Capsule) -> Stamps {
    stamps(capsule.data_files().iter().chain([&capsule.path]))
}

/// Nothing while the program cannot be read.
fn sources(arguments: &Arguments, capsule: &Capsule) -> Vec<PathBuf> {
    let prepared = prepare(&capsule.folder, &capsule.manifest, &arguments.edits());
    prepared.map(|it| it.files).unwrap_or_default()
}

/// Ends only with a signal.
pub fn watch<'a>(arguments: &'a Arguments, mut session: Session<'a>) -> anyhow::Result<u8> {
    let mut own = own_files(&session.capsule);
    let mut known = BTreeSet::from_iter(arguments.flags.source.iter().cloned());
    let (mut last, mut is_first): (Option<Replay>, _) = (None, true);
    loop {
        // Stamps are taken before files are read, so that no save goes unseen.
        let now = stamps(own.keys());
        let opened =
            if now == own { Ok(()) } else { Session::open(arguments).map(|it| session = it) };
        if opened.is_ok() {
            own = own_files(&session.capsule);
            own.iter_mut().for_each(|(path, it)| *it = now.get(path).copied().unwrap_or(*it));
        }
        let read = sources(arguments, &session.capsule);
        known.extend(read.iter().cloned());
        let mut seen = stamps(known.iter().chain(own.keys()));
        seen.extend(now);

        let is_broken = opened.is_err() && Capsule::open(&arguments.capsule).is_err();
        let outcome = opened.and_then(|()| session.replay());
        match &outcome {
            Ok(replay) => {
                let previous =
                    last.as_ref().and_then(|it| Previous::of(it, replay, session.is_on_gpu()));
                arguments.print(&Replay { previous, ..replay.clone() })?;
                last = replay.time.map(|_| replay.clone()).or(last);
            }
            Err(error) => terminal::say(&format!("{error:#}")),
        }
        announce(arguments, &session.capsule, &read, std::mem::take(&mut is_first));
        // What was missing may appear: a header, or a file that the manifest names.
        let is_mended = || match outcome {
            Ok(_) => false,
            Err(_) if is_broken => Capsule::open(&arguments.capsule).is_ok(),
            Err(_) => sources(arguments, &session.capsule) != read,
        };
        wait(seen, is_mended);
    }
}

fn wait(mut seen: Stamps, is_mended: impl Fn() -> bool) {
    while stamps(seen.keys()) == seen && !is_mended() {
        std::thread::sleep(PAUSE);
    }
    // A save may take several steps.
    loop {
        seen = stamps(seen.keys());
        std::thread::sleep(PAUSE);
        if stamps(seen.keys()) == seen {
            return;
        }
    }
}

fn announce(arguments: &Arguments, capsule: &Capsule, sources: &[PathBuf], is_first: bool) {
    let mut message = "waiting for a save; Ctrl-C ends".to_owned();
    if is_first {
        let here = std::env::current_dir().unwrap_or_default();
        let name = |path: &PathBuf| path.strip_prefix(&here).unwrap_or(path).display().to_string();
        let mut names = Vec::from_iter(sources.iter().take(MOST_NAMES).map(name));
        names.extend(
            (sources.len() > MOST_NAMES).then(|| format!("{} more", sources.len() - MOST_NAMES)),
        );
        names.push(name(&capsule.path));
        message += &format!("\nwatching {}", names.join(", "));
        let Manifest { origins, kernel, .. } = &capsule.manifest;
        let names_kernel = |name: &str| {
            capsule.folder.read(name).is_ok_and(|it| String::from_utf8_lossy(&it).contains(kernel))
        };
        let origin = origins.iter().min_by_key(|(name, _)| !names_kernel(name)).map(|it| it.1);
        if let Some(origin) = origin.filter(|_| arguments.flags.source.is_empty()) {
            let origin = text::shell_word(origin);
            message +=
                &format!("\nthose are the capsule's copies; to edit your own: --source {origin}");
        }
    }
    terminal::print_on_stderr("\n");
    terminal::say(&message);
    terminal::print_on_stderr("\n");
}
