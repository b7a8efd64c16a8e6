//! Device clocks that are offset, drift, or make no sense.

use crate::support::{Sandbox, number, program};

#[test]
fn an_offset_and_a_drift_do_not_show_in_the_times() {
    const KERNEL_NS: u64 = 500_000;
    let clocks = [("0", "0"), ("1700000000000000000", "100"), ("-1000000000", "-100")];
    for (offset, ppm) in clocks {
        println!("offset {offset} ns, drift {ppm} ppm");
        let sandbox = Sandbox::mock()
            .with_env("MOCK_KERNEL_US", &(KERNEL_NS / 1000).to_string())
            .with_env("MOCK_CLOCK_OFFSET_NS", offset)
            .with_env("MOCK_CLOCK_PPM", ppm);
        let summary = sandbox.record(&[], &[&program("launches"), "200", "10", "10"]);
        summary.assert_all_timed(200);
        summary.assert_no_finding("impossible-times");

        // The mock computes its stamps, so these hold however busy the machine is.
        let (bump, wall) = (summary.kernel("bump"), &summary.json["wall"]);
        for (value, expected) in [
            (&bump["median_ns"], KERNEL_NS),
            (&bump["p99_ns"], KERNEL_NS),
            (&bump["total_ns"], 200 * KERNEL_NS),
            (&wall["device_ns"], 200 * KERNEL_NS),
        ] {
            let error = number(value).abs_diff(expected);
            assert!(error < expected / 20, "{value} for {expected} in {summary}");
        }
    }
}

#[test]
fn impossible_stamps_are_flagged_and_left_out_of_totals() {
    let sandbox = Sandbox::mock().with_env("MOCK_CLOCK_BROKEN", "1");
    let summary = sandbox.record(&[], &[&program("launches"), "50", "10", "5"]);
    summary.assert_launches(50, 0, 0);
    let bump = summary.kernel("bump");
    assert_eq!(bump["impossible"], 50);
    assert!(bump["total_ns"].is_null(), "{bump}");
    assert_eq!(summary.json["wall"]["device_ns"], 0);
    assert_ne!(summary.json["wall"]["unknown_ns"], 0);
    summary.expect_finding("impossible-times");
}
