//! Finds the next or the last step at which a trap springs: in the windows at hand where they
//! suffice, and else on the device.

use super::Trouble;
use super::geometry::Position;
use super::inspection::Inspection;
use super::outline::SiteId;
use super::questions::Asked;
use super::scan::Verdict;
use super::tracer::Errand;
use super::watch::{Watch, Watched};
use super::window::Window;
use super::workshop::News;
use std::ops::RangeInclusive;

const NOT_IN_RECORD: &str = "the search found a hit here, but the launch was run again to record it, and that \
    run does not have it\nit depends on a race, on the order of atomics, on what other work-items are writing, or on how the compiler rounds";

#[derive(Clone)]
pub enum Trap {
    /// It does not spring at a site where its condition cannot be parsed.
    Arrival {
        sites: Vec<SiteId>,
        condition: Option<String>,
    },
    Watch(Watch),
}

/// A watch hits after the step that changes it, or before that step when going backwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hit {
    pub position: Position,
    /// Its index.
    pub trap: usize,
}

/// The positions from the first to the last, to be gone through in one direction.
#[derive(Clone, Copy, Debug)]
pub struct Stretch {
    pub first: Position,
    pub last: Position,
    pub is_backward: bool,
}

impl Stretch {
    /// Where it is entered. `None` if it is empty.
    pub(super) fn edge(&self) -> Option<Position> {
        (self.first <= self.last).then_some(if self.is_backward { self.last } else { self.first })
    }

    /// Drops all up to `position`, which goes too.
    pub fn pass(&mut self, position: Position) {
        match (self.is_backward, position.before()) {
            (true, Some(before)) => self.last = before,
            (true, None) => self.first = self.last.after(),
            (false, _) => self.first = position.after(),
        }
    }

    /// Drops all up to the far end of one of its parts.
    pub(super) fn pass_part(&mut self, part: Self) {
        self.pass(if self.is_backward { part.first } else { part.last });
    }

    pub(super) fn in_window(self, window: &Window) -> Self {
        let start = Position::start_of(window.item);
        self.within(start.at(window.first_step), start.at(window.last_step()))
    }

    pub fn within(self, first: Position, last: Position) -> Self {
        Self { first: self.first.max(first), last: self.last.min(last), ..self }
    }

    pub(super) fn steps_of(&self, item: u64) -> RangeInclusive<u64> {
        let Self { first, last, .. } =
            self.within(Position::start_of(item), Position::end_of(item));
        first.step..=last.step
    }

    /// Without what lies beyond a position.
    pub fn up_to(self, end: Option<Position>) -> Self {
        match end {
            Some(end) if self.is_backward => self.within(end, self.last),
            Some(end) => self.within(self.first, end),
            None => self,
        }
    }

    /// The one that is met first.
    pub(super) fn nearer(&self, one: Option<Hit>, other: Option<Hit>) -> Option<Hit> {
        let rank = |it: &Hit| {
            let Position { item, step } = it.position;
            (if self.is_backward { (!item, !step) } else { (item, step) }, it.trap)
        };
        one.into_iter().chain(other).min_by_key(rank)
    }

    /// The steps that a window must have for its edge to be judged.
    pub(super) fn needs(
        &self,
        step: u64,
        compares: bool,
        length: Option<u64>,
    ) -> RangeInclusive<u64> {
        match self.is_backward {
            _ if !compares => step..=step,
            true => step..=step.saturating_add(1).min(length.map_or(u64::MAX, |it| it - 1)),
            false => step.saturating_sub(1)..=step,
        }
    }
}

impl Inspection {
    /// Whether an expression names a variable that is declared further on.
    pub fn is_early(&mut self, site: SiteId, text: &str) -> Result<bool, Trouble> {
        Ok(matches!(
            self.questions.ask(&self.history.launcher, site, text, false)?,
            Asked::Early(_)
        ))
    }

    /// It is an error unless the condition, or `printf`'s arguments, fit one of the sites.
    pub fn check_condition(
        &mut self,
        sites: &[SiteId],
        text: &str,
        is_print: bool,
    ) -> Result<(), Trouble> {
        let mut fault = None;
        for &site in sites {
            match self.questions.ask(&self.history.launcher, site, text, is_print)?.question() {
                Ok(it) if is_print || it.count.is_none() && it.node.ty.is_testable() => {
                    return Ok(());
                }
                Ok(it) => {
                    fault = Some(format!(
                        "a condition must be a number or a pointer, not {}",
                        it.node.ty.written
                    ))
                }
                Err(why) => fault = Some(why),
            }
        }
        fault.map_or(Ok(()), |why| Err(Trouble::Wrong(why)))
    }

    fn errands(&mut self, traps: &[Trap]) -> Result<Vec<Errand>, Trouble> {
        self.questions.tidy(&self.history.launcher);
        let mut errands = Vec::new();
        for (trap, it) in traps.iter().enumerate() {
            match it {
                Trap::Arrival { sites, condition } => {
                    for &site in sites {
                        let condition = self.condition(site, condition.as_deref())?;
                        errands.extend(condition.map(|condition| Errand::Hit {
                            site,
                            condition,
                            trap,
                        }));
                    }
                }
                Trap::Watch(Watch { watched: Watched::Memory { address, bytes }, .. }) => {
                    errands.push(Errand::Watch { address: *address, bytes: *bytes, trap });
                }
                Trap::Watch(_) => {}
            }
        }
        Ok(errands)
    }

    /// With no traps, it still runs the launch, and so meets a crash or a hang.
    pub fn find(&mut self, traps: &[Trap], stretch: Stretch) -> Result<Option<Hit>, Trouble> {
        let Some(last) = self.history.geometry()?.items().checked_sub(1) else { return Ok(None) };
        let mut stretch = stretch.within(Position::start_of(0), Position::end_of(last));
        let errands = self.errands(traps)?;
        self.busy = None;
        let own = traps.iter().enumerate().filter_map(|(trap, it)| match it {
            Trap::Watch(watch) => watch.item().map(|item| (trap, item, watch)),
            Trap::Arrival { .. } => None,
        });
        let own = Vec::from_iter(own);
        // These are followed a window at a time, so that no other trap can hold them up for ever.
        while let Some(edge) = stretch.edge().filter(|edge| own.iter().any(|it| it.1 == edge.item))
        {
            let needed = stretch.needs(edge.step, true, self.history.length(edge.item));
            let Some(window) = self.history.cover(edge.item, needed, stretch.is_backward)? else {
                break;
            };
            let part = stretch.in_window(&window);
            let mut hit =
                if errands.is_empty() { None } else { self.find_errands(&errands, part)? };
            for &(trap, _, watch) in own.iter().filter(|it| it.1 == edge.item) {
                let step =
                    self.scan_changes(watch, &window, part.up_to(hit.map(|it| it.position)))?;
                hit = stretch.nearer(hit, step.map(|it| Hit { position: edge.at(it), trap }));
            }
            if hit.is_some() {
                return Ok(hit);
            }
            stretch.pass_part(part);
        }
        if errands.is_empty() && !traps.is_empty() {
            Ok(None)
        } else {
            self.find_errands(&errands, stretch)
        }
    }

    fn find_errands(
        &mut self,
        errands: &[Errand],
        mut stretch: Stretch,
    ) -> Result<Option<Hit>, Trouble> {
        let plain = |it: &Errand| match *it {
            Errand::Hit { site, condition: None, trap } => Some((site, trap)),
            _ => None,
        };
        let (easy, hard): (Vec<_>, Vec<_>) =
            errands.iter().cloned().partition(|it| plain(it).is_some());
        // Each step has other plain traps, and must not take another build for the rest.
        if !easy.is_empty()
            && !hard.is_empty()
            && let Some(hit) = self.scan_loaded(&easy, &mut { stretch })?
        {
            return Ok(stretch
                .nearer(Some(hit), self.find_errands(&hard, stretch.up_to(Some(hit.position)))?));
        }
        let plain: Option<Vec<_>> = errands.iter().map(plain).collect();
        // The next group most likely has the hit, and its record is then needed anyway.
        let mut may_guess =
            !errands.is_empty() && (plain.is_some() || stretch.first.item == stretch.last.item);
        loop {
            if let Some(hit) = self.scan_loaded(errands, &mut stretch)? {
                return Ok(Some(hit));
            }
            let Some(edge) = stretch.edge() else { return Ok(None) };
            let must_record = self.prefers_records(errands, stretch);
            if (std::mem::take(&mut may_guess) || must_record)
                && self.history.opening(edge.item).is_none()
            {
                self.history.open(edge.item)?;
                continue;
            }
            if let Some(plain) = plain.as_ref().filter(|_| stretch.first.item == stretch.last.item)
            {
                return self.seek(plain, edge, stretch);
            }
            self.caution(errands);
            let found =
                self.search(errands, stretch).map_err(|it| self.blame(errands, stretch, it));
            let Some(hit) = found? else { return Ok(None) };
            match self.confirm(errands, hit, stretch.is_backward)? {
                Verdict::Holds | Verdict::Unknown => return Ok(Some(hit)),
                Verdict::Void => stretch.pass(hit.position),
                Verdict::Fails => return self.instead_of(errands, hit, stretch).map(Some),
            }
        }
    }

    /// `plain` has each site with its trap.
    fn seek(
        &mut self,
        plain: &[(SiteId, usize)],
        edge: Position,
        stretch: Stretch,
    ) -> Result<Option<Hit>, Trouble> {
        let marks = Vec::from_iter(plain.iter().map(|it| it.0));
        let found = self.history.seek(
            edge.item,
            stretch.steps_of(edge.item),
            &marks,
            stretch.is_backward,
        )?;
        let Some(step) = found else { return Ok(None) };
        let site = self
            .history
            .cover(edge.item, step..=step, stretch.is_backward)?
            .map(|it| it.site(step));
        // The user has been told if that run differed.
        let trap =
            plain.iter().find(|it| Some(it.0) == site).or(plain.first()).map_or(0, |it| it.1);
        Ok(Some(Hit { position: edge.at(step), trap }))
    }

    /// For a hit that its record does not have: one that it does have, if there is one.
    fn instead_of(
        &mut self,
        errands: &[Errand],
        hit: Hit,
        stretch: Stretch,
    ) -> Result<Hit, Trouble> {
        let members = Vec::from_iter(self.history.geometry()?.members(hit.position.item));
        let (first, last) =
            (Position::start_of(members[0]), Position::end_of(members[members.len() - 1]));
        let other = self.scan_loaded(errands, &mut stretch.within(first, last))?;
        if other.is_none() {
            self.history.launcher.tell(News::Warning(NOT_IN_RECORD.into()));
        }
        Ok(other.unwrap_or(hit))
    }
}

impl crate::syntax::Type {
    fn is_testable(&self) -> bool {
        self.number().is_some()
            || self.target().is_some()
            || self.shape == crate::syntax::Shape::Bool
    }
}
