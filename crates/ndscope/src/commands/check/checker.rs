//! Checks one capsule after another. What goes wrong with one costs no other its result.

use crate::instrumenting::{Bench, explain};
use crate::replaying::Flags;
use ndscope_analysis::check::{Launch, Report};
use ndscope_analysis::instrumented::Output;
use ndscope_capsule::Capsule;
use ndscope_kernel::Error;
use ndscope_model::kernel::{Check, Checked};
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// What has been found so far.
#[derive(Default)]
pub struct Results(Mutex<Report>);

impl Results {
    pub fn lock(&self) -> MutexGuard<'_, Report> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Checker<'a> {
    flags: &'a Flags,
    checks: &'a [Check],
    results: &'a Results,
    /// By the device on which their capsules were captured.
    benches: HashMap<Option<String>, Bench<'a>>,
}

impl<'a> Checker<'a> {
    pub fn new(flags: &'a Flags, checks: &'a [Check], results: &'a Results) -> Self {
        Self { flags, checks, results, benches: HashMap::new() }
    }

    /// Fails only on what would fail for every capsule.
    pub fn check(&mut self, capsule: &Capsule, launch: &Launch) -> anyhow::Result<()> {
        let outcome = self.attempt(capsule);
        let mut report = self.results.lock();
        match outcome {
            Ok((device, checked, output)) => report.add(launch, &device, checked, output),
            Err(error @ Error::NoLibclang(_)) => return Err(error.into()),
            Err(Error::Unsupported(omission)) => report.refuse(launch, omission),
            Err(error) => report.skip(&launch.kernel, explain(&error, capsule)),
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
        let checked =
            bench.run(capsule, |instrumenter, job| instrumenter.check(job, self.checks))?;
        let output = match bench.output(capsule, !checked.findings.is_empty()) {
            // The findings matter more than what has become of the output.
            Err(_) if !checked.findings.is_empty() => Output::default(),
            output => output?,
        };
        Ok((bench.device().to_owned(), checked, output))
    }
}
