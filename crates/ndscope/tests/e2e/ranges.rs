//! NVTX's ranges, with its real headers, around work on PoCL.

use crate::support::{Sandbox, number, program_with_nvtx};

#[test]
fn every_form_of_range_survives_a_kill_and_holds_its_launches() {
    let Some(program) = program_with_nvtx("annotated") else { return };
    let sandbox = Sandbox::new();
    let outcome = sandbox.run(&[], &[&program]);
    assert_eq!(outcome.stdout, sandbox.native(&[&program]).stdout);
    assert!(!outcome.stderr.contains('\x1b'), "{outcome}");
    let summary = sandbox.summary();
    for (name, wanted) in [
        ("outer", [2, 1, 15]),
        ("wïde", [1, 0, 3]),
        ("registered", [1, 0, 6]),
        ("started\x1b[2J", [1, 0, 0]),
        ("mark", [2, 0, 0]),
        ("", [1, 0, 0]),
    ] {
        let row = summary.row("ranges", "name", name);
        assert_eq!(["count", "open", "launches"].map(|key| number(&row[key])), wanted, "{name}");
    }
    assert_eq!(summary.row("ranges", "name", "registered")["domain"], "library");
    let outer = summary.row("ranges", "name", "outer");
    assert_eq!(outer["device_ns"], summary.kernel("bump")["total_ns"]);
}

#[test]
fn a_process_that_only_annotates_used_no_device() {
    let Some(program) = program_with_nvtx("annotated") else { return };
    let summary = Sandbox::new().record(&[], &[&program, "only"]);
    assert!(summary.rows("processes").is_empty(), "{summary}");
    assert_eq!(summary.rows("ranges").len(), 1);
    assert_eq!(summary.causes(), ["opencl-not-called"]);
}
