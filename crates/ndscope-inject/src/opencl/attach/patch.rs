//! Attaches under a loader that ignores layers: the loader takes this library for a driver, which
//! opens the real drivers first and patches their dispatch tables in place.

use crate::linux::{self, Library};
use crate::modules::Loaded;
use crate::opencl::driver::Route;
use crate::opencl::thunks;
use crate::sites;
use crate::thread::Thread;
use ndscope_format::opencl::constants::{CL_PLATFORM_VERSION, CL_SUCCESS};
use ndscope_format::opencl::{DISPATCH_SLOTS, number, vendors};
use std::ffi::{OsStr, c_char};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Release;

const MAX_PLATFORMS: usize = 16;
const STACK_DEPTH: usize = 32;

static PATCHED_TABLES: Mutex<Vec<usize>> = Mutex::new(Vec::new());
/// While a loader starts: its addresses, and the first return address outside it.
static STARTING: Mutex<Option<(Range<usize>, usize)>> = Mutex::new(None);

pub fn attach(thread: &Thread) {
    super::variables::repair(vendors::FILENAMES_VARIABLE);
    let stack = linux::backtrace(STACK_DEPTH);
    let loader = sites::program_frames(&stack).next().and_then(Loaded::at);
    let ours = Loaded::this_library().map(|library| library.name).unwrap_or_default();
    let constant = |suffix: &str| loader.as_ref()?.constant_ending_with(suffix.as_bytes());
    let layers = std::env::var_os(vendors::LAYERS_VARIABLE).unwrap_or_default();
    let is_listed = layers.as_bytes().split(|&byte| byte == b':').any(|layer| layer == ours);
    if is_listed && constant(vendors::LAYERS_VARIABLE).is_some() {
        return;
    }

    // Loaders from conda and from wheels have folders of their own built in.
    let folder = constant("OpenCL/vendors").or_else(|| constant("OpenCL/vendors/"));
    let folder = folder.as_deref().filter(|path| path.starts_with(b"/")).map(OsStr::from_bytes);
    let mut drivers = vendors::in_folder(&vendors::folder(folder));
    if loader.is_none() || constant(vendors::FILENAMES_VARIABLE).is_some() {
        drivers.splice(0..0, vendors::in_variable());
    }
    for driver in drivers.iter().map(|name| name.as_bytes()).filter(|name| *name != ours) {
        // A driver's start-up may run anything, so it gets control as the program's code would.
        thread.unfenced(false, || patch_driver(driver));
    }
    if let (Some(loader), Ok(mut starting)) = (loader, STARTING.lock()) {
        *starting =
            first_caller_outside(&loader.addresses).map(|caller| (loader.addresses, caller));
    }
    super::record_attachment(thread);
}

fn first_caller_outside(loader: &Range<usize>) -> Option<usize> {
    sites::program_frames(&linux::backtrace(STACK_DEPTH)).find(|address| !loader.contains(address))
}

/// Whether the present call is one of the loader's own questions as it starts.
#[cold]
pub fn loader_is_starting(thread: &Thread) -> bool {
    let mut is_starting = false;
    thread.fenced(|| {
        // Not `lock`: a forked child may have inherited it locked.
        if let Ok(mut starting) = STARTING.try_lock() {
            *starting = starting
                .take()
                .filter(|(loader, caller)| first_caller_outside(loader) == Some(*caller));
            is_starting = starting.is_some();
        }
    });
    is_starting
}

fn patch_driver(name: &[u8]) -> Option<()> {
    type Lookup = unsafe extern "C" fn(*const c_char) -> usize;
    type ListPlatforms = unsafe extern "C" fn(u32, *mut usize, *mut u32) -> i32;
    let lookup = Library::load(name)?.symbol(c"clGetExtensionFunctionAddress")?;
    let (mut platforms, mut count) = ([0; MAX_PLATFORMS], 0);
    // SAFETY: these are the calls that `cl_khr_icd` has every loader make, with room for `count`.
    unsafe {
        let list = std::mem::transmute::<usize, Lookup>(lookup)(c"clIcdGetPlatformIDsKHR".as_ptr());
        let list = std::mem::transmute::<usize, Option<ListPlatforms>>(list)?;
        (list(0, std::ptr::null_mut(), &mut count) == CL_SUCCESS && count != 0).then_some(())?;
        count = count.min(MAX_PLATFORMS as u32);
        (list(count, platforms.as_mut_ptr(), std::ptr::null_mut()) == CL_SUCCESS).then_some(())?;
    }
    for platform in platforms.into_iter().filter(|&platform| platform != 0) {
        // SAFETY: the driver has just listed this platform.
        unsafe { patch_table(platform, name) };
    }
    Some(())
}

/// Objects keep their table pointer, because rusticl checks it.
///
/// # Safety
/// `platform` must be a platform of a loaded driver.
unsafe fn patch_table(platform: usize, driver: &[u8]) -> Option<()> {
    // SAFETY: every object of a driver starts with the address of its table.
    let table = unsafe { *(platform as *const *mut usize) };
    let mut patched = PATCHED_TABLES.try_lock().ok()?;
    if table.is_null() || patched.contains(&(table as usize)) {
        return None;
    }
    patched.push(table as usize);
    // SAFETY: a table has at least the slots of its platform's version.
    let next = unsafe { std::slice::from_raw_parts(table, slot_count(platform, table)?) }.to_vec();
    let route = Route::add(false, &next, driver.to_vec())?;
    // In drivers for ICD 2.0, these two slots hold a tag and no function.
    let tags = [number::clGetPlatformIDs, number::clUnloadCompiler];
    let functions =
        next.iter().enumerate().filter(|(slot, real)| **real != 0 && !tags.contains(slot));
    let write = || {
        for (slot, &real) in functions {
            if let Some(thunk) = thunks::bind(slot, real, route) {
                // SAFETY: the slot is in the table, which is writable now.
                unsafe { AtomicUsize::from_ptr(table.add(slot)) }.store(thunk, Release);
            }
        }
    };
    linux::while_writable(table as usize..table as usize + 8 * next.len(), write).then_some(())
}

/// Tables do not say how long they are, so the platform's version must.
///
/// # Safety
/// `table` must be the table of `platform`.
unsafe fn slot_count(platform: usize, table: *const usize) -> Option<usize> {
    type Info = unsafe extern "C" fn(usize, u32, usize, *mut u8, *mut usize) -> i32;
    let mut version = [0; 1024];
    // SAFETY: every table has this slot, and the buffer is as large as stated.
    unsafe {
        let info =
            std::mem::transmute::<usize, Option<Info>>(*table.add(number::clGetPlatformInfo))?;
        info(
            platform,
            CL_PLATFORM_VERSION,
            version.len(),
            version.as_mut_ptr(),
            std::ptr::null_mut(),
        );
    }
    Some(match version.strip_prefix(b"OpenCL ").and_then(|rest| rest.first_chunk()) {
        Some(b"1.0") | None => number::clGetGLContextInfoKHR,
        Some(b"1.1") => number::clCreateSubDevicesEXT,
        Some(b"1.2") => number::clCreateFromGLTexture + 1,
        Some(b"2.0") => number::clGetKernelSubGroupInfoKHR,
        Some(b"2.1") => number::clSetProgramReleaseCallback,
        Some(b"2.2") => number::clCreateBufferWithProperties,
        Some(_) => DISPATCH_SLOTS,
    })
}
