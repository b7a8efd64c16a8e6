//! What `check` and `lines` share: a device that runs instrumented launches.

use crate::replaying::{Flags, patience_beside};
use ndscope_analysis::instrumented::{Cause, Output};
use ndscope_capsule::{Capsule, Edits, Naming};
use ndscope_device::replay::{Against, Failure, Overrides, Replayer, Stage};
use ndscope_kernel::{Error, Instrumenter, Job};
use ndscope_model::capsule::{Comparison, Program};
use std::time::{Duration, Instant};

/// To tell a kernel whose output varies, it is run this often, while that is quick.
const MOST_PLAIN_RUNS: usize = 12;
const TIME_FOR_PLAIN_RUNS: Duration = Duration::from_millis(300);

pub struct Bench<'a> {
    flags: &'a Flags,
    edits: Edits,
    replayer: Replayer,
    instrumenter: Instrumenter,
}

impl<'a> Bench<'a> {
    pub fn open(flags: &'a Flags, capsule: &Capsule) -> Result<Self, Failure> {
        let (replayer, instrumenter) = (flags.start(capsule)?, Instrumenter::default());
        Ok(Self { flags, edits: flags.edits(), replayer, instrumenter })
    }

    pub fn switch(&mut self, capsule: &Capsule) -> Result<(), Failure> {
        self.replayer.switch(capsule)
    }

    pub fn device(&self) -> &str {
        &self.replayer.target().device.name
    }

    /// `capsule` is the one that was last opened or switched to.
    pub fn run<T>(
        &mut self,
        capsule: &Capsule,
        naming: Naming,
        mode: impl FnOnce(&mut Instrumenter, &mut Job<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.edits.naming = naming;
        let mut job = Job {
            capsule,
            edits: &self.edits,
            replayer: &mut self.replayer,
            build_patience: self.flags.build_timeout,
            run_patience: self.flags.patience(capsule),
        };
        mode(&mut self.instrumenter, &mut job)
    }

    /// Compares the last launch's output. The plain kernel is built only to explain a difference
    /// that no finding explains.
    pub fn output(&mut self, capsule: &Capsule, has_findings: bool) -> Result<Output, Failure> {
        if !capsule.has_output() {
            return Ok(Output::default());
        }
        let instrumented = self.compare()?;
        Ok(Output::of(&instrumented, || match has_findings {
            true => Cause::Findings,
            false => Cause::of(&instrumented, &self.plain_outputs(capsule).unwrap_or_default()),
        }))
    }

    fn compare(&mut self) -> Result<Comparison, Failure> {
        self.replayer.compare(Against::Capsule, self.flags.tolerance())
    }

    fn plain_outputs(&mut self, capsule: &Capsule) -> Result<Vec<Comparison>, Failure> {
        let id = self.replayer.build(&self.edits, self.flags.build_timeout)?.id;
        let (mut outputs, mut patience) = (Vec::new(), self.flags.patience(capsule));
        let mut started = None;
        while outputs.len() < MOST_PLAIN_RUNS {
            let times = self.replayer.run(id, &Overrides::default(), 1, patience)?;
            patience = patience.min(patience_beside(Duration::from_nanos(times[0])));
            outputs.push(self.compare()?);
            // The first launch may have had to compile.
            if started.get_or_insert_with(Instant::now).elapsed() > TIME_FOR_PLAIN_RUNS {
                break;
            }
        }
        self.replayer.release(id);
        Ok(outputs)
    }
}

fn has_spirv(program: &Program) -> bool {
    program.spirv.is_some() || program.link.iter().any(has_spirv)
}

/// What went wrong, and what to do about it.
pub fn explain(error: &Error, capsule: &Capsule) -> String {
    let advice = match error {
        Error::NoSource if has_spirv(&capsule.manifest.program) => {
            "give its OpenCL C with --source"
        }
        Error::NoSource => {
            "if the program keeps a cache of binaries, turn that off or empty it: PYOPENCL_NO_CACHE=1 \
             for pyopencl,\nOPENCV_OPENCL_CACHE_ENABLE=0 for OpenCV; or give the source with --source"
        }
        Error::Replay(Failure::Hung { stage: Stage::Compiler, .. }) => {
            "give it longer with --build-timeout"
        }
        Error::Replay(Failure::Hung { stage: Stage::Kernel, .. }) => {
            "if it is only slow, give it longer with --timeout"
        }
        Error::Unsupported(omission) => {
            let place = omission.place.as_ref().map(|it| format!("{}:{}: ", it.file, it.line));
            return format!("{}{error}", place.unwrap_or_default());
        }
        _ => "",
    };
    format!("{}\n{advice}", error.to_string().trim_end()).trim_end().to_owned()
}
