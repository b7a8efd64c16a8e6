//! .npy files, as NumPy itself writes and reads them.

use super::{edit, replay, sandbox};
use crate::support::{Sandbox, skip};
use serde_json::json;
use std::fs;
use std::os::unix::fs::PermissionsExt;

/// False if the test has to be skipped.
fn numpy(sandbox: &Sandbox, script: &str) -> bool {
    let python = |script: &str| sandbox.command(&["/usr/bin/python3", "-c", script]).output();
    if !python("import numpy").is_ok_and(|it| it.status.success()) {
        skip("NumPy is not installed");
        return false;
    }
    let output = python(&format!("import numpy as np\n{script}")).unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    true
}

#[test]
fn numpys_versions_orders_and_types_are_read() {
    let sandbox = sandbox();
    let script = "
a = np.arange(64).reshape(2, 4, 8)
pairs = (a[..., ::2] + 1j * a[..., 1::2]).astype('>c16')
arrays = [a.astype('f8'), np.asfortranarray(a.astype('>i2')), np.asfortranarray(pairs)]
for version, array in enumerate(arrays, 1):
    np.lib.format.write_array(open(f'c/{version}.npy', 'wb'), array, (version, 0))";
    if !numpy(&sandbox, script) {
        return;
    }
    for version in 1..=3 {
        edit(&sandbox, "capsule.json", |it| {
            it["memory"]["x"] = json!({"before": {"npy": format!("{version}.npy")}});
            it["memory"]["y"] = json!({"count": 64, "after": {"range": {"step": 2}}});
        });
        assert_eq!(replay(&sandbox, &["--json"]).expect_success().json()["verdict"], "identical");
    }
}

#[test]
fn saved_arrays_have_their_type_and_shape_and_stay_in_their_folder() {
    let sandbox = sandbox();
    edit(&sandbox, "values.json", |it| it["arguments"][7]["name"] = json!("../h"));
    replay(&sandbox, &["--save", "v"]).expect_success();
    let mode = |name| fs::metadata(sandbox.path(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!([mode("v"), mode("v/___h.before.npy")], [0o700, 0o600]);
    for (name, folder) in [("images.json", "i"), ("parts.json", "p")] {
        edit(&sandbox, name, |_| ());
        replay(&sandbox, &["--save", folder]).expect_success();
    }
    let script = "
def load(name, dtype, shape):
    array = np.load(name + '.npy')
    assert (array.dtype, array.shape) == (np.dtype(dtype), shape), (name, array.dtype, array.shape)
    return array
assert load('v/___h.after', 'f2', (2,)).tolist() == [0.25, -1024]
assert load('v/out.after', 'f4', (4, 3))[3].tolist() == [10, 7, -1024]
assert not load('v/out.before', 'f4', (4, 3)).any()
assert (load('i/planes.after', 'i2', (2, 2, 3, 4)).ravel() == -np.arange(48)).all()
assert (load('i/out.after', 'f4', (2, 3, 4)) == load('i/out.expected', 'f4', (2, 3, 4))).all()
assert (load('p/halved.after', 'f4', (64,)) * 2 == load('p/numbers.before', 'i4', (64,))).all()";
    numpy(&sandbox, script);
}

#[test]
fn saved_output_can_be_expected_and_is_then_not_overwritten() {
    let sandbox = sandbox();
    replay(&sandbox, &["--save", "c/out"]).expect_success();
    edit(&sandbox, "capsule.json", |it| {
        it["memory"]["y"]["after"]["npy"] = json!("out/y.after.npy")
    });
    replay(&sandbox, &[]).expect_success();
    replay(&sandbox, &["--save", "c/out"]).expect_code(2).expect_stderr("the capsule's own files");
}
