//! Where the launches come from: capsules, or a program.

use super::checker::Checker;
use crate::commands::capture::many::capture_many;
use anyhow::Context;
use ndscope_capsule::Capsule;
use ndscope_launch::{Saved, Selection};
use ndscope_model::capsule::MANIFEST;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// The capsules inside `path`, or else `path` itself.
pub fn capsules_at(path: &Path) -> anyhow::Result<Vec<(PathBuf, Capsule)>> {
    let is_capsule = |path: &Path| path.join(MANIFEST).symlink_metadata().is_ok();
    let entries = path.read_dir().into_iter().filter(|_| !is_capsule(path)).flatten().flatten();
    let mut paths = Vec::from_iter(entries.map(|it| it.path()).filter(|it| is_capsule(it)));
    if paths.is_empty() {
        paths.push(path.to_owned());
    }
    let open = |path: PathBuf| Capsule::open(&path).map(|capsule| (path, capsule));
    let mut capsules = paths.into_iter().map(open).collect::<Result<Vec<_>, _>>()?;
    capsules.sort_by_cached_key(|(path, Capsule { manifest, .. })| {
        (manifest.kernel.clone(), manifest.captured.as_ref().map(|it| it.launch), path.clone())
    });
    Ok(capsules)
}

pub fn check_capsules(checker: &mut Checker<'_>, paths: &[PathBuf]) -> anyhow::Result<()> {
    let capsules = paths.iter().map(|it| capsules_at(it)).collect::<Result<Vec<_>, _>>()?.concat();
    for (_, capsule) in &capsules {
        checker.results.lock().kernel(&capsule.manifest.kernel).launches += 1;
    }
    checker.has_many = capsules.len() > 1;
    for (path, capsule) in &capsules {
        if checker.has_many {
            checker.announce(&capsule.manifest.kernel);
        }
        checker.check(capsule, Some(path.to_string_lossy().into_owned()))?;
    }
    Ok(())
}

/// Each launch is a capsule in `folder` until it has been checked.
pub fn check_program(
    checker: &mut Checker<'_>,
    selection: &Selection,
    command: &[OsString],
    folder: &Path,
) -> anyhow::Result<()> {
    checker.has_many = true;
    let results = checker.results;
    results.lock().command = command.iter().map(|it| it.to_string_lossy().into_owned()).collect();
    let harvest = capture_many(selection, command, folder, |Saved { folder, manifest }| {
        // Until the program has ended, this is all that is known of its launches.
        results.lock().kernel(&manifest.kernel).launches += 1;
        checker.announce(&manifest.kernel);
        match Capsule::open(&folder) {
            Ok(capsule) => checker.check(&capsule, None)?,
            Err(error) => results.lock().skip(&manifest.kernel, error.to_string()),
        }
        std::fs::remove_dir_all(&folder)
            .with_context(|| format!("cannot remove {}", folder.display()))
    })?;
    let mut report = results.lock();
    for tally in harvest.kernels {
        report.kernel(&tally.name).launches = tally.launches;
        if !tally.failures.is_empty() {
            report.skip(
                &tally.name,
                format!("it could not be captured: {}", tally.failures.join("\n")),
            );
        }
    }
    // While the program runs, Ctrl-C is for the program.
    report.interrupted = harvest.was_interrupted;
    (report.ending, report.gaps) = (Some(harvest.ending), harvest.gaps);
    Ok(())
}
