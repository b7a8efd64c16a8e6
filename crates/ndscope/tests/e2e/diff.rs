//! `diff`. How it copes with noise is measured by `bench/alarms.py`, so these tests use changes
//! that no load on the machine can hide, or traces that were recorded before.

use std::fs;

use serde_json::{Value, json};

use crate::fixtures::FIXTURES;
use crate::support::{Outcome, Sandbox, Summary, TRACE, program};

/// Records the program as `name`.
fn record(sandbox: &Sandbox, name: &str, command: &[&str]) {
    sandbox.run(&[], command);
    fs::rename(sandbox.path(TRACE), sandbox.path(name)).unwrap();
}

fn adjustable(runs: [&[&str]; 2]) -> Sandbox {
    let (sandbox, program) = (Sandbox::new(), program("adjustable"));
    for (name, arguments) in ["a", "b"].into_iter().zip(runs) {
        record(&sandbox, name, &[&[program.as_str()], arguments].concat());
    }
    sandbox
}

fn gate(sandbox: &Sandbox, traces: [&str; 2], percent: &str) -> Outcome {
    sandbox.ndscope(&["diff", traces[0], traces[1], "--json", "--fail-above", percent])
}

fn kernel(outcome: &Outcome, name: &str) -> Value {
    Summary::new(outcome.json()).kernel(name).clone()
}

#[test]
fn a_slower_kernel_fails_the_gate_and_a_faster_one_does_not() {
    let sandbox = adjustable([&["20", "40"], &["400", "40"]]);
    let slower =
        gate(&sandbox, ["a", "b"], "200%").expect_code(1).expect_stderr("slower: adjusted");
    let row = kernel(&slower, "adjusted");
    assert_eq!(row["verdict"], "slower");
    assert_eq!(row["total_ns"]["after"], sandbox.summary_of("b").kernel("adjusted")["total_ns"]);
    assert_eq!(slower.json()["failed"][0], "adjusted");

    let faster = gate(&sandbox, ["b", "a"], "1000").expect_success();
    assert_eq!(kernel(&faster, "adjusted")["verdict"], "faster");
    let text = sandbox.ndscope(&["diff", "a", "b"]).expect_success().stdout;
    assert!(text.starts_with("adjusted got slower ("), "{text}");
    assert!(
        text.contains("clEnqueueReadBuffer") && text.contains("waits for the device"),
        "{text}"
    );
}

#[test]
fn a_trace_equals_itself() {
    for name in ["format-1.0", "format-1.1", "format-1.2"] {
        let trace = format!("{FIXTURES}/{name}");
        let diff = Summary::new(gate(&Sandbox::without_drivers(), [&trace, &trace], "0").json());
        assert_eq!(diff.json["failed"], json!([]));
        for table in ["kernels", "transfers", "calls"] {
            let verdicts = diff.column(table, "verdict");
            assert!(verdicts.contains(&"noise"), "{diff}");
            assert!(verdicts.iter().all(|it| ["noise", "untimed"].contains(it)), "{diff}");
        }
    }
}

/// `bench/alarms.py --keep` recorded these on an H200.
#[test]
fn on_a_gpu_thirty_percent_is_caught_and_an_identical_run_passes() {
    let traces = ["usual", "again", "slower"].map(|name| format!("{FIXTURES}/diff/{name}"));
    let sandbox = Sandbox::without_drivers();
    gate(&sandbox, [&traces[0], &traces[1]], "1").expect_success();
    let slower = gate(&sandbox, [&traces[0], &traces[2]], "10").expect_code(1);
    let change = kernel(&slower, "adjusted")["change_percent"].as_f64().unwrap();
    assert!((25.0..35.0).contains(&change), "{slower}");
    assert_eq!(kernel(&slower, "steady")["verdict"], "noise");
    gate(&sandbox, [&traces[0], &traces[2]], "35").expect_success();
}

#[test]
fn more_launches_and_a_renamed_kernel_count_too() {
    let sandbox = adjustable([&["20", "8"], &["20", "160", "renamed"]]);
    let diff = gate(&sandbox, ["a", "b"], "100").expect_code(1);
    assert_eq!(kernel(&diff, "steady")["count"], json!({"before": 8, "after": 160}));
    assert_eq!(kernel(&diff, "adjusted")["verdict"], "gone");
    assert_eq!(kernel(&diff, "renamed")["verdict"], "new");
    assert_eq!(diff.json()["failed"], json!(["steady", "all kernels", "all commands"]));
}

#[test]
fn calls_are_gated_on_request() {
    let (sandbox, flaws) = (Sandbox::new(), program("flaws"));
    record(&sandbox, "a", &[&flaws, "tiny-launches", "fixed"]);
    record(&sandbox, "b", &[&flaws, "tiny-launches", "flawed"]);
    let diff = sandbox.ndscope(&["diff", "a", "b", "--fail-above", "100", "--gate", "calls"]);
    diff.expect_code(1).expect_stderr("clEnqueueNDRangeKernel");
}

#[test]
fn a_gate_that_cannot_judge_says_why() {
    let sandbox = Sandbox::new();
    record(&sandbox, "a", &[&program("adjustable"), "20", "4"]);
    record(&sandbox, "empty", &["true"]);
    for traces in [["a", "empty"], ["empty", "a"]] {
        gate(&sandbox, traces, "10").expect_code(2).expect_stderr("no kernels were recorded");
        let text = sandbox.ndscope(&["diff", traces[0], traces[1]]).expect_success().stdout;
        assert!(text.contains("no kernels were recorded"), "{text}");
    }
    sandbox.run(&["--duration", "1000"], &[&program("adjustable"), "20", "4"]);
    gate(&sandbox, ["a", TRACE], "100000")
        .expect_code(2)
        .expect_stderr("the clock and not the program");
    fs::rename(sandbox.path(TRACE), sandbox.path("cut")).unwrap();
    record(&sandbox, "crashed", &[&program("blocked"), "crash"]);
    gate(&sandbox, ["a", "crashed"], "100000")
        .expect_code(2)
        .expect_stderr("exit, and then SIGSEGV");
    record(&sandbox, "refused", &[&program("failures")]);
    gate(&sandbox, ["a", "refused"], "100000").expect_code(2).expect_stderr("more enqueue");
    gate(&sandbox, ["a", "missing"], "10").expect_code(2).expect_stderr("missing");
    for percent in ["nan", "soon", "inf"] {
        gate(&sandbox, ["a", "a"], percent).expect_code(2).expect_stderr("percentage");
    }
}
