//! Catching, passing on and surviving signals.

use std::io::{self, Read};
use std::os::fd::IntoRawFd;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

/// Those that a terminal sends to all of a job.
const FROM_TERMINAL: [i32; 3] = [libc::SIGINT, libc::SIGQUIT, libc::SIGHUP];
const FOR_ONE: [i32; 3] = [libc::SIGTERM, libc::SIGUSR1, libc::SIGUSR2];

static PIPE: AtomicI32 = AtomicI32::new(-1);

extern "C" fn note(signal: i32) {
    // SAFETY: `write` is safe in a handler, and the byte outlives it.
    unsafe {
        let errno = *libc::__errno_location();
        libc::write(PIPE.load(SeqCst), [signal as u8].as_ptr().cast(), 1);
        *libc::__errno_location() = errno;
    }
}

/// Gives the action before. An ignored signal stays so, as under `nohup`. Unlike an ignored one, a
/// caught one is back to normal in a child.
fn handle(signal: i32, handler: extern "C" fn(i32)) -> libc::sigaction {
    // SAFETY: zeros are a valid `sigaction`, and this module's handlers are safe as such.
    unsafe {
        let [mut before, mut ours]: [libc::sigaction; 2] = std::mem::zeroed();
        (ours.sa_sigaction, ours.sa_flags) = (handler as usize, libc::SA_RESTART);
        libc::sigaction(signal, std::ptr::null(), &mut before);
        if before.sa_sigaction != libc::SIG_IGN {
            libc::sigaction(signal, &ours, std::ptr::null_mut());
        }
        before
    }
}

/// While it lives, a thread hears of the signals that are for the other side.
pub struct Catcher(Vec<(i32, libc::sigaction)>);

impl Catcher {
    pub fn start(tell: impl Fn(i32) + Send + 'static) -> io::Result<Self> {
        let (mut reader, writer) = io::pipe()?;
        PIPE.store(writer.into_raw_fd(), SeqCst);
        std::thread::spawn(move || {
            let mut signal = [0];
            while reader.read_exact(&mut signal).is_ok() {
                tell(signal[0].into());
            }
        });
        let signals = FROM_TERMINAL.into_iter().chain(FOR_ONE).chain([libc::SIGWINCH]);
        Ok(Self(signals.map(|signal| (signal, handle(signal, note))).collect()))
    }
}

impl Drop for Catcher {
    fn drop(&mut self) {
        for (signal, action) in &self.0 {
            // SAFETY: the action is one that the kernel gave.
            unsafe { libc::sigaction(*signal, action, std::ptr::null_mut()) };
        }
    }
}

/// Lets a signal that was caught end this process, so that a shell sees it.
pub fn die_of(signal: i32) {
    // SAFETY: both calls take numbers only.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

/// Neither a hang-up nor a file size limit then ends this process.
pub fn survive(signals: &[i32]) {
    extern "C" fn nothing(_: i32) {}
    signals.iter().for_each(|&signal| _ = handle(signal, nothing));
}

/// `ssh` shares the terminal for its prompts, so it gets the terminal's signals too. It leaves alone
/// those that it finds ignored, and ends with this process instead.
pub fn shelter(ssh: &mut Command) {
    // SAFETY: the closure makes only system calls, which are safe between `fork` and `exec`.
    unsafe {
        ssh.pre_exec(|| {
            for signal in FROM_TERMINAL.into_iter().chain(FOR_ONE) {
                libc::signal(signal, libc::SIG_IGN);
            }
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            Ok(())
        })
    };
}

/// Gives a worker a session of its own, out of reach of what ends the login's. It has a controlling
/// terminal only if it reads one, since that sends SIGHUP when it closes.
pub fn set_apart(worker: &mut Command) {
    // SAFETY: the closure makes only system calls, which are safe between `fork` and `exec`.
    unsafe {
        worker.pre_exec(|| {
            libc::setsid();
            libc::ioctl(libc::STDIN_FILENO, libc::TIOCSCTTY, 0);
            // An sshd that was started in the background hands these down as ignored.
            FROM_TERMINAL.into_iter().for_each(|signal| _ = libc::signal(signal, libc::SIG_DFL));
            Ok(())
        })
    };
}

/// To the worker and its program as a terminal would, or else to the worker, which passes it on.
pub fn pass_on(worker: u32, signal: i32) {
    if FROM_TERMINAL.contains(&signal) {
        return send_to_all(worker, signal);
    }
    // SAFETY: it takes numbers only.
    unsafe { libc::kill(worker as i32, signal) };
}

pub fn send_to_all(worker: u32, signal: i32) {
    // SAFETY: it takes numbers only.
    unsafe { libc::killpg(worker as i32, signal) };
}

/// In the background, this thread's reads of the terminal then fail, and do not stop the process.
pub fn never_stop_for_input() {
    // SAFETY: zeros are a valid `sigset_t`, which outlives the calls.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sigaddset(&mut set, libc::SIGTTIN);
        libc::pthread_sigmask(libc::SIG_BLOCK, &set, std::ptr::null_mut());
    }
}
