//! `capture --each` and `--all`.

use super::command;
use crate::support::{NDSCOPE, Outcome, Running, Sandbox, eventually, with_enough_time};
use ndscope_format::harvest::{BACKLOG_LAUNCHES, Exchange};
use serde_json::{Value, json};
use std::fs;
use std::path::Path;
use std::time::Duration;

const FOLDER: &str = "many";

fn start(sandbox: &Sandbox, flags: &[&str], program: &[String]) -> Running {
    let program = Vec::from_iter(program.iter().map(String::as_str));
    let words = [&[NDSCOPE, "capture", "-o", FOLDER], flags, &["--"], &program].concat();
    Running::start(sandbox.command(&words))
}

fn harvest(sandbox: &Sandbox, flags: &[&str], words: &str) -> Outcome {
    _ = fs::remove_dir_all(sandbox.path(FOLDER));
    start(sandbox, flags, &command(words)).finish()
}

fn entries(sandbox: &Sandbox) -> Vec<String> {
    let entries = fs::read_dir(sandbox.path(FOLDER)).unwrap();
    let mut names = Vec::from_iter(entries.map(|it| it.unwrap().file_name().display().to_string()));
    names.sort();
    names
}

fn manifest(sandbox: &Sandbox, name: &str) -> Value {
    let path = sandbox.path(&format!("{FOLDER}/{name}.capsule/capsule.json"));
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn first_number(sandbox: &Sandbox, name: &str, memory: &str, phase: &str) -> i32 {
    let file = manifest(sandbox, name)["memory"][memory][phase]["raw"]["file"].clone();
    let path = sandbox.path(&format!("{FOLDER}/{name}.capsule/{}", file.as_str().unwrap()));
    i32::from_le_bytes(*fs::read(path).unwrap().first_chunk().unwrap())
}

fn tally(name: &str, [launches, wanted, saved]: [u64; 3]) -> Value {
    json!({"name": name, "launches": launches, "wanted": wanted, "saved": saved, "failures": []})
}

#[track_caller]
fn expect_usual_output(sandbox: &Sandbox, outcome: &Outcome, words: &str) {
    let alone = sandbox.native(&Vec::from_iter(command(words).iter().map(String::as_str)));
    assert_eq!(outcome.stderr, alone.expect_success().stdout);
}

#[test]
fn each_distinct_kernel_gives_its_first_launches() {
    let sandbox = Sandbox::new();
    let outcome = harvest(&sandbox, &["--each", "2", "--json"], "many mixed").expect_success();
    expect_usual_output(&sandbox, &outcome, "many mixed");
    assert_eq!(
        outcome.json()["kernels"],
        json!([tally("add", [3, 2, 2]), tally("grow", [9, 4, 4])])
    );
    // Equal programs count together, and a launch's number is that of `--launch`.
    let names = ["add-1", "add-2", "grow-1", "grow-2", "grow-3", "grow-6"];
    assert_eq!(entries(&sandbox), names.map(|it| format!("{it}.capsule")));
    let sixth = manifest(&sandbox, "grow-6");
    assert_eq!(sixth["program"]["options"], "-DSTEP=100");
    assert_eq!(sixth["captured"]["launch"], 6);
    assert_eq!(
        ["before", "after"].map(|it| first_number(&sandbox, "grow-6", "cells", it)),
        [110, 210]
    );
    let replayed = sandbox.ndscope(&["replay", "many/grow-6.capsule", "--repeats", "1"]);
    assert!(replayed.expect_success().stdout.contains("identical"));

    let text =
        harvest(&sandbox, &["--all", "--kernel", "add"], "many mixed").expect_success().stdout;
    assert!(
        text.starts_with("saved 3 launches of 1 kernel in many\n  add: 3 of 3 launches\n"),
        "{text}"
    );
}

#[test]
fn processes_count_together_and_a_launch_that_is_turned_down_does_not() {
    let (sandbox, program) = (Sandbox::synchronous(), command("orders").remove(0));
    let script = format!("{program} rejected 2; {program} rejected 2");
    let shell = ["sh", "-c", &script].map(String::from);
    let outcome = start(&sandbox, &["--each", "3", "--json"], &shell).finish().expect_success();
    assert_eq!(outcome.json()["kernels"], json!([tally("add", [4, 3, 3])]));
    let sums = ["add-1", "add-2", "add-3"].map(|it| first_number(&sandbox, it, "sums", "after"));
    assert_eq!(sums, [3, 6, 3]);
}

#[test]
fn the_program_waits_while_ndscope_falls_behind() {
    const LAUNCHES: i32 = 60;
    for words in ["many crowd 60", "many crowd 60 gated"] {
        let sandbox = Sandbox::new();
        let exchange = Exchange::at(sandbox.path("many/.recording").into());
        // The program starts once ndscope stands still.
        let script = format!(
            "touch started; while [ ! -e go ]; do sleep 0.01; done; exec {}",
            command(words).join(" ")
        );
        let running = start(&sandbox, &["--all"], &["sh", "-c", &script].map(String::from));
        eventually("the shell runs", || Path::new(&sandbox.path("started")).exists());
        running.signal(libc::SIGSTOP);
        sandbox.write("go", "");
        eventually("the backlog is full", || exchange.is_full());
        std::thread::sleep(Duration::from_millis(200));
        assert_eq!(exchange.notices().len(), BACKLOG_LAUNCHES, "{words}");
        running.signal(libc::SIGCONT);
        expect_usual_output(&sandbox, &running.finish().expect_success(), words);
        for launch in 1..=LAUNCHES {
            let number = |phase| first_number(&sandbox, &format!("grow-{launch}"), "cells", phase);
            assert_eq!(["before", "after"].map(number), [launch - 1, launch], "{words}");
        }
    }
}

#[test]
fn the_program_goes_on_when_ndscope_is_killed() {
    let sandbox = Sandbox::new();
    let script = format!(
        "touch started; while [ ! -e go ]; do sleep 0.01; done; {} && touch done",
        command("many crowd 60").join(" ")
    );
    let running = start(&sandbox, &["--all"], &["sh", "-c", &script].map(String::from));
    eventually("the shell runs", || Path::new(&sandbox.path("started")).exists());
    running.signal(libc::SIGSTOP);
    sandbox.write("go", "");
    let exchange = Exchange::at(sandbox.path("many/.recording").into());
    eventually("the backlog is full", || exchange.is_full());
    running.signal(libc::SIGKILL);
    eventually("the program has ended well", || Path::new(&sandbox.path("done")).exists());
    eventually("the folder can be used again", || {
        start(&sandbox, &["--all"], &command("many crowd 1")).finish().status.success()
    });
}

#[test]
fn a_crash_keeps_the_earlier_capsules_and_the_inputs_of_its_own() {
    let sandbox = Sandbox::new();
    let result =
        harvest(&sandbox, &["--all", "--json"], "orders stray 2nd").expect_success().json();
    assert_eq!(result["kernels"], json!([tally("add", [1, 1, 1]), tally("stray", [1, 1, 1])]));
    assert!(result["capsules"][0]["unfinished"].is_null());
    for text in [&result["capsules"][1]["unfinished"], &result["ending"]] {
        assert!(text.as_str().unwrap().contains("SIGSEGV"), "{text}");
    }
}

#[test]
fn a_time_limit_or_a_signal_keeps_what_was_saved() {
    let sandbox = Sandbox::new();
    let outcome = with_enough_time(|seconds| {
        let flags = ["--all", "--timeout", &seconds.to_string()];
        Some(harvest(&sandbox, &flags, "orders spin")).filter(|it| it.status.success())
    });
    assert!(outcome.stdout.contains("spin-1.capsule has the inputs and no output"), "{outcome}");

    for (is_for_group, signal, name) in
        [(true, libc::SIGINT, "Ctrl-C"), (false, libc::SIGTERM, "SIGTERM")]
    {
        let sandbox = Sandbox::new();
        let running = start(&sandbox, &["--all"], &command("orders lingers"));
        let saved = sandbox.path("many/add-1.capsule/capsule.json");
        eventually("the launch is saved", || Path::new(&saved).exists());
        if is_for_group {
            running.signal_group(signal)
        } else {
            running.signal(signal)
        }
        let outcome = running.finish().expect_success();
        assert!(outcome.stdout.contains(name), "{outcome}");
        assert_eq!(entries(&sandbox), ["add-1.capsule"]);
    }
}

#[test]
fn a_launch_that_cannot_be_saved_has_its_cause_and_the_others_are_kept() {
    let sandbox = Sandbox::new();
    let text = harvest(&sandbox, &["--all"], "many refused").expect_success().stdout;
    assert!(
        text.contains("add: 1 of 2 launches\n    not saved: the memory of argument 1"),
        "{text}"
    );
    assert_eq!(entries(&sandbox), ["add-1.capsule"]);
}

#[test]
fn an_empty_harvest_has_its_cause_and_touches_nothing() {
    let sandbox = Sandbox::new();
    harvest(&sandbox, &["--all", "--kernel", "sub"], "orders rejected 2 wait")
        .expect_code(2)
        .expect_stderr("no kernel named sub was launched; these were:\n  add (2 launches)");
    harvest(&sandbox, &["--each", "1"], "orders rejected 0")
        .expect_code(2)
        .expect_stderr("with CL_INVALID_WORK_GROUP_SIZE");
    let of = |flags: &[&str], program: &str| start(&sandbox, flags, &[program.into()]).finish();
    of(&["--all"], "true").expect_code(2).expect_stderr("no kernels were recorded");
    of(&["--all"], "./absent").expect_code(2).expect_stderr("was not found");
    of(&["--all", "-C", "absent"], "true")
        .expect_code(2)
        .expect_stderr("cannot run the program in");
    assert!(!Path::new(&sandbox.path(FOLDER)).exists());

    for flags in [&["--each", "0"][..], &["--all", "--each", "1"], &["--all", "--launch", "1"]] {
        of(flags, "true").expect_code(2).expect_stderr("error:");
    }
    sandbox.write("many/notes.txt", "mine");
    of(&["--all"], "true").expect_code(2).expect_stderr("is not an empty folder");
    assert_eq!(entries(&sandbox), ["notes.txt"]);
}

#[test]
fn no_route_leaves_its_bytes_unwritten() {
    let sandbox = Sandbox::new();
    // Memory that was never written may hold anything.
    harvest(&sandbox, &["--all", "--ignore-pointers"], "many routes").expect_success();
    let written =
        |launch| manifest(&sandbox, &format!("add-{launch}"))["memory"]["terms"]["written"].clone();
    let copied = [[8, 72], [132, 140], [196, 204]];
    let expected = json!([[[32, 256]], null, [], null, null, copied, null]);
    assert_eq!(Value::from_iter((1..=7).map(written)), expected);
    assert_eq!(manifest(&sandbox, "add-2")["memory"]["sums"]["written"], json!([]));
}
