//! The program's own memory and page faults.

use crate::query::rows;
use crate::support::{Sandbox, TRACE, eventually, number, program};

#[test]
fn touched_pages_show_as_faults_and_as_resident_memory_after_a_crash() {
    let sandbox = Sandbox::mock();
    let mut running = sandbox.start(&["--counters"], &[&program("touching")]);
    let memory = || sandbox.summary().only_process()["host_memory"].clone();
    running.wait_for_stdout("ready");
    eventually("it is sampled", || !memory().is_null());
    let before = memory();
    running.send("\n");
    let said = running.wait_for_stdout("touched ");
    let pages: u64 = said.rsplit_once(' ').unwrap().1.trim().parse().unwrap();
    let grown = |key| number(&memory()[key]) - number(&before[key]);
    eventually("the faults are saved", || grown("minor_faults") >= pages);
    running.finish().expect_code(134).expect_stderr("host memory: at most");

    assert!((pages..pages + 500).contains(&grown("minor_faults")), "{before} to {}", memory());
    assert!((60 << 20..70 << 20).contains(&grown("peak_resident_bytes")));
    let total = "cast(round(sum(value * (end_ns - start_ns)) / 1e9) as integer), max(thread)";
    let found = rows(&sandbox, TRACE, total, "from counters where name = 'minor_faults'");
    assert_eq!(found, serde_json::json!([[memory()["minor_faults"], null]]));
}

#[test]
fn without_the_flag_nothing_is_sampled() {
    let summary = Sandbox::mock().record(&[], &[&program("launches"), "1", "1", "50"]);
    assert!(summary.only_process()["host_memory"].is_null() && summary.rows("gpus").is_empty());
    assert!(summary.kernel("bump")["sampled"].is_null() && summary.rows("findings").is_empty());
}
