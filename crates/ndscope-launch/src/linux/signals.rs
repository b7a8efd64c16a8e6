//! Takes the signals that would end ndscope while it waits, and keeps that from the program.

use super::process::Idler;
use super::{own, procfs};
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

const TAKEN: [i32; 7] = [
    libc::SIGCHLD,
    libc::SIGINT,
    libc::SIGTERM,
    libc::SIGHUP,
    libc::SIGQUIT,
    libc::SIGUSR1,
    libc::SIGUSR2,
];
/// ndscope or Rust's runtime changes what these do, and the program must not inherit that.
const CHANGED: [i32; 3] = [libc::SIGPIPE, libc::SIGCHLD, libc::SIGXFSZ];

static IGNORED_AT_START: AtomicU64 = AtomicU64::new(0);

/// Runs before `main`, since Rust's runtime ignores SIGPIPE by then.
#[used]
#[unsafe(link_section = ".init_array")]
static NOTE_IGNORED: extern "C" fn() = {
    extern "C" fn note_ignored() {
        for signal in CHANGED {
            // SAFETY: zeros are a valid `sigaction`, and a null action changes nothing.
            let action = unsafe {
                let mut action: libc::sigaction = std::mem::zeroed();
                libc::sigaction(signal, std::ptr::null(), &mut action);
                action
            };
            IGNORED_AT_START
                .fetch_or(u64::from(action.sa_sigaction == libc::SIG_IGN) << signal, Relaxed);
        }
    }
    note_ignored
};

pub struct Signals {
    pub queue: File,
    original_mask: libc::sigset_t,
    /// It shares our process group, so it gets a signal exactly when the whole group does.
    witness: Option<Idler>,
}

pub struct Received {
    pub signal: i32,
    /// The program got it too: it came from the terminal, or was sent to the process group.
    pub reached_group: bool,
}

impl Signals {
    /// Threads that start after this inherit the mask, as they must.
    pub fn take() -> io::Result<Self> {
        // SAFETY: zeros are a valid `sigset_t`, and the handlers are constants of the kernel.
        unsafe {
            let (mut taken, mut original_mask) = (std::mem::zeroed(), std::mem::zeroed());
            TAKEN.into_iter().for_each(|signal| _ = libc::sigaddset(&mut taken, signal));
            let queue =
                own(libc::signalfd(-1, &taken, libc::SFD_CLOEXEC | libc::SFD_NONBLOCK).into())?
                    .into();
            libc::pthread_sigmask(libc::SIG_BLOCK, &taken, &mut original_mask);
            libc::signal(libc::SIGCHLD, libc::SIG_DFL);
            // A file size limit then gives an error instead of ending ndscope.
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
            Ok(Self { queue, original_mask, witness: Idler::start() })
        }
    }

    pub fn witness_pid(&self) -> Option<u32> {
        self.witness.as_ref().map(|witness| witness.pid)
    }

    /// Has `command` start with the mask and the ignored signals that ndscope started with.
    pub fn restore_for(&self, command: &mut Command) {
        let (mask, ignored) = (self.original_mask, IGNORED_AT_START.load(Relaxed));
        // SAFETY: the closure makes only calls that are safe between `fork` and `exec`.
        unsafe {
            command.pre_exec(move || {
                for signal in CHANGED {
                    libc::signal(
                        signal,
                        if ignored >> signal & 1 == 1 { libc::SIG_IGN } else { libc::SIG_DFL },
                    );
                }
                libc::sigprocmask(libc::SIG_SETMASK, &mask, std::ptr::null_mut());
                Ok(())
            })
        };
    }

    /// The next signal other than SIGCHLD, if one is waiting.
    pub fn next(&mut self) -> Option<Received> {
        let mut info = [0; size_of::<libc::signalfd_siginfo>()];
        let (signal, code) = loop {
            self.queue.read_exact(&mut info).ok()?;
            let [number, _errno, code] =
                [0, 1, 2].map(|index| i32::from_ne_bytes(info.as_chunks().0[index]));
            if number != libc::SIGCHLD {
                break (number, code);
            }
        };
        // The kernel signals a group's members one after another.
        std::thread::sleep(Duration::from_millis(5));
        let witnessed = self.witness_pid().and_then(|pid| procfs::has_pending_signal(pid, signal));
        if witnessed == Some(true) {
            self.witness = Idler::start();
        }
        Some(Received { signal, reached_group: witnessed.unwrap_or(code == libc::SI_KERNEL) })
    }
}

/// SIGTERM, with which a launcher ends a job. Open MPI follows it with SIGKILL for all ranks as
/// soon as one has gone, which would cost the others their endings and the job its summary.
pub struct Termination;

static TERMINATION_HAS_COME: AtomicBool = AtomicBool::new(false);

extern "C" fn note_termination(_: i32) {
    TERMINATION_HAS_COME.store(true, Relaxed);
}

impl Termination {
    /// From now on it is only noted.
    pub fn put_off() {
        Self::replace(libc::SIG_DFL, note_termination as extern "C" fn(i32) as usize);
    }

    pub fn has_come() -> bool {
        TERMINATION_HAS_COME.load(Relaxed)
    }

    /// The next one ends this process again.
    pub fn allow() {
        Self::replace(note_termination as extern "C" fn(i32) as usize, libc::SIG_DFL);
    }

    fn replace(old: usize, new: usize) {
        // SAFETY: zeros are a valid `sigaction`, and the handler only stores to an atomic.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(libc::SIGTERM, std::ptr::null(), &mut action);
            if action.sa_sigaction == old {
                (action.sa_sigaction, action.sa_flags) = (new, libc::SA_RESTART);
                libc::sigaction(libc::SIGTERM, &action, std::ptr::null_mut());
            }
        }
    }
}

/// Lets a signal that was taken do to this process what it would have done.
pub fn deliver(signal: i32) {
    // SAFETY: zeros are a valid `sigset_t`, and the other calls take numbers only.
    unsafe {
        let mut only = std::mem::zeroed();
        libc::sigaddset(&mut only, signal);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &only, std::ptr::null_mut());
        libc::raise(signal);
        libc::pthread_sigmask(libc::SIG_BLOCK, &only, std::ptr::null_mut());
    }
}

impl Drop for Signals {
    fn drop(&mut self) {
        // A signal that also ended the program must not end ndscope before it reports.
        while self.queue.read(&mut [0; 8 * size_of::<libc::signalfd_siginfo>()]).is_ok() {}
        // SAFETY: the mask is one that the kernel gave.
        unsafe {
            libc::pthread_sigmask(libc::SIG_SETMASK, &self.original_mask, std::ptr::null_mut())
        };
    }
}
