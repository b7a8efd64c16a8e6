//! Where CUPTI is found, and why a CUDA program's trace is empty.

use std::fs;

use crate::support::{Cuda, Sandbox, library, program, real_cupti, text};

#[track_caller]
fn assert_cause(cuda: &Cuda, steps: &str, id: &str, words: &str) {
    let (outcome, summary) = cuda.run(&[], &format!("{steps} ready"));
    assert_eq!(outcome.expect_success().stdout, "ready\n");
    assert_eq!(summary.causes(), [id]);
    assert!(summary.expect_finding(id).contains(words), "{summary}");
}

#[test]
fn cupti_is_found_in_toolkits_and_pip_packages() {
    for (variable, root, folder) in [
        ("CUDA_HOME", "toolkit", "toolkit/extras/CUPTI/lib64"),
        ("NDSCOPE_CUPTI", "chosen", "chosen"),
        ("LD_PRELOAD", "site-packages/a/module.so", "site-packages/nvidia/cu13/lib"),
        (
            "LD_PRELOAD",
            "site-packages/a/module.so",
            "site-packages/triton/backends/nvidia/lib/cupti",
        ),
    ] {
        let Some(cuda) = Cuda::new() else { return };
        fs::remove_file(cuda.sandbox.path("lib/libcupti.so.13")).unwrap();
        let wanted = cuda.sandbox.link(&cuda.mock_cupti, &format!("{folder}/libcupti.so.13"));
        cuda.sandbox.link(&library("counting_layer"), "site-packages/a/module.so");
        let setting = format!("{variable}={}", cuda.sandbox.path(root));
        let command = [&["env", &setting], &cuda.command("init launch:2:1")[..]].concat();
        let summary = cuda.sandbox.record(&[], &command);
        summary.assert_all_timed(2);
        assert_eq!(text(&summary.only_process()["cupti"]["path"]), wanted);
    }
}

#[test]
fn tritons_profiler_gets_its_own_copy_chosen() {
    let Some(cuda) = Cuda::new() else { return };
    let place = "site-packages/triton/backends/nvidia/lib/cupti/libcupti.so";
    let wanted = cuda.sandbox.link(&cuda.mock_cupti, place);
    let profiler =
        cuda.sandbox.link(&library("counting_layer"), "site-packages/triton/_C/libproton.so");
    let setting = format!("LD_PRELOAD={profiler}");
    let summary = cuda.sandbox.record(&[], &["env", &setting, &cuda.program, "init"]);
    assert_eq!(text(&summary.only_process()["cupti"]["path"]), wanted);
}

#[test]
fn a_cupti_that_does_not_start_is_passed_over() {
    let Some(cuda) = Cuda::new() else { return };
    cuda.sandbox.write("first/libcupti.so.13", "not a library");
    cuda.sandbox.link(&real_cupti("13.0"), "second/libcupti.so.13");
    let folders = ["first", "second", "lib"].map(|name| cuda.sandbox.path(name)).join(":");
    let summary = cuda.with_env("LD_LIBRARY_PATH", &folders).record(&[], "init");
    assert!(text(&summary.only_process()["cupti"]["path"]).ends_with("/lib/libcupti.so.13"));
}

#[test]
fn there_is_no_cupti() {
    let Some(cuda) = Cuda::new() else { return };
    assert_cause(
        &cuda.with_env("NDSCOPE_CUPTI", "/nowhere"),
        "init launch:1:1",
        "no-cupti",
        "/nowhere",
    );
}

#[test]
fn nvidias_cupti_does_not_fit_the_driver() {
    for release in ["12.0", "12.8", "13.0", "13.5"] {
        let Some(cuda) = Cuda::new() else { return };
        let cuda = cuda
            .with_env("NDSCOPE_CUPTI", &real_cupti(release))
            .with_env("MOCK_DRIVER_VERSION", "12040");
        assert_cause(&cuda, "init launch:1:1", "cupti-unfit", "nvidia-cuda-cupti-cu12==12.4.*");
    }
}

#[test]
fn cupti_refuses_the_device_or_gives_up() {
    let Some(cuda) = Cuda::new() else { return };
    assert_cause(&cuda, "init fatal", "cupti-failed", "out of luck");
    assert_cause(&cuda, "init drop:5", "cupti-failed", "dropped");
    assert_cause(
        &cuda.with_env("MOCK_UNSUPPORTED", "1"),
        "init launch:1:1",
        "cupti-unfit",
        "CMP_DEVICE",
    );
}

#[test]
fn an_opencl_program_that_also_starts_cuda_is_whole_without_cupti() {
    let Some(cuda) = Cuda::in_sandbox(Sandbox::new()) else { return };
    let cuda = cuda.with_env("NDSCOPE_CUPTI", "/nowhere");
    cuda.sandbox.write(
        "start.c",
        "int cuInit(int); __attribute__((constructor)) void start(void) { cuInit(0); }",
    );
    let compiler = ["cc", "-shared", "-fPIC", "start.c", "lib/libcuda.so.1", "-o", "start.so"];
    cuda.sandbox.native(&compiler).expect_success();
    let summary = cuda.sandbox.record(&[], &["env", "LD_PRELOAD=./start.so", &program("leaks")]);
    summary.expect_finding("cuda-not-recorded");
    summary.expect_finding("leaks");
    assert_eq!(summary.json["wall"]["unknown_ns"], 0);
}

#[test]
fn the_program_stops_short() {
    let Some(cuda) = Cuda::new() else { return };
    assert_cause(&cuda, "init malloc:0:8:100", "no-launch", "cudaErrorNoDevice");
    assert_cause(&cuda, "sleep:1", "cuda-not-started", "never started CUDA");
}

#[test]
fn a_launcher_clears_the_variable() {
    let Some(cuda) = Cuda::new() else { return };
    let command =
        [&["env", "-u", "CUDA_INJECTION64_PATH"], &cuda.command("push init sleep:1500")[..]]
            .concat();
    let summary = cuda.sandbox.record(&[], &command);
    assert!(summary.expect_finding("environment-cleared").contains("CUDA_INJECTION64_PATH"));
}

#[test]
fn there_is_no_driver() {
    let Some(cuda) = Cuda::new() else { return };
    // As nvcc leaves a program: its runtime is linked in, and opens the driver itself.
    cuda.sandbox.write(
        "built.c",
        "__attribute__((section(\".nv_fatbin\"))) int code = 1; int main(void) {}",
    );
    cuda.sandbox.native(&["cc", "built.c", "-o", "built"]).expect_success();
    let sandbox = cuda.sandbox.with_env("LD_LIBRARY_PATH", "");
    let has_driver = sandbox.native(&["sh", "-c", "/sbin/ldconfig -p | grep libcuda.so.1"]).stdout;
    let wanted = if has_driver.is_empty() { "no-cuda-driver" } else { "cuda-not-started" };
    assert_eq!(sandbox.record(&[], &["./built"]).causes(), [wanted]);
}
