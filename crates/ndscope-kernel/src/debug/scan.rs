//! Looks for hits in the windows that are at hand.

use super::Trouble;
use super::cursor::Cursor;
use super::find::{Hit, Stretch};
use super::geometry::Position;
use super::inspection::Inspection;
use super::outline::SiteId;
use super::tracer::Errand;
use super::view::View;
use super::window::Window;
use crate::expression::{Address, Question, Unknown, evaluate};
use std::ops::RangeInclusive;
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Holds,
    Fails,
    /// It fails here, whatever the device makes of it: a condition on what has no value, or a write
    /// of what was known to be there.
    Void,
    /// Only the device can tell.
    Unknown,
}

/// A window cannot tell.
struct Undecided;

impl Inspection {
    /// The outer `None` is for a condition that cannot be parsed there.
    pub(super) fn condition(
        &mut self,
        site: SiteId,
        text: Option<&str>,
    ) -> Result<Option<Option<Rc<Question>>>, Trouble> {
        let Some(text) = text else { return Ok(Some(None)) };
        Ok(self.questions.ask(&self.history.launcher, site, text, false)?.question().ok().map(Some))
    }

    pub(super) fn judge(
        &mut self,
        condition: &Question,
        cursor: &Cursor,
        may_run: bool,
    ) -> Verdict {
        let mut view = View { history: &mut self.history, cursor, may_run };
        match evaluate(condition, &mut view).and_then(|it| it.is_true(&mut view)) {
            Ok(true) => Verdict::Holds,
            Ok(false) => Verdict::Fails,
            Err(Unknown::Unassigned(_) | Unknown::Undefined(_)) => Verdict::Void,
            Err(Unknown::NeedsLaunch | Unknown::Failed(_)) => Verdict::Unknown,
        }
    }

    /// Shortens `stretch` by all that is known to have no hit.
    pub(super) fn scan_loaded(
        &mut self,
        errands: &[Errand],
        stretch: &mut Stretch,
    ) -> Result<Option<Hit>, Trouble> {
        let compares = errands.iter().any(|it| matches!(it, Errand::Watch { .. }));
        while let Some(edge) = stretch.edge() {
            self.history.launcher.heed()?;
            let length = self.history.length(edge.item);
            if let Some(length) = length.filter(|&it| edge.step >= it) {
                stretch.pass(edge.at(if stretch.is_backward { length } else { u64::MAX }));
                continue;
            }
            let Some(window) =
                self.history.loaded(edge.item, &stretch.needs(edge.step, compares, length))
            else {
                break;
            };
            let part = stretch.in_window(&window);
            match self.scan(errands, &window, part) {
                Ok(None) => stretch.pass_part(part),
                Ok(hit) => return Ok(hit),
                Err(Undecided) => break,
            }
        }
        Ok(None)
    }

    /// `part` lies within the window.
    fn scan(
        &mut self,
        errands: &[Errand],
        window: &Rc<Window>,
        part: Stretch,
    ) -> Result<Option<Hit>, Undecided> {
        let mut by_site = vec![Vec::new(); self.outline().sites.len()];
        let (mut best, steps) = (None, part.steps_of(window.item));
        let hit = |step, trap| Some(Hit { position: Position { item: window.item, step }, trap });
        for errand in errands {
            match *errand {
                Errand::Hit { site, ref condition, trap } => by_site[site].push((condition, trap)),
                Errand::Watch { address, bytes, trap } => {
                    let step =
                        self.scan_stores(address, bytes, window, &steps, part.is_backward)?;
                    best = part.nearer(best, step.and_then(|it| hit(it, trap)));
                }
                Errand::Print { .. } | Errand::Answer { .. } => {}
            }
        }
        // A cursor only goes forwards cheaply, so conditions are judged in that order either way.
        let is_certain = |step: &u64| by_site[window.site(*step)].iter().any(|it| it.0.is_none());
        let from = if part.is_backward { steps.clone().rfind(is_certain) } else { None };
        let mut cursor = None;
        for step in from.unwrap_or(*steps.start())..=*steps.end() {
            for &(condition, trap) in &by_site[window.site(step)] {
                let verdict = condition.as_deref().map_or(Verdict::Holds, |condition| {
                    let analysis = &self.history.launcher.analysis;
                    let cursor = cursor
                        .get_or_insert_with(|| Cursor::new(analysis.clone(), window.clone(), step));
                    cursor.go(step);
                    self.judge(condition, cursor, false)
                });
                match verdict {
                    Verdict::Holds if !part.is_backward => {
                        return Ok(part.nearer(best, hit(step, trap)));
                    }
                    Verdict::Holds => best = part.nearer(best, hit(step, trap)),
                    Verdict::Fails | Verdict::Void => {}
                    Verdict::Unknown => return Err(Undecided),
                }
            }
        }
        Ok(best)
    }

    fn scan_stores(
        &mut self,
        address: Address,
        bytes: u64,
        window: &Rc<Window>,
        steps: &RangeInclusive<u64>,
        is_backward: bool,
    ) -> Result<Option<u64>, Undecided> {
        let (analysis, program) =
            (self.history.launcher.analysis.clone(), &self.history.launcher.subject.program);
        let number = analysis.slots.number(address.object).ok_or(Undecided)?;
        let realm = program.realm(analysis.slots.objects[number].space);
        let start = window.bases[number][0].wrapping_add_signed(address.offset);
        let stores = window.accesses().filter(|it| {
            let overlaps =
                it.access.realm == realm && it.access.within(start, bytes).next().is_some();
            it.access.is_store && overlaps && it.step < window.last_step()
        });
        let (mut found, mut cursor) =
            (None, Cursor::new(analysis, window.clone(), window.first_step));
        let mut stores = Vec::from_iter(stores.map(|it| it.step));
        stores.dedup();
        for step in stores.into_iter().filter(|it| steps.contains(&(it + u64::from(!is_backward))))
        {
            let [before, after] = [step, step + 1].map(|step| {
                cursor.go(step);
                View { history: &mut self.history, cursor: &cursor, may_run: false }
                    .written(address, bytes)
                    .ok()
            });
            if before.ok_or(Undecided)? != after.ok_or(Undecided)? {
                found = Some(step + u64::from(!is_backward));
                if !is_backward {
                    break;
                }
            }
        }
        Ok(found)
    }

    /// Records a hit that a search has found, and looks whether it is there too.
    pub(super) fn confirm(
        &mut self,
        errands: &[Errand],
        hit: Hit,
        is_backward: bool,
    ) -> Result<Verdict, Trouble> {
        let Position { item, step } = hit.position;
        self.history.cover(item, step..=step, is_backward)?;
        for errand in errands {
            if let &Errand::Watch { address, bytes, trap } = errand
                && trap == hit.trap
            {
                let other = if is_backward { step + 1 } else { step.saturating_sub(1) };
                let [one, other] = [step, other].map(|step| {
                    self.try_at(hit.position.at(step), |own, cursor| {
                        Ok(View { history: &mut own.history, cursor, may_run: true }
                            .written(address, bytes)
                            .ok())
                    })
                });
                let (one, other) = (one?.flatten(), other?.flatten());
                self.history.launcher.heed()?;
                return Ok(if one.is_some() && one == other {
                    Verdict::Void
                } else {
                    Verdict::Holds
                });
            }
        }
        let verdict = self.try_at(hit.position, |own, cursor| {
            let judged = errands.iter().find_map(|errand| match errand {
                Errand::Hit { site, condition, trap }
                    if (*site, *trap) == (cursor.site(), hit.trap) =>
                {
                    Some(
                        condition
                            .as_deref()
                            .map_or(Verdict::Holds, |it| own.judge(it, cursor, true)),
                    )
                }
                _ => None,
            });
            Ok(judged)
        })?;
        Ok(verdict.flatten().unwrap_or(Verdict::Fails))
    }
}
