//! Steps and continues, in both directions.

use super::Debugger;
use super::launch::Stand;
use crate::{Cause, Direction, Error, Halt, Motion};
use ndscope_kernel::debug::{Outline, Position, SiteId, Stretch, Trap, Trouble};
use std::rc::Rc;

type Arrival = (Position, Cause);

fn sites_where(outline: &Outline, test: impl Fn(SiteId) -> bool) -> Vec<SiteId> {
    (0..outline.sites.len()).filter(|&it| test(it)).collect()
}

fn starts_statement(outline: &Outline, site: SiteId) -> bool {
    outline.sites[site].statement == site
}

/// Whether a motion from these frames looks at a site. No function is ever entered twice, so `next`
/// passes over calls by keeping to the functions that are on the stack.
fn is_in_view(outline: &Outline, motion: Motion, frames: &[SiteId], site: SiteId) -> bool {
    let function = outline.sites[site].function;
    motion != Motion::Next || frames.iter().any(|&it| outline.sites[it].function == function)
}

fn other_lines(outline: &Outline, motion: Motion, frames: &[SiteId]) -> Vec<SiteId> {
    sites_where(outline, |it| {
        is_in_view(outline, motion, frames, it)
            && outline.line_key(it) != outline.line_key(frames[0])
    })
}

/// The work-item's steps beyond a position.
fn beyond(position: Position, is_backward: bool) -> Stretch {
    let (first, last) = (Position::start_of(position.item), Position::end_of(position.item));
    let mut stretch = Stretch { first, last, is_backward };
    stretch.pass(position);
    stretch
}

impl Debugger {
    pub fn resume(&mut self, motion: Motion, direction: Direction) -> Result<Halt, Error> {
        self.begin_request();
        let (stand, is_backward) = (
            self.launch.as_ref().and_then(|it| it.stand.clone()),
            direction == Direction::Backward,
        );
        let goes_on =
            matches!(motion, Motion::Continue | Motion::NextWorkItem | Motion::NextLaunch);
        let stand = match stand {
            Some(stand) => stand,
            None if goes_on && !is_backward && self.is_running() => {
                return self.proceed(Position::start_of(0));
            }
            None => return Err(Error::NotStopped),
        };
        if matches!(motion, Motion::Finish(frame) if frame + 1 >= stand.frames.len()) {
            return Err(Error::Request("the kernel has no caller to finish in".into()));
        } else if motion == Motion::NextLaunch && is_backward {
            return Err(Error::Request("earlier launches are gone; `run` starts again".into()));
        }
        self.values.clear();
        let arrival = match (goes_on, is_backward) {
            (true, false) => match self.end_of_watch(motion, &stand) {
                Ok(None) => return self.go_on(motion, stand.position),
                Ok(Some(arrival)) => Ok(arrival),
                Err(trouble) => Err(trouble),
            },
            (true, true) => self.go_back(motion, stand.position),
            (false, false) => self.step_forward(motion, &stand),
            (false, true) => self.step_backward(motion, &stand),
        };
        let halt = arrival
            .and_then(|(position, cause)| Ok(Halt::Stopped(self.arrive(position, cause)?.into())));
        Ok(halt.or_else(|it| self.after_interrupt(it))?)
    }

    fn outline(&mut self) -> Rc<Outline> {
        self.present().kernel.outline.clone()
    }

    /// A watchpoint on a work-item's own variables keeps `continue` within that work-item.
    fn own_watch(&self) -> Option<crate::BreakpointId> {
        let mut watches = self.points.iter().filter(|it| it.public.is_enabled);
        watches
            .find(|it| it.watch.as_ref().is_some_and(|it| it.item().is_some()))
            .map(|it| it.public.id)
    }

    fn end_of_watch(&mut self, motion: Motion, stand: &Stand) -> Result<Option<Arrival>, Trouble> {
        let Some(id) = self.own_watch().filter(|_| motion == Motion::Continue) else {
            return Ok(None);
        };
        let found = self.hunt(None, beyond(stand.position, false), false)?;
        if found.is_none() {
            self.points.retain(|it| it.public.id != id);
        }
        Ok(found.or(Some((Position::end_of(stand.position.item), Cause::OutOfScope(id)))))
    }

    fn go_on(&mut self, motion: Motion, position: Position) -> Result<Halt, Error> {
        let stops_at_entry = motion != Motion::Continue && self.has_nothing_to_stop_at();
        self.run.iter_mut().for_each(|it| it.stops_at_entry = stops_at_entry);
        if motion == Motion::Continue {
            return self.proceed(position.after());
        }
        let geometry = self.present().inspection.geometry()?;
        let next =
            (position.item + 1..geometry.items()).find(|&it| geometry.coordinates(it).is_some());
        match next.filter(|_| motion == Motion::NextWorkItem && self.pin.is_none()) {
            Some(item) => self.move_watches_to(item),
            None => self.leave_launch(),
        }
        self.proceed(Position::start_of(next.unwrap_or(0)))
    }

    fn go_back(&mut self, motion: Motion, position: Position) -> Result<Arrival, Trouble> {
        let start = Position::start_of(position.item);
        let mut stretch = beyond(position, true);
        if self.own_watch().is_none() && self.pin.is_none() {
            stretch = Stretch { first: Position::start_of(0), last: position, is_backward: true };
            stretch.pass(if motion == Motion::NextWorkItem { start } else { position });
        }
        Ok(self.hunt(None, stretch, false)?.unwrap_or((start, Cause::Start)))
    }

    fn step_forward(&mut self, motion: Motion, stand: &Stand) -> Result<Arrival, Trouble> {
        let (outline, mut position, mut frames) =
            (self.outline(), stand.position, stand.frames.clone());
        loop {
            let goal = match motion {
                Motion::Finish(frame) => vec![frames[frame + 1]],
                Motion::Statement => sites_where(&outline, |it| starts_statement(&outline, it)),
                _ => other_lines(&outline, motion, &frames),
            };
            position = match self.hunt(Some(&goal), beyond(position, false), false)? {
                Some((position, Cause::Arrived)) => position,
                other => return Ok(other.unwrap_or((Position::end_of(position.item), Cause::End))),
            };
            let inspection = &mut self.present().inspection;
            if matches!(motion, Motion::Finish(_)) {
                let result = inspection.result(position)?;
                return Ok((position, Cause::Returned(result.map(|it| self.show(it)))));
            }
            frames = inspection.here(position)?.frames;
            if starts_statement(&outline, frames[0]) {
                return Ok((position, Cause::Arrived));
            }
        }
    }

    fn step_backward(&mut self, motion: Motion, stand: &Stand) -> Result<Arrival, Trouble> {
        let outline = self.outline();
        let is_statement = |it| starts_statement(&outline, it);
        let target = match motion {
            Motion::Finish(frame) => {
                let call = outline.sites[stand.frames[frame + 1]].statement;
                self.nearest(vec![call], stand.position, true)?
            }
            Motion::Statement => {
                self.nearest(sites_where(&outline, is_statement), stand.position, true)?
            }
            _ => self.earlier_line(motion, stand)?,
        };
        let first = target.unwrap_or(Position::start_of(stand.position.item));
        let found =
            self.hunt(None, beyond(stand.position, true).within(first, stand.position), false)?;
        Ok(found.unwrap_or((first, if target.is_some() { Cause::Arrived } else { Cause::Start })))
    }

    /// The last step before this one at which the same motion, made forwards, would stop.
    fn earlier_line(&mut self, motion: Motion, stand: &Stand) -> Result<Option<Position>, Trouble> {
        let (outline, mut position, mut frames) =
            (self.outline(), stand.position, stand.frames.clone());
        let in_view = |frames: &[SiteId]| {
            sites_where(&outline, |it| is_in_view(&outline, motion, frames, it))
        };
        loop {
            let Some(last) = self.nearest(in_view(&frames), position, true)? else {
                return Ok(None);
            };
            frames = self.present().inspection.here(last)?.frames;
            position = match self.nearest(other_lines(&outline, motion, &frames), last, true)? {
                Some(other) => {
                    self.nearest(in_view(&frames), other, false)?.unwrap_or(last).min(last)
                }
                None => last.at(0),
            };
            frames = self.present().inspection.here(position)?.frames;
            if starts_statement(&outline, frames[0]) {
                return Ok(Some(position));
            }
        }
    }

    /// Breakpoints do not count.
    fn nearest(
        &mut self,
        sites: Vec<SiteId>,
        from: Position,
        is_backward: bool,
    ) -> Result<Option<Position>, Trouble> {
        let traps = [Trap::Arrival { sites, condition: None }];
        Ok(self.present().inspection.find(&traps, beyond(from, is_backward))?.map(|it| it.position))
    }
}
