//! Questions to a child process, which a compiler or a kernel may crash or hang.
//!
//! Each question and answer is a line of JSON, on a socket that the child has as its stdin. Its
//! stdout stays free for what drivers and kernels print.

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
        Ok(Self { process: command.spawn()?, socket: BufReader::new(ours) })
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    pub fn ask<A: DeserializeOwned>(
        &mut self,
        question: &impl Serialize,
        patience: Option<Duration>,
    ) -> Result<A, Lost> {
        let socket = self.socket.get_mut();
        socket.set_read_timeout(patience.map(|it| it.max(Duration::from_millis(1))))?;
        let mut line = String::new();
        let answered = send(socket, question).and_then(|()| self.socket.read_line(&mut line));
        if line.ends_with('\n') {
            return Ok(serde_json::from_str(&line).map_err(io::Error::from)?);
        }
        let status = self.end();
        match (answered.map_err(|error| error.kind()), patience, status) {
            (Err(io::ErrorKind::WouldBlock), Some(patience), _) => Err(Lost::Hung(patience)),
            (_, _, Some(status)) => Err(Lost::Crashed(status)),
            (_, _, None) => Err(Lost::Hung(PATIENCE_AFTER_KILL)),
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
