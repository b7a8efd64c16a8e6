//! Captures many launches in one run of the program.
#![allow(dead_code)]

use ndscope_launch::{Harvest, Saved, Selection};
use std::ffi::OsString;
use std::path::Path;

/// Runs `command` to its end, and saves the selected launches as capsules in `folder`, which must
/// be new or empty. The error of a program that launched none of them says why.
///
/// `on_capsule` gets each on this thread, mostly while the program still runs, and may delete it or
/// start child processes. The program waits if it falls behind, and is ended if it fails. The
/// capsule of a launch that crashed or hung comes last, and has its inputs only. No compiler has
/// been asked for the arguments' names and types.
pub fn capture_many(
    _selection: &Selection,
    _command: &[OsString],
    _folder: &Path,
    _on_capsule: impl FnMut(Saved) -> anyhow::Result<()>,
) -> anyhow::Result<Harvest> {
    anyhow::bail!("capturing many launches is not built yet")
}
