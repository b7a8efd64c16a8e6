//! CUDA as data: its records, the parts of CUPTI's interface that are used, and error names.

pub mod batch;
pub mod counters;
pub mod cupti;
pub mod errors;
pub mod functions;
pub mod records;

/// The driver loads the library that this names when a program initialises CUDA.
pub const INJECTION_VARIABLE: &str = "CUDA_INJECTION64_PATH";
/// Holds what the user had in [`INJECTION_VARIABLE`], which names one library only.
pub const CHAINED_VARIABLE: &str = "NDSCOPE_CHAINED_INJECTION";
pub const NVTX_VARIABLE: &str = "NVTX_INJECTION64_PATH";
/// The user's choice of CUPTI: the library, or its folder.
pub const CUPTI_VARIABLE: &str = "NDSCOPE_CUPTI";

/// "13.0" for the driver's 13000.
pub fn driver_release(version: u32) -> String {
    format!("{}.{}", version / 1000, version % 1000 / 10)
}
