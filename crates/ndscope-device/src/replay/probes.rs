//! Runs kernels that ndscope has written or rewritten, which take arguments of ndscope's own.

use super::client::{by_path, compiling};
use super::messages::{Question, Slot, Subject};
use super::{Compiled, Failure, ProbeId, Replayer, Stage};
use ndscope_model::capsule::{Parameter, Recipe};
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::time::Duration;

/// An argument that follows the capsule's.
#[derive(Clone, Debug, PartialEq)]
pub enum Extra {
    /// It holds `start` and then zeros, and its first `read` bytes come back.
    Buffer { bytes: u64, start: Vec<u8>, read: u64 },
    /// So many bytes of local memory.
    Local(u64),
    /// A `ulong`.
    Number(u64),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Probed {
    /// The launch's time on the device.
    pub ns: u64,
    /// One for each [`Extra::Buffer`].
    pub buffers: Vec<Vec<u8>>,
}

/// All that it takes to compile a probe again.
pub(super) struct ProbeOrder {
    recipe: Recipe,
    kernel: String,
    patience: Duration,
    pub is_in_child: bool,
}

impl ProbeOrder {
    fn question(&self, id: ProbeId) -> Question {
        Question::Compile { id, recipe: self.recipe.clone(), kernel: self.kernel.clone() }
    }
}

impl Replayer {
    /// Builds any program, once. The probe outlasts a [restart](Self::restart) and a
    /// [switch](Self::switch), until it is [released](Self::release_probe).
    pub fn compile(
        &mut self,
        recipe: &Recipe,
        kernel: &str,
        patience: Duration,
    ) -> Result<Compiled, Failure> {
        let id = ProbeId(self.new_id());
        let (recipe, kernel) = (recipe.clone(), kernel.to_owned());
        let order = ProbeOrder { recipe, kernel, patience, is_in_child: true };
        self.process.take_printed();
        let compiled = self.process.ask(&order.question(id), Stage::Compiler, patience)?;
        self.probes.insert(id, order);
        Ok(compiled)
    }

    pub fn release_probe(&mut self, id: ProbeId) {
        if self.probes.remove(&id).is_some_and(|order| order.is_in_child) {
            _ = self.ask_driver::<()>(&Question::ReleaseProbe(id));
        }
    }

    /// Makes the capsule's launch on its inputs. The kernel takes `parameters` and then `extras`,
    /// and its `printf` is dropped. What it wrote can be [compared](Self::compare) afterwards.
    ///
    /// `patience` is as for [`run`](Self::run).
    pub fn probe(
        &mut self,
        id: ProbeId,
        parameters: &[Parameter],
        extras: &[Extra],
        patience: Duration,
    ) -> Result<Probed, Failure> {
        self.probe_in_groups(id, parameters, None, extras, patience)
    }

    /// As [`probe`](Self::probe), with this group size. A driver that is left to choose may choose
    /// another for each build.
    pub fn probe_in_groups(
        &mut self,
        id: ProbeId,
        parameters: &[Parameter],
        local: Option<Vec<u64>>,
        extras: &[Extra],
        patience: Duration,
    ) -> Result<Probed, Failure> {
        self.launch_probe(id, Subject::Capsule(parameters.to_vec(), local), extras, patience)
    }

    /// Launches `global` work-items of a kernel that takes only `extras`. The capsule's memory
    /// stays as it is.
    pub fn probe_alone(
        &mut self,
        id: ProbeId,
        global: u64,
        extras: &[Extra],
        patience: Duration,
    ) -> Result<Probed, Failure> {
        self.launch_probe(id, Subject::Alone { global }, extras, patience)
    }

    fn launch_probe(
        &mut self,
        id: ProbeId,
        subject: Subject,
        extras: &[Extra],
        patience: Duration,
    ) -> Result<Probed, Failure> {
        let order = self.probes.get_mut(&id).expect("a released probe is not run");
        let build_patience = order.patience;
        if !order.is_in_child {
            self.process.ask::<Compiled>(&order.question(id), Stage::Compiler, build_patience)?;
            order.is_in_child = true;
        }
        let file = tempfile::tempfile()?;
        let slots = lay_out(extras, &file)?;
        let question = Question::Equip { id, subject, slots: slots.clone(), file: by_path(&file) };
        if let Some(notes) = self.ask_driver(&question)? {
            self.notes = notes;
        }
        self.process.take_printed();
        let begun = self.process.ask::<()>(&Question::BeginProbe, Stage::Kernel, build_patience);
        begun.map_err(compiling)?;
        let ns = self.process.ask(&Question::FinishProbe, Stage::Kernel, patience)?;
        self.ask_driver::<()>(&Question::Collect)?;
        let mut buffers = Vec::new();
        for slot in slots {
            if let Slot::Buffer { position, read, .. } = slot {
                let mut bytes = vec![0; read as usize];
                file.read_exact_at(&mut bytes, position)?;
                buffers.push(bytes);
            }
        }
        Ok(Probed { ns, buffers })
    }
}

/// Gives each buffer a stretch of `file`, which holds its start now and what comes back later.
fn lay_out(extras: &[Extra], file: &File) -> Result<Vec<Slot>, Failure> {
    let mut end = 0;
    let slot = |extra: &Extra| match *extra {
        Extra::Local(bytes) => Ok(Slot::Local(bytes)),
        Extra::Number(number) => Ok(Slot::Number(number)),
        Extra::Buffer { bytes, ref start, read } => {
            let (position, given) = (end, start.len() as u64);
            if given.max(read) > bytes {
                let why = format!("a buffer of {bytes} bytes cannot hold {}", given.max(read));
                return Err(Failure::Refused { error: None, why });
            }
            file.write_all_at(start, position)?;
            end += given.max(read);
            Ok(Slot::Buffer { bytes, position, given, read })
        }
    };
    extras.iter().map(slot).collect()
}
