//! NVIDIA's driver in a child process, which it may crash or hang.

use super::waiting;
use crate::terminal;
use ndscope_device::child::{self, Child, Lost};
use ndscope_device::{Error, nvidia};
use ndscope_model::{Multiprocessor, Usages};
use ndscope_trace::registers::{Answer, Gpu, Question};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::borrow::Cow;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use tempfile::TempDir;

/// A driver that takes longer to make a context is taken to hang, whatever the deadline.
const PATIENCE_FOR_START: Duration = Duration::from_secs(60);

/// Why no further question can be asked now.
pub enum Stop {
    Interrupted,
    OutOfTime,
    NoSuchGpu,
    CannotStart(String),
}

/// Each is answered with a `Result` of what it names, or of an error's text.
#[derive(Serialize, Deserialize)]
enum Request<'a> {
    /// Comes first. Whether this machine has such a device.
    Open(Gpu),
    Multiprocessor,
    Usages {
        ptx: Cow<'a, str>,
        options: Cow<'a, str>,
    },
}

pub struct Assembler<'a> {
    gpu: &'a Gpu,
    deadline: Instant,
    /// Started for the first question, and again after a crash.
    child: Option<Child>,
    /// For the driver's cache. It goes after the child.
    scratch: Option<TempDir>,
}

impl<'a> Assembler<'a> {
    pub fn new(gpu: &'a Gpu, deadline: Instant) -> Self {
        Self { gpu, deadline, child: None, scratch: TempDir::with_prefix("ndscope-").ok() }
    }

    pub fn multiprocessor(&mut self) -> Result<Answer<Multiprocessor>, Stop> {
        self.ask(&Request::Multiprocessor, "CUDA did not tell them")
    }

    pub fn usages(&mut self, question: &Question) -> Result<Answer<Usages>, Stop> {
        let (ptx, options) = (question.ptx.as_str().into(), question.options.as_str().into());
        self.ask(&Request::Usages { ptx, options }, "NVIDIA's compiler failed on the program's PTX")
    }

    fn ask<T: DeserializeOwned>(
        &mut self,
        request: &Request<'_>,
        failure: &str,
    ) -> Result<Answer<T>, Stop> {
        let mut child = self.child.take().map_or_else(|| self.start(), Ok)?;
        let answer = match self.exchange(&mut child, request, Duration::MAX)? {
            Ok(answer) => {
                self.child = Some(child);
                answer
            }
            Err(lost) => Err(lost.to_string()),
        };
        Ok(answer.map_or_else(|why| Answer::Unknown(format!("{failure}: {why}")), Answer::Known))
    }

    fn start(&self) -> Result<Child, Stop> {
        let start = || {
            let mut command = Command::new(crate::own_binary::path());
            if let Some(scratch) = &self.scratch {
                nvidia::with_cache_in(scratch.path(), &mut command);
            }
            // In a group of its own, Ctrl-C does not pass for its crash.
            command.arg("assemble").process_group(0).stdout(Stdio::null()).stderr(Stdio::null());
            Child::start(command)
        };
        let mut child = start().map_err(|lost| Stop::CannotStart(lost.to_string()))?;
        let request = Request::Open(self.gpu.clone());
        let opened = self.exchange(&mut child, &request, PATIENCE_FOR_START)?;
        match opened.unwrap_or_else(|lost| Err(lost.to_string())) {
            Ok(true) => Ok(child),
            Ok(false) => Err(Stop::NoSuchGpu),
            Err(why) => Err(Stop::CannotStart(why)),
        }
    }

    fn exchange<T: DeserializeOwned>(
        &self,
        child: &mut Child,
        request: &Request<'_>,
        patience: Duration,
    ) -> Result<Result<Result<T, String>, Lost>, Stop> {
        let left = self.deadline.saturating_duration_since(Instant::now());
        let pid = child.pid();
        match waiting::unless_interrupted(pid, || child.ask(request, Some(patience.min(left)))) {
            None => Err(Stop::Interrupted),
            Some(Err(Lost::Hung(_))) if left <= patience => Err(Stop::OutOfTime),
            Some(answer) => Ok(answer),
        }
    }
}

/// The child's side.
pub fn serve() -> anyhow::Result<u8> {
    let mut opened = None;
    child::serve(|request| answer(request, &mut opened).map_err(|error| one_line(&error)))?;
    Ok(terminal::DONE)
}

fn answer(request: Request<'_>, opened: &mut Option<nvidia::Gpu>) -> Result<Value, Error> {
    Ok(match (request, opened.as_ref()) {
        (Request::Open(Gpu { name, driver_version }), _) => {
            *opened = nvidia::Gpu::find(&name, &driver_version)?;
            json!(opened.is_some())
        }
        (_, None) => return Err(Error::NoDevice(None)),
        (Request::Multiprocessor, Some(gpu)) => json!(gpu.multiprocessor()?),
        (Request::Usages { ptx, options }, Some(gpu)) => {
            json!(gpu.usages(ptx.as_bytes(), &options)?)
        }
    })
}

fn one_line(error: &Error) -> String {
    let Error::Build { log } = error else { return error.to_string() };
    let is_reason = |line: &&str| ["rror", "fatal"].iter().any(|word| line.contains(word));
    log.lines().find(is_reason).unwrap_or("its log gives no reason").trim().to_owned()
}
