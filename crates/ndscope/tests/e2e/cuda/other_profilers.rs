//! A program's own use of CUPTI works as it does without ndscope.

use crate::support::Cuda;

fn assert_same_output(cuda: &Cuda, steps: &str, output: &str) -> crate::support::Summary {
    let (outcome, summary) = cuda.run(&[], steps);
    assert_eq!(outcome.expect_success().stdout, output);
    summary
}

#[test]
fn ndscope_steps_aside_however_the_program_reaches_cupti() {
    for (binding, first) in
        [(None, "subscribe"), (Some("lazy"), "subscribe"), (Some("now"), "register")]
    {
        let Some(mut cuda) = Cuda::new() else { return };
        if let Some(binding) = binding {
            cuda = cuda.linked(binding);
        }
        let steps = format!("init malloc:16:8 launch:7:100 {first} register launch:5:1 sync count");
        let subscribed = if first == "subscribe" { "subscribed: 0\n" } else { "" };
        let output = format!("{subscribed}own records: 5, zeroed: 0\n");
        let summary = assert_same_output(&cuda, &steps, &output);
        summary.assert_all_timed(7);
        assert!(summary.expect_finding("cuda-not-recorded").contains("cuda_steps"), "{summary}");
        assert_eq!(
            [&summary.json["leaks_are_complete"], &summary.json["calls_are_complete"]],
            [false; 2]
        );
        assert!(summary.rows("leaks").is_empty(), "{summary}");
    }
}

#[test]
fn a_profiler_that_came_first_keeps_cupti() {
    for (binding, steps, output) in [
        ("lazy", "subscribe init launch:5:1", "subscribed: 0\n"),
        ("lazy", "register init launch:5:1 sync count", "own records: 5, zeroed: 0\n"),
        ("now", "register init launch:5:1 sync count", "own records: 5, zeroed: 0\n"),
    ] {
        let Some(cuda) = Cuda::new() else { return };
        let summary = assert_same_output(&cuda.linked(binding), steps, output);
        assert_eq!(summary.causes(), ["cupti-in-use"]);
    }
}

#[test]
fn a_second_copy_of_cupti_is_named_and_can_be_chosen() {
    let Some(cuda) = Cuda::new() else { return };
    let other = cuda.sandbox.path("other/libcupti.so");
    std::fs::create_dir(cuda.sandbox.path("other")).unwrap();
    std::fs::copy(&cuda.mock_cupti, &other).unwrap();
    let summary = cuda.record(&[], "init launch:7:1 other-copy launch:1:1");
    summary.assert_all_timed(8);
    assert!(summary.expect_finding("second-cupti").ends_with(&format!("NDSCOPE_CUPTI={other}")));

    let cuda = cuda.with_env("NDSCOPE_CUPTI", &other);
    let summary = assert_same_output(&cuda, "init launch:7:1 other-copy", "subscribed: 0\n");
    summary.expect_finding("cuda-not-recorded");
}

#[test]
fn the_users_own_injection_is_still_loaded() {
    let Some(cuda) = Cuda::new() else { return };
    cuda.sandbox.write(
        "own.c",
        "int puts(const char *); int InitializeInjection(void) { return puts(\"own\") > 0; }",
    );
    cuda.sandbox.native(&["cc", "-shared", "-fPIC", "own.c", "-o", "own.so"]).expect_success();
    let path = cuda.sandbox.path("own.so");
    let cuda = cuda.with_env("CUDA_INJECTION64_PATH", &path);
    assert_same_output(&cuda, "init launch:3:1", "own\n").assert_all_timed(3);
}
