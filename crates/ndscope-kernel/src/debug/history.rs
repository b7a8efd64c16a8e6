//! The windows that have been recorded, and the runs that get more. It notices when a run does not
//! take the course of those before it.

use super::Trouble;
use super::geometry::{Geometry, Position};
use super::launcher::Launcher;
use super::made::Made;
use super::points::Points;
use super::recorder::{self, Order, Part, Recorded, Start};
use super::shared::Shared;
use super::tracer::Task;
use super::window::Window;
use super::workshop::News;
use ndscope_model::text;
use rustc_hash::FxHashMap;
use std::cell::OnceCell;
use std::ops::RangeInclusive;
use std::rc::Rc;

/// For the work-item that is looked at. The others of its group share four times as many.
const WINDOW_WORDS: u64 = 1 << 19;
const MOST_WORDS: u64 = 1 << 26;
const KEPT_GROUPS: usize = 3;
const KEPT_WINDOWS: usize = 8;

/// One group, from its first step on, in one run.
pub struct Opening {
    group: u64,
    pub windows: Vec<Rc<Window>>,
    /// All that the group did before this epoch is here.
    pub last_epoch: u64,
    shared: OnceCell<Shared>,
}

impl Opening {
    pub fn of(&self, item: u64) -> Option<&Rc<Window>> {
        self.windows.binary_search_by_key(&item, |it| it.item).ok().map(|at| &self.windows[at])
    }

    pub fn shared(&self) -> &Shared {
        self.shared.get_or_init(|| Shared::new(&self.windows))
    }
}

pub struct History {
    pub launcher: Launcher,
    recorder: Option<Made>,
    /// The latest last, as are the windows.
    openings: Vec<Opening>,
    windows: Vec<Rc<Window>>,
    pub points: Points,
    /// By work-item: its furthest step that has been recorded, and the hash there.
    furthest: FxHashMap<u64, (u64, u64)>,
    lengths: FxHashMap<u64, u64>,
    window_words: u64,
    /// Of the last window that was filled.
    usual_steps: u64,
}

impl History {
    pub fn new(launcher: Launcher) -> Self {
        // Small windows let short kernels test what only long ones need.
        let words = std::env::var("NDSCOPE_WINDOW_WORDS").ok().and_then(|it| it.parse().ok());
        let window_words = words.unwrap_or(WINDOW_WORDS).clamp(8, MOST_WORDS / 8);
        let (recorder, openings, windows, points, furthest, lengths) = Default::default();
        Self {
            launcher,
            recorder,
            openings,
            windows,
            points,
            furthest,
            lengths,
            window_words,
            usual_steps: window_words / 4,
        }
    }

    /// After a change of the probes.
    pub fn start_again(&mut self) {
        self.recorder = None;
        self.forget(|_| true);
    }

    fn forget(&mut self, is_stale: impl Fn(u64) -> bool) {
        self.openings.retain(|it| !it.windows.iter().any(|it| is_stale(it.item)));
        self.windows.retain(|it| !is_stale(it.item));
        self.furthest.retain(|&item, _| !is_stale(item));
        self.lengths.retain(|&item, _| !is_stale(item));
        self.points = Points::default();
    }

    pub fn recorder(&mut self) -> Result<(&mut Launcher, &mut Made), Trouble> {
        let made = match self.recorder.take() {
            Some(made) => made,
            None => self.launcher.make(&self.launcher.subject.program, Task::Record)?,
        };
        Ok((&mut self.launcher, self.recorder.insert(made)))
    }

    pub fn geometry(&mut self) -> Result<Geometry, Trouble> {
        loop {
            if let Some(geometry) = self.launcher.geometry {
                return Ok(geometry);
            }
            let (launcher, made) = self.recorder()?;
            launcher.learn_geometry(made)?;
            // The checker's buffers depend on the groups' size.
            self.recorder = None;
        }
    }

    pub fn group(&self, item: u64) -> u64 {
        item / self.launcher.geometry.map_or(1, |it| it.group_items())
    }

    pub fn opening(&self, item: u64) -> Option<&Opening> {
        self.openings.iter().find(|it| it.group == self.group(item))
    }

    /// The number of a work-item's steps, if that is known.
    pub fn length(&self, item: u64) -> Option<u64> {
        let is_missing = self.launcher.geometry.is_some_and(|it| it.ids(item).is_none());
        if is_missing { Some(0) } else { self.lengths.get(&item).copied() }
    }

    pub fn loaded(&self, item: u64, steps: &RangeInclusive<u64>) -> Option<Rc<Window>> {
        let opening = self.opening(item).and_then(|it| it.of(item));
        let gathered = self.points.windows();
        let mut all = opening.into_iter().chain(self.windows.iter().rev()).chain(gathered);
        all.find(|it| it.item == item && it.covers(steps)).cloned()
    }

    /// A window with these steps, and more in the direction given. `None` if the work-item ends first.
    pub fn cover(
        &mut self,
        item: u64,
        steps: RangeInclusive<u64>,
        is_backward: bool,
    ) -> Result<Option<Rc<Window>>, Trouble> {
        let (mut words, mut is_first) = (self.window_words, true);
        let mut is_relaxed = false;
        loop {
            if let Some(window) = self.loaded(item, &steps) {
                return Ok(Some(window));
            }
            if self.length(item).is_some_and(|it| it <= *steps.end()) {
                return Ok(None);
            }
            if !std::mem::replace(&mut is_relaxed, true) {
                self.launcher.relax();
            }
            if self.opening(item).is_none() && !self.furthest.contains_key(&item)
                || *steps.end() == 0 && is_first
            {
                self.open(item)?;
                is_first = *steps.end() != 0;
                continue;
            }
            let usual = self.usual_steps;
            let margin = if !is_first {
                0
            } else if is_backward {
                usual * 3 / 4
            } else {
                usual / 8
            };
            let part = Part::new(item, Start::Step(steps.start().saturating_sub(margin)), words);
            let allowed = steps.end().saturating_add(words);
            let mut recorded =
                self.adopt(Order { parts: vec![part], steps: allowed, ..Order::default() })?;
            let result = recorded.results.remove(0);
            if let Some(window) = result.window {
                self.usual_steps =
                    if result.is_full { window.sites.len() as u64 } else { self.usual_steps };
                self.keep(window.into());
            }
            if self.loaded(item, &steps).is_some()
                || result.length.is_some_and(|it| it <= *steps.end())
            {
                continue;
            }
            match (result.is_full, std::mem::take(&mut is_first)) {
                (false, _) if recorded.stuck.is_some() => self.launcher.deepen(),
                (true, true) => {}
                (true, false) if words < MOST_WORDS => words *= 4,
                _ => {
                    return Err(Trouble::beyond(format!(
                        "one step may change {} at most",
                        text::bytes(MOST_WORDS * 2)
                    )));
                }
            }
        }
    }

    /// One run of so many groups, with a window from `position` on, and a limit soon after it.
    pub fn glance(&mut self, position: Position, groups: u64) -> Result<Recorded, Trouble> {
        self.launcher.relax();
        let parts = vec![Part::new(position.item, Start::Step(position.step), self.window_words)];
        let (steps, further_groups) = (position.step.saturating_mul(2), Some(groups - 1));
        let mut recorded =
            self.adopt(Order { parts, steps, further_groups, ..Order::default() })?;
        recorded.results[0].window.take().map(|it| self.keep(it.into()));
        Ok(recorded)
    }

    /// Records the group of `focus` from its start.
    pub fn open(&mut self, focus: u64) -> Result<(), Trouble> {
        let geometry = self.geometry()?;
        let share = (4 * self.window_words / geometry.group_items()).clamp(8, self.window_words);
        let words = |item| if item == focus { self.window_words } else { share };
        let parts = Vec::from_iter(
            geometry.members(focus).map(|it| Part::new(it, Start::Step(0), words(it))),
        );
        let mut recorded = self.adopt(Order { parts, ..Order::default() })?;
        let reach = |it: &recorder::Result| {
            it.window.as_ref().map_or(0, |it| if it.is_last { u64::MAX } else { it.last_epoch })
        };
        let (group, last_epoch) =
            (self.group(focus), recorded.results.iter().map(reach).min().unwrap_or(0));
        let windows =
            recorded.results.iter_mut().filter_map(|it| it.window.take().map(Rc::new)).collect();
        self.openings.retain(|it| it.group != group);
        self.openings.push(Opening { group, windows, last_epoch, shared: OnceCell::new() });
        self.openings.drain(..self.openings.len().saturating_sub(KEPT_GROUPS));
        Ok(())
    }

    /// Also gives a work-item whose course was not that of the earlier runs.
    pub fn run(&mut self, mut order: Order) -> Result<(Recorded, Option<u64>), Trouble> {
        for part in &mut order.parts {
            part.check = self.furthest.get(&part.item).map_or(0, |it| it.0);
            order.steps = order.steps.max(part.check.saturating_add(2));
        }
        let (launcher, made) = self.recorder()?;
        let recorded = recorder::record(launcher, made, &order)?;
        let differs = |it: &&recorder::Result| {
            let Some(&(step, hash)) = self.furthest.get(&it.item) else { return false };
            it.checked.is_some_and(|it| it != hash) || it.length.is_some_and(|it| it <= step)
        };
        let differing = recorded.results.iter().find(differs).map(|it| it.item);
        Ok((recorded, differing))
    }

    pub fn remember(&mut self, recorded: &Recorded) {
        for result in &recorded.results {
            self.lengths.extend(result.length.map(|it| (result.item, it)));
            if let Some(reached) =
                result.window.as_ref().map(Window::last_step).zip(result.last_hash)
            {
                self.furthest
                    .entry(result.item)
                    .and_modify(|it| *it = reached.max(*it))
                    .or_insert(reached);
            }
        }
    }

    /// If the run differs from the earlier ones, it takes their place, and the user is told.
    fn adopt(&mut self, order: Order) -> Result<Recorded, Trouble> {
        let (geometry, (recorded, differing)) = (self.geometry()?, self.run(order)?);
        if let Some(item) = differing {
            let [x, y, z] = geometry.ids(item).unwrap_or_default().global;
            self.launcher.tell(News::Warning(format!(
                "the launch had to be run again, and work-item ({x}, {y}, {z}) did not do the same as before: \
                 it depends on a race, on the order of atomics or on a value that was never set\n\
                 from here on, all that is shown of its work-group comes from the new run"
            )));
            self.forget(|it| it / geometry.group_items() == item / geometry.group_items());
        }
        self.remember(&recorded);
        Ok(recorded)
    }

    /// The first or the last of a work-item's `steps` at a marked site.
    pub fn seek(
        &mut self,
        item: u64,
        steps: RangeInclusive<u64>,
        marks: &[usize],
        is_backward: bool,
    ) -> Result<Option<u64>, Trouble> {
        let (from, to) = steps.into_inner();
        let part = Part { seek: from..to.saturating_add(1), ..Part::new(item, Start::Never, 0) };
        let allowed = if to == u64::MAX { from } else { to }.saturating_mul(2);
        loop {
            let (parts, marks) = (vec![part.clone()], marks.to_vec());
            let recorded = self.adopt(Order {
                parts,
                marks,
                is_backward,
                steps: allowed,
                ..Order::default()
            })?;
            let result = &recorded.results[0];
            if result.found.is_some()
                || result.length.is_some()
                || recorded.stuck.is_none()
                || to != u64::MAX
            {
                return Ok(result.found);
            }
            self.launcher.deepen();
        }
    }

    pub fn keep(&mut self, window: Rc<Window>) -> Rc<Window> {
        self.windows.drain(..self.windows.len().saturating_sub(KEPT_WINDOWS));
        self.windows.push(window.clone());
        window
    }
}
