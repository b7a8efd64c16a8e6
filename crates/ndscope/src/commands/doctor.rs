//! Tries each feature for real, on every device.

use super::devices::{INSTALL_DRIVER, INSTALL_LOADER};
use super::probe::{self, Listing};
use super::run::summarize_run;
use crate::terminal;
use ndscope_analysis::{Summary, Topic};
use ndscope_device::{Device, PROBE_KERNEL, PROBE_LAUNCHES};
use ndscope_launch::{Attach, Destination, Recording, Request};
use ndscope_model::text::duration;
use ndscope_model::{Ending, Limits, Route};
use ndscope_report::Page;
use serde::Serialize;

/// The first build on a cold cache is slow.
const PROBE_TIMEOUT_NS: u64 = 120_000_000_000;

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
    let (drivers, devices) = drivers();
    let mut checks: Vec<_> =
        [library(), loader()].into_iter().chain(drivers).chain([endings()]).collect();
    for device in devices {
        let found = try_device(&device).unwrap_or_else(|error| {
            let message = error.to_string();
            let (detail, advice) = message
                .split_once('\n')
                .unwrap_or((&message, "set TMPDIR to a folder with free space"));
            vec![fails("recording", detail, advice)]
        });
        let name = format!("device {}: {}", device.index, device.name);
        checks.extend(found.into_iter().map(|check| Check { device: Some(name.clone()), ..check }));
    }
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

fn endings() -> Check {
    const FEATURE: &str = "endings of children";
    if ndscope_launch::kernel_keeps_exit_statuses() {
        return works(FEATURE, "a crash is named also behind a wrapper script");
    }
    let detail =
        "before Linux 6.15, a crash behind a wrapper script may show as \"ending unknown\"";
    limited(FEATURE, detail, "start the program with `exec` in the script")
}

/// Records a tiny program that kills itself as soon as it has its result.
fn try_device(device: &Device) -> anyhow::Result<Vec<Check>> {
    let scratch = tempfile::tempdir()?;
    let output = scratch.path().join("output");
    let request = Request {
        program: std::env::current_exe()?.into(),
        arguments: ["probe", "--device", &device.index.to_string()].map(Into::into).into(),
        destination: Destination::Folder(scratch.path().join("trace")),
        directory: None,
        limits: Limits { timeout_ns: Some(PROBE_TIMEOUT_NS), ..Limits::default() },
        attach: Attach::Auto,
        output: Some(std::fs::File::create(&output)?),
    };
    let recorded = Recording::start(&request)?.wait(&mut |_| {}, &probe::finds_no_platform);
    const KILLED: u8 = 128 + 9;
    if recorded.exit_code != KILLED {
        let output = String::from_utf8_lossy(&std::fs::read(output)?).into_owned();
        let complaint =
            output.lines().find_map(|line| line.strip_prefix("ndscope: ")).map(String::from);
        let detail =
            complaint.unwrap_or(format!("a tiny program ended with status {}", recorded.exit_code));
        return Ok(vec![fails("kernels", detail, "update or reinstall this device's driver")]);
    }
    let mut checks = vec![works("kernels", "a tiny kernel builds and gives the right result")];
    checks.extend(judge(&summarize_run(&recorded)?));
    Ok(checks)
}

fn judge(summary: &Summary) -> Vec<Check> {
    const REPORT: &str = "please report this, with the output of `ndscope devices`";
    let kernel = summary
        .kernels
        .iter()
        .find(|kernel| kernel.name == PROBE_KERNEL && kernel.launches == PROBE_LAUNCHES);
    let (Some(kernel), [process]) = (kernel, &summary.processes[..]) else {
        let cause = summary.findings.iter().find(|finding| finding.topic == Topic::Cause);
        let lines: Vec<_> = cause.iter().flat_map(|cause| cause.message.lines()).collect();
        return vec![fails(
            "recording",
            *lines.first().unwrap_or(&"launches are missing"),
            lines.last().unwrap_or(&REPORT),
        )];
    };
    let recording = works(
        "recording",
        if process.route == Some(Route::Layer) {
            "as a layer"
        } else {
            "through the driver's table"
        },
    );
    let times = match kernel.median_ns.filter(|_| {
        summary.timings().all(|(_, timing)| timing.impossible + timing.without_stamps == 0)
    }) {
        Some(median) => {
            works("device times", format!("the tiny kernel takes {}", duration(median)))
        }
        None => limited(
            "device times",
            "the driver gives none that can be true; counts and calls still work",
            "update this device's driver",
        ),
    };
    let survived = process.ending == Ending::Signal("SIGKILL".into())
        && summary.timings().all(|(_, timing)| timing.unfinished == 0);
    let survival = match survived {
        true => works("survival", "every command was kept through a SIGKILL"),
        false => fails("survival", "commands were lost in a SIGKILL", REPORT),
    };
    let resources = match kernel.local_memory_bytes.and(kernel.private_memory_bytes) {
        Some(_) => works("kernel resources", "local and private memory are known"),
        None => limited(
            "kernel resources",
            "the driver does not give local and private memory",
            "update this device's driver",
        ),
    };
    vec![recording, times, survival, resources]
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
        page.gap();
        page.line("ready: ndscope run -- ndscope demo");
    }
    page.into_text()
}
