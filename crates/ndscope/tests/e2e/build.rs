//! `ndscope build`, on PoCL.

use crate::support::{Sandbox, library, with_enough_time};
use serde_json::{Value, json};
use std::fs;

const KERNELS: &str = "#include \"types.h\"
kernel __attribute__((reqd_work_group_size(8, 4, 1)))
void product(global const real *a, global real *out, int n, int offset, real4 scale, Pair pair,
             local real *spare) {
  local float tile[32];
  int x = get_global_id(0), y = get_global_id(1);
  tile[get_local_id(0)] = spare[get_local_id(0)] = pair.a;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (x < n && y < n) out[y * n + x + offset] = a[x * n + y] * scale.x * FACTOR + tile[0];
}
kernel void twice(global float *values) { values[get_global_id(0)] *= 2; }
";
const TYPES: &str =
    "typedef float real;\ntypedef float4 real4;\ntypedef struct { float a; char b; } Pair;\n";
const BUILD: [&str; 5] = ["build", "k.cl", "-I", "my inc", "-DFACTOR=2"];

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", KERNELS);
    sandbox.write("my inc/types.h", TYPES);
    sandbox
}

fn manifest(sandbox: &Sandbox) -> Value {
    serde_json::from_slice(&fs::read(sandbox.path("c/capsule.json")).unwrap()).unwrap()
}

#[test]
fn kernels_are_listed_and_unknown_figures_say_why() {
    let sandbox = sandbox();
    let built = sandbox.ndscope(&[&BUILD[..], &["--json"]].concat()).expect_success().json();
    let [product, twice] = &built["devices"][0]["kernels"].as_array().unwrap()[..] else {
        panic!("{built}")
    };
    let figures = ["local_memory_bytes", "max_group_size", "registers"].map(|key| &product[key]);
    assert_eq!(figures, [&json!(128), &json!(32), &Value::Null]);
    assert!(twice["unknown"]["occupancy"].as_str().unwrap().contains("NVIDIA"), "{twice}");

    let missing = sandbox.ndscope(&[&BUILD[..], &["--kernel", "prod"]].concat()).expect_code(2);
    assert!(missing.stdout.contains("the program has product, twice"), "{}", missing.stdout);
    let onto_source = sandbox.ndscope(&[&BUILD[..], &["-o", "my inc/types.h"]].concat());
    onto_source.expect_code(2).expect_stderr("one of the files that are built");
}

#[test]
fn errors_name_the_users_file_line_and_column() {
    let sandbox = Sandbox::new();
    let name = "it's \"k\".cl";
    let source = "\u{feff}#if 0\r\n#include \"absent.h\"\r\n#include \"h.h\"\r\n#endif\r\n\
                  #include \"h.h\"\r\nkernel void k() { wrong; }";
    fs::write(sandbox.path(name), Vec::from_iter(source.encode_utf16().flat_map(u16::to_le_bytes)))
        .unwrap();
    sandbox.write("h.h", "\n#warning careful\n");
    let failed = sandbox.ndscope(&["build", name]).expect_code(1);
    let lines = Vec::from_iter(failed.stdout.lines());
    assert!(lines[0].ends_with("failed, 1 error, 1 warning"), "{lines:?}");
    assert_eq!(lines[1], format!("{name}:6:19: error: use of undeclared identifier 'wrong'"));
    assert_eq!(lines[2], "    6 | kernel void k() { wrong; }");
    assert_eq!(lines[4], "h.h:2:2: warning: careful");

    sandbox.write("k.cl", "\n#include \"absent.h\"\n");
    let failed = sandbox.ndscope(&["build", "k.cl"]).expect_code(1);
    assert!(
        failed.stdout.contains("k.cl:2:2: error: \"'absent.h' file not found"),
        "{}",
        failed.stdout
    );
}

#[test]
fn a_skeleton_replays_as_it_stands_and_with_the_saved_binary() {
    let sandbox = sandbox();
    let init = [&BUILD[..], &["--init-capsule", "c"]].concat();
    sandbox.ndscope(&init).expect_code(2).expect_stderr("--kernel: product, twice");
    let init = [&init[..], &["--kernel", "product"]].concat();
    sandbox.ndscope(&[&init[..], &["-o", "k.bin"]].concat()).expect_success();
    sandbox.ndscope(&init).expect_code(2).expect_stderr("already holds a capsule");

    let mut written = manifest(&sandbox);
    assert_eq!([&written["global"], &written["local"]], [&json!([256, 256]), &json!([8, 4])]);
    let arguments = written["arguments"].as_array().unwrap();
    let types = Vec::from_iter(arguments.iter().map(|it| it["type"].as_str().unwrap()));
    assert_eq!(types, ["float*", "float*", "int", "int", "float4", "Pair", "float*"]);
    assert_eq!([&arguments[2]["value"], &arguments[3]["value"]], [256, 0]);
    assert_eq!(arguments[5]["hex"], "00".repeat(8));
    assert!(written["memory"]["a"]["before"]["random"].is_object());
    assert_eq!(written["memory"]["out"]["before"], json!({ "constant": 0 }));

    fs::remove_dir_all(sandbox.path("my inc")).unwrap();
    sandbox.ndscope(&["replay", "c", "--repeats", "1"]).expect_success();
    fs::rename(sandbox.path("k.bin"), sandbox.path("c/k.bin")).unwrap();
    written["program"] = json!({ "binary": "k.bin" });
    sandbox.write("c/capsule.json", &written.to_string());
    sandbox.ndscope(&["replay", "c", "--repeats", "1"]).expect_success();
    let listed = sandbox.ndscope(&["build", "c", "--json"]).expect_success().json();
    assert_eq!(listed["devices"][0]["kernels"][0]["name"], "product");
}

#[test]
fn a_compiler_that_crashes_or_hangs_does_not_stop_the_other_devices() {
    for (fault, status) in [("crash", "crashed"), ("hang", "hung")] {
        let devices = with_enough_time(|seconds| {
            let sandbox = sandbox()
                .with_env("POCL_DEVICES", "basic basic")
                .with_env("LD_PRELOAD", &library("faulty_compiler"))
                .with_env("FAULTY_COMPILER", fault);
            let seconds = (2 * seconds).to_string();
            let flags = [&BUILD[..], &["--json", "--timeout", &seconds]].concat();
            let devices = sandbox.ndscope(&flags).expect_code(2).json()["devices"].take();
            let has_spoken = devices[0]["problem"].as_str()?.contains("LLVM ERROR");
            (has_spoken && devices[1]["status"] != "hung").then_some(devices)
        });
        assert_eq!([&devices[0]["status"], &devices[1]["status"]], [status, "built"]);
    }
}
