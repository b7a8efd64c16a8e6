//! Chooses the mode on top of which a kernel is traced, and makes the probe.

use super::Trouble;
use super::slots;
use super::tracer::{Analysis, Task, Tracer};
use crate::Error;
use crate::analysis::{Meetings, jumps};
use crate::check::{Checker, Fault, Knowledge, Log};
use crate::front::Subject;
use crate::rewrite::{Frame, Mode, Probe, Rewriter};
use crate::runner::Outcome;
use crate::syntax::NodeId;
use ndscope_model::kernel::{Check, Place};
use ndscope_model::text;

/// A probe, and what it takes to read its results.
pub struct Made {
    pub probe: Probe,
    pub is_recorder: bool,
    /// The calls of `printf`, by their numbers in it.
    pub printing: Vec<NodeId>,
    /// The places of the checker's sites.
    pub faults: Vec<Place>,
    /// Those that are barriers, where nobody has asked for a check.
    barriers: Vec<usize>,
}

#[derive(Default)]
pub struct Safeguards {
    /// With these, the probes are built on `check`'s, and so no access can go astray.
    pub checks: Vec<Check>,
    /// With checks: groups go through their barriers in lockstep, even where they need not.
    pub is_lockstep: bool,
}

struct Unchanged;

impl Mode<'_> for Unchanged {}

impl Made {
    pub fn new(
        subject: &Subject,
        analysis: &Analysis,
        safeguards: &Safeguards,
        task: Task<'_>,
    ) -> Result<Self, Trouble> {
        if analysis.slots.bytes > slots::MOST_BYTES {
            let most = text::bytes(slots::MOST_BYTES);
            return Err(Trouble::beyond(format!(
                "a work-item's private variables may have {most} at most"
            )));
        }
        let checks = &safeguards.checks;
        let (program, jumps) = (&*subject.program, jumps(&subject.program));
        let tracer = || Some(Tracer::new(analysis, program, task));
        // PoCL makes a whole group take the same way to a barrier, even one that nobody reaches.
        let needs_lockstep = || {
            subject.target.platform == ndscope_device::POCL
                && !Meetings::new(program).are_uniform(program, &jumps)
        };
        if !checks.is_empty() || needs_lockstep() {
            let mut known = Knowledge::new(subject, checks, &jumps);
            known.is_lockstep |= safeguards.is_lockstep;
            let mut rewriter = Rewriter::traced(program, Checker::new(&known, true), tracer());
            match rewriter.mode.refusal.take() {
                Some(omission) if !checks.is_empty() => {
                    return Err(Error::Unsupported(omission).into());
                }
                Some(_) => {}
                None => {
                    let sites = &rewriter.mode.sites;
                    let is_barrier = |&at: &usize| {
                        checks.is_empty() && matches!(sites[at].fault, Fault::Divergence)
                    };
                    return Ok(Self {
                        faults: sites.iter().map(|it| program.place(&it.node.span)).collect(),
                        barriers: (0..sites.len()).filter(is_barrier).collect(),
                        ..Self::of(&rewriter, subject, rewriter.mode.frame(), task)
                    });
                }
            }
        }
        Ok(Self::of(
            &Rewriter::traced(program, Unchanged, tracer()),
            subject,
            Frame::new(subject),
            task,
        ))
    }

    fn of<'a, M: Mode<'a>>(
        rewriter: &Rewriter<'a, M>,
        subject: &Subject,
        mut frame: Frame,
        task: Task<'_>,
    ) -> Self {
        rewriter.tracer.iter().for_each(|it| it.frame(&mut frame, subject));
        Self {
            probe: rewriter.assemble(frame),
            is_recorder: matches!(task, Task::Record),
            printing: rewriter.printing.sites().iter().map(|it| it.id).collect(),
            faults: Vec::new(),
            barriers: Vec::new(),
        }
    }

    /// A barrier to which only a part of a group came.
    pub fn divergence(&self, outcome: &Outcome) -> Option<&Place> {
        let log = Log::read(outcome);
        self.barriers.iter().find(|it| log.0.contains_key(it)).map(|&it| &self.faults[it])
    }
}
