//! One launch under the debugger.

use super::Trouble;
use super::cursor::Cursor;
use super::geometry::{Geometry, Position};
use super::history::History;
use super::launcher::Launcher;
use super::outline::{Outline, SiteId};
use super::questions::Questions;
use super::window::Event;
use super::workshop::Workshop;
use crate::runner::Runner;
use crate::{Instrumenter, check};
use ndscope_capsule::{Capsule, Naming};
use ndscope_model::kernel::{Check, Checked, Finding, FindingId, Place, Related};
use std::cell::RefCell;
use std::mem::swap;
use std::ops::Range;
use std::rc::Rc;

/// An interrupt stops no later than this, since every step before it has to be recorded.
const LATEST_INTERRUPT: u64 = 1 << 21;

const NOT_RECORDED: &str =
    "it did not show in the run that was recorded; this is the work-item's first pass here";

pub struct Inspection {
    pub(super) history: History,
    pub(super) questions: Questions,
    /// The last that was used.
    cursor: Option<Cursor>,
    /// The groups that the last search was busy with.
    pub(super) busy: Option<Range<u64>>,
    /// Whether the user has been told what a search sees of memory that is being written.
    pub(super) has_cautioned: bool,
}

pub struct Here {
    /// The step's site, and then those to which each function will return.
    pub frames: Vec<SiteId>,
    pub barriers: u64,
}

impl Inspection {
    /// It parses the kernel, and runs nothing yet. A workshop's first capsule must be its replayer's.
    pub fn open(
        workshop: Rc<RefCell<Workshop>>,
        capsule: Capsule,
        naming: Naming,
    ) -> Result<Self, Trouble> {
        let launcher = Launcher::open(workshop, capsule, naming)?;
        Ok(Self {
            questions: Questions::new(&launcher),
            history: History::new(launcher),
            cursor: None,
            busy: None,
            has_cautioned: false,
        })
    }

    pub fn outline(&self) -> &Rc<Outline> {
        &self.history.launcher.analysis.outline
    }

    pub fn device(&self) -> String {
        self.history.launcher.workshop.borrow().device().into()
    }

    /// Where the driver chooses the groups' size, this takes a run.
    pub fn geometry(&mut self) -> Result<Geometry, Trouble> {
        self.history.geometry()
    }

    pub fn known_geometry(&self) -> Option<Geometry> {
        self.history.launcher.geometry
    }

    /// Does `work` at a position. `None` if its work-item ends before it.
    pub(super) fn try_at<T>(
        &mut self,
        position: Position,
        work: impl FnOnce(&mut Self, &Cursor) -> Result<T, Trouble>,
    ) -> Result<Option<T>, Trouble> {
        self.history.geometry()?;
        let Position { item, step } = position;
        let Some(window) = self.history.cover(item, step..=step, false)? else { return Ok(None) };
        let cursor = match self.cursor.take().filter(|it| Rc::ptr_eq(&it.window, &window)) {
            Some(mut cursor) => {
                cursor.go(step);
                cursor
            }
            None => Cursor::new(self.history.launcher.analysis.clone(), window, step),
        };
        let outcome = work(self, &cursor);
        self.cursor = Some(cursor);
        outcome.map(Some)
    }

    pub(super) fn at<T>(
        &mut self,
        position: Position,
        work: impl FnOnce(&mut Self, &Cursor) -> Result<T, Trouble>,
    ) -> Result<T, Trouble> {
        let gone = || {
            Trouble::Wrong(
                "in the latest run of the launch, the work-item ends before this step".into(),
            )
        };
        self.try_at(position, work)?.ok_or_else(gone)
    }

    pub fn here(&mut self, position: Position) -> Result<Here, Trouble> {
        self.at(position, |_, cursor| Ok(Here { frames: cursor.frames(), barriers: cursor.epoch }))
    }

    /// `position`, or its work-item's last step if it ends before that.
    pub fn clamp(&mut self, mut position: Position) -> Result<Position, Trouble> {
        self.history.geometry()?;
        loop {
            if position.step == u64::MAX && self.history.length(position.item).is_none() {
                self.history.seek(position.item, 0..=u64::MAX, &[], false)?;
            }
            let last = self.history.length(position.item).map(|it| it.saturating_sub(1));
            position.step = position.step.min(last.unwrap_or(u64::MAX));
            if self.try_at(position, |_, _| Ok(()))?.is_some() {
                return Ok(position);
            }
            if position.step == 0 {
                return Err(Trouble::beyond("the work-item took no step"));
            }
        }
    }

    /// Where another work-item comes to the same visit of the same statement, if it does.
    pub fn counterpart(
        &mut self,
        position: Position,
        item: u64,
    ) -> Result<Option<Position>, Trouble> {
        let point =
            self.at(position, |_, cursor| Ok((cursor.site(), cursor.visit(cursor.site()))))?;
        if self.history.opening(item).is_none() {
            self.history.open(item)?;
        }
        Ok(self
            .history
            .step_at(position, item, point, false)?
            .flatten()
            .map(|step| Position { item, step }))
    }

    /// For a work-item that does not come to the point of `position`: its last visit of that
    /// statement between the same barriers, or else its first step there, if that has been recorded.
    pub fn nearest(&mut self, position: Position, item: u64) -> Result<Option<Position>, Trouble> {
        let (site, epoch) = self.at(position, |_, cursor| Ok((cursor.site(), cursor.epoch)))?;
        let Some(window) = self.history.opening(item).and_then(|it| it.of(item)) else {
            return Ok(None);
        };
        let steps = || {
            window
                .events()
                .filter(|it| it.2 == epoch && matches!(it.0, Event::Step(_)))
                .map(|it| it.1)
        };
        let step = steps().filter(|&it| window.site(it) == site).last().or_else(|| steps().next());
        Ok(step.map(|step| Position { item, step }))
    }

    /// Runs `check`. From then on no access can go astray, and its findings can be located.
    pub fn check(&mut self, checks: &[Check]) -> Result<Checked, Trouble> {
        self.history.launcher.guard(checks);
        self.history.start_again();
        self.history.geometry()?;
        let launcher = &self.history.launcher;
        launcher.with(|Instrumenter { builds, .. }, job| {
            check::check(
                &mut Runner { subject: &launcher.subject, job, builds, is_cautious: false },
                checks,
            )
        })
    }

    /// Whether some run has taken so long that the launch may never end.
    pub fn is_long(&self) -> bool {
        self.history.launcher.limit.is_some()
    }

    pub fn checks(&self) -> &[Check] {
        &self.history.launcher.safeguards.checks
    }

    /// For a checked kernel that still crashes: PoCL fails on some loops with barriers, and copes
    /// with them in lockstep. It holds from the next check on. False if that cannot help.
    pub fn try_lockstep(&mut self) -> bool {
        let Launcher { subject, analysis, safeguards, .. } = &mut self.history.launcher;
        let may_help =
            subject.target.platform == ndscope_device::POCL && analysis.sharing.has_meetings;
        may_help && !std::mem::replace(&mut safeguards.is_lockstep, true)
    }

    /// The step in which a finding happens. A race shows at its later access, which then becomes the
    /// finding's own.
    pub fn locate(&mut self, finding: &mut Finding) -> Result<Position, Trouble> {
        // A format is wrong whenever it is used.
        if finding.id != FindingId::PrintfFormat {
            if let Some(position) = self.fault(finding.work_item, &finding.place)? {
                return Ok(position);
            }
            if let [Related { place, work_item: Some(work_item), label }] = &mut finding.related[..]
                && let Some(position) = self.fault(*work_item, place)?
            {
                swap(place, &mut finding.place);
                swap(work_item, &mut finding.work_item);
                swap(label, &mut finding.label);
                return Ok(position);
            }
            finding.notes.push(NOT_RECORDED.into());
        }
        let item = self.history.geometry()?.item(finding.work_item).unwrap_or(0);
        let sites = self.outline().statements_around(&finding.place.file, finding.place.line);
        Ok(Position {
            item,
            step: self.history.seek(item, 0..=u64::MAX, &sites, false)?.unwrap_or(0),
        })
    }

    /// A work-item's first fault at a place.
    fn fault(&mut self, work_item: [u64; 3], place: &Place) -> Result<Option<Position>, Trouble> {
        let (item, first) =
            (self.history.geometry()?.item(work_item).unwrap_or(0), self.outline().sites.len());
        let faults = self.history.recorder()?.1.faults.iter().zip(first..);
        let faults = Vec::from_iter(faults.filter(|it| it.0 == place).map(|it| it.1));
        Ok(self
            .history
            .seek(item, 0..=u64::MAX, &faults, false)?
            .map(|step| Position { item, step }))
    }

    /// After an interrupt: a step of a work-item that was still at work, if there is one. It lies
    /// after `from` if it is of the same work-item.
    pub fn busy_position(&mut self, from: Position) -> Result<Option<Position>, Trouble> {
        let own = self.history.group(from.item);
        let (groups, items) =
            (self.busy.take().unwrap_or(own..own + 1), self.history.geometry()?.group_items());
        let launcher = &mut self.history.launcher;
        if launcher.limit.is_none() {
            launcher.deepen();
        }
        let reached = launcher.limit.map_or(0, |it| (it / 2).min(LATEST_INTERRUPT));
        let step =
            if groups.contains(&own) { reached.max(from.step.saturating_add(1)) } else { reached };
        let item = if groups.start == own { from.item } else { groups.start * items };
        let mut recorded =
            self.history.glance(Position { item, step }, groups.end - groups.start)?;
        if let (None, Some(spent)) = (recorded.stuck, recorded.spent) {
            recorded = self.history.glance(Position { item: spent, step }, 1)?;
        }
        let is_own = self.history.loaded(item, &(step..=step)).is_some();
        Ok(recorded.stuck.map(|stuck| Position { item: if is_own { item } else { stuck }, step }))
    }
}
