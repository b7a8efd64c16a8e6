//! Each finding about speed, on a program that has the flaw and on its fixed twin.

use serde_json::Value;

use crate::fixtures::FIXTURES;
use crate::support::{
    Sandbox, Summary, TRACE, assert_names_site, installed_or_skip, number, program, site, skip,
    text, with_enough_time,
};

fn advice(summary: &Summary) -> Vec<&Value> {
    summary.rows("findings").iter().filter(|it| !it["saving_ns"].is_null()).collect()
}

#[track_caller]
fn expect_advice<'a>(summary: &'a Summary, id: &str, evidence: &str) -> &'a Value {
    let finding = summary.row("findings", "id", id);
    assert!(text(&finding["evidence"]).contains(evidence), "{finding}");
    assert!(number(&finding["saving_ns"]) <= number(&summary.json["wall"]["total_ns"]));
    for part in ["title", "evidence", "fix"] {
        assert!(text(&finding["message"]).contains(text(&finding[part])), "{finding}");
    }
    let savings: Vec<_> = advice(summary).iter().map(|it| number(&it["saving_ns"])).collect();
    assert!(savings.is_sorted_by(|a, b| a >= b), "{summary}");
    finding
}

#[track_caller]
fn check_in(sandbox: &Sandbox, id: &str, evidence: &str, marker: &str) {
    let record = |variant| sandbox.record(&["--force"], &[&program("flaws"), id, variant]);
    // So that PoCL has compiled the kernels for these sizes.
    sandbox.native(&[&program("flaws"), id, "flawed"]).expect_success();
    record("fixed").assert_no_finding(id);
    let flawed = record("flawed");
    assert_names_site(&expect_advice(&flawed, id, evidence)["site"], &site("flaws", marker));
}

#[track_caller]
fn check(id: &str, evidence: &str, marker: &str) {
    check_in(&Sandbox::new(), id, evidence, marker);
}

#[test]
fn a_starved_device() {
    check("device-starved", "before the next write", "write");
}

#[test]
fn a_wait_after_every_launch() {
    check("wait-after-every-launch", "7,999 launches of add", "wait");
}

#[test]
fn tiny_launches() {
    check("tiny-launches", "launches of add", "launch");
}

#[test]
fn small_transfers() {
    check("small-transfers", "8,192 writes of 512 B", "write");
}

#[test]
fn a_repeated_build() {
    check("repeated-build", "12 builds", "build");
}

#[test]
fn allocation_in_a_loop() {
    check("allocation-in-loop", "16.0 MiB", "allocation");
}

#[test]
fn wasted_lanes() {
    check("wasted-lanes", "stir runs in groups of 1", "launch");
}

#[test]
fn too_few_groups() {
    let sandbox = Sandbox::new();
    let devices = sandbox.ndscope(&["devices", "--json"]).json();
    if devices["platforms"][0]["devices"][0]["compute_units"] == 1 {
        return skip("one group fills a device with one core");
    }
    // On two cores, one group leaves half of the device empty, which load on the machine can hide.
    let wide = sandbox.with_env("POCL_MAX_PTHREAD_COUNT", "8");
    check_in(&wide, "too-few-groups", "stir_all runs as 1 group on", "launch");
}

fn habit(sandbox: &Sandbox, form: &str) -> Summary {
    sandbox.native(&[&program("habits"), form]).expect_success();
    sandbox.record(&["--force"], &[&program("habits"), form])
}

#[test]
fn flaws_are_found_in_other_forms() {
    let (sandbox, waits) = (Sandbox::new(), "wait-after-every-launch");
    expect_advice(&habit(&sandbox, "write_launch_and_wait"), waits, "3,999 launches");
    expect_advice(&habit(&sandbox, "few_long_gaps"), "device-starved", "5 times");
    expect_advice(&habit(&sandbox, "binary_built_again"), "repeated-build", "399 builds");
    let warmed = habit(&sandbox, "warm_up_elsewhere");
    assert_names_site(&expect_advice(&warmed, waits, "")["site"], &site("habits", "main loop"));
}

#[test]
fn what_only_looks_like_a_flaw_is_left_alone() {
    let sandbox = Sandbox::new().with_env("POCL_MAX_PTHREAD_COUNT", "2");
    habit(&sandbox, "wait_for_result").assert_no_finding("wait-after-every-launch");
    habit(&sandbox, "one_group_on_each_queue").assert_no_finding("too-few-groups");
}

#[test]
fn a_build_that_never_returns_counts_as_building() {
    with_enough_time(|seconds| {
        let sandbox = Sandbox::new();
        sandbox
            .run(&["--timeout", &seconds.to_string()], &[&program("habits"), "build_that_hangs"]);
        let summary = sandbox.summary();
        let open = summary.json["processes"][0]["open_calls"][0].clone();
        (open["call"] == "clBuildProgram").then(|| {
            assert!(
                number(&summary.json["wall"]["build_ns"]) >= number(&open["elapsed_ns"]) / 10 * 9,
                "{summary}"
            );
        })
    });
}

#[test]
fn a_cpu_device_is_not_told_to_overlap_or_pin() {
    let sandbox = Sandbox::new();
    for id in ["transfers-not-overlapped", "pageable-copies"] {
        sandbox.record(&["--force"], &[&program("flaws"), id, "flawed"]).assert_no_finding(id);
    }
}

/// `bench/advice.py --keep` recorded these on an H200.
#[test]
fn the_flaws_that_need_a_gpu() {
    for (api, id, evidence) in [
        ("cuda", "transfers-not-overlapped", "119 times"),
        ("cuda", "pageable-copies", "200 copies"),
        ("cuda", "low-occupancy", "chase reaches 12% occupancy, limited by 48.0 KiB of shared"),
        ("cuda", "wasted-lanes", "use 8 of 32 lanes"),
        ("cuda", "too-few-groups", "8 groups on 132 compute units"),
        ("opencl", "pageable-copies", "200 copies"),
        ("opencl", "cpu-device-used", "this machine has NVIDIA H200"),
    ] {
        let summary = |variant| {
            Sandbox::without_drivers().summary_of(&format!("{FIXTURES}/flaws/{api}-{id}-{variant}"))
        };
        assert!(expect_advice(&summary("flawed"), id, evidence)["site"].is_string());
        summary("fixed").assert_no_finding(id);
    }
}

#[test]
fn a_healthy_program_gets_no_advice() {
    let line = "ffmpeg -init_hw_device opencl=o:0.0 -filter_hw_device o \
         -f lavfi -i testsrc=s=640x480:d=0.6 \
         -vf format=yuv420p,hwupload,avgblur_opencl=5,hwdownload,format=yuv420p -f null -";
    if installed_or_skip("ffmpeg") {
        let summary = Sandbox::new().record(&[], &line.split_whitespace().collect::<Vec<_>>());
        // The developer's machine may have a GPU.
        assert!(advice(&summary).iter().all(|it| it["id"] == "cpu-device-used"), "{summary}");
        assert_eq!(summary.total("kernels", "launches"), 90);
    }
}

#[test]
fn untimed_launches_are_not_taken_for_idle_time() {
    let id = "wait-after-every-launch";
    let summary = Sandbox::new().record(&["--time-every", "4"], &[&program("flaws"), id, "flawed"]);
    summary.assert_no_finding(id);
    assert!(summary.expect_finding("estimated-totals").contains("idle time"));
}

#[test]
fn the_printed_summary_ends_with_the_advice() {
    let run = Sandbox::new().run(&[], &[&program("flaws"), "repeated-build", "flawed"]);
    let run = run.expect_stderr("the same program is built again: a fix saves about ");
    run.expect_stderr(&format!("\n  at {}", site("flaws", "build")));
}

#[test]
fn stacks_give_all_device_time_and_waiting_to_source_lines() {
    let (sandbox, command) = (Sandbox::new(), [&program("flaws"), "allocation-in-loop", "flawed"]);
    let summary = sandbox.record(&["--stacks"], &command);
    let row = |marker| {
        let mut rows = summary.rows("sites").iter();
        rows.find(|row| text(&row["location"]).starts_with(&site("flaws", marker))).unwrap()
    };
    let (launch, kernel) = (row("launch"), summary.kernel("add_table"));
    assert_eq!(
        [&launch["launches"], &launch["device_ns"]],
        [&kernel["launches"], &kernel["total_ns"]]
    );
    assert_eq!(launch["subject"], "add_table");
    assert!(launch["stack"].to_string().contains("(main)"), "{launch}");
    assert_eq!(row("wait")["subject"], "clFinish");
    assert_eq!([&row("wait")["waits"], &row("write")["waits"]], [100, 1]);
    assert!(summary.total("sites", "wait_ns") > number(&summary.call("clFinish")["total_ns"]));
    let device_ns = summary.total("kernels", "total_ns") + summary.total("transfers", "total_ns");
    assert_eq!(summary.total("sites", "device_ns"), device_ns);
    assert!(sandbox.ndscope(&["summary", TRACE]).stdout.contains("called at"));

    // A sample of the stacks would give wrong totals.
    assert!(sandbox.record(&["--force"], &command).rows("sites").is_empty());
}
