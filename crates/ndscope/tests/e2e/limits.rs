//! Running out of room stops the recording, not the program.

use std::fs;

use crate::support::{NDSCOPE, Outcome, Sandbox, TRACE, installed_or_skip, number, program, skip};

/// Enough to overflow every limit below, however small a launch's records are.
const LAUNCHES: u64 = 150_000;

fn launches() -> [String; 3] {
    [program("launches"), LAUNCHES.to_string(), "500".into()]
}

/// Asserts that the program ran to its end, and that the trace holds a start and admits the rest.
#[track_caller]
fn assert_cut_short(sandbox: &Sandbox, outcome: Outcome) -> String {
    let outcome = outcome.expect_success();
    assert_eq!(outcome.stdout, format!("launched {LAUNCHES}\n"));
    let summary = sandbox.summary();
    let kept = number(&summary.kernel("bump")["launches"]);
    assert!((1..LAUNCHES).contains(&kept), "{summary}");
    let dropped = number(&summary.json["dropped_records"]);
    assert!(dropped >= LAUNCHES - kept, "{summary}");
    summary.assert_no_finding("trace-damaged");
    // The releases were dropped with the rest; that does not make the objects leaks.
    assert!(summary.rows("leaks").is_empty(), "{summary}");
    summary.expect_finding("recording-stopped")
}

fn trace_bytes(sandbox: &Sandbox) -> u64 {
    let files = fs::read_dir(sandbox.path(TRACE)).unwrap();
    files.map(|file| file.unwrap().metadata().unwrap().len()).sum()
}

#[test]
fn max_size() {
    const MANIFEST_ALLOWANCE: u64 = 16 << 10;
    let [program, count, batch] = launches();
    for (size, bytes) in [("64K", 64 << 10), ("1M", 1 << 20)] {
        let sandbox = Sandbox::new();
        let outcome = sandbox.run(&["--max-size", size], &[&program, &count, &batch]);
        let message = assert_cut_short(&sandbox, outcome);
        assert!(message.contains("--max-size"), "{message}");
        let written = trace_bytes(&sandbox);
        assert!(written <= bytes + MANIFEST_ALLOWANCE, "{written} bytes");
    }
}

#[test]
fn a_max_size_that_is_not_reached_changes_nothing() {
    let summary = Sandbox::new().record(&["--max-size", "10M"], &[&program("launches"), "100"]);
    summary.assert_all_timed(100);
    assert_eq!(summary.json["dropped_records"], 0);
    summary.assert_no_finding("recording-stopped");
}

#[test]
fn a_file_size_limit() {
    // 2 MiB in the shell's blocks of 512 bytes: PoCL's compiler writes files of up to 1 MiB.
    let script = r#"ulimit -f 4096; exec "$@""#;
    let [program, count, batch] = launches();
    let sandbox = Sandbox::new();
    let outcome = sandbox.run(&[], &["sh", "-c", script, "sh", &program, &count, &batch]);
    let message = assert_cut_short(&sandbox, outcome);
    assert!(message.contains("limit"), "{message}");
}

#[test]
fn a_file_size_limit_that_leaves_no_room_at_all() {
    // The mock driver, because PoCL cannot work without writing files.
    let sandbox = Sandbox::mock();
    let script = r#"ulimit -f 0; exec "$0" 10 10 500"#;
    let outcome = sandbox.run(&[], &["sh", "-c", script, &program("launches")]);
    assert_eq!(outcome.expect_success().stdout, "launched 10\n");
    let summary = sandbox.summary();
    let admitted = ["recording-stopped", "process-not-recorded"];
    assert!(admitted.iter().any(|id| summary.has_finding(id)), "{summary}");
}

#[test]
fn a_full_disk() {
    if !installed_or_skip("unshare") {
        return;
    }
    let sandbox = Sandbox::new();
    let mount = "mkdir -p disk && mount -t tmpfs -o size=1m tmpfs disk";
    let probe = sandbox.native(&["unshare", "-rm", "sh", "-c", mount]);
    if !probe.status.success() {
        return skip(&format!("cannot mount a tmpfs: {}", probe.stderr.trim()));
    }
    // The mount ends with its namespace, so the trace is copied out.
    let script = format!(r#"{mount} && "$0" run -o disk/t -- "$@" && cp -r disk/t {TRACE}"#);
    let [program, count, batch] = launches();
    let shell = ["unshare", "-rm", "sh", "-c", &script, NDSCOPE];
    let outcome = sandbox.native(&[&shell[..], &[&program, &count, &batch]].concat());
    let message = assert_cut_short(&sandbox, outcome);
    assert!(message.contains("disk"), "{message}");
}

#[test]
fn a_trace_that_is_deleted_under_the_program_does_not_harm_it() {
    let sandbox = Sandbox::new();
    let mut running = sandbox.start(&[], &[&program("stepped")]);
    running.wait_for_stdout("ready");
    fs::rename(sandbox.path(TRACE), sandbox.path("gone")).unwrap();
    fs::remove_dir_all(sandbox.path("gone")).unwrap();
    running.send(&"500\n".repeat(100));
    let outcome = running.finish();
    assert!(outcome.stdout.ends_with("total 50000.\nclosed\n"), "{outcome}");
}

#[test]
fn a_finished_trace_is_trimmed() {
    let sandbox = Sandbox::new();
    let summary = sandbox.record(&[], &[&program("launches"), "10"]);
    summary.assert_all_timed(10);
    let written = trace_bytes(&sandbox);
    assert!(written < 256 << 10, "{written} bytes");
}

#[test]
fn the_time_after_the_recording_stopped_is_not_the_hosts() {
    let command = [&program("launches"), "2000", "2000", "400"];
    let summary = Sandbox::new().record(&["--max-size", "16K"], &command);
    assert!(number(&summary.json["wall"]["unknown_ns"]) >= 400_000_000, "{summary}");
}
