//! NVML's sources, and what stands in for those that fail.

use serde_json::json;

use super::{SAMPLED, busy_gpu, counter, machine, mean, record, start_until};
use crate::query::rows;
use crate::support::{Cuda, Sandbox, TRACE, number, program, text, with_mock_nvml};

#[test]
fn a_long_cuda_kernel_gets_its_gpus_samples_and_a_short_one_says_why_not() {
    let Some(cuda) = with_mock_nvml(Sandbox::without_drivers(), "").and_then(Cuda::in_sandbox)
    else {
        return;
    };
    let (outcome, summary) = cuda.run(&SAMPLED, "init long:300 launch:1:50 long:700 sync sleep:30");
    outcome.expect_success().expect_stderr("sampled device-wide").expect_stderr("too short");
    let (gpu, long) = (busy_gpu(&summary), &summary.kernel("linger")["sampled"]);
    assert_eq!([&summary.json["gpus"][0]["used"], &gpu["used"]], [false, true]);
    assert_eq!([&gpu["uuid"], &gpu["pci"]], ["12340000-0000-0000-0000-000000000001", "0000:11:00"]);
    for (name, value) in [
        ("gpu_active", 0.9),
        ("gpu_occupancy", 0.45),
        ("gpu_dram", 0.2),
        ("gpu_pcie_in", 1049e6),
        ("gpu_pcie_out", 10e6),
        ("gpu_memory_used", f64::from(3 << 20)),
        ("gpu_clock", 2000.0),
        ("gpu_memory_clock", 3200.0),
        ("gpu_power", 300.0),
        ("gpu_temperature", 61.0),
        ("gpu_throttled_power", 0.0),
    ] {
        assert_eq!([mean(gpu, name), mean(long, name)], [Some(value); 2], "{name} in {summary}");
    }
    assert!((long["energy_joules"].as_f64().unwrap() - 300.0).abs() < 0.01, "{long}");
    // The sensor's lag is left out of both launches.
    assert!((1..=750_000_000).contains(&number(&counter(long, "gpu_power")["covered_ns"])));
    // The mock's GPM refuses this one.
    assert_eq!([mean(gpu, "gpu_tensor"), mean(long, "gpu_tensor")], [None, None]);

    let short = &summary.kernel("bump")["sampled"];
    assert_eq!((mean(short, "gpu_clock"), &short["energy_joules"]), (None, &json!(null)));
    assert!(text(&counter(short, "gpu_clock")["why_unknown"]).starts_with("too short"));
    assert_eq!(counter(gpu, "gpu_active")["sources"][0]["name"], "NVML's GPM");
    assert!(
        summary.expect_finding("counters-unavailable").contains("CUPTI's PM sampling on GPU 1")
    );
    assert!(summary.expect_finding("counters-unavailable").contains("no value for gpu_tensor"));
    summary.assert_no_finding("gpu-throttled");
}

#[test]
fn an_opencl_device_is_matched_by_its_address_and_not_by_a_name_that_two_have() {
    for (address, gpu) in [("uuid", Some(1)), ("pci", Some(1)), ("amd", Some(1)), ("none", None)] {
        let Some(sandbox) = machine("") else { return };
        let sandbox = sandbox.with_env("MOCK_ADDRESS", address).with_env("MOCK_KERNEL_US", "100");
        let summary = record(&sandbox, &[], "1");
        assert_eq!(rows(&sandbox, TRACE, "gpu", "from devices"), json!([[gpu]]), "{address}");
        assert_eq!(summary.has_finding("gpu-not-matched"), gpu.is_none(), "{summary}");
        assert_eq!(summary.kernel("bump")["sampled"].is_null(), gpu.is_none());
    }
}

#[test]
fn throttling_is_named_with_its_reason_and_the_clock_that_was_lost() {
    let Some(sandbox) = machine("capped odd-name") else { return };
    let summary = record(&sandbox, &[], "4");
    let message = summary.expect_finding("gpu-throttled");
    for words in ["100% of the kernels' time", "its power cap for", "1,500 MHz against 2,000 MHz"] {
        assert!(message.contains(words), "{message}");
    }
    let saving_ns = number(&summary.row("findings", "id", "gpu-throttled")["saving_ns"]);
    assert!((50_000_000..=101_000_000).contains(&saving_ns), "{message}");

    let shown = sandbox.ndscope(&["summary", "--all", TRACE]).expect_stdout(&[r"<b>\u{1b}[2J"]);
    sandbox.ndscope(&["report", TRACE, "-o", "page.html"]).expect_success();
    let page = std::fs::read_to_string(sandbox.path("page.html")).unwrap();
    assert!(page.contains("&#60;/script&#62;&#60;b&#62;") && !page.contains("</script><b>"));
    assert!(!page.contains('\x1b') && !shown.stdout.contains('\x1b'));
}

#[test]
fn a_coarser_source_stands_in_and_the_cause_is_named() {
    for (quirks, power, causes) in [
        ("gpm-denied no-instant hot", "energy counter", ["has no permission\nask for", "instant"]),
        ("gpm-in-use no-instant no-energy", "average power", ["using it\nend that", "energy"]),
        ("no-gpm no-temperature", "instant power", ["from Hopper on", "no gpu_temperature"]),
    ] {
        let Some(sandbox) = machine(quirks) else { return };
        let has = |gpu: &_| ["gpu_power", "gpu_active"].iter().all(|it| mean(gpu, it).is_some());
        start_until(&sandbox, |summary| has(busy_gpu(summary))).finish();
        let summary = sandbox.summary();
        let (gpu, message) = (busy_gpu(&summary), summary.expect_finding("counters-unavailable"));
        assert!(causes.iter().all(|cause| message.contains(cause)), "{message}");
        assert_eq!(counter(gpu, "gpu_power")["sources"][0]["name"], format!("NVML's {power}"));
        assert!((250.0..350.0).contains(&mean(gpu, "gpu_power").unwrap()), "{gpu}");
        assert_eq!([mean(gpu, "gpu_active"), mean(gpu, "gpu_occupancy")], [Some(0.7), None]);
        assert_eq!(mean(gpu, "gpu_temperature").is_none(), quirks.contains("no-temperature"));
        let throttles = ["gpu_throttled_thermal", "gpu_throttled_hardware"].map(|it| mean(gpu, it));
        assert_eq!(throttles, [Some(f64::from(quirks.contains("hot"))), Some(0.0)]);
    }
}

#[test]
fn a_library_that_cannot_start_costs_only_the_samples() {
    for (quirks, cause) in [("mismatch", "restart the machine"), ("hangs-at-start", "starting")] {
        let Some(sandbox) = machine(quirks) else { return };
        let summary = sandbox.record(&["--counters"], &[&program("launches"), "3"]);
        summary.assert_all_timed(3);
        assert!(summary.expect_finding("counters-unavailable").contains(cause), "{summary}");
        assert!(summary.rows("gpus").is_empty() && !summary.has_finding("no-gpu-sampled"));
    }
}

#[test]
fn a_library_that_fails_later_keeps_what_it_gave() {
    for (quirks, cause) in [
        ("crashes-later", "the sampling process: it was ended by SIGABRT"),
        ("hangs-later", "NVML's sensors on GPU 1 (Mock device): it hung"),
        ("lost-later", "it stopped: GPU is lost"),
    ] {
        let Some(sandbox) = machine(quirks) else { return };
        let summary = record(&sandbox, &[], "7");
        summary.assert_all_timed(7);
        assert!(summary.expect_finding("counters-unavailable").contains(cause), "{summary}");
        assert_eq!(mean(busy_gpu(&summary), "gpu_clock"), Some(2000.0), "{quirks}");
    }
}

#[test]
fn doctor_lists_the_sources_and_the_remedies() {
    let Some(sandbox) = with_mock_nvml(Sandbox::without_drivers(), "gpm-in-use") else { return };
    sandbox.ndscope(&["doctor"]).expect_stdout(&[
        "samples of GPU 1: Mock device",
        "NVML's instant power, NVML's sensors, NVML's utilisation",
        "to do: end that tool",
    ]);
}
