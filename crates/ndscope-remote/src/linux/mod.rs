//! The system calls that the standard library lacks.

pub mod signals;
pub mod terminal;

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::time::Duration;

fn checked(result: i32) -> io::Result<i32> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

fn poll<const N: usize>(files: [BorrowedFd<'_>; N], events: i16, limit: i32) -> [bool; N] {
    let mut all = files.map(|it| libc::pollfd { fd: it.as_raw_fd(), events, revents: 0 });
    // SAFETY: the array has that length.
    while checked(unsafe { libc::poll(all.as_mut_ptr(), N as libc::nfds_t, limit) })
        .is_err_and(|error| error.kind() == io::ErrorKind::Interrupted)
    {}
    all.map(|it| it.revents != 0)
}

/// Which of them can be read, or are at their end.
pub fn wait_for_input<const N: usize>(
    files: [BorrowedFd<'_>; N],
    limit: Option<Duration>,
) -> [bool; N] {
    poll(files, libc::POLLIN, limit.map_or(-1, |it| it.as_millis() as i32))
}

/// Leaves the child to be reaped, so that its id stays its own while signals are sent to it.
pub fn wait_for_exit(pid: u32) {
    // SAFETY: zeros are a valid `siginfo_t`, which the call fills.
    let wait = || unsafe {
        libc::waitid(libc::P_PID, pid, &mut std::mem::zeroed(), libc::WEXITED | libc::WNOWAIT)
    };
    while checked(wait()).is_err_and(|error| error.kind() == io::ErrorKind::Interrupted) {}
}

/// One of this process's standard streams, unbuffered. It waits even if whoever shares it has made
/// it non-blocking.
pub struct Standard(File);

impl Standard {
    pub fn of(stream: impl AsFd) -> io::Result<Self> {
        Ok(Self(stream.as_fd().try_clone_to_owned()?.into()))
    }

    fn patiently(
        &self,
        events: i16,
        mut act: impl FnMut(&File) -> io::Result<usize>,
    ) -> io::Result<usize> {
        loop {
            match act(&self.0) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    poll([self.0.as_fd()], events, -1);
                }
                done => return done,
            }
        }
    }
}

impl Read for Standard {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.patiently(libc::POLLIN, |mut file| file.read(buffer))
    }
}

impl Write for Standard {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.patiently(libc::POLLOUT, |mut file| file.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
