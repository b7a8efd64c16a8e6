//! Every form of argument, and what is said when the output is or is not the expected one.

use super::{assert_holds, edit, fixture, replay, sandbox};
use serde_json::json;

#[test]
fn every_form_of_format_1_0_gives_its_output_in_every_repeat() {
    let sandbox = sandbox();
    for name in ["capsule", "values", "parts", "svm", "images"] {
        let outcome =
            sandbox.ndscope(&["replay", &format!("c/{name}.json"), "--json", "--repeats=9"]);
        let result = outcome.expect_success().json();
        assert_eq!([&result["verdict"], &result["varying"]], [&json!("identical"), &json!([])]);
        assert!(result["checked_launches"].as_u64() >= Some(2), "{result}");
        let time = &result["time"];
        let order = [&time["interval_ns"][0], &time["median_ns"], &time["interval_ns"][1]];
        assert!(order.map(|it| it.as_u64().unwrap()).is_sorted() && time["repeats"] == 9, "{time}");
    }
}

#[test]
fn a_linked_program_tells_its_types_too() {
    let sandbox = sandbox();
    edit(&sandbox, "capsule.json", |it| {
        it["program"] = json!({"link": [{"source": "kernels.cl"}]})
    });
    assert_holds(&replay(&sandbox, &[]).expect_success().stdout, &["the output is identical"]);
}

#[test]
fn a_difference_is_named_by_its_argument_and_its_type() {
    let sandbox = sandbox();
    let differs =
        |wanted: &[&str]| assert_holds(&replay(&sandbox, &[]).expect_code(1).stdout, wanted);
    edit(&sandbox, "values.json", |it| it["memory"]["out"]["after"]["constant"][10] = json!(8));
    differs(&["first in argument 8: out[3].y is 7.0, expected 8.0", "float3"]);
    edit(&sandbox, "images.json", |it| it["memory"]["out"]["after"]["constant"][22] = json!(0));
    differs(&["argument 6: channel 2 of out at (2, 1) is -46.0, expected 0.0"]);

    edit(&sandbox, "parts.json", |_| ());
    let result = replay(&sandbox, &["--global", "60", "--json"]).expect_code(1).json();
    let wrong = result["compared"].as_array().unwrap().iter().filter(|it| it["differing"] != 0);
    let wrong = wrong.map(|it| json!([it["type"], it["differing"], it["first"]["place"]]));
    let expected = [json!(["float", 4, "halved[60]"]), json!(["int", 4, "same[60]"])];
    assert_eq!(Vec::from_iter(wrong), expected);
}

#[test]
fn an_edit_passes_with_the_tolerance_that_is_suggested() {
    let sandbox = sandbox();
    sandbox.write("edit.cl", &fixture("kernels.cl").replace("a * x[i]", "a * x[i] * SCALE"));
    let edits = ["--source", "edit.cl", "-D", "SCALE=1.0001f"];
    let page = replay(&sandbox, &edits).expect_code(1).stdout;
    let flags = page.lines().find_map(|it| it.strip_prefix("it would pass with ")).expect(&page);
    let passed = replay(&sandbox, &[&edits[..], &Vec::from_iter(flags.split(' '))].concat());
    assert_holds(&passed.expect_success().stdout, &[&format!("the output is within {flags}")]);
    replay(&sandbox, &[&edits[..], &["--rtol", "1e-7"]].concat()).expect_code(1);
    replay(&sandbox, &["--source", "edit.cl", "--options", "-DSCALE=1"]).expect_success();
}

#[test]
fn a_capsule_without_output_says_why_and_shows_what_was_captured() {
    let sandbox = sandbox();
    let device = replay(&sandbox, &["--json"]).json()["device"].clone();
    let page = |captured| {
        edit(&sandbox, "capsule.json", |it| {
            (it["memory"]["y"]["after"], it["captured"]) = (json!(null), captured);
        });
        replay(&sandbox, &[]).expect_success().stdout
    };
    assert_holds(&page(json!(null)), &["nothing was compared", "no memory has an `after`"]);
    let here = page(json!({
        "device": device, "others_ns": 5_000_000_000_u64,
        "unfinished": "the program crashed", "notes": ["a \u{1b}[2J note"],
    }));
    assert_holds(&here, &["captured, the program crashed", "took 5.00 s", "a \\u{1b}[2J note"]);
    let elsewhere = page(json!({"device": "Abacus", "duration_ns": 5}));
    assert_holds(&elsewhere, &["captured on another device, Abacus"]);
    assert!(!elsewhere.contains("in the program"), "{elsewhere}");
}

#[test]
fn svm_stands_in_for_a_sub_buffer_that_the_device_cannot_align() {
    let sandbox = sandbox();
    edit(&sandbox, "parts.json", |it| {
        it["arguments"][2]["offset"] = json!(1020);
        it["memory"]["pool"]["after"] = json!(null);
    });
    let page = replay(&sandbox, &[]).expect_success().stdout;
    assert_holds(&page, &["`same` points 1020 bytes into `pool`", "so `pool` is in SVM"]);
}

#[test]
fn memory_of_several_chunks_is_filled_restored_and_compared_to_its_end() {
    let (sandbox, count) = (sandbox(), 1_100_000);
    edit(&sandbox, "capsule.json", |it| {
        it["global"] = json!([count - 1]);
        it["memory"] = json!({
            "x": {"count": count, "before": {"constant": 1}},
            "y": {"count": count, "before": {"range": {}}, "after": {"range": {"start": 2}}},
        });
    });
    let result = replay(&sandbox, &["--json"]).expect_code(1).json();
    let y = &result["compared"][0];
    assert_eq!([&y["differing"], &y["first"]["element"]], [1, count - 1]);
    assert_eq!(result["varying"], json!([]));
}

#[test]
fn a_launch_whose_memory_holds_its_result_already_does_not_pass_an_idle_kernel() {
    let sandbox = sandbox();
    let source = |body| format!("kernel void k(global int *out, global int *in) {{ {body} }}");
    sandbox.write("c/k.cl", &source("out[get_global_id(0)] = in[get_global_id(0)];"));
    sandbox.write("idle.cl", &source(""));
    let held = json!({"count": 8, "before": {"range": {}}, "after": {"range": {}}});
    let manifest = json!({
        "format": "1.0", "kernel": "k", "program": {"source": "k.cl"}, "global": [8],
        "arguments": [{"memory": "out"}, {"memory": "in"}], "memory": {"out": held, "in": held},
    });
    sandbox.write("c/capsule.json", &manifest.to_string());
    let page = replay(&sandbox, &[]).expect_success().stdout;
    assert_holds(&page, &["identical", "the result was in out before"]);
    for edit in [["--source", "idle.cl"], ["--global", "4"]] {
        let page = replay(&sandbox, &edit).expect_code(1).stdout;
        assert!(page.contains("is 0, expected") && !page.contains("varies"), "{page}");
    }
    let flags = ["tune", "c", "--json", "-D", "N=4,8", "--global", "N", "--local", "auto"];
    let tuned = sandbox.ndscope(&flags).expect_success().json();
    assert_eq!(tuned["dropped"][0]["reason"], "wrong-output");

    sandbox.write("c/k.cl", &source(""));
    assert_holds(&replay(&sandbox, &[]).expect_success().stdout, &["skips work would pass too"]);
}

#[test]
fn a_program_with_variables_of_its_own_is_not_taken_for_a_racy_one() {
    let sandbox = sandbox();
    sandbox.write("c/k.cl", "global int n = 1;\nkernel void k(global int *out) { *out = ++n; }");
    let manifest = json!({
        "format": "1.0", "kernel": "k", "program": {"source": "k.cl", "options": "-cl-std=CL2.0"},
        "global": [1], "arguments": [{"memory": "out"}],
        "memory": {"out": {"count": 1, "after": {"constant": 2}}},
    });
    sandbox.write("c/capsule.json", &manifest.to_string());
    let page = replay(&sandbox, &[]).expect_success().stdout;
    assert_holds(&page, &["identical", "variables in global memory"]);
}
