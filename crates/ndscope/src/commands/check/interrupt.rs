//! Ctrl-C ends a check with what it has found so far, even while a kernel is running.

use crate::signals::catch_unless_ignored;
use std::io::{self, Read};
use std::os::fd::IntoRawFd;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

static PIPE: AtomicI32 = AtomicI32::new(-1);

extern "C" fn wake(_: i32) {
    // SAFETY: `write` is safe in a handler, and the byte outlives it.
    unsafe { libc::write(PIPE.load(SeqCst), [0_u8].as_ptr().cast(), 1) };
}

/// At the first SIGINT or SIGTERM, another thread calls `conclude` and exits with its status. The
/// second ends ndscope at once.
pub fn catch(conclude: impl FnOnce() -> u8 + Send + 'static) -> io::Result<()> {
    let (mut reader, writer) = io::pipe()?;
    PIPE.store(writer.into_raw_fd(), SeqCst);
    let watch = move || {
        if reader.read_exact(&mut [0]).is_ok() {
            // SAFETY: it takes a number only. Exit handlers would run under a busy libclang.
            unsafe { libc::_exit(conclude().into()) }
        }
    };
    // SAFETY: zeros are a valid `sigset_t`, and the handler is safe as one.
    unsafe {
        // The thread must not take the signals that are passed on to a program.
        let (mut all, mut before) = (std::mem::zeroed(), std::mem::zeroed());
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_BLOCK, &all, &mut before);
        let started = std::thread::Builder::new().spawn(watch);
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut());
        started?;
        for signal in [libc::SIGINT, libc::SIGTERM] {
            catch_unless_ignored(signal, wake, libc::SA_RESETHAND | libc::SA_RESTART);
        }
    }
    Ok(())
}
