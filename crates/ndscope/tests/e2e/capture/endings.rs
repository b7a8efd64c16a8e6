//! Captures that end badly, or find nothing.

use super::{CAPSULE, command, expect_identical_replay, manifest, numbers, try_capture, try_mode};
use crate::support::{NDSCOPE, Running, Sandbox, eventually};
use std::path::Path;

fn unfinished(sandbox: &Sandbox) -> String {
    assert!(numbers(sandbox, "cells", "before").into_iter().eq(0..64));
    assert!(manifest(sandbox)["memory"]["cells"]["after"].is_null());
    manifest(sandbox)["captured"]["unfinished"].as_str().unwrap().to_owned()
}

fn start(sandbox: &Sandbox, words: &str) -> Running {
    let program = command(words);
    let words = [NDSCOPE, "capture", "-o", CAPSULE, "--"].into_iter();
    Running::start(
        sandbox.command(&Vec::from_iter(words.chain(program.iter().map(String::as_str)))),
    )
}

#[test]
fn a_kernel_that_crashes_is_captured_and_crashes_again() {
    let sandbox = Sandbox::new();
    try_mode(&sandbox, &["--kernel", "stray"], "orders stray").expect_success();
    assert!(unfinished(&sandbox).contains("SIGSEGV"));
    let replayed = sandbox.ndscope(&["replay", CAPSULE]).expect_code(1);
    assert!(replayed.stdout.contains("crash"), "{}", replayed.stdout);
}

#[test]
fn a_kernel_that_hangs_is_captured_when_the_user_interrupts() {
    let sandbox = Sandbox::new();
    let running = start(&sandbox, "orders spin");
    eventually("the inputs are saved", || {
        Path::new(&sandbox.path("capsule/capsule.json")).exists()
    });
    running.signal_group(libc::SIGINT);
    running.finish().expect_success();
    assert!(unfinished(&sandbox).contains("Ctrl-C"));
}

#[test]
fn the_capsule_of_a_hanging_kernel_survives_a_kill_of_ndscope_itself() {
    let sandbox = Sandbox::new();
    let running = start(&sandbox, "orders spin");
    eventually("the inputs are saved", || {
        Path::new(&sandbox.path("capsule/capsule.json")).exists()
    });
    running.signal_group(libc::SIGKILL);
    running.finish();
    let replayed = sandbox.ndscope(&["replay", CAPSULE, "--timeout", "0.3"]).expect_code(1);
    assert!(replayed.stdout.contains("did not end"), "{}", replayed.stdout);
}

#[test]
fn a_launch_that_the_program_never_waits_for_is_whole() {
    let sandbox = Sandbox::new();
    try_mode(&sandbox, &["--launch", "2"], "orders rejected 2").expect_success();
    expect_identical_replay(&sandbox);
}

#[test]
fn stop_ends_a_program_that_would_go_on() {
    let sandbox = Sandbox::new();
    try_mode(&sandbox, &["--stop"], "orders lingers").expect_success();
    expect_identical_replay(&sandbox);
}

#[test]
fn a_launch_that_never_comes_has_its_cause_and_leaves_no_folder() {
    let sandbox = Sandbox::new();
    let unknown = try_mode(&sandbox, &["--kernel", "sub"], "orders rejected 2 wait").expect_code(2);
    unknown.expect_stderr("no kernel named sub was launched; these were:\n  add (2 launches)");
    try_mode(&sandbox, &["--kernel", "add", "--launch", "3"], "orders rejected 2 wait")
        .expect_code(2)
        .expect_stderr("there is no launch 3 of add: the program made 2 launches");
    try_capture(&sandbox, &[], &["true"]).expect_code(2).expect_stderr("no kernels were recorded");
    try_capture(&sandbox, &[], &["./absent"]).expect_code(2).expect_stderr("was not found");
    assert!(!Path::new(&sandbox.path(CAPSULE)).exists());
}

#[test]
fn a_launch_that_crashes_inside_its_enqueue_is_counted() {
    try_mode(&Sandbox::synchronous(), &["--kernel", "stray", "--launch", "2"], "orders stray 2nd")
        .expect_code(2)
        .expect_stderr("there is no launch 2 of stray: the program made 1 launch");
}

#[test]
fn memory_that_does_not_fit_is_reported_and_the_program_goes_on() {
    let sandbox = Sandbox::new();
    let script = format!("ulimit -f 16384; exec {}", command("orders overtaking").join(" "));
    try_capture(&sandbox, &[], &["sh", "-c", &script])
        .expect_code(2)
        .expect_stderr("result ")
        .expect_stderr("its memory could not be saved: File too large");
}

#[test]
fn nothing_is_overwritten_unasked() {
    let sandbox = Sandbox::new();
    let program = command("orders").remove(0);
    let capture = |flags: &[&str]| {
        sandbox.ndscope(
            &[&["capture", "--kernel", "add"], flags, &["--", &program, "rejected", "1"]].concat(),
        )
    };
    for name in ["add.capsule", "add-2.capsule"] {
        assert_eq!(capture(&["--json"]).expect_success().json()["capsule"], name);
    }
    capture(&["-o", "add.capsule"]).expect_code(2).expect_stderr("already holds a capsule");
    sandbox.write("mine/notes.txt", "mine");
    capture(&["-o", "mine", "--force"]).expect_code(2).expect_stderr("is not a capsule");
    sandbox.write("add.capsule/source/notes.txt", "mine");
    capture(&["-o", "add.capsule", "--force"]).expect_success();
    assert!(Path::new(&sandbox.path("add.capsule/source/notes.txt")).exists());
}
