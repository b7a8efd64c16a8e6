//! The child process that samples the GPUs, and the thread that saves what it reports.
//!
//! The child writes a line of JSON for each [`Report`] to the socket that is its stdin, and
//! finishes when it reads the end of that. Whatever a driver does to it, `run` goes on.

use crate::environment;
use crate::linux::process;
use ndscope_format::clock::monotonic_ns;
use ndscope_format::records::Stop;
use ndscope_format::session::Session;
use ndscope_model::sampling::{Report, Unsampled};
use ndscope_model::text::duration;
use ndscope_model::{GpuSamples, Run, Status};
use ndscope_trace::gpu::{self, Encoder};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

const PATIENCE_AT_START: Duration = Duration::from_secs(15);
/// The child gives up on its sources sooner than this.
const PATIENCE_AT_END: Duration = Duration::from_secs(1);

/// The child is killed when this is dropped, or when the thread that started it ends.
pub struct GpuSampler {
    /// `None` if there is no child, or it has been reaped.
    pid: Option<u32>,
    status: Option<Status>,
    socket: UnixStream,
    /// Until the thread takes them.
    reports: Option<Reports>,
    /// Those that came before the run began.
    early: Vec<Report>,
    /// The channel closes when the thread has ended.
    saving: Option<(JoinHandle<Saver>, Receiver<()>)>,
}

struct Reports {
    socket: BufReader<UnixStream>,
    /// Kept across a time-out.
    line: Vec<u8>,
}

impl Iterator for Reports {
    type Item = Report;

    fn next(&mut self) -> Option<Report> {
        self.socket.read_until(b'\n', &mut self.line).ok()?;
        serde_json::from_slice(&std::mem::take(&mut self.line)).ok()
    }
}

impl GpuSampler {
    /// A child that cannot be started is no error here: the reports say so.
    pub fn start(mut command: Command) -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        let reports = Reports { socket: BufReader::new(socket.try_clone()?), line: Vec::new() };
        command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(Stdio::null());
        environment::keep_out_of(&mut command);
        // Ctrl-C is for the program, whose last moments are to be sampled too.
        process::detach(&mut command);
        process::tie(&mut command);
        let (pid, early) = match command.spawn() {
            Ok(child) => (Some(child.id()), Vec::new()),
            Err(error) => {
                (None, vec![lost(format!("it could not be started: {error}")), Report::Finished])
            }
        };
        Ok(Self { pid, status: None, socket, reports: Some(reports), early, saving: None })
    }

    /// Waits until every source samples or has said why not, and returns the reports so far
    /// without their readings. The last is [`Report::Started`], unless the child hung or died.
    pub fn await_sources(&mut self) -> &[Report] {
        let started = Instant::now();
        while let Some(left) = PATIENCE_AT_START.checked_sub(started.elapsed())
            && self.early.last() != Some(&Report::Started)
            && self.socket.set_read_timeout(Some(left)).is_ok()
            && let Some(report) = self.reports.as_mut().and_then(Reports::next)
        {
            self.early.extend(Some(report).filter(|it| !matches!(it, Report::Readings { .. })));
        }
        _ = self.socket.set_read_timeout(None);
        &self.early
    }

    pub(crate) fn pid(&self) -> Option<u32> {
        self.pid
    }

    pub(crate) fn was_reaped(&mut self, status: Status) {
        (self.pid, self.status) = (None, Some(status));
    }

    pub(crate) fn save_to(
        &mut self,
        folder: &Path,
        run: &Run,
        session_file: &Path,
    ) -> io::Result<()> {
        let (session, socket) = (Session::open(session_file)?, self.socket.try_clone()?);
        let mut saver = Saver::new(folder, run, session);
        let (early, later) = (std::mem::take(&mut self.early), self.reports.take());
        let (alive, ended) = mpsc::channel();
        let thread = std::thread::Builder::new().spawn(move || {
            let _alive = alive;
            for report in early.into_iter().chain(later.into_iter().flatten()) {
                saver.save(report);
                if saver.has_finished {
                    break;
                }
                if !saver.wants_more() {
                    _ = socket.shutdown(Shutdown::Write);
                }
            }
            saver
        })?;
        self.saving = Some((thread, ended));
        Ok(())
    }

    /// Saves the last samples. The child's exit is not waited for: drivers take long to let go.
    pub(crate) fn finish(mut self) -> Option<GpuSamples> {
        let (thread, ended) = self.saving.take()?;
        _ = self.socket.shutdown(Shutdown::Write);
        let hangs = ended.recv_timeout(PATIENCE_AT_END) == Err(mpsc::RecvTimeoutError::Timeout);
        _ = self.socket.shutdown(Shutdown::Read);
        let mut saver = thread.join().ok()?;
        if !saver.has_finished {
            let what = match &self.status {
                _ if hangs => {
                    format!(
                        "it did not answer within {}",
                        duration(PATIENCE_AT_END.as_nanos() as u64)
                    )
                }
                Some(Status::Signaled { name, .. }) => format!("it was ended by {name}"),
                Some(Status::Exited(code)) => format!("it exited with {code}"),
                None => "it ended early".into(),
            };
            let remedy = "a GPU's driver may be at fault; `ndscope doctor` tries the sources alone";
            saver.save(lost(format!("{what}, and later samples are missing\n{remedy}")));
        }
        Some(saver.saved)
    }
}

impl Drop for GpuSampler {
    fn drop(&mut self) {
        self.pid.into_iter().for_each(|pid| process::send(pid, libc::SIGKILL));
    }
}

fn lost(why: String) -> Report {
    Report::Unsampled(None, Unsampled { source: "the sampling process".into(), why })
}

struct Saver {
    path: PathBuf,
    file: Option<File>,
    session: Session,
    encoder: Encoder,
    saved: GpuSamples,
    has_finished: bool,
}

impl Saver {
    fn new(folder: &Path, run: &Run, session: Session) -> Self {
        // The sources may have started before the run did.
        let window = &session.settings.window;
        let encoder = Encoder::new(window.start.max(run.start_ns)..window.end);
        let path = gpu::path(folder, run);
        Self { path, file: None, session, encoder, saved: Default::default(), has_finished: false }
    }

    /// Once it does not, the counters are given back for others to use.
    fn wants_more(&self) -> bool {
        self.saved.stopped.is_none() && monotonic_ns() < self.session.settings.window.end
    }

    fn save(&mut self, report: Report) {
        self.has_finished |= report == Report::Finished;
        let blocks = self.encoder.encode(report);
        if !blocks.is_empty() && self.saved.stopped.is_none() {
            let stop = self.append(&blocks).err();
            self.saved.stopped = stop.map(|stop| ndscope_trace::loss((0, stop)).reason);
        }
    }

    fn append(&mut self, blocks: &[u8]) -> Result<(), Stop> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(File::create_new(&self.path)?),
        };
        self.session.take_room(file, blocks.len() as u64)?;
        // Half a block would look like damage.
        file.write_all(blocks).inspect_err(|_| _ = file.set_len(self.saved.bytes))?;
        self.saved.bytes += blocks.len() as u64;
        Ok(())
    }
}
