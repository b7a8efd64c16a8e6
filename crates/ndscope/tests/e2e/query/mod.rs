//! `ndscope query`.

mod docs;
mod printing;
mod refusals;
mod tables;

use serde_json::Value;

use crate::fixtures::FIXTURES;
use crate::support::{Outcome, Sandbox, TRACE, program};

/// Names that a spreadsheet, SQL, a page or a terminal might take for more than text.
pub const ODD_NAMES: [&str; 7] = [
    "=1+1",
    "@SUM(A1)",
    "-2+3",
    "a,\"b\"\nc",
    "'); drop table kernels; --",
    "</script>\\é",
    "\x1b[2J\u{9b}\u{202e}",
];

pub fn with_odd_names() -> Sandbox {
    let sandbox = Sandbox::mock();
    sandbox
        .run(&[], &[&[program("export_names").as_str()], &ODD_NAMES[..]].concat())
        .expect_success();
    sandbox
}

/// Four OpenCL processes, one of which crashed while its threads were in calls.
pub fn opencl_fixture() -> String {
    format!("{FIXTURES}/format-1.0")
}

pub fn cuda_fixture() -> String {
    format!("{FIXTURES}/format-1.1")
}

/// The result's rows, each a list of its values.
#[track_caller]
pub fn rows(sandbox: &Sandbox, trace: &str, columns: &str, rest: &str) -> Value {
    let sql = format!("select json_array({columns}) as row {rest}");
    let result = sandbox.ndscope(&["query", trace, &sql, "--json"]).expect_success().json();
    let parse = |row: &Value| serde_json::from_str::<Value>(row["row"].as_str().unwrap()).unwrap();
    result.as_array().unwrap().iter().map(parse).collect()
}

#[track_caller]
fn on_fixture(arguments: &[&str]) -> Outcome {
    Sandbox::without_drivers().ndscope(&[&["query", &opencl_fixture()], arguments].concat())
}

#[test]
fn an_empty_result_comes_with_its_cause() {
    let sandbox = Sandbox::new();
    sandbox.run(&[], &[&program("stops_early"), "no-context"]);
    let cause = sandbox.summary().expect_finding("no-context");
    let outcome = sandbox.ndscope(&["query", TRACE, "select name from kernels", "--json"]);
    assert_eq!(outcome.stdout, "[]\n");
    outcome.expect_success().expect_stderr(cause.lines().next().unwrap());

    let outcome = on_fixture(&["select * from ranges"]);
    outcome.expect_success().expect_stderr("`ranges` is empty: the trace has no range");
}

#[test]
fn a_running_program_can_be_asked() {
    let sandbox = Sandbox::mock();
    let mut running = sandbox.start(&[], &[&program("stepped")]);
    running.send("7\n");
    running.wait_for_stdout("total 7.");
    let sql = "select count(duration_ns), ending from kernels join processes using (process)";
    let outcome = sandbox.ndscope(&["query", TRACE, sql, "--csv"]);
    assert!(outcome.stdout.ends_with("\n7,running\n"), "{outcome}");
    outcome.expect_success().expect_stderr("still running");
    running.finish().expect_success();
}
