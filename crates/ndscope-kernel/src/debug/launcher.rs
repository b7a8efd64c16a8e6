//! Makes and runs the probes of one launch, and keeps a launch that may never end within bounds.

use super::Trouble;
use super::geometry::Geometry;
use super::made::{Made, Safeguards};
use super::outline::Outline;
use super::sharing::Sharing;
use super::slots::Slots;
use super::tracer::{Analysis, GROUPS_FROM, GROUPS_TO, HEAD, Task};
use super::words::{ITEM_BITS, SHARDS, head};
use super::workshop::{News, Ticket, Workshop, overwritten};
use crate::front::Subject;
use crate::rewrite::Given;
use crate::runner::{Outcome, Runner};
use crate::syntax::Program;
use crate::{Error, Instrumenter, Job, STACK_BYTES};
use ndscope_capsule::{Capsule, Naming};
use ndscope_device::replay::{Failure, Stage};
use ndscope_model::kernel::Check;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

/// After this time, a launch that is not known to end gets a limit on its steps.
const FIRST_PATIENCE: Duration = Duration::from_secs(2);
const FIRST_LIMIT: u64 = 1 << 15;

const RUNS_DIFFER: &str = "this launch does not do the same in every run: its atomics or its reads of \
    global memory gave other values this time\nwhat is shown of different work-groups may come from different runs";

const OTHER_RUN: &str =
    "this comes from another run of the launch, which differed from the one that is shown";

const IN_PARTS: &str = "this launch takes long, so from now on each work-group is run without the others, \
    and does not see what they write";

const DIVERGES: &str = "only a part of a work-group comes to this barrier, and what the device does then \
    is undefined\nhere, each work-item goes on as it is written; `debug --check` stops there";

/// The part of the launch that a run is for.
#[derive(Clone)]
pub struct Scope {
    pub groups: Range<u64>,
    /// The one work-item of the first group that is wanted.
    pub only: Option<u64>,
    /// The steps that a work-item must be allowed.
    pub steps: u64,
}

pub struct Ran {
    pub outcome: Outcome,
    /// The lowest work-item that was spent.
    pub spent: Option<u64>,
    /// In the scope's first group: the last epoch that holds, and a work-item that was spent in it.
    pub stuck: Option<(u64, u64)>,
    /// From the last run of the recorder over these groups, or else from their first run.
    pub differs: bool,
}

pub struct Launcher {
    pub workshop: Rc<RefCell<Workshop>>,
    pub ticket: Ticket,
    pub subject: Subject,
    pub analysis: Rc<Analysis>,
    pub safeguards: Safeguards,
    pub geometry: Option<Geometry>,
    /// Once the launch has taken long.
    pub limit: Option<u64>,
    is_cautious: bool,
    /// Of what the work-items observed, by the groups that ran.
    sums: FxHashMap<Range<u64>, u64>,
    has_differed: bool,
    has_diverged: bool,
}

impl Launcher {
    pub fn open(
        workshop: Rc<RefCell<Workshop>>,
        capsule: Capsule,
        naming: Naming,
    ) -> Result<Self, Trouble> {
        let ticket = workshop.borrow_mut().ticket(capsule, naming);
        let (subject, analysis) =
            workshop.borrow_mut().with(&ticket, None, |instrumenter, job| {
                let subject = instrumenter.front.subject(job)?;
                let outline = Rc::new(Outline::new(subject.program.clone()));
                let (slots, sharing) = (Slots::new(&outline), Sharing::new(&subject));
                Ok((subject, Rc::new(Analysis { outline, slots, sharing })))
            })?;
        let (safeguards, geometry, limit, is_cautious, sums, has_differed) = Default::default();
        let mut own = Self {
            workshop,
            ticket,
            subject,
            analysis,
            safeguards,
            geometry,
            limit,
            is_cautious,
            sums,
            has_differed,
            has_diverged: false,
        };
        let local = own.ticket.capsule.manifest.local.as_ref().filter(|it| !it.is_empty());
        own.geometry = local.map(|it| own.in_groups(it));
        Ok(own)
    }

    fn in_groups(&self, local: &[u64]) -> Geometry {
        let Subject { global, offset, .. } = self.subject;
        let local = [0, 1, 2].map(|axis| local.get(axis).map_or(1, |&it| it.max(1)));
        Geometry {
            dimensions: self.ticket.capsule.manifest.global.len() as u32,
            global,
            local,
            offset,
        }
    }

    /// Runs no group, but sees which size the driver chooses, and keeps to that.
    pub fn learn_geometry(&mut self, made: &mut Made) -> Result<(), Trouble> {
        let nothing = Scope { groups: 0..0, only: None, steps: 0 };
        let outcome = self.launch(made, &nothing, None)?;
        let local = outcome.words(HEAD)[head::LOCAL_X..]
            [..self.ticket.capsule.manifest.global.len()]
            .to_vec();
        self.geometry = Some(self.in_groups(&local));
        (self.subject.group_items, self.subject.local) =
            (Some(local.iter().product()), Some(local));
        Ok(())
    }

    pub fn tell(&self, news: News) {
        let listener = self.workshop.borrow().listener.clone();
        listener(news);
    }

    pub fn heed(&self) -> Result<(), Trouble> {
        if self.workshop.borrow().interrupt.is_raised() {
            Err(Trouble::Interrupted { is_building: false })
        } else {
            Ok(())
        }
    }

    pub fn with<T>(
        &self,
        work: impl FnOnce(&mut Instrumenter, &mut Job<'_>) -> Result<T, Error>,
    ) -> Result<T, Trouble> {
        self.workshop.borrow_mut().with(&self.ticket, None, work)
    }

    /// Whether the groups that are not looked at can be left out of a run.
    pub fn may_run_in_parts(&self) -> bool {
        let Sharing { is_possible, is_meant, .. } = self.analysis.sharing;
        !is_possible || !is_meant && self.limit.is_some()
    }

    /// Gives the work-items more steps.
    pub fn deepen(&mut self) {
        let was_whole = !self.may_run_in_parts();
        self.limit = Some(self.limit.map_or(FIRST_LIMIT, |it| it.saturating_mul(8)));
        if was_whole && self.may_run_in_parts() && self.geometry.is_some_and(|it| it.groups() > 1) {
            self.tell(News::Warning(IN_PARTS.into()));
        }
    }

    /// `program` is the subject's, or that of the latest of the task's questions.
    pub fn make(&self, program: &Rc<Program>, task: Task<'_>) -> Result<Made, Trouble> {
        let subject = Subject { program: program.clone(), ..self.subject.clone() };
        stacker::grow(STACK_BYTES, || Made::new(&subject, &self.analysis, &self.safeguards, task))
    }

    /// `None` if it took too long, and has to be made again, now that there is a limit.
    pub fn run(&mut self, made: &mut Made, scope: &Scope) -> Result<Option<Ran>, Trouble> {
        let geometry = self.geometry.expect("the groups' size is learnt first");
        if geometry.items() >> 32 != 0 || geometry.group_items() >> ITEM_BITS != 0 {
            let why = "a launch must have under 2^32 work-items, and a group under 8,192";
            return Err(Failure::Refused { error: None, why: why.into() }.into());
        }
        self.limit = self.limit.map(|it| it.max(scope.steps));
        let trial = self.trial();
        let outcome = match self.launch(made, scope, trial) {
            Err(Trouble::Failed(Error::Replay(Failure::Hung { stage: Stage::Kernel, .. })))
                if trial.is_some() =>
            {
                self.deepen();
                return Ok(None);
            }
            outcome => outcome?,
        };
        if let Some(place) = made.divergence(&outcome).filter(|_| self.limit.is_none())
            && !std::mem::replace(&mut self.has_diverged, true)
        {
            self.tell(News::Warning(format!("{}:{}: {DIVERGES}", place.file, place.line)));
        }
        let words = outcome.words(HEAD);
        let inverted =
            |at: usize| Some(words[at] as u32).filter(|&it| it != 0).map(|it| u64::from(!it));
        let (spent, stuck) = (inverted(head::SPENT), inverted(head::STUCK));
        if self.limit.is_none() && spent.or(stuck).is_some() {
            return Err(overwritten());
        }
        let differs =
            spent.is_none() && self.differs(scope, &words[head::COUNT..], made.is_recorder);
        if differs && !std::mem::replace(&mut self.has_differed, true) {
            self.tell(News::Warning(RUNS_DIFFER.into()));
        }
        let stuck = inverted(head::HORIZON).zip(stuck.map(|it| it % (1 << ITEM_BITS)));
        Ok(Some(Ran { outcome, spent, stuck, differs }))
    }

    /// How long a run may take before it is made again with a limit, or in parts.
    fn trial(&self) -> Option<Duration> {
        let (workshop, captured) = (self.workshop.borrow(), &self.ticket.capsule.manifest.captured);
        let has_ended = captured.as_ref().is_some_and(|it| it.duration_ns.is_some());
        let Sharing { is_possible, is_meant, .. } = self.analysis.sharing;
        let can_gain = !has_ended || !workshop.edits.is_empty() || is_possible && !is_meant;
        (self.limit.is_none() && can_gain)
            .then(|| workshop.patience.run.unwrap_or(FIRST_PATIENCE).min(FIRST_PATIENCE))
    }

    fn groups_for(&self, scope: &Scope) -> Range<u64> {
        // The checker needs both ends of a race.
        let is_partial = self.may_run_in_parts() && !self.safeguards.checks.contains(&Check::Races);
        if is_partial || scope.groups.is_empty() { scope.groups.clone() } else { 0..u64::MAX }
    }

    fn launch(
        &mut self,
        made: &mut Made,
        scope: &Scope,
        patience: Option<Duration>,
    ) -> Result<Outcome, Trouble> {
        let (groups, mut start) = (self.groups_for(scope), [0; head::COUNT]);
        start[head::GROUP_ITEMS] = self.geometry.map_or(1, |it| it.group_items());
        start[head::LIMIT] = self.limit.unwrap_or(u64::MAX);
        start[head::GROUP] = scope.groups.start;
        start[head::ONLY] =
            scope.only.filter(|_| self.safeguards.checks.is_empty()).map_or(0, |it| it + 1);
        let (purpose, probe) =
            (if made.is_recorder { "recording" } else { "a search" }, &mut made.probe);
        probe.give(Given::buffer(HEAD, (head::COUNT + SHARDS) as u64, &start, true));
        probe.give(Given::number(GROUPS_FROM, groups.start));
        probe.give(Given::number(GROUPS_TO, groups.end));
        let (subject, is_cautious) = (&self.subject, &mut self.is_cautious);
        let (mut workshop, kernel) = (self.workshop.borrow_mut(), &subject.program.kernel().name);
        let listener = workshop.listener.clone();
        workshop.with(&self.ticket, patience, |Instrumenter { builds, .. }, job| {
            let mut runner = Runner { subject, job, builds, is_cautious: *is_cautious };
            if !runner.is_built(probe) {
                listener(News::Progress(format!("building {kernel} for {purpose}")));
            }
            let outcome = runner.run(probe);
            *is_cautious = runner.is_cautious;
            outcome
        })
    }

    fn differs(&mut self, scope: &Scope, shards: &[u64], is_recorder: bool) -> bool {
        let sum = shards.iter().fold(0_u64, |sum, it| sum.wrapping_add(*it));
        let known = self.sums.entry(self.groups_for(scope)).or_insert(sum);
        let differs = *known != sum;
        if is_recorder {
            *known = sum;
        }
        differs
    }

    /// Says that what a search has given is from another run than the record.
    pub fn warn_if(&self, differs: bool) {
        if differs {
            self.tell(News::Warning(OTHER_RUN.into()));
        }
    }

    /// Lets the work-items have no more steps than the next run asks for.
    pub fn relax(&mut self) {
        self.limit = self.limit.map(|_| FIRST_LIMIT);
    }

    pub fn guard(&mut self, checks: &[Check]) {
        (self.safeguards.checks, self.is_cautious) = (checks.to_vec(), false);
        self.sums.clear();
    }
}
