mod cpu;
mod output;

use super::probe::{self, Listing};
use crate::replaying::Flags;
use crate::subject::Subject;
use crate::terminal::{COULD_NOT, DONE};
use anyhow::{anyhow, bail};
use ndscope_analysis::counters::{Counters, Measured};
use ndscope_capsule::Capsule;
use ndscope_device::{Device, Error};
use ndscope_model::counters::Metric;
use output::Format;

#[derive(clap::Args)]
#[command(mut_args = |it| if it.get_id() == "capsule" { it.required_unless_present("list") } else { it })]
pub struct Arguments {
    /// Count these in place of the set that says what limits the kernel; may be repeated
    #[arg(long, value_name = "NAME,…", value_delimiter = ',')]
    metrics: Vec<String>,
    /// Also sample why warps stall, by source line; for NVIDIA's GPUs
    #[arg(long)]
    lines: bool,
    /// Show the device's metrics, or those whose name or description holds TEXT
    #[arg(long, value_name = "TEXT", num_args = 0..=1, default_missing_value = "")]
    #[arg(conflicts_with_all = ["metrics", "lines", "all_lines", "html", "command"])]
    list: Option<String>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    subject: Subject,
    #[command(flatten)]
    flags: Flags,
}

pub fn execute(arguments: &Arguments) -> anyhow::Result<u8> {
    if let Some(filter) = &arguments.list {
        let device = listed_device(arguments)?;
        arguments.format.list(&device.name, metrics(&device)?, filter)?;
        return Ok(DONE);
    }
    arguments.format.check()?;
    let capsule = Capsule::open(&arguments.subject.capsule()?)?;
    let launches = vec![measure(arguments, &capsule)?];
    let counters = Counters { launches, ..Counters::default() };
    arguments.format.show(&counters)?;
    Ok(if counters.has_troubles() { COULD_NOT } else { DONE })
}

fn measure(arguments: &Arguments, capsule: &Capsule) -> anyhow::Result<Measured> {
    let mut replayer = arguments.flags.start(capsule)?;
    let device = replayer.target().device.clone();
    if device.kind != "CPU" {
        return Err(unsupported(&device));
    }
    let mut counted = cpu::count(&mut replayer, capsule, &arguments.flags, &arguments.metrics)?;
    counted.troubles.extend(arguments.lines.then(|| cpu::NO_SAMPLING.into()));
    let reading = arguments.metrics.is_empty();
    let reading =
        reading.then(|| ndscope_analysis::counters::cpu::reading(&counted, device.compute_units));
    Ok(Measured { counted, reading: reading.unwrap_or_default() })
}

fn metrics(device: &Device) -> anyhow::Result<Vec<Metric>> {
    if device.kind == "CPU" { Ok(cpu::metrics()) } else { Err(unsupported(device)) }
}

/// That on which the capsule would run, if there is one.
fn listed_device(arguments: &Arguments) -> anyhow::Result<Device> {
    if !arguments.subject.is_program() {
        let capsule = Capsule::open(&arguments.subject.capsule()?)?;
        return Ok(arguments.flags.start(&capsule)?.target().device.clone());
    }
    let platforms = match probe::list(None) {
        Listing::Platforms(platforms) => platforms,
        Listing::NoPlatform => bail!(Error::NoPlatform),
        Listing::NoLoader => bail!("there is no OpenCL loader\n`ndscope doctor` says what to do"),
        Listing::Failed(why) => bail!(why),
    };
    Ok(ndscope_device::choose(&platforms, arguments.flags.device.as_deref(), None)?.1.clone())
}

fn unsupported(device: &Device) -> anyhow::Error {
    anyhow!(
        "cannot read the counters of {} ({}): ndscope has them only for NVIDIA's GPUs and for CPUs\n\
         `ndscope run --counters -- PROGRAM` samples a GPU's load, clocks and power\n\
         `ndscope lines` models a kernel's coalescing, bank conflicts and divergence on any device",
        device.name,
        device.kind
    )
}
