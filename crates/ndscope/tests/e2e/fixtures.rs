//! A trace of each released format version still gives the summary that it gave then.

use std::fs;

use serde_json::Value;

use crate::support::Sandbox;

pub const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

/// Keys may be added. Wording may change, and places depend on the binaries that are installed.
fn assert_contains(now: &Value, then: &Value, path: &str) {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            let is_stable =
                |key: &str| !["findings", "site", "sites", "reason", "short_name"].contains(&key);
            for (key, value) in then.iter().filter(|(key, _)| is_stable(key)) {
                assert_contains(&now[key], value, &format!("{path}.{key}"));
            }
        }
        (Value::Array(now), Value::Array(then)) => {
            assert_eq!(now.len(), then.len(), "{path}");
            now.iter().zip(then).for_each(|(now, then)| assert_contains(now, then, path));
        }
        _ => assert_eq!(now, then, "{path}"),
    }
}

#[test]
fn format_1_0() {
    check("format-1.0");
}

/// `everything`, `endings behind` and `own_profiler after` of `gpu/programs`, on an H200.
#[test]
fn format_1_1() {
    check("format-1.1");
}

/// `everything` and `with_opencl` of `gpu/programs` with `--stacks`, on an H200.
#[test]
fn format_1_2() {
    check("format-1.2");
}

/// Five kernels of `gpu/workloads/opencl_registers.py`, on an H200.
#[test]
fn format_1_3() {
    check("format-1.3");
}

/// `cuda_steps` with `--counters`, on the mocks of CUDA and NVML.
#[test]
fn format_1_4() {
    check("format-1.4");
}

/// `everything` of `gpu/programs` with counters from `COMPUTE_PROFILE_CONFIG`, on an H100.
#[test]
fn format_1_5() {
    check("format-1.5");
}

/// The samples of `ndscope-trace`, imported together.
#[test]
fn format_1_5_imported() {
    check("format-1.5-imported");
}

/// `launches` of `gpu/programs` as two ranks on an H200, merged from hosts whose monotonic clocks
/// are a day apart.
#[test]
fn format_1_6() {
    check("format-1.6");
}

fn check(name: &str) {
    let then = serde_json::from_slice(&fs::read(format!("{FIXTURES}/{name}.json")).unwrap());
    let now = Sandbox::without_drivers().summary_of(&format!("{FIXTURES}/{name}"));
    assert_contains(&now.json, &then.unwrap(), "summary");
    now.assert_no_finding("trace-damaged");
}
