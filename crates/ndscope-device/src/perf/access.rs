//! What this process may count, and one event's counters over all its threads.

use super::Gap;
use super::events::{CONTEXT_SWITCHES, EVENTS, Event, MIGRATIONS, Source, TASK_CLOCK};
use super::linux::{self, Cores, Counter, SOFTWARE};
use std::io;

/// Above this, Debian's and Ubuntu's kernels let only root count.
const MOST_PARANOIA: i32 = 2;
/// The counters of two kinds of core do not start at the same moment, so their times may fall
/// short by one part in this many.
const HYBRID_SLACK: u64 = 1000;

pub struct Access {
    kinds_of_cores: Vec<Cores>,
    pub is_user_only: bool,
}

/// For each thread, a counter on each kind of core.
pub struct Tally(Vec<Vec<Counter>>);

fn is_refusal(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::PermissionDenied
}

pub fn failed(error: io::Error) -> Gap {
    Gap::Failed(error.to_string())
}

impl Access {
    pub fn find() -> Self {
        let mut access = Self { kinds_of_cores: linux::kinds_of_cores(), is_user_only: false };
        let trial = access.open(TASK_CLOCK, &[0]);
        access.is_user_only = matches!(trial, Err(Gap::Forbidden(_) | Gap::Blocked(_)));
        access
    }

    /// Why `perf_event` cannot count `event`, if so.
    pub fn check(&self, event: &Event) -> Result<(), Gap> {
        let is_unsupported =
            |it: &Event| matches!(self.open(it.source, &[0]), Err(Gap::Unsupported));
        if is_unsupported(event) && EVENTS.iter().filter(|it| it.is_hardware()).all(is_unsupported)
        {
            return Err(Gap::NoHardware);
        }
        self.open(event.source, &[0]).map(drop)
    }

    pub fn open(&self, source: Source, threads: &[i32]) -> Result<Tally, Gap> {
        let Source::Perf(kind, config) = source else { return Ok(Tally(Vec::new())) };
        let any = [Cores::default()];
        let kinds_of_cores = if kind == SOFTWARE { &any[..] } else { &self.kinds_of_cores };
        let mut tally = Vec::new();
        for &thread in threads {
            let open =
                |it: &Cores| Counter::open(kind, config | it.selector, thread, self.is_user_only);
            let counters = Vec::from_iter(kinds_of_cores.iter().map(open));
            let is_on_some = counters.iter().any(Result::is_ok);
            let named = counters.into_iter().zip(kinds_of_cores);
            match named.map(|(counter, cores)| counter.map_err(|it| (it, cores))).collect() {
                Ok(counters) => tally.push(counters),
                // The thread has ended.
                Err((error, _)) if error.raw_os_error() == Some(libc::ESRCH) => {}
                Err((error, cores)) => return Err(gap(error, is_on_some.then_some(cores))),
            }
        }
        // These happen only inside Linux, so they would open, and stay at 0.
        if self.is_user_only && [CONTEXT_SWITCHES, MIGRATIONS].contains(&source) {
            return Err(linux::paranoia().map_or(Gap::Blocked(None), Gap::UserOnly));
        }
        Ok(Tally(tally))
    }
}

/// `cores` are those that failed, if others did not.
fn gap(error: io::Error, cores: Option<&Cores>) -> Gap {
    match error.raw_os_error() {
        _ if is_refusal(&error) => match linux::paranoia() {
            Some(level) if level > MOST_PARANOIA => Gap::Forbidden(level),
            level => Gap::Blocked(level),
        },
        Some(libc::ENOENT | libc::EOPNOTSUPP | libc::ENODEV | libc::EINVAL) => {
            cores.map_or(Gap::Unsupported, |it| Gap::NotOnAllCores(it.name.clone()))
        }
        Some(libc::ENOSYS) => linux::paranoia().map_or(Gap::NoPerf, |it| Gap::Blocked(Some(it))),
        Some(libc::EBUSY) => Gap::InUse,
        _ => failed(error),
    }
}

impl Tally {
    /// A count that missed some of a thread's time is refused, not scaled up.
    pub fn total(&self) -> Result<u64, Gap> {
        let (mut value, mut enabled_ns, mut running_ns) = (0, 0, 0);
        for counters in &self.0 {
            let samples = counters.iter().map(Counter::read).collect::<Result<Vec<_>, _>>();
            let samples = samples.map_err(failed)?;
            let least_ns = samples.iter().map(|it| it.enabled_ns).min().unwrap_or(0);
            enabled_ns += least_ns - if samples.len() > 1 { least_ns / HYBRID_SLACK } else { 0 };
            running_ns += samples.iter().map(|it| it.running_ns).sum::<u64>();
            value += samples.iter().map(|it| it.value).sum::<u64>();
        }
        if running_ns < enabled_ns { Err(Gap::InUse) } else { Ok(value) }
    }
}
