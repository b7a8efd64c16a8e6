//! The data survives, however the program ends and however it learnt that its work was done.

use std::collections::BTreeSet;

use crate::support::{
    Route, Running, Sandbox, Summary, TRACE, eventually, number, program, text, with_enough_time,
};

/// The ways in which `endings.c` learns of completion.
const WAYS: [&str; 14] = [
    "finish",
    "wait",
    "wait-all",
    "read",
    "map",
    "poll",
    "profiling",
    "callback",
    "in-callback",
    "out-of-order",
    "out-of-order-marker",
    "out-of-order-barrier",
    "other-queue",
    "third-queue",
];

#[track_caller]
fn assert_survived(summary: &Summary, ending: &str) {
    summary.assert_all_timed(100);
    assert!(number(&summary.kernel("bump")["total_ns"]) > 0, "{summary}");
    assert_eq!(summary.call("clEnqueueNDRangeKernel")["count"], 100);
    assert_eq!(summary.only_process()["ending"], ending, "{summary}");
}

fn check_every_way(route: Route, how: &str, ending: &str, code: i32) {
    for way in WAYS {
        println!("learning by {way}");
        let sandbox = Sandbox::new().with_route(route);
        let outcome = sandbox.run(&[], &[&program("endings"), way, how]);
        outcome.expect_code(code).expect_stderr("bump");
        assert_survived(&sandbox.summary(), ending);
    }
}

#[test]
fn a_clean_exit() {
    check_every_way(Route::Layer, "exit", "exit", 0);
}

#[test]
fn an_exit_with_leaks() {
    check_every_way(Route::Layer, "leak", "exit", 0);
}

#[test]
fn an_exit_without_handlers() {
    check_every_way(Route::Layer, "_exit", "_exit", 0);
}

#[test]
fn an_abort() {
    check_every_way(Route::Layer, "abort", "SIGABRT", 128 + libc::SIGABRT);
}

#[test]
fn a_segmentation_fault() {
    check_every_way(Route::Layer, "segv", "SIGSEGV", 128 + libc::SIGSEGV);
}

#[test]
fn sigterm() {
    check_every_way(Route::Layer, "sigterm", "SIGTERM", 128 + libc::SIGTERM);
}

#[test]
fn sigkill() {
    check_every_way(Route::Layer, "sigkill", "SIGKILL", 128 + libc::SIGKILL);
}

#[test]
fn sigkill_on_the_patch_route() {
    check_every_way(Route::Patch, "sigkill", "SIGKILL", 128 + libc::SIGKILL);
}

#[test]
fn an_exec() {
    check_every_way(Route::Layer, "exec", "exec", 0);
}

#[test]
fn ctrl_c() {
    for way in WAYS {
        println!("learning by {way}");
        let sandbox = Sandbox::new();
        let command = sandbox.run_command(&[], &[&program("endings"), way, "stdin"]);
        let mut running = Running::start_on_terminal(command);
        running.wait_for_stdout("ready");
        running.send("\x03");
        let outcome = running.wait().expect_code(128 + libc::SIGINT);
        outcome.expect_stderr("bump");
        assert_survived(&sandbox.summary(), "SIGINT");
    }
}

fn time_out(way: &str) -> Summary {
    with_enough_time(|seconds| {
        let sandbox = Sandbox::new();
        let options = ["--timeout", &seconds.to_string()];
        let outcome = sandbox.run(&options, &[&program("endings"), way, "hang"]);
        let was_ready = outcome.expect_code(124).stdout.contains("ready");
        was_ready.then(|| sandbox.summary())
    })
}

#[test]
fn a_timeout_of_a_program_that_ignores_sigterm() {
    // Side by side, because each spends seconds asleep.
    std::thread::scope(|scope| {
        for ways in WAYS.chunks(2) {
            scope.spawn(move || {
                for way in ways {
                    println!("learning by {way}");
                    assert_survived(&time_out(way), "timeout");
                }
            });
        }
    });
}

#[test]
fn commands_that_nobody_waits_for_get_timed() {
    for route in [Route::Layer, Route::Patch] {
        let sandbox = Sandbox::new().with_route(route);
        let running = sandbox.start(&[], &[&program("endings"), "never", "stdin"]);
        running.wait_for_stdout("ready");
        eventually("all launches are timed", || sandbox.summary().kernel("bump")["timed"] == 100);
        running.finish().expect_success();
        assert_survived(&sandbox.summary(), "_exit");
    }
}

#[test]
fn commands_in_flight_at_a_kill_are_unfinished() {
    let an_hour = "3600000000";
    let sandbox = Sandbox::mock().with_env("MOCK_KERNEL_US", an_hour);
    let outcome = sandbox.run(&[], &[&program("endings"), "never", "sigkill"]);
    outcome.expect_code(128 + libc::SIGKILL);
    let summary = sandbox.summary();
    summary.assert_launches(100, 0, 100);
    assert!(summary.kernel("bump")["total_ns"].is_null(), "{summary}");
    assert!(number(&summary.json["wall"]["unknown_ns"]) > 0, "{summary}");
    summary.expect_finding("unfinished-commands");
}

#[test]
fn a_blocked_queue_does_not_hold_up_the_timing_of_another() {
    let summary = Sandbox::new().record(&[], &[&program("blocked"), "beside"]);
    summary.assert_launches(25, 20, 5);
    summary.expect_finding("unfinished-commands");
}

#[test]
fn commands_are_timed_after_their_queue_and_event_are_released() {
    let summary = Sandbox::new().record(&[], &[&program("blocked"), "resume"]);
    summary.assert_all_timed(15);
    summary.assert_no_finding("unfinished-commands");
}

/// The calls that threads were in, sorted. Each must be on a thread of its own.
fn open_calls(summary: &Summary) -> Vec<&str> {
    let open = summary.only_process()["open_calls"].as_array().unwrap();
    let threads: BTreeSet<_> = open.iter().map(|call| call["thread"].to_string()).collect();
    assert_eq!(threads.len(), open.len(), "{summary}");
    let mut calls: Vec<_> = open.iter().map(|call| text(&call["call"])).collect();
    calls.sort_unstable();
    calls
}

#[test]
fn a_hang_names_the_call_of_each_thread() {
    let waits = ["clEnqueueReadBuffer", "clFinish", "clWaitForEvents"];
    let sandbox = Sandbox::new();
    let running = sandbox.start(&[], &[&program("blocked"), "hang"]);
    running.wait_for_stdout("ready");
    eventually("three threads wait", || open_calls(&sandbox.summary()).len() == waits.len());
    running.signal(libc::SIGTERM);
    let outcome = running.wait().expect_code(128 + libc::SIGTERM);
    outcome.expect_stderr("clWaitForEvents");

    let summary = sandbox.summary();
    assert_eq!(open_calls(&summary), waits);
    summary.assert_launches(15, 10, 5);
    summary.expect_finding("open-calls");
}

#[test]
fn a_crash_in_the_driver_names_the_call_of_each_thread() {
    let sandbox = Sandbox::new();
    let outcome = sandbox.run(&[], &[&program("blocked"), "crash"]);
    outcome.expect_code(128 + libc::SIGSEGV);
    let summary = sandbox.summary();
    let expected = ["clCreateBuffer", "clEnqueueReadBuffer", "clFinish", "clWaitForEvents"];
    assert_eq!(open_calls(&summary), expected);
    assert_eq!(summary.only_process()["ending"], "SIGSEGV");
}

#[test]
fn the_summary_follows_a_running_program() {
    let sandbox = Sandbox::new();
    let mut running = sandbox.start(&[], &[&program("stepped")]);
    for total in [40, 80] {
        running.send("40\n");
        running.wait_for_stdout(&format!("total {total}."));
        let summary = sandbox.summary();
        summary.assert_all_timed(total);
        assert_eq!(summary.only_process()["ending"], "running");
        assert!(summary.rows("leaks").is_empty(), "{summary}");
    }
    running.finish().expect_success();
    assert_eq!(sandbox.summary().only_process()["ending"], "exit");
}

/// Has the program launch 40 times, kills ndscope, and has it launch 60 times more.
fn outlive_ndscope(sandbox: &Sandbox, options: &[&str]) -> Running {
    let mut running = sandbox.start(options, &[&program("stepped")]);
    running.send("40\n");
    running.wait_for_stdout("total 40.");
    running.kill_leader();
    running.send("60\n");
    running.wait_for_stdout("total 100.");
    running
}

#[test]
fn killing_ndscope_costs_neither_the_run_nor_its_data() {
    for options in [&[][..], &["--log-calls"]] {
        let sandbox = Sandbox::new();
        let outcome = outlive_ndscope(&sandbox, options).finish();
        assert!(outcome.stdout.ends_with("closed\n"), "{outcome}");
        assert_survived(&sandbox.summary(), "exit");
    }
}

#[test]
fn an_ending_that_nobody_saw_is_unknown() {
    let sandbox = Sandbox::new();
    let running = outlive_ndscope(&sandbox, &[]);
    running.signal_group(libc::SIGKILL);
    running.wait();
    eventually("the program is gone", || sandbox.summary().only_process()["ending"] != "running");
    assert_survived(&sandbox.summary(), "unknown");
    let printed = sandbox.ndscope(&["summary", TRACE]).expect_success();
    assert!(printed.stdout.contains("bump"), "{printed}");
}

#[test]
fn a_kernel_that_hangs_is_not_blamed_on_the_host() {
    let sandbox = Sandbox::mock().with_env("MOCK_KERNEL_US", "3600000000");
    let stderr = with_enough_time(|seconds| {
        let options = ["--force", "--timeout", &seconds.to_string()];
        let stderr = sandbox.run(&options, &[&program("launches"), "1"]).expect_code(124).stderr;
        stderr.contains("is unknown: bump had not finished").then_some(stderr)
    });
    assert!(stderr.contains("was in clFinish"), "{stderr}");
}

#[test]
fn launches_that_the_program_knows_of_only_indirectly() {
    for mode in ["blocked", "overlap", "free"] {
        // A machine too busy to run ndscope's thread within its patience may miss the last.
        with_enough_time(|_| {
            let sandbox = Sandbox::new();
            let outcome = sandbox.run(&[], &[&program("indirect"), mode]);
            let known = number(&outcome.expect_code(128 + libc::SIGKILL).json());
            let timed = number(&sandbox.summary().kernel("bump")["timed"]);
            assert!(timed >= known || mode == "free", "{mode}: {timed} of {known}");
            (timed >= known).then_some(())
        });
    }
}
