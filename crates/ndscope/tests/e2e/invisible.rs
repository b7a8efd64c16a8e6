//! The program cannot tell that it is being recorded.

use crate::support::{Route, Sandbox, program};

/// Shows the first line that differs, and the heading above it, instead of thousands of lines.
#[track_caller]
fn assert_same_lines(native: &str, recorded: &str, how: &str) {
    let mut heading = "";
    for (native, recorded) in native.lines().zip(recorded.lines()) {
        assert_eq!(recorded, native, "{how}, after {heading:?}");
        if !native.starts_with(' ') {
            heading = native;
        }
    }
    assert_eq!(recorded.len(), native.len(), "{how}: the output's length");
}

fn assert_unchanged(topic: &str) {
    let command = [&program("invisible"), topic];
    let native = Sandbox::new().native(&command).expect_success().stdout;
    assert!(native.ends_with("done\n"));

    let sampling: &[&str] = &["--time-every", "3"];
    let every_route = Route::ALL.map(|route| (route, &[][..]));
    for (route, options) in every_route.into_iter().chain([(Route::Layer, sampling)]) {
        let how = format!("{route:?} {options:?}");
        println!("{how}");
        let sandbox = Sandbox::new().with_route(route);
        let recorded = sandbox.run(options, &command).expect_success().stdout;
        assert_same_lines(&native, &recorded, &how);
        // Otherwise the outputs might be equal because ndscope never got in.
        assert_eq!(sandbox.summary().only_process()["ending"], "exit");
    }
}

#[test]
fn queues_and_their_properties() {
    assert_unchanged("queues");
}

#[test]
fn events_and_profiling_queries() {
    assert_unchanged("events");
}

#[test]
fn reference_counts() {
    assert_unchanged("references");
}

#[test]
fn callbacks_and_destructors() {
    assert_unchanged("callbacks");
}

#[test]
fn bad_and_null_arguments() {
    assert_unchanged("arguments");
}

#[test]
fn wild_pointers_that_the_driver_never_reads() {
    assert_unchanged("wild");
}

#[test]
fn errno_descriptors_signals_and_children() {
    assert_unchanged("process");
}

#[test]
fn launches_are_timed_however_their_queue_was_created() {
    for route in Route::ALL {
        let sandbox = Sandbox::new().with_route(route);
        let outcome = sandbox.run(&[], &[&program("invisible"), "queues"]);
        let stdout = outcome.expect_success().stdout;
        let launches = stdout.lines().filter(|line| *line == "  launch 0").count();
        assert!(launches >= 10);
        // PoCL accepts CL_QUEUE_SIZE on a host queue, against the specification, but not together
        // with any flags. That one queue works as it does without ndscope, and cannot be timed.
        let summary = sandbox.summary();
        summary.assert_launches(launches as u64, launches as u64 - 1, 0);
        assert!(summary.expect_finding("times-refused").contains("1 command"));
    }
}

#[test]
fn a_blocked_command_is_waited_for_neither_at_release_nor_at_exit() {
    for route in [Route::Layer, Route::Patch] {
        for mode in ["exit", "release"] {
            println!("{route:?} {mode}");
            let sandbox = Sandbox::new().with_route(route);
            let summary = sandbox.record(&[], &[&program("blocked"), mode]);
            summary.assert_launches(15, 10, 5);
            summary.expect_finding("unfinished-commands");
        }
    }
}

#[test]
fn ndscopes_own_calls_and_events_are_not_in_the_trace() {
    let summary = Sandbox::new().record(&[], &[&program("launches"), "10"]);
    let names = summary.column("calls", "name");
    assert!(!names.iter().any(|name| name.contains("Event")), "{names:?}");
    assert!(!names.contains(&"clGetKernelWorkGroupInfo"), "{names:?}");
    assert_eq!(summary.call("clFinish")["count"], 1);
    assert!(summary.rows("leaks").is_empty(), "{summary}");
}
