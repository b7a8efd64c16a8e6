//! Why there are no counters, and what to do about it.

use crate::Cupti;
use crate::library::Failed;
use crate::parameters::{Supported, constants as c};
use ndscope_format::cuda::CUPTI_VARIABLE;
use std::fs::read_to_string;

const NO_PERMISSION: &str = "the driver lets only administrators read the GPU's counters (ERR_NVGPUCTRPERM)\n\
    run as root or with CAP_SYS_ADMIN (in Docker: --cap-add SYS_ADMIN), or have \
    `options nvidia NVreg_RestrictProfilingToAdminUsers=0` put into /etc/modprobe.d, and reboot";
const IN_USE: &str = "another tool is using the GPU's counters\n\
    wait for ncu, nsys or another ndscope to end, or pause DCGM with `dcgmi profile --pause`; \
    ranks that share a GPU take them from each other too";
pub(crate) const TAKEN: &str = "another tool in the program has CUPTI, which serves one at a time\n\
    run it without its own profiler, and not under compute-sanitizer";
const VIRTUAL: &str = "this virtual GPU does not give its counters\n\
    the host's administrator can allow them with the vGPU setting enable_profiling";
const CAP_SYS_ADMIN: u64 = 1 << 21;
const CAP_PERFMON: u64 = 1 << 38;

/// `refusal` is a clause about the first file that was tried.
pub fn no_cupti(refusal: Option<String>, chosen: &[u8], driver_version: u32) -> String {
    let found = match (refusal, String::from_utf8_lossy(chosen)) {
        (Some(why), _) => why,
        (None, chosen) if chosen.is_empty() => "none was found".into(),
        (None, chosen) => format!("there is none at {CUPTI_VARIABLE}={chosen}"),
    };
    let package =
        if driver_version < 13_000 { "nvidia-cuda-cupti-cu12" } else { "nvidia-cuda-cupti" };
    format!(
        "the GPU's counters need CUPTI from CUDA 12.6 or newer, and {found}\n\
         install it with `pip install {package}` or the CUDA toolkit, or name one in {CUPTI_VARIABLE}"
    )
}

/// How to get a CUPTI that fits the driver, if this one does not.
fn newer(cupti: &Cupti) -> Option<String> {
    let path = cupti.path.display();
    cupti.is_older_than_driver().then(|| {
        format!(
            "{path} is older than the driver; `pip install nvidia-cuda-cupti` gives a newer one"
        )
    })
}

pub(crate) fn unseen(cupti: &Cupti) -> String {
    format!("CUPTI saw no kernel in this launch\n{}", newer(cupti).unwrap_or_default())
        .trim_end()
        .into()
}

pub(crate) fn unplaced(cupti: &Cupti) -> String {
    let remedy = "it misses a kernel that first runs between two counted launches; choose this one alone with --kernel";
    format!("CUPTI took the kernel for the driver's own\n{}", newer(cupti).unwrap_or(remedy.into()))
}

pub(crate) fn marked(cupti: &Cupti) -> String {
    format!(
        "counts are exact, but the time includes some tens of µs around the kernel, which lowers every share of a peak: {}",
        newer(cupti).unwrap_or_default()
    )
}

pub(crate) fn explain(cupti: &Cupti, device: i32, Failed(call, code): Failed) -> String {
    let (call, path) = (call.to_string_lossy(), cupti.path.display());
    let Some(code) = code else {
        return format!("{path} lacks {call}\nname a newer CUPTI in {CUPTI_VARIABLE}");
    };
    let known = match code {
        c::ERROR_INSUFFICIENT_PRIVILEGES => Some(NO_PERMISSION),
        c::ERROR_HARDWARE_BUSY => Some(IN_USE),
        c::ERROR_VIRTUALIZED_DEVICE_NOT_SUPPORTED
        | c::ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES => Some(VIRTUAL),
        c::ERROR_MIG_DEVICE_NOT_SUPPORTED => {
            Some("CUPTI does not give these counters on a MIG instance\nuse a whole GPU")
        }
        c::ERROR_OUT_OF_MEMORY => Some(
            "there is too little free memory for the counters\nfree some on the GPU, or ask for fewer metrics",
        ),
        // These causes also come as an unknown error.
        _ => unsupported(cupti, device).or_else(|| is_restricted().then_some(NO_PERMISSION)),
    };
    known.map(str::to_owned).unwrap_or_else(|| {
        format!(
            "{call} of {path} failed with {}\n\
             CUPTI must know this GPU, and be no newer than the driver; {CUPTI_VARIABLE} chooses another",
            cupti.error_name(code)
        )
    })
}

fn unsupported(cupti: &Cupti, device: i32) -> Option<&'static str> {
    // SAFETY: there are no pointers.
    let it = unsafe { cupti.try_call(Supported { device, ..Default::default() }) }.ok()?;
    let causes = [
        (
            it.architecture,
            "this GPU is too old for CUPTI's counters\nthey need Turing, or Volta with CUPTI 12",
        ),
        (it.sli, "CUPTI gives no counters under SLI\nturn SLI off"),
        (it.virtual_gpu, VIRTUAL),
        (
            it.confidential,
            "there are no counters under confidential computing\nuse its mode for development tools",
        ),
        (it.mining, "NVIDIA gives no counters on its mining processors\nuse another GPU"),
        (
            it.wsl,
            "this WSL does not give the GPU's counters\nallow them in the developer settings of NVIDIA's control panel",
        ),
    ];
    let refusals = [c::PROFILER_CONFIGURATION_UNSUPPORTED, c::PROFILER_CONFIGURATION_DISABLED];
    causes.into_iter().find(|it| refusals.contains(&it.0)).map(|it| it.1)
}

fn is_restricted() -> bool {
    let [driver, own] = ["/proc/driver/nvidia/params", "/proc/self/status"].map(read_to_string);
    lacks_permission(&driver.unwrap_or_default(), &own.unwrap_or_default())
}

fn lacks_permission(driver: &str, status: &str) -> bool {
    let field = |text: &str, name| {
        let value = text.lines().find_map(|line| line.strip_prefix(name))?;
        u64::from_str_radix(value.trim(), 16).ok()
    };
    field(driver, "RmProfilingAdminOnly:") == Some(1)
        && field(status, "CapEff:").is_some_and(|it| it & (CAP_SYS_ADMIN | CAP_PERFMON) == 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn permission_is_blamed_only_where_the_driver_asks_for_one_that_is_missing() {
        let (restricted, open) = ("A: 0\nRmProfilingAdminOnly: 1\n", "RmProfilingAdminOnly: 0\n");
        let (docker, root) = ("CapEff:\t00000000a80425fb\n", "CapEff:\t000001ffffffffff\n");
        assert!(lacks_permission(restricted, docker));
        assert!(!lacks_permission(restricted, root));
        assert!(!lacks_permission(open, docker));
        assert!(!lacks_permission("", docker));
    }
}
