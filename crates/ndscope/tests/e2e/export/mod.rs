//! `ndscope export`, checked by the programs that read its formats.

mod jobs;
mod old_logs;
mod paths;
mod readers;
mod samples;
mod stand_in;
mod tables;
mod timelines;

use std::fs;

use ndscope_trace::process_files;

use crate::support::{Outcome, Sandbox, TRACE, program};

const FORMATS: [&str; 5] = ["perfetto", "chrome", "sqlite", "parquet", "csv"];

#[track_caller]
fn export(sandbox: &Sandbox, trace: &str, format: &str, path: &str) -> Outcome {
    sandbox.ndscope(&["export", trace, "--to", format, "-o", path])
}

/// The sorted names in a folder of the sandbox, hidden ones too.
fn names_in(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(sandbox.path(folder)).unwrap();
    let mut names: Vec<_> =
        entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// A trace without a process.
fn empty() -> Sandbox {
    let sandbox = Sandbox::mock();
    sandbox.run(&[], &["true"]);
    sandbox
}

/// A trace whose one file ends in the middle.
fn damaged() -> Sandbox {
    let sandbox = Sandbox::mock().with_env("MOCK_KERNEL_US", "1");
    sandbox.record(&[], &[&program("launches"), "600", "10"]);
    let path = process_files(sandbox.path(TRACE).as_ref()).next().unwrap();
    let bytes = fs::read(&path).unwrap();
    fs::write(path, &bytes[..bytes.len() * 3 / 4]).unwrap();
    sandbox
}

#[test]
fn every_format_says_why_a_trace_is_empty_or_damaged() {
    for (sandbox, finding) in [(empty(), "opencl-not-loaded"), (damaged(), "trace-damaged")] {
        let message = sandbox.summary().expect_finding(finding);
        for format in FORMATS.into_iter().chain(["nvidia-csv"]) {
            let outcome = export(&sandbox, TRACE, format, format).expect_success();
            outcome.expect_stderr(message.lines().next().unwrap());
        }
    }
}
