//! Which files belong to a trace.

use crate::job::job_of_marker;
use crate::logs::{INDEX_NAME, ROWS_NAME};
use crate::manifest;
use crate::registers::is_answers_file;
use crate::symbols::is_symbols_file;
use ndscope_format::{gpu, layout, samples, session};
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

const RUNNING: &str = "running";

pub fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension == wanted)
}

pub fn is_of_run(path: &Path, extension: &str) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let id = name.strip_prefix(manifest::PREFIX).and_then(|rest| rest.split('.').next());
    has_extension(path, extension)
        && id.is_some_and(|id| u64::from_str_radix(id, 16).is_ok() && id.len() == 16)
}

/// Whether ndscope gives files such names.
pub fn is_part_of_trace(path: &Path) -> bool {
    [layout::EXTENSION, samples::EXTENSION].iter().any(|extension| has_extension(path, extension))
        || ["json", "draft", session::EXTENSION, gpu::EXTENSION]
            .iter()
            .any(|extension| is_of_run(path, extension))
        || is_addition(path)
        || is_running_mark(path)
        || job_of_marker(path).is_some()
        || [INDEX_NAME, ROWS_NAME].iter().any(|name| path.ends_with(name))
}

/// An empty file in a copy, beside a manifest or a process's file: its owner was still running.
pub fn running_mark(owner: &Path) -> PathBuf {
    owner.with_extension(format!("{}.{RUNNING}", owner.extension().unwrap_or_default().display()))
}

pub fn is_running_mark(path: &Path) -> bool {
    let owner = path.with_extension("");
    has_extension(path, RUNNING)
        && (has_extension(&owner, layout::EXTENSION) || is_of_run(&owner, "json"))
}

/// Whether it holds what was looked up after the run: registers or source lines.
pub fn is_addition(path: &Path) -> bool {
    is_answers_file(path) || is_symbols_file(path)
}

/// Those of the folder itself, in the order of their names.
pub fn files_in(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let paths = std::fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    let mut files: Vec<_> = paths.filter(|path| is_part_of_trace(path) && path.is_file()).collect();
    files.sort();
    Ok(files)
}

/// Those of the folder itself, and not of its ranks' folders.
pub fn process_files(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let paths = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|path| has_extension(path, layout::EXTENSION))
}

/// For a draft's name. A pid would not do: hosts share folders.
pub fn unique() -> String {
    format!("{:016x}", RandomState::new().hash_one(std::process::id()))
}
