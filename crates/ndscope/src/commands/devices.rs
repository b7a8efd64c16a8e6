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
    let platforms = ndscope_device::platforms().map_err(with_advice)?;
    if arguments.json {
        terminal::print_json(&serde_json::json!({ "platforms": platforms }))?;
    } else {
        terminal::print(&table(&platforms))?;
    }
    Ok(terminal::DONE)
}

fn table(platforms: &[Platform]) -> String {
    let mut page = Page::new(terminal::is_styled(&std::io::stdout()));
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
    page.into_text()
}
