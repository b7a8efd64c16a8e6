//! The samples keep to the recording's window and to its room.

use std::fs;

use super::{SAMPLED, machine, record};
use crate::query::rows;
use crate::support::{NDSCOPE, Sandbox, TRACE, installed_or_skip, number, program, skip};

#[test]
fn samples_lie_within_the_window() {
    let Some(sandbox) = machine("") else { return };
    record(&sandbox, &["--delay", "0.2", "--duration", "0.5"], "9");
    for name in ["gpu_clock", "resident_memory"] {
        let rest = format!("from counters where name = '{name}'");
        let found = rows(&sandbox, TRACE, "min(start_ns), max(end_ns)", &rest);
        let [start_ns, end_ns] = [0, 1].map(|at| number(&found[0][at]));
        assert!(200_000_000 <= start_ns && end_ns <= 700_000_000, "{name}: {found}");
    }
}

#[test]
fn sampling_stops_at_the_largest_size() {
    let Some(sandbox) = machine("") else { return };
    let options = [&SAMPLED[..], &["--max-size", "1K"]].concat();
    let summary = sandbox.record(&options, &["sleep", "0.5"]);
    assert!(summary.expect_finding("sampling-stopped").contains("--max-size"));
    summary.assert_no_finding("samples-damaged");
    let paths = fs::read_dir(sandbox.path(TRACE)).unwrap().map(|entry| entry.unwrap().path());
    let file = { paths }.find(|path| path.extension().unwrap() == "gpu").unwrap();
    assert!((512..=1024).contains(&fs::metadata(file).unwrap().len()));
}

#[test]
fn sampling_stops_on_a_full_disk() {
    let Some(sandbox) = machine("").filter(|_| installed_or_skip("unshare")) else { return };
    let mount = "mkdir -p disk && mount -t tmpfs -o size=1m tmpfs disk";
    let probe = sandbox.native(&["unshare", "-rm", "sh", "-c", mount]);
    if !probe.status.success() {
        return skip(&format!("cannot mount a tmpfs: {}", probe.stderr.trim()));
    }
    let filling = "head -c 800K /dev/zero >disk/filler; sleep 0.5";
    let run = format!(r#""$0" run {} -o disk/t -- sh -c '{filling}'"#, SAMPLED.join(" "));
    let script = format!("{mount} && {run} && cp -r disk/t {TRACE}");
    sandbox.native(&["unshare", "-rm", "sh", "-c", &script, NDSCOPE]).expect_success();
    assert!(sandbox.summary().expect_finding("sampling-stopped").contains("disk"));
}

#[test]
fn an_interval_that_no_source_has_is_refused() {
    let run = |options: &[&str]| Sandbox::mock().run(options, &[&program("launches"), "1"]);
    for interval in ["0.25ms", "5"] {
        let refused = run(&["--counters", "--counters-interval", interval]);
        refused.expect_code(2).expect_stderr("from 1ms to 1s");
    }
    run(&["--counters-interval", "5ms"]).expect_code(2).expect_stderr("--counters");
}
