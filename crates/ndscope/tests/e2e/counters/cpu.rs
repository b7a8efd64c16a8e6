//! On PoCL. Hardware counters and refusals come from `mock_perf.c`.

use super::spin;
use crate::support::{Outcome, Sandbox, columns, library, skip};
use serde_json::{Value, json};

fn mocked(paranoia: &str) -> Sandbox {
    let sandbox = Sandbox::new().with_env("LD_PRELOAD", &library("mock_perf"));
    sandbox.write("paranoid", paranoia);
    let root = sandbox.path("");
    sandbox.with_env("MOCK_ROOT", &root).with_env("COLUMNS", "1000")
}

fn count(sandbox: &Sandbox, options: &[&str]) -> Outcome {
    sandbox.ndscope(&[&["counters", &spin()], options].concat())
}

fn counter<'a>(result: &'a Value, name: &str) -> &'a Value {
    result["counters"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap()
}

fn value(result: &Value, name: &str) -> Option<u64> {
    counter(result, name)["value"].as_u64()
}

/// The thread that waits for the launch uses next to no time.
fn assert_counts_the_drivers_threads(result: &Value) {
    let [busy, elapsed] = ["task-clock", "duration_time"].map(|it| value(result, it).unwrap());
    let cores = std::fs::read_to_string("/proc/stat").unwrap().matches("\ncpu").count() as u64;
    assert!((5_000_000..=elapsed * cores).contains(&busy), "{result:#}");
}

#[test]
fn this_machines_counters_have_a_value_or_a_cause() {
    let outcome = count(&Sandbox::new(), &["--json"]);
    let result = outcome.json();
    assert_counts_the_drivers_threads(&result);
    for counter in result["counters"].as_array().unwrap() {
        assert!(
            counter["kernel"] == "spin"
                && counter["value"].is_u64() != counter["missing"].is_string()
        );
    }
    assert_ne!(value(&result, "cycles"), Some(0));
    if outcome.stderr.contains("perf_event") {
        return skip("this machine refuses perf_event, so only its substitutes were tested");
    }
    outcome.expect_success();
}

#[test]
fn no_hardware_is_a_note_unless_a_counter_is_named() {
    let sandbox = mocked("1");
    let outcome = count(&sandbox, &[]).expect_stdout(&[
        "spin, launch 1: ",
        "the limit is unknown: ",
        "cores kept busy",
        "note: cannot count cycles, instructions, ",
    ]);
    if outcome.stdout.contains("cannot count cpu-migrations") {
        skip("this machine refuses some software counters, so the exit status may be another");
    } else {
        outcome.expect_success();
    }
    count(&sandbox, &["--metrics", "branch,page-faults", "--metrics", "task-clock", "--lines"])
        .expect_code(2)
        .expect_stdout(&[
            "asked for as branch",
            "nanosecond",
            "error: cannot count branches: this machine has no hardware counters",
            "`ndscope lines` gives figures for each line",
        ]);
}

#[test]
fn passes_narrow_until_every_count_is_whole() {
    for (counters, passes) in [("4", 2), ("3", 5)] {
        let result = count(&mocked("2").with_env("MOCK_COUNTERS", counters), &["--json"]).json();
        let launch = &result["launches"][0];
        assert_eq!(launch["passes"], passes);
        assert_eq!(value(&result, "instructions"), Some(4_000_000_002));
        assert_eq!(
            counter(&result, "stalled-cycles-backend")["missing"],
            "this CPU has no such counter"
        );
        assert_eq!(launch["verdict"]["limit"], "memory");
        assert_eq!(
            columns(&launch["sections"][1]["figures"], &["label", "value"]),
            json!([["L1 misses", 20.0], ["last-level misses", 25.0]])
        );
        // In user space alone, Linux would count none of these two.
        assert!(
            value(&result, "context-switches") > Some(0)
                && value(&result, "cpu-migrations").is_none()
        );
        let notes = launch["notes"].to_string();
        assert!(notes.contains("only in user space") && !notes.contains("differs"), "{notes}");
    }
}

#[test]
fn counters_that_are_in_use_give_no_estimate() {
    let sandbox = mocked("2").with_env("MOCK_COUNTERS", "0");
    let outcome = count(&sandbox, &["--json", "--metrics", "cycles,instructions"]).expect_code(2);
    let result = outcome.expect_stderr("counters are in use").json();
    assert_eq!(columns(&result["counters"], &["value"]), json!([[null], [null]]));
}

#[test]
fn a_hybrid_cpu_counts_on_all_its_cores_or_not_at_all() {
    let sandbox = mocked("2").with_env("MOCK_COUNTERS", "4");
    for (unit, kind, cpus) in [("cpu_core", "4\n", "0-7\n"), ("cpu_atom", "10\n", "8-15\n")] {
        sandbox.write(&format!("units/{unit}/type"), kind);
        sandbox.write(&format!("units/{unit}/cpus"), cpus);
    }
    let outcome = count(&sandbox, &["--json", "--metrics", "cycles,L1-dcache-load-misses"]);
    let result = outcome.expect_code(2).expect_stderr("cpu_atom cores have no such counter").json();
    assert_eq!(columns(&result["counters"], &["value"]), json!([[8_000_000_000_u64], [null]]));
}

#[test]
fn without_permission_the_cause_is_named_and_the_times_are_kept() {
    let cases = [
        (mocked("4"), "perf_event_paranoid is 4", "sysctl kernel.perf_event_paranoid=2"),
        (mocked("2").with_env("MOCK_SECCOMP", "1"), "a seccomp filter", "--cap-add PERFMON"),
    ];
    for (sandbox, cause, remedy) in cases {
        let outcome = count(&sandbox, &["--json"]).expect_code(2);
        let result = outcome.expect_stderr(cause).expect_stderr(remedy).json();
        assert_counts_the_drivers_threads(&result);
        assert!(value(&result, "cycles").is_none() && value(&result, "page-faults").is_some());
        sandbox
            .ndscope(&["counters", "--list", "cycles"])
            .expect_success()
            .expect_stdout(&[cause, remedy]);
    }
}

#[test]
fn an_unknown_metric_is_refused_before_the_build() {
    count(&Sandbox::new(), &["--metrics", "cylces", "--options", "-no-such-option"])
        .expect_code(2)
        .expect_stderr("no metric `cylces`; the nearest are cycles");
}

#[test]
fn an_edit_that_changes_the_output_is_noted() {
    let sandbox = Sandbox::new();
    sandbox.write("spin.cl", "kernel void spin(global float *values, int turns) {}");
    count(&sandbox, &["--metrics", "task-clock", "--source", "spin.cl"])
        .expect_success()
        .expect_stdout(&["output differs from the capsule's"]);
}

#[test]
fn another_vendors_gpu_is_refused_with_the_way_out() {
    let sandbox = Sandbox::new().with_env("OPENCL_LAYERS", &library("gpu_layer"));
    for options in [&[][..], &["--list"]] {
        count(&sandbox, options)
            .expect_code(2)
            .expect_stderr("only for NVIDIA's GPUs and for CPUs")
            .expect_stderr("run --counters");
    }
}
