//! AMD's and Intel's GPUs, through the files of their drivers in Linux.

mod amd;
mod file;
mod intel;

use super::crew::Crew;
use super::source::{Answer, Candidate, Sensor};
use file::Number;
use ndscope_model::sampling::{Address, Gpu, Metric};
use ndscope_model::text::file_name;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub const NAME: &str = "sysfs";
/// Most reads are a message to the GPU's firmware.
const PERIOD: Duration = Duration::from_millis(50);

/// The folders of one GPU.
#[derive(Clone)]
struct Card {
    card: PathBuf,
    device: PathBuf,
    /// It may not exist.
    hwmon: PathBuf,
}

/// The highest clock, and the jobs.
type Sources = (Option<u32>, Vec<Vec<Candidate>>);

pub fn discover(crew: &Crew, interval: Duration, root: &Path) -> Answer<()> {
    let period = interval.max(PERIOD);
    for card in entries(&root.join("sys/class/drm"), "card") {
        let device = card.join("device");
        // A container sees all of the host's GPUs in sysfs, and has the files of its own in /dev.
        let mut nodes = entries(&device.join("drm"), "renderD").into_iter();
        if !nodes.any(|it| root.join("dev/dri").join(it.file_name().unwrap_or_default()).exists()) {
            continue;
        }
        let hwmon = entries(&device.join("hwmon"), "hwmon").into_iter().next();
        let card = Card { hwmon: hwmon.unwrap_or(device.join("hwmon")), card, device };
        let (vendor, (max_clock_mhz, jobs)) = match last_name(&card.device.join("driver")).as_str()
        {
            "amdgpu" => ("AMD", amd::sources(&card, period)),
            "i915" => ("Intel", intel::sources(&card, &intel::I915, period)),
            "xe" => ("Intel", intel::sources(&card, &intel::XE, period)),
            _ => continue,
        };
        let product = std::fs::read_to_string(card.device.join("product_name")).unwrap_or_default();
        let name = match product.trim() {
            "" => format!("{vendor} {}", last_name(&card.card)),
            name => name.into(),
        };
        let address = Address { uuid: None, pci: pci(&last_name(&card.device)) };
        crew.add_gpu(Gpu { name, address, max_clock_mhz }, jobs);
    }
    Ok(())
}

/// Those that are `prefix` and a number, in order.
fn entries(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let number =
        |path: &Path| path.file_name()?.to_str()?.strip_prefix(prefix)?.parse::<u32>().ok();
    let paths = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path());
    let mut paths: Vec<_> = paths.filter(|path| number(path).is_some()).collect();
    paths.sort_by_key(|path| number(path));
    paths
}

/// The name of what a link leads to.
fn last_name(path: &Path) -> String {
    file_name(&path.canonicalize().unwrap_or_default().to_string_lossy()).into()
}

/// From a name such as `0000:03:00.0`.
fn pci(name: &str) -> Option<[u32; 3]> {
    let parts = name.split_once('.')?.0.split(':').map(|it| u32::from_str_radix(it, 16).ok());
    parts.collect::<Option<Vec<_>>>()?.try_into().ok()
}

fn sensor(metric: Metric, folder: &Path, names: &[&str], scale: f64) -> Sensor {
    let number = Number::among(folder, names, scale);
    Sensor::one(metric, move || number.read())
}

impl Card {
    /// The second channel stands in where a chip lacks the first.
    fn temperature(&self) -> Sensor {
        sensor(Metric::Temperature, &self.hwmon, &["temp1_input", "temp2_input"], 1e-3)
    }
}
