//! `replay`, on the hand-written capsules of `tests/fixtures/capsule-1.0` and on edits of them.

mod arrays;
mod failures;
mod outputs;
mod probes;
mod watch;

use crate::support::{Outcome, Sandbox};
use serde_json::Value;
use std::fs;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/capsule-1.0");

/// A sandbox with a copy of the fixtures in its folder `c`.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("c")).unwrap();
    for entry in fs::read_dir(FIXTURES).unwrap().map(Result::unwrap) {
        let name = format!("c/{}", entry.file_name().display());
        fs::copy(entry.path(), sandbox.path(&name)).unwrap();
    }
    sandbox
}

fn fixture(name: &str) -> String {
    fs::read_to_string(format!("{FIXTURES}/{name}")).unwrap()
}

/// Makes a changed copy of a fixture's manifest the capsule's own.
fn edit(sandbox: &Sandbox, name: &str, change: impl FnOnce(&mut Value)) {
    let mut manifest = serde_json::from_str(&fixture(name)).unwrap();
    change(&mut manifest);
    sandbox.write("c/capsule.json", &manifest.to_string());
}

#[track_caller]
fn replay(sandbox: &Sandbox, options: &[&str]) -> Outcome {
    sandbox.ndscope(&[&["replay", "c", "--repeats", "6"], options].concat())
}

#[track_caller]
fn assert_holds(text: &str, wanted: &[&str]) {
    wanted.iter().for_each(|it| assert!(text.contains(it), "no {it:?} in\n{text}"));
}
