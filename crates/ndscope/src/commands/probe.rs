//! What `doctor` and `run` ask of a driver, in a child process that the driver may crash.

use crate::terminal;
use ndscope_device::{Error, Platform};
use serde::{Deserialize, Serialize};
use std::ffi::OsStr;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// A driver that takes longer to list its devices is taken to hang.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub struct Arguments {
    /// Run a tiny kernel on this device, and then die by SIGKILL; without it, list the platforms
    #[arg(long)]
    device: Option<usize>,
}

#[derive(Serialize, Deserialize)]
pub enum Listing {
    Platforms(Vec<Platform>),
    NoLoader,
    NoPlatform,
    Failed(String),
}

pub fn execute(arguments: &Arguments) -> anyhow::Result<u8> {
    if let Some(device) = arguments.device {
        ndscope_device::probe(device)?;
        ndscope_launch::kill_this_process();
    }
    let listing = match ndscope_device::platforms() {
        Ok(platforms) => Listing::Platforms(platforms),
        Err(Error::NoLoader(_)) => Listing::NoLoader,
        Err(Error::NoPlatform) => Listing::NoPlatform,
        Err(error) => Listing::Failed(error.to_string()),
    };
    // On a line of its own, since drivers print too.
    terminal::print(&format!("\n{}\n", serde_json::to_string(&listing)?))?;
    Ok(terminal::DONE)
}

/// Lists the platforms in a child process, with `vendors` as its `OCL_ICD_VENDORS`.
pub fn list(vendors: Option<&OsStr>) -> Listing {
    let ask = || {
        let answer = tempfile::NamedTempFile::new()?;
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("probe").envs(vendors.map(|vendors| ("OCL_ICD_VENDORS", vendors)));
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
    };
    ask().unwrap_or_else(|error| Listing::Failed(error.to_string()))
}

pub fn finds_no_platform(vendors: Option<&OsStr>) -> bool {
    matches!(list(vendors), Listing::NoPlatform)
}
