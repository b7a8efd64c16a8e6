//! A child of ndscope's that records the program in its place.
//!
//! A [`Recording`](crate::Recording) takes every child of its process for a part of the program: it
//! waits for it, reaps it and ends it. So a command that starts children of its own meanwhile
//! leaves the recording to a deputy.

use crate::Error;
use crate::linux::signals::{self, Signals};
use crate::linux::{self, process};
use std::os::fd::AsFd;
use std::process::{Child, Command};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

const PERIOD: Duration = Duration::from_millis(10);

#[derive(Default)]
pub struct Deputy {
    has_ended: AtomicBool,
    is_unwanted: AtomicBool,
    is_interrupted: AtomicBool,
}

impl Deputy {
    /// It ends after the program and all of that program's descendants.
    pub fn has_ended(&self) -> bool {
        self.has_ended.load(SeqCst)
    }

    /// Has the program ended, as by SIGTERM. The work goes on.
    pub fn interrupt(&self) {
        self.is_interrupted.store(true, SeqCst);
    }

    fn relay(&self, mut child: Child, signals: &mut Signals) {
        let mut was_told_to_end = false;
        while !(self.has_ended() && self.is_unwanted.load(SeqCst)) {
            linux::wait_for_any([signals.queue.as_fd()].into_iter(), PERIOD);
            while let Some(received) = signals.next() {
                if self.has_ended() {
                    signals::deliver(received.signal);
                } else if !received.reached_group {
                    process::send(child.id(), received.signal);
                }
            }
            if !matches!(child.try_wait(), Ok(None)) {
                self.has_ended.store(true, SeqCst);
            } else if (self.is_unwanted.load(SeqCst) || self.is_interrupted.load(SeqCst))
                && !was_told_to_end
            {
                process::send(child.id(), libc::SIGTERM);
                was_told_to_end = true;
            }
        }
    }
}

/// Also when a panic unwinds.
struct Dismissal<'a>(&'a Deputy);

impl Drop for Dismissal<'_> {
    fn drop(&mut self) {
        self.0.is_unwanted.store(true, SeqCst);
    }
}

/// Does `work` on this thread while `command` runs. Signals that would end ndscope are for the
/// deputy until that has ended. If it outlasts the work, it gets SIGTERM and is waited for.
pub fn with_deputy<T>(mut command: Command, work: impl FnOnce(&Deputy) -> T) -> Result<T, Error> {
    let mut signals = Signals::take().map_err(Error::Watch)?;
    signals.restore_for(&mut command);
    linux::streams::close_again_for(&mut command);
    let (child, deputy) = (command.spawn().map_err(Error::Watch)?, Deputy::default());
    Ok(std::thread::scope(|scope| {
        scope.spawn(|| deputy.relay(child, &mut signals));
        let _dismissal = Dismissal(&deputy);
        work(&deputy)
    }))
}
