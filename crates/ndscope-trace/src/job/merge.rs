//! Copies the parts of a job into one trace. Every node may do so for its own part at once.

use super::{RankName, job_of_marker, rank_folders};
use crate::names::{files_in, has_extension, is_of_run, is_running_mark, running_mark, unique};
use crate::registers::{FILE_NAME as REGISTERS_NAME, merged_name};
use crate::{Error, Trace, manifest};
use ndscope_format::layout;
use ndscope_model::{JobKey, Run};
use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// A copy has this name until it is whole. No reader takes it for a part of the trace.
const DRAFT: &str = ".merging-";

#[derive(Debug, thiserror::Error)]
pub enum MergeError {
    #[error(transparent)]
    Read(#[from] Error),

    #[error("{} holds other profilers' logs\n`ndscope import` joins those", .0.display())]
    Imported(PathBuf),

    #[error("{} is still being written\nwait until its ranks have ended", .0.display())]
    Live(PathBuf),

    #[error(
        "{} and {} are of different jobs\nleave one out, or join them anyway with --any-job",
        .0.display(),
        .1.display()
    )]
    OtherJob(PathBuf, PathBuf),

    #[error(
        "{} and {} ran at different times, and their launcher gives all its jobs one id\n\
         leave one out; if they are one job, as where a host's clock is wrong, add --any-job",
        .0.display(),
        .1.display()
    )]
    OtherTime(PathBuf, PathBuf),

    #[error("{} and {} hold different runs of rank {rank}\nleave one out", .paths.0.display(), .paths.1.display())]
    RankTwice { rank: u32, paths: (PathBuf, PathBuf) },

    #[error("{} exists and is not a trace, so it is left as it is\nchoose another folder with -o", .0.display())]
    Occupied(PathBuf),

    #[error(
        "cannot copy {} into {}: {cause}\nnothing is lost, and the same command goes on from here",
        .from.display(),
        .into.display()
    )]
    Copy { from: PathBuf, into: PathBuf, cause: io::Error },
}

/// Takes one part after another, and writes nothing until all are known to fit.
pub struct Merge {
    into: PathBuf,
    any_job: bool,
    parts: Vec<Trace>,
    /// Each with the first folder that it was seen in.
    jobs: Vec<(JobKey, PathBuf)>,
    runs_of_ranks: HashMap<(String, u32, u32), (String, PathBuf)>,
}

#[derive(Debug, Default)]
pub struct Merged {
    pub copied_bytes: u64,
    /// The runs that were not there before.
    pub new_runs: usize,
}

impl Merge {
    /// `into` is new or empty, or holds other parts of the job.
    pub fn new(into: &Path, any_job: bool) -> Result<Self, MergeError> {
        let (parts, jobs, runs_of_ranks) = Default::default();
        let mut merge = Self { into: into.to_owned(), any_job, parts, jobs, runs_of_ranks };
        let is_ours = |path: &Path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name.starts_with(DRAFT) || crate::is_part_of_trace(path) || RankName::of(path).is_some()
        };
        let entries: Vec<_> = fs::read_dir(into).into_iter().flatten().flatten().collect();
        let is_foreign = !entries.is_empty() && !entries.iter().any(|it| is_ours(&it.path()));
        if is_foreign || into.exists() && !into.is_dir() {
            return Err(MergeError::Occupied(into.to_owned()));
        }
        match entries.first().map(|_| Trace::open(into)) {
            None | Some(Err(Error::NotATrace(_))) => {}
            Some(trace) => merge.admit(&trace?, into)?,
        }
        Ok(merge)
    }

    /// `trace` is that of `folder`.
    pub fn add(&mut self, trace: Trace, folder: &Path) -> Result<(), MergeError> {
        if trace.info.is_live {
            return Err(MergeError::Live(folder.to_owned()));
        }
        self.admit(&trace, folder)?;
        self.parts.push(trace);
        Ok(())
    }

    fn admit(&mut self, trace: &Trace, folder: &Path) -> Result<(), MergeError> {
        if trace.info.imported.is_some() {
            return Err(MergeError::Imported(folder.to_owned()));
        }
        let own = JobKey::of(&trace.info.runs);
        let is_known = |key: &JobKey| self.jobs.iter().any(|(known, _)| known.id == key.id);
        let fits = self.any_job || own.is_empty() || own.iter().any(is_known);
        if let Some((_, first)) = self.jobs.first().filter(|_| !fits) {
            return Err(MergeError::OtherJob(first.clone(), folder.to_owned()));
        }
        self.jobs.extend(own.into_iter().map(|key| (key, folder.to_owned())));
        for Run { id, job, rank, .. } in &trace.info.runs {
            let Some(rank) = rank else { continue };
            let entry = self.runs_of_ranks.entry((job.clone(), rank.restarts, rank.number));
            let (known, first) = entry.or_insert_with(|| (id.clone(), folder.to_owned()));
            if known != id {
                let paths = (first.clone(), folder.to_owned());
                return Err(MergeError::RankTwice { rank: rank.number, paths });
            }
        }
        Ok(())
    }

    /// Parts with one id are of one job if no gap in time lies between them.
    fn check_times(&self) -> Result<(), MergeError> {
        let spans =
            self.jobs.iter().filter_map(|(key, it)| Some((&key.id, key.span_ms.as_ref()?, it)));
        let mut spans =
            Vec::from_iter(spans.map(|(id, span, it)| (id, span.start(), span.end(), it)));
        spans.sort();
        let mut latest_ends = HashMap::new();
        for (id, start, end, folder) in spans {
            let latest = latest_ends.entry(id).or_insert((end, folder));
            if latest.0 < start {
                return Err(MergeError::OtherTime(latest.1.clone(), folder.clone()));
            }
            *latest = (*latest).max((end, folder));
        }
        Ok(())
    }

    /// The parts stay as they are. `progress` gets the number of each as it is done.
    pub fn copy(self, mut progress: impl FnMut(usize)) -> Result<Merged, MergeError> {
        if !self.any_job {
            self.check_times()?;
        }
        let mut merged = Merged::default();
        for (number, part) in self.parts.iter().enumerate() {
            let (from, into) = (part.folder.clone(), self.into.clone());
            merged.copy_part(part, &into).map_err(|cause| MergeError::Copy {
                from,
                into,
                cause,
            })?;
            progress(number + 1);
        }
        Ok(merged)
    }
}

impl Merged {
    fn copy_part(&mut self, part: &Trace, into: &Path) -> io::Result<()> {
        fs::create_dir_all(into)?;
        // A single rank's folder may have been named.
        let own =
            RankName::of(&part.folder.canonicalize()?).map(|name| (name, part.folder.clone()));
        if own.is_none() {
            self.copy_files(&part.folder, into)?;
        }
        for (name, folder) in rank_folders(&part.folder).into_iter().chain(own) {
            fs::create_dir_all(name.folder(into))?;
            self.copy_files(&folder, &name.folder(into))?;
        }
        // On its node, a part's binaries are at hand. Failing this, the trace has addresses.
        if part.info.runs.iter().any(|run| run.host == crate::this_host()) {
            _ = part.keep_symbols_in(into);
        }
        Ok(())
    }

    fn copy_files(&mut self, from: &Path, into: &Path) -> io::Result<()> {
        let mut files = files_in(from)?;
        files.retain(|file| {
            job_of_marker(file).is_none() && !has_extension(file, "draft") && !is_running_mark(file)
        });
        // Manifests come first, so that a copy that was cut short tells which files it lacks.
        files.sort_by_key(|file| !is_of_run(file, "json"));
        for file in files {
            let copy = match file.ends_with(REGISTERS_NAME) {
                true => {
                    into.join(merged_name(&manifest::read_json(&file).map_err(io::Error::other)?))
                }
                false => into.join(file.file_name().unwrap_or_default()),
            };
            let is_new = !copy.exists();
            // Either may be from a copy that was taken while the rank ran.
            if !is_new && !holds_more(&file, &copy)? {
                continue;
            }
            // The mark comes before the file and goes after it, so that a cut leaves no false ending.
            let was_running = running_mark(&file).exists();
            if was_running {
                fs::File::create(running_mark(&copy))?;
            }
            let draft = into.join(format!("{DRAFT}{}", unique()));
            fs::copy(&file, &draft)
                .and_then(|_| fs::File::open(&draft)?.sync_all())
                .and_then(|()| fs::rename(&draft, &copy))
                .inspect_err(|_| _ = fs::remove_file(&draft))?;
            if !was_running {
                _ = fs::remove_file(running_mark(&copy));
            }
            self.copied_bytes += file.metadata()?.len();
            self.new_runs += usize::from(is_new && is_of_run(&file, "json"));
        }
        Ok(())
    }
}

/// For two copies of one file.
fn holds_more(file: &Path, other: &Path) -> io::Result<bool> {
    if is_final(other) {
        return Ok(false);
    } else if is_final(file) {
        return Ok(true);
    }
    let (ours, theirs) = (file.metadata()?.len(), other.metadata()?.len());
    // A process takes its room ahead, as zeros.
    if ours == theirs && has_extension(file, layout::EXTENSION) {
        return Ok(used_bytes(file)? > used_bytes(other)?);
    }
    Ok(ours > theirs)
}

fn used_bytes(file: &Path) -> io::Result<usize> {
    let bytes = io::BufReader::new(fs::File::open(file)?).bytes();
    bytes.map(|byte| Ok(usize::from(byte? != 0))).sum()
}

/// Whether no other copy of the file can be better.
fn is_final(path: &Path) -> bool {
    let is_whole = |file: crate::ProcessFile| file.is_trimmed() && !file.is_cut();
    manifest::of_run(path).is_some_and(|run| run.end.is_some())
        || crate::ProcessFile::open(path).is_ok_and(is_whole)
}
