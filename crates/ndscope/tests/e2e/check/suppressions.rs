use super::sandbox;

#[test]
fn a_suppressed_finding_is_counted_and_passes() {
    let sandbox = sandbox();
    sandbox.write(
        "known.txt",
        "\u{feff}# Meant.\r\nkernels.cl:5:out-of-bounds  # the halo\r\nkernels.cl:6\r\n",
    );
    let outcome = sandbox.ndscope(&["check", "overrun.json", "--suppressions", "known.txt"]);
    outcome.expect_success().expect_stdout(&[
        "no findings (1 suppressed)",
        "matched nothing: kernels.cl:6 (known.txt:3)",
    ]);
    sandbox
        .ndscope(&["check", "overrun.json", "--suppress", "kernels.cl:5:data-race"])
        .expect_code(1);
}

#[test]
fn a_race_is_suppressed_by_either_line() {
    let sandbox = sandbox();
    for place in ["kernels.cl:11", "kernels.cl:12"] {
        let outcome = sandbox.ndscope(&[
            "check",
            "swap.json",
            "--only",
            "races",
            "--json",
            "--suppress",
            place,
        ]);
        assert_eq!(outcome.expect_success().json()["suppressed"], 1);
    }
}

#[test]
fn a_bad_suppression_is_refused_with_its_place() {
    let sandbox = sandbox();
    sandbox.write("known.txt", "kernels.cl:5\nkernels.cl five\n");
    let check = |flag, value| sandbox.ndscope(&["check", "twice.json", flag, value]).expect_code(2);
    check("--suppressions", "known.txt").expect_stderr("known.txt:2: write FILE:LINE");
    check("--suppressions", "gone.txt").expect_stderr("cannot read gone.txt");
    check("--suppress", "kernels.cl:5:race").expect_stderr("data-race");
}
