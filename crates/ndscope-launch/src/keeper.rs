//! The debugger's [deputy](crate::with_deputy). It has a session of its own, so that no key at the
//! terminal reaches the program, and it leaves nothing behind however the debugger ends.
//!
//! Its stdout is one end of a socket. It sends a byte when the program has started, and shuts its
//! side when that has ended. Once the other side is shut, it kills what is left and cleans up.

use crate::linux::{self, process, procfs, signals};
use crate::{Error, Recorded, Recording, Request};
use ndscope_format::harvest::Exchange;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Child, Command};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

const PERIOD: Duration = Duration::from_millis(5);

/// The debugger's side. When it is dropped, the program is dead.
pub struct Keeper {
    child: Child,
    line: UnixStream,
}

impl Keeper {
    /// `command` must take its [`Post`]. Also gives whether the program could be started.
    pub fn start(mut command: Command) -> Result<(Self, bool), Error> {
        let (line, theirs) = UnixStream::pair().map_err(Error::Watch)?;
        process::detach(command.stdout(OwnedFd::from(theirs)));
        let child = command.spawn().map_err(Error::Watch)?;
        drop(command);
        let has_started = (&line).read_exact(&mut [0]).is_ok();
        Ok((Self { child, line }, has_started))
    }

    /// Whether the program and all its descendants have ended, within `limit`.
    pub fn has_ended(&self, limit: Duration) -> bool {
        linux::wait_for_any([self.line.as_fd()].into_iter(), limit)
    }

    /// Has the program killed, and does not wait for that.
    pub fn dismiss(&self) {
        _ = self.line.shutdown(Shutdown::Write);
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        self.dismiss();
        _ = io::copy(&mut &self.line, &mut io::sink());
        // In case the deputy was killed. Until it is reaped, no other group can have its id.
        process::kill_group(self.child.id());
        _ = self.child.wait();
    }
}

/// The deputy's side.
pub struct Post {
    line: UnixStream,
    exchange: Exchange,
    /// The launches wait while this is open, so none slips through as the debugger dies.
    _lock: File,
}

impl Post {
    /// `recording` is a [`Holder`](crate::Holder)'s.
    pub fn take(recording: &Path) -> io::Result<Self> {
        let line = io::stdout().as_fd().try_clone_to_owned()?.into();
        let exchange = Exchange::around(recording).ok_or(io::ErrorKind::InvalidInput)?;
        Ok(Self { line, _lock: exchange.open()?, exchange })
    }

    /// Starts the program, and lets `wait` wait for it.
    pub fn keep(
        &self,
        request: &Request,
        wait: impl FnOnce(Recording) -> Recorded,
    ) -> Result<Recorded, Error> {
        let recording = Recording::start_holding(request)?;
        if recording.has_started() {
            _ = (&self.line).write_all(&[0]);
        }
        let (stopper, has_ended) = (recording.stopper(), AtomicBool::new(false));
        // A program that is held inside a call cannot follow a request to end.
        let kill_when_dismissed = || {
            while !has_ended.load(SeqCst) {
                if linux::wait_for_any([self.line.as_fd()].into_iter(), PERIOD) {
                    let family = procfs::descendants(None);
                    family.into_iter().for_each(|pid| process::send(pid, libc::SIGKILL));
                    stopper.store(true, SeqCst);
                    std::thread::sleep(PERIOD);
                }
            }
        };
        Ok(std::thread::scope(|scope| {
            scope.spawn(kill_when_dismissed);
            let recorded = wait(recording);
            has_ended.store(true, SeqCst);
            recorded
        }))
    }

    /// Says that the program has ended. Once the debugger has done with the folder, removes it.
    pub fn leave(self) {
        // Whatever ends the debugger may be sent to this process too.
        let _held = signals::Signals::take();
        _ = self.line.shutdown(Shutdown::Write);
        _ = io::copy(&mut &self.line, &mut io::sink());
        _ = fs::remove_dir_all(self.exchange.folder());
        _ = self.exchange.folder().parent().map(fs::remove_dir);
    }
}
