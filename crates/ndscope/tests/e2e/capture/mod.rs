//! `capture` on PoCL. What a capsule holds is judged by replaying it.

mod arguments;
mod endings;
mod many;
mod orders;
mod real_programs;
mod sources;

use crate::support::{Outcome, Sandbox, program};
use serde_json::Value;
use std::fs;

const CAPSULE: &str = "capsule";

/// `capture -o CAPSULE FLAGS -- PROGRAM`, in place of any capsule before.
fn try_capture(sandbox: &Sandbox, flags: &[&str], command: &[&str]) -> Outcome {
    sandbox.ndscope(&[&["capture", "-o", CAPSULE, "--force"], flags, &["--"], command].concat())
}

/// One of the programs `captured_NAME.c`, with its arguments.
fn command(words: &str) -> Vec<String> {
    let mut words = Vec::from_iter(words.split(' ').map(str::to_owned));
    words[0] = program(&format!("captured_{}", words[0]));
    words
}

fn try_mode(sandbox: &Sandbox, flags: &[&str], words: &str) -> Outcome {
    try_capture(sandbox, flags, &Vec::from_iter(command(words).iter().map(String::as_str)))
}

fn manifest(sandbox: &Sandbox) -> Value {
    serde_json::from_slice(&fs::read(sandbox.path("capsule/capsule.json")).unwrap()).unwrap()
}

#[track_caller]
fn expect_identical_replay(sandbox: &Sandbox) {
    let outcome = sandbox.ndscope(&["replay", CAPSULE, "--repeats", "2"]).expect_success();
    assert!(outcome.stdout.contains("identical"), "{}", outcome.stdout);
}

/// Captures a launch that leaves the program's output as it was, and that replays to its own.
#[track_caller]
fn round_trip(sandbox: &Sandbox, flags: &[&str], words: &str) -> Value {
    let alone = sandbox.native(&Vec::from_iter(command(words).iter().map(String::as_str)));
    let captured = try_mode(sandbox, flags, words).expect_success();
    let own_lines = captured.stderr.lines().filter(|line| !line.starts_with("ndscope:"));
    assert_eq!(Vec::from_iter(own_lines), Vec::from_iter(alone.expect_success().stdout.lines()));
    expect_identical_replay(sandbox);
    manifest(sandbox)
}

/// The numbers in a memory's file, where `phase` is `before` or `after`.
fn numbers(sandbox: &Sandbox, memory: &str, phase: &str) -> Vec<i32> {
    let file = manifest(sandbox)["memory"][memory][phase]["raw"]["file"].clone();
    let bytes = fs::read(sandbox.path(&format!("{CAPSULE}/{}", file.as_str().unwrap()))).unwrap();
    bytes.as_chunks().0.iter().map(|word| i32::from_le_bytes(*word)).collect()
}
