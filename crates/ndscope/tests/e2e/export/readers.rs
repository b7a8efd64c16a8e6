//! Perfetto's trace processor and DuckDB, as `scripts/trace-readers` installs them.

use std::path::Path;

use serde_json::Value;

use crate::support::{Sandbox, installed_or_skip, skip};

const INSTALLED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/readers");
const SCRIPTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/readers");

/// If not, the test is reported as skipped.
pub fn are_installed() -> bool {
    let found = Path::new(INSTALLED).join("installed").exists();
    if !found {
        skip("run scripts/trace-readers to install Perfetto's trace processor and DuckDB");
    }
    found && installed_or_skip("node")
}

/// The Python that has DuckDB.
pub fn python_path() -> String {
    format!("{INSTALLED}/duckdb/bin/python")
}

/// The rows of each statement, once `file` is loaded.
#[track_caller]
pub fn perfetto(sandbox: &Sandbox, file: &str, statements: &[&str]) -> Vec<Value> {
    let (script, engine) = (format!("{SCRIPTS}/perfetto.js"), format!("{INSTALLED}/perfetto"));
    // Optimizing the engine's code takes longer than these traces do.
    results(sandbox, &[&["node", "--liftoff-only", &script, &engine, file], statements].concat())
}

#[track_caller]
pub fn duckdb(sandbox: &Sandbox, statements: &[&str]) -> Vec<Value> {
    python(sandbox, ["duckdb", ":memory:"], statements)
}

/// By the system's SQLite, and not the one in ndscope.
#[track_caller]
pub fn sqlite(sandbox: &Sandbox, file: &str, statements: &[&str]) -> Vec<Value> {
    python(sandbox, ["sqlite3", file], statements)
}

#[track_caller]
fn python(sandbox: &Sandbox, [module, database]: [&str; 2], statements: &[&str]) -> Vec<Value> {
    let (python, script) = (python_path(), format!("{SCRIPTS}/sql.py"));
    results(sandbox, &[&[python.as_str(), &script, module, database], statements].concat())
}

#[track_caller]
fn results(sandbox: &Sandbox, command: &[&str]) -> Vec<Value> {
    serde_json::from_value(sandbox.native(command).expect_success().json()).unwrap()
}
