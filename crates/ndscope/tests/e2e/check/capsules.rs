use super::sandbox;
use crate::support::{NDSCOPE, Running, columns, program};
use serde_json::json;

#[test]
fn a_clean_launch_says_what_was_checked() {
    let sandbox = sandbox();
    sandbox.ndscope(&["check", "twice.json"]).expect_success().expect_stdout(&[
        "no findings; checked 1 launch of twice\n",
        "checks: bounds, races, barriers and uninitialized reads, on ",
        "the output is identical",
        "ndscope lines twice.json",
    ]);
}

#[test]
fn a_finding_is_drawn_and_is_status_1() {
    let sandbox = sandbox();
    sandbox.ndscope(&["check", "overrun.json"]).expect_code(1).expect_stdout(&[
        "error[out-of-bounds]",
        "kernels.cl:5:16",
        "5 |   out[i] = 2 * in[i + shift];",
        "--suppress kernels.cl:5:out-of-bounds",
    ]);
    let json = sandbox.ndscope(&["check", "overrun.json", "--json"]).expect_code(1).json();
    let keys = ["id", "line", "argument", "size", "count", "kernel", "launch"];
    assert_eq!(
        columns(&json["findings"], &keys),
        json!([["out-of-bounds", 5, "in", 64, 2, "twice", 1]])
    );
    assert_eq!(json["kernels"][0]["difference"]["cause"], "findings");
}

#[test]
fn only_the_chosen_checks_run_and_printf_is_labelled() {
    let sandbox = sandbox();
    let outcome = sandbox.ndscope(&["check", "swap.json", "--only", "races"]).expect_code(1);
    outcome.expect_stdout(&[
        "error[data-race]",
        "11 |   tile[i] = i;",
        "12 |   out[i] = tile[i ^ 1];",
    ]);
    let outcome = sandbox.ndscope(&["check", "swap.json", "--only", "bounds", "--nan"]);
    outcome
        .expect_success()
        .expect_stdout(&["(0, 0, 0) | item 0\n(1, 0, 0) | item 1\n", "bounds and NaNs"]);
}

#[test]
fn a_difference_that_the_plain_kernel_has_too_is_not_blamed_on_the_probes() {
    let sandbox = sandbox();
    sandbox.edit_json("twice.json", "wrong.json", |it| {
        it["memory"]["out"]["after"] = json!({"constant": 0})
    });
    sandbox.ndscope(&["check", "wrong.json"]).expect_success().expect_stdout(&[
        "the output differs from the capsule's: out[1] is 2, expected 0",
        "the plain kernel gives the same output here",
    ]);
}

#[test]
fn a_kernel_that_hangs_or_does_not_build_costs_no_other_its_result() {
    let sandbox = sandbox();
    sandbox.write("broken.cl", "kernel void swap(global int *out) { out[0] = nothing; }");
    sandbox
        .edit_json("swap.json", "broken.json", |it| it["program"]["source"] = "broken.cl".into());
    let capsules = ["check", "spin.json", "broken.json", "twice.json"];
    let outcome = crate::support::with_enough_time(|seconds| {
        let outcome = sandbox
            .ndscope(&[&capsules[..], &["--json", "--timeout", &seconds.to_string()]].concat());
        Some(outcome).filter(|it| it.json()["kernels"][2]["checked"] == 1)
    });
    let kernels = &outcome.expect_code(2).json()["kernels"];
    assert!(kernels[0]["skipped"].as_str().unwrap().contains("did not end within"), "{kernels}");
    assert!(kernels[1]["skipped"].as_str().unwrap().contains("nothing"), "{kernels}");
    assert_eq!(kernels[2]["output"], "identical");
}

#[test]
fn a_quick_kernel_whose_probe_hangs_on_pocl_is_tried_without_optimisation() {
    // PoCL 3.1 stores a fourth half here, past the array's end, and optimises that into a hang.
    let source = "kernel void pack(global short *out) {
                    volatile short halves[7];
                    for (int at = 0; at < 7; at++) halves[at] = 0;
                    vstorea_half3((double3)out[0], 0, (half *)halves + 4);
                    for (int at = 0; at < 7; at++) out[at] = halves[at];
                  }";
    let sandbox = sandbox();
    sandbox.write("pack.cl", source);
    sandbox.edit_json("twice.json", "pack.json", |it| {
        it["kernel"] = "pack".into();
        it["program"]["source"] = "pack.cl".into();
        (it["global"], it["local"]) = (json!([1]), json!([1]));
        it["arguments"] = json!([{"memory": "out"}]);
        it["memory"] = json!({"out": {"bytes": 16, "before": {"constant": 0}}});
        it["captured"] = json!({"duration_ns": 1000});
    });
    let outcome = crate::support::with_enough_time(|seconds| {
        let limit = seconds.to_string();
        let outcome = sandbox.ndscope(&["check", "pack.json", "--json", "--timeout", &limit]);
        Some(outcome).filter(|it| it.json()["kernels"][0]["checked"] == 1)
    });
    assert_eq!(outcome.expect_success().json()["findings"], json!([]));
}

#[test]
fn ctrl_c_gives_what_was_found_so_far() {
    let sandbox = sandbox();
    let words = [NDSCOPE, "check", "overrun.json", "spin.json", "--json", "--timeout", "600"];
    let running = Running::start_on_terminal(sandbox.command(&words));
    running.wait_for_stderr("checking spin");
    running.signal(libc::SIGINT);
    let json = running.wait().expect_code(1).json();
    assert_eq!((&json["interrupted"], &json["findings"][0]["line"]), (&json!(true), &json!(5)));
    assert_eq!(columns(&json["kernels"], &["name", "checked"]), json!([["twice", 1], ["spin", 0]]));
}

#[test]
fn sarif_names_the_file_from_the_working_folder() {
    let sandbox = sandbox();
    let sarif = sandbox.ndscope(&["check", "overrun.json", "--sarif", "-"]).expect_code(1).json();
    let place = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "kernels.cl");
    assert_eq!(place["region"], json!({"startLine": 5, "startColumn": 16, "endColumn": 29}));
    sandbox.ndscope(&["check", "twice.json", "--sarif", "clean.sarif"]).expect_success();
    assert!(sandbox.read("clean.sarif").contains("\"results\": []"));
}

#[test]
fn without_libclang_the_package_is_named_and_the_rest_works() {
    let sandbox = sandbox().with_env("LIBCLANG_PATH", "/nowhere");
    let checked = program("checked");
    for words in
        [&["check", "twice.json"][..], &["lines", "twice.json"], &["check", "--", &checked]]
    {
        let outcome = sandbox.ndscope(words).expect_code(2).expect_stderr("install");
        assert!(
            outcome.stderr.contains("libclang") && !outcome.stderr.contains("done"),
            "{outcome}"
        );
    }
    sandbox.ndscope(&["doctor"]).expect_success().expect_stdout(&["limited libclang"]);
}

#[test]
fn bad_usage_is_status_2() {
    let sandbox = sandbox();
    for (words, why) in [
        (&[][..], "required"),
        (&["twice.json", "--all"], "cannot be used with"),
        (&["twice.json", "--only", "leaks"], "possible values"),
        (&["twice.json", "missing"], "missing"),
        (&["kernels.cl"], "--init-capsule"),
        (&["twice.json", "--device", "abacus"], "abacus"),
        (&["twice.json", "--sarif", "no/such/folder"], "cannot write"),
        (&["--all", "--launch", "2", "--", "true"], "cannot be used with"),
        (&["--launches", "0", "--", "true"], "--launches"),
    ] {
        let outcome =
            sandbox.ndscope(&[&["check"], words].concat()).expect_code(2).expect_stderr(why);
        assert_eq!(outcome.stdout, "");
    }
}
