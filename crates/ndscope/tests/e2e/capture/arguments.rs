use super::{
    CAPSULE, command, expect_identical_replay, manifest, numbers, round_trip, try_capture, try_mode,
};
use crate::support::{Sandbox, library};
use serde_json::json;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

#[test]
fn values_of_every_kind_are_saved_with_their_names_and_types() {
    let sandbox = Sandbox::new();
    let manifest =
        round_trip(&sandbox, &["--kernel", "blend", "--launch", "2"], "arguments values");
    let expected = json!([
        {"name": "out", "type": "float*", "memory": "out"},
        {"name": "in", "type": "int*", "memory": "in"},
        {"name": "shift", "type": "int", "value": -2},
        {"name": "gains", "type": "float4", "value": [1.0, 2.0, 0.1, -4.0]},
        {"name": "setting", "type": "Setting", "hex": "030000000000803ef7ffffffffffffff"},
        {"name": "shared", "type": "int*", "local_bytes": 256},
        {"name": "absent", "type": "int*", "null": true},
        {"name": "tiny", "type": "uchar", "value": 200},
    ]);
    assert_eq!(manifest["arguments"], expected);
    assert_eq!([&manifest["global"], &manifest["offset"]], [&json!([64]), &json!([128])]);
    assert!(
        manifest["captured"]["duration_ns"].is_u64() && manifest["captured"]["others_ns"].is_u64()
    );
}

fn expect_private(path: &Path) -> usize {
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{}", path.display());
    let inside = std::fs::read_dir(path).into_iter().flatten();
    usize::from(path.is_file())
        + inside.map(|it| expect_private(&it.unwrap().path())).sum::<usize>()
}

#[test]
fn hidden_buffers_are_read_and_an_unchanged_one_is_stored_once_for_its_owner_alone() {
    let sandbox = Sandbox::new();
    let manifest = round_trip(&sandbox, &["--kernel", "add"], "arguments hidden");
    assert_eq!(manifest["memory"]["terms"]["after"], manifest["memory"]["terms"]["before"]);
    // The manifest, the source, and three files of memory.
    assert_eq!(expect_private(Path::new(&sandbox.path(CAPSULE))), 5);
    let after = numbers(&sandbox, "sums", "after");
    let expected = |at: i32| at + 1 + if at >= (6 << 20) - 64 { at + 7 } else { 0 };
    assert!(after.into_iter().eq((0..6 << 20).map(expected)));
}

#[test]
fn arguments_that_overlap_share_one_memory_and_a_parent_gives_only_what_they_cover() {
    let sandbox = Sandbox::new();
    let launch =
        |number| round_trip(&sandbox, &["--kernel", "add", "--launch", number], "arguments views");
    let overlapping = launch("1");
    assert_eq!(overlapping["memory"]["sums"]["bytes"], 5120);
    let terms =
        json!({"name": "terms", "type": "int*", "memory": "sums", "offset": 1024, "bytes": 4096});
    assert_eq!(overlapping["arguments"][1], terms);
    assert_eq!(numbers(&sandbox, "sums", "before")[0], 256);
    let apart = launch("2");
    assert_eq!(
        [&apart["memory"]["sums"]["bytes"], &apart["memory"]["terms"]["bytes"]],
        [2048, 512]
    );
    assert_eq!(launch("3")["arguments"][1]["memory"], "sums");
}

#[test]
fn the_bytes_that_were_ever_written_are_listed() {
    let sandbox = Sandbox::new();
    let written = |number| {
        try_mode(&sandbox, &["--launch", number], "arguments partly-written").expect_success();
        ["sums", "terms"].map(|name| manifest(&sandbox)["memory"][name]["written"].clone())
    };
    let sums = json!([[0, 256], [1040, 1072], [1504, 1512], [3004, 3012]]);
    assert_eq!(written("1"), [sums, json!([[0, 256], [1000, 1008], [2000, 2008]])]);
    // An earlier kernel may have written any of them.
    assert_eq!(written("2"), [json!(null), json!(null)]);
}

#[test]
fn images_and_samplers_are_saved() {
    let manifest = round_trip(&Sandbox::new(), &["--kernel", "shade"], "arguments images");
    let sampler = json!({"normalized": true, "addressing": "repeat", "filter": "linear"});
    assert_eq!(manifest["arguments"][2]["sampler"], sampler);
    let lines = json!({"kind": "1d-array", "size": [16, 2], "order": "CL_RGBA", "channel": "CL_UNORM_INT8"});
    assert_eq!(manifest["memory"]["lines"]["image"], lines);
    assert_eq!(manifest["memory"]["out"]["written"], json!([]));
}

#[test]
fn svm_keeps_its_interior_pointers_and_a_stored_pointer_is_refused() {
    let sandbox = Sandbox::new();
    let before = round_trip(&sandbox, &["--kernel", "add"], "arguments svm");
    assert_eq!([&before["arguments"][0]["offset"], &before["arguments"][1]["offset"]], [12, 404]);
    assert_eq!(before["memory"]["sums"]["storage"], "svm");

    try_mode(&sandbox, &["--kernel", "add"], "arguments svm pointer")
        .expect_code(2)
        .expect_stderr("holds a pointer to SVM, at byte 800")
        .expect_stderr("result ");
    assert_eq!(manifest(&sandbox), before, "a capture that fails replaces nothing");
    round_trip(&sandbox, &["--kernel", "add", "--ignore-pointers"], "arguments svm pointer");
}

#[test]
fn memory_of_opengl_becomes_plain_and_a_pipe_is_refused() {
    let (sandbox, layer) = (Sandbox::new(), library("pretending_layer"));
    let capture = |words| {
        // The first layer is the nearest to the driver.
        let script =
            format!("OPENCL_LAYERS={layer}:$OPENCL_LAYERS exec {}", command(words).join(" "));
        try_capture(&sandbox, &[], &["sh", "-c", &script])
    };
    capture("arguments foreign").expect_success();
    assert_eq!(numbers(&sandbox, "terms", "before"), [7; 64]);
    assert!(manifest(&sandbox)["memory"]["terms"]["written"].is_null());
    expect_identical_replay(&sandbox);
    capture("arguments foreign pipe").expect_code(2).expect_stderr("argument 1 is a pipe");
}
