//! What `doctor` and `run` ask of a driver, in a child process that the driver may crash.

use crate::terminal;
use ndscope_device::{CudaDriver, Error, Platform};
use ndscope_model::counters::Metric;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::ffi::OsStr;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// A driver that takes longer to list its devices is taken to hang.
const PATIENCE: Duration = Duration::from_secs(60);
/// CUDA's work survives if it finished this long before the end.
const SURVIVAL_BOUND: Duration = Duration::from_millis(250);

#[derive(clap::Args)]
pub struct Arguments {
    /// Run a tiny kernel on this device, and then die by SIGKILL; without it, list the platforms
    #[arg(long)]
    device: Option<usize>,
    /// Do that with CUDA
    #[arg(long)]
    cuda: bool,
    /// List the metrics of this device of CUDA
    #[arg(long)]
    metrics: Option<usize>,
}

/// `None` on a machine without NVIDIA's driver.
pub type CudaListing = Result<Option<CudaDriver>, String>;

#[derive(Serialize, Deserialize)]
pub enum Listing {
    Platforms(Vec<Platform>),
    NoLoader,
    NoPlatform,
    Failed(String),
}

pub fn execute(arguments: &Arguments) -> anyhow::Result<u8> {
    if let Some(device) = arguments.device {
        if arguments.cuda {
            ndscope_device::cuda_probe(device)?;
            std::thread::sleep(SURVIVAL_BOUND);
        } else {
            ndscope_device::probe(device)?;
        }
        ndscope_launch::kill_this_process();
    }
    if let Some(ordinal) = arguments.metrics {
        return answer(&ndscope_device::counters::metrics(ordinal));
    }
    if arguments.cuda {
        return answer(&cuda_listing());
    }
    let listing = match ndscope_device::platforms() {
        Ok(platforms) => Listing::Platforms(platforms),
        Err(Error::NoLoader(_)) => Listing::NoLoader,
        Err(Error::NoPlatform) => Listing::NoPlatform,
        Err(error) => Listing::Failed(error.to_string()),
    };
    answer(&listing)
}

pub fn cuda_listing() -> CudaListing {
    match ndscope_device::cuda_driver() {
        Err(Error::NoCudaDriver) => Ok(None),
        other => other.map(Some).map_err(|error| error.to_string()),
    }
}

/// On a line of its own, since drivers print too.
fn answer(listing: &impl Serialize) -> anyhow::Result<u8> {
    terminal::print(&format!("\n{}\n", serde_json::to_string(listing)?))?;
    Ok(terminal::DONE)
}

/// Lists the platforms in a child process, with `vendors` as its `OCL_ICD_VENDORS`.
pub fn list(vendors: Option<&OsStr>) -> Listing {
    ask(&[], vendors).unwrap_or_else(|error| Listing::Failed(error.to_string()))
}

/// Lists CUDA's devices in a child process.
pub fn list_cuda() -> CudaListing {
    ask(&["--cuda"], None).unwrap_or_else(|error| Err(error.to_string()))
}

/// Lists the metrics of a device of CUDA in a child process.
pub fn list_metrics(ordinal: usize) -> Result<Vec<Metric>, String> {
    ask(&["--metrics", &ordinal.to_string()], None).unwrap_or_else(|error| Err(error.to_string()))
}

fn ask<T: DeserializeOwned>(options: &[&str], vendors: Option<&OsStr>) -> anyhow::Result<T> {
    let answer = tempfile::NamedTempFile::new()?;
    let mut command = Command::new(crate::own_binary::path());
    command.arg("probe").args(options).envs(vendors.map(|vendors| ("OCL_ICD_VENDORS", vendors)));
    let mut child =
        command.stdin(Stdio::null()).stdout(answer.reopen()?).stderr(Stdio::null()).spawn()?;
    let started = Instant::now();
    while child.try_wait()?.is_none() && started.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_millis(2));
    }
    child.kill()?;
    let status = child.wait()?;
    let lines = String::from_utf8_lossy(&std::fs::read(answer.path())?).into_owned();
    let listing = lines.lines().find_map(|line| serde_json::from_str(line).ok());
    listing.ok_or_else(|| {
        anyhow::anyhow!("a driver crashed or hung while listing its devices ({status})")
    })
}

pub fn finds_no_platform(vendors: Option<&OsStr>) -> bool {
    matches!(list(vendors), Listing::NoPlatform)
}
