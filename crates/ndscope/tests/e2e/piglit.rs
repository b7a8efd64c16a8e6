//! piglit's OpenCL tests give the same verdicts with and without ndscope.

use std::collections::BTreeSet;

use crate::support::{Sandbox, installed_or_skip};

const RUN: [&str; 10] =
    ["piglit", "run", "cl", "-t", "^api@", "-t", "^custom@", "-t", "^program@build", "results"];

/// A "NAME VERDICT" line for each test that ran in `sandbox`.
fn verdicts(sandbox: &Sandbox) -> BTreeSet<String> {
    let format = "{name} {result}";
    let listing = sandbox.native(&["piglit", "summary", "csv", "--format", format, "results"]);
    listing.expect_success().stdout.lines().map(Into::into).collect()
}

#[test]
fn verdicts_are_the_same() {
    if !installed_or_skip("piglit") {
        return;
    }
    let (plain, recorded) = (Sandbox::new(), Sandbox::new());
    plain.native(&RUN).expect_success();
    let expected = verdicts(&plain);
    let passes = expected.iter().filter(|line| line.ends_with(" pass")).count();
    assert!(passes >= 40, "piglit hardly ran: {expected:?}");

    let summary = recorded.record(&[], &RUN);
    let found = verdicts(&recorded);
    let changed: Vec<_> = expected.symmetric_difference(&found).collect();
    assert!(changed.is_empty(), "verdicts differ: {changed:#?}");
    assert!(summary.rows("processes").len() >= 40, "{summary}");
    summary.assert_no_finding("trace-damaged");
}
