//! Calls, launches, memory, and the flags that limit them.

use serde_json::json;

use crate::support::{Contents, Cuda, Sandbox, TRACE, number, program, text};
use ndscope_model::Outcome;

#[test]
fn launches_are_joined_with_their_calls() {
    let Some(cuda) = Cuda::new() else { return };
    let summary = cuda.record(
        &[],
        "push pop sleep:20 init launch:3000:2 graph:3 get-device sync peer:512 compile:3",
    );
    summary.assert_all_timed(3000);
    assert_eq!(
        summary.column("calls", "name"),
        ["cudaGraphLaunch", "cudaLaunchKernel", "cudaStreamSynchronize"]
    );
    assert_eq!(summary.kernel("bump")["total_ns"], 3000 * 2000);
    let occupancy =
        json!({"blocks_per_multiprocessor": 4, "fraction": 0.5, "limiter": "registers"});
    assert_eq!(summary.kernel("bump")["occupancy"], occupancy);
    let node = summary.kernel("void demo::node<float>(float*)");
    assert_eq!((text(&node["short_name"]), number(&node["in_graphs"])), ("node<float>", 3));
    assert_eq!(summary.row("transfers", "kind", "copy")["bytes"], 512);
    assert_eq!(summary.total("builds", "total_ns"), 3_000_000);
    assert_eq!(summary.rows("devices")[0]["name"], "Mock GPU 0");
    assert!(summary.rows("findings").is_empty(), "{summary}");

    let contents = Contents::at(cuda.sandbox.path(TRACE));
    let mut launches: Vec<_> = contents.commands.iter().filter(|it| it.launch.is_some()).collect();
    launches.sort_by_key(|command| command.enqueued_ns);
    for (index, command) in launches.into_iter().enumerate() {
        let call = &contents.calls[index.min(3000)];
        assert_eq!((command.call, command.enqueued_ns), (call.name, call.start_ns));
        let Outcome::Timed(times) = command.outcome else { panic!("{command:?}") };
        let last_ns = contents.calls[3001].end_ns + 50_000;
        assert!([call.start_ns, times.start_ns, times.end_ns, last_ns].is_sorted(), "{command:?}");
    }
}

#[test]
fn zero_and_reversed_stamps_count_as_launches_and_not_as_time() {
    let Some(cuda) = Cuda::new() else { return };
    let summary = cuda.record(&[], "init launch:2:7 zero reversed sync passes");
    summary.assert_launches(4, 2, 0);
    let bump = summary.kernel("bump");
    assert_eq!([&bump["impossible"], &bump["total_ns"]], [2, 14_000]);
    summary.expect_finding("impossible-times");
}

#[test]
fn dropped_records_are_counted() {
    let Some(cuda) = Cuda::new() else { return };
    let summary = cuda.record(&[], "init launch:1:1 drop:40 passes drop:2");
    assert_eq!(summary.json["dropped_records"], 42);
    assert!(summary.expect_finding("records-dropped").contains("42 records"));
}

#[test]
fn failures_name_their_argument_and_answers_are_no_failures() {
    let Some(cuda) = Cuda::new() else { return };
    let steps = "init query bad-launch:2048 last-error:1 bad-launch:32:50000 malloc:0:1048576:2";
    let (outcome, summary) = cuda.run(&["--log-calls", "--fail-on", "errors"], steps);
    assert_eq!(summary.column("failed_calls", "argument"), ["blockDim", "sharedMem", "size"]);
    let allocation = summary.row("failed_calls", "call", "cudaMalloc");
    assert_eq!(allocation["error"], "cudaErrorMemoryAllocation");
    assert_eq!(allocation["reason"], "there was no room for 1.00 MiB");
    assert!(outcome.stderr.contains("cudaStreamQuery(…) = cudaErrorNotReady"), "{outcome}");
    assert!(outcome.stderr.contains("blockDim={2048, 1, 1}"), "{outcome}");
    outcome.expect_code(1);
}

#[test]
fn memory_has_its_peak_and_its_leaks() {
    let Some(cuda) = Cuda::new() else { return };
    for options in [&[][..], &["--no-calls"], &["--profiler-api"]] {
        // The second `free` fails, and so frees nothing.
        let steps = "init malloc:16:100 malloc:32:20 free:16 free:32:1 other-memory";
        let summary = cuda.record(options, steps);
        let kept = 20 + 1000 + 16 * (64 + 16 + 4) + 512 * 3;
        assert_eq!(summary.json["peak_memory_bytes"], kept + 4096, "{options:?}");
        let leak = summary.row("leaks", "kind", "mem");
        assert_eq!([&leak["count"], &leak["bytes"]], [4, kept]);
        assert!(text(&leak["sites"][0]["location"]).starts_with("cuda_steps.c:"), "{summary}");
    }
    let reset = cuda.record(&[], "init malloc:16:100 reset malloc:16:7");
    assert_eq!([number(&reset.json["peak_memory_bytes"]), reset.total("leaks", "bytes")], [100, 7]);
}

#[test]
fn no_calls_keeps_the_work() {
    let Some(cuda) = Cuda::new() else { return };
    let (outcome, summary) =
        cuda.run(&["--no-calls", "--fail-on", "errors"], "init push launch:50:3 sync");
    summary.assert_all_timed(50);
    assert!(summary.rows("calls").is_empty(), "{summary}");
    assert!(summary.rows("ranges")[0]["launches"].is_null(), "{summary}");
    summary.expect_finding("calls-left-out");
    outcome.expect_code(2);
}

#[test]
fn no_calls_keeps_only_the_calls_of_opencl_that_describe_commands() {
    let summary = Sandbox::new().record(&["--no-calls"], &[&program("launches"), "20"]);
    summary.assert_all_timed(20);
    assert_eq!(summary.column("calls", "name"), ["clEnqueueNDRangeKernel", "clSetKernelArg"]);
    assert!(summary.rows("leaks").is_empty(), "{summary}");
}

#[test]
fn the_profiler_api_is_obeyed_on_request_only() {
    let Some(cuda) = Cuda::new() else { return };
    let steps =
        "init launch:1:5 start push launch:2:5 stop launch:4:5 pop sleep:300 start launch:8:5 sync";
    cuda.record(&[], steps).assert_all_timed(15);
    let summary = cuda.record(&["--profiler-api"], steps);
    summary.assert_all_timed(10);
    assert_eq!(summary.call("cudaLaunchKernel")["count"], 10);
    assert_eq!(
        [&summary.rows("ranges")[0]["launches"], &summary.rows("ranges")[0]["open"]],
        [2, 0]
    );
    assert!(summary.expect_finding("limited-window").contains("cudaProfilerStart"));
    let process = Contents::at(cuda.sandbox.path(TRACE)).processes.remove(0);
    let left_out = process.end_ns - process.start_ns - number(&summary.json["wall"]["total_ns"]);
    assert!(left_out >= 300_000_000, "{summary}");

    let never = cuda.record(&["--profiler-api"], "init launch:3:5");
    assert!(never.expect_finding("outside-window").contains("did not call cudaProfilerStart"));
}

#[test]
fn delay_and_duration_limit_the_work() {
    let Some(cuda) = Cuda::new() else { return };
    let late = cuda.record(&["--delay", "1h"], "init launch:3:5 sync");
    assert_eq!(late.causes(), ["outside-window"]);
    cuda.record(&["--duration", "1h"], "init launch:3:5 sync").assert_all_timed(3);
    let over = cuda.record(&["--duration", "10ms"], "init sleep:10 passes launch:3:5 sync");
    assert_eq!(over.causes(), ["outside-window"]);
    let opened = cuda.record(&["--delay", "200ms"], "init sleep:200 passes launch:3:5 sync");
    opened.assert_all_timed(3);
}

#[test]
fn devices_lists_cuda_without_opencl() {
    let Some(cuda) = Cuda::new() else { return };
    let listed = cuda.sandbox.ndscope(&["devices"]).expect_success();
    assert!(
        listed.stdout.contains("Mock GPU 0") && listed.stdout.contains("no OpenCL"),
        "{listed}"
    );
    let json = cuda.sandbox.ndscope(&["devices", "--json"]).expect_success().json();
    assert_eq!(json["cuda"]["devices"][0]["compute_capability"], "9.0");
}
