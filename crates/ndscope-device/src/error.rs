//! What can go wrong, in words for the user.

use ndscope_cupti::driver;
use opencl3::error_codes::{ClError, error_text};

/// Why a device could not be listed or used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// `libOpenCL.so.1` could not be opened; holds the dynamic linker's reason.
    #[error("the OpenCL loader could not be opened: {0}")]
    NoLoader(String),
    /// The loader found no driver.
    #[error("the OpenCL loader found no platform: no driver is installed, or none could start")]
    NoPlatform,
    /// No device has this index or, with `None`, there is no device at all.
    #[error("{}", describe_missing_device(*.0))]
    NoDevice(Option<usize>),
    /// `known` has a line for each device.
    #[error(
        "no OpenCL device matches `{wanted}`; give an index, gpu, cpu or part of a name{known}"
    )]
    NoSuchDevice { wanted: String, known: String },
    /// `libcuda.so.1` could not be opened, or lacks a function.
    #[error("this machine has no NVIDIA driver")]
    NoCudaDriver,
    /// Holds the name of one of NVIDIA's OpenCL devices.
    #[error("CUDA, which tells the limits of a compute unit, does not list {0}")]
    NoCudaTwin(String),
    #[error("the build log of NVIDIA's compiler names no registers")]
    NoUsages,
    /// A call of OpenCL or CUDA failed.
    #[error("{call} failed with {name} ({code})")]
    Call {
        call: &'static str,
        /// The error's name, such as `CL_OUT_OF_RESOURCES`.
        name: &'static str,
        code: i32,
    },
    /// The driver's compiler rejected a program.
    #[error("the kernels did not build:\n{log}")]
    Build { log: String },
    /// Every call succeeded, but the device's answer is wrong.
    #[error("the device computed a wrong result: {0}")]
    WrongResult(String),
    /// The demo could not print.
    #[error("cannot write the output: {0}")]
    Output(#[from] std::io::Error),
}

impl From<driver::Error> for Error {
    fn from(error: driver::Error) -> Self {
        match error {
            driver::Error::Missing(_) => Self::NoCudaDriver,
            driver::Error::Failed { call, name, code } => Self::Call { call, name, code },
        }
    }
}

fn describe_missing_device(index: Option<usize>) -> String {
    match index {
        Some(index) => format!("there is no OpenCL device {index}"),
        None => "no OpenCL platform has a device".to_owned(),
    }
}

/// Adds the call's name to the bare code that `opencl3` returns.
pub(crate) trait During<T> {
    fn during(self, call: &'static str) -> Result<T, Error>;
}

impl<T> During<T> for Result<T, ClError> {
    fn during(self, call: &'static str) -> Result<T, Error> {
        self.map_err(|ClError(code)| Error::Call { call, name: error_text(code), code })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_call_is_named_with_its_error() {
        let error = Err::<(), _>(ClError(-5)).during("clFinish").unwrap_err();
        assert_eq!(error.to_string(), "clFinish failed with CL_OUT_OF_RESOURCES (-5)");
    }
}
