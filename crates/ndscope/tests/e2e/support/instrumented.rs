//! The capsules of `tests/fixtures/instrumented`, for `check` and `lines`.

use super::Sandbox;
use serde_json::Value;
use std::fs;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/instrumented");

impl Sandbox {
    /// A sandbox that holds a copy of each.
    pub fn with_kernels() -> Self {
        let sandbox = Self::new().with_env("COLUMNS", "120");
        for entry in fs::read_dir(FIXTURES).unwrap().map(Result::unwrap) {
            fs::copy(entry.path(), sandbox.path(&entry.file_name().to_string_lossy())).unwrap();
        }
        sandbox
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Writes a changed copy of the JSON file `from`.
    pub fn edit_json(&self, from: &str, to: &str, change: impl FnOnce(&mut Value)) {
        let mut value = serde_json::from_str(&self.read(from)).unwrap();
        change(&mut value);
        self.write(to, &value.to_string());
    }
}

/// The values of `keys` in each object of `list`.
pub fn columns(list: &Value, keys: &[&str]) -> Value {
    let row = |object: &Value| Value::from_iter(keys.iter().map(|key| object[key].clone()));
    list.as_array().unwrap().iter().map(row).collect()
}
