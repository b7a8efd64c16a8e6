//! Everything in a trace, read through the library.

use std::path::Path;

use ndscope_model::{Build, Call, Command, Fold, Locate, Process, ProgramText, Queue, TextKind};
use ndscope_trace::Trace;

#[derive(Default)]
pub struct Contents {
    pub calls: Vec<SeenCall>,
    pub commands: Vec<Command>,
    pub queues: Vec<Queue>,
    pub sources: Vec<String>,
    pub builds: Vec<Build>,
    pub processes: Vec<Process>,
}

pub struct SeenCall {
    pub name: &'static str,
    pub described: String,
    pub start_ns: u64,
    pub end_ns: u64,
}

impl Contents {
    /// Of a trace with at most one process.
    pub fn of(trace: &Trace) -> Self {
        let mut parts = trace.fold(Self::default);
        assert_eq!(parts.len(), 1);
        parts.remove(0)
    }

    pub fn at(folder: impl AsRef<Path>) -> Self {
        Self::of(&Trace::open(folder.as_ref()).unwrap())
    }
}

impl Fold for Contents {
    fn call(&mut self, call: &Call<'_>) {
        let Call { name, start_ns, end_ns, .. } = *call;
        self.calls.push(SeenCall { name, described: call.details.describe(), start_ns, end_ns });
    }

    fn command(&mut self, command: &Command) {
        self.commands.push(command.clone());
    }

    fn queue(&mut self, queue: &Queue) {
        self.queues.push(*queue);
    }

    fn text(&mut self, text: &ProgramText<'_>) {
        self.sources.extend((text.kind == TextKind::Source).then(|| text.text.to_owned()));
    }

    fn build(&mut self, build: &Build) {
        self.builds.push(build.clone());
    }

    fn finish(&mut self, process: &Process, _sites: &dyn Locate) {
        self.processes.push(process.clone());
    }
}
