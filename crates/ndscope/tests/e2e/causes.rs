//! A trace without a launch names the one cause that was observed.

use crate::support::{
    NDSCOPE, Outcome, Route, Sandbox, installed_or_skip, library, pocl_driver, program,
};

/// Asserts that `cause` is the only one and that `run` printed it, and returns its message.
#[track_caller]
fn expect_cause(sandbox: &Sandbox, outcome: &Outcome, cause: &str) -> String {
    let summary = sandbox.summary();
    assert!(summary.rows("kernels").is_empty(), "{summary}");
    assert_eq!(summary.causes(), [cause], "{summary}");
    let message = summary.expect_finding(cause);

    // The terminal may wrap and indent the message.
    let squeeze = |text: &str| text.split_whitespace().collect::<String>();
    let headline = squeeze(message.lines().next().unwrap());
    assert!(squeeze(&outcome.stderr).contains(&headline), "{outcome}");
    message
}

#[track_caller]
fn cause_of(sandbox: &Sandbox, command: &[&str], cause: &str) -> String {
    let outcome = sandbox.run(&[], command).expect_success();
    expect_cause(sandbox, &outcome, cause)
}

#[track_caller]
fn stop_early(sandbox: &Sandbox, step: &str) -> String {
    cause_of(sandbox, &[&program("stops_early"), step], step)
}

#[test]
fn the_program_is_not_found() {
    let sandbox = Sandbox::new();
    let outcome = sandbox.run(&[], &["./absent"]).expect_code(127);
    let message = expect_cause(&sandbox, &outcome, "program-not-found");
    assert!(message.contains("absent"), "{message}");
}

#[test]
fn opencl_is_never_loaded() {
    cause_of(&Sandbox::new(), &["true"], "opencl-not-loaded");
    cause_of(&Sandbox::new(), &["sleep", "0.3"], "opencl-not-loaded");
}

#[test]
fn opencl_is_loaded_but_never_called() {
    let command = [&program("stops_early"), "not-called"];
    cause_of(&Sandbox::new(), &command, "opencl-not-called");
}

#[test]
fn there_is_no_platform() {
    stop_early(&Sandbox::without_drivers(), "no-platform");
}

#[test]
fn ndscopes_own_driver_does_not_pass_for_a_platform() {
    let command = [&program("stops_early"), "no-platform"];
    let sandbox = Sandbox::without_drivers().with_route(Route::Both);
    let native = sandbox.native(&command).expect_success();
    let outcome = sandbox.run(&[], &command).expect_success();
    assert_eq!(outcome.stdout, native.stdout);
    expect_cause(&sandbox, &outcome, "no-platform");
}

#[test]
fn no_context_is_created() {
    for route in [Route::Layer, Route::Patch] {
        let message = stop_early(&Sandbox::new().with_route(route), "no-context");
        assert!(message.contains("CL_DEVICE_NOT_FOUND"), "{message}");
    }
}

#[test]
fn the_build_fails() {
    let sandbox = Sandbox::new();
    let command = [&program("stops_early"), "build-failed"];
    let outcome = sandbox.run(&[], &command).expect_success();
    expect_cause(&sandbox, &outcome, "build-failed");
    outcome.expect_stderr("never_declared");
}

#[test]
fn nothing_is_launched() {
    stop_early(&Sandbox::new(), "no-launch");
}

#[test]
fn the_first_kernel_crashes_before_its_enqueue_returns() {
    let sandbox = Sandbox::synchronous();
    let outcome = sandbox.run(&[], &[&program("captured_orders"), "stray"]).expect_code(139);
    let message = expect_cause(&sandbox, &outcome, "no-launch");
    assert!(message.contains("was still in its first launch, of stray"), "{message}");
}

#[test]
fn the_process_that_got_furthest_gives_the_cause() {
    let script = r#""$0" no-context; "$0" no-launch; "$0" no-context"#;
    let command = ["sh", "-c", script, &program("stops_early")];
    cause_of(&Sandbox::new(), &command, "no-launch");
}

#[test]
fn the_program_opens_a_driver_without_any_loader() {
    let command = [&program("opens_library"), "--driver", &pocl_driver()];
    cause_of(&Sandbox::new(), &command, "loader-not-reached");
}

/// A script that runs `launches` with nothing in its environment but what PoCL needs.
const CLEARING: &str = r#"env -i PATH="$PATH" OCL_ICD_VENDORS="$PWD/vendors/" \
    POCL_CACHE_DIR="$POCL_CACHE_DIR" "$0" 10 10 500"#;

#[test]
fn a_launcher_clears_the_environment() {
    let command = ["sh", "-c", CLEARING, &program("launches")];
    cause_of(&Sandbox::new(), &command, "environment-cleared");
}

#[test]
fn a_process_that_escapes_is_reported_beside_one_that_is_recorded() {
    let script = format!(r#""$0" 7; {CLEARING}"#);
    let summary = Sandbox::new().record(&[], &["sh", "-c", &script, &program("launches")]);
    summary.assert_all_timed(7);
    summary.expect_finding("process-not-recorded");
}

#[test]
fn every_launch_is_outside_the_window() {
    let sandbox = Sandbox::new();
    let outcome = sandbox.run(&["--delay", "3600"], &[&program("launches"), "10"]);
    let message = expect_cause(&sandbox, &outcome.expect_success(), "outside-window");
    assert!(message.contains("--delay"), "{message}");
}

#[test]
fn the_program_clears_its_own_environment() {
    let command = [&program("disturbed"), "clearenv"];
    let message = cause_of(&Sandbox::new(), &command, "loader-not-reached");
    assert!(message.contains("OPENCL_LAYERS") && !message.contains("--attach"), "{message}");
}

#[test]
fn a_driver_is_preloaded_in_front_of_the_loader() {
    if installed_or_skip("oclgrind") {
        let command = ["oclgrind", &program("launches"), "1", "1", "500"];
        let sandbox = Sandbox::new().with_env("TEST_PLATFORM", "Oclgrind");
        let message = cause_of(&sandbox, &command, "loader-not-reached");
        assert!(message.contains("LD_PRELOAD"), "{message}");
    }
}

#[test]
fn an_inner_run_takes_the_records() {
    let sandbox = Sandbox::new();
    let command = [NDSCOPE, "run", "-o", "inner", &program("launches"), "10", "10", "500"];
    cause_of(&sandbox, &command, "recorded-elsewhere");
    sandbox.summary_of("inner").assert_all_timed(10);
}

#[test]
fn a_debugger_that_only_reads_a_drivers_file_is_not_taken_for_its_user() {
    let sandbox = Sandbox::new();
    let driver = sandbox.link(&library("mock_driver"), "libpocl.so");
    cause_of(&sandbox, &[&program("reads_file"), &driver], "opencl-not-loaded");
}
