//! One run of the program. A thread takes its launches, since that may search the disk for seconds
//! and Ctrl-C must not wait.

use super::taker::Taker;
use crate::commands::capture::deputy;
use crate::output::held_back;
use anyhow::{Context, anyhow};
use ndscope_debug::Interrupt;
use ndscope_debug::launches::Next;
use ndscope_launch::{Holder, Keeper, Passes, Wanted};
use ndscope_model::text::shell_word;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;
use tempfile::TempDir;

const PERIOD: Duration = Duration::from_millis(5);

/// When it is dropped, no process and no file is left.
pub struct Run {
    pub passes: Passes,
    /// Each asks for one answer.
    requests: Option<Sender<()>>,
    answers: Receiver<Next>,
    /// A request was interrupted, and its answer is still due.
    has_asked: bool,
    thread: Option<JoinHandle<()>>,
    is_unwanted: Arc<AtomicBool>,
    keeper: Arc<Keeper>,
    _folder: TempDir,
}

fn why_not_started(recording: &Path) -> anyhow::Error {
    let explain = |deputy::Report { run, .. }| {
        Some(anyhow!("{} {}", shell_word(run.command.first()?), run.end?.start_error?))
    };
    let why = deputy::report(recording).map_or_else(Some, |report| explain(report?));
    why.unwrap_or_else(|| anyhow!("the program could not be started; check that TMPDIR has room"))
}

impl Run {
    pub fn start(
        deputy: Command,
        holder: Holder,
        folder: TempDir,
        wanted: Wanted,
    ) -> anyhow::Result<Self> {
        let (keeper, has_started) = Keeper::start(deputy)?;
        if !has_started {
            return Err(why_not_started(&holder.recording()));
        }
        let (keeper, is_unwanted) = (Arc::new(keeper), Arc::<AtomicBool>::default());
        let ((requests, asked), (answer, answers)) = (mpsc::channel(), mpsc::channel());
        let passes = holder.passes();
        let mut taker = Taker::new(holder, keeper.clone(), is_unwanted.clone(), wanted);
        let serve = move || {
            asked.iter().map_while(|()| taker.next()).for_each(|next| _ = answer.send(next));
        };
        // The signals are for the front's own thread.
        let thread = held_back(|| thread::Builder::new().spawn(serve));
        Ok(Self {
            passes,
            requests: Some(requests),
            answers,
            has_asked: false,
            thread: Some(thread.context("cannot watch the program")?),
            is_unwanted,
            keeper,
            _folder: folder,
        })
    }

    pub fn next(&mut self, interrupt: &Interrupt) -> Result<Next, String> {
        if !std::mem::replace(&mut self.has_asked, true) {
            self.requests.iter().for_each(|requests| _ = requests.send(()));
        }
        while !interrupt.is_raised() {
            match self.answers.recv_timeout(PERIOD) {
                Ok(next) => {
                    self.has_asked = false;
                    return Ok(next);
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err("ndscope lost track of the program, and has ended it".into());
                }
            }
        }
        Ok(Next::Interrupted)
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        self.is_unwanted.store(true, SeqCst);
        self.keeper.dismiss();
        self.requests = None;
        // It may still be writing into the folder.
        _ = self.thread.take().map(JoinHandle::join);
    }
}
