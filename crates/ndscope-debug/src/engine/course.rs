//! Goes from one launch to the next.

use super::Debugger;
use super::reasons::Lost;
use crate::launches::{Finish, Next, Offer};
use crate::{BreakpointId, Cause, Ending, Error, Halt, Notice, Standing};
use ndscope_device::replay::{Failure, Stage};
use ndscope_kernel::debug::{Position, Stretch, Trouble};
use std::collections::{BTreeSet, HashMap};

/// With no breakpoint at all, so many launches of each kernel are run to see if they hang or crash.
const WATCHED_LAUNCHES: u64 = 16;

/// After so many launches in a row that could not be debugged, a kernel is passed over.
const MOST_FAILURES: u64 = 64;

fn is_launchs_own(trouble: &Trouble) -> bool {
    use Failure::{Crashed, Hung, Mismatch, Refused, Unusable};
    matches!(
        trouble,
        Trouble::Failed(ndscope_kernel::Error::Replay(
            Refused { .. }
                | Mismatch(_)
                | Unusable(_)
                | Crashed { stage: Stage::Kernel, .. }
                | Hung { stage: Stage::Kernel, .. }
        ))
    )
}

/// From `run` to the end.
pub struct Run {
    /// The last breakpoint that there was at its start.
    pub last_point: BreakpointId,
    /// The next launch stops at its first statement.
    pub stops_at_entry: bool,
    /// By identity.
    offered: HashMap<u64, u64>,
    failures: HashMap<u64, u64>,
    /// The kernels that the program launches without the debugger.
    unwatched: BTreeSet<String>,
}

impl Debugger {
    /// From the first launch. With `at_entry`, or with a [pin](Self::pin) and no breakpoints, it
    /// stops at the first statement.
    pub fn run(&mut self, at_entry: bool) -> Result<Halt, Error> {
        self.begin_request();
        self.kill();
        // The user may have edited the source meanwhile.
        (self.previews, self.kernels, self.lost, self.sources) = Default::default();
        self.preview()?;
        for point in &mut self.points {
            (point.public.hits, point.launches, point.faults) = (0, 0, Vec::new());
        }
        self.setting.launches.start().map_err(Error::Failed)?;
        let stops_at_entry = at_entry || self.pin.is_some() && self.has_nothing_to_stop_at();
        self.run = Some(Run {
            last_point: self.last_point,
            stops_at_entry,
            offered: HashMap::new(),
            failures: HashMap::new(),
            unwatched: BTreeSet::new(),
        });
        self.proceed(Position::start_of(0))
    }

    /// Ends the program. Breakpoints stay.
    pub fn kill(&mut self) {
        self.leave_launch();
        if self.run.take().is_some() {
            self.setting.launches.end();
        }
    }

    pub(super) fn has_nothing_to_stop_at(&self) -> bool {
        self.setting.checks.is_empty() && !self.points.iter().any(|it| it.public.is_enabled)
    }

    pub(super) fn leave_launch(&mut self) {
        (self.launch, self.values) = (None, Vec::new());
        for mut point in Vec::from_iter(self.points.extract_if(.., |it| it.watch.is_some())) {
            self.warn(format!(
                "watchpoint {} has been deleted, since its launch has ended",
                point.public.id
            ));
            point.public.standing = Standing::Idle("its launch has ended".into());
            (self.listener)(Notice::Breakpoint(point.public));
        }
    }

    /// To the next stop, from this position of the present launch on, if there is one.
    pub(super) fn proceed(&mut self, mut from: Position) -> Result<Halt, Error> {
        loop {
            if let Some(launch) = &self.launch {
                let (name, is_in_program) =
                    (launch.kernel.functions[0].name.clone(), launch.is_temporary);
                let (identity, is_fresh) = (launch.kernel.identity, launch.stand.is_none());
                match self.go_through(from).or_else(|it| self.after_interrupt(it).map(Some)) {
                    Ok(Some(halt)) => return Ok(halt),
                    Ok(None) => self.leave_launch(),
                    Err(trouble) if is_fresh && !matches!(trouble, Trouble::Wrong(_)) => {
                        self.give_up(name, identity, is_in_program, trouble)?
                    }
                    Err(trouble) => return Err(trouble.into()),
                }
            }
            from = Position::start_of(0);
            match self.setting.launches.next(&self.setting.interrupt) {
                Ok(Next::Offer(offer)) => self.enter(*offer)?,
                Ok(Next::Missed { kernel, why }) => {
                    let lost = Lost { kernel, why: Some(why) };
                    let text = lost.explain();
                    self.lose(lost).then(|| self.warn(text));
                }
                Ok(Next::Interrupted) => {
                    self.point_to_unwatched(
                        "hangs, `break` in it, `run` again, and interrupt a `continue`",
                    );
                    return Ok(Halt::Paused);
                }
                Ok(Next::Ended(finish)) => return Ok(Halt::Ended(self.conclude(finish))),
                Err(why) => {
                    self.kill();
                    return Err(Error::Failed(why));
                }
            }
        }
    }

    fn enter(&mut self, offer: Offer) -> Result<(), Error> {
        let (name, identity, is_in_program) =
            (offer.capsule.manifest.kernel.clone(), offer.identity, offer.is_temporary);
        // An interrupt must not cost the launch, so it waits until the kernel has been parsed.
        let mut opened = self.open(offer.clone());
        if matches!(opened, Err(Trouble::Interrupted { .. })) {
            self.setting.interrupt.lower();
            opened = self.open(offer);
            self.setting.interrupt.raise();
        }
        match opened {
            Ok(launch) => self.launch = Some(launch),
            Err(trouble) => return self.give_up(name, identity, is_in_program, trouble),
        }
        self.run.iter_mut().for_each(|it| *it.offered.entry(identity).or_default() += 1);
        Ok(())
    }

    /// A program's other kernels can still be debugged. For a capsule it is an error.
    fn give_up(
        &mut self,
        name: String,
        identity: u64,
        is_in_program: bool,
        trouble: Trouble,
    ) -> Result<(), Error> {
        let failures = self.run.as_mut().map(|it| it.failures.entry(identity).or_default());
        // Its sizes or its input may be at fault, and the next launch's not.
        let count = failures.map_or(0, |count| {
            *count += 1;
            *count
        });
        if count >= MOST_FAILURES || !is_launchs_own(&trouble) {
            self.setting.launches.pass_over(identity);
        }
        let lost = Lost::of(name, trouble)?;
        let (text, is_binary) = (lost.explain(), lost.is_binary());
        self.leave_launch();
        let is_new = self.lose(lost);
        let is_explained_later = is_binary && !self.points.is_empty();
        match is_in_program {
            _ if is_explained_later => {}
            true => _ = is_new.then(|| self.warn(text)),
            false => return Err(Error::Failed(text)),
        }
        Ok(())
    }

    /// `None` if the rest of the present launch has no stop.
    fn go_through(&mut self, from: Position) -> Result<Option<Halt>, Trouble> {
        let (Some(launch), Some(run)) = (&self.launch, &self.run) else { return Ok(None) };
        let (identity, stops_at_entry) = (launch.kernel.identity, run.stops_at_entry);
        let is_watched = self.last_point == 0
            && launch.stand.is_none()
            && run.offered[&identity] <= WATCHED_LAUNCHES;
        let must_run = self.setting.checks.is_empty() && is_watched || launch.inspection.is_long();
        let lands = |it: &super::Point| {
            it.watch.is_some() || launch.kernel.has_code_for(&self.sources, &it.public.wish)
        };
        let is_wanted = !self.setting.checks.is_empty()
            || launch.findings.is_some()
            || self.points.iter().any(|it| it.public.is_enabled && lands(it));
        if !(stops_at_entry || must_run || is_wanted) {
            let name = launch.is_temporary.then(|| launch.kernel.functions[0].name.clone());
            self.run.iter_mut().for_each(|it| it.unwatched.extend(name.clone()));
            self.setting.launches.pass_over(identity);
            return Ok(None);
        }
        let whole =
            Stretch { first: from, last: Position::end_of(u32::MAX.into()), is_backward: false };
        let Some(mut stretch) = self.pinned_part(whole)? else { return Ok(None) };
        if stops_at_entry {
            stretch.last = stretch.first;
        }
        let goal =
            stops_at_entry.then(|| Vec::from_iter(0..self.present().kernel.outline.sites.len()));
        let found = self.hunt(goal.as_deref(), stretch, must_run && !stops_at_entry)?;
        self.count_launch();
        self.run.iter_mut().for_each(|it| _ = it.failures.remove(&identity));
        let Some((position, cause)) = found else { return Ok(None) };
        let stop = self.arrive(position, cause)?;
        self.run.iter_mut().for_each(|it| it.stops_at_entry = false);
        Ok(Some(Halt::Stopped(stop.into())))
    }

    fn count_launch(&mut self) {
        let Some(launch) = &self.launch else { return };
        for point in self.points.iter_mut().filter(|it| launch.stand.is_none() || it.launches == 0)
        {
            let lands = launch.kernel.has_code_for(&self.sources, &point.public.wish);
            point.launches += u64::from(point.public.is_enabled && lands);
        }
    }

    /// `None` if the launch does not have the pinned work-item.
    pub(super) fn pinned_part(&mut self, stretch: Stretch) -> Result<Option<Stretch>, Trouble> {
        let (Some(work_item), Some(launch)) = (self.pin, &mut self.launch) else {
            return Ok(Some(stretch));
        };
        let item = launch.inspection.geometry()?.item(work_item);
        Ok(item.map(|it| stretch.within(Position::start_of(it), Position::end_of(it))))
    }

    /// Stops where the kernel was at work.
    pub(super) fn after_interrupt(&mut self, trouble: Trouble) -> Result<Halt, Trouble> {
        let (Trouble::Interrupted { is_building }, Some(launch)) = (&trouble, &mut self.launch)
        else {
            return Err(trouble);
        };
        self.setting.interrupt.lower();
        let from = launch.stand.as_ref().map(|it| it.position);
        let busy = if *is_building {
            None
        } else {
            launch.inspection.busy_position(from.unwrap_or(Position::start_of(0)))?
        };
        match busy.or(from).or((!is_building).then_some(Position::start_of(0))) {
            Some(position) => Ok(Halt::Stopped(self.arrive(position, Cause::Interrupted)?.into())),
            None => Ok(Halt::Paused),
        }
    }

    fn point_to_unwatched(&self, advice: &str) {
        let names = Vec::from_iter(
            self.run.iter().flat_map(|it| &it.unwatched).take(8).map(String::as_str),
        );
        if !names.is_empty() {
            self.warn(format!(
                "launches of {} went by without the debugger\nif one of them {advice}",
                names.join(", ")
            ));
        }
    }

    fn conclude(&mut self, finish: Finish) -> Ending {
        // SIGILL to SIGSEGV, but for SIGKILL and SIGUSR1.
        if matches!(finish.status, Some(132..=136 | 139)) {
            self.point_to_unwatched("crashed the program, `debug --check` stops at the cause");
        }
        let unhit = self.points.iter().filter(|it| it.public.is_enabled && it.public.hits == 0);
        let unhit = unhit
            .filter_map(|it| Some((it.public.clone(), self.why_unhit(it, &finish)?)))
            .collect();
        finish.gaps.iter().for_each(|it| self.warn(it));
        if let Some([x, y, z]) = self.pin.filter(|_| {
            self.run.as_ref().is_some_and(|it| it.stops_at_entry && !it.offered.is_empty())
        }) {
            self.warn(format!("no launch has a work-item ({x}, {y}, {z})"));
        }
        self.kill();
        Ending { program: finish.ending, status: finish.status, silence: finish.silence, unhit }
    }
}
