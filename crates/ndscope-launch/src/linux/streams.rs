//! Rust's runtime opens /dev/null for a closed standard stream. The program must find it closed.

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static WAS_CLOSED: [AtomicBool; 3] = [const { AtomicBool::new(false) }; 3];

#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = {
    extern "C" fn note_closed() {
        for (stream, was_closed) in (0..).zip(&WAS_CLOSED) {
            // SAFETY: the call takes numbers only, and changes nothing.
            was_closed.store(unsafe { libc::fcntl(stream, libc::F_GETFD) } == -1, Relaxed);
        }
    }
    note_closed
};

pub fn close_again_for(command: &mut Command) {
    // SAFETY: `close` is safe between `fork` and `exec`, and nothing owns these descriptors.
    unsafe {
        command.pre_exec(|| {
            for (stream, _) in (0..).zip(&WAS_CLOSED).filter(|(_, closed)| closed.load(Relaxed)) {
                libc::close(stream);
            }
            Ok(())
        })
    };
}
