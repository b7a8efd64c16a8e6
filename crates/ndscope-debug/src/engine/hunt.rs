//! Finds what stops first in a stretch of the present launch, and prints what comes before it.

use super::Debugger;
use super::launch::Launch;
use crate::{BreakpointId, Cause, Format, Notice, Trigger};
use ndscope_kernel::debug::{Hit, Position, Print, SiteId, Stretch, Trap, Trouble, Watch};
use ndscope_model::kernel::{Check, Place};

/// The enabled breakpoints that land in the present kernel.
#[derive(Default)]
struct Armed {
    traps: Vec<Trap>,
    prints: Vec<Print>,
    /// Of the traps, and of the prints.
    trap_ids: Vec<BreakpointId>,
    print_ids: Vec<BreakpointId>,
}

type Found = Option<(Position, Cause)>;

impl Debugger {
    pub(super) fn present(&mut self) -> &mut Launch {
        self.launch.as_mut().expect("motions are made in a launch")
    }

    /// Coming to one of `goal`'s sites is `Cause::Arrived`. With `must_run`, the launch runs even if
    /// nothing can stop it. A kernel that crashes is checked, so that it stops at the cause.
    pub(super) fn hunt(
        &mut self,
        goal: Option<&[SiteId]>,
        stretch: Stretch,
        must_run: bool,
    ) -> Result<Found, Trouble> {
        let is_due = self.present().findings.is_none();
        let mut due = if is_due { self.setting.checks.clone() } else { Vec::new() };
        loop {
            let checked = if due.is_empty() { Ok(()) } else { self.check(&due) };
            let crash = match checked.and_then(|()| self.hunt_once(goal, stretch, must_run)) {
                Err(crash) if crash.is_crash() => crash,
                outcome => return outcome,
            };
            due = self.present().inspection.checks().to_vec();
            if due.is_empty() {
                let crash = crate::Error::from(crash);
                self.warn(format!(
                    "{crash}, so its accesses are now checked, and bad ones are left out"
                ));
                due.push(Check::Bounds);
            } else if !self.present().inspection.try_lockstep() {
                return Err(crash);
            }
        }
    }

    fn check(&mut self, checks: &[Check]) -> Result<(), Trouble> {
        let name = self.present().kernel.functions[0].name.clone();
        (self.listener)(Notice::Progress(format!("checking {name}")));
        let checked = self.present().inspection.check(checks);
        // A launch that never ends must still let itself be stepped through.
        if matches!(checked, Err(Trouble::Interrupted { is_building: false })) {
            self.warn("the check was interrupted, so this launch has no findings");
            self.present().findings = Some(Vec::new());
        }
        let (checked, mut findings) = (checked?, Vec::new());
        for omission in checked.omissions {
            let place = omission.place.map(|it| format!(" at {}:{}", it.file, it.line));
            self.warn_once(format!(
                "{name} was not checked{}: {}",
                place.unwrap_or_default(),
                omission.reason
            ));
        }
        for mut finding in checked.findings {
            let launch = self.present();
            let position = launch.inspection.locate(&mut finding)?;
            let places =
                finding.related.iter_mut().map(|it| &mut it.place).chain([&mut finding.place]);
            places.for_each(|it: &mut Place| it.file = launch.kernel.source_name(&it.file));
            findings.push((position, finding));
        }
        findings.sort_by_key(|it| it.0);
        self.present().findings = Some(findings);
        Ok(())
    }

    fn arm(&mut self) -> Result<Armed, Trouble> {
        let (mut armed, launch) =
            (Armed::default(), self.launch.as_mut().expect("it is armed for a launch"));
        for point in self.points.iter_mut().filter(|it| it.public.is_enabled) {
            let (id, wish) = (point.public.id, &point.public.wish);
            let (sites, mut condition) =
                (launch.kernel.sites(&self.sources, wish), wish.condition.clone());
            if !sites.is_empty() && point.faults.iter().all(|it| it.0 != launch.kernel.identity) {
                let fault = match launch.vet(&sites, wish) {
                    Err(Trouble::Wrong(why)) => Some(why),
                    verdict => verdict.map(|()| None)?,
                };
                let outcome = if wish.printed.is_some() {
                    "prints nothing"
                } else {
                    "stops without its condition"
                };
                let name = &launch.kernel.functions[0].name;
                fault.iter().for_each(|why| {
                    (self.listener)(Notice::Warning(format!(
                        "breakpoint {id} {outcome} in {name}: {why}"
                    )))
                });
                // Code that is included twice has other types each time.
                let outline = launch.kernel.outline.clone();
                for own in sites
                    .chunk_by(|&a, &b| outline.sites[a].function == outline.sites[b].function)
                    .filter(|_| fault.is_none())
                {
                    if let Err(Trouble::Wrong(why)) = launch.vet(own, wish) {
                        let name = outline.function_name(outline.sites[own[0]].function);
                        (self.listener)(Notice::Warning(format!(
                            "breakpoint {id} does nothing in {name}: {why}"
                        )));
                    }
                }
                point.faults.push((launch.kernel.identity, fault));
            }
            let is_faulty =
                point.faults.iter().any(|it| it.0 == launch.kernel.identity && it.1.is_some());
            condition.take_if(|_| is_faulty);
            match (&point.watch, wish.printed.clone()) {
                (Some(watch), _) => armed.traps.push(Trap::Watch(watch.when(condition))),
                (_, printed) if sites.is_empty() || printed.is_some() && is_faulty => {}
                (_, Some(arguments)) => armed.prints.push(Print { sites, arguments, condition }),
                (_, None) => armed.traps.push(Trap::Arrival { sites, condition }),
            }
            armed.trap_ids.resize(armed.traps.len(), id);
            armed.print_ids.resize(armed.prints.len(), id);
        }
        Ok(armed)
    }

    /// The nearest finding. Several may share the present step.
    fn finding(&mut self, stretch: Stretch) -> Found {
        let Launch { findings, stand, .. } = self.present();
        let findings = findings.as_deref().unwrap_or_default();
        let shown = stand.as_ref().and_then(|stand| {
            let Cause::Finding(shown) = &stand.stop.cause else { return None };
            findings
                .iter()
                .position(|it| it.1 == **shown)
                .filter(|_| stand.position.after() == stretch.first)
        });
        let beside = shown.and_then(|at| findings.get(at + 1).filter(|it| it.0 == findings[at].0));
        let mut within =
            findings.iter().filter(|it| (stretch.first..=stretch.last).contains(&it.0));
        let nearest =
            if stretch.is_backward { within.next_back() } else { beside.or(within.next()) };
        nearest.map(|(position, finding)| (*position, Cause::Finding(finding.clone().into())))
    }

    fn hunt_once(
        &mut self,
        goal: Option<&[SiteId]>,
        whole: Stretch,
        must_run: bool,
    ) -> Result<Found, Trouble> {
        let (mut armed, finding) = (self.arm()?, self.finding(whole));
        let mut stretch = whole.up_to(finding.as_ref().map(|it| it.0));
        armed.traps.extend(goal.map(|it| Trap::Arrival { sites: it.to_vec(), condition: None }));
        let (mut position, mut causes) = (None, Vec::new());
        while causes.is_empty()
            && (must_run || !armed.traps.is_empty())
            && let Some(hit) = self.present().inspection.find(&armed.traps, stretch)?
        {
            causes = self.causes(&armed, hit, stretch)?;
            position = (!causes.is_empty()).then_some(hit.position);
            stretch.pass(hit.position);
        }
        if let Some((at, finding)) = finding.filter(|it| position.is_none_or(|hit| hit == it.0)) {
            causes.insert(0, finding);
            position = Some(at);
        }
        if !whole.is_backward && !armed.prints.is_empty() {
            self.print(&armed, whole.up_to(position))?;
        }
        self.points.retain(|it| !causes.contains(&Cause::OutOfScope(it.public.id)));
        let mut causes = causes.into_iter();
        let found = position.zip(causes.next());
        self.present().other_causes = causes.filter(|it| *it != Cause::Arrived).collect();
        Ok(found)
    }

    /// Of the first trap that springs at a step, and of all the others that spring there too.
    fn causes(
        &mut self,
        armed: &Armed,
        first: Hit,
        stretch: Stretch,
    ) -> Result<Vec<Cause>, Trouble> {
        let (here, mut causes) =
            (Stretch { first: first.position, last: first.position, ..stretch }, Vec::new());
        let mut next = Some(first);
        while let Some(hit) = next {
            let id = armed.trap_ids.get(hit.trap).copied();
            let cause = match (id, &armed.traps[hit.trap]) {
                (Some(id), Trap::Watch(watch)) => {
                    self.changed(id, watch, hit, stretch.is_backward)?
                }
                _ => Some(id.map_or(Cause::Arrived, Cause::Breakpoint)),
            };
            id.filter(|_| cause.is_some()).inspect(|&id| self.count_hits(id, 1));
            causes.extend(cause);
            let later = &armed.traps[hit.trap + 1..];
            next = if later.is_empty() {
                None
            } else {
                self.present().inspection.find(later, here)?
            };
            next.iter_mut().for_each(|it| it.trap += hit.trap + 1);
        }
        Ok(causes)
    }

    fn count_hits(&mut self, id: BreakpointId, hits: u64) {
        self.points
            .iter_mut()
            .filter(|it| it.public.id == id)
            .for_each(|it| it.public.hits += hits);
    }

    fn print(&mut self, armed: &Armed, stretch: Stretch) -> Result<(), Trouble> {
        let (listener, mut hits) = (self.listener.clone(), vec![0; armed.prints.len()]);
        let inspection = &mut self.present().inspection;
        let geometry = inspection.geometry()?;
        let outcome = inspection.print(&armed.prints, stretch, &mut |index, item, text| {
            hits[index] += 1;
            listener(Notice::Printed {
                work_item: geometry.coordinates(item).unwrap_or_default()[0],
                text,
            });
        });
        armed.print_ids.iter().zip(hits).for_each(|(&id, hits)| self.count_hits(id, hits));
        outcome
    }

    /// `None` if the watchpoint's condition does not hold.
    fn changed(
        &mut self,
        id: BreakpointId,
        watch: &Watch,
        hit: Hit,
        is_backward: bool,
    ) -> Result<Option<Cause>, Trouble> {
        let wish =
            self.points.iter().find(|it| it.public.id == id).map(|it| it.public.wish.clone());
        let Some(crate::Wish { trigger: Trigger::Change { expression, .. }, condition, .. }) = wish
        else {
            return Ok(None);
        };
        let (inspection, position) = (&mut self.present().inspection, hit.position);
        let earlier = position.at(if is_backward {
            position.step + 1
        } else {
            position.step.saturating_sub(1)
        });
        let old = inspection.watched(watch, earlier)?;
        let (old, new) = match (old, inspection.watched(watch, position)?) {
            (Some(old), Some(new)) => (old, new),
            (_, None) => return Ok(Some(Cause::OutOfScope(id))),
            (None, _) => return Ok(None),
        };
        // It may name the variables of a function further out.
        let mut frames = 0..inspection.here(position)?.frames.len();
        let verdict = condition.map(|it| format!("({it}) != 0")).map(|text| {
            frames.find_map(|frame| {
                match inspection.evaluate(position, frame, &text, Format::Natural) {
                    Err(Trouble::Wrong(_)) => None,
                    told => Some(told.map(|it| !it.text.starts_with('<') && it.text.contains('1'))),
                }
            })
        });
        let holds = verdict.flatten().transpose()?.unwrap_or(true);
        Ok(holds.then_some(Cause::Changed { id, expression, old, new }))
    }
}
