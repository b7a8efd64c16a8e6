//! `run --hash-outputs` and `diff --outputs`.

use crate::support::{NDSCOPE, Outcome, Sandbox, program};
use serde_json::json;

fn record(sandbox: &Sandbox, trace: &str, name: &str, arguments: &str) -> Outcome {
    let program = program(name);
    let words = ["run", "--hash-outputs", "--force", "-o", trace, "--", &program];
    sandbox.ndscope(&Vec::from_iter(words.into_iter().chain(arguments.split(' '))))
}

fn diff_of_steps(sandbox: &Sandbox, steps: [&str; 2], flags: &[&str]) -> Outcome {
    for (trace, steps) in ["a", "b"].into_iter().zip(steps) {
        record(sandbox, trace, "captured_orders", &format!("steps {steps}")).expect_success();
    }
    sandbox.ndscope(&[&["diff", "--outputs", "a", "b"], flags].concat())
}

#[test]
fn equal_runs_agree_although_part_of_their_memory_was_never_written() {
    let same =
        diff_of_steps(&Sandbox::new(), ["1 2 3", "1 2 3"], &["--json"]).expect_success().json();
    assert_eq!([&same["compared"], &same["first"]], [&json!(3), &json!(null)]);
}

#[test]
fn a_kernel_that_computes_another_result_is_named_and_the_printed_command_captures_it() {
    let sandbox = Sandbox::new();
    let text = diff_of_steps(&sandbox, ["1 2 3", "1 2x 3"], &[]).expect_code(1).stdout;
    assert!(text.starts_with("the runs part at launch 2 of add, in argument 0"), "{text}");
    assert!(text.contains("the kernel computed another result"), "{text}");
    let command =
        text.lines().find_map(|line| line.strip_prefix("to capture it: ndscope")).unwrap();
    sandbox.native(&["sh", "-c", &format!("{NDSCOPE}{command}")]).expect_success();
    let manifest = std::fs::read_to_string(sandbox.path("add.capsule/capsule.json")).unwrap();
    assert!(manifest.contains("\"launch\": 2"));
}

#[test]
fn an_input_that_the_host_changed_is_blamed_before_the_output() {
    let found =
        diff_of_steps(&Sandbox::new(), ["1 2 3", "1 2 4"], &["--json"]).expect_code(1).json();
    let first = &found["first"];
    assert_eq!(
        json!([first["launch"], first["argument"], first["differs"]]),
        json!([3, 1, "before-launch"])
    );
}

#[test]
fn runs_with_other_launches_differ() {
    let found = diff_of_steps(&Sandbox::new(), ["1 2", "1"], &["--json"]).expect_code(1).json();
    assert_eq!(found["unequal_counts"][0]["launches"], json!([2, 1]));
}

#[test]
fn what_cannot_be_compared_says_why() {
    let sandbox = Sandbox::new();
    record(&sandbox, "a", "captured_orders", "stray").expect_code(139);
    let crashed = sandbox.ndscope(&["diff", "--outputs", "a", "a"]).expect_code(2).stdout;
    assert!(crashed.contains("ended before the launch did"), "{crashed}");
    sandbox.record(&[], &[&program("captured_orders"), "steps", "1"]);
    let unhashed = sandbox.ndscope(&["diff", "--outputs", "a", "trace"]).expect_code(2);
    unhashed.expect_stderr("trace holds no hashes");
}

#[test]
fn a_crash_inside_an_enqueue_leaves_that_launch_not_compared() {
    let sandbox = Sandbox::synchronous();
    record(&sandbox, "a", "captured_orders", "stray second").expect_code(139);
    let found = sandbox.ndscope(&["diff", "--outputs", "a", "a", "--json"]).expect_code(2).json();
    assert_eq!(json!([found["compared"], found["not_compared"]]), json!([1, 1]));
    assert_eq!(found["first_not_compared"]["kernel"], "stray");
}

#[test]
fn the_program_cannot_tell_that_its_memory_is_hashed() {
    let sandbox = Sandbox::new();
    let modes = [
        ("captured_orders", &["gated", "overtaking", "hasty callback", "rejected 600 wait"][..]),
        ("captured_waits", &["abandoned", "backlog", "allocating-callback", "exiting"]),
        ("captured_arguments", &["values", "views", "hidden", "images", "svm"]),
    ];
    for (name, mode) in
        modes.into_iter().flat_map(|(name, modes)| modes.iter().map(move |it| (name, it)))
    {
        let path = program(name);
        let alone =
            sandbox.native(&Vec::from_iter([path.as_str()].into_iter().chain(mode.split(' '))));
        assert_eq!(
            record(&sandbox, "a", name, mode).expect_success().stdout,
            alone.stdout,
            "{mode}"
        );
        sandbox.ndscope(&["diff", "--outputs", "a", "a"]).expect_success();
    }
}
