//! All memory as one work-item sees it at one step.

use super::Trouble;
use super::cursor::Cursor;
use super::history::History;
use super::recorder::Peek;
use super::shared::Viewpoint;
use super::slots::Based;
use crate::expression::{Address, Bytes, Ids, Object, State, Unknown};
use crate::syntax::{Space, VariableId};
use ndscope_capsule::{Element, Passed, Source};
use ndscope_device::replay::{Failure, Stage};
use ndscope_model::capsule::{Storage, Type as Number};
use std::ops::Range;
use std::time::Duration;

/// One run fetches this much of shared memory that the windows do not tell.
const PAGE_BYTES: i64 = 64 << 10;
/// A pointer this far from an object is still shown by it.
const NEAR_BYTES: i64 = 4096;

pub const RUN_DIFFERED: &str =
    "unknown: it takes another run of the launch, and that took another course";

pub struct View<'a> {
    pub history: &'a mut History,
    pub cursor: &'a Cursor,
    /// Otherwise, what needs the device is `NeedsLaunch`.
    pub may_run: bool,
}

impl From<Trouble> for Unknown {
    fn from(trouble: Trouble) -> Self {
        match trouble {
            Trouble::Failed(error) => Self::Failed(error),
            Trouble::Wrong(why) => Self::Undefined(why),
            Trouble::Interrupted { .. } => Self::Failed(
                Failure::Hung { stage: Stage::Kernel, patience: Duration::ZERO }.into(),
            ),
        }
    }
}

impl View<'_> {
    /// False also while a helper that is called by its initialiser runs.
    fn is_declared(&self, id: VariableId) -> bool {
        let outline = &self.history.launcher.analysis.outline;
        let Some(Some(scoped)) = outline.scopes.get(id) else { return true };
        let is_its = |&site: &usize| outline.sites[site].function == scoped.function;
        let site = Some(self.cursor.site())
            .filter(is_its)
            .or_else(|| self.cursor.frames().into_iter().find(is_its));
        site.is_some_and(|it| outline.is_declared(id, it))
    }

    /// In its realm, and in its space.
    fn bases(&self, number: usize) -> Option<[u64; 2]> {
        match &self.history.launcher.analysis.slots.objects[number] {
            Based { object: Object::Variable(id), .. } if !self.is_declared(*id) => None,
            Based { slots: Some((slot, _)), .. } => self.cursor.number(*slot, 8).map(|it| [it; 2]),
            _ => self.cursor.window.bases.get(number).copied(),
        }
    }

    fn input(&self, argument: usize, offsets: Range<i64>) -> Result<Bytes, Unknown> {
        let (launcher, length) = (&self.history.launcher, (offsets.end - offsets.start) as usize);
        let Passed::Memory(view) = &launcher.subject.plan.arguments[argument] else {
            return Ok(vec![None; length]);
        };
        let block = &launcher.subject.plan.blocks[view.block];
        let [start, end] =
            [offsets.start, offsets.end].map(|it| view.range.start.wrapping_add_signed(it));
        let source = Source::open(&launcher.ticket.capsule, block, block.memory.before.as_ref());
        let bytes = source
            .and_then(|mut it| it.read_at(start..end, block.element.map_or(1, Element::bytes)));
        Ok(bytes
            .map_err(|it| Unknown::Failed(Failure::from(it).into()))?
            .into_iter()
            .map(Some)
            .collect())
    }

    /// Of shared memory, only what the group has written.
    pub fn written(&mut self, address: Address, length: u64) -> Result<Bytes, Unknown> {
        let mut bytes = vec![None; length as usize];
        self.update(address, &mut bytes).map(|()| bytes)
    }

    /// Brings the input up to this step.
    fn update(
        &mut self,
        Address { object, offset }: Address,
        bytes: &mut Bytes,
    ) -> Result<(), Unknown> {
        let (Cursor { step, epoch, window, .. }, launcher) = (self.cursor, &self.history.launcher);
        let number = launcher.analysis.slots.number(object).ok_or(Unknown::NeedsLaunch)?;
        let space = launcher.analysis.slots.objects[number].space;
        let (realm, is_local) = (launcher.subject.program.realm(space), space == Space::Local);
        if let Some(opening) =
            self.history.opening(window.item).filter(|it| it.last_epoch >= *epoch)
            && let Some(own) = opening.of(window.item).filter(|it| it.covers(&(*step..=*step)))
        {
            let from = Viewpoint { item: window.item, step: *step, epoch: *epoch };
            opening.shared().apply(
                from,
                realm,
                own.bases[number][0].wrapping_add_signed(offset),
                bytes,
            );
            return Ok(());
        }
        self.fetch(object, number, offset, bytes)?;
        let (start, length) =
            (window.bases[number][0].wrapping_add_signed(offset), bytes.len() as u64);
        let known = window.accesses().take_while(|it| it.step <= *step);
        for timed in known
            .filter(|it| it.epoch == *epoch && it.access.realm == realm && it.is_known_at(*step))
        {
            for (at, byte) in timed.access.within(start, length) {
                bytes[at] = Some(byte)
                    .filter(|_| timed.access.is_store || !is_local || bytes[at].is_some());
            }
        }
        Ok(())
    }

    /// By running the launch again.
    fn fetch(
        &mut self,
        object: Object,
        number: usize,
        offset: i64,
        bytes: &mut Bytes,
    ) -> Result<(), Unknown> {
        if !self.may_run {
            return Err(Unknown::NeedsLaunch);
        }
        let (position, site, end) =
            (self.cursor.position(), self.cursor.site(), offset + bytes.len() as i64);
        let own = position.item % self.history.geometry()?.group_items() + 1;
        for page in (offset.div_euclid(PAGE_BYTES) * PAGE_BYTES..end).step_by(PAGE_BYTES as usize) {
            let length = PAGE_BYTES.min(self.extent(object).end - page);
            let peek = Peek { object: number, offset: page, bytes: length as u64 };
            let cells = self.history.peek(position, (site, self.cursor.visit(site)), peek)?;
            let cells = cells.ok_or_else(|| Unknown::Undefined(RUN_DIFFERED.into()))?;
            for at in offset.max(page)..end.min(page + length) {
                let [early, late] = [at - page, at - page + length].map(|it| cells[it as usize]);
                let cell = if u64::from(late >> 8) == own { late } else { early };
                if cell != 0 {
                    bytes[(at - offset) as usize] = Some(cell as u8);
                }
            }
        }
        Ok(())
    }
}

impl State for View<'_> {
    fn ids(&self) -> Ids {
        self.history
            .launcher
            .geometry
            .and_then(|it| it.ids(self.cursor.window.item))
            .unwrap_or_default()
    }

    fn read(&mut self, address: Address, length: u64) -> Result<Bytes, Unknown> {
        let (extent, launcher) = (self.extent(address.object), &self.history.launcher);
        let end = address.offset.checked_add_unsigned(length).filter(|&it| it <= extent.end);
        let Some(end) = end.filter(|_| address.offset >= extent.start) else {
            return Err(Unknown::Undefined("it lies outside its object".into()));
        };
        let mut bytes = match address.object {
            Object::Variable(id) if !self.is_declared(id) => {
                return Ok(vec![None; length as usize]);
            }
            Object::Variable(id) => match launcher.analysis.slots.variables.get(id) {
                Some(&Some(slot)) => {
                    return Ok(self.cursor.image[(slot as i64 + address.offset) as usize..]
                        [..length as usize]
                        .to_vec());
                }
                _ => vec![None; length as usize],
            },
            Object::Argument(at) if launcher.analysis.sharing.written.contains(&at) => {
                self.input(at, address.offset..end)?
            }
            Object::Argument(at) => return self.input(at, address.offset..end),
        };
        self.update(address, &mut bytes)?;
        Ok(bytes)
    }

    fn extent(&self, object: Object) -> Range<i64> {
        let subject = &self.history.launcher.subject;
        match object {
            // One that only an expression reaches is left to the kernel.
            Object::Variable(id) => {
                0..subject.program.variables.get(id).map_or(i64::MAX, |it| it.ty.bytes as i64)
            }
            Object::Argument(at) => match &subject.plan.arguments[at] {
                Passed::Memory(view)
                    if subject.plan.blocks[view.block].memory.storage == Storage::Svm =>
                {
                    -(view.range.start as i64)
                        ..(subject.plan.blocks[view.block].bytes - view.range.start) as i64
                }
                Passed::Memory(view) => 0..(view.range.end - view.range.start) as i64,
                Passed::Local(bytes) => 0..*bytes as i64,
                Passed::Null | Passed::Bytes(_) | Passed::Sampler(_) => 0..0,
            },
        }
    }

    fn locate(&self, space: Space, bits: u64) -> Option<Address> {
        let objects = self.history.launcher.analysis.slots.objects.iter().enumerate();
        let candidates = objects
            .filter(|(_, it)| it.space == space || space == Space::Generic)
            .filter_map(|(number, it)| {
                let base = self.bases(number)?[usize::from(space != Space::Generic)];
                let (offset, extent) = (bits.wrapping_sub(base) as i64, self.extent(it.object));
                let distance = extent
                    .start
                    .saturating_sub(offset)
                    .max(offset.saturating_sub(extent.end - 1))
                    .max(0);
                // Only local and private memory may start at address 0.
                let is_null = bits == 0
                    && (offset != 0 || !matches!(it.space, Space::Local | Space::Private));
                let reach = if it.space == Space::Private { 1 } else { NEAR_BYTES };
                let is_near = !extent.is_empty() && !is_null && distance <= reach;
                is_near.then_some((
                    distance,
                    offset.unsigned_abs(),
                    Address { object: it.object, offset },
                ))
            });
        candidates.min_by_key(|it| (it.0, it.1)).map(|it| it.2)
    }

    fn bits(&self, address: Address) -> Option<u64> {
        let bases = self.bases(self.history.launcher.analysis.slots.number(address.object)?)?;
        Some(bases[1].wrapping_add_signed(address.offset))
    }

    fn calculate(
        &mut self,
        code: &str,
        operands: &[(Number, Vec<u8>)],
        result: Number,
    ) -> Result<Vec<u8>, Unknown> {
        let launcher = &self.history.launcher;
        let options = launcher
            .subject
            .program
            .units
            .first()
            .filter(|_| self.may_run)
            .ok_or(Unknown::NeedsLaunch)?;
        Ok(launcher.workshop.borrow_mut().calculate(
            &launcher.ticket,
            &options.options,
            code,
            operands,
            result,
        )?)
    }
}
