//! Records a tiny program on one device, and judges its trace.

use super::{Check, fails, limited, works};
use crate::commands::probe;
use crate::commands::run::summarize_run;
use ndscope_analysis::{Summary, Topic};
use ndscope_device::{PROBE_KERNEL, PROBE_LAUNCHES};
use ndscope_launch::{Attach, Destination, Recording, Request};
use ndscope_model::text::duration;
use ndscope_model::{Ending, Limits, Route};

/// The first build on a cold cache is slow.
const PROBE_TIMEOUT_NS: u64 = 120_000_000_000;

/// The checks of the device that the `probe` command's `options` choose.
pub fn of(device: String, options: &[&str]) -> Vec<Check> {
    let found = try_device(options).unwrap_or_else(|error| {
        let message = error.to_string();
        let (detail, advice) = message
            .split_once('\n')
            .unwrap_or((&message, "set TMPDIR to a folder with free space"));
        vec![fails("recording", detail, advice)]
    });
    found.into_iter().map(|check| Check { device: Some(device.clone()), ..check }).collect()
}

/// Records a tiny program that kills itself as soon as it has its result.
fn try_device(options: &[&str]) -> anyhow::Result<Vec<Check>> {
    let scratch = tempfile::tempdir()?;
    let output = scratch.path().join("output");
    let request = Request {
        program: crate::own_binary::path().into(),
        arguments: ["probe"].iter().chain(options).map(Into::into).collect(),
        destination: Destination::Folder(scratch.path().join("trace")),
        directory: None,
        limits: Limits { timeout_ns: Some(PROBE_TIMEOUT_NS), ..Limits::default() },
        attach: Attach::Auto,
        output: Some(std::fs::File::create(&output)?),
        capture: None,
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
    let recording = match (&process.cupti, process.route) {
        (Some(cupti), _) => works("recording", format!("through {}", cupti.path)),
        (None, Some(Route::Layer)) => works("recording", "as a layer"),
        (None, _) => works("recording", "through the driver's table"),
    };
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
        Some(_) if kernel.occupancy.is_some() => {
            works("kernel resources", "registers, shared memory and occupancy are known")
        }
        Some(_) if kernel.spills.is_some() => {
            works("kernel resources", "registers, spills, local and private memory are known")
        }
        Some(_) => works("kernel resources", "local and private memory are known"),
        None => limited(
            "kernel resources",
            "the driver does not give local and private memory",
            "update this device's driver",
        ),
    };
    vec![recording, times, survival, resources]
}
