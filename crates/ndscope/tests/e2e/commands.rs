//! Every kind of command is counted, sized and timed.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::support::{Route, Sandbox, Summary, number, program, skip};

const TRANSFERS: [&str; 6] = ["copy", "map", "migrate", "read", "unmap", "write"];

/// The count and the bytes of each kind, from the "KIND BYTES" lines of `commands.c`.
fn enqueued(stdout: &str) -> BTreeMap<&str, (u64, u64)> {
    let mut kinds = BTreeMap::<_, (u64, u64)>::new();
    for line in stdout.lines() {
        let (kind, bytes) = line.split_once(' ').unwrap();
        let (count, total) = kinds.entry(kind).or_default();
        *count += 1;
        *total += bytes.parse::<u64>().unwrap();
    }
    kinds
}

#[track_caller]
fn assert_moved(row: &Value, (count, bytes): (u64, u64)) {
    let found = ["count", "timed", "bytes"].map(|key| number(&row[key]));
    assert_eq!(found, [count, count, bytes], "{row}");
    assert!(row["total_ns"].is_u64(), "{row}");
}

#[track_caller]
fn assert_other(summary: &Summary, kind: &str, count: u64) {
    let row = summary.row("other_commands", "kind", kind);
    assert_eq!([&row["count"], &row["timed"]], [count, count], "{row}");
}

fn check_every_kind(route: Route, arguments: &[&str]) {
    let sandbox = Sandbox::new().with_route(route);
    let outcome = sandbox.run(&[], &[&[program("commands").as_str()], arguments].concat());
    let stdout = outcome.expect_success().stdout;
    let (enqueued, summary) = (enqueued(&stdout), sandbox.summary());

    summary.assert_all_timed(enqueued["kernel"].0);
    assert_eq!(summary.column("transfers", "kind"), TRANSFERS);
    for kind in TRANSFERS {
        assert_moved(summary.row("transfers", "kind", kind), enqueued[kind]);
    }
    assert_moved(summary.row("fills", "kind", "fill"), enqueued["fill"]);
    for kind in ["marker", "free", "native-kernel"] {
        assert_other(&summary, kind, enqueued[kind].0);
    }
    // Of the two barriers, clEnqueueBarrier's has no event to be timed by.
    let barriers = summary.row("other_commands", "kind", "barrier");
    assert_eq!(barriers["count"], enqueued["barrier"].0);
    assert!(number(&barriers["timed"]) >= 1, "{barriers}");

    assert!(summary.rows("leaks").is_empty(), "{summary}");
    summary.assert_no_finding("unfinished-commands");
    summary.assert_no_finding("impossible-times");
}

#[test]
fn without_events_or_profiling() {
    check_every_kind(Route::Layer, &[]);
}

#[test]
fn with_the_programs_own_events() {
    check_every_kind(Route::Layer, &["events"]);
}

#[test]
fn on_the_patch_route() {
    check_every_kind(Route::Patch, &[]);
}

#[test]
fn on_both_routes_at_once() {
    check_every_kind(Route::Both, &["events"]);
}

#[test]
fn bandwidth_is_bytes_over_time() {
    let summary = Sandbox::new().record(&[], &[&program("commands")]);
    let writes = summary.row("transfers", "kind", "write");
    let [bytes, ns, bandwidth] =
        ["bytes", "total_ns", "bytes_per_second"].map(|key| writes[key].as_f64().unwrap());
    assert!((bandwidth / (bytes / ns * 1e9) - 1.0).abs() < 0.01, "{writes}");
}

#[test]
fn opengl_acquire_and_release() {
    for route in Route::ALL {
        let sandbox = Sandbox::mock().with_route(route);
        let summary = sandbox.record(&[], &[&program("extensions"), "gl"]);
        assert_other(&summary, "acquire", 2);
        assert_other(&summary, "release", 2);
        assert!(summary.rows("leaks").is_empty(), "{summary}");
    }
}

#[test]
fn an_unknown_enqueue_function_works_and_is_reported_as_not_covered() {
    for route in Route::ALL {
        let sandbox = Sandbox::mock().with_route(route);
        let outcome = sandbox.run(&[], &[&program("extensions"), "mystery"]);
        assert_eq!(outcome.expect_success().stdout, "done\n");
        let summary = sandbox.summary();
        let message = summary.expect_finding("extension-not-covered");
        assert!(message.contains("clEnqueueMysteryMOCK"), "{message}");
        assert!(summary.rows("leaks").is_empty(), "{summary}");
    }
}

#[test]
fn command_buffers() {
    let sandbox = Sandbox::new();
    let outcome = sandbox.run(&[], &[&program("extensions"), "command-buffer"]);
    if outcome.expect_success().stdout == "unsupported\n" {
        return skip("this PoCL has no cl_khr_command_buffer");
    }
    let summary = sandbox.summary();
    let replays = summary.row("other_commands", "kind", "command-buffer");
    assert_eq!(replays["count"], 2);
}
