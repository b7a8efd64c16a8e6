//! What loaders look for in this library.
#![allow(non_snake_case)]

use super::{layer, patch};
use crate::opencl::memory::Memory;
use crate::thread;
use ndscope_format::opencl::DISPATCH_SLOTS;
use ndscope_format::opencl::constants::{
    CL_INVALID_OPERATION, CL_INVALID_PLATFORM, CL_INVALID_VALUE, CL_PLATFORM_NOT_FOUND_KHR,
    CL_SUCCESS,
};
use std::ffi::{c_char, c_void};

/// # Safety
/// The pointers must be as `cl_loader_layers` specifies.
#[cfg_attr(injected, unsafe(no_mangle))]
pub unsafe extern "C" fn clGetLayerInfo(
    query: u32,
    capacity: usize,
    value: *mut u8,
    size: *mut usize,
) -> i32 {
    const CL_LAYER_API_VERSION: u32 = 0x4240;
    const CL_LAYER_NAME: u32 = 0x4241;
    const VERSION_100: [u8; 4] = 100_u32.to_le_bytes();
    let answer: &[u8] = match query {
        CL_LAYER_API_VERSION => &VERSION_100,
        CL_LAYER_NAME => b"ndscope\0",
        _ => return CL_INVALID_VALUE,
    };
    if !value.is_null() {
        if capacity < answer.len() {
            return CL_INVALID_VALUE;
        }
        // SAFETY: the caller gave `capacity` bytes.
        unsafe { value.copy_from(answer.as_ptr(), answer.len()) };
    }
    // SAFETY: the pointer is null or valid.
    if let Some(size) = unsafe { size.as_mut() } {
        *size = answer.len();
    }
    CL_SUCCESS
}

/// # Safety
/// The pointers must be as `cl_loader_layers` specifies.
#[cfg_attr(injected, unsafe(no_mangle))]
pub unsafe extern "C" fn clInitLayer(
    slots: u32,
    next: *const usize,
    our_slots: *mut u32,
    our_table: *mut *const usize,
) -> i32 {
    if next.is_null() || our_slots.is_null() || our_table.is_null() {
        return CL_INVALID_VALUE;
    }
    // SAFETY: the loader's table has `slots` entries.
    let next = unsafe { std::slice::from_raw_parts(next, DISPATCH_SLOTS.min(slots as usize)) };
    let mut table = None;
    thread::with_current(|thread| {
        thread.process.file.note_api();
        table = layer::attach(thread, next);
    });
    let Some(table) = table else { return CL_INVALID_OPERATION };
    // SAFETY: the loader gave both places.
    unsafe { (*our_slots, *our_table) = (table.len() as u32, table.as_ptr()) };
    CL_SUCCESS
}

/// # Safety
/// As for [`clInitLayer`].
#[cfg_attr(injected, unsafe(no_mangle))]
pub unsafe extern "C" fn clInitLayerWithProperties(
    slots: u32,
    next: *const usize,
    our_slots: *mut u32,
    our_table: *mut *const usize,
    _properties: *const c_void,
) -> i32 {
    // SAFETY: as the caller promises.
    unsafe { clInitLayer(slots, next, our_slots, our_table) }
}

/// The loader is about to unload the drivers. Calls that still come are recorded as before.
#[cfg_attr(injected, unsafe(no_mangle))]
pub extern "C" fn clDeinitLayer() -> i32 {
    crate::process::shut_down();
    CL_SUCCESS
}

#[cfg_attr(injected, unsafe(no_mangle))]
pub extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> *const () {
    match Memory::CHECKED.text(name as usize, 64) {
        Some(b"clIcdGetPlatformIDsKHR") => list_no_platforms as *const (),
        // ocl-icd skips a driver without it.
        Some(b"clGetPlatformInfo") => know_no_platform as *const (),
        _ => std::ptr::null(),
    }
}

extern "C" fn list_no_platforms(_capacity: u32, _platforms: usize, count: Option<&mut u32>) -> i32 {
    thread::with_current(|thread| {
        thread.process.file.note_api();
        patch::attach(thread);
    });
    if let Some(count) = count {
        *count = 0;
    }
    CL_PLATFORM_NOT_FOUND_KHR
}

extern "C" fn know_no_platform() -> i32 {
    CL_INVALID_PLATFORM
}
