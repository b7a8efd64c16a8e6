//! A device on which one launch after another is debugged.

use super::Trouble;
use crate::{Error, Instrumenter, Job, STACK_BYTES};
use ndscope_capsule::{Capsule, Edits, Naming};
use ndscope_device::replay::{Extra, Failure, Interrupt, ProbeId, Replayer, Stage};
use ndscope_model::capsule::{Code, Recipe, Type as Number};
use rustc_hash::FxHashMap;
use std::fmt::Write;
use std::rc::Rc;
use std::time::Duration;

/// A vector of 16 doubles.
const LARGEST_NUMBER: usize = 128;

pub enum News {
    Progress(String),
    Warning(String),
}

#[derive(Clone, Copy)]
pub struct Patience {
    pub build: Duration,
    /// `None` waits until an interrupt.
    pub run: Option<Duration>,
}

/// A capsule, with a number that no other of its workshop has.
pub(super) struct Ticket {
    pub capsule: Capsule,
    pub naming: Naming,
    number: u64,
}

pub struct Workshop {
    replayer: Replayer,
    instrumenter: Instrumenter,
    pub(super) edits: Edits,
    pub(super) patience: Patience,
    pub(super) interrupt: Interrupt,
    pub(super) listener: Rc<dyn Fn(News)>,
    /// The first ticket is for the capsule with which the replayer was started.
    tickets: u64,
    present: u64,
    calculators: FxHashMap<(String, String), ProbeId>,
}

impl Workshop {
    pub fn new(
        replayer: Replayer,
        edits: Edits,
        patience: Patience,
        interrupt: Interrupt,
        listener: Rc<dyn Fn(News)>,
    ) -> Self {
        let (instrumenter, calculators) = Default::default();
        Self {
            replayer,
            instrumenter,
            edits,
            patience,
            interrupt,
            listener,
            tickets: 0,
            present: 1,
            calculators,
        }
    }

    pub fn device(&self) -> &str {
        &self.replayer.target().device.name
    }

    pub(super) fn ticket(&mut self, capsule: Capsule, naming: Naming) -> Ticket {
        self.tickets += 1;
        Ticket { capsule, naming, number: self.tickets }
    }

    /// Does `work` with the ticket's capsule open, on a stack that suffices for any tree.
    pub(super) fn with<T>(
        &mut self,
        ticket: &Ticket,
        run_patience: Option<Duration>,
        work: impl FnOnce(&mut Instrumenter, &mut Job<'_>) -> Result<T, Error>,
    ) -> Result<T, Trouble> {
        if self.interrupt.is_raised() {
            return Err(Trouble::Interrupted { is_building: false });
        }
        if std::mem::replace(&mut self.present, 0) != ticket.number {
            self.replayer.switch(&ticket.capsule)?;
        } else if !self.replayer.is_alive() {
            self.replayer.restart()?;
        }
        self.present = ticket.number;
        self.replayer.heed(&self.interrupt);
        self.edits.naming = ticket.naming;
        let mut job = Job {
            capsule: &ticket.capsule,
            edits: &self.edits,
            replayer: &mut self.replayer,
            build_patience: self.patience.build,
            run_patience: run_patience.or(self.patience.run).unwrap_or(Duration::MAX),
        };
        match stacker::grow(STACK_BYTES, || work(&mut self.instrumenter, &mut job)) {
            Err(Error::Replay(Failure::Hung { stage, .. })) if self.interrupt.is_raised() => {
                Err(Trouble::Interrupted { is_building: stage != Stage::Kernel })
            }
            outcome => Ok(outcome?),
        }
    }

    /// As [`State::calculate`](crate::expression::State::calculate), with the kernel's `options`.
    pub(super) fn calculate(
        &mut self,
        ticket: &Ticket,
        options: &str,
        code: &str,
        operands: &[(Number, Vec<u8>)],
        result: Number,
    ) -> Result<Vec<u8>, Trouble> {
        let (mut source, mut start) = (String::new(), vec![0; LARGEST_NUMBER]);
        for extension in ["cl_khr_fp16", "cl_khr_fp64"] {
            _ = writeln!(
                source,
                "#ifdef {extension}\n#pragma OPENCL EXTENSION {extension} : enable\n#endif"
            );
        }
        source += "kernel void ndscope_calculate(global uchar *room) {\n";
        for (at, (number, bytes)) in operands.iter().enumerate() {
            _ = writeln!(source, "{number} a{at} = *(global {number} *)(room + {});", start.len());
            start.extend(bytes);
            start.resize((at + 2) * LARGEST_NUMBER, 0);
        }
        _ = writeln!(source, "*(global {result} *)room = {code};\n}}");
        let key = (source, options.to_owned());
        let (mut known, bytes) = (self.calculators.get(&key).copied(), start.len() as u64);
        let room = [Extra::Buffer { bytes, start, read: result.bytes() as u64 }];
        let outcome = self.with(ticket, None, |_, Job { replayer, build_patience, .. }| {
            let recipe =
                Recipe { code: Code::Source(key.0.clone().into()), options: key.1.clone() };
            let id = match known {
                Some(id) => id,
                None => *known
                    .insert(replayer.compile(&recipe, "ndscope_calculate", *build_patience)?.id),
            };
            Ok(replayer.probe_alone(id, 1, &room, *build_patience)?.buffers.remove(0))
        });
        self.calculators.extend(known.map(|id| (key, id)));
        outcome
    }
}

/// The failure of a kernel that has written where ndscope keeps its own data.
pub(super) fn overwritten() -> Trouble {
    Failure::Crashed { stage: Stage::Kernel, how: "it wrote over ndscope's record".into() }.into()
}
