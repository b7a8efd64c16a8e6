//! The command `counters`.

mod cpu;
mod cuda;
mod output;
mod programs;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/counters");

/// A capsule whose launch keeps the cores busy for some 20 ms.
fn spin() -> String {
    format!("{FIXTURES}/spin.json")
}
