//! Says why a process's CUDA work is missing from the trace, and what to do.

use crate::cause::{Cause, who};
use ndscope_model::text::{counted, file_name, printable};
use ndscope_model::{Ending, Gap, Obstacle, Process, Sighting};

pub fn gap(process: &Process) -> Option<Cause> {
    let who = who(&process.program, process.pid);
    let install = |release: &str| {
        let package = match release.split('.').next() {
            Some("12") => "nvidia-cuda-cupti-cu12",
            _ => "nvidia-cuda-cupti",
        };
        format!(
            "install the CUDA toolkit or `pip install '{package}=={}.*'`; NDSCOPE_CUPTI names one elsewhere",
            printable(release)
        )
    };
    Some(match process.gap.as_ref()? {
        Gap::NoTracer { chosen, release } => {
            let (place, advice) = match chosen {
                Some(place) => (
                    format!("in {}", printable(place)),
                    "correct NDSCOPE_CUPTI, or unset it".into(),
                ),
                None => ("in a toolkit or a pip package".into(), install(release)),
            };
            let headline = format!("{who} used CUDA, but there is no CUPTI 12 or 13 {place}");
            ("no-cupti", vec![headline, advice])
        }
        Gap::TracerRefused { path, why, release } => (
            "cupti-unfit",
            vec![
                format!(
                    "{who} used CUDA, but CUPTI does not work with this driver for CUDA {}",
                    printable(release)
                ),
                format!("{}: {}", printable(path), printable(why)),
                install(release),
            ],
        ),
        Gap::TracerTaken => (
            "cupti-in-use",
            vec![
                format!("{who} has another profiler in it, and CUPTI serves one at a time"),
                "run without that profiler or debugger, or turn off the program's own".into(),
            ],
        ),
        Gap::HandedOver { to, call } => {
            let module = printable(file_name(to));
            let profiler = match &module {
                module if module.starts_with("libtorch") => "torch.profiler",
                _ => "its own profiler",
            };
            let lines = vec![
                format!("{who} started {profiler}, and CUPTI serves one profiler at a time"),
                format!("ndscope stepped aside when {module} called {}", printable(call)),
                "run it without that profiler to record the CUDA work from there on".into(),
            ];
            ("cupti-in-use", lines)
        }
        Gap::TracerFailed { why } => (
            "cupti-failed",
            vec![
                format!("CUPTI gave up in {who}: {}", printable(why)),
                "`ndscope doctor` tries it on every device".into(),
            ],
        ),
    })
}

/// Why launches that a process made, or may have made, did not come from CUPTI.
pub fn uncollected(process: &Process, no_calls: bool) -> Option<Cause> {
    let tracer = process.tracer.as_ref().filter(|_| process.ending != Ending::Running)?;
    let who = who(&process.program, process.pid);
    let launches = counted(tracer.late_launches, "launch");
    let wait = "work is collected every 50 ms; let the program run a little longer, or call exit";
    let (headline, advice) = match (&process.ending, tracer.late_launches) {
        _ if tracer.dropped_records != 0 => {
            let lines = [format!("CUPTI dropped the records of {who}"), "free some memory".into()];
            return Some(("cupti-failed", lines.into()));
        }
        (Ending::Exit(_), 0) => return None,
        (Ending::Exit(_), _) => (
            format!("{who} made its {launches} while it exited, after CUPTI's last report"),
            "launch them before main returns",
        ),
        (_, 0) if !no_calls => return None,
        (_, 0) => (format!("{who} ended abruptly, before CUPTI had reported any launch"), wait),
        _ => (format!("{who} ended abruptly, before CUPTI had reported its {launches}"), wait),
    };
    Some(("ended-before-collection", vec![headline, advice.into()]))
}

/// Why a process with CUDA's libraries, and with ndscope's variables, has no file.
pub fn not_attached(sighting: &Sighting) -> Cause {
    let who = who(&sighting.program, sighting.pid);
    match (sighting.obstacle, &sighting.driver) {
        (Some(Obstacle::NoDriver), _) => (
            "no-cuda-driver",
            vec![
                format!("{who} is built with CUDA, but this machine has no NVIDIA driver"),
                "libcuda.so.1 was not found; install the driver, or give the container the GPU"
                    .into(),
            ],
        ),
        (_, Some(_)) => (
            "driver-not-reached",
            vec![
                format!("{who} used CUDA, but the driver did not load ndscope"),
                "let the program keep CUDA_INJECTION64_PATH until its first CUDA call".into(),
            ],
        ),
        (_, None) => (
            "cuda-not-started",
            vec![
                format!("{who} has CUDA's libraries, but never started CUDA on a GPU"),
                "check that the program is told to use one, and that `ndscope devices` lists it"
                    .into(),
            ],
        ),
    }
}
