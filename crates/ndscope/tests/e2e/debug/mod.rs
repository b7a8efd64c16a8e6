//! `ndscope debug`, driven by scripts of commands.

mod console;
mod expressions;
mod programs;

use crate::support::{NDSCOPE, Outcome, Running, Sandbox};
use serde_json::{Value, json};

impl Sandbox {
    /// Starts `ndscope debug ARGUMENTS`, which waits for commands.
    pub fn start_debugging(&self, arguments: &[&str]) -> Running {
        Running::start(self.command(&[&[NDSCOPE, "debug"], arguments].concat()))
    }

    /// Runs `ndscope debug ARGUMENTS` on `script`, which has a command on each line. The arguments
    /// name capsules, or a program after `--`.
    #[track_caller]
    pub fn debug(&self, arguments: &[&str], script: &str) -> Outcome {
        self.write("script.gdb", script);
        let words = [&[NDSCOPE, "debug", "--batch", "-x", "script.gdb"], arguments].concat();
        self.native(&words)
    }

    /// Writes `source` as `k.cl`, and `k.json` as a capsule of its kernel `k`. `launch` holds the
    /// manifest's other keys: the sizes, `arguments` and `memory`.
    pub fn write_kernel(&self, source: &str, mut launch: Value) {
        launch["format"] = json!("1.0");
        launch["kernel"] = json!("k");
        launch["program"]["source"] = json!("k.cl");
        self.write("k.cl", source);
        self.write("k.json", &launch.to_string());
    }
}

impl Outcome {
    /// Each of `wanted` is part of stdout, after the one before it.
    #[track_caller]
    pub fn expect_in_order(self, wanted: &[&str]) -> Self {
        let mut rest = self.stdout.as_str();
        for part in wanted {
            let Some((_, after)) = rest.split_once(part) else {
                panic!("no {part:?} in its place in\n{self}");
            };
            rest = after;
        }
        self
    }
}
