//! The first Ctrl-C ends the search, and the second ends ndscope.

use std::sync::atomic::{AtomicBool, Ordering};

static HAS_COME: AtomicBool = AtomicBool::new(false);

pub fn catch() {
    extern "C" fn note(_: i32) {
        const MESSAGE: &str = "\nndscope: measuring the best so far; Ctrl-C again ends at once\n";
        HAS_COME.store(true, Ordering::Relaxed);
        // SAFETY: `write` is safe in a handler, and the message has that length.
        unsafe { libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len()) };
    }
    // SAFETY: zeros are a valid `sigaction`, and the handler does only what is safe in one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGINT, std::ptr::null(), &mut action);
        // In a shell's background job it stays ignored.
        if action.sa_sigaction != libc::SIG_IGN {
            action.sa_sigaction = note as extern "C" fn(i32) as usize;
            action.sa_flags = libc::SA_RESETHAND | libc::SA_RESTART;
            libc::sigaction(libc::SIGINT, &action, std::ptr::null_mut());
        }
    }
}

pub fn has_come() -> bool {
    HAS_COME.load(Ordering::Relaxed)
}
