//! The options of `run` that choose what is recorded, shown or gated.

use std::time::{Duration, Instant};

use crate::support::{Route, Sandbox, Summary, TRACE, number, program, with_enough_time};

#[test]
fn fail_on_gates_both_run_and_summary() {
    let (clean, leaks, failures) = (program("kernels"), program("leaks"), program("failures"));
    for (program, gates, code) in [
        (&clean, "leaks,errors", 0),
        (&leaks, "leaks", 1),
        (&leaks, "errors", 0),
        (&failures, "leaks", 0),
        (&failures, "errors", 1),
        (&failures, "leaks,errors", 1),
    ] {
        println!("{program} with --fail-on {gates}");
        let sandbox = Sandbox::new();
        sandbox.run(&["--fail-on", gates], &[program]).expect_code(code);
        let gated = sandbox.ndscope(&["summary", TRACE, "--fail-on", gates]);
        gated.expect_code(code);
        sandbox.ndscope(&["summary", TRACE]).expect_success();
    }
}

#[test]
fn the_programs_own_status_wins_over_a_gate() {
    let outcome = Sandbox::new().run(&["--fail-on", "leaks"], &[&program("leaks"), "5"]);
    outcome.expect_code(5);
}

#[test]
fn time_every_counts_all_launches_and_times_one_in_n_of_each_kernel() {
    let sandbox = Sandbox::new();
    let outcome = sandbox.run(&["--time-every", "16"], &[&program("kernels")]);
    outcome.expect_success().expect_stderr("estimate");
    let summary = sandbox.summary();
    for name in ["even", "odd"] {
        let row = summary.kernel(name);
        let counts = ["launches", "timed", "unfinished"].map(|key| number(&row[key]));
        assert_eq!(counts, [64, 4, 0], "{row}");
        assert_eq!(row["estimated"], true);
    }
    assert_eq!(summary.kernel("tiled")["launches"], 1);
    summary.expect_finding("estimated-totals");
    summary.assert_no_finding("unfinished-commands");
}

#[test]
fn time_every_scales_the_total_to_all_launches() {
    let sandbox = Sandbox::mock().with_env("MOCK_KERNEL_US", "200");
    let summary = sandbox.record(&["--time-every", "10"], &[&program("launches"), "200", "50"]);
    summary.assert_launches(200, 20, 0);
    let total = number(&summary.kernel("bump")["total_ns"]);
    assert!(total.abs_diff(40_000_000) < 2_000_000, "{summary}");
}

#[test]
fn time_every_1_is_no_estimate() {
    let summary = Sandbox::new().record(&["--time-every", "1"], &[&program("launches"), "20"]);
    summary.assert_all_timed(20);
    summary.assert_no_finding("estimated-totals");
}

/// Launches 10 times before the moment that `option` sets, and 25 times after it.
fn launch_on_both_sides_of(option: &str) -> Summary {
    let stepped = program("stepped");
    with_enough_time(|seconds| {
        let limit = Duration::from_secs(seconds);
        let sandbox = Sandbox::new();
        let start = Instant::now();
        let mut running = sandbox.start(&[option, &seconds.to_string()], &[&stepped]);
        running.send("10\n");
        running.wait_for_stdout("total 10.");
        if start.elapsed() > limit.mul_f64(0.8) {
            return None;
        }
        std::thread::sleep(limit + Duration::from_millis(500));
        running.send("25\n");
        let outcome = running.finish().expect_success();
        assert!(outcome.stdout.ends_with("total 35.\nclosed\n"), "{outcome}");
        Some(sandbox.summary())
    })
}

#[test]
fn delay_skips_the_start_but_knows_the_objects_made_in_it() {
    let summary = launch_on_both_sides_of("--delay");
    summary.assert_all_timed(25);
    summary.expect_finding("limited-window");
    assert!(summary.rows("leaks").is_empty(), "{summary}");
}

#[test]
fn duration_stops_the_recording_but_not_the_program() {
    let summary = launch_on_both_sides_of("--duration");
    summary.assert_all_timed(10);
    summary.expect_finding("limited-window");
    assert!(summary.rows("leaks").is_empty(), "{summary}");
    assert_eq!(summary.only_process()["ending"], "exit");
}

#[test]
fn a_timeout_that_is_not_reached_changes_nothing() {
    let summary = Sandbox::new().record(&["--timeout", "3600"], &[&program("launches"), "10"]);
    summary.assert_all_timed(10);
    assert_eq!(summary.only_process()["ending"], "exit");
}

#[test]
fn log_calls_prints_while_the_program_runs() {
    let sandbox = Sandbox::new();
    let mut running = sandbox.start(&["--log-calls"], &[&program("stepped")]);
    running.send("3\n");
    running.wait_for_stderr("clFinish(");
    let outcome = running.finish().expect_success();
    outcome.expect_stderr("clReleaseContext(");
}

#[test]
fn log_calls_prints_every_call_once() {
    let sandbox = Sandbox::new().with_route(Route::Both);
    let outcome = sandbox.run(&["--log-calls"], &[&program("launches"), "3000", "100"]);
    let outcome = outcome.expect_success();
    assert_eq!(outcome.stdout, "launched 3000\n");
    assert_eq!(outcome.stderr.matches("clEnqueueNDRangeKernel(").count(), 3000);
    assert_eq!(outcome.stderr.matches("clFinish(").count(), 30);
}

/// Replaces the number in each `kind#12` by `N`.
fn without_ids(log: &str) -> String {
    let mut pieces = log.split('#');
    let first = pieces.next().unwrap().to_owned();
    pieces.fold(first, |text, piece| {
        text + "#N" + piece.trim_start_matches(|c: char| c.is_ascii_digit())
    })
}

#[test]
fn log_calls_decodes_arguments_and_results() {
    let outcome = Sandbox::new().run(&["--log-calls"], &[&program("memory")]);
    let log = without_ids(&outcome.expect_success().stderr);
    for wanted in [
        "clCreateBuffer(context=context#N, flags=CL_MEM_READ_WRITE, size=2097152, host_ptr=NULL) \
         = mem#N",
        "CL_INVALID_HOST_PTR",
        "kernel_name=\"bump\"",
    ] {
        assert!(log.contains(wanted), "no {wanted} in\n{log}");
    }
}
