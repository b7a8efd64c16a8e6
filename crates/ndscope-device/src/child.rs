//! Questions to a child process, which a compiler or a kernel may crash or hang.
//!
//! Each question and answer is a line of JSON, on a socket that the child has as its stdin. Its
//! stdout stays free for what drivers and kernels print.

use crate::replay::Interrupt;
use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

/// A process that is stuck in a driver may not even answer SIGKILL.
const PATIENCE_AFTER_KILL: Duration = Duration::from_secs(10);

/// An answer that comes this soon after an interrupt saves the child, and all that it has built.
const GRACE: Duration = Duration::from_millis(150);

/// Why a question got no answer. The child is gone.
#[derive(Debug, thiserror::Error)]
pub enum Lost {
    #[error("it crashed ({0})")]
    Crashed(ExitStatus),
    #[error("it did not end within {}", ndscope_model::text::duration(.0.as_nanos() as u64))]
    Hung(Duration),
    #[error("cannot talk to ndscope's child process: {0}")]
    Broken(#[from] io::Error),
}

/// It is killed when it is dropped, or when the thread that started it ends.
pub struct Child {
    process: std::process::Child,
    socket: BufReader<UnixStream>,
    /// While it is raised, a child that does not answer at once counts as hung.
    pub(crate) interrupt: Interrupt,
}

impl Child {
    /// `command` must call [`serve`]. The caller chooses its stdout and stderr.
    pub fn start(mut command: Command) -> Result<Self, Lost> {
        let (ours, theirs) = UnixStream::pair()?;
        command.stdin(OwnedFd::from(theirs));
        // SAFETY: both calls are safe between fork and exec, and the limit is a valid `rlimit`.
        unsafe {
            command.pre_exec(|| {
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
                Ok(())
            })
        };
        let (socket, interrupt) = (BufReader::new(ours), Interrupt::default());
        Ok(Self { process: command.spawn()?, socket, interrupt })
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    pub fn ask<A: DeserializeOwned>(
        &mut self,
        question: &impl Serialize,
        patience: Option<Duration>,
    ) -> Result<A, Lost> {
        let (mut line, started) = (Vec::new(), Instant::now());
        let answered = send(self.socket.get_ref(), question)
            .and_then(|()| self.read_line(&mut line, patience));
        if line.ends_with(b"\n") {
            return Ok(serde_json::from_slice(&line).map_err(io::Error::from)?);
        }
        let waited = patience.map_or(started.elapsed(), |it| it.min(started.elapsed()));
        match (answered.map_err(|error| error.kind()), self.end()) {
            (Err(io::ErrorKind::WouldBlock), _) => Err(Lost::Hung(waited)),
            (_, Some(status)) => Err(Lost::Crashed(status)),
            (_, None) => Err(Lost::Hung(PATIENCE_AFTER_KILL)),
        }
    }

    /// Fails with `WouldBlock` once patience has run out, or an interrupt's grace.
    fn read_line(&mut self, line: &mut Vec<u8>, patience: Option<Duration>) -> io::Result<()> {
        let (started, mut interrupted) = (Instant::now(), None);
        loop {
            let left = patience.map_or(GRACE, |it| it.saturating_sub(started.elapsed()));
            let slice = left.clamp(Duration::from_millis(1), GRACE / 3);
            self.socket.get_ref().set_read_timeout(Some(slice))?;
            match self.socket.read_until(b'\n', line) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    let is_unwanted = self.interrupt.is_raised()
                        && interrupted.get_or_insert_with(Instant::now).elapsed() >= GRACE;
                    if is_unwanted || patience.is_some_and(|it| started.elapsed() >= it) {
                        return Err(error);
                    }
                }
                outcome => return outcome.map(drop),
            }
        }
    }

    fn end(&mut self) -> Option<ExitStatus> {
        _ = self.process.kill();
        let started = Instant::now();
        while self.process.try_wait().ok()?.is_none() && started.elapsed() < PATIENCE_AFTER_KILL {
            std::thread::sleep(Duration::from_millis(1));
        }
        self.process.try_wait().ok()?
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.end();
    }
}

fn send(mut socket: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    socket.write_all(format!("{}\n", serde_json::to_string(message)?).as_bytes())
}

/// The child's side: answers until the parent has gone.
pub fn serve<Q: DeserializeOwned, A: Serialize>(mut answer: impl FnMut(Q) -> A) -> io::Result<()> {
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    for line in BufReader::new(&socket).lines() {
        send(&socket, &answer(serde_json::from_str(&line?)?))?;
    }
    Ok(())
}
