//! `run --on`: the recording is the host's, and all that is made from it is made here.

use super::presets::Elsewhere;
use super::{Arguments, check_report, destination, finish, open};
use crate::remote::host;
use crate::remote::line::Line;
use crate::remote::task::{Outcome, Task};
use crate::terminal::{self, COULD_NOT};
use anyhow::Context;
use ndscope_launch::Recorded;
use ndscope_trace::Trace;

pub fn execute(arguments: Arguments, mut line: Line, elsewhere: Elsewhere) -> anyhow::Result<u8> {
    check_report(&arguments)?;
    // What a preset may have changed.
    let Arguments { directory, timeout, counters, command, .. } = &arguments;
    let timeout = timeout.map(|ns| format!("{}ms", ns as f64 / 1e6).into());
    line.set("directory", Some("-C"), directory.clone().map(|it| Some(it.into())));
    line.set("timeout", Some("--timeout"), timeout.map(Some));
    line.set("counters", Some("--counters"), counters.then_some(None));
    line.set("command", None, command.iter().cloned().map(Some));

    let Elsewhere { host, environment } = elsewhere;
    let task = Task { line, environment, trace: Some(destination(&arguments)) };
    let Outcome { status: exit_code, trace } = task.perform(&host)?;
    let Some(folder) = trace else {
        // The host, or the task, has said why.
        let lacks_page = exit_code == 0 && arguments.report.is_some();
        lacks_page.then(|| terminal::say("no page was written: the trace had no room"));
        return Ok(if lacks_page { COULD_NOT } else { exit_code });
    };
    let run = Trace::open(&folder).map_err(Into::into).and_then(|mut trace| {
        trace.info.runs.pop().with_context(|| format!("{} has no manifest", folder.display()))
    });
    Ok(match run {
        Ok(run) => finish(
            &Recorded { folder, run, exit_code, uncounted: 0, stand_in: None },
            None,
            arguments,
        ),
        Err(error) => {
            let own_status = terminal::fail(error);
            if exit_code == 0 { own_status } else { exit_code }
        }
    })
}

/// On the host: adds to the trace what only that machine knows.
pub fn pack(recorded: &Recorded) -> u8 {
    let packed = open(recorded).map_err(|it| it.to_string()).and_then(|it| host::keep_symbols(&it));
    packed.unwrap_or_else(|why| terminal::say(&why));
    recorded.exit_code
}
