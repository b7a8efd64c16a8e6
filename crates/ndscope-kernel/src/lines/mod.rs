//! Profiles a kernel line by line.
//!
//! One probe counts exactly. A second samples addresses and branches for the model of a warp, and a
//! third reads the device's clock.

mod advice;
mod counters;
mod counting;
mod flow;
mod latency;
mod model;
mod roofline;
mod sampling;
mod tally;

use crate::analysis::{Meetings, Provenance, jumps};
use crate::rewrite::Rewriter;
use crate::runner::Runner;
use crate::{Error, Extras};
use counters::Counters;
use counting::Counting;
use flow::Flow;
use ndscope_device::replay::{Failure, Overrides};
use ndscope_model::kernel::{Clock, Lines, Omission};
use tally::Tally;

/// A kernel is timed several times if that takes no longer than this.
const TIMING_NS: u64 = 500_000_000;
const MOST_TIMINGS: u64 = 9;

pub fn lines(runner: &mut Runner<'_, '_>, extras: Extras) -> Result<Lines, Error> {
    let (subject, program) = (runner.subject, &*runner.subject.program);
    let (jumps, provenance) = (jumps(program), Provenance::new(program, &subject.plan));
    let counters = Counters::new(Meetings::new(program).are_uniform(program, &jumps));
    let plain_ns = time_plain(runner)?;

    let counting = Rewriter::run(program, Counting::new(counters));
    let probe = counting.assemble(counting.mode.counters.frame(subject));
    let outcome = runner.run(&probe)?;
    let outcome = runner.confirm(&probe, outcome)?;
    let flow = Flow::new(subject, &jumps, &counting.mode.totals(&outcome));
    let mut tally = Tally::new(program, &provenance, &flow);
    let (calls, unprinted) = counting.printing.calls(subject, &outcome);
    let mut lines = Lines {
        kernel: program.kernel().name.clone(),
        device: subject.target.device.name.clone(),
        work_items: subject.work_items(),
        plain_ns,
        printed: calls.iter().map(|it| it.printed()).collect(),
        unprinted,
        files: program.files.clone(),
        ..Lines::default()
    };

    if extras.model {
        match sampling::sample(runner, &provenance, &flow, &tally) {
            Ok(samples) => {
                lines.warp = Some(model::warp(subject));
                lines.findings = model::apply(&samples, &flow, &mut tally);
            }
            Err(error) => tally.omissions.push(left_out(
                runner,
                "lanes, sectors and banks were not modelled",
                &error,
            )?),
        }
    }
    if extras.latency {
        lines.clock = match latency::measure(runner, counters, &provenance, &flow, &mut tally) {
            Ok(clock) => clock,
            Err(error) => {
                Clock::Missing(left_out(runner, "the clock could not be read", &error)?.reason)
            }
        };
    }
    if extras.roofline {
        match roofline::place(runner, &provenance, &flow, &tally) {
            Ok(roofline) => lines.roofline = Some(roofline),
            Err(error) => tally.omissions.push(left_out(
                runner,
                "the device's peaks were not measured",
                &error,
            )?),
        }
    }

    // Last, so that the memory is left as the counting probe leaves it.
    let mut times = Vec::new();
    for _ in 0..timings(outcome.ns).max(u64::from(extras.model || extras.latency)) {
        times.push(runner.run(&probe)?.ns);
    }
    lines.counting_ns = median(times).unwrap_or(outcome.ns);
    (lines.lines, lines.omissions) = tally.finish();
    Ok(lines)
}

/// What goes wrong with a later probe must not cost the counts.
fn left_out(runner: &mut Runner<'_, '_>, what: &str, error: &Error) -> Result<Omission, Failure> {
    if !runner.job.replayer.is_alive() {
        runner.job.replayer.restart()?;
    }
    Ok(Omission { place: None, reason: format!("{what}: {error}") })
}

fn timings(once_ns: u64) -> u64 {
    (TIMING_NS / once_ns.max(1)).min(MOST_TIMINGS)
}

fn median(mut times: Vec<u64>) -> Option<u64> {
    times.sort_unstable();
    times.get(times.len() / 2).copied()
}

fn time_plain(runner: &mut Runner<'_, '_>) -> Result<u64, Failure> {
    let job = &mut *runner.job;
    let id = job.replayer.build(job.edits, job.build_patience)?.id;
    let mut once = || job.replayer.run(id, &Overrides::default(), 1, job.run_patience);
    let first = once()?.pop().unwrap_or_default();
    let mut times = Vec::new();
    for _ in 0..timings(first) {
        times.extend(once()?);
    }
    job.replayer.release(id);
    Ok(median(times).unwrap_or(first))
}
