//! What ndscope asks of CUDA's driver. None of it needs a context or changes any state.

use super::as_ours;
use crate::linux::Library;
use crate::thread::Thread;
use ndscope_format::cuda::records::{Device, attribute};
use ndscope_format::records::Address;
use std::ffi::CStr;
use std::sync::LazyLock;

/// Each function is called with its own number of arguments, and ignores the others.
type Query = unsafe extern "C" fn(result: *mut u8, usize, usize) -> u32;

const FUNCTIONS: [&CStr; 6] = [
    c"cuDriverGetVersion",
    c"cuDeviceGet",
    c"cuDeviceGetAttribute",
    c"cuDeviceGetName",
    c"cuDeviceTotalMem_v2",
    c"cuDeviceGetUuid_v2",
];

/// All are looked up with the first, so that the collector never waits for the dynamic linker.
static ADDRESSES: LazyLock<[Option<usize>; FUNCTIONS.len()]> =
    LazyLock::new(|| FUNCTIONS.map(|name| driver()?.symbol(name)));

pub fn driver() -> Option<Library> {
    Library::pin(b"libcuda.so.1")
}

/// # Safety
/// The function must write no more than a `T`, and take integers for its other arguments.
unsafe fn ask<T>(name: &CStr, mut result: T, second: usize, third: usize) -> Option<T> {
    let address = ADDRESSES[FUNCTIONS.iter().position(|known| *known == name)?]?;
    // SAFETY: as the caller promised.
    let status = as_ours(|| unsafe {
        std::mem::transmute::<usize, Query>(address)((&raw mut result).cast(), second, third)
    });
    (status == 0).then_some(result)
}

/// 13000 for CUDA 13.0, or 0 if it is unknown.
pub fn driver_version() -> u32 {
    // SAFETY: the function writes an `int`.
    unsafe { ask(c"cuDriverGetVersion", 0_u32, 0, 0) }.unwrap_or(0)
}

pub fn describe(thread: &Thread, ordinal: u32) -> Option<()> {
    // SAFETY: the functions write an `int`, at most the given length, a `size_t`, and 16 bytes.
    let (name, memory_bytes, attributes, uuid) = unsafe {
        let device = ask(c"cuDeviceGet", 0_u32, ordinal as usize, 0)? as usize;
        let pair = |&(_, number): &(&str, u32)| {
            Some([number, ask(c"cuDeviceGetAttribute", 0_u32, number as usize, device)?])
        };
        (
            ask(c"cuDeviceGetName", [0_u8; 256], 255, device)?,
            ask(c"cuDeviceTotalMem_v2", 0_u64, device, 0)?,
            attribute::ALL.iter().filter_map(pair).flatten().collect(),
            ask(c"cuDeviceGetUuid_v2", [0_u8; 16], device, 0),
        )
    };
    let name = CStr::from_bytes_until_nul(&name).ok()?.to_bytes();
    if let Some(uuid) = &uuid {
        thread.writer().write(&Address { is_cuda: true, device: ordinal.into(), uuid, pci: None });
    }
    thread.writer().write(&Device { ordinal, name, memory_bytes, attributes });
    Some(())
}
