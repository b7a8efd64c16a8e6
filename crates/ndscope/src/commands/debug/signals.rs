//! Ctrl-C interrupts the engine. SIGTERM and SIGHUP end the session as `quit` does, so that the
//! program and the temporary files go.

use crate::signals::catch_unless_ignored;
use ndscope_debug::Interrupt;
use std::sync::OnceLock;

struct Targets {
    interrupt: Interrupt,
    farewell: Interrupt,
    /// The one that reads the commands.
    thread: libc::pthread_t,
    /// The terminal's, which the prompt changes while it waits.
    modes: Option<libc::termios>,
}

static TARGETS: OnceLock<Targets> = OnceLock::new();

pub fn catch(interrupt: Interrupt, farewell: Interrupt) {
    // SAFETY: zeros are a valid `termios`, and the handler is safe as one.
    unsafe {
        let mut modes = std::mem::zeroed();
        let modes = (libc::tcgetattr(libc::STDIN_FILENO, &mut modes) == 0).then_some(modes);
        _ = TARGETS.set(Targets { interrupt, farewell, thread: libc::pthread_self(), modes });
        for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
            catch_unless_ignored(signal, handle, libc::SA_RESTART);
        }
    }
}

extern "C" fn handle(signal: i32) {
    let Some(targets) = TARGETS.get() else { return };
    targets.interrupt.raise();
    if signal == libc::SIGINT {
        return;
    }
    targets.interrupt.raise_for_good();
    targets.farewell.raise();
    // SAFETY: all these calls are safe in a handler, and the main thread outlives the others.
    unsafe {
        let errno = *libc::__errno_location();
        if libc::pthread_self() != targets.thread {
            libc::pthread_kill(targets.thread, signal);
        } else {
            // From the background this would stop the process, and the modes are another's there.
            let is_ours = libc::tcgetpgrp(libc::STDIN_FILENO) == libc::getpgrp();
            if let Some(modes) = targets.modes.as_ref().filter(|_| is_ours) {
                libc::tcsetattr(libc::STDIN_FILENO, libc::TCSANOW, modes);
            }
            // A read that waits for a command starts again after this, and finds the end.
            let empty = libc::open(c"/dev/null".as_ptr(), libc::O_RDONLY);
            libc::dup2(empty, libc::STDIN_FILENO);
            libc::close(empty);
        }
        *libc::__errno_location() = errno;
    }
}
