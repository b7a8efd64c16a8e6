//! `debug -- PROGRAM`. The lines are those of the source in `debugged.c`.

use crate::support::{Cuda, NDSCOPE, Outcome, Running, Sandbox, eventually, program};
use std::path::Path;

/// With a `TMPDIR` of its own.
fn sandbox(base: Sandbox) -> Sandbox {
    let scratch = base.path("scratch");
    std::fs::create_dir(&scratch).unwrap();
    base.with_env("TMPDIR", &scratch)
}

/// What the program prints is part of stdout, so that the order shows.
fn command(sandbox: &Sandbox, flags: &[&str], words: &[&str]) -> std::process::Command {
    let debug = ["sh", "-c", "exec \"$@\" 2>&1", "sh", NDSCOPE, "debug"];
    sandbox.command(&[&debug, flags, &["--"], words].concat())
}

fn start(sandbox: &Sandbox, flags: &[&str], mode: &str) -> Running {
    let debugged = program("debugged");
    let words = Vec::from_iter([&debugged[..]].into_iter().chain(mode.split(' ')));
    Running::start(command(sandbox, flags, &words))
}

/// No process of any run is left, and no file.
fn is_clean(sandbox: &Sandbox, printed: &str) -> bool {
    let is_alive = |pid: &str| {
        let stat = std::fs::read_to_string(Path::new("/proc").join(pid).join("stat"));
        stat.is_ok_and(|it| !it.contains(") Z "))
    };
    !printed.lines().filter_map(|it| it.strip_prefix("pid ")).any(is_alive)
        && std::fs::read_dir(sandbox.path("scratch")).unwrap().count() == 0
}

#[track_caller]
fn finish(sandbox: &Sandbox, mut running: Running, script: &str) -> Outcome {
    running.send(script);
    let outcome = running.finish();
    assert!(is_clean(sandbox, &outcome.stdout), "something is left of {outcome}");
    outcome
}

#[track_caller]
fn debug(sandbox: &Sandbox, flags: &[&str], mode: &str, script: &str) -> Outcome {
    finish(sandbox, start(sandbox, flags, mode), script).expect_success()
}

#[test]
fn each_launch_is_stopped_in_before_the_program_goes_on() {
    for base in [Sandbox::new(), Sandbox::synchronous()] {
        let script = "work-item 63\nbreak 3\nrun\nprint old\ncontinue\nprint old\ncontinue\n";
        debug(&sandbox(base), &[], "named grow twice grow", script).expect_in_order(&[
            "launching grow by 1",
            "[Launch 1 of grow",
            "old = 63",
            "launched grow by 1",
            "launching grow by 3",
            "[Launch 2 of grow",
            "old = 128",
            "launched grow by 3",
            "last cell 131",
            "[The program ended: exit status 0]",
        ]);
    }
}

#[test]
fn launches_that_were_passed_over_count_and_a_new_breakpoint_brings_their_kernel_back() {
    let script = "work-item 1\nbreak twice\nrun\nlist 2,2\nbreak grow\ncontinue\nprint cells[1]\n";
    debug(&sandbox(Sandbox::new()), &[], "named grow grow grow twice grow", script)
        .expect_in_order(&[
            "[Launch 1 of twice",
            "2\t  int old = cells[get_global_id(0)];",
            "[Launch 4 of grow",
            "cells[1] = 14",
        ]);
}

#[test]
fn one_launch_of_one_kernel_can_be_chosen() {
    let (sandbox, mode) = (sandbox(Sandbox::new()), "named twice grow grow grow");
    debug(&sandbox, &["--kernel=grow", "--launch=2"], mode, "start\nprint by\nnext-launch\n")
        .expect_in_order(&["[Launch 2 of grow", "by = 3", "last cell 135"]);
    debug(&sandbox, &["--kernel=gorw"], mode, "start\n")
        .expect_in_order(&["no kernel named gorw was launched", "grow (3 launches)"]);
}

#[test]
fn launches_behind_a_user_event_from_a_callback_and_from_a_thread_all_come() {
    let script = format!("work-item 0\nbreak 3\nrun\n{}", "print old\ncontinue\n".repeat(4));
    debug(&sandbox(Sandbox::new()), &[], "indirect", &script).expect_in_order(&[
        "old = 0",
        "old = 1",
        "old = 3",
        "old = 6",
        "last cell 73",
    ]);
}

#[test]
fn the_launches_of_all_processes_come_in_one_count() {
    let (sandbox, debugged) = (sandbox(Sandbox::new()), program("debugged"));
    let both = "\"$0\" named grow & RANK=1 \"$0\" named twice grow; wait";
    let session = |flags: &[&str], script| {
        let running = Running::start(command(&sandbox, flags, &["sh", "-c", both, &debugged]));
        finish(&sandbox, running, script).expect_success()
    };
    session(&[], "work-item 0\nbreak grow\nrun\ncontinue\ncontinue\n")
        .expect_stdout(&["[Launch 1 of grow", "[Launch 2 of grow"])
        .expect_stdout(&["last cell 64", "last cell 128", "exit status 0"]);
    session(&["--rank=1"], "break grow\nrun\nprint by\n").expect_stdout(&["by = 2"]);
}

#[test]
fn a_kernel_that_crashes_its_program_is_stopped_in_first() {
    let script = "work-item 0\nbreak 10\nrun\nprint far\ndelete\ncontinue\n";
    let sandbox = sandbox(Sandbox::new());
    finish(&sandbox, start(&sandbox, &[], "named stray"), script)
        .expect_code(1)
        .expect_in_order(&["far = 17592186044416", "[The program ended: ended by SIGSEGV]"]);
}

#[test]
fn an_endless_kernel_is_stopped_in_and_ctrl_c_is_not_for_its_program() {
    let sandbox = sandbox(Sandbox::new());
    let mut running = start(&sandbox, &[], "named spin");
    running.send("break 15 if turns == 1000\nrun\nprint turns\ndelete\nnext-launch\n");
    let printed = running.wait_for_stdout("launched spin");
    running.signal_group(libc::SIGINT);
    running.wait_for_stdout("Interrupted between launches");
    assert!(!is_clean(&sandbox, &printed));
    finish(&sandbox, running, "kill\n").expect_in_order(&["turns = 1000", "[Killed]"]);
}

#[test]
fn every_run_reads_the_stdin_file_anew_and_a_held_program_just_ends() {
    let sandbox = sandbox(Sandbox::new());
    let source = "kernel void set(global int *cells, int by) {\n  cells[0] = by;\n}\n";
    sandbox.write("there/set.cl", source);
    let flags = ["--stdin=there/set.cl", "-C", "there"];
    let outcome = debug(&sandbox, &flags, "piped set", "break set.cl:2\nrun\nrun\nquit\n");
    let run = [&format!("read {} bytes", source.len())[..], "set () at there/set.cl:2"];
    let outcome = outcome.expect_in_order(&[run, run].concat());
    assert!(!outcome.stdout.contains("launched"), "{outcome}");
    // The commands are not for the program.
    debug(&sandbox, &[], "piped", "run\necho still here\\n\n")
        .expect_in_order(&["read 0 bytes", "still here"]);
}

#[test]
fn nothing_is_left_when_the_debugger_is_killed() {
    let sandbox = sandbox(Sandbox::new());
    for signal in [libc::SIGTERM, libc::SIGHUP, libc::SIGKILL] {
        let mut running = start(&sandbox, &[], "named grow");
        running.send("start\n");
        running.wait_for_stdout("[Launch 1 of grow");
        running.signal_group(signal);
        let outcome = running.finish();
        assert!(!outcome.stdout.contains("launched"), "{outcome}");
        eventually("nothing is left", || is_clean(&sandbox, &outcome.stdout));
    }
}

#[test]
fn a_breakpoint_that_never_hit_says_why() {
    let sandbox = sandbox(Sandbox::new());
    sandbox.write("k.cl", "kernel void k(global int *cells) {\n  cells[0] = 1;\n}\n");
    debug(&sandbox, &["--stdin=k.cl"], "piped", "break k.cl:2\nbreak other.cl:2\nrun\n")
        .expect_in_order(&["Breakpoint 1 (k.cl:2) never hit", "launched"])
        .expect_in_order(&["Breakpoint 2 (other.cl:2) never hit", "no program"]);
    debug(&sandbox, &[], "binary grow", "break grow\nrun\n").expect_in_order(&[
        "last cell 64",
        "never hit",
        "binary",
    ]);
}

#[test]
fn a_launch_that_the_driver_turns_down_is_named_and_not_counted() {
    debug(&sandbox(Sandbox::new()), &[], "mistaken", "break 3 if by == 2\nrun\n").expect_in_order(
        &["CL_INVALID_KERNEL_ARGS", "CL_INVALID_WORK_GROUP_SIZE", "[Launch 1 of grow"],
    );
}

#[test]
fn a_program_that_cannot_start_or_launches_nothing_says_why() {
    let sandbox = sandbox(Sandbox::new());
    let run = |flags: &[&str], program| {
        finish(&sandbox, Running::start(command(&sandbox, flags, &[program])), "start\n")
    };
    run(&[], "./absent").expect_code(2).expect_stdout(&["./absent was not found"]);
    run(&["-C", "absent"], "true").expect_code(2).expect_stdout(&["the program in absent"]);
    run(&["--stdin=absent"], "true").expect_code(2).expect_stdout(&["the --stdin absent"]);
    run(&[], "false").expect_stdout(&["ended: exit status 1", "false never loaded OpenCL"]);
    sandbox.ndscope(&["debug", "-C", ".", "k.json"]).expect_code(2).expect_stderr("cannot be used");
}

#[test]
fn a_cuda_program_is_told_to_be_one() {
    let Some(cuda) = Cuda::new() else { return };
    let words = [&["--"], &cuda.command("init launch:1:1 sync")[..]].concat();
    cuda.sandbox.debug(&words, "start\n").expect_stdout(&["launches its kernels through CUDA"]);
}
