//! Removes unfinished files when a signal ends ndscope.

use std::ffi::CString;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

const SIGNALS: [i32; 4] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT];

/// Oldest first. A thread locks it only with the signals held back, so the handler can wait for it.
static PATHS: Mutex<Vec<CString>> = Mutex::new(Vec::new());

fn paths() -> MutexGuard<'static, Vec<CString>> {
    PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A file or an empty folder that goes when this is dropped, or when a signal ends the process.
pub struct Leftover {
    path: PathBuf,
    is_kept: bool,
}

impl Leftover {
    pub fn create<T>(make: impl FnOnce() -> io::Result<(T, PathBuf)>) -> io::Result<(T, Self)> {
        static HANDLERS: Once = Once::new();
        HANDLERS.call_once(install_handlers);
        held_back(|| {
            let mut paths = paths();
            let (made, path) = make()?;
            paths.push(CString::new(path.as_os_str().as_bytes())?);
            Ok((made, Self { path, is_kept: false }))
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn keep(mut self) {
        self.is_kept = true;
    }
}

impl Drop for Leftover {
    fn drop(&mut self) {
        if !self.is_kept {
            _ = std::fs::remove_file(&self.path).or_else(|_| std::fs::remove_dir(&self.path));
        }
        held_back(|| {
            let (mut paths, own) = (paths(), self.path.as_os_str().as_bytes());
            paths.iter().rposition(|path| path.as_bytes() == own).map(|at| paths.remove(at))
        });
    }
}

/// Runs `work` with the signals kept from this thread until it is done.
pub fn held_back<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: zeros are a valid `sigset_t`, and both sets outlive the calls.
    let before = unsafe {
        let mut before = std::mem::zeroed();
        libc::pthread_sigmask(libc::SIG_BLOCK, &signal_set(), &mut before);
        before
    };
    let result = work();
    // SAFETY: the mask is one that the kernel gave.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut()) };
    result
}

fn signal_set() -> libc::sigset_t {
    // SAFETY: zeros are a valid `sigset_t`, and the numbers are those of signals.
    unsafe {
        let mut set = std::mem::zeroed();
        SIGNALS.into_iter().for_each(|signal| _ = libc::sigaddset(&mut set, signal));
        set
    }
}

fn install_handlers() {
    // SAFETY: zeros are a valid `sigaction`, and the handler makes only calls that are safe in one.
    unsafe {
        // A file size limit then gives an error instead of ending ndscope.
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        for signal in SIGNALS {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action);
            // Under `nohup` it stays ignored.
            if action.sa_sigaction == libc::SIG_DFL {
                action.sa_sigaction = remove_and_end as extern "C" fn(i32) as usize;
                action.sa_mask = signal_set();
                libc::sigaction(signal, &action, std::ptr::null_mut());
            }
        }
    }
}

extern "C" fn remove_and_end(signal: i32) {
    const MESSAGE: &str = "ndscope: interrupted; nothing was written\n";
    let paths = paths();
    // SAFETY: the paths end in NUL, and the message has that length.
    unsafe {
        let remove =
            |path: &&CString| libc::unlink(path.as_ptr()) == 0 || libc::rmdir(path.as_ptr()) == 0;
        if paths.iter().rev().filter(remove).count() != 0 {
            libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len());
        }
        // It ends the process as this handler returns, so that a shell sees the signal.
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
    // No other thread may begin a file until then.
    std::mem::forget(paths);
}
