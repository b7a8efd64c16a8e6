//! The child process, and what it prints.

use super::messages::Question;
use super::{Failure, Interrupt, Stage};
use crate::child::{Child, Lost};
use serde::de::DeserializeOwned;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::Command;
use std::time::Duration;

const MAX_PRINTED_BYTES: u64 = 4 << 20;

/// Untrusted text, of 4 MiB at most each.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Printed {
    /// The kernel's `printf`.
    pub stdout: String,
    /// The driver's own messages, such as why it gave up.
    pub stderr: String,
}

pub(super) struct Process {
    child: Option<Child>,
    /// Its stdout and stderr.
    outputs: [File; 2],
}

impl Process {
    pub fn start(mut command: Command) -> Result<Self, Failure> {
        let outputs = [tempfile::tempfile()?, tempfile::tempfile()?];
        command.stdout(outputs[0].try_clone()?).stderr(outputs[1].try_clone()?);
        let child = Child::start(command).map_err(|lost| Failure::Unusable(lost.to_string()))?;
        Ok(Self { child: Some(child), outputs })
    }

    pub fn heed(&mut self, interrupt: &Interrupt) {
        self.child.iter_mut().for_each(|child| child.interrupt = interrupt.clone());
    }

    pub fn is_alive(&self) -> bool {
        self.child.is_some()
    }

    /// A crash or a hang is put down to `stage`.
    pub fn ask<A: DeserializeOwned>(
        &mut self,
        question: &Question,
        stage: Stage,
        patience: Duration,
    ) -> Result<A, Failure> {
        let gone = || Failure::Unusable("ndscope's child process has ended".into());
        let failure = match self.child.as_mut().ok_or_else(gone)?.ask(question, Some(patience)) {
            // After a fault on a device, its context is of no more use.
            Ok(Err(fault @ Failure::Crashed { .. })) => fault,
            Ok(answer) => return answer,
            Err(Lost::Crashed(status)) => Failure::Crashed { stage, how: status.to_string() },
            Err(Lost::Hung(patience)) => Failure::Hung { stage, patience },
            Err(broken) => Failure::Unusable(broken.to_string()),
        };
        self.child = None;
        Err(failure)
    }

    pub fn take_printed(&mut self) -> Printed {
        let [stdout, stderr] = self.outputs.each_mut().map(|it| drain(it).unwrap_or_default());
        Printed { stdout, stderr }
    }
}

/// The child shares the file's position, so it goes on from the start.
fn drain(file: &mut File) -> io::Result<String> {
    let (mut bytes, length) = (Vec::new(), file.stream_position()?);
    file.rewind()?;
    file.take(MAX_PRINTED_BYTES).read_to_end(&mut bytes)?;
    file.set_len(0).and_then(|()| file.rewind())?;
    let mut text = String::from_utf8_lossy(&bytes).into_owned();
    if length > MAX_PRINTED_BYTES {
        text += &format!("\n… {} more\n", ndscope_model::text::bytes(length - MAX_PRINTED_BYTES));
    }
    Ok(text)
}
