//! The metrics of the device that the arguments mean.

use super::{Arguments, cpu, unsupported};
use crate::commands::probe::{self, Listing};
use anyhow::{anyhow, bail};
use ndscope_analysis::counters::nvidia::old_names;
use ndscope_capsule::Capsule;
use ndscope_device::{CudaDevice, Device, Error};
use ndscope_model::counters::Metric;

/// With the device's name.
pub fn metrics(arguments: &Arguments) -> anyhow::Result<(String, Vec<Metric>)> {
    let cuda = probe::list_cuda().ok().flatten().map(|it| it.devices).unwrap_or_default();
    let has_choice = arguments.capsule.is_some() || arguments.flags.device.is_some();
    if let Some(first) = cuda.first().filter(|_| !has_choice) {
        return of_nvidia(first);
    }
    let device = opencl_device(arguments)?;
    match cuda.iter().find(|it| it.name == device.name) {
        Some(twin) => of_nvidia(twin),
        None if device.kind == "CPU" => Ok((device.name, cpu::metrics())),
        None => Err(unsupported(&device)),
    }
}

fn of_nvidia(device: &CudaDevice) -> anyhow::Result<(String, Vec<Metric>)> {
    let mut metrics = probe::list_metrics(device.ordinal).map_err(|why| anyhow!(why))?;
    metrics.extend(old_names::metrics());
    Ok((device.name.clone(), metrics))
}

/// That on which the capsule would run, if there is one.
pub fn opencl_device(arguments: &Arguments) -> anyhow::Result<Device> {
    if let Some(path) = &arguments.capsule {
        return Ok(arguments.flags.start(&Capsule::open(path)?)?.target().device.clone());
    }
    let platforms = match probe::list(None) {
        Listing::Platforms(platforms) => platforms,
        Listing::NoPlatform => bail!(Error::NoPlatform),
        Listing::NoLoader => bail!("there is no OpenCL loader\n`ndscope doctor` says what to do"),
        Listing::Failed(why) => bail!(why),
    };
    Ok(ndscope_device::choose(&platforms, arguments.flags.device.as_deref(), None)?.1.clone())
}
