//! One run from start to end: its folder, its manifest and its program.

use crate::desk::Desk;
use crate::folder::{Destination, unwritable};
use crate::gpu_sampler::GpuSampler;
use crate::linux::signals::Signals;
use crate::linux::{NewFiles, clock, machine, process, procfs, streams};
use crate::sightings::Sightings;
use crate::supervisor::{Notice, Supervisor};
use crate::tracked::Tracked;
use crate::{Attach, Error, environment, unpack_library};
use ndscope_format::clock::monotonic_ns;
use ndscope_format::ranks::Rank;
use ndscope_format::session::{self, Session, Settings, Wishes};
use ndscope_model::{JobRank, Limits, Loss, LossReason, Run, RunEnd, Status};
use ndscope_trace::job::RankName;
use ndscope_trace::{ProcessFile, manifest};
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant, SystemTime};

pub struct Request {
    pub program: OsString,
    pub arguments: Vec<OsString>,
    pub destination: Destination,
    pub directory: Option<PathBuf>,
    pub limits: Limits,
    pub attach: Attach,
    /// Takes the program's stdout and stderr; it then reads nothing.
    pub output: Option<File>,
    /// With this, the program's stdout goes to stderr.
    pub capture: Option<Wanted>,
}

/// The launch that a capture is for.
#[derive(Clone, Debug)]
pub struct Wanted {
    /// `None` for any kernel.
    pub kernel: Option<String>,
    /// From 1.
    pub launch: u64,
    /// In a harvest, the launches of each kernel that come before the wanted ones.
    pub skipped: u64,
    pub rank: Option<u32>,
}

impl Wanted {
    /// For a plain recording whose program's stdout goes to stderr.
    pub const NOTHING: Self = Self { kernel: None, launch: 0, skipped: 0, rank: None };
}

/// How many launches a capture is for, or that the run takes notes at a desk.
#[derive(Clone, Copy, PartialEq)]
enum Taking {
    One,
    Each,
    EachHeld,
    Notes,
}

pub struct Recording {
    store: Store,
    supervisor: Supervisor,
    /// The executable, and why it could not be started.
    program: Option<PathBuf>,
    start_error: Option<io::Error>,
}

pub struct Recorded {
    pub folder: PathBuf,
    pub run: Run,
    /// As a shell would give it: 128 plus a signal, 124 on time-out, 126 or 127 if not started.
    pub exit_code: u8,
    /// The launches that a harvest could not count, since no file could be made.
    pub uncounted: u64,
    /// Holds the folder if the chosen one had no room, and removes it when dropped.
    pub stand_in: Option<tempfile::TempDir>,
}

/// The trace's folder with its manifest and session file.
struct Store {
    folder: PathBuf,
    run: Run,
    session: Session,
    session_file: PathBuf,
    /// Its lock tells readers that the run goes on.
    _lock: File,
    /// The folder that stands in for one without room, and what was wrong with that.
    stand_in: Option<(tempfile::TempDir, LossReason)>,
}

impl Store {
    fn create(folder: PathBuf, request: &Request, max_bytes: u64) -> Result<Self, Error> {
        let id = RandomState::new().hash_one(std::process::id());
        let directory = std::path::absolute(request.directory.as_deref().unwrap_or(Path::new(".")));
        let words = [&request.program].into_iter().chain(&request.arguments);
        // Only a `Seat` makes such a folder.
        let rank = RankName::of(&folder)
            .and_then(|name| Some(Rank { restarts: name.restarts, ..Rank::of_this_process()? }));
        let run = Run {
            id: format!("{id:016x}"),
            job: format!("{:016x}", rank.map_or(id, |rank| rank.job)),
            host: procfs::host_name(),
            command: words.map(|word| word.to_string_lossy().into_owned()).collect(),
            directory: directory.unwrap_or_default().display().to_string(),
            started_unix_ms: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis()
                as u64,
            start_ns: monotonic_ns(),
            limits: request.limits.clone(),
            machine: Some(machine::machine()),
            rank: rank.map(|Rank { launcher, number, of, restarts, job_is_unique, .. }| JobRank {
                launcher: launcher.into(),
                number,
                of,
                restarts,
                id_may_repeat: !job_is_unique,
            }),
            clock: Some(clock::reading()),
            end: None,
        };
        let window = run.limits.window(run.start_ns);
        let settings =
            Settings { run: id, window, time_every: run.limits.time_every.unwrap_or(1), max_bytes };
        let manifest_file =
            manifest::path(&folder.canonicalize().map_err(unwritable(&folder))?, &run);
        let session_file = manifest_file.with_extension(session::EXTENSION);
        let created = Session::create(&session_file, &settings).and_then(|(session, lock)| {
            _ = lock.try_lock();
            manifest::write(&folder, &run).map(|()| (session, lock))
        });
        let (session, _lock) = created
            .inspect_err(|_| _ = std::fs::remove_file(&session_file))
            .map_err(unwritable(&folder))?;
        Ok(Self { folder, run, session, session_file, _lock, stand_in: None })
    }

    /// A full disk must not keep the program from running, so its records are only counted.
    fn without_room(request: &Request, error: Error) -> Result<Self, Error> {
        let Error::Unwritable { cause, .. } = &error else { return Err(error) };
        let reason = manifest::loss((0, io::Error::from(cause.kind()).into())).reason;
        let create = |place: PathBuf| {
            let folder = tempfile::tempdir_in(place).ok()?;
            let store = Self::create(folder.path().to_owned(), request, 0).ok()?;
            Some(Self { stand_in: Some((folder, reason)), ..store })
        };
        ["/dev/shm".into(), std::env::temp_dir()].into_iter().find_map(create).ok_or(error)
    }
}

impl Recording {
    /// A program that cannot be started is no error here: the trace says why it is empty.
    pub fn start(request: &Request) -> Result<Self, Error> {
        Self::start_with(request, Taking::One, None)
    }

    /// For `run`, which must serve the [desk](Self::desk). With a `sampler`, the trace also gets
    /// what that reports.
    pub fn start_run(request: &Request, sampler: Option<GpuSampler>) -> Result<Self, Error> {
        Self::start_with(request, Taking::Notes, sampler)
    }

    /// For a [`Harvester`](crate::Harvester): of each distinct kernel, all launches up to the
    /// wanted one are captured.
    pub fn start_harvest(request: &Request) -> Result<Self, Error> {
        Self::start_with(request, Taking::Each, None)
    }

    /// For a [`Holder`](crate::Holder): the wanted launch is one of each name, or `u64::MAX` for all.
    pub(crate) fn start_holding(request: &Request) -> Result<Self, Error> {
        Self::start_with(request, Taking::EachHeld, None)
    }

    fn start_with(
        request: &Request,
        taking: Taking,
        mut gpu_sampler: Option<GpuSampler>,
    ) -> Result<Self, Error> {
        if let Some(path) = &request.directory {
            std::fs::read_dir(path)
                .map_err(|cause| Error::NoDirectory { path: path.clone(), cause })?;
        }
        let signals = Signals::take().map_err(Error::Watch)?;
        let library = unpack_library()?;
        let max_bytes = request.limits.max_bytes.unwrap_or(u64::MAX);
        let store = match request
            .destination
            .claim(&request.program)
            .and_then(|folder| Store::create(folder, request, max_bytes))
        {
            Err(error) if error.is_lack_of_room() => Store::without_room(request, error)?,
            store => store?,
        };

        let Limits { no_calls, profiler_api, stacks, hash_outputs, timeout_ns, .. } =
            request.limits;
        let program = find_program(request);
        let variables = environment::variables(
            &library,
            &store.session_file,
            request.attach,
            program.as_deref(),
        );
        let mut command = Command::new(&request.program);
        command
            .args(&request.arguments)
            .envs(variables.map_err(|cause| Error::NoCache { path: library, cause })?);
        if let Some(directory) = &request.directory {
            command.current_dir(directory).envs(directory.canonicalize().map(|path| ("PWD", path)));
        }
        if let Some(output) = &request.output {
            let copy = || output.try_clone().map_err(Error::Watch);
            command.stdin(Stdio::null()).stdout(copy()?).stderr(copy()?);
        } else {
            streams::close_again_for(&mut command);
        }
        if let Some(wanted) = &request.capture {
            command.stdout(io::stderr());
            store.session.set_wanted_kernel(wanted.kernel.as_deref().unwrap_or("").as_bytes());
        }
        if taking == Taking::EachHeld {
            process::tie(&mut command);
        }
        signals.restore_for(&mut command);
        process::adopt_orphans();
        let deadline_ns = timeout_ns.map(|ns| monotonic_ns().saturating_add(ns));
        let capture_launch = request.capture.as_ref().map_or(0, |wanted| wanted.launch);
        store.session.set_wishes(Wishes {
            no_calls,
            profiler_api,
            stacks,
            deadline_ns,
            hash_outputs,
            capture_launch,
            skipped_launches: request.capture.as_ref().map_or(0, |wanted| wanted.skipped),
            captures_each: matches!(taking, Taking::Each | Taking::EachHeld),
            holds_launches: taking == Taking::EachHeld,
            capture_rank: request.capture.as_ref().and_then(|wanted| wanted.rank),
            writes_old_logs: taking == Taking::Notes,
        });
        let mut tracked =
            Tracked::new(&store.folder, &store.session_file, store.session.settings.run);
        if let Some(sampler) = &mut gpu_sampler {
            sampler
                .save_to(&store.folder, &store.run, &store.session_file)
                .map_err(Error::Watch)?;
        }
        tracked.sampler.watches_memory = request.limits.sample_interval_ns.is_some();
        let mut supervisor = Supervisor {
            signals,
            tracked,
            gpu_sampler,
            sightings: Sightings::new(&store.session_file),
            new_files: NewFiles::watch(&store.folder),
            root: 0,
            deadline: timeout_ns
                .and_then(|ns| Instant::now().checked_add(Duration::from_nanos(ns))),
            root_end: None,
            was_outlived: false,
            is_unwanted: Arc::default(),
        };
        let start_error = command.spawn().map(|child| supervisor.root = child.id()).err();
        Ok(Self { store, supervisor, program, start_error })
    }

    pub fn folder(&self) -> &Path {
        &self.store.folder
    }

    pub fn desk(&self) -> Option<Desk> {
        Some(Desk::new(Session::open(&self.store.session_file).ok()?, self.supervisor.root))
    }

    pub(crate) fn has_started(&self) -> bool {
        self.start_error.is_none()
    }

    /// Once this is set, the program is ended as it is by a time limit.
    pub fn stopper(&self) -> Arc<AtomicBool> {
        self.supervisor.is_unwanted.clone()
    }

    /// When the run started, on the monotonic clock.
    pub fn start_ns(&self) -> u64 {
        self.store.run.start_ns
    }

    /// Waits for the program and its descendants, then completes the manifest and trims the files.
    /// `finds_no_platform` asks a real loader, with the given `OCL_ICD_VENDORS`.
    pub fn wait(
        mut self,
        notify: &mut dyn FnMut(Notice),
        finds_no_platform: &dyn Fn(Option<&OsStr>) -> bool,
    ) -> Recorded {
        self.supervisor.wait(notify);
        let end_ns = monotonic_ns();
        let gpu_samples = self.supervisor.gpu_sampler.take().and_then(GpuSampler::finish);
        let Supervisor { signals, tracked, mut sightings, root, root_end, was_outlived, .. } =
            self.supervisor;
        drop(tracked.sampler);
        let Store { folder, mut run, session, session_file, stand_in, _lock } = self.store;
        let outlived_ns = root_end
            .as_ref()
            .filter(|_| was_outlived)
            .map(|(_, at)| at.elapsed().as_nanos() as u64);

        let uncounted = session.uncounted_launches().load(Relaxed);
        let mut loss = session.dropped().map(manifest::loss);
        if let (Some(Loss { reason, .. }), Some((_, true_reason))) = (&mut loss, &stand_in) {
            *reason = *true_reason;
        }
        let is_unexplained =
            tracked.known.is_empty() && loss.is_none() && self.start_error.is_none();
        if is_unexplained && let Some(program) = &self.program {
            sightings.add_if_linked(root, program);
        }
        let status = root_end.map(|(status, _)| status);
        let exit_code = match (&self.start_error, &status) {
            (Some(error), _) if error.kind() == io::ErrorKind::NotFound => 127,
            (Some(_), _) => 126,
            _ if tracked.timed_out => 124,
            (_, Some(Status::Exited(code))) => *code as u8,
            (_, Some(Status::Signaled { number, .. })) => 128 + *number as u8,
            (_, None) => 2,
        };
        let mut end = RunEnd {
            end_ns,
            pid: root,
            status,
            start_error: self
                .start_error
                .map(|error| explain_start_error(&error, &run.command[0], self.program.as_deref())),
            timed_out: tracked.timed_out,
            outlived_ns,
            exits: tracked.exits,
            loss,
            gpu_samples,
            clock: Some(clock::reading()),
            ..RunEnd::default()
        };
        // The endings are saved while signals are still held; what follows may be interrupted.
        run.end = Some(end.clone());
        // Removed first, so that its block is free for the manifest.
        _ = std::fs::remove_file(session_file);
        drop((session, _lock));
        _ = manifest::write(&folder, &run);
        drop(signals);

        end.no_platform_in =
            is_unexplained.then(|| sightings.no_platform_in(finds_no_platform)).flatten();
        end.sightings = sightings.into_unrecorded(&tracked.known);
        if end.no_platform_in.is_some() || !end.sightings.is_empty() {
            run.end = Some(end);
            _ = manifest::write(&folder, &run);
        }
        let nobody_is_left = matches!(process::children(), process::Children::None);
        for file in tracked.files.iter().filter_map(|path| ProcessFile::open(path).ok()) {
            if !file.is_being_written().unwrap_or(!nobody_is_left) {
                // An untrimmed file is only larger.
                _ = ndscope_trace::trim(file);
            }
        }
        Recorded { folder, run, exit_code, uncounted, stand_in: stand_in.map(|(folder, _)| folder) }
    }
}

fn find_program(request: &Request) -> Option<PathBuf> {
    let within = |path: PathBuf| request.directory.as_deref().unwrap_or(Path::new("")).join(path);
    if request.program.as_encoded_bytes().contains(&b'/') {
        return Some(within(request.program.clone().into())).filter(|path| path.exists());
    }
    let folders = std::env::var_os("PATH")?;
    std::env::split_paths(&folders)
        .map(|folder| within(folder.join(&request.program)))
        .find(|path| path.is_file())
}

/// What follows the program's name, and then the next step.
fn explain_start_error(error: &io::Error, name: &str, found: Option<&Path>) -> String {
    match (error.kind(), found) {
        (io::ErrorKind::NotFound, Some(_)) => "exists, but its interpreter was not found\ncheck its #! line, or that it was built for this system".into(),
        (io::ErrorKind::NotFound, None) if name.contains('/') => "was not found\ncheck the path; with -C it counts from that folder".into(),
        (io::ErrorKind::NotFound, None) if Path::new(name).is_file() => "was not found on the PATH\nit is in this folder: put ./ before its name".into(),
        (io::ErrorKind::NotFound, None) => "was not found on the PATH\ncheck its name, or give its path".into(),
        (_, Some(path)) if path.is_dir() => "is a folder\nname the program in it".into(),
        (io::ErrorKind::PermissionDenied, _) => "is not executable\nallow it with chmod +x".into(),
        _ => format!("could not be started: {error}"),
    }
}
