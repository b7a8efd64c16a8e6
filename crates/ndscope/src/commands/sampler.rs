//! The child process in which `run --counters` and `doctor` sample the GPUs.

use crate::terminal;
use ndscope_device::platform;
use ndscope_launch::GpuSampler;
use std::io;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

pub const NAME: &str = "sample-gpus";
pub const DEFAULT_INTERVAL_NS: u64 = 1_000_000;
/// Names the folder that holds `sys` and `dev`, where that is not `/`.
const ROOT_VARIABLE: &str = "NDSCOPE_SYSTEM_ROOT";

#[derive(clap::Args)]
pub struct Arguments {
    /// Without it, serve one GPU's hardware counters to the process that has it
    interval_ns: Option<u64>,
}

pub fn execute(arguments: &Arguments) -> anyhow::Result<u8> {
    let root = std::env::var_os(ROOT_VARIABLE).map_or("/".into(), PathBuf::from);
    match arguments.interval_ns {
        Some(ns) => platform::serve(Duration::from_nanos(ns), &root, Arc::new(|| Ok(command())))?,
        None => platform::serve_counters()?,
    }
    Ok(terminal::DONE)
}

fn command() -> Command {
    let mut command = Command::new(crate::own_binary::path());
    command.arg(NAME);
    command
}

pub fn start(interval_ns: u64) -> io::Result<GpuSampler> {
    let mut command = command();
    command.arg(interval_ns.to_string());
    GpuSampler::start(command)
}
