//! The first Ctrl-C asks a command to finish with what it has, and the second ends ndscope.

use crate::signals::catch_unless_ignored;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

static HAS_COME: AtomicBool = AtomicBool::new(false);
static MESSAGE: OnceLock<String> = OnceLock::new();

/// `then` says what the command does after it.
pub fn catch(then: &str) {
    extern "C" fn note(_: i32) {
        let message = MESSAGE.get().map_or("", String::as_str);
        HAS_COME.store(true, Ordering::Relaxed);
        // SAFETY: `write` is safe in a handler, and the message has that length.
        unsafe { libc::write(libc::STDERR_FILENO, message.as_ptr().cast(), message.len()) };
    }
    _ = MESSAGE.set(format!("\nndscope: {then}; Ctrl-C again ends at once\n"));
    // SAFETY: the handler does only what is safe in one.
    unsafe { catch_unless_ignored(libc::SIGINT, note, libc::SA_RESETHAND | libc::SA_RESTART) };
}

pub fn has_come() -> bool {
    HAS_COME.load(Ordering::Relaxed)
}
