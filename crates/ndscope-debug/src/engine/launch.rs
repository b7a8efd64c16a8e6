//! Opens a launch, and stands at one of its steps.

use super::Debugger;
use super::reasons::Lost;
use crate::launches::Offer;
use crate::{Cause, Error, Frame, LaunchInfo, Notice, Stop, WorkItem};
use ndscope_capsule::Naming;
use ndscope_kernel::debug::{
    Defined, Inspection, News, Outline, Patience, Position, SiteId, Trouble, Workshop,
};
use ndscope_model::kernel::{Finding, Place};
use std::cell::RefCell;
use std::collections::HashSet;
use std::collections::hash_map::Entry;
use std::rc::Rc;

/// Distinct kernels that are parsed ahead of `run`.
const MOST_PREVIEWS: usize = 64;

/// What the launches of one kernel with one source share.
pub struct Kernel {
    pub identity: u64,
    pub outline: Rc<Outline>,
    /// Each file's name in the outline, and as a source.
    pub files: Vec<(String, String)>,
    /// The kernel first. Their files are named as sources.
    pub functions: Vec<Defined>,
}

impl Kernel {
    pub fn source_name(&self, file: &str) -> String {
        self.files.iter().find(|it| it.0 == file).map_or(file, |it| &it.1).to_owned()
    }

    pub fn frame(&self, site: SiteId) -> Frame {
        let (place, function) = (self.outline.place(site), self.outline.sites[site].function);
        let place = Place { file: self.source_name(&place.file), ..place };
        Frame { function: self.outline.function_name(function).into(), place }
    }
}

#[derive(Clone)]
pub struct Stand {
    pub position: Position,
    pub frames: Vec<SiteId>,
    pub stop: Stop,
}

pub struct Launch {
    pub inspection: Inspection,
    pub kernel: Rc<Kernel>,
    pub number: u64,
    pub is_temporary: bool,
    /// Zero until it is first stopped in.
    serial: u64,
    pub stand: Option<Stand>,
    /// For the stop that has just been found.
    pub other_causes: Vec<Cause>,
    /// In the order of their positions, once it has been checked.
    pub findings: Option<Vec<(Position, Finding)>>,
}

impl Launch {
    pub fn stand_at(&mut self, position: Position, cause: Cause) -> Result<Stand, Trouble> {
        let (geometry, position) = (self.inspection.geometry()?, self.inspection.clamp(position)?);
        let here = self.inspection.here(position)?;
        let [work_item, group, local_id] = geometry.coordinates(position.item).unwrap_or_default();
        let launch = LaunchInfo {
            kernel: self.kernel.functions[0].name.clone(),
            number: self.number,
            serial: self.serial,
            device: self.inspection.device(),
            global: geometry.global,
            local: geometry.local,
            offset: geometry.offset,
        };
        let frame = self.kernel.frame(here.frames[0]);
        let stop = Stop {
            cause,
            other_causes: std::mem::take(&mut self.other_causes),
            launch,
            work_item,
            group,
            local_id,
            frame,
            step: position.step,
            barriers: here.barriers,
        };
        Ok(Stand { position, frames: here.frames, stop })
    }

    /// Where another work-item stands while this one does.
    fn beside(&mut self, work_item: WorkItem) -> Result<(Stand, bool), Error> {
        let Stand { position, stop, .. } = self.stand.clone().ok_or(Error::NotStopped)?;
        let item = self.inspection.geometry()?.item(work_item).ok_or_else(|| {
            let LaunchInfo { global, offset, .. } = stop.launch;
            let ([x, y, z], [left, top, front]) = ([0, 1, 2].map(|it| offset[it] + global[it] - 1), offset);
            Error::Request(format!("this launch has no such work-item: its ids go from ({left}, {top}, {front}) to ({x}, {y}, {z})"))
        })?;
        let same = if item == position.item {
            Some(position)
        } else {
            self.inspection.counterpart(position, item)?
        };
        let there = if same.is_some() { same } else { self.inspection.nearest(position, item)? };
        Ok((
            self.stand_at(there.unwrap_or(Position::start_of(item)), Cause::Arrived)?,
            same.is_some(),
        ))
    }
}

impl Debugger {
    pub(super) fn open(&mut self, offer: Offer) -> Result<Launch, Trouble> {
        let Offer { capsule, identity, number, is_temporary } = offer;
        let setting = &self.setting;
        let workshop = match self
            .workshops
            .entry(capsule.manifest.captured.as_ref().map(|it| it.device.clone()))
        {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(place) => {
                let (listener, replayer) = (self.listener.clone(), (setting.open)(&capsule)?);
                let tell = Rc::new(move |news| match news {
                    News::Progress(text) => listener(Notice::Progress(text)),
                    News::Warning(text) => listener(Notice::Warning(text)),
                });
                let patience =
                    Patience { build: setting.build_patience, run: setting.run_patience };
                let workshop = Workshop::new(
                    replayer,
                    setting.edits.clone(),
                    patience,
                    setting.interrupt.clone(),
                    tell,
                );
                place.insert(Rc::new(RefCell::new(workshop))).clone()
            }
        };
        let naming = if is_temporary { Naming::Shared } else { Naming::Origins };
        let inspection = Inspection::open(workshop, capsule, naming)?;
        let kernel = self.kernel(identity, inspection.outline());
        Ok(Launch {
            inspection,
            kernel,
            number,
            is_temporary,
            serial: 0,
            stand: None,
            other_causes: Vec::new(),
            findings: None,
        })
    }

    /// A capsule's files may have been edited since it was last opened.
    fn kernel(&mut self, identity: u64, outline: &Rc<Outline>) -> Rc<Kernel> {
        let known = self.kernels.iter().position(|it| it.identity == identity);
        if let Some(kernel) =
            known.map(|at| &self.kernels[at]).filter(|it| it.outline.is_same(outline))
        {
            return kernel.clone();
        }
        let mut kernel = Kernel {
            identity,
            outline: outline.clone(),
            files: Vec::new(),
            functions: outline.functions(),
        };
        for file in outline.files() {
            let (name, has_changed) = self.sources.enter(file);
            if has_changed {
                self.warn_once(format!(
                    "{name} is no longer as it was captured; lines are those of the capsule"
                ));
            }
            kernel.files.push((file.name.clone(), name));
        }
        let names = Vec::from_iter(kernel.functions.iter().map(|it| kernel.source_name(&it.file)));
        kernel.functions.iter_mut().zip(names).for_each(|(it, name)| it.file = name);
        let kernel = Rc::new(kernel);
        match known {
            Some(at) => self.kernels[at] = kernel.clone(),
            None => self.kernels.push(kernel.clone()),
        }
        self.restate();
        kernel
    }

    /// Parses the kernels of the launches that are known ahead.
    pub(super) fn preview(&mut self) -> Result<(), Error> {
        if self.previews.is_some() {
            return Ok(());
        }
        let (mut offers, mut seen, mut previews) =
            (self.setting.launches.known(), HashSet::new(), Vec::new());
        let is_alone = offers.len() == 1;
        offers.retain(|it| it.number == 1 || seen.insert(it.capsule.manifest.kernel.clone()));
        for offer in offers.into_iter().take(MOST_PREVIEWS) {
            let kernel = offer.capsule.manifest.kernel.clone();
            match self.open(offer) {
                Ok(launch) => previews.push(launch),
                Err(trouble) => match Lost::of(kernel, trouble)? {
                    lost if is_alone && !lost.is_binary() => {
                        return Err(Error::Failed(lost.explain()));
                    }
                    lost => _ = self.lose(lost),
                },
            }
        }
        self.previews = Some(previews);
        Ok(())
    }

    pub(super) fn arrive(&mut self, position: Position, cause: Cause) -> Result<Stop, Trouble> {
        let launch = self.launch.as_mut().expect("a position is in the present launch");
        if launch.serial == 0 {
            self.launches_entered += 1;
            launch.serial = self.launches_entered;
        }
        let stand = launch.stand_at(position, cause)?;
        Ok(launch.stand.insert(stand).stop.clone())
    }

    /// Goes to another work-item of this launch, at the same point if it comes there. A pin follows.
    pub fn switch(&mut self, work_item: WorkItem) -> Result<Stop, Error> {
        self.begin_request();
        let launch = self.launch.as_mut().ok_or(Error::NotStopped)?;
        let frame = launch.stand.as_ref().map(|it| it.stop.frame.clone());
        let (stand, is_at_same_point) = launch.beside(work_item)?;
        let item = stand.position.item;
        let stop = launch.stand.insert(stand).stop.clone();
        self.move_watches_to(item);
        if !is_at_same_point {
            let since = match stop.step {
                _ if Some(&stop.frame) == frame.as_ref() => "at its last pass there",
                0 => "at its start",
                _ => "just after the last barrier",
            };
            let [x, y, z] = work_item;
            self.warn(format!(
                "work-item ({x}, {y}, {z}) does not come to that point, so it is shown {since}"
            ));
        }
        self.pin = self.pin.map(|_| work_item);
        Ok(stop)
    }

    /// Does `look` as if after a [switch](Self::switch), and then comes back. `look` must not move.
    pub fn visit<T>(
        &mut self,
        work_item: WorkItem,
        look: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        if self.stop().is_some_and(|it| it.work_item == work_item) {
            return look(self);
        }
        self.begin_request();
        let launch = self.launch.as_mut().ok_or(Error::NotStopped)?;
        let there = launch.beside(work_item)?.0;
        let (home, outcome) = (launch.stand.replace(there), look(self));
        self.launch.iter_mut().for_each(|it| it.stand = home.clone());
        outcome
    }

    /// The present work-group, with x first.
    pub fn work_items(&self) -> Vec<WorkItem> {
        let Some((launch, stand)) =
            self.launch.as_ref().and_then(|it| Some((it, it.stand.as_ref()?)))
        else {
            return Vec::new();
        };
        let Some(geometry) = launch.inspection.known_geometry() else { return Vec::new() };
        geometry
            .members(stand.position.item)
            .filter_map(|it| Some(geometry.coordinates(it)?[0]))
            .collect()
    }
}
