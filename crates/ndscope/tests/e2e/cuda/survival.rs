//! What is kept however a CUDA program ends, and what is said about the rest.

use crate::support::{Cuda, number, with_enough_time};

#[test]
fn finished_work_before_a_long_kernel_survives_every_ending() {
    let Some(cuda) = Cuda::new() else { return };
    for (step, ending) in [("kill", "SIGKILL"), ("segv:8", "SIGSEGV"), ("_exit", "_exit")] {
        // More than one buffer holds.
        let (_, summary) =
            cuda.run(&[], &format!("init launch:6000:1 sync long:600000 passes {step}"));
        summary.assert_all_timed(6000);
        assert_eq!(summary.kernel("linger")["unfinished"], 1);
        assert_eq!(summary.only_process()["ending"], ending);
        assert!(!summary.expect_finding("last-work-missing").contains("such as"), "{summary}");
    }
}

#[test]
fn exit_collects_everything_and_does_not_wait_for_a_hung_kernel() {
    let Some(cuda) = Cuda::new() else { return };
    let summary = cuda.record(&[], "init long:600000:1 launch:10:1 sync");
    summary.assert_all_timed(10);
    assert_eq!(summary.kernel("linger")["unfinished"], 1);
    summary.assert_no_finding("last-work-missing");
}

#[test]
fn work_that_was_pending_gets_its_times_once() {
    let Some(cuda) = Cuda::new() else { return };
    let summary = cuda.record(&[], "init long:400 launch:20:1 passes sync");
    summary.assert_all_timed(20);
    assert_eq!(summary.kernel("linger")["total_ns"], 400_000_000);
}

#[test]
fn launches_that_were_not_collected_are_counted() {
    let Some(cuda) = Cuda::new() else { return };
    // The second has one pass see the launches while they run.
    for steps in ["init launch:5:1 kill", "init launch:5:9000000 passes:1 sleep:10 kill"] {
        let (_, summary) = cuda.run(&[], steps);
        let late = number(&summary.only_process()["cupti"]["late_launches"]);
        assert_eq!(late + summary.total("kernels", "launches"), 5, "{summary}");
        // On a slow machine, more passes may come in between.
        assert_eq!(summary.has_finding("ended-before-collection"), late == 5, "{summary}");
    }
    let (_, summary) = cuda.run(&["--no-calls"], "init _exit");
    assert_eq!(summary.causes(), ["ended-before-collection"]);
}

#[test]
fn work_behind_another_streams_kernel_is_explained_after_a_kill() {
    let Some(cuda) = Cuda::new() else { return };
    let (_, summary) = cuda.run(&[], "init long:600000:1 launch:10:1 sync passes kill");
    summary.assert_launches(10, 0, 10);
    assert!(summary.expect_finding("unfinished-commands").contains("10 on other streams"));
}

#[test]
fn it_is_collected_before_a_time_out_which_names_the_open_call() {
    let Some(cuda) = Cuda::new() else { return };
    let summary = with_enough_time(|seconds| {
        let steps = "init long:600000:1 launch:10:1 sync sync:1";
        let (_, summary) = cuda.run(&["--timeout", &seconds.to_string()], steps);
        (summary.total("kernels", "timed") == 10).then_some(summary)
    });
    assert_eq!(summary.kernel("linger")["unfinished"], 1);
    assert!(summary.expect_finding("open-calls").contains("cudaStreamSynchronize"));
}

#[test]
fn a_kernel_that_never_ends_does_not_hold_memory_without_end() {
    let Some(cuda) = Cuda::new() else { return };
    let (_, summary) =
        cuda.run(&["--no-calls"], "init long:600000:1 launch:330000:0 passes:30 kill");
    assert_eq!(summary.kernel("bump")["launches"], 330_000);
    assert!(number(&summary.kernel("bump")["timed"]) > 300_000, "{summary}");
    assert_eq!(summary.kernel("linger")["lost"], 1);
    summary.expect_finding("times-given-up");
}

#[test]
fn a_long_queue_keeps_all_its_times() {
    let Some(cuda) = Cuda::new() else { return };
    let summary = cuda.record(&[], "init long:1500 graph:330000 sync");
    assert_eq!(summary.total("kernels", "timed"), 330_001);
}

#[test]
fn work_survives_while_a_librarys_constructor_runs() {
    let Some(cuda) = Cuda::new() else { return };
    let source =
        format!("#include <dlfcn.h>\nint main(void) {{ dlopen({:?}, RTLD_NOW); }}", cuda.plugin());
    cuda.sandbox.write("loads.c", &source);
    cuda.sandbox.native(&["cc", "loads.c", "-o", "loads", "-ldl"]).expect_success();
    cuda.sandbox.run(&[], &["./loads", "init", "launch:5:1", "passes", "kill"]);
    cuda.sandbox.summary().assert_all_timed(5);
}

#[test]
fn a_fault_on_the_device_fails_the_work_that_was_left() {
    let Some(cuda) = Cuda::new() else { return };
    let summary = cuda.record(&[], "init launch:3:1 sync long:600000 sync:0:700");
    summary.assert_all_timed(3);
    assert!(summary.expect_finding("failed-commands").contains("cudaErrorIllegalAddress"));
}

#[test]
fn a_fork_leaves_its_parents_work_alone() {
    let Some(cuda) = Cuda::new() else { return };
    let summary = cuda.record(&[], "init launch:5:1 sync fork push pop");
    summary.assert_all_timed(5);
    summary.only_process();
    assert_eq!(summary.rows("ranges")[0]["count"], 1);
}

#[test]
fn a_size_limit_stops_the_recording_and_not_the_program() {
    let Some(cuda) = Cuda::new() else { return };
    let summary = cuda.record(&["--max-size", "64K"], "init launch:10:1 sync passes launch:9000:1");
    assert!(number(&summary.kernel("bump")["timed"]) >= 10, "{summary}");
    summary.expect_finding("recording-stopped");
}
