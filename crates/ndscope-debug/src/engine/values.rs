//! Frames, variables and expressions at the present stop.

use super::Debugger;
use crate::{Error, Format, Frame, Shown, ValueId, WorkItem};
use ndscope_kernel::debug::{Inspection, Position, Told};
use std::ops::Range;

impl Debugger {
    /// It begins a request.
    pub(super) fn stopped(&mut self) -> Result<(&mut Inspection, Position), Error> {
        self.begin_request();
        let launch = self.launch.as_mut().ok_or(Error::NotStopped)?;
        Ok((&mut launch.inspection, launch.stand.as_ref().ok_or(Error::NotStopped)?.position))
    }

    pub(super) fn show(&mut self, told: Told) -> Shown {
        let Told { name, type_name, text, parts, expression, handle } = told;
        self.values.push(handle);
        Shown { name, type_name, text, parts, id: ValueId(self.values.len() as u32), expression }
    }

    fn show_all(&mut self, told: Vec<Told>) -> Vec<Shown> {
        told.into_iter().map(|it| self.show(it)).collect()
    }

    pub fn backtrace(&mut self) -> Result<Vec<Frame>, Error> {
        let launch = self.launch.as_ref().ok_or(Error::NotStopped)?;
        let frames = &launch.stand.as_ref().ok_or(Error::NotStopped)?.frames;
        Ok(frames.iter().map(|&it| launch.kernel.frame(it)).collect())
    }

    /// The innermost block's first.
    pub fn locals(&mut self, frame: usize, format: Format) -> Result<Vec<Shown>, Error> {
        let (inspection, position) = self.stopped()?;
        let told = inspection.variables(position, frame, false, format)?;
        Ok(self.show_all(told))
    }

    pub fn arguments(&mut self, frame: usize, format: Format) -> Result<Vec<Shown>, Error> {
        let (inspection, position) = self.stopped()?;
        let told = inspection.variables(position, frame, true, format)?;
        Ok(self.show_all(told))
    }

    /// `A@N` is the N elements from `A` on.
    pub fn evaluate(&mut self, frame: usize, text: &str, format: Format) -> Result<Shown, Error> {
        let (inspection, position) = self.stopped()?;
        let told = inspection.evaluate(position, frame, text, format)?;
        Ok(self.show(told))
    }

    /// Its text for each work-item of the group, or `None` for one that does not come to this point.
    pub fn evaluate_all(
        &mut self,
        frame: usize,
        text: &str,
        format: Format,
    ) -> Result<Vec<(WorkItem, Option<String>)>, Error> {
        let (inspection, position) = self.stopped()?;
        let (geometry, all) =
            (inspection.geometry()?, inspection.evaluate_all(position, frame, text, format)?);
        Ok(all
            .into_iter()
            .filter_map(|(item, text)| Some((geometry.coordinates(item)?[0], text)))
            .collect())
    }

    /// Members, lanes or elements. The range may reach past the last.
    pub fn parts(
        &mut self,
        id: ValueId,
        range: Range<u64>,
        format: Format,
    ) -> Result<Vec<Shown>, Error> {
        let handle = self.values.get((id.0 as usize).wrapping_sub(1)).cloned();
        let Some(handle) =
            handle.ok_or_else(|| Error::Request("that value is from an earlier stop".into()))?
        else {
            return Ok(Vec::new());
        };
        let told = self.stopped()?.0.parts(&handle, range, format)?;
        Ok(self.show_all(told))
    }

    /// The variables in view, for completion. It never runs anything.
    pub fn names(&self, frame: usize) -> Vec<String> {
        let names = self
            .launch
            .as_ref()
            .and_then(|it| Some(it.inspection.names(*it.stand.as_ref()?.frames.get(frame)?)));
        names.unwrap_or_default()
    }
}
