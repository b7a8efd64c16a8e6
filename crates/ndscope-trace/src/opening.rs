//! Opens a trace: lists its runs and processes from their headers, and aligns their hosts.

use crate::file::{is_being_written, is_locked};
use crate::folder::Listed;
use crate::imported::{Logs, ORIGIN_NS};
use crate::job::clocks::{self, Witness};
use crate::job::{Marker, RankName, rank_folders};
use crate::logs::{INDEX_NAME, ROWS_NAME};
use crate::names::{files_in, has_extension, is_of_run, is_part_of_trace, is_running_mark};
use crate::registers::{Answers, is_answers_file};
use crate::symbols::is_symbols_file;
use crate::{Error, ProcessFile, Trace, gpu, manifest};
use ndscope_format::layout;
use ndscope_format::session::{self, Session};
use ndscope_model::sampling::Sampling;
use ndscope_model::{ClockReading, Run, TraceInfo};
use std::collections::{HashMap, HashSet};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A trace while its files are being listed.
struct Opening {
    trace: Trace,
    problems: Vec<(PathBuf, Error)>,
    /// The files whose owners were running when the trace was copied.
    marked: HashSet<PathBuf>,
}

impl Trace {
    /// Damage does not make this fail: it is listed in the [info](Self::info) and in each process.
    /// A file is read as another profiler's log.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let ranks = rank_folders(folder);
        let paths = match files_in(folder) {
            Err(error) if error.kind() == ErrorKind::NotADirectory && !is_part_of_trace(folder) => {
                return Logs::of_file(folder).map(Self::of_logs);
            }
            Ok(paths)
                if paths.iter().any(|it| it.ends_with(INDEX_NAME) || it.ends_with(ROWS_NAME)) =>
            {
                return Logs::open(folder).map(Self::of_logs);
            }
            Err(error) if error.kind() != ErrorKind::NotADirectory => {
                return Err(Error::unreadable(folder)(error));
            }
            Ok(paths) if !paths.is_empty() || !ranks.is_empty() => paths,
            _ => return Err(Error::NotATrace(folder.to_owned())),
        };
        let (problems, marked) = Default::default();
        let mut opening = Opening { trace: Self::empty(folder), problems, marked };
        opening.add_all(paths)?;
        for (name, own) in ranks {
            opening.add_rank(name, &own)?;
        }
        Ok(opening.finish())
    }

    fn empty(folder: &Path) -> Self {
        let (info, files, with_ptx, answers, kept_symbols) = Default::default();
        let (folder, (homes, gpus, shifts_ns, lowest_ranks, logs)) =
            (folder.to_owned(), Default::default());
        Self {
            info,
            files,
            folder,
            homes,
            with_ptx,
            answers,
            kept_symbols,
            gpus,
            shifts_ns,
            lowest_ranks,
            logs,
        }
    }

    pub(crate) fn of_logs(logs: Logs) -> Self {
        let imported = Some(logs.index.about.clone());
        let info = TraceInfo { origin_ns: ORIGIN_NS, imported, ..TraceInfo::default() };
        Self { info, logs: Some(logs), ..Self::empty(Path::new("")) }
    }
}

impl Opening {
    fn add_rank(&mut self, name: RankName, folder: &Path) -> Result<(), Error> {
        // Judged before its manifest is read, so that a rank that ends meanwhile is not taken for dead.
        let is_live = Marker::is_held(&name.live_marker(&self.trace.folder));
        let (runs, problems) = (self.trace.info.runs.len(), self.problems.len());
        let (paths, files) = (files_in(folder), self.trace.files.len());
        match paths {
            Ok(paths) => self.add_all(paths)?,
            Err(cause) => self.problems.push((folder.into(), Error::unreadable(folder)(cause))),
        }
        // What its host has mapped reaches a shared file system late, and in any order.
        if is_live {
            self.problems.truncate(problems);
        }
        let Trace { info, files: listed, .. } = &mut self.trace;
        listed[files..].iter_mut().for_each(|file| _ = file.rank.get_or_insert(name.rank));
        let going = info.runs[runs..].iter().filter(|run| is_live && run.end.is_none());
        info.live_runs.extend(going.map(|run| run.id.clone()));
        let lacks_manifest = info.runs.len() == runs && self.problems.len() == problems;
        info.is_live |= is_live && lacks_manifest;
        if !is_live && lacks_manifest && listed.len() != files {
            info.damage.push(format!("the manifest of rank {} is missing", name.rank));
        }
        Ok(())
    }

    fn add_all(&mut self, paths: Vec<PathBuf>) -> Result<(), Error> {
        for path in paths {
            match self.add(&path) {
                Ok(()) => {}
                Err(error @ Error::TooNew { .. }) => return Err(error),
                Err(error) => self.problems.push((path, error)),
            }
        }
        Ok(())
    }

    fn add(&mut self, path: &Path) -> Result<(), Error> {
        let trace = &mut self.trace;
        if has_extension(path, layout::EXTENSION) {
            let file = ProcessFile::open(path)?;
            trace.with_ptx.extend(file.may_hold_ptx().then(|| path.to_owned()));
            trace.files.push(Listed {
                created_ns: file.syncs()[0].ns,
                rank: file.process.rank,
                wall_clock_offset_ns: file.wall_clock_offset_ns,
                shift_ns: 0,
                was_running: false,
                path: file.path,
                identity: file.identity,
            });
        } else if is_running_mark(path) {
            self.marked.insert(path.with_extension(""));
        } else if is_answers_file(path) && has_extension(path, "json") {
            Arc::make_mut(&mut trace.answers).absorb(Answers::read(path)?);
        } else if is_symbols_file(path) && has_extension(path, "json") {
            Arc::make_mut(&mut trace.kept_symbols).add_file(path)?;
        } else if is_of_run(path, "json") {
            let run: Run = manifest::read(path)?;
            trace.homes.insert(run.number(), path.parent().unwrap_or(path).to_owned());
            trace.info.runs.push(run);
        } else if has_extension(path, session::EXTENSION) {
            let mut file = std::fs::File::open(path).map_err(Error::unreadable(path))?;
            let mut page = [0; 128];
            file.read_exact(&mut page).map_err(Error::unreadable(path))?;
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            let id = stem.trim_start_matches(manifest::PREFIX);
            trace.info.live_runs.extend(is_locked(&file).then(|| id.to_owned()));
            // A manifest that has its end has these too.
            let has_ended =
                trace.info.runs.last().is_some_and(|it| it.id == id && it.end.is_some());
            let dropped = Session::dropped_in(&page).filter(|_| !has_ended);
            trace.info.losses.extend(dropped.map(manifest::loss));
        }
        Ok(())
    }

    fn finish(mut self) -> Trace {
        // A process that has only just started has not written its header yet.
        self.problems.retain(|(path, _)| !is_being_written(path) && path.exists());
        let info = &mut self.trace.info;
        info.is_live |= !info.live_runs.is_empty();
        info.damage.extend(self.problems.iter().map(|(_, error)| error.to_string()));
        let place = |run: &Run| run.rank.as_ref().map(|rank| (rank.restarts, rank.number));
        info.runs.sort_by_key(|run| (place(run), run.started_unix_ms));
        info.losses.extend(info.runs.iter().filter_map(|run| run.end.as_ref()?.loss));
        for run in &info.runs {
            let rank = run.rank.as_ref().map(|rank| rank.number);
            self.trace.lowest_ranks.entry(run.host.clone()).or_insert(rank);
        }
        self.apply_marks();
        self.align();
        self.note_missing_files();
        self.list_gpus();
        self.trace
    }

    /// A mark no longer counts once a later copy has brought its run's end.
    fn apply_marks(&mut self) {
        let Trace { info, files, homes, .. } = &mut self.trace;
        let mut open = HashSet::new();
        for run in info.runs.iter().filter(|run| run.end.is_none()) {
            open.insert(run.number());
            if self.marked.contains(&manifest::path(&homes[&run.number()], run)) {
                info.is_early_copy |= info.live_runs.insert(run.id.clone());
            }
        }
        for file in files {
            file.was_running =
                open.contains(&file.identity.run) && self.marked.contains(&file.path);
            info.is_early_copy |= file.was_running;
        }
    }

    fn align(&mut self) {
        let Trace { info, files, shifts_ns, .. } = &mut self.trace;
        let offsets_ns: HashMap<_, _> = (files.iter())
            .map(|file| ((file.identity.run, &*file.identity.host), file.wall_clock_offset_ns))
            .collect();
        let (mut witnesses, mut of_runs, mut of_hosts) =
            (Vec::new(), HashMap::new(), HashMap::new());
        for run in &info.runs {
            let key = (run.number(), &*run.host);
            of_runs.insert(key, witnesses.len());
            of_hosts.entry(key.1).or_insert(witnesses.len());
            witnesses.push(Witness::of_run(run, offsets_ns.get(&key).copied()));
        }
        // A launcher inside a run may have started processes on other hosts.
        let mut witness_of = |file: &'_ Listed, host| {
            let of_host = *of_hosts.entry(host).or_insert(witnesses.len());
            if of_host == witnesses.len() {
                let start = ClockReading { offset_ns: file.wall_clock_offset_ns, ..<_>::default() };
                let start_ns = file.created_ns;
                witnesses.push(Witness {
                    host,
                    rank: None,
                    start,
                    end: None,
                    start_ns,
                    end_ns: None,
                });
            }
            of_runs.get(&(file.identity.run, host)).copied().unwrap_or(of_host)
        };
        let places: Vec<_> =
            files.iter().map(|file| witness_of(file, &file.identity.host)).collect();
        let aligned = clocks::align(&witnesses);

        for (run, &shift_ns) in info.runs.iter_mut().zip(&aligned.shifts_ns) {
            clocks::shift(run, shift_ns);
            shifts_ns.insert(run.number(), shift_ns);
        }
        for (file, place) in files.iter_mut().zip(places) {
            file.shift_ns = aligned.shifts_ns[place];
            file.created_ns = file.created_ns.saturating_add(file.shift_ns);
        }
        files.sort_by_key(|file| file.created_ns);
        let runs_start = info.runs.iter().map(|run| run.start_ns).min();
        info.origin_ns = runs_start.or(files.first().map(|file| file.created_ns)).unwrap_or(0);
        let on_wall =
            aligned.wall_offset_ns.map(|offset_ns| offset_ns + i128::from(info.origin_ns));
        info.origin_unix_ns = on_wall.and_then(|ns| ns.try_into().ok());
        info.clocks = aligned.clocks;
    }

    fn note_missing_files(&mut self) {
        let Trace { info, files, .. } = &mut self.trace;
        if info.runs.is_empty() && info.damage.is_empty() && !info.is_live {
            info.damage.push("the manifest (run-….json) is missing".into());
        }
        if !info.damage.is_empty() {
            return;
        }
        let present: HashSet<_> =
            files.iter().map(|it| (it.identity.run, it.identity.pid)).collect();
        for run in &info.runs {
            let exits = run.end.iter().flat_map(|end| &end.exits);
            let owner =
                run.rank.as_ref().map_or(String::new(), |it| format!(" of rank {}", it.number));
            let missing = exits.filter(|exit| !present.contains(&(run.number(), exit.pid)));
            info.damage
                .extend(missing.map(|it| format!("the file of pid {}{owner} is missing", it.pid)));
        }
    }

    fn list_gpus(&mut self) {
        let Trace { info, homes, gpus, shifts_ns, .. } = &mut self.trace;
        let (mut sampling, mut of_hosts) = (Sampling::default(), HashMap::new());
        let sampled = || info.runs.iter().filter(|run| run.limits.sample_interval_ns.is_some());
        let place = |run: &Run| run.rank.as_ref().map(|rank| (run.host.clone(), rank.restarts));
        for run in sampled() {
            let (home, shift_ns) = (&homes[&run.number()], shifts_ns[&run.number()]);
            let own = gpu::add_run(home, run, shift_ns, &mut sampling);
            let own: Arc<[_]> = sampling.gpus[own].into();
            of_hosts.extend(place(run).filter(|_| !own.is_empty()).map(|it| (it, own.clone())));
            gpus.insert(run.number(), own);
        }
        // One rank samples a host's GPUs for all.
        let of_host = |run: &Run| Some((run.number(), of_hosts.get(&place(run)?)?.clone()));
        gpus.extend(sampled().filter_map(of_host));
        info.sampling = sampling;
    }
}
