//! Reads finished commands' stamps from the driver into the trace.

use super::driver::Driver;
use super::watch::Command;
use crate::thread::Thread;
use ndscope_format::opencl::{constants as cl, number};
use ndscope_format::records::{NoTimes, Times};

/// Records those of `commands` that have finished, and drops the others from the list.
pub fn record_finished(thread: &Thread, commands: &mut Vec<Command>, in_order: bool) {
    // Usually all have finished, and then one question about the last tells.
    let all_ended = in_order
        && commands.len() > 1
        && commands.last().is_some_and(|last| status(thread, last) == cl::CL_COMPLETE);
    let mut outcomes = Vec::with_capacity(commands.len());
    let mut is_blocked = false;
    commands.retain(|command| {
        let quick = all_ended.then(|| times(thread, command).ok()).flatten();
        let outcome =
            quick.map(Ok).or_else(|| if is_blocked { None } else { outcome(thread, command) });
        let has_ended = outcome.is_some();
        is_blocked |= in_order && !has_ended;
        outcomes.extend(outcome);
        has_ended
    });

    let Some(newest) = commands.iter().map(|command| command.ticks).max() else { return };
    let mut writer = thread.writer();
    writer.advance_to(thread.process.file.clock.ticks().max(newest + 1));
    for outcome in &outcomes {
        match outcome {
            Ok(times) => writer.append(times),
            Err(no_times) => writer.append(no_times),
        }
    }
}

/// Negative for an error, whether the command's or the question's.
fn status(thread: &Thread, command: &Command) -> i32 {
    Driver { route: command.route, thread }.status(command.event)
}

/// `None` while the command has not ended.
fn outcome(thread: &Thread, command: &Command) -> Option<Result<Times, NoTimes>> {
    let no_times = |finished, error| NoTimes { command: command.id, finished, error };
    match status(thread, command) {
        1.. => None,
        cl::CL_COMPLETE => Some(times(thread, command).map_err(|error| no_times(true, error))),
        error => Some(Err(no_times(false, error))),
    }
}

#[inline]
fn times(thread: &Thread, command: &Command) -> Result<Times, i32> {
    let driver = Driver { route: command.route, thread };
    let stamps = driver.ask(number::clGetEventProfilingInfo, command.event);
    let queued: u64 = stamps.value(cl::CL_PROFILING_COMMAND_QUEUED)?;
    let submit: u64 = stamps.value(cl::CL_PROFILING_COMMAND_SUBMIT)?;
    let start: u64 = stamps.value(cl::CL_PROFILING_COMMAND_START)?;
    let end: u64 = stamps.value(cl::CL_PROFILING_COMMAND_END)?;
    Ok(Times {
        command: command.id,
        queued,
        submit: submit.wrapping_sub(queued) as i64,
        start: start.wrapping_sub(submit) as i64,
        end: end.wrapping_sub(start) as i64,
    })
}
