//! The records of an ndscope trace, and their writer. `docs/trace-format.md` is the reference.
//!
//! This crate runs inside the user's program, so it uses the standard library only.

#[cfg(not(all(target_os = "linux", target_pointer_width = "64", target_endian = "little")))]
compile_error!("ndscope supports 64-bit little-endian Linux only");

pub mod capture;
pub mod clock;
pub mod cuda;
pub mod file;
pub mod gpu;
pub mod harvest;
pub mod imported;
pub mod includes;
pub mod layout;
pub mod library;
pub mod linux;
pub mod opencl;
pub mod ranks;
pub mod records;
pub mod samples;
pub mod session;
pub mod wire;
pub mod writer;
pub mod xxh64;
