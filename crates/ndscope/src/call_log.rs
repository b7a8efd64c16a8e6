//! `run --log-calls`. It reads the trace as it grows, so the program is neither slowed by the
//! terminal nor finds the log in its own stderr.

use ndscope_model::text::{duration, printable};
use ndscope_trace::{CallLine, Follower};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

const PERIOD: Duration = Duration::from_millis(2);

/// Logs the calls in `folder` while `work` runs, and the last of them before it returns.
pub fn during<T>(folder: &Path, start_ns: u64, work: impl FnOnce() -> T) -> T {
    let (running, stopped) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let (mut follower, mut log) =
                (Follower::new(folder), BufWriter::new(std::io::stderr()));
            let mut is_last = false;
            while !is_last {
                is_last = stopped.recv_timeout(PERIOD) != Err(RecvTimeoutError::Timeout);
                // Whole lines, so that the program's own messages do not land inside one.
                follower
                    .poll(is_last, &mut |line| _ = log.write_all(show(&line, start_ns).as_bytes()));
                _ = log.flush();
            }
        });
        let result = work();
        drop(running);
        result
    })
}

fn show(line: &CallLine<'_>, run_start_ns: u64) -> String {
    let prefix = |pid: u32, thread: u32, start_ns: u64| {
        let who = if pid == thread { pid.to_string() } else { format!("{pid}/{thread}") };
        format!("{:10.6} [{who}]", start_ns.saturating_sub(run_start_ns) as f64 / 1e9)
    };
    let text = match line {
        CallLine::Returned { pid, call } => {
            let took = duration(call.end_ns - call.start_ns);
            format!(
                "{} {} <{took}>",
                prefix(*pid, call.thread, call.start_ns),
                call.details.describe()
            )
        }
        CallLine::Open { pid, thread, start_ns, described } => {
            format!("{} {described} <has not returned>", prefix(*pid, *thread, *start_ns))
        }
        CallLine::Failed(failure) => match failure.argument.zip(failure.reason.as_ref()) {
            Some((argument, reason)) => format!("{:10} {argument}: {reason}", ""),
            None => return String::new(),
        },
    };
    printable(&text) + "\n"
}
