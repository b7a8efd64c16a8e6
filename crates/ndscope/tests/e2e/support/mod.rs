//! What the tests share: building the C programs, running commands, and reading summaries.

mod contents;
mod cuda;
mod instrumented;
mod programs;
mod running;
mod sandbox;
mod sshd;
mod summary;

use std::io::Write;
use std::time::{Duration, Instant};

pub use contents::Contents;
pub use cuda::{Cuda, assembler, program_with_nvtx, real_cupti, with_mock_nvml};
pub use instrumented::columns;
pub use programs::{library, mpi_program, program, sanitized_program, site, system_loader};
pub use running::{Outcome, Running};
pub use sandbox::{NDSCOPE, Route, Sandbox, TRACE, pocl_driver};
pub use sshd::Sshd;
pub use summary::{Summary, assert_names_site, number, text};

/// Only a hang takes this long, however loaded the machine is.
const PATIENCE: Duration = Duration::from_secs(180);

/// Polls `attempt` until it gives a value, or `None` once patience has run out.
fn poll<T>(mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    let mut pause = Duration::from_millis(1);
    while start.elapsed() < PATIENCE {
        if let Some(value) = attempt() {
            return Some(value);
        }
        std::thread::sleep(pause);
        pause = (pause * 2).min(Duration::from_millis(20));
    }
    None
}

/// Waits until `condition` holds.
#[track_caller]
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let held = poll(|| condition().then_some(()));
    assert!(held.is_some(), "gave up waiting until {what}");
}

/// For tests of a time limit that the program must beat: `attempt` gets the limit in seconds, and
/// returns `None` to be run again with a longer one because the machine was too slow.
#[track_caller]
pub fn with_enough_time<T>(attempt: impl FnMut(u64) -> Option<T>) -> T {
    let result = [1, 4, 16, 64].into_iter().find_map(attempt);
    result.expect("the program never got ready within its time limit")
}

/// Says that the current test is skipped. Not `eprintln!`, which the harness hides on success.
pub fn skip(reason: &str) {
    let thread = std::thread::current();
    let test = thread.name().unwrap_or("a test");
    let line = format!("SKIPPED {test}: {reason}\n");
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}

/// Whether `tool` is on the search path. If not, the test is reported as skipped.
pub fn installed_or_skip(tool: &str) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&path).any(|folder| folder.join(tool).is_file());
    if !found {
        skip(&format!("{tool} is not installed"));
    }
    found
}
