//! Why a counter has no value, and what to do about it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, thiserror::Error)]
pub enum Gap {
    #[error("this machine has no hardware counters, as is usual in a virtual one")]
    NoHardware,
    #[error("this CPU has no such counter")]
    Unsupported,
    /// With the name of that kind of core.
    #[error("this CPU's {0} cores have no such counter, so a count would be partial")]
    NotOnAllCores(String),
    #[error("this Linux has no perf_event")]
    NoPerf,
    /// With the value of `perf_event_paranoid`, as in the next two.
    #[error("perf_event_paranoid is {0}, which hides what happens in Linux itself")]
    UserOnly(i32),
    #[error("perf_event_paranoid is {0}, which forbids all counting")]
    Forbidden(i32),
    #[error("{}", blocked(*.0))]
    Blocked(Option<i32>),
    #[error("the CPU's counters are in use, so a count would be partial")]
    InUse,
    #[error("perf_event failed: {0}")]
    Failed(String),
}

fn blocked(paranoia: Option<i32>) -> String {
    let setting = paranoia.map_or("perf_event_paranoid cannot be read".into(), |it| {
        format!("perf_event_paranoid is {it}, which allows it")
    });
    format!("a seccomp filter or a security module refuses perf_event_open ({setting})")
}

impl Gap {
    /// Whether a machine in its usual state has it, so that it is nobody's fault.
    pub fn is_usual(&self) -> bool {
        use Gap::*;
        matches!(self, NoHardware | Unsupported | NotOnAllCores(_) | UserOnly(_))
    }

    pub fn remedy(&self) -> &'static str {
        match self {
            Self::NoHardware => "use real hardware, or give the virtual machine a PMU",
            Self::Unsupported | Self::NotOnAllCores(_) | Self::Failed(_) => {
                "`ndscope counters --list` shows what this machine can count"
            }
            Self::NoPerf => "use a Linux that was built with CONFIG_PERF_EVENTS, outside a sandbox",
            Self::UserOnly(_) => "`sudo sysctl kernel.perf_event_paranoid=1` allows it",
            Self::Forbidden(_) => "`sudo sysctl kernel.perf_event_paranoid=2` allows it",
            Self::Blocked(_) => {
                "start a container with `--cap-add PERFMON`, or with a seccomp profile that allows the call"
            }
            Self::InUse => "end the profiler that holds them, such as `perf stat -a`",
        }
    }
}
