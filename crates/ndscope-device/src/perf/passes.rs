//! Spreads the events over as many launches as the hardware needs to count each of them whole.

use super::access::{Access, failed};
use super::events::{CONTEXT_SWITCHES, EVENTS, Event, PAGE_FAULTS, Source, TASK_CLOCK};
use super::linux::{self, Usage};
use super::{Counts, Gap};
use std::time::Instant;

/// Hardware events in a pass. Nearly every CPU has this many counters free.
const USUAL_WIDTH: usize = 4;

pub struct Passes {
    access: Access,
    /// Each with its outcome, once it has one.
    events: Vec<(&'static Event, Option<Result<u64, Gap>>)>,
    width: usize,
    times_ns: Vec<u64>,
}

/// The same figure from where it needs no permission.
fn substitute(event: &Event) -> Option<fn(&Usage) -> u64> {
    match event.source {
        TASK_CLOCK => Some(|it| it.cpu_ns),
        PAGE_FAULTS => Some(|it| it.page_faults),
        CONTEXT_SWITCHES => Some(|it| it.context_switches),
        _ => None,
    }
}

fn obstacle(access: &Access, event: &Event) -> Option<Gap> {
    access.check(event).err().filter(|_| substitute(event).is_none())
}

/// Every event, and why this machine cannot count it.
pub fn obstacles() -> Vec<(&'static Event, Option<Gap>)> {
    let access = Access::find();
    EVENTS.iter().map(|event| (event, obstacle(&access, event))).collect()
}

impl Passes {
    pub fn new(events: impl IntoIterator<Item = &'static Event>) -> Self {
        linux::allow_many_descriptors();
        let access = Access::find();
        let events = events.into_iter().map(|it| (it, obstacle(&access, it).map(Err))).collect();
        Self { access, events, width: USUAL_WIDTH, times_ns: Vec::new() }
    }

    /// The most that `events` can take, with those that are made again.
    pub fn most(events: usize) -> usize {
        1 + events + USUAL_WIDTH.ilog2() as usize
    }

    /// There is always one pass, for the time.
    pub fn is_done(&self) -> bool {
        !self.times_ns.is_empty() && self.events.iter().all(|(_, outcome)| outcome.is_some())
    }

    /// Counts around `launch`, which gives its time on the device.
    pub fn count<E>(&mut self, launch: impl FnOnce() -> Result<u64, E>) -> Result<(), E> {
        let pending = self.events.iter_mut().filter(|(_, outcome)| outcome.is_none());
        let (mut pass, software): (Vec<_>, Vec<_>) = pending.partition(|(it, _)| it.is_hardware());
        pass.truncate(self.width);
        let width = pass.len();
        pass.extend(software);

        let threads = linux::threads().map_err(failed);
        let open = |source| self.access.open(source, threads.as_ref().map_err(Gap::clone)?);
        let tallies = Vec::from_iter(pass.iter().map(|(event, _)| open(event.source)));
        let usage = || Usage::now(threads.as_deref().unwrap_or_default());
        let (started, before) = (Instant::now(), usage());
        let switched = linux::set_counting(true);
        let time_ns = launch();
        let switched = switched.and(linux::set_counting(false)).map_err(failed);
        let (usages, elapsed) = (before.zip(usage()), started.elapsed());
        self.times_ns.push(time_ns?);

        let mut is_crowded = false;
        for ((event, outcome), tally) in pass.iter_mut().zip(tallies) {
            let counted = match event.source {
                Source::Clock => Ok(elapsed.as_nanos() as u64),
                Source::Perf(..) => tally.and_then(|it| switched.clone().and(it.total())),
            };
            is_crowded |= event.is_hardware() && counted == Err(Gap::InUse);
            let used = usages.as_ref().zip(substitute(event));
            let used = used.map(|((before, after), of)| of(after).saturating_sub(of(before)));
            *outcome = Some(counted.or_else(|gap| used.ok_or(gap)));
        }
        if is_crowded && width > 1 {
            self.width = width / 2;
            pass[..width].iter_mut().for_each(|(_, outcome)| *outcome = None);
        }
        Ok(())
    }

    pub fn finish(self) -> Counts {
        let values = self.events.into_iter().filter_map(|(_, outcome)| outcome).collect();
        Counts { values, times_ns: self.times_ns, is_user_only: self.access.is_user_only }
    }
}
