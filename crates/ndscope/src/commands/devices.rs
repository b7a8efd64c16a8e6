use super::probe::{CudaListing, cuda_listing};
use crate::terminal;
use anyhow::anyhow;
use ndscope_device::{Error, Platform};
use ndscope_model::text::bytes;
use ndscope_report::Column::{Left, Right};
use ndscope_report::Page;

pub const INSTALL_LOADER: &str =
    "install ocl-icd-libopencl1 and a driver (PoCL, the package pocl-opencl-icd, runs on any CPU)";
pub const INSTALL_DRIVER: &str =
    "install your GPU's OpenCL driver, or PoCL (the package pocl-opencl-icd) for the CPU";

#[derive(clap::Args)]
pub struct Arguments {
    /// Print JSON, with every device's limits and extensions
    #[arg(long)]
    json: bool,
}

pub fn with_advice(error: Error) -> anyhow::Error {
    match error {
        Error::NoLoader(_) => anyhow!("{error}\n{INSTALL_LOADER}"),
        Error::NoPlatform | Error::NoDevice(None) => anyhow!("{error}\n{INSTALL_DRIVER}"),
        Error::NoDevice(Some(_)) => {
            anyhow!("{error}\n`ndscope devices` lists the devices' numbers")
        }
        other => other.into(),
    }
}

pub fn execute(arguments: &Arguments) -> anyhow::Result<u8> {
    let cuda = cuda_listing();
    let has_cuda = cuda.iter().flatten().any(|driver| !driver.devices.is_empty());
    let (platforms, no_opencl) = match ndscope_device::platforms() {
        Err(error) if has_cuda => (Vec::new(), Some(error)),
        listed => (listed.map_err(with_advice)?, None),
    };
    if arguments.json {
        let (driver, error) = (cuda.as_ref().ok(), cuda.as_ref().err());
        let all =
            serde_json::json!({ "platforms": platforms, "cuda": driver, "cuda_error": error });
        terminal::print_json(&all)?;
    } else {
        let mut page = Page::new(terminal::is_styled(&std::io::stdout()));
        opencl_table(&mut page, &platforms);
        no_opencl.iter().for_each(|error| page.line(&format!("no OpenCL: {error}")));
        cuda_table(&mut page, &cuda);
        terminal::print(&page.into_text())?;
    }
    Ok(terminal::DONE)
}

fn cuda_table(page: &mut Page, listing: &CudaListing) {
    let driver = match listing {
        Ok(None) => return,
        Ok(Some(driver)) if !driver.devices.is_empty() => driver,
        Ok(Some(_)) => return page.line("CUDA's driver is installed and has no device"),
        Err(error) => return page.line(&format!("CUDA's driver does not start: {error}")),
    };
    let rows = driver.devices.iter().map(|device| {
        [
            device.ordinal.to_string(),
            device.name.clone(),
            device.multiprocessors.to_string(),
            bytes(device.memory_bytes),
            device.compute_capability.clone(),
            format!("for CUDA {}", driver.release),
        ]
    });
    let columns = [
        Right("#"),
        Left("CUDA device"),
        Right("units"),
        Right("memory"),
        Left("capability"),
        Left("driver"),
    ];
    page.table(columns, rows, usize::MAX);
}

fn opencl_table(page: &mut Page, platforms: &[Platform]) {
    let devices = platforms
        .iter()
        .flat_map(|platform| platform.devices.iter().map(move |device| (platform, device)));
    let rows = devices.map(|(platform, device)| {
        [
            device.index.to_string(),
            device.name.clone(),
            device.kind.clone(),
            device.compute_units.to_string(),
            bytes(device.global_memory_bytes),
            device.version.split(' ').nth(1).unwrap_or("?").to_owned(),
            format!("{} {}", platform.name, device.driver_version),
        ]
    });
    let columns = [
        Right("#"),
        Left("device"),
        Left("type"),
        Right("units"),
        Right("memory"),
        Left("OpenCL"),
        Left("driver"),
    ];
    page.table(columns, rows, usize::MAX);
    for platform in platforms.iter().filter(|platform| platform.devices.is_empty()) {
        page.line(&format!("{} is installed and has no device", platform.name));
    }
}
