//! The first Ctrl-C ends the search, and the second ends ndscope.

use crate::signals::catch_unless_ignored;
use std::sync::atomic::{AtomicBool, Ordering};

static HAS_COME: AtomicBool = AtomicBool::new(false);

pub fn catch() {
    extern "C" fn note(_: i32) {
        const MESSAGE: &str = "\nndscope: measuring the best so far; Ctrl-C again ends at once\n";
        HAS_COME.store(true, Ordering::Relaxed);
        // SAFETY: `write` is safe in a handler, and the message has that length.
        unsafe { libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len()) };
    }
    // SAFETY: the handler does only what is safe in one.
    unsafe { catch_unless_ignored(libc::SIGINT, note, libc::SA_RESETHAND | libc::SA_RESTART) };
}

pub fn has_come() -> bool {
    HAS_COME.load(Ordering::Relaxed)
}
