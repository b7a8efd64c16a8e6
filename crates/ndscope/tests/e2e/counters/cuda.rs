//! CUDA programs, against a mock that gives the counters and the samples of a real H200.

use super::FIXTURES;
use crate::support::{Cuda, Outcome, assembler, real_cupti};
use serde_json::{Value, json};

fn counters(cuda: &Cuda, options: &str, steps: &str) -> Outcome {
    let options = Vec::from_iter(options.split_whitespace());
    cuda.sandbox.ndscope(&[&["counters"], &options[..], &["--"], &cuda.command(steps)].concat())
}

fn each(result: &Value, key: &str, pointer: &str) -> Value {
    result[key]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it.pointer(pointer).cloned().unwrap_or_default())
        .collect()
}

#[test]
fn each_kernel_gets_its_verdict_and_the_program_its_usual_result() {
    let Some(cuda) = Cuda::with_counters(FIXTURES) else { return };
    let steps = "streaming scattered multiplying chasing conflicting padded diverging bfloat16_matmul float_matmul padded";
    let result = counters(&cuda, "--json", steps).expect_success().expect_stderr("10 ran").json();
    assert_eq!(
        each(&result, "launches", "/verdict/limit"),
        json!([
            "memory",
            "memory",
            "compute",
            "latency",
            "bank-conflicts",
            "memory",
            "divergence",
            "compute",
            "compute"
        ])
    );
    assert_eq!(
        each(&result, "launches", "/roofline/arithmetic"),
        json!([null, null, "float", null, "float", "float", "float", "tensor", "float"])
    );
    let matmul = &result["launches"][7]["roofline"];
    assert_eq!(matmul["operations"], 2.0 * 4096_f64.powi(3));
    // NVIDIA states 989 Top/s for dense matrices, at a higher clock.
    assert!((8e14..1e15).contains(&matmul["peaks"]["operations_per_second"].as_f64().unwrap()));

    counters(&cuda, "", "scattered").expect_success().expect_stdout(&[
        "bound by memory: the L2 cache is at 82% of the peak",
        "a load takes 32.0 sectors and uses 12% of them",
        "75.0%  32 registers",
    ]);
}

#[test]
fn launches_are_chosen_by_their_name_in_the_source_and_by_number() {
    let Some(cuda) = Cuda::with_counters(FIXTURES) else { return };
    let add = "_ZN3app6paddedILi2EEEvPf";
    let steps = format!("{add} chasing begin {add} end {add} {add} {add}");
    let result = counters(&cuda, "--json --kernel padded --launch 2 --launches 2", &steps)
        .expect_success()
        .json();
    assert_eq!(each(&result, "launches", "/launch"), json!([2, 3]));
    assert_eq!(result["counters"][0]["kernel"], "void app::padded<2>(float*)");

    let refused =
        |options, steps, why| counters(&cuda, options, steps).expect_code(2).expect_stderr(why);
    refused("--kernel padded --launch 5", &steps, "there is no launch 5 of padded");
    refused(
        "--kernel chasin",
        &steps,
        "no kernel named chasin was launched; these were:\n  chasing",
    );
    refused("", "begin padded end graph", "kernels in CUDA graphs are not counted");
    counters(&cuda, "--stop --launches 3", "padded crash")
        .expect_stdout(&["SIGSEGV", "no launch 3 of these"]);
    counters(&cuda, "--stop", "padded hang").expect_success().expect_stdout(&["bound by memory"]);
}

#[test]
fn old_names_are_mapped_and_unknown_ones_cost_only_themselves() {
    let Some(cuda) = Cuda::with_counters(FIXTURES) else { return };
    let options =
        "--json --metrics warp_serialize,achieved_occupancy,dram__byte,tlb_miss,dram__bytes";
    let outcome = counters(&cuda, options, "conflicting").expect_code(2).expect_stderr("1 ran");
    let result =
        outcome.expect_stderr("the nearest are dram__bytes").expect_stderr("no equivalent").json();
    let values = each(&result, "counters", "/value");
    assert!(
        values[0].as_f64() > Some(2.6e8) && (0.88..0.89).contains(&values[1].as_f64().unwrap())
    );
    assert!(values[2].is_null() && values[3].is_null() && values[4].is_number(), "{values}");
    assert_eq!(result["counters"][0]["asked_as"], "warp_serialize");
    assert_eq!(
        [&result["counters"][4]["name"], &result["counters"][4]["unit"]],
        ["dram__bytes.sum", "byte"]
    );
    cuda.sandbox
        .ndscope(&["counters", "--list", "dram"])
        .expect_success()
        .expect_stdout(&["dram__bytes.sum", "dram_read_throughput"]);
}

#[test]
fn a_refusal_is_explained_and_no_counter_is_zero_for_it() {
    for (code, cause) in [
        ("35", "ERR_NVGPUCTRPERM"),
        ("26", "dcgmi profile --pause"),
        ("43", "MIG"),
        ("999", "CUPTI_ERROR_UNKNOWN"),
    ] {
        let Some(cuda) = Cuda::with_counters(FIXTURES) else { return };
        let cuda = cuda.with_env("MOCK_START_FAILS", code);
        for options in ["--json", "--json --metrics inst_executed"] {
            let result = counters(&cuda, options, "padded chasing")
                .expect_code(2)
                .expect_stderr(cause)
                .expect_stderr("2 ran")
                .json();
            let counters = result["counters"].as_array().unwrap().iter();
            let mut counted =
                counters.filter(|it| it["name"].as_str().unwrap().starts_with("smsp")).peekable();
            assert!(
                counted.peek().is_some()
                    && counted.all(|it| it["value"].is_null() && it["missing"].is_string())
            );
        }
    }
}

#[test]
fn a_missing_or_old_cupti_is_named() {
    let Some(cuda) = Cuda::with_counters(FIXTURES) else { return };
    let cuda = cuda.with_env("NDSCOPE_CUPTI", &real_cupti("12.0"));
    counters(&cuda, "", "padded")
        .expect_code(2)
        .expect_stderr("1 ran")
        .expect_stderr("libcupti.so.12 is older");
    let cuda = cuda.with_env("NDSCOPE_CUPTI", "/nowhere");
    counters(&cuda, "", "padded").expect_code(2).expect_stderr("none at NDSCOPE_CUPTI=/nowhere");
}

#[test]
fn a_lesser_way_to_count_says_what_it_costs() {
    for (variable, note) in [
        ("MOCK_BLIND", "lowers every share of a peak"),
        ("MOCK_NO_CHECKPOINT", "caches were not emptied"),
    ] {
        let Some(cuda) = Cuda::with_counters(FIXTURES) else { return };
        let outcome = counters(&cuda.with_env(variable, "1"), "--json", "padded chasing");
        let result = outcome.expect_success().expect_stderr("2 ran").json();
        assert_eq!(each(&result, "launches", "/verdict/limit"), json!(["memory", "latency"]));
        assert!(result["launches"][1]["notes"][0].as_str().unwrap().contains(note));
    }
}

#[test]
fn another_threads_work_is_not_undone_and_its_pinned_memory_is_noted() {
    let Some(cuda) = Cuda::with_counters(FIXTURES) else { return };
    for options in
        ["--kernel padded --launches 20", "--kernel padded --launches 20 --metrics inst_executed"]
    {
        let outcome = counters(&cuda, options, &format!("rival{}", " padded".repeat(20)));
        let outcome = outcome.expect_success().expect_stderr("20 ran");
        assert_eq!(
            outcome.stdout.contains("another thread has pinned"),
            !options.contains("--metrics")
        );
    }
}

#[test]
fn what_was_counted_survives_the_programs_end() {
    let Some(cuda) = Cuda::with_counters(FIXTURES) else { return };
    counters(&cuda, "", "padded crash")
        .expect_success()
        .expect_stdout(&["bound by memory", "SIGSEGV"]);
    counters(&cuda.with_env("MOCK_DIES_IN", "chasing"), "", "padded chasing")
        .expect_code(2)
        .expect_stdout(&["bound by memory", "the process ended while this launch was replayed"]);
}

#[test]
fn recorded_samples_land_on_their_lines() {
    let Some((cuda, ptxas)) = Cuda::with_counters(FIXTURES).zip(assembler()) else { return };
    let ptx = format!("{FIXTURES}/chasing.ptx");
    cuda.sandbox
        .native(&[&ptxas, "-arch=sm_90", "-lineinfo", &ptx, "-o", "chasing.cubin"])
        .expect_success();
    cuda.sandbox.write("limits.cl", &format!("{}the dependent load\n", "\n".repeat(49)));
    let steps = "load:chasing.cubin chasing";
    let result =
        counters(&cuda, "--json --lines", steps).expect_success().expect_stderr("1 ran").json();
    let stalls = &result["launches"][0]["stalls"];
    let worst =
        stalls["lines"].as_array().unwrap().iter().max_by_key(|it| it["samples"].as_u64()).unwrap();
    assert_eq!(
        [&worst["line"], &worst["samples"], &worst["reasons"][0]["reason"]],
        [&json!(50), &json!(187_520), &json!("long_scoreboard")]
    );
    counters(&cuda, "--lines", steps)
        .expect_success()
        .expect_stdout(&["| the dependent load", "all 187,834 samples"]);
    // A library's kernel beside it is no failure.
    counters(&cuda, "--lines", "padded load:chasing.cubin chasing")
        .expect_success()
        .expect_stdout(&["note: the kernel has no line"]);
    counters(&cuda, "--lines", "chasing")
        .expect_code(2)
        .expect_stdout(&["no line information", "-lineinfo"]);
}
