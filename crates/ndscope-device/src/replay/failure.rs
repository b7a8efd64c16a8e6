//! Why a build or a launch gave no result.

use ndscope_model::text;
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// After `Crashed` and `Hung`, the child process is gone until [`restart`](super::Replayer::restart).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum Failure {
    /// The capsule, a file or the device is at fault, so other edits and sizes would fail too.
    #[error("{0}")]
    Unusable(String),
    /// The compiler rejected the program or its options.
    #[error("the kernel did not build:\n{log}")]
    Build { log: String },
    /// It built, but has no such kernel, or one whose parameters do not fit the arguments.
    #[error("{0}")]
    Mismatch(String),
    /// The device does not take these sizes. Nothing ran.
    #[error("the launch was refused: {why}")]
    Refused {
        /// Such as `CL_INVALID_WORK_GROUP_SIZE`. `None` if the driver was not asked.
        error: Option<String>,
        why: String,
    },
    /// The process died, or the device reported a fault.
    #[error("{stage} crashed ({how})")]
    Crashed { stage: Stage, how: String },
    #[error("{stage} did not end within {}", text::duration(.patience.as_nanos() as u64))]
    Hung { stage: Stage, patience: Duration },
}

/// What was at work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Stage {
    #[error("the driver")]
    Driver,
    #[error("the compiler")]
    Compiler,
    /// Some drivers compile again for each group size, and a crash there counts as the kernel's.
    #[error("the kernel")]
    Kernel,
}

impl From<ndscope_capsule::Error> for Failure {
    fn from(error: ndscope_capsule::Error) -> Self {
        Self::Unusable(error.to_string())
    }
}

impl From<crate::Error> for Failure {
    fn from(error: crate::Error) -> Self {
        Self::Unusable(error.to_string())
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self::Unusable(format!("cannot use a temporary file: {error}\nTMPDIR chooses their folder"))
    }
}
