//! `run` as one rank of a job: all write one trace, and one of them concludes it.

use super::{Arguments, conclude_alone};
use crate::terminal::{self, DONE};
use ndscope_launch::{Duty, Error, Recorded, Request, Seat, host_name};
use ndscope_model::text::{count, ranks, shell_word};
use ndscope_trace::Trace;
use std::time::Duration;

/// Time for rank 0 to say what is wrong for all, and for the launcher to end the others.
const PAUSE_BEFORE_REFUSAL: Duration = Duration::from_secs(1);

/// Points the request at this rank's own part of the trace. `None` outside a job.
pub fn take_seat(request: &mut Request) -> anyhow::Result<Option<Seat>> {
    let Some(rank) = Seat::wanted() else { return Ok(None) };
    match Seat::take(rank, &request.destination, &request.program) {
        Ok(seat) => {
            request.destination = seat.destination();
            Ok(Some(seat))
        }
        // The job must run all the same, and the recording knows what to do without room.
        Err(ref error @ Error::Unwritable { ref path, .. }) if error.is_lack_of_room() => {
            request.destination = Seat::destination_in(path, &rank);
            Ok(None)
        }
        Err(error) => {
            if rank.number != 0 {
                std::thread::sleep(PAUSE_BEFORE_REFUSAL);
            }
            Err(error.into())
        }
    }
}

pub fn conclude(seat: Seat, recorded: &Recorded, arguments: &Arguments) -> anyhow::Result<u8> {
    if recorded.stand_in.is_some() {
        drop(seat);
        return conclude_alone(recorded, arguments);
    }
    let Some(duty) = seat.leave(recorded.exit_code) else { return Ok(DONE) };
    duty.perform(|| {
        // Said first: a launcher that is ending the job may leave no time for more.
        if !duty.prints_summary || recorded.exit_code != 0 {
            terminal::say(&whereabouts(&duty, recorded));
        }
        let mut trace = Trace::open(&duty.trace)?;
        trace.assume(recorded.run.clone());
        crate::registers::after_run(&mut trace);
        // A part will be read elsewhere. Without this, it still has addresses.
        if duty.roll.is_partial() && !duty.roll.is_running {
            _ = trace.keep_symbols();
        }
        match duty.prints_summary || arguments.gate.is_set() || arguments.report.is_some() {
            true => super::conclude(trace, Some(&duty.trace), duty.prints_summary, arguments),
            false => Ok(DONE),
        }
    })
}

fn whereabouts(Duty { trace, roll, .. }: &Duty, recorded: &Recorded) -> String {
    let trace = shell_word(&trace.to_string_lossy());
    let event = match (&recorded.run.rank, recorded.exit_code) {
        (Some(rank), code @ 1..) => format!("rank {} ended with status {code}; ", rank.number),
        _ => String::new(),
    };
    if !roll.is_partial() {
        return format!("{event}for the whole job: ndscope summary {trace}");
    }
    let (held, host) = (ranks(roll.ranks.iter().copied()), host_name());
    let of = roll.of.map_or(String::new(), |of| format!(" of {}", count(of.into())));
    format!(
        "{event}{trace} on {host} holds {held}{of}; `ndscope merge` joins a job's folders, \
         and for this one alone: ndscope summary {trace}"
    )
}
