//! Runs a group again to a point that one of its work-items is at, for what the windows lack there.

use super::Trouble;
use super::geometry::Position;
use super::history::History;
use super::outline::SiteId;
use super::recorder::{Order, Part, Peek, Recorded, Start};
use super::window::Window;
use std::rc::Rc;

/// For what a step reads, at the point where a group is gathered.
const GLIMPSE_WORDS: u64 = 256;
const KEPT_PEEKS: usize = 32;

/// A site and one of its visits.
pub type Point = (SiteId, u64);

/// What a peek was for.
#[derive(PartialEq)]
struct Peeked {
    group: u64,
    /// `None` for all of the group.
    item: Option<u64>,
    point: Point,
    peek: Peek,
}

#[derive(Default)]
pub struct Points {
    /// A group at one point, without those that do not come there.
    gathered: Option<(u64, Point, Vec<Rc<Window>>)>,
    peeked: Vec<(Peeked, Rc<[u32]>)>,
}

impl Points {
    pub fn windows(&self) -> impl Iterator<Item = &Rc<Window>> {
        self.gathered.iter().flat_map(|it| &it.2)
    }
}

impl History {
    /// Takes `from`'s work-item to a point, and with `is_for_all` its whole group. `None` if the run
    /// differs from the earlier ones, and so says nothing about them.
    fn consult(
        &mut self,
        from: Position,
        (site, visit): Point,
        is_for_all: bool,
        peek: Option<Peek>,
    ) -> Result<Option<Recorded>, Trouble> {
        let (words, epoch) = (if peek.is_some() { 0 } else { GLIMPSE_WORDS }, visit >> 32);
        let part = |item| match is_for_all || item == from.item {
            true => Some(Part::new(item, Start::Visit(site, visit), words)),
            false => (peek.is_some() && epoch != 0).then(|| Part::new(item, Start::Storing, 0)),
        };
        let parts = Vec::from_iter(self.geometry()?.members(from.item).filter_map(part));
        self.launcher.relax();
        loop {
            let (parts, steps) = (parts.clone(), from.step.saturating_mul(4));
            let (recorded, differing) = self.run(Order {
                parts,
                last_epoch: Some(epoch),
                peek,
                steps,
                ..Order::default()
            })?;
            match differing {
                Some(_) => return Ok(None),
                None if recorded.horizon < epoch => self.launcher.deepen(),
                None => {
                    self.remember(&recorded);
                    return Ok(Some(recorded));
                }
            }
        }
    }

    fn is_gathered(&self, item: u64, point: Point) -> bool {
        self.points.gathered.as_ref().is_some_and(|it| (it.0, it.1) == (self.group(item), point))
    }

    /// The step at which `item` comes to a point that `from` is at. The outer `None` is for a run
    /// that differed. With `is_for_all`, the rest of its group will be asked for too.
    pub fn step_at(
        &mut self,
        from: Position,
        item: u64,
        point: Point,
        is_for_all: bool,
    ) -> Result<Option<Option<u64>>, Trouble> {
        if let Some(window) = self.opening(item).and_then(|it| it.of(item)) {
            let step = window.step_of(point.0, point.1);
            if step.is_some() || window.is_last || window.last_epoch > point.1 >> 32 {
                return Ok(Some(step));
            }
        }
        if !self.is_gathered(item, point) {
            let Some(recorded) =
                self.consult(Position { item, ..from }, point, is_for_all, None)?
            else {
                return Ok(None);
            };
            let mut windows = Vec::from_iter(
                recorded.results.into_iter().filter_map(|it| it.window.map(Rc::new)),
            );
            if !is_for_all {
                return Ok(Some(windows.pop().map(|it| self.keep(it).first_step)));
            }
            self.points.gathered = Some((self.group(item), point, windows));
        }
        let mut windows = self.points.windows();
        Ok(Some(windows.find(|it| it.item == item).map(|it| it.first_step)))
    }

    /// The cells of a stretch of memory as a work-item comes to a point. `None` if the run differed.
    pub fn peek(
        &mut self,
        from: Position,
        point: Point,
        peek: Peek,
    ) -> Result<Option<Rc<[u32]>>, Trouble> {
        let is_for_all = self.is_gathered(from.item, point);
        let key = Peeked {
            group: self.group(from.item),
            item: (!is_for_all).then_some(from.item),
            point,
            peek,
        };
        if let Some((_, cells)) = self.points.peeked.iter().find(|it| it.0 == key) {
            return Ok(Some(cells.clone()));
        }
        let cells = self
            .consult(from, point, is_for_all, Some(peek))?
            .map(|it| Rc::<[u32]>::from(it.cells));
        self.points.peeked.extend(cells.clone().map(|it| (key, it)));
        self.points.peeked.drain(..self.points.peeked.len().saturating_sub(KEPT_PEEKS));
        Ok(cells)
    }
}
