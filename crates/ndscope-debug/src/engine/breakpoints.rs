//! The user's breakpoints, and where each lands in a kernel.

use super::Debugger;
use super::launch::Kernel;
use super::sources::Sources;
use crate::{Breakpoint, BreakpointId, Error, Location, Notice, Standing, Trigger, Wish};
use ndscope_kernel::debug::{Landing, SiteId, Watch};
use ndscope_model::kernel::Place;

pub struct Point {
    pub public: Breakpoint,
    pub watch: Option<Watch>,
    /// The launches since `run` in which it was looked for.
    pub launches: u64,
    /// Why its condition or its format does not fit the kernels with these identities.
    pub faults: Vec<(u64, Option<String>)>,
}

impl Kernel {
    /// `None` if it has no such file or function.
    pub fn landing(&self, sources: &Sources, location: &Location) -> Option<Landing> {
        let (wanted, line) = match location {
            Location::Function(name) => {
                let mut named = self.functions.iter().filter(|it| it.name == *name).peekable();
                named.peek()?;
                let sites = Vec::from_iter(named.filter_map(|it| it.first_site));
                return Some(if sites.is_empty() {
                    Landing::Unreached(name.clone())
                } else {
                    Landing::Sites(sites)
                });
            }
            Location::Line { file, line } => {
                (file.as_deref().unwrap_or(&self.functions[0].file), *line)
            }
        };
        let matching = sources.matching(wanted);
        let files =
            self.files.iter().filter(|it| matching.iter().any(|source| source.name == it.1));
        files
            .map(|it| self.outline.landing(&it.0, line))
            .min_by_key(|it| !matches!(it, Landing::Sites(_)))
    }

    pub fn sites(&self, sources: &Sources, wish: &Wish) -> Vec<SiteId> {
        let Trigger::At(location) = &wish.trigger else { return Vec::new() };
        if let Some(Landing::Sites(sites)) = self.landing(sources, location) {
            sites
        } else {
            Vec::new()
        }
    }

    pub fn has_code_for(&self, sources: &Sources, wish: &Wish) -> bool {
        !self.sites(sources, wish).is_empty()
    }
}

impl Debugger {
    pub fn add_breakpoint(&mut self, wish: Wish) -> Result<Breakpoint, Error> {
        self.begin_request();
        self.preview()?;
        let watch = match &wish.trigger {
            Trigger::At(Location::Line { line: 0, .. }) => {
                return Err(Error::Request("lines count from 1".into()));
            }
            Trigger::At(_) => None,
            Trigger::Change { .. } if wish.printed.is_some() => {
                return Err(Error::Request("a watchpoint cannot print".into()));
            }
            Trigger::Change { expression, frame } => {
                let (inspection, position) = self.stopped()?;
                Some(inspection.watch(position, *frame, expression)?)
            }
        };
        self.vet(&wish)?;
        self.last_point += 1;
        let standing = self.standing(&wish);
        let public = Breakpoint { id: self.last_point, wish, standing, is_enabled: true, hits: 0 };
        self.points.push(Point { public: public.clone(), watch, launches: 0, faults: Vec::new() });
        self.setting.launches.reconsider();
        Ok(public)
    }

    /// Fails if its expressions fit none of the kernels at hand in which it lands.
    fn vet(&mut self, wish: &Wish) -> Result<(), Error> {
        let mut verdict = Ok(());
        for launch in self.launch.iter_mut().chain(self.previews.iter_mut().flatten()) {
            let sites = match (&wish.trigger, &launch.stand) {
                (Trigger::Change { frame, .. }, Some(stand)) => {
                    Vec::from_iter(stand.frames.get(*frame).copied())
                }
                _ => launch.kernel.sites(&self.sources, wish),
            };
            if !sites.is_empty() {
                verdict = launch.vet(&sites, wish);
                if verdict.is_ok() {
                    break;
                }
            }
        }
        Ok(verdict?)
    }

    fn point(&mut self, id: BreakpointId) -> Result<&mut Point, Error> {
        let found = self.points.iter_mut().find(|it| it.public.id == id);
        found.ok_or_else(|| Error::Request(format!("there is no breakpoint {id}")))
    }

    pub fn delete_breakpoint(&mut self, id: BreakpointId) -> Result<(), Error> {
        self.point(id)?;
        self.points.retain(|it| it.public.id != id);
        Ok(())
    }

    pub fn enable_breakpoint(&mut self, id: BreakpointId, is_enabled: bool) -> Result<(), Error> {
        self.point(id)?.public.is_enabled = is_enabled;
        self.setting.launches.reconsider();
        Ok(())
    }

    pub fn set_condition(&mut self, id: BreakpointId, text: Option<String>) -> Result<(), Error> {
        self.begin_request();
        let wish = Wish { condition: text, ..self.point(id)?.public.wish.clone() };
        self.vet(&wish)?;
        let point = self.point(id)?;
        (point.public.wish, point.faults) = (wish, Vec::new());
        self.setting.launches.reconsider();
        Ok(())
    }

    pub fn breakpoints(&self) -> Vec<Breakpoint> {
        self.points.iter().map(|it| it.public.clone()).collect()
    }

    pub(super) fn move_watches_to(&mut self, item: u64) {
        self.points.iter_mut().filter_map(|it| it.watch.as_mut()).for_each(|it| it.follow(item));
    }

    fn standing(&self, wish: &Wish) -> Standing {
        let Trigger::At(location) = &wish.trigger else { return Standing::Watching };
        let present = self.launch.iter().map(|it| &it.kernel);
        let landed = present
            .chain(&self.kernels)
            .find_map(|it| Some((it, *it.sites(&self.sources, wish).first()?)));
        let Some((kernel, site)) = landed else {
            return self.why_idle(location, None).map_or(Standing::Pending, Standing::Idle);
        };
        let crate::Frame { function, place } = kernel.frame(site);
        let note = match *location {
            Location::Line { line, .. } if line > place.line => Some(format!(
                "no statement starts on line {line}, so it moved to line {}",
                place.line
            )),
            Location::Line { line, .. } if line < place.line => {
                Some(format!("line {line} has no code to run, so it moved to line {}", place.line))
            }
            _ => None,
        };
        Standing::Placed { file: place.file, line: place.line, function, note }
    }

    /// After another kernel has been seen.
    pub(super) fn restate(&mut self) {
        for at in 0..self.points.len() {
            let Breakpoint { wish, standing: old, .. } = &self.points[at].public;
            let places = self
                .kernels
                .iter()
                .filter_map(|it| Some(it.frame(*it.sites(&self.sources, wish).first()?).place));
            let is_at = |it: Place| matches!(old, Standing::Placed { file, line, note: None, .. } if (file, *line) == (&it.file, it.line));
            let (stays, new) = (places.into_iter().any(is_at), self.standing(wish));
            if !stays && new != *old && new != Standing::Pending {
                self.points[at].public.standing = new;
                (self.listener)(Notice::Breakpoint(self.points[at].public.clone()));
            }
        }
    }
}

impl super::launch::Launch {
    pub fn vet(
        &mut self,
        sites: &[SiteId],
        wish: &Wish,
    ) -> Result<(), ndscope_kernel::debug::Trouble> {
        // A watchpoint's condition is for later.
        if let (Trigger::Change { .. }, Some(text), &[site]) =
            (&wish.trigger, &wish.condition, sites)
            && self.inspection.is_early(site, text)?
        {
            return Ok(());
        }
        let texts = [(&wish.condition, false), (&wish.printed, true)];
        let mut texts =
            texts.into_iter().filter_map(|(text, is_print)| Some((text.as_ref()?, is_print)));
        texts
            .try_for_each(|(text, is_print)| self.inspection.check_condition(sites, text, is_print))
    }
}
