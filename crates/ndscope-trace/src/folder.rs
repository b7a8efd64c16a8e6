//! A trace that is open, and the folds over its processes.

use crate::file::Identity;
use crate::imported::Logs;
use crate::logs::Done;
use crate::names::running_mark;
use crate::registers::Answers;
use crate::stream::Stream;
use crate::symbols::{Kept, Sites, Symbolizer};
use crate::{ProcessFile, ending, job, manifest, samples, this_host};
use ndscope_format::clock;
use ndscope_format::samples::EXTENSION as SAMPLES_EXTENSION;
use ndscope_model::sampling::SampledGpu;
use ndscope_model::{Ending, Exit, Fold, Process, Run, TraceInfo};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

pub struct Trace {
    pub info: TraceInfo,
    /// The oldest first.
    pub(crate) files: Vec<Listed>,
    pub(crate) folder: PathBuf,
    /// The folder of each run.
    pub(crate) homes: HashMap<u64, PathBuf>,
    /// The files that may hold PTX.
    pub(crate) with_ptx: Vec<PathBuf>,
    pub(crate) answers: Arc<Answers>,
    pub(crate) kept_symbols: Arc<Kept>,
    /// For each run with `--counters`.
    pub(crate) gpus: HashMap<u64, Arc<[SampledGpu]>>,
    /// What puts each run's times on the trace's clock.
    pub(crate) shifts_ns: HashMap<u64, u64>,
    /// Of the runs on each host; `None` for one that is no rank.
    pub(crate) lowest_ranks: HashMap<String, Option<u32>>,
    /// In place of all the above, in a trace that was imported.
    pub(crate) logs: Option<Logs>,
}

/// A process's file, as far as its header tells.
pub(crate) struct Listed {
    pub path: PathBuf,
    pub identity: Identity,
    pub rank: Option<u32>,
    pub created_ns: u64,
    pub wall_clock_offset_ns: i64,
    pub shift_ns: u64,
    /// When the trace was copied.
    pub was_running: bool,
}

/// A process's file, and what is known of it from outside.
struct Source<'a> {
    listed: &'a Listed,
    run: Option<&'a Run>,
    seen: Option<&'a Exit>,
    /// The process went on in another file.
    has_successor: bool,
}

impl Trace {
    /// As it was given to [`open`](Self::open); empty for logs.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Gives the kernels of logs the names that a recording of them would have.
    pub fn demangled(mut self) -> Self {
        self.logs.iter_mut().for_each(|logs| logs.demangles = true);
        self
    }

    /// Uses `run` in place of its manifest, which a full disk may have kept from being written.
    pub fn assume(&mut self, mut run: Run) {
        let shift_ns = self.shifts_ns.get(&run.number()).copied().unwrap_or(0);
        job::clocks::shift(&mut run, shift_ns);
        match self.info.runs.iter_mut().find(|other| other.id == run.id) {
            Some(read) => *read = run,
            None => self.info.runs.push(run),
        }
        self.info.losses = self.info.runs.iter().filter_map(|run| run.end.as_ref()?.loss).collect();
    }

    /// Leaves out the processes whose host and rank are not wanted, and the runs and GPUs that
    /// only they had. Times and their origin stay those of the whole trace.
    pub fn retain(&mut self, is_wanted: impl Fn(&str, Option<u32>) -> bool) {
        self.files.retain(|file| is_wanted(&file.identity.host, file.rank));
        let paths: HashSet<_> = self.files.iter().map(|file| &file.path).collect();
        self.with_ptx.retain(|path| paths.contains(path));
        let used: HashSet<_> = self.files.iter().map(|file| file.identity.run).collect();
        let rank = |run: &Run| run.rank.as_ref().map(|rank| rank.number);
        let TraceInfo { runs, sampling, .. } = &mut self.info;
        runs.retain(|run| used.contains(&run.number()) || is_wanted(&run.host, rank(run)));
        // A host's GPUs go with its lowest rank, so that parts of a trace never hold them twice.
        let is_kept = |host: &str| {
            let keeper = self.lowest_ranks.get(host);
            keeper.is_some_and(|&rank| is_wanted(host, rank))
        };
        sampling.gpus.retain(|gpu| is_kept(&gpu.host));
    }

    /// Runs folds over the processes in parallel. Each process goes to exactly one of the folds
    /// that are returned, and there is always at least one.
    pub fn fold<F: Fold + Send>(&self, new: impl Fn() -> F + Sync) -> Vec<F> {
        if let Some(logs) = &self.logs {
            let read = |at, _: &Symbolizer, fold: &mut F| logs.fold_process(at, fold);
            return in_parallel(logs.processes(), &self.kept_symbols, new, read);
        }
        let mut folds = self.fold_where(|_| true, new);
        self.info.sampling.gpus.iter().for_each(|gpu| folds[0].gpu(gpu));
        folds
    }

    /// As [`fold`](Self::fold), over the processes whose files are wanted, and without the GPUs.
    pub fn fold_where<F: Fold + Send>(
        &self,
        is_wanted: impl Fn(&Path) -> bool,
        new: impl Fn() -> F + Sync,
    ) -> Vec<F> {
        let mut sources = self.sources();
        sources.retain(|source| is_wanted(&source.listed.path));
        in_parallel(sources.len(), &self.kept_symbols, new, |at, symbolizer, fold| {
            self.fold_file(&sources[at], symbolizer, fold)
        })
    }

    /// Each host and rank that has a process, a rank's run or a GPU, in order. Logs have one.
    pub fn places(&self) -> Vec<(&str, Option<u32>)> {
        let of_files = self.files.iter().map(|file| (file.identity.host.as_str(), file.rank));
        let runs = self.info.runs.iter();
        let of_runs = runs.filter_map(|run| Some((&*run.host, Some(run.rank.as_ref()?.number))));
        let of_gpus = self.info.sampling.gpus.iter().map(|gpu| self.place_of(gpu));
        let of_logs = self.logs.iter().map(|_| ("", None));
        Vec::from_iter(BTreeSet::from_iter(of_files.chain(of_runs).chain(of_gpus).chain(of_logs)))
    }

    fn place_of<'a>(&self, gpu: &'a SampledGpu) -> (&'a str, Option<u32>) {
        (&gpu.host, self.lowest_ranks.get(&gpu.host).copied().flatten())
    }

    /// As [`fold`](Self::fold), but one fold gets all of a [place](Self::places): its processes,
    /// the oldest first, and then its GPUs. `begin` comes before them, and says whether to go on.
    pub fn fold_by_place<F: Fold + Send>(
        &self,
        new: impl Fn() -> F + Sync,
        begin: impl Fn(&mut F, &str, Option<u32>) -> bool + Sync,
    ) -> Vec<F> {
        let (places, mut sources) = (self.places(), HashMap::<_, Vec<_>>::new());
        for source @ Source { listed, .. } in self.sources() {
            sources.entry((listed.identity.host.as_str(), listed.rank)).or_default().push(source);
        }
        in_parallel(places.len(), &self.kept_symbols, new, |at, symbolizer, fold| {
            let place @ (host, rank) = places[at];
            if !begin(fold, host, rank) {
                return;
            } else if self.logs.is_some() {
                return self.fold_in_order(fold);
            }
            let own = sources.get(&place).into_iter().flatten();
            own.for_each(|source| self.fold_file(source, symbolizer, fold));
            let gpus = self.info.sampling.gpus.iter();
            gpus.filter(|gpu| self.place_of(gpu) == place).for_each(|gpu| fold.gpu(gpu));
        })
    }

    /// Runs one fold over all processes: by rank, and otherwise the oldest first.
    pub fn fold_in_order(&self, fold: &mut impl Fold) {
        if let Some(logs) = &self.logs {
            return (0..logs.processes()).for_each(|at| logs.fold_process(at, fold));
        }
        let symbolizer = Symbolizer::new(self.kept_symbols.clone());
        self.sources().iter().for_each(|source| self.fold_file(source, &symbolizer, fold));
        self.info.sampling.gpus.iter().for_each(|gpu| fold.gpu(gpu));
    }

    fn sources(&self) -> Vec<Source<'_>> {
        let runs: HashMap<_, _> = self.info.runs.iter().map(|run| (run.number(), run)).collect();
        let exits: HashMap<_, _> = (self.info.runs.iter())
            .flat_map(|run| run.end.iter().flat_map(|end| &end.exits).map(move |exit| (run, exit)))
            .map(|(run, exit)| ((run.number(), exit.pid, exit.birth), exit))
            .collect();
        let files = || self.files.iter().enumerate();
        let latest: HashMap<_, _> = files().map(|(index, file)| (&file.identity, index)).collect();
        let mut sources: Vec<_> = files()
            .map(|(index, listed @ Listed { identity: who, .. })| Source {
                listed,
                run: runs.get(&who.run).copied(),
                seen: exits.get(&(who.run, who.pid, who.birth)).copied(),
                has_successor: latest[who] != index,
            })
            .collect();
        // The processes of a single run have always been numbered by age.
        sources.sort_by_key(|source| {
            source.run.and_then(|run| run.rank.as_ref()).and(source.listed.rank)
        });
        sources
    }

    fn ending(&self, source: &Source<'_>, file: &ProcessFile) -> Ending {
        let Source { listed, run, seen, has_successor } = *source;
        let is_live = run.is_none_or(|run| self.info.live_runs.contains(&run.id));
        match listed.was_running && !has_successor {
            true => Ending::Running,
            false => ending::ending(file, seen, has_successor, is_live && self.info.is_live),
        }
    }

    /// The empty files that a copy needs to tell what is running now, since it has no locks.
    pub fn running_marks(&self) -> Vec<PathBuf> {
        let is_running = |source: &Source<'_>| {
            let file = ProcessFile::open(&source.listed.path);
            file.is_ok_and(|file| self.ending(source, &file) == Ending::Running)
        };
        let processes = self.sources().into_iter().filter(is_running);
        let runs = self.info.runs.iter().filter(|run| self.info.live_runs.contains(&run.id));
        let manifests =
            runs.filter_map(|run| Some(manifest::path(self.homes.get(&run.number())?, run)));
        let owners = processes.map(|source| source.listed.path.clone()).chain(manifests);
        owners.map(|owner| running_mark(&owner)).collect()
    }

    fn fold_file(&self, source: &Source<'_>, symbolizer: &Symbolizer, fold: &mut impl Fold) {
        let Source { listed: Listed { path, shift_ns, rank, was_running, .. }, seen, .. } = *source;
        let mut file = match ProcessFile::open(path) {
            Ok(file) => file,
            Err(error) => {
                let process = Process { damage: vec![error.to_string()], ..Process::default() };
                fold.start(&process);
                return fold.finish(&process, &Sites::default().with(symbolizer));
            }
        };
        (file.shift_ns, file.process.rank) = (*shift_ns, *rank);
        // Judged before reading, so that a process that ends meanwhile is not taken for whole.
        let ending = self.ending(source, &file);
        let writes_here = !was_running && file.identity.host == this_host();
        file.process.has_all_sites = self.info.runs.iter().any(|run| run.limits.stacks);
        file.process.gpus = self.gpus.get(&file.identity.run).cloned();
        fold.start(&Process { start_ns: file.syncs()[0].ns, ..file.process.clone() });
        let mut stream = Stream::new(file);
        stream.interpreter.objects.builds.answers = self.answers.clone();
        stream.read(fold);
        let ended_ns = match ending {
            Ending::Running if writes_here => Some(clock::monotonic_ns().saturating_add(*shift_ns)),
            Ending::Exec => None,
            _ => seen.map(|exit| exit.end_ns),
        };
        let mut process = stream.finish(ending, ended_ns, fold);
        // What a process has mapped reaches another host or a copy late, and in any order.
        if process.ending == Ending::Running && !writes_here {
            process.damage.clear();
        }
        samples::read(&path.with_extension(SAMPLES_EXTENSION), *shift_ns, &mut process, fold);
        fold.finish(&process, &stream.interpreter.sites.with(symbolizer));
    }
}

impl From<Done> for Trace {
    fn from(done: Done) -> Self {
        Self::of_logs(Logs::new(done.index, done.rows))
    }
}

/// Gives each of so many processes to one of the folds, of which each core has one.
pub(crate) fn in_parallel<F: Send>(
    processes: usize,
    kept: &Arc<Kept>,
    new: impl Fn() -> F + Sync,
    read: impl Fn(usize, &Symbolizer, &mut F) + Sync,
) -> Vec<F> {
    let next = AtomicUsize::new(0);
    let work = || {
        let (mut fold, symbolizer) = (new(), Symbolizer::new(kept.clone()));
        let take = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&at| at < processes);
        std::iter::from_fn(take).for_each(|at| read(at, &symbolizer, &mut fold));
        fold
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| {
        let helpers: Vec<_> = (1..cores.min(processes)).map(|_| scope.spawn(work)).collect();
        let own = work();
        let joined = helpers.into_iter().map(|helper| helper.join());
        let helped =
            joined.map(|fold| fold.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        [own].into_iter().chain(helped).collect()
    })
}
