use crate::support::{NDSCOPE, Outcome, Running, Sandbox, columns, program};
use serde_json::json;

fn check(sandbox: &Sandbox, options: &[&str], arguments: &[&str]) -> Outcome {
    let command = ["--", &program("checked")];
    sandbox.ndscope(&[&["check", "--only", "bounds"], options, &command, arguments].concat())
}

#[test]
fn the_first_launches_of_every_kernel_are_checked_and_nothing_is_left() {
    let sandbox = Sandbox::new();
    let scratch = sandbox.path("scratch");
    std::fs::create_dir(&scratch).unwrap();
    let sandbox = sandbox.with_env("TMPDIR", &scratch);
    let outcome = check(&sandbox, &[], &[]);
    assert_eq!(std::fs::read_dir(&scratch).unwrap().count(), 0);
    let outcome = outcome.expect_success().expect_stderr("checking shifted").expect_stderr("done");
    outcome.expect_stdout(&[
        "no findings; checked 5 of 7 launches of 2 kernels",
        "ndscope check --all -- ",
    ]);
}

#[test]
fn all_finds_a_fault_in_a_late_launch() {
    let json = check(&Sandbox::new(), &["--all", "--json"], &[]).expect_code(1).json();
    let keys = ["kernel", "launch", "line", "argument", "index", "size", "work_item"];
    assert_eq!(
        columns(&json["findings"], &keys),
        json!([["shifted", 5, 5, "in", 67, 67, [63, 0, 0]]])
    );
    let kernels = columns(&json["kernels"], &["name", "launches", "checked", "skipped"]);
    assert_eq!(kernels, json!([["add", 2, 2, null], ["shifted", 5, 5, null]]));
    assert_eq!(json["kernels"][0]["output"], "identical");
}

#[test]
fn a_kernel_or_one_launch_can_be_chosen() {
    let sandbox = Sandbox::new();
    let outcome = check(&sandbox, &["--kernel", "shifted", "--launches", "4"], &[]);
    outcome.expect_success().expect_stdout(&["checked 4 of 5 launches of shifted"]);
    let outcome = check(&sandbox, &["--kernel", "shifted", "--launch", "5"], &[]);
    outcome.expect_code(1).expect_stdout(&["shifted, launch 5", "ndscope check shifted.capsule"]);
    check(&sandbox, &["--kernel", "shfted"], &[]).expect_code(2).expect_stderr("shifted");
}

#[test]
fn a_kernel_without_source_is_not_passed_as_clean() {
    check(&Sandbox::new(), &["--launches", "1"], &["cached"]).expect_code(2).expect_stdout(&[
        "not checked: bump\n  the kernel has no source",
        "cache of binaries",
        "no findings, but not everything could be checked; checked 2 of 8 launches of 3 kernels",
    ]);
}

#[test]
fn repeats_fold_over_a_programs_launches_and_over_a_folder_of_them() {
    let sandbox = Sandbox::new();
    let keys = ["file", "line", "launch", "launches", "count"];
    let folded = json!([["source/program.cl", 5, 5, 2, 2]]);
    let json = check(&sandbox, &["--all", "--json"], &["again"]).expect_code(1).json();
    assert_eq!(columns(&json["findings"], &keys), folded);

    let capture = ["capture", "--all", "-o", "all", "--", &program("checked"), "again"];
    sandbox.ndscope(&capture).expect_success();
    let outcome = sandbox.ndscope(&["check", "--only", "bounds", "--json", "all"]);
    let json = outcome.expect_code(1).json();
    assert_eq!(columns(&json["findings"], &keys), folded);
    assert_eq!(columns(&json["kernels"], &["launches", "checked"]), json!([[2, 2], [6, 6]]));
}

#[test]
fn ctrl_c_ends_the_program_and_its_launches_are_not_passed_as_clean() {
    let (sandbox, checked) = (Sandbox::new(), program("checked"));
    let words = [NDSCOPE, "check", "--only", "bounds", "--launches", "1", "--", &checked, "wait"];
    let mut running = Running::start_on_terminal(sandbox.command(&words));
    running.wait_for_stderr("done");
    running.send("\x03");
    let verdict = "interrupted: no findings; checked 2 of 7 launches";
    running.wait().expect_code(2).expect_stdout(&[verdict, "SIGINT"]);
}
