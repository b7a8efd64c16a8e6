//! Kernels, programs and capsules that go wrong.

use super::{assert_holds, edit, replay, sandbox};
use crate::support::Sandbox;
use serde_json::{Value, json};

const MOODY: &str = r#"
__kernel void moody(int how, ulong address, __global volatile int *out, __local volatile int *left) {
    if (how == 0) printf("hello \x1b %d\n", out[0]);
    if (how == 1) *(__global volatile int *)address = 1;
    while (how == 2) out[0]++;
    if (how == 3) out[0] = ++left[0];
}"#;

fn moody(how: u32) -> Sandbox {
    let sandbox = Sandbox::new();
    let manifest = json!({
        "format": "1.0", "kernel": "moody", "program": {"source": "k.cl"}, "global": [1],
        "arguments": [{"value": how}, {"value": 8}, {"memory": "out"}, {"local_bytes": 4}],
        "memory": {"out": {"count": 1, "before": {"constant": 42}}},
    });
    sandbox.write("c/k.cl", MOODY);
    sandbox.write("c/capsule.json", &manifest.to_string());
    sandbox
}

#[test]
fn printf_shows_once_and_leaves_the_json_whole() {
    let outcome = replay(&moody(0), &["--json"]).expect_success();
    assert_eq!(outcome.json()["printf"], "hello \x1b 42\n");
    assert_eq!(outcome.stderr, "hello \\u{1b} 42\n");
}

#[test]
fn a_crash_and_a_hang_are_findings() {
    let crashed = replay(&moody(1), &[]).expect_code(1);
    assert_holds(&crashed.stdout, &["moody: it crashed", "the kernel crashed", "SIGSEGV"]);
    let hung = replay(&moody(2), &["--timeout", "0.2", "--json"]).expect_code(1).json();
    assert_eq!([&hung["verdict"], &hung["time"]], [&json!("hung"), &json!(null)]);
    assert_holds(hung["cause"].as_str().unwrap(), &["within 200 ms", "--timeout"]);
}

#[test]
fn output_that_varies_is_noticed() {
    assert_holds(&replay(&moody(3), &[]).stdout, &["the kernel's own output varies: out "]);
}

#[test]
fn sizes_that_the_device_refuses_are_explained() {
    let sandbox = moody(0);
    for (options, why) in [
        (["--local", "7"], "it does not divide the global size, 1 (CL_INVALID_WORK_GROUP_SIZE)"),
        (["--local", "1x1"], "it has 2 dimensions, and the global size has 1"),
        (["--local-bytes", "3=1G"], "bytes of local memory, and the device has"),
        (["--local-bytes", "out=4"], "`out` is no __local argument"),
    ] {
        replay(&sandbox, &options).expect_code(2).expect_stderr(why);
    }
}

#[test]
fn a_capsule_that_does_not_fit_its_kernel_or_its_files_is_refused() {
    let sandbox = sandbox();
    let refused = |name, place: &str, value: Value, why| {
        edit(&sandbox, name, |it| *it.pointer_mut(place).unwrap() = value);
        replay(&sandbox, &[]).expect_code(2).expect_stderr(why);
    };
    let values = |place, value, why| refused("values.json", place, value, why);
    values("/kernel", json!("value"), "no kernel `value`; it has images, parts, saxpy, values");
    values("/arguments", json!([]), "values takes 9 arguments, and the capsule has 0");
    values("/arguments/8", json!({"hex": "0800000000000000"}), "needs `memory` or `null`");
    values("/arguments/6", json!({"null": true}), "needs `local_bytes`");
    values("/arguments/4/hex", json!("06000000"), "it has 4 bytes, but the kernel's `pair`");
    values("/arguments/2/type", json!("double"), "`arguments[2].type`: it is double, but");
    values("/arguments/0/name", json!("l"), "`l` is argument 2 of values");
    values("/memory/out/count", json!(1_u64 << 35), "the capsule needs 512 GiB of memory");
    refused("images.json", "/arguments/0/memory", json!("out"), "image1d_t needs an `image`");
    refused("capsule.json", "/arguments/0/value", json!(1e39), "too large for float");
    refused("parts.json", "/memory/pool/after/raw/xxh64", json!("1"), "pool.bin is damaged");
    let binary = json!({"binary": "pool.bin"});
    refused("capsule.json", "/program", binary, "a binary works only on the driver that made it");
}

#[test]
fn a_build_error_is_placed_in_the_users_file() {
    let sandbox = sandbox();
    sandbox.write("edit.cl", "__kernel void saxpy() {\n  oops = 1;\n}\n");
    let outcome = replay(&sandbox, &["--source", "edit.cl"]).expect_code(2);
    assert_holds(&outcome.stderr, &["edit.cl:2:3: error: ", "saxpy did not build"]);
}
