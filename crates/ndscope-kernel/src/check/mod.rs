//! Finds a kernel's faults on the device.
//!
//! A quick probe only notes that something is wrong. If so, a detailed one logs what and where.

mod bounds;
mod builtins;
mod checker;
mod extents;
mod findings;
mod lockstep;
mod log;
mod narrow;
mod shadow;
mod shadow_plan;
mod values;

use crate::Error;
use crate::analysis::jumps;
use crate::rewrite::Rewriter;
use crate::runner::Runner;
pub use checker::{Checker, Knowledge};
pub use log::{Fault, Log};
use ndscope_device::replay::Failure;
use ndscope_model::kernel::{Check, Checked, Omission};

/// A race that the quick probe saw may not show in every launch.
const ATTEMPTS: usize = 4;

pub fn check(runner: &mut Runner<'_, '_>, checks: &[Check]) -> Result<Checked, Error> {
    let needs_shadow = |it: &Check| matches!(it, Check::Races | Check::Uninitialized);
    match check_with(runner, checks) {
        Err(Error::Replay(Failure::Refused { error: None, why }))
            if checks.iter().any(needs_shadow) =>
        {
            let rest = Vec::from_iter(checks.iter().copied().filter(|it| !needs_shadow(it)));
            let mut checked = check_with(runner, &rest)?;
            let reason = format!("races and uninitialized reads were not looked for: {why}");
            checked.omissions.push(Omission { place: None, reason });
            Ok(checked)
        }
        result => result,
    }
}

fn check_with(runner: &mut Runner<'_, '_>, checks: &[Check]) -> Result<Checked, Error> {
    let (subject, program) = (runner.subject, &*runner.subject.program);
    let jumps = jumps(program);
    let known = Knowledge::new(subject, checks, &jumps);
    let rewrite = |is_detailed| {
        let mut rewriter = Rewriter::run(program, Checker::new(&known, is_detailed));
        match rewriter.mode.refusal.take() {
            Some(omission) => Err(Error::Unsupported(omission)),
            None => Ok((rewriter.assemble(rewriter.mode.frame()), rewriter)),
        }
    };

    let (probe, quick) = rewrite(false)?;
    let mut outcome = runner.run(&probe)?;
    if !Log::is_flagged(&outcome) {
        outcome = runner.confirm(&probe, outcome)?;
    }
    if !Log::is_flagged(&outcome) {
        return Ok(findings::checked(&quick, &Log::default(), &outcome));
    }
    let (mut probe, detailed) = rewrite(true)?;
    for _ in 0..ATTEMPTS {
        let outcome = runner.run(&probe)?;
        let mut log = Log::read(&outcome);
        if log.is_empty() {
            continue;
        }
        if let Some(given) = log.asking_for_lowest(detailed.mode.sites.len()) {
            probe.give(given);
            log.improve(Log::read(&runner.run(&probe)?));
        }
        return Ok(findings::checked(&detailed, &log, &outcome));
    }
    let mut checked = findings::checked(&quick, &Log::default(), &outcome);
    let reason = format!(
        "a fault showed in one launch, and not in {ATTEMPTS} more that would have placed it"
    );
    checked.omissions.push(Omission { place: None, reason });
    Ok(checked)
}
