//! `--on` and `fetch`, through a real sshd on loopback.

mod debugging;
mod faults;
mod fetch;
mod kernels;
mod login;
mod run;

use crate::support::{NDSCOPE, Outcome, Running, Sandbox, Sshd, TRACE};
use serde_json::{Value, json};
use std::fs;

/// Has the host use the binary that is being tested, where it lies. Copying it takes seconds.
const INSTALLED: &str = "NDSCOPE_HOST_COMMAND";

/// A host named `gpu`, and a user who has no OpenCL driver.
struct Pair {
    host: Sshd,
    user: Sandbox,
}

impl Pair {
    /// `None` if the test is skipped.
    fn new() -> Option<Self> {
        Self::with_host(Sandbox::new())
    }

    fn with_host(home: Sandbox) -> Option<Self> {
        let host = Sshd::start(home)?;
        // It also ends with the home folder, so that a failed test leaves no process.
        host.install("await", "until [ -f $1 ] || [ ! -f await ]; do sleep 0.02; done");
        let user = host.admit(Sandbox::without_drivers()).with_env(INSTALLED, NDSCOPE);
        Some(Self { host, user })
    }

    fn with_env(self, name: &str, value: &str) -> Self {
        Self { user: self.user.with_env(name, value), ..self }
    }

    /// `ndscope SUBCOMMAND --on gpu ARGUMENTS`.
    fn command(&self, words: &[&str]) -> std::process::Command {
        self.user.command(&[&[NDSCOPE, words[0], "--on", "gpu"], &words[1..]].concat())
    }

    #[track_caller]
    fn on(&self, words: &[&str]) -> Outcome {
        Running::start(self.command(words)).finish()
    }

    /// Records `program` on the host into [`TRACE`].
    fn start(&self, program: &[&str]) -> Running {
        self.user.start(&["--on", "gpu"], program)
    }

    #[track_caller]
    fn run(&self, program: &[&str]) -> Outcome {
        self.start(program).finish()
    }

    #[track_caller]
    fn shell(&self, line: &str) -> Outcome {
        self.user.native(&["sh", "-c", line])
    }

    fn has_trace(&self) -> bool {
        self.user.ndscope(&["summary", TRACE]).status.success()
    }

    /// The ids of the jobs on the host.
    fn jobs(&self) -> Vec<String> {
        let entries = fs::read_dir(self.host.home.path("cache/ndscope/jobs")).into_iter().flatten();
        entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect()
    }

    #[track_caller]
    fn assert_no_job(&self) {
        assert_eq!(self.jobs(), [""; 0]);
    }

    #[track_caller]
    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.user.path(name)).unwrap()
    }

    /// Writes the capsule `k.json`, whose kernel in `k.cl` doubles four numbers.
    fn write_capsule(&self) {
        self.user.write_kernel(KERNEL, launch());
    }
}

const KERNEL: &str =
    "kernel void k(global int *x) {\n  int i = get_global_id(0);\n  x[i] *= 2;\n}\n";

fn launch() -> Value {
    let range = |start, step| json!({"range": {"start": start, "step": step}});
    let x = json!({"count": 4, "before": range(1, 1), "after": range(2, 2)});
    json!({"global": [4], "arguments": [{"memory": "x"}], "memory": {"x": x}})
}

/// The `ndscope fetch` line of a message.
#[track_caller]
fn advised(outcome: &Outcome) -> &str {
    let line = outcome.stderr.lines().find(|it| it.contains("ndscope fetch gpu "));
    line.unwrap_or_else(|| panic!("no way to the results in {outcome}")).trim()
}
