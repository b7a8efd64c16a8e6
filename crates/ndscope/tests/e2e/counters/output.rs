//! The page, alone and in a trace's report.

use super::{FIXTURES, spin};
use crate::support::Sandbox;

const TRACE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1.1");

#[test]
fn a_report_takes_what_counters_prints_and_refuses_other_files() {
    let sandbox = Sandbox::new();
    let words = ["counters", &spin(), "--metrics", "task-clock", "--json", "--html", "spin.html"];
    sandbox.write("spin.json", &sandbox.ndscope(&words).expect_success().stdout);
    assert!(sandbox.read("spin.html").contains("task-clock"));

    let made_up = format!("{FIXTURES}/made-up.json");
    let report = |more: &[&str]| {
        sandbox.ndscope(&[&["report", TRACE, "-o", "run.html", "--counters"], more].concat())
    };
    report(&[&spin()]).expect_code(2).expect_stderr("is not what `ndscope counters --json` prints");
    report(&["spin.json", "--counters", &made_up])
        .expect_success()
        .expect_stderr("holds kernel source");
    let page = sandbox.read("run.html");
    assert!(page.matches("class=\"profile counted\"").count() == 4 && page.contains("blockIdx"));
    report(&[&made_up, "--no-source"]).expect_success();
    let page = sandbox.read("run.html");
    assert!(page.contains("long_scoreboard") && !page.contains("blockIdx"));
}
