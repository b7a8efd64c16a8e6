//! AMD's and Intel's GPUs, in a folder that is laid out as Linux does it.

use std::fs;
use std::os::unix::fs::symlink;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{mean, record, start_until};
use crate::support::{Sandbox, Summary, with_mock_nvml};

fn machine() -> Option<Sandbox> {
    // It keeps a real NVIDIA GPU out.
    let sandbox = with_mock_nvml(Sandbox::mock(), "no-driver")?;
    Some(sandbox.with_env("MOCK_ADDRESS", "pci").with_env("MOCK_KERNEL_US", "100000"))
}

/// Card `number` lies on bus 0x10 plus that. `files` count from its PCI device's folder.
fn add_card(sandbox: &Sandbox, number: u32, driver: &str, files: &[(&str, &str)]) -> String {
    let device = format!("sys/devices/pci0000:00/0000:{:x}:00.0", 0x10 + number);
    let (card, node) = (format!("card{number}"), format!("renderD{}", 128 + number));
    for (name, text) in files {
        let name = name.replace("CARD", &format!("drm/{card}"));
        sandbox.write(&format!("{device}/{name}"), &format!("{text}\n"));
    }
    let (own, driver) = (format!("{device}/drm/{card}"), format!("sys/bus/pci/drivers/{driver}"));
    for folder in [&own, &driver, &format!("{device}/drm/{node}"), "sys/class/drm"] {
        fs::create_dir_all(sandbox.path(folder)).unwrap();
    }
    sandbox.write(&format!("dev/dri/{node}"), "");
    for (target, link) in [
        (&own, format!("sys/class/drm/{card}")),
        (&own, format!("sys/class/drm/{card}-DP-1")),
        (&device, format!("{own}/device")),
        (&driver, format!("{device}/driver")),
    ] {
        symlink(sandbox.path(target), sandbox.path(&link)).unwrap();
    }
    device
}

/// Each counter's name and mean.
fn means(gpu: &Value) -> Value {
    let names = gpu["counters"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap());
    names.map(|name| (name, json!(mean(gpu, name)))).collect()
}

#[test]
fn amdgpu() {
    let Some(sandbox) = machine() else { return };
    let files = [
        ("product_name", "Radeon Test"),
        ("gpu_busy_percent", "87"),
        // As when the GPU sleeps, and refuses the read.
        ("mem_busy_percent", ""),
        ("mem_info_vram_used", "8192"),
        ("pp_dpm_sclk", "0: 500Mhz\n1: 1800Mhz *\n2: 2482Mhz"),
        ("hwmon/hwmon3/freq1_input", "1800000000"),
        ("hwmon/hwmon3/temp2_input", "64500"),
        ("hwmon/hwmon3/power1_average", "212000000"),
    ];
    add_card(&sandbox, 0, "virtio-pci", &[]);
    add_card(&sandbox, 1, "amdgpu", &files);
    add_card(&sandbox, 2, "amdgpu", &files);
    fs::remove_file(sandbox.path("dev/dri/renderD130")).unwrap();

    let summary = record(&sandbox, &[], "6");
    let [gpu] = summary.rows("gpus") else { panic!("{summary}") };
    assert_eq!([&gpu["name"], &gpu["pci"]], ["Radeon Test", "0000:11:00"]);
    let wanted = json!({"gpu_active": 0.87, "gpu_memory_used": 8192.0, "gpu_clock": 1800.0,
        "gpu_power": 212.0, "gpu_temperature": 64.5});
    assert_eq!(means(gpu), wanted);
    assert_eq!(mean(&summary.kernel("bump")["sampled"], "gpu_active"), Some(0.87));
    let message = summary.expect_finding("counters-unavailable");
    assert!(["freq2_input", "power1_input", "throttling"].iter().all(|it| message.contains(it)));
}

#[test]
fn i915_and_xe() {
    let Some(sandbox) = machine() else { return };
    let i915 = [
        ("CARD/gt/gt0/rps_act_freq_mhz", "1100"),
        ("CARD/gt/gt0/rc6_residency_ms", "5000"),
        ("CARD/gt/gt0/throttle_reason_pl1", "0"),
        ("CARD/gt/gt0/throttle_reason_pl2", "1"),
    ];
    let xe = [
        ("tile0/gt0/freq0/act_freq", "1200"),
        ("tile0/gt0/freq0/rp0_freq", "2400"),
        ("tile0/gt0/freq0/throttle/reason_prochot", "1"),
        ("tile0/gt0/gtidle/idle_residency_ms", "5000"),
        ("hwmon/hwmon1/temp2_input", "70000"),
        ("hwmon/hwmon1/energy1_input", "0"),
    ];
    add_card(&sandbox, 0, "i915", &i915);
    let energy = sandbox.path(&(add_card(&sandbox, 1, "xe", &xe) + "/hwmon/hwmon1/energy1_input"));
    let started = Instant::now();
    std::thread::scope(|scope| {
        let has_power = |it: &Summary| mean(&it.json["gpus"][1], "gpu_power").is_some();
        let sandbox = &sandbox;
        let run = scope.spawn(move || start_until(sandbox, has_power).finish());
        // 100 W, in microjoules.
        while !run.is_finished() {
            sandbox.write("next", &(100 * started.elapsed().as_micros()).to_string());
            fs::rename(sandbox.path("next"), &energy).unwrap();
            std::thread::sleep(Duration::from_millis(2));
        }
    });
    let summary = sandbox.summary();
    let [i915, xe] = summary.rows("gpus") else { panic!("{summary}") };
    let wanted = json!({"gpu_active": 1.0, "gpu_clock": 1100.0, "gpu_throttled_power": 1.0});
    assert_eq!(means(i915), wanted);
    assert!((70.0..130.0).contains(&mean(xe, "gpu_power").unwrap()), "{xe}");
    let found = ["gpu_clock", "gpu_temperature", "gpu_throttled_thermal"].map(|it| mean(xe, it));
    assert_eq!(found, [1200.0, 70.0, 1.0].map(Some));
    let message = record(&sandbox, &[], "3").expect_finding("gpu-throttled");
    assert!(
        message.contains("by heat") && message.contains("1,200 MHz against 2,400"),
        "{message}"
    );
}

#[test]
fn a_machine_without_a_gpu_says_so() {
    let Some(sandbox) = machine() else { return };
    assert!(record(&sandbox, &[], "1").expect_finding("no-gpu-sampled").contains("/dev/dri"));
    sandbox.write("dev/nvidiactl", "");
    assert!(record(&sandbox, &[], "1").expect_finding("counters-unavailable").contains("module"));
}
