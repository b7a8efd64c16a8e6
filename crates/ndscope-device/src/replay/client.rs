//! What commands use to build and run a capsule's kernel.

use super::messages::{Kept, Question};
use super::peaks::Measured;
use super::probes::ProbeOrder;
use super::process::Process;
use super::{BuildId, Built, Failure, Interrupt, Overrides, Printed, ProbeId, Stage, Target};
use crate::perf::{Counts, Event, Passes};
use ndscope_capsule::{Capsule, Edits};
use ndscope_model::capsule::{Captured, Comparison, Manifest, Program, Tolerance};
use serde::de::DeserializeOwned;
use std::collections::HashMap;
use std::fs::File;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

/// For a driver to start.
const OPENING_PATIENCE: Duration = Duration::from_secs(120);
/// For moving all of a capsule's memory, perhaps from a slow disk.
const MEMORY_PATIENCE: Duration = Duration::from_secs(1800);

/// A capsule on a device. Use it on the thread that started it: its child ends with that thread.
pub struct Replayer {
    command: Box<dyn Fn() -> Command>,
    pub(super) process: Process,
    capsule: Capsule,
    target: Target,
    builds: HashMap<BuildId, Order>,
    pub(super) probes: HashMap<ProbeId, ProbeOrder>,
    next_id: u64,
    pub(super) notes: Vec<String>,
    pub(super) measured: Measured,
    interrupt: Interrupt,
}

/// All that it takes to make a build again.
struct Order {
    edits: Edits,
    patience: Duration,
    is_in_child: bool,
}

/// The memory as a launch left it, in a file that has no name. It outlasts a restart.
pub struct Reference {
    file: File,
    kept: Vec<Kept>,
}

/// By which the child opens a file that has no name.
pub(super) fn by_path(file: &File) -> PathBuf {
    format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd()).into()
}

/// Until a launch has begun, only a compiler can be at work.
pub(super) fn compiling(failure: Failure) -> Failure {
    match failure {
        Failure::Hung { patience, .. } => Failure::Hung { stage: Stage::Compiler, patience },
        other => other,
    }
}

#[derive(Clone, Copy)]
pub enum Against<'a> {
    /// Each memory's `after`. Memory without one is not compared.
    Capsule,
    Reference(&'a Reference),
}

fn open(
    command: Command,
    capsule: &Capsule,
    device: Option<String>,
) -> Result<(Process, Target), Failure> {
    let mut process = Process::start(command)?;
    let question = Question::Open { capsule: capsule.path.clone().into(), device };
    let target = process.ask(&question, Stage::Driver, OPENING_PATIENCE)?;
    Ok((process, target))
}

impl Replayer {
    /// `command` gives a process that calls [`serve`](super::serve). `device` is as for
    /// [`choose`](crate::choose), to which the captured device is the familiar one.
    pub fn start(
        command: impl Fn() -> Command + 'static,
        capsule: &Capsule,
        device: Option<&str>,
    ) -> Result<Self, Failure> {
        let (process, target) = open(command(), capsule, device.map(str::to_owned))?;
        let (command, capsule, builds) = (Box::new(command), capsule.clone(), HashMap::new());
        let (probes, notes, measured, interrupt) = Default::default();
        Ok(Self {
            command,
            process,
            capsule,
            target,
            builds,
            probes,
            next_id: 0,
            notes,
            measured,
            interrupt,
        })
    }

    pub fn target(&self) -> &Target {
        &self.target
    }

    /// Only on NVIDIA's own driver.
    pub fn compute_capability(&self) -> Option<(u32, u32)> {
        self.target.compute_capability
    }

    /// Whatever takes a while after `interrupt` is raised then ends as a hang.
    pub fn heed(&mut self, interrupt: &Interrupt) {
        self.interrupt = interrupt.clone();
        self.process.heed(interrupt);
    }

    pub fn is_interrupted(&self) -> bool {
        self.interrupt.is_raised()
    }

    /// False after a crash or a hang.
    pub fn is_alive(&self) -> bool {
        self.process.is_alive()
    }

    /// Replaces the child process, alive or not. Builds and probes keep their ids, and each is made
    /// again when it is next run.
    pub fn restart(&mut self) -> Result<(), Failure> {
        let device = Some(self.target.device.index.to_string());
        (self.process, self.target) = open((self.command)(), &self.capsule, device)?;
        self.process.heed(&self.interrupt);
        self.builds.values_mut().for_each(|order| order.is_in_child = false);
        self.probes.values_mut().for_each(|order| order.is_in_child = false);
        Ok(())
    }

    /// Takes another capsule, on the same device. Builds and memory go, and probes stay. A child
    /// that was lost is replaced, so the old capsule's files need not be there any more.
    pub fn switch(&mut self, capsule: &Capsule) -> Result<(), Failure> {
        if self.is_alive() {
            self.ask_driver::<()>(&Question::Switch(capsule.path.clone().into()))?;
        }
        self.capsule = capsule.clone();
        self.builds.clear();
        self.notes.clear();
        if self.is_alive() { Ok(()) } else { self.restart() }
    }

    pub(super) fn new_id(&mut self) -> u64 {
        self.next_id += 1;
        self.next_id
    }

    /// Builds the capsule's program with `edits`, and checks the arguments against its kernel. The
    /// build stays until it is [released](Self::release).
    pub fn build(&mut self, edits: &Edits, patience: Duration) -> Result<Built, Failure> {
        let id = BuildId(self.new_id());
        self.process.take_printed();
        let question = Question::Build { id, edits: edits.clone() };
        match self.process.ask(&question, Stage::Compiler, patience) {
            Ok(built) => {
                self.builds.insert(id, Order { edits: edits.clone(), patience, is_in_child: true });
                Ok(built)
            }
            Err(failure @ (Failure::Build { .. } | Failure::Crashed { .. }))
                if edits.sources.is_empty() =>
            {
                let advice = foreign_code(&self.capsule.manifest, &self.target);
                Err(advice
                    .map_or(failure.clone(), |it| Failure::Unusable(format!("{it}\n{failure}"))))
            }
            Err(failure) => Err(failure),
        }
    }

    pub fn release(&mut self, id: BuildId) {
        if self.builds.remove(&id).is_some_and(|order| order.is_in_child) {
            _ = self.ask_driver::<()>(&Question::Release(id));
        }
    }

    /// Launches `repeats` times, each on the capsule's inputs, and gives the device's times in
    /// nanoseconds. The kernel's `printf` is dropped.
    ///
    /// `patience` is for all the launches together. It does not cover loading the memory, nor the
    /// compiling that PoCL does for each new group size, which has the patience of the build.
    ///
    /// Memory that the kernel may write is restored before each launch. A [comparison](Self::compare)
    /// shows which memory this build with these overrides does change, and from then on only that
    /// is restored. So compare first, and time afterwards.
    pub fn run(
        &mut self,
        id: BuildId,
        overrides: &Overrides,
        repeats: usize,
        patience: Duration,
    ) -> Result<Vec<u64>, Failure> {
        self.begin(id, overrides, false)?;
        self.process.ask(&Question::Finish { repeats }, Stage::Kernel, patience)
    }

    /// As [`run`](Self::run) for one launch, whose `printf` is kept for
    /// [`take_printed`](Self::take_printed).
    pub fn run_aloud(
        &mut self,
        id: BuildId,
        overrides: &Overrides,
        patience: Duration,
    ) -> Result<Vec<u64>, Failure> {
        self.begin(id, overrides, true)?;
        self.process.ask(&Question::Finish { repeats: 1 }, Stage::Kernel, patience)
    }

    /// Counts `events` in the threads of a driver for CPUs, over a launch for each pass that they
    /// need. `patience` is for one launch.
    pub fn count(
        &mut self,
        id: BuildId,
        events: &[&Event],
        patience: Duration,
    ) -> Result<Counts, Failure> {
        // A kernel that hangs shows here, and not after the patience for all the passes.
        self.run(id, &Overrides::default(), 1, patience)?;
        self.begin(id, &Overrides::default(), false)?;
        let question = Question::Count(events.iter().map(|it| it.name.into()).collect());
        let passes = 1 + Passes::most(events.len()) as u32;
        self.process.ask(&question, Stage::Kernel, patience.saturating_mul(passes))
    }

    fn begin(&mut self, id: BuildId, overrides: &Overrides, prints: bool) -> Result<(), Failure> {
        let order = self.builds.get_mut(&id).expect("a released build is not run");
        let patience = order.patience;
        if !order.is_in_child {
            let question = Question::Build { id, edits: order.edits.clone() };
            self.process.ask::<Built>(&question, Stage::Compiler, patience)?;
            order.is_in_child = true;
        }
        self.notes = self.ask_driver(&Question::Load(id))?;
        self.process.take_printed();
        let question = Question::Begin { id, overrides: overrides.clone(), prints };
        self.process.ask(&question, Stage::Kernel, patience).map_err(compiling)
    }

    /// Compares the memory as the last launch left it.
    pub fn compare(
        &mut self,
        against: Against<'_>,
        tolerance: Tolerance,
    ) -> Result<Comparison, Failure> {
        let reference = match against {
            Against::Capsule => None,
            Against::Reference(reference) => {
                Some((by_path(&reference.file), reference.kept.clone()))
            }
        };
        self.ask_driver(&Question::Compare { reference, tolerance })
    }

    /// Keeps the memory as the last launch left it, for later launches to be compared with.
    pub fn keep_reference(&mut self) -> Result<Reference, Failure> {
        let mut reference = Reference { file: tempfile::tempfile()?, kept: Vec::new() };
        reference.kept = self.ask_driver(&Question::Keep(by_path(&reference.file)))?;
        Ok(reference)
    }

    /// Writes each argument's memory before and after the last launch as .npy files into `folder`,
    /// and gives their names.
    pub fn save(&mut self, folder: &Path) -> Result<Vec<String>, Failure> {
        self.ask_driver(&Question::Save(folder.into()))
    }

    /// What the child process printed since the last build or run began, even if it then crashed.
    pub fn take_printed(&mut self) -> Printed {
        self.process.take_printed()
    }

    /// Where the last run's memory was not made as the capsule says, and why.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    pub(super) fn ask_driver<A: DeserializeOwned>(
        &mut self,
        question: &Question,
    ) -> Result<A, Failure> {
        self.process.ask(question, Stage::Driver, MEMORY_PATIENCE)
    }
}

/// Why a program that is not source may fail to build here, and the way out.
fn foreign_code(manifest: &Manifest, target: &Target) -> Option<String> {
    fn has(program: &Program, test: fn(&Program) -> bool) -> bool {
        test(program) || program.link.iter().any(|part| has(part, test))
    }
    let Target { device, platform, .. } = target;
    let here = format!("{} ({platform} {})", device.name, device.driver_version);
    let way_out = "choose a device with --device, or give the kernel's source with --source";
    if has(&manifest.program, |it| it.binary.is_some()) {
        let is_maker =
            |it: &Captured| it.device == device.name && it.driver_version == device.driver_version;
        if manifest.captured.as_ref().is_some_and(is_maker) {
            return Some(format!(
                "the capsule's binary seems damaged: {here} made it, and does not take it\n\
                 capture again, or give the kernel's source with --source"
            ));
        }
        let maker = manifest.captured.as_ref().map_or("the driver that made it".into(), |it| {
            format!(
                "the driver that made it, for {} ({} {})",
                it.device, it.platform, it.driver_version
            )
        });
        return Some(format!(
            "the capsule holds a binary, which {here} does not take\n\
             a binary works only on {maker}\n\
             {way_out}, or capture again with the program's own cache of binaries turned off"
        ));
    }
    has(&manifest.program, |it| it.spirv.is_some())
        .then(|| format!("the capsule holds SPIR-V, which {here} does not take\n{way_out}"))
}
