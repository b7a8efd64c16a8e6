//! `run --counters`: on a mock NVML, on a made-up sysfs, and on real processes.

mod limits;
mod memory;
mod nvml;
mod survival;
mod sysfs;

use serde_json::Value;

use crate::support::{Running, Sandbox, Summary, eventually, program, with_mock_nvml};

const SAMPLED: [&str; 2] = ["--counters", "--wait-for-counters"];

/// The mock driver, whose device is NVML's second GPU, and whose launches take 100 ms each.
fn machine(quirks: &str) -> Option<Sandbox> {
    let sandbox = with_mock_nvml(Sandbox::mock(), quirks)?;
    Some(sandbox.with_env("MOCK_KERNEL_US", "100000").with_env("MOCK_ADDRESS", "uuid"))
}

#[track_caller]
fn record(sandbox: &Sandbox, options: &[&str], launches: &str) -> Summary {
    let options = [&SAMPLED[..], &["--force"], options].concat();
    sandbox.record(&options, &[&program("launches"), launches])
}

/// Of a GPU, or of a kernel's `sampled`; null if it has none of that name.
fn counter<'a>(owner: &'a Value, name: &str) -> &'a Value {
    let mut counters = owner["counters"].as_array().into_iter().flatten();
    counters.find(|counter| counter["name"] == name).unwrap_or(&Value::Null)
}

/// Rounded to three decimals.
fn mean(owner: &Value, name: &str) -> Option<f64> {
    counter(owner, name)["mean"].as_f64().map(|mean| (mean * 1e3).round() / 1e3)
}

fn busy_gpu(summary: &Summary) -> &Value {
    &summary.json["gpus"][1]
}

/// A program that runs until its input ends. It is given back once `summary` is `ready`.
fn start_until(sandbox: &Sandbox, ready: impl Fn(&Summary) -> bool) -> Running {
    let running = sandbox.start(&SAMPLED, &[&program("stepped")]);
    running.wait_for_stdout("ready");
    eventually("the samples are saved", || ready(&sandbox.summary()));
    running
}
