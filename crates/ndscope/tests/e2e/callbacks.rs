//! Callbacks that call OpenCL themselves, some of them under the driver's locks.

use crate::support::{Route, Sandbox, Summary, program};

#[track_caller]
fn record_unchanged(mode: &str, check: impl Fn(Summary)) {
    let command = [&program("callbacks"), mode];
    let native = Sandbox::new().native(&command).expect_success();
    for route in [Route::Layer, Route::Patch] {
        // Freed memory is overwritten, so that a use after a release does not pass by luck.
        let sandbox = Sandbox::new().with_route(route).with_env("MALLOC_PERTURB_", "165");
        assert_eq!(sandbox.run(&[], &command).expect_success().stdout, native.stdout);
        check(sandbox.summary());
    }
}

#[test]
fn a_builds_callback_may_release_its_program() {
    record_unchanged("build", |summary| {
        assert_eq!(summary.total("builds", "count"), 5, "{summary}");
        let failed = summary.row("builds", "error", "CL_BUILD_PROGRAM_FAILURE");
        assert!(failed["log"].to_string().contains("no_type"), "{failed}");
        assert!(summary.rows("leaks").is_empty(), "{summary}");
    });
}

#[test]
fn callbacks_before_a_commands_end_may_release_objects() {
    for status in ["submitted", "running"] {
        record_unchanged(status, |summary| summary.assert_all_timed(100));
    }
}

#[test]
fn a_destructor_on_the_drivers_thread_may_release_objects() {
    record_unchanged("destructor", |summary| summary.assert_all_timed(100));
}

#[test]
fn a_callback_may_retain_an_event_that_the_program_has_released() {
    record_unchanged("retain", |summary| summary.assert_all_timed(100));
}
