//! Gives samples by line the text of their files.

use crate::input;
use ndscope_analysis::counters::Measured;
use ndscope_capsule::{Capsule, Edits, prepare};
use ndscope_model::counters::Counted;
use ndscope_model::kernel::SourceFile;
use std::collections::BTreeSet;
use std::path::{Path, absolute};

const MAX_SOURCE_BYTES: u64 = 16 << 20;
const NO_LINES: &str = "the kernel has no line information";

/// Where some kernels of a program have lines, the others are a library's, and no failure.
pub fn excuse_libraries(launches: &mut [Measured]) {
    if launches.iter().flat_map(|it| &it.counted.stalls).any(|it| !it.lines.is_empty()) {
        for Counted { troubles, notes, .. } in launches.iter_mut().map(|it| &mut it.counted) {
            notes.extend(
                troubles.extract_if(.., |it| it.starts_with(NO_LINES)).map(|_| NO_LINES.into()),
            );
        }
    }
}

/// For a launch of a program, whose code names its own files.
pub fn from_disk(launch: &mut Counted) {
    let remedy = "build it with nvcc's -lineinfo, or NVRTC's --generate-line-info; libraries seldom have any";
    // A pipe or a device would never end.
    attach(launch, remedy, |file| Path::new(file).is_file().then(|| file.to_owned()));
}

/// Only the files of the build are read, whatever a `#line` says.
pub fn from_capsule(launch: &mut Counted, capsule: &Capsule, edits: &Edits) {
    if launch.stalls.is_none() {
        return;
    }
    let files =
        prepare(&capsule.folder, &capsule.manifest, edits).map(|it| it.files).unwrap_or_default();
    let remedy = "the capsule holds a binary; give its source with --source";
    attach(launch, remedy, |file| {
        let path = Path::new(file).canonicalize().ok()?;
        files.iter().find(|it| it.canonicalize().is_ok_and(|it| it == path))?;
        let name = path.strip_prefix(capsule.folder.path().canonicalize().ok()?).ok();
        let origin = name.and_then(|it| capsule.manifest.origins.get(it.to_str()?));
        // A program's capsule is about to be removed.
        let inside =
            name.filter(|_| capsule.manifest.captured.is_some()).map(|it| it.display().to_string());
        Some(origin.cloned().or(inside).unwrap_or(file.to_owned()))
    });
}

/// `name_of` gives the name by which a file is shown, if it may be read.
fn attach(launch: &mut Counted, remedy: &str, name_of: impl Fn(&str) -> Option<String>) {
    let Some(stalls) = &mut launch.stalls else { return };
    if stalls.reasons.is_empty() {
        launch.notes.push("the launch was too short for a sample by line".into());
    } else if stalls.lines.is_empty() {
        launch.troubles.push(format!("{NO_LINES}\n{remedy}"));
    }
    let here = absolute(".").unwrap_or_default();
    for file in BTreeSet::from_iter(stalls.lines.iter().map(|it| it.file.clone())) {
        let Some(name) = name_of(&file) else { continue };
        let name = Path::new(&name)
            .strip_prefix(&here)
            .map_or(name.clone(), |it| it.display().to_string());
        stalls
            .lines
            .iter_mut()
            .filter(|it| it.file == file)
            .for_each(|it| it.file.clone_from(&name));
        if let Ok(text) = input::text(file.as_ref(), MAX_SOURCE_BYTES) {
            stalls.files.push(SourceFile { name, lines: text.lines().map(Into::into).collect() });
        }
    }
}
