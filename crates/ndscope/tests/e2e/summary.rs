//! What the summary says about time, kernels, failures, leaks and memory.

use serde_json::Value;

use crate::support::{Sandbox, Summary, TRACE, assert_names_site, number, program, site, text};

#[test]
fn a_flawless_program_has_no_findings() {
    let summary = Sandbox::new().record(&[], &[&program("launches"), "100", "10"]);
    summary.assert_all_timed(100);
    for table in ["findings", "failed_calls", "leaks", "transfers", "fills"] {
        assert!(summary.rows(table).is_empty(), "{table}[] in {summary}");
    }
    assert_eq!(summary.json["dropped_records"], 0);
    assert_eq!(summary.only_process()["exit_code"], 0);
    assert_eq!(summary.only_process()["open_calls"], Value::Array(vec![]));
    for (call, count) in [("clFinish", 10), ("clBuildProgram", 1), ("clGetPlatformIDs", 1)] {
        let row = summary.call(call);
        assert_eq!([&row["count"], &row["errors"]], [count, 0], "{row}");
    }
    assert!(number(&summary.call("clBuildProgram")["total_ns"]) > 0);
}

#[test]
fn the_parts_of_the_wall_time_add_up_even_when_work_overlaps() {
    let threads = [&program("many"), "threads"];
    let processes = [&program("family"), "fork-first"];
    for command in [[&program("commands"), "events"], threads, processes] {
        let summary = Sandbox::new().record(&[], &command);
        let wall = &summary.json["wall"];
        let parts = ["device_ns", "transfer_ns", "build_ns", "host_ns"];
        let [device, transfer, build, host] = parts.map(|key| number(&wall[key]));
        assert_eq!(device + transfer + build + host, wall["total_ns"], "{wall}");
        assert_eq!(wall["unknown_ns"], 0);
        assert!(device > 0 && build > 0 && host > 0, "{wall}");
        assert_eq!(transfer > 0, !summary.rows("transfers").is_empty(), "{wall}");
    }
}

#[test]
fn a_pause_is_the_hosts_time() {
    let summary = Sandbox::new().record(&[], &[&program("launches"), "2", "1", "150"]);
    assert!(number(&summary.json["wall"]["host_ns"]) > 290_000_000, "{summary}");
}

#[test]
fn kernels_have_one_row_a_name() {
    let summary = Sandbox::new().record(&[], &[&program("kernels")]);
    for (name, launches) in [("even", 64), ("odd", 64), ("tiled", 1)] {
        let row = summary.kernel(name);
        assert_eq!([&row["launches"], &row["timed"]], [launches; 2], "{row}");
        assert_eq!(row["estimated"], false);
        let times = ["median_ns", "p99_ns", "total_ns"].map(|key| number(&row[key]));
        assert!(times[0] > 0 && times.is_sorted(), "{row}");
        assert!(row["private_memory_bytes"].is_u64(), "{row}");
    }
    assert_eq!(summary.kernel("even")["local_memory_bytes"], 0);
    assert_eq!(summary.kernel("tiled")["local_memory_bytes"], 1024);

    let build = summary.row("builds", "options", "-cl-mad-enable");
    assert_eq!(build["succeeded"], true);
    assert_eq!(build["count"], 1);
    assert!(number(&build["total_ns"]) > 0, "{build}");
}

#[track_caller]
fn failure<'a>(summary: &'a Summary, call: &str, error: &str) -> &'a Value {
    let mut rows = summary.rows("failed_calls").iter();
    match rows.find(|row| row["call"] == call && row["error"] == error) {
        Some(row) => row,
        None => panic!("no {error} from {call} in {summary}"),
    }
}

#[test]
fn failed_calls_name_the_error_the_argument_and_the_line() {
    const LAUNCH: &str = "clEnqueueNDRangeKernel";
    // The site's marker, the call, the error, and the parameters that may take the blame.
    #[rustfmt::skip]
    let expected: [(&str, &str, &str, &[&str]); 9] = [
        ("local", LAUNCH, "CL_INVALID_WORK_GROUP_SIZE", &["local_work_size"]),
        ("dims", LAUNCH, "CL_INVALID_WORK_DIMENSION", &["work_dim"]),
        ("index", "clSetKernelArg", "CL_INVALID_ARG_INDEX", &["arg_index"]),
        ("arg-size", "clSetKernelArg", "CL_INVALID_ARG_SIZE", &["arg_size"]),
        ("name", "clCreateKernel", "CL_INVALID_KERNEL_NAME", &["kernel_name"]),
        ("empty", "clCreateBuffer", "CL_INVALID_BUFFER_SIZE", &["size"]),
        ("host", "clCreateBuffer", "CL_INVALID_HOST_PTR", &["host_ptr"]),
        ("range", "clEnqueueReadBuffer", "CL_INVALID_VALUE", &["size", "offset"]),
        ("list", "clEnqueueWriteBuffer", "CL_INVALID_EVENT_WAIT_LIST", &["event_wait_list"]),
    ];
    let summary = Sandbox::new().record(&[], &[&program("failures")]);
    for (marker, call, error, blamed) in expected {
        let row = failure(&summary, call, error);
        assert_eq!(row["count"], if marker == "local" { 3 } else { 1 }, "{row}");
        assert!(blamed.iter().any(|name| row["argument"] == *name), "{row}");
        assert_names_site(&row["site"], &site("failures", marker));
    }
    let reason = text(&failure(&summary, LAUNCH, "CL_INVALID_WORK_GROUP_SIZE")["reason"]);
    assert!(reason.contains("64") && reason.contains('7'), "{reason}");

    // A refused launch is a call, but not a launch.
    summary.assert_all_timed(1);
    let launches = summary.call(LAUNCH);
    assert_eq!([&launches["count"], &launches["errors"]], [5, 4]);
    assert!(summary.rows("leaks").is_empty(), "{summary}");
    summary.expect_finding("failed-calls");
}

#[test]
fn a_failed_build_keeps_its_options_and_a_log_that_the_program_never_read() {
    let sandbox = Sandbox::new();
    let summary = sandbox.record(&[], &[&program("failures")]);
    let call = failure(&summary, "clBuildProgram", "CL_BUILD_PROGRAM_FAILURE");
    assert_names_site(&call["site"], &site("failures", "build"));
    let build = summary.row("builds", "options", "-DFLAVOUR=3");
    assert_eq!(build["succeeded"], false);
    assert!(text(&build["log"]).contains("never_declared"), "{build}");

    let printed = sandbox.ndscope(&["summary", TRACE, "--all"]).expect_success();
    for wanted in ["never_declared", "CL_INVALID_WORK_GROUP_SIZE", "local_work_size"] {
        assert!(printed.stdout.contains(wanted), "no {wanted} in {printed}");
    }
}

#[test]
fn leaks_have_their_size_and_the_line_that_created_them() {
    let summary = Sandbox::new().record(&[], &[&program("leaks")]);
    for (kind, count) in [
        ("context", 1),
        ("queue", 1),
        ("program", 1),
        ("kernel", 1),
        ("event", 5),
        ("sampler", 1),
        ("svm", 1),
    ] {
        let row = summary.row("leaks", "kind", kind);
        assert_eq!([&row["count"], &row["sites"][0]["count"]], [count; 2], "{row}");
        assert_names_site(&row["sites"][0]["location"], &site("leaks", kind));
    }
    assert_eq!(summary.row("leaks", "kind", "svm")["bytes"], 8192);

    let memory = summary.row("leaks", "kind", "mem");
    assert_eq!([&memory["count"], &memory["bytes"]], [4, 3 * 4096 + 1000]);
    let sites = memory["sites"].as_array().unwrap();
    for (marker, count, bytes) in [("loop", 3, 3 * 4096), ("retained", 1, 1000)] {
        let found = sites.iter().find(|site| site["count"] == count).unwrap();
        assert_eq!(found["bytes"], bytes, "{memory}");
        assert_names_site(&found["location"], &site("leaks", marker));
    }
    summary.expect_finding("leaks");
}

#[test]
fn the_objects_of_a_killed_program_are_not_leaks() {
    let sandbox = Sandbox::new();
    let outcome = sandbox.run(&[], &[&program("endings"), "finish", "sigkill"]);
    outcome.expect_code(128 + libc::SIGKILL);
    let summary = sandbox.summary();
    assert!(summary.rows("leaks").is_empty(), "{summary}");
    summary.assert_no_finding("leaks");
}

#[test]
fn peak_memory_is_the_most_that_was_held_at_once() {
    let summary = Sandbox::new().record(&[], &[&program("memory")]);
    assert_eq!(summary.json["peak_memory_bytes"], (6 << 20) + 256);
}

#[test]
fn the_printed_summary_fits_one_screen() {
    let sandbox = Sandbox::new();
    sandbox.run(&[], &[&program("commands")]).expect_success();
    let brief = sandbox.ndscope(&["summary", TRACE]).expect_success().stdout;
    assert!(brief.lines().count() <= 50, "{brief}");
    assert!(brief.contains("bump"), "{brief}");

    let all = sandbox.ndscope(&["summary", TRACE, "--all"]).expect_success();
    for call in sandbox.summary().column("calls", "name") {
        assert!(all.stdout.contains(call), "no {call} in {all}");
    }
}

#[track_caller]
fn assert_printable(output: &str) {
    let control = output.chars().find(|&c| c.is_control() && c != '\n');
    assert_eq!(control, None, "in {output:?}");
}

#[test]
fn control_characters_never_reach_the_terminal() {
    for sandbox in [Sandbox::new(), Sandbox::mock()] {
        let name = sandbox.link(&program("control_characters"), "odd\x1b[2J\x07\rname");
        // PoCL's compiler prints too, and what the program prints is not ndscope's to clean.
        let command = ["sh", "-c", r#"exec "$0" 2>/dev/null"#, &name];
        let run = sandbox.run(&["--log-calls"], &command).expect_success();
        assert_printable(&run.stderr);

        let all = sandbox.ndscope(&["summary", TRACE, "--all"]).expect_success();
        assert!(all.stdout.contains("before"), "{all}");
        assert_printable(&all.stdout);
        assert_printable(&sandbox.ndscope(&["summary", TRACE]).stdout);
        assert_printable(&sandbox.ndscope(&["summary", TRACE, "--json"]).stdout);
    }
}

#[test]
fn control_characters_in_the_name_of_a_missing_program_are_escaped() {
    let outcome = Sandbox::new().run(&[], &["./absent\x1b[2J"]).expect_code(127);
    assert_printable(&outcome.expect_stderr("absent").stderr);
}

fn oddity(mode: &str) -> Summary {
    Sandbox::new().record(&[], &[&program("oddities"), mode])
}

#[test]
fn the_time_of_fills_is_not_credited_to_a_kernel() {
    let outcome = Sandbox::new().run(&[], &[&program("oddities"), "fills"]).expect_success();
    assert!(!outcome.stderr.contains("above all to bump"), "{outcome}");
}

#[test]
fn failures_that_share_a_row_say_if_their_reasons_differ() {
    let summary = oddity("reasons");
    let row = summary.row("failed_calls", "call", "clEnqueueNDRangeKernel");
    assert_eq!((&row["count"], &row["reasons_differ"]), (&2.into(), &true.into()), "{row}");
}

#[test]
fn two_maps_at_one_address_keep_their_sizes() {
    assert_eq!(oddity("maps").row("transfers", "kind", "unmap")["bytes"], 216);
}

#[test]
fn a_status_of_minus_one_is_not_named_after_an_unrelated_error() {
    let message = oddity("failed").expect_finding("failed-commands");
    assert!(message.ends_with("status -1"), "{message}");
}

#[test]
fn a_place_in_a_stripped_library_does_not_take_its_neighbours_name() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "hidden.c",
        "void *clCreateContextFromType(void *, long, void *, void *, void *);
         void neighbour(void) {}
         static void hidden(void) { clCreateContextFromType(0, 1, 0, 0, 0); }
         void exported(void) { hidden(); clCreateContextFromType(0, 1, 0, 0, 0); }",
    );
    sandbox.write("main.c", "void exported(void); int main(void) { exported(); }");
    let build =
        "cc -s -shared -fPIC hidden.c -o hidden.so -lOpenCL && cc main.c ./hidden.so -o main";
    sandbox.native(&["sh", "-c", build]).expect_success();
    let leaks = sandbox.record(&[], &["./main"]).json["leaks"].to_string();
    assert!(leaks.contains("(exported)") && !leaks.contains("neighbour"), "{leaks}");
}
