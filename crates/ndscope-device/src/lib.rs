//! OpenCL and CUDA as seen from the tool: which devices exist, and built-in programs to run on them.
//!
//! The loader is opened on first use, so its absence is an [`Error`], not a failure to start.

pub mod child;
mod choice;
mod compile;
pub mod compiler;
pub mod counters;
mod cuda;
mod demo;
mod diagnostics;
mod discovery;
mod error;
mod inventory;
mod kernels;
mod loader;
pub mod nvidia;
pub mod perf;
pub mod platform;
mod probe;
pub mod replay;
mod signature;
mod workbench;

pub use choice::choose;
pub use compile::Program;
pub use cuda::{CudaDevice, CudaDriver, cuda_driver, cuda_probe};
pub use demo::demo;
pub use diagnostics::diagnostics;
pub use error::Error;
pub use inventory::{Device, POCL, Platform, platforms};
pub use probe::{PROBE_KERNEL, PROBE_LAUNCHES, probe};
pub use signature::signature;
