//! Checks one capsule after another. What goes wrong with one costs no other its result.

use super::results::Results;
use crate::instrumenting::{Bench, explain};
use crate::replaying::Flags;
use crate::terminal;
use ndscope_analysis::check::Launch;
use ndscope_analysis::instrumented::Output;
use ndscope_capsule::{Capsule, Naming};
use ndscope_device::replay::Failure;
use ndscope_kernel::Error;
use ndscope_model::kernel::{Check, Checked};
use ndscope_model::text::counted;
use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

const QUIET_TIME: Duration = Duration::from_secs(5);

pub struct Checker<'a> {
    flags: &'a Flags,
    checks: Vec<Check>,
    pub results: &'a Results,
    /// Whether there is more than one launch to check.
    pub has_many: bool,
    /// By the device on which their capsules were captured.
    benches: HashMap<Option<String>, Bench<'a>>,
    /// Kernels for which nobody should wait a second time.
    hung: HashSet<String>,
    announced: HashSet<String>,
    last_news: Instant,
}

impl<'a> Checker<'a> {
    pub fn new(flags: &'a Flags, results: &'a Results) -> Self {
        let (checks, last_news) = (results.lock().checks.clone(), Instant::now());
        let (benches, hung, announced) = Default::default();
        Self { flags, checks, results, has_many: false, benches, hung, announced, last_news }
    }

    /// Says that `kernel` is next, if it is new or nothing has been said for a while.
    pub fn announce(&mut self, kernel: &str) {
        if self.announced.insert(kernel.to_owned()) {
            terminal::say(&format!("checking {kernel}"));
        } else if self.last_news.elapsed() > QUIET_TIME {
            let checked = self.results.lock().kernels.iter().map(|it| it.checked).sum();
            terminal::say(&format!("checking {kernel}, after {}", counted(checked, "launch")));
        } else {
            return;
        }
        self.last_news = Instant::now();
    }

    /// `path` is the capsule's, if it outlasts the command. Fails only on what would fail for every
    /// capsule.
    pub fn check(&mut self, capsule: &Capsule, path: Option<String>) -> anyhow::Result<()> {
        let kernel = &capsule.manifest.kernel;
        let number = capsule.manifest.captured.as_ref().map_or(1, |it| it.launch.max(1));
        let launch = Launch { kernel: kernel.clone(), launch: number, capsule: path };
        if self.hung.contains(kernel) {
            return Ok(());
        }
        let outcome = self.attempt(capsule);
        let mut report = self.results.lock();
        match outcome {
            Ok((device, checked, output)) => report.add(&launch, &device, checked, output),
            Err(error @ Error::NoLibclang(_)) => return Err(error.into()),
            Err(Error::Replay(no_device @ Failure::Unusable(_))) if self.benches.is_empty() => {
                return Err(no_device.into());
            }
            Err(Error::Unsupported(omission)) => report.refuse(&launch, omission),
            Err(error) => {
                let has_hung = matches!(error, Error::Replay(Failure::Hung { .. }));
                self.hung.extend(has_hung.then(|| kernel.clone()));
                report.skip(kernel, explain(&error, capsule));
            }
        }
        Ok(())
    }

    fn attempt(&mut self, capsule: &Capsule) -> Result<(String, Checked, Output), Error> {
        let captured = capsule.manifest.captured.as_ref().filter(|_| self.flags.device.is_none());
        let bench = match self.benches.entry(captured.map(|it| it.device.clone())) {
            Entry::Vacant(place) => place.insert(Bench::open(self.flags, capsule)?),
            Entry::Occupied(mut known) => {
                known.get_mut().switch(capsule)?;
                known.into_mut()
            }
        };
        // Launches of one program must agree on their places, or nothing would be folded.
        let is_shared = self.has_many && capsule.manifest.captured.is_some();
        let naming = if is_shared { Naming::Shared } else { Naming::Origins };
        let checked = bench
            .run(capsule, naming, |instrumenter, job| instrumenter.check(job, &self.checks))?;
        let output = match bench.output(capsule, !checked.findings.is_empty()) {
            // The findings matter more than what has become of the output.
            Err(_) if !checked.findings.is_empty() => Output::default(),
            output => output?,
        };
        Ok((bench.device().to_owned(), checked, output))
    }
}
