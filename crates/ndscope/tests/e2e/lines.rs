//! The command `lines`. Its counts for all kinds of code are the matter of `corpus/cases`.

use crate::support::{Sandbox, columns, program};
use serde_json::json;

const ITEMS: u64 = 256 * 256;
const TRACE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1.1");

#[test]
fn json_has_the_counts_the_source_and_the_verdict_on_the_output() {
    let outcome =
        Sandbox::with_kernels().ndscope(&["lines", "turn.json", "--json", "--counts-only"]);
    let json = outcome.expect_success().json();
    assert_eq!(
        columns(&json["lines"], &["line", "executions", "global_read_bytes", "global_write_bytes"]),
        json!([
            [22, ITEMS, 0, 0],
            [23, ITEMS, 0, 0],
            [24, 4 * ITEMS, 0, 0],
            [25, 3 * ITEMS, 0, 0],
            [26, ITEMS, 4 * ITEMS, 4 * ITEMS]
        ])
    );
    assert_eq!(json["files"][0]["lines"][22], "  float sum = 0;");
    assert_eq!(
        (&json["output"], &json["warp"], &json["roofline"]),
        (&json!("identical"), &json!(null), &json!(null))
    );
}

#[test]
fn the_terminal_and_the_page_have_the_model_the_advice_and_the_roofline() {
    let sandbox = Sandbox::with_kernels();
    let outcome = sandbox.ndscope(&["lines", "turn.json", "--html", "turn.html"]).expect_success();
    let outcome = outcome.expect_stdout(&[
        "256 KiB",
        "32 (4)",
        "modelled: ",
        "what a GPU would do",
        "measured: ",
        "warning[uncoalesced]",
        "roofline: the launch reaches",
    ]);
    assert!(!outcome.stdout.contains("void twice"), "{outcome}");
    let page = sandbox.read("turn.html");
    assert!(page.contains("class=\"card heat-map\"") && page.contains("<figure class=\"chart\">"));
}

#[test]
fn counts_alone_have_no_other_column() {
    let outcome =
        Sandbox::with_kernels().ndscope(&["lines", "turn.json", "--counts-only", "--all-lines"]);
    let outcome = outcome.expect_success().expect_stdout(&["void twice", "262 k"]);
    assert!(
        !outcome.stdout.contains("modelled") && !outcome.stdout.contains("roofline"),
        "{outcome}"
    );
}

#[test]
fn a_program_is_captured_first_and_needs_its_source() {
    let (sandbox, checked) = (Sandbox::new(), program("checked"));
    let lines = |kernel| {
        sandbox.ndscope(&["lines", "--counts-only", "--kernel", kernel, "--", &checked, "cached"])
    };
    lines("add").expect_success().expect_stdout(&["512 B", "ndscope replay add.capsule"]);
    lines("bump").expect_code(2).expect_stderr("the kernel has no source");
}

#[test]
fn a_report_takes_profiles_and_refuses_other_files() {
    let sandbox = Sandbox::with_kernels();
    let profile =
        sandbox.ndscope(&["lines", "turn.json", "--json", "--counts-only"]).expect_success();
    sandbox.write("profile.json", &profile.stdout);
    let report = |more: &[&str]| {
        sandbox.ndscope(&[&["report", TRACE, "-o", "run.html", "--lines"], more].concat())
    };
    report(&["turn.json"])
        .expect_code(2)
        .expect_stderr("turn.json is not what `ndscope lines --json` prints");
    report(&["profile.json", "--no-source"]).expect_code(2);
    report(&["profile.json", "--lines", "profile.json"])
        .expect_success()
        .expect_stderr("holds kernel source");
    assert_eq!(sandbox.read("run.html").matches("class=\"card heat-map\"").count(), 2);
}
