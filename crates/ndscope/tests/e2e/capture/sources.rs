//! Each kind of program, and the files that source came from.

use super::{CAPSULE, expect_identical_replay, manifest, round_trip, try_mode};
use crate::support::Sandbox;
use serde_json::json;

const KERNEL: &str = "#include \"bonus.h\"
// Adds a multiple of each term, and a bonus.
kernel void add(global int *sums, global const int *terms) {
  sums[get_global_id(0)] += FACTOR * terms[get_global_id(0)] + BONUS;
}
";

#[test]
fn source_behind_a_prefix_is_matched_to_its_file_and_an_edit_of_that_file_replays() {
    let sandbox = Sandbox::new();
    sandbox.write("kernels/sum.cl", KERNEL);
    sandbox.write("headers/bonus.h", "#define BONUS 4\n");
    let manifest = round_trip(&sandbox, &["--kernel", "add"], "builds file kernels/sum.cl");
    assert_eq!(manifest["program"]["source"], json!(["source/prefix.cl", "source/kernels/sum.cl"]));
    assert_eq!(manifest["origins"]["source/kernels/sum.cl"], sandbox.path("kernels/sum.cl"));

    std::fs::remove_dir_all(sandbox.path("headers")).unwrap();
    expect_identical_replay(&sandbox);
    sandbox.write("kernels/sum.cl", &KERNEL.replace("+ BONUS", "- BONUS"));
    sandbox.ndscope(&["replay", CAPSULE, "--source", "kernels/sum.cl"]).expect_code(1);
}

#[test]
fn a_file_that_lies_elsewhere_is_found_through_source_dir() {
    let elsewhere = Sandbox::new();
    elsewhere.write("sum.cl", KERNEL);
    let sandbox = Sandbox::new().with_env("KERNEL_FILE", &elsewhere.path("sum.cl"));
    sandbox.write("headers/bonus.h", "#define BONUS 4\n");
    let unmatched = try_mode(&sandbox, &[], "builds file").expect_success();
    assert!(unmatched.stdout.contains("no file on disk matched"), "{}", unmatched.stdout);
    try_mode(&sandbox, &["--source-dir", &elsewhere.path("")], "builds file").expect_success();
    let origins = manifest(&sandbox)["origins"].clone();
    assert!(origins.as_object().unwrap().values().any(|it| *it == elsewhere.path("sum.cl")));
}

#[test]
fn a_linked_program_keeps_its_parts_and_headers_that_are_gone() {
    let manifest = round_trip(&Sandbox::new(), &["--kernel", "add"], "builds linked");
    assert_eq!(manifest["program"]["link"][1]["options"], "-DFACTOR=7");
    assert_eq!(manifest["arguments"][0]["type"], "int*");
}

#[test]
fn a_binary_is_saved_as_it_is() {
    let manifest = round_trip(&Sandbox::new(), &["--kernel", "add"], "builds binary");
    assert_eq!(manifest["program"], json!({"binary": "binary/program.bin"}));
}

#[test]
fn tune_captures_first_when_it_is_given_a_program() {
    let (sandbox, program) = (Sandbox::new(), super::command("orders").remove(0));
    let flags = ["tune", "--json", "--local", "captured", "--kernel", "add"];
    let tuned = sandbox.ndscope(&[&flags[..], &["--", &program, "rejected", "1", "wait"]].concat());
    assert_eq!(tuned.expect_success().expect_stderr("is in add.capsule").json()["kernel"], "add");
    sandbox.ndscope(&[&flags[..], &["add.capsule"]].concat()).expect_code(2);
}

#[test]
fn a_build_that_the_driver_refuses_leaves_the_options_as_they_were() {
    let manifest = round_trip(&Sandbox::new(), &[], "waits rebuilt");
    assert!(manifest["program"]["options"].is_null(), "{manifest}");
}

#[test]
fn an_edit_is_told_which_headers_are_copies_and_can_use_its_own() {
    let sandbox = Sandbox::new();
    sandbox.write("kernels/sum.cl", KERNEL);
    sandbox.write("headers/bonus.h", "#define BONUS 4\n");
    sandbox.write("kernels/bonus.h", "#error the program never took this one\n");
    try_mode(&sandbox, &[], "builds file kernels/sum.cl").expect_success();
    sandbox.write("headers/bonus.h", "#define BONUS 5\n");
    let replay = |flags: &[&str]| {
        sandbox.ndscope(&[&["replay", CAPSULE, "--source", "kernels/sum.cl"], flags].concat())
    };
    let page = replay(&["-D", "FATCOR=2"]).expect_success().stdout;
    assert!(page.contains("the capsule's copies: bonus.h"), "{page}");
    assert!(page.contains("never mentions the macro FATCOR"), "{page}");
    assert!(!replay(&["-I", "headers"]).expect_code(1).stdout.contains("copies"));
    sandbox.write("helper.cl", "int twice(int it) { return 2 * it; }\n");
    replay(&["--source", "helper.cl"]).expect_code(2).expect_stderr("does not define add");
}
