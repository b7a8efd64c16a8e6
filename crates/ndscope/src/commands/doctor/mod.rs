//! Tries each feature for real, on every device.

mod sampling;
mod trial;

use super::devices::{INSTALL_DRIVER, INSTALL_LOADER};
use super::probe::{self, Listing};
use crate::terminal;
use ndscope_device::{CudaDevice, Device};
use ndscope_report::Page;
use serde::Serialize;

#[derive(clap::Args)]
pub struct Arguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum State {
    Works,
    /// Profiling works, with less detail.
    Limited,
    Fails,
}

#[derive(Serialize)]
struct Check {
    /// `None` for the machine as a whole.
    device: Option<String>,
    feature: &'static str,
    state: State,
    detail: String,
    /// The one thing to do, unless it works.
    advice: Option<String>,
}

fn works(feature: &'static str, detail: impl Into<String>) -> Check {
    Check { device: None, feature, state: State::Works, detail: detail.into(), advice: None }
}

fn fails(feature: &'static str, detail: impl Into<String>, advice: &str) -> Check {
    Check { state: State::Fails, advice: Some(advice.into()), ..works(feature, detail) }
}

fn limited(feature: &'static str, detail: impl Into<String>, advice: &str) -> Check {
    Check { state: State::Limited, ..fails(feature, detail, advice) }
}

pub fn execute(arguments: &Arguments) -> anyhow::Result<u8> {
    let ((drivers, devices), (cuda, cuda_devices)) = (drivers(), cuda());
    let mut opencl: Vec<_> = [loader()].into_iter().chain(drivers).collect();
    // A machine for CUDA alone is in order.
    for check in opencl.iter_mut().filter(|it| it.state == State::Fails && !cuda_devices.is_empty())
    {
        check.state = State::Limited;
    }
    let mut checks: Vec<_> =
        [library()].into_iter().chain(opencl).chain([cuda, endings(), libclang()]).collect();
    for device in devices {
        let name = format!("device {}: {}", device.index, device.name);
        checks.extend(trial::of(name, &["--device", &device.index.to_string()]));
    }
    for device in cuda_devices {
        let name = format!("CUDA device {}: {}", device.ordinal, device.name);
        checks.extend(trial::of(name, &["--cuda", "--device", &device.ordinal.to_string()]));
    }
    // Last, since a trial would wait for the sampler's process as for one of its own.
    let (of_machine, of_gpus): (Vec<_>, _) =
        sampling::checks().into_iter().partition(|check| check.device.is_none());
    let machine_ends = checks.partition_point(|check| check.device.is_none());
    checks.splice(machine_ends..machine_ends, of_machine);
    checks.extend(of_gpus);
    let all_work = checks.iter().all(|check| check.state != State::Fails);
    if arguments.json {
        terminal::print_json(&serde_json::json!({ "ok": all_work, "checks": checks }))?;
    } else {
        terminal::print(&show(&checks, all_work))?;
    }
    Ok(if all_work { terminal::DONE } else { terminal::FINDING })
}

fn library() -> Check {
    match ndscope_launch::unpack_library() {
        Ok(path) => works("ndscope's library", path.display().to_string()),
        Err(error) => {
            let message = error.to_string();
            let (detail, advice) = message.split_once('\n').unwrap_or((&message, ""));
            fails("ndscope's library", detail, advice)
        }
    }
}

fn loader() -> Check {
    let Some(loader) = ndscope_launch::system_loader() else {
        return fails("OpenCL loader", "libOpenCL.so.1 was not found", INSTALL_LOADER);
    };
    let how = match (loader.reads_layers, loader.reads_filenames) {
        (true, _) => "takes layers",
        (false, true) => "takes an extra driver",
        (false, false) => "is old; ndscope uses OCL_ICD_VENDORS",
    };
    works("OpenCL loader", format!("{} ({how})", loader.path.display()))
}

fn drivers() -> (Vec<Check>, Vec<Device>) {
    const FEATURE: &str = "drivers";
    let place = ndscope_launch::vendors_place();
    let listed: Vec<_> = ndscope_launch::listed_drivers()
        .iter()
        .map(|name| name.to_string_lossy().into_owned())
        .collect();
    let platforms = match probe::list(None) {
        Listing::Platforms(platforms) => platforms,
        Listing::NoLoader => return Default::default(),
        failure => {
            let check = match failure {
                Listing::Failed(why) => fails(
                    FEATURE,
                    why,
                    &format!("remove or repair the broken driver in {}", place.display()),
                ),
                _ if listed.is_empty() => {
                    fails(FEATURE, format!("{} lists none", place.display()), INSTALL_DRIVER)
                }
                _ => fails(
                    FEATURE,
                    format!("none gives a platform: {}", listed.join(", ")),
                    INSTALL_DRIVER,
                ),
            };
            return (vec![check], Vec::new());
        }
    };
    let (with_devices, without): (Vec<_>, Vec<_>) =
        platforms.into_iter().partition(|platform| !platform.devices.is_empty());
    let names = |platforms: &[ndscope_device::Platform]| {
        platforms.iter().map(|platform| platform.name.as_str()).collect::<Vec<_>>().join(", ")
    };
    let check = match (names(&with_devices), names(&without)) {
        (_, idle) if with_devices.is_empty() => {
            fails(FEATURE, format!("no device in {idle}"), INSTALL_DRIVER)
        }
        (working, _) if without.is_empty() => works(FEATURE, working),
        (working, idle) => works(FEATURE, format!("{working}; no device in {idle}")),
    };
    (vec![check], with_devices.into_iter().flat_map(|platform| platform.devices).collect())
}

fn cuda() -> (Check, Vec<CudaDevice>) {
    const FEATURE: &str = "CUDA driver";
    const ADVICE: &str = "check `nvidia-smi` and CUDA_VISIBLE_DEVICES, if you mean to use CUDA";
    match probe::list_cuda() {
        Ok(None) => (works(FEATURE, "none, which only CUDA programs need"), Vec::new()),
        Ok(Some(driver)) if driver.devices.is_empty() => {
            (limited(FEATURE, "it is installed and has no device", ADVICE), Vec::new())
        }
        Ok(Some(driver)) => {
            (works(FEATURE, format!("for CUDA {}", driver.release)), driver.devices)
        }
        Err(why) => (limited(FEATURE, why, ADVICE), Vec::new()),
    }
}

fn endings() -> Check {
    const FEATURE: &str = "endings of children";
    if ndscope_launch::kernel_keeps_exit_statuses() {
        return works(FEATURE, "a crash is named also behind a wrapper script");
    }
    let detail =
        "before Linux 6.15, a crash behind a wrapper script may show as \"ending unknown\"";
    limited(FEATURE, detail, "start the program with `exec` in the script")
}

fn libclang() -> Check {
    const FEATURE: &str = "libclang";
    match ndscope_kernel::libclang() {
        Ok(found) => works(FEATURE, found),
        Err(error) => {
            let message = error.to_string();
            let (detail, advice) =
                message.split_once('\n').unwrap_or((&message, "install libclang"));
            let detail = format!("{detail}; only `lines` and `check` need it");
            limited(FEATURE, detail, &advice.replace('\n', "; "))
        }
    }
}

fn show(checks: &[Check], all_work: bool) -> String {
    let mut page = Page::new(terminal::is_styled(&std::io::stdout()));
    for group in checks.chunk_by(|a, b| a.device == b.device) {
        page.gap();
        page.heading(group[0].device.as_deref().unwrap_or("this machine"));
        for check in group {
            let state = match check.state {
                State::Works => "ok",
                State::Limited => "limited",
                State::Fails => "FAILS",
            };
            page.line(&format!("  {state:8}{:21}{}", check.feature, check.detail));
            check.advice.iter().for_each(|advice| page.line(&format!("{:31}to do: {advice}", "")));
        }
    }
    if all_work {
        let has_opencl = checks.iter().flat_map(|it| &it.device).any(|it| it.starts_with("device"));
        page.gap();
        page.line(&format!(
            "ready: ndscope run -- {}",
            if has_opencl { "ndscope demo" } else { "PROGRAM" }
        ));
    }
    page.into_text()
}
