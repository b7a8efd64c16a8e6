//! Compiles the injected library, so that the one binary carries it.
//!
//! A nested `cargo build` would not survive `cargo package`, so `rustc` is run directly on the
//! source folders that the three crates publish through their `links` metadata.

use std::env;
use std::path::PathBuf;
use std::process::Command;

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("cargo did not set {name}"))
}

fn rustc(name: &str, source_variable: &str, arguments: &[&str]) {
    let source = variable(source_variable);
    println!("cargo::rerun-if-changed={source}");
    let mut command = Command::new(variable("RUSTC"));
    command
        .arg(format!("{source}/lib.rs"))
        .args(["--crate-name", name, "--edition=2024", "--cap-lints=allow"])
        .args(["--target", &variable("TARGET"), "--out-dir", &variable("OUT_DIR")])
        .arg(format!("--remap-path-prefix={source}={name}"))
        // Optimised in every profile: it runs inside the user's program.
        .args(["-Copt-level=3", "-Ccodegen-units=1", "-Cpanic=unwind"])
        .args(arguments);
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        command.arg(format!("-Clinker={linker}"));
    }
    let status = command.status().expect("cannot run rustc");
    assert!(status.success(), "rustc could not compile {name}");
}

fn main() {
    let out = PathBuf::from(variable("OUT_DIR"));
    // Clippy has its own OUT_DIR and makes no binary, so it need not wait a minute for this.
    if cfg!(clippy) {
        return std::fs::write(out.join("libndscope_inject.so"), [])
            .expect("cannot write to OUT_DIR");
    }
    rustc("ndscope_format", "DEP_NDSCOPE_FORMAT_SOURCE", &["--crate-type=rlib"]);
    let [format, cupti] = ["ndscope_format", "ndscope_cupti"]
        .map(|name| format!("--extern={name}={}/lib{name}.rlib", out.display()));
    rustc("ndscope_cupti", "DEP_NDSCOPE_CUPTI_SOURCE", &["--crate-type=rlib", &format]);
    let arguments = [
        "--crate-type=cdylib",
        "--cfg=injected",
        "-Clto=fat",
        "-Cstrip=debuginfo",
        // Loaders close a driver that lists no platform, and have symbols with our symbols' names.
        "-Clink-arg=-Wl,-z,nodelete,-Bsymbolic",
        &format,
        &cupti,
    ];
    rustc("ndscope_inject", "DEP_NDSCOPE_INJECT_SOURCE", &arguments);
}
