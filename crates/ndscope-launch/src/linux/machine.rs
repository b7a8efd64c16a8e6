//! Describes the host from `/proc` and `/sys`, without loading a driver.

use ndscope_model::Machine;
use std::io::Read;
use std::path::{Path, PathBuf};

/// The vendors whose GPUs can run OpenCL, by their PCI ids. NVIDIA's driver lists its own.
const VENDORS: [(&str, &str); 2] = [("0x1002", "an AMD GPU"), ("0x8086", "an Intel GPU")];

pub fn machine() -> Machine {
    let memory = value("/proc/meminfo", "MemTotal", ':');
    let memory_kib: u64 = memory.trim_end_matches(" kB").parse().unwrap_or(0);
    Machine {
        system: value("/etc/os-release", "PRETTY_NAME", '=').trim_matches('"').into(),
        kernel: start_of("/proc/sys/kernel/osrelease").trim().into(),
        processor: value("/proc/cpuinfo", "model name", ':'),
        cores: std::thread::available_parallelism().map_or(0, |cores| cores.get() as u32),
        host_cores: super::online_cores(),
        memory_bytes: memory_kib.saturating_mul(1024),
        gpus: gpus(Path::new("/")),
    }
}

/// All of `/proc/cpuinfo` takes long to make on a large machine.
fn start_of(path: impl AsRef<Path>) -> String {
    let mut bytes = Vec::new();
    _ = std::fs::File::open(path).map(|file| file.take(1024).read_to_end(&mut bytes));
    String::from_utf8_lossy(&bytes).into_owned()
}

fn value(path: impl AsRef<Path>, key: &str, separator: char) -> String {
    let text = start_of(path);
    let mut pairs = text.lines().filter_map(|line| line.split_once(separator));
    pairs.find(|pair| pair.0.trim() == key).map_or(String::new(), |pair| pair.1.trim().into())
}

fn entries(folder: PathBuf) -> impl Iterator<Item = String> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok())
}

/// Those with a device file: a container sees all of the host's in `/proc` and `/sys`.
fn gpus(root: &Path) -> Vec<String> {
    let listed = root.join("proc/driver/nvidia/gpus");
    let model = |minor: &str| {
        let files = entries(listed.clone()).map(|bus| listed.join(bus).join("information"));
        let file = { files }.find(|file| value(file, "Device Minor", ':') == minor);
        let model = file.map(|file| value(file, "Model", ':')).filter(|it| !it.is_empty());
        model.unwrap_or("an NVIDIA GPU".into())
    };
    let nvidia = entries(root.join("dev")).filter_map(|name| {
        name.strip_prefix("nvidia").filter(|minor| minor.parse::<u32>().is_ok()).map(model)
    });
    let renderers = entries(root.join("dev/dri")).filter(|name| name.starts_with("renderD"));
    let others = renderers.filter_map(|name| {
        let id = start_of(root.join("sys/class/drm").join(name).join("device/vendor"));
        VENDORS.iter().find(|vendor| vendor.0 == id.trim()).map(|vendor| vendor.1.to_owned())
    });
    let mut gpus: Vec<_> = nvidia.chain(others).collect();
    gpus.sort();
    gpus
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_gpus_with_a_device_file_are_listed() {
        let root = tempfile::tempdir().unwrap();
        for (path, text) in [
            ("dev/nvidia1", ""),
            ("dev/nvidiactl", ""),
            ("proc/driver/nvidia/gpus/a/information", "Model: \t Other\nDevice Minor: \t 0\n"),
            ("proc/driver/nvidia/gpus/b/information", "Model: \t H100\nDevice Minor: \t 1\n"),
            ("dev/dri/renderD128", ""),
            ("dev/dri/renderD129", ""),
            ("sys/class/drm/renderD128/device/vendor", "0x1002\n"),
            ("sys/class/drm/renderD129/device/vendor", "0x1af4\n"),
            ("sys/class/drm/renderD130/device/vendor", "0x8086\n"),
        ] {
            let path = root.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        assert_eq!(gpus(root.path()), ["H100", "an AMD GPU"]);
    }
}
