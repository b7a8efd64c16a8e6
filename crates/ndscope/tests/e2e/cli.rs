//! The command line: exit statuses, where traces go, and the small subcommands.

use std::fs;
use std::path::Path;

use crate::support::{NDSCOPE, Sandbox, TRACE, program};

#[test]
fn the_program_keeps_its_streams_arguments_and_status() {
    let sandbox = Sandbox::new();
    let script = r#"cat; printf '[%s]' "$@"; echo complaint >&2; exit 42"#;
    let command = ["sh", "-c", script, "sh", "two words", "", "--force", "--"];
    let mut running = sandbox.start(&[], &command);
    running.send("input\n");
    let outcome = running.finish().expect_code(42).expect_stderr("complaint\n");
    assert_eq!(outcome.stdout, "input\n[two words][][--force][--]");
}

#[test]
fn a_program_that_cannot_start_gives_the_shells_statuses() {
    let missing = Sandbox::new().run(&[], &["ndscope-no-such-program"]);
    missing.expect_code(127).expect_stderr("ndscope-no-such-program");

    let sandbox = Sandbox::new();
    sandbox.write("notes.txt", "not a program\n");
    let refused = sandbox.run(&[], &["./notes.txt"]);
    refused.expect_code(126).expect_stderr("notes.txt");
}

#[test]
fn bad_usage_is_status_2_and_starts_nothing() {
    for options in [
        ["--max-size", "plenty"],
        ["--time-every", "0"],
        ["--timeout", "soon"],
        ["--timeout", "nan"],
        ["--delay", "-1"],
        ["--fail-on", "anything"],
        ["--attach", "glue"],
        ["-C", "no such folder"],
    ] {
        println!("{options:?}");
        let outcome = Sandbox::new().run(&options, &["echo", "started"]);
        let outcome = outcome.expect_code(2);
        assert!(outcome.stdout.is_empty() && !outcome.stderr.is_empty(), "{outcome}");
    }
    Sandbox::new().ndscope(&["run"]).expect_code(2);
}

#[test]
fn traces_are_named_after_the_program_and_numbered() {
    let sandbox = Sandbox::new();
    let launches = program("launches");
    let traces = ["launches.ndscope", "launches-2.ndscope", "launches-3.ndscope"];
    for (count, trace) in (1..).zip(traces) {
        let outcome = sandbox.ndscope(&["run", "--", &launches, &format!("{count}")]);
        outcome.expect_success().expect_stderr(trace);
    }
    for (count, trace) in (1..).zip(traces) {
        sandbox.summary_of(trace).assert_all_timed(count);
    }
}

#[test]
fn a_trace_is_replaced_only_by_force() {
    let sandbox = Sandbox::new();
    let launches = program("launches");
    sandbox.record(&[], &[&launches, "3"]).assert_all_timed(3);

    let refused = sandbox.run(&[], &[&launches, "5"]).expect_code(2);
    assert_eq!(refused.expect_stderr("--force").stdout, "");
    sandbox.summary().assert_all_timed(3);

    sandbox.record(&["--force"], &[&launches, "5"]).assert_all_timed(5);
}

#[test]
fn a_mistyped_program_does_not_block_the_next_try() {
    let sandbox = Sandbox::new();
    sandbox.run(&[], &["./lunches"]).expect_code(127);
    sandbox.record(&[], &[&program("launches"), "3"]).assert_all_timed(3);
}

#[test]
fn force_refuses_what_is_not_a_trace() {
    for precious in [TRACE, &format!("{TRACE}/thesis.txt")] {
        let sandbox = Sandbox::new();
        sandbox.write(precious, "years of work");
        let outcome = sandbox.run(&["--force"], &["echo", "started"]);
        assert_eq!(outcome.expect_code(2).stdout, "");
        assert_eq!(fs::read_to_string(sandbox.path(precious)).unwrap(), "years of work");
    }
}

#[test]
fn an_empty_folder_may_become_a_trace() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path(TRACE)).unwrap();
    sandbox.record(&[], &[&program("launches"), "3"]).assert_all_timed(3);
}

#[test]
fn the_program_runs_in_the_folder_of_dash_c_and_the_trace_stays_here() {
    let sandbox = Sandbox::new();
    sandbox.link(&program("launches"), "elsewhere/launches");
    let summary = sandbox.record(&["-C", "elsewhere"], &["sh", "-c", "./launches 3"]);
    summary.assert_all_timed(3);
    assert!(!Path::new(&sandbox.path("elsewhere")).join(TRACE).exists());
}

#[test]
fn paths_may_hold_spaces() {
    for attach in ["auto", "vendor-folder"] {
        let sandbox = Sandbox::new();
        let cache = sandbox.path("my cache");
        let sandbox = sandbox.with_env("XDG_CACHE_HOME", &cache);
        let leaks = sandbox.link(&program("leaks"), "my programs/leaky one");
        let run = ["run", "--attach", attach, "-o", "my trace", "--", &leaks];
        sandbox.ndscope(&run).expect_success().expect_stderr("leaks.c:");
        sandbox.summary_of("my trace").assert_all_timed(10);
    }
}

#[test]
fn a_trace_may_be_moved() {
    let sandbox = Sandbox::new();
    sandbox.run(&[], &[&program("launches"), "3"]).expect_success();
    fs::rename(sandbox.path(TRACE), sandbox.path("moved")).unwrap();
    sandbox.summary_of("moved").assert_all_timed(3);
}

#[test]
fn a_trace_does_not_hold_the_environment() {
    let private = "nobody-elses-business";
    let sandbox = Sandbox::new().with_env("PRIVATE_NOTE", private);
    sandbox.record(&[], &[&program("launches"), "3"]).assert_all_timed(3);
    let no_match = 1;
    sandbox.native(&["grep", "-r", private, TRACE]).expect_code(no_match);
}

#[test]
fn summary_refuses_what_is_not_a_trace() {
    let sandbox = Sandbox::new();
    sandbox.write("papers/thesis.txt", "years of work");
    for path in ["absent", "papers", "papers/thesis.txt"] {
        let outcome = sandbox.ndscope(&["summary", path]).expect_code(2);
        assert_eq!(outcome.expect_stderr(path).stdout, "");
    }
}

#[test]
fn devices_lists_the_platform() {
    let sandbox = Sandbox::new();
    let listed = sandbox.ndscope(&["devices"]).expect_success();
    assert!(listed.stdout.contains("Portable Computing Language"), "{listed}");
    let json = sandbox.ndscope(&["devices", "--json"]).expect_success().json();
    assert!(json.to_string().contains("Portable Computing Language"), "{json}");
}

#[test]
fn doctor_passes_on_pocl() {
    let sandbox = Sandbox::new();
    let report = sandbox.ndscope(&["doctor"]).expect_success();
    assert!(!report.stdout.is_empty(), "{report}");
    let json = sandbox.ndscope(&["doctor", "--json"]).expect_success().json();
    assert!(json.is_object() || json.is_array(), "{json}");
}

#[test]
fn doctor_says_what_to_install_when_there_is_no_driver() {
    let report = Sandbox::without_drivers().ndscope(&["doctor"]).expect_code(1);
    assert!(report.stdout.to_lowercase().contains("pocl"), "{report}");
}

#[test]
fn the_demo_shows_kernels_leaks_and_a_failed_call() {
    let sandbox = Sandbox::new();
    sandbox.ndscope(&["demo"]).expect_success();
    let summary = sandbox.record(&[], &[NDSCOPE, "demo"]);
    assert!(summary.total("kernels", "timed") > 0, "{summary}");
    summary.expect_finding("leaks");
    summary.expect_finding("failed-calls");
}

#[test]
fn completions_know_the_options() {
    let sandbox = Sandbox::new();
    for shell in ["bash", "zsh", "fish"] {
        let script = sandbox.ndscope(&["completions", shell]).expect_success();
        assert!(script.stdout.contains("time-every"), "{script}");
    }
    sandbox.ndscope(&["completions", "abacus"]).expect_code(2);
}
