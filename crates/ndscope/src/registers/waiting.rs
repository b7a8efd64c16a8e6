//! While the driver is asked: says so if it takes long, and lets Ctrl-C end only that.

use crate::terminal;
use ndscope_model::text::counted;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI32};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

const UNNOTICED: Duration = Duration::from_secs(3);

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);
/// The child that is being waited for, or 0.
static CHILD: AtomicI32 = AtomicI32::new(0);

pub struct Waiting {
    /// Dropping the sender ends the thread.
    notice: Option<(Sender<()>, JoinHandle<()>)>,
    earlier_action: libc::sigaction,
}

impl Waiting {
    pub fn begin(programs: usize) -> Self {
        // SAFETY: zeros are a valid `sigaction`, and the handler makes only a call that is safe in one.
        let earlier_action = unsafe {
            let [mut earlier, mut ours]: [libc::sigaction; 2] = std::mem::zeroed();
            libc::sigaction(libc::SIGINT, std::ptr::null(), &mut earlier);
            // In a shell's background job it stays ignored.
            if earlier.sa_sigaction != libc::SIG_IGN {
                ours.sa_sigaction = interrupt as extern "C" fn(i32) as usize;
                libc::sigaction(libc::SIGINT, &ours, std::ptr::null_mut());
            }
            earlier
        };
        let (done, wait) = mpsc::channel();
        let notice = std::thread::Builder::new().spawn(move || {
            if wait.recv_timeout(UNNOTICED) == Err(RecvTimeoutError::Timeout) {
                terminal::say(&format!(
                    "asking NVIDIA's compiler for the registers of {}; Ctrl-C goes on without them",
                    counted(programs as u64, "program")
                ));
            }
        });
        Self { notice: notice.ok().map(|thread| (done, thread)), earlier_action }
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        if let Some((done, thread)) = self.notice.take() {
            drop(done);
            _ = thread.join();
        }
        // SAFETY: the action is one that the kernel gave.
        unsafe { libc::sigaction(libc::SIGINT, &self.earlier_action, std::ptr::null_mut()) };
    }
}

/// Runs `wait`, which returns when the child `pid` dies. `None` once Ctrl-C has been pressed.
pub fn unless_interrupted<T>(pid: u32, wait: impl FnOnce() -> T) -> Option<T> {
    CHILD.store(pid as i32, SeqCst);
    let result = (!IS_INTERRUPTED.load(SeqCst)).then(wait);
    CHILD.store(0, SeqCst);
    result.filter(|_| !IS_INTERRUPTED.load(SeqCst))
}

extern "C" fn interrupt(_signal: i32) {
    IS_INTERRUPTED.store(true, SeqCst);
    let pid = CHILD.load(SeqCst);
    if pid > 0 {
        // SAFETY: `kill` takes no pointer, and may be called in a handler.
        unsafe { libc::kill(pid, libc::SIGKILL) };
    }
}
