//! CUDA's driver, which is opened on first use.

use ndscope_format::library::Library;
use std::ffi::{CStr, c_char};
use std::fmt;
use std::sync::LazyLock;

static DRIVER: LazyLock<Option<Library>> = LazyLock::new(|| Library::load(b"libcuda.so.1"));

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Error {
    /// There is no driver, or it lacks this function.
    Missing(&'static str),
    Failed {
        call: &'static str,
        name: &'static str,
        code: i32,
    },
}

impl fmt::Display for Error {
    fn fmt(&self, to: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing(call) => write!(to, "this machine has no NVIDIA driver with {call}"),
            Self::Failed { call, name, code } => write!(to, "{call} failed with {name} ({code})"),
        }
    }
}

impl From<Error> for String {
    fn from(error: Error) -> Self {
        error.to_string()
    }
}

/// Calls the driver's function of that name, with arguments of these types.
#[macro_export]
macro_rules! cuda {
    ($name:ident($($argument:expr => $type:ty),*)) => {{
        type Function = unsafe extern "C" fn($($type),*) -> i32;
        let call = stringify!($name);
        match $crate::driver::function(call) {
            Some(address) => {
                // SAFETY: each use gives the types of `cuda.h`, and pointers that outlive the call.
                let function = unsafe { std::mem::transmute::<usize, Function>(address) };
                $crate::driver::checked(call, $crate::cuda!(@call function, $($argument),*))
            }
            None => Err($crate::driver::Error::Missing(call)),
        }
    }};
    (@call $function:ident, $($argument:expr),*) => {{
        #[allow(clippy::macro_metavars_in_unsafe)]
        // SAFETY: as above.
        unsafe { $function($($argument),*) }
    }};
}

#[doc(hidden)]
pub fn function(name: &str) -> Option<usize> {
    DRIVER.as_ref()?.symbol(&std::ffi::CString::new(name).ok()?)
}

/// `code` is the `CUresult` of the call.
pub fn checked(call: &'static str, code: i32) -> Result<(), Error> {
    if code == 0 {
        return Ok(());
    }
    let mut text = std::ptr::null();
    // SAFETY: the function has this type, and gives a constant string or leaves the pointer null.
    let name = unsafe {
        type Name = unsafe extern "C" fn(i32, &mut *const c_char);
        let error_name =
            function("cuGetErrorName").map(|it| std::mem::transmute::<usize, Name>(it));
        error_name.iter().for_each(|error_name| error_name(code, &mut text));
        (!text.is_null()).then(|| CStr::from_ptr(text).to_str().ok()).flatten()
    };
    Err(Error::Failed { call, name: name.unwrap_or("an unknown error"), code })
}

/// 13000 for CUDA 13.0.
pub fn version() -> Result<u32, Error> {
    let mut version = 0;
    cuda!(cuDriverGetVersion(&mut version => &mut u32)).map(|()| version)
}

/// That of the current context.
pub fn current_device() -> Result<i32, Error> {
    let mut device = 0;
    cuda!(cuCtxGetDevice(&mut device => &mut i32)).map(|()| device)
}

/// `number` is a `CUdevice_attribute`.
pub fn attribute(device: i32, number: u32) -> Result<u32, Error> {
    let mut value = 0;
    cuda!(cuDeviceGetAttribute(&mut value => &mut u32, number => u32, device => i32))
        .map(|()| value)
}

pub fn device_name(device: i32) -> Result<String, Error> {
    let mut name = [0_u8; 256];
    cuda!(cuDeviceGetName(name.as_mut_ptr() => *mut u8, 255 => i32, device => i32))?;
    Ok(CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into())
}

/// Waits for all work of the current context.
pub fn synchronize() -> Result<(), Error> {
    cuda!(cuCtxSynchronize())
}

/// Memory of the current context, which is freed when this is dropped.
pub struct Allocation(pub u64);

impl Allocation {
    pub fn new(bytes: u64) -> Result<Self, Error> {
        let mut address = 0;
        cuda!(cuMemAlloc_v2(&mut address => &mut u64, bytes => u64)).map(|()| Self(address))
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        _ = cuda!(cuMemFree_v2(self.0 => u64));
    }
}

/// One kernel of some PTX, which is unloaded when this is dropped.
pub struct Module {
    module: usize,
    pub function: usize,
}

impl Module {
    /// `options` are pairs of a `CUjit_option` and its value. The error has the assembler's log.
    pub fn load(ptx: &CStr, kernel: &CStr, options: &[(u32, usize)]) -> Result<Self, String> {
        let (mut log, mut module) = ([0_u8; 2048], 0);
        let own = [
            (jit::ERROR_LOG_BUFFER, log.as_mut_ptr() as usize),
            (jit::ERROR_LOG_BUFFER_SIZE_BYTES, log.len() - 1),
        ];
        let (keys, mut values): (Vec<_>, Vec<_>) = own.iter().chain(options).copied().unzip();
        let loaded = cuda!(cuModuleLoadDataEx(
            &mut module => &mut usize, ptx.as_ptr() => *const c_char, keys.len() as u32 => u32,
            keys.as_ptr() => *const u32, values.as_mut_ptr() => *mut usize
        ));
        let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
        loaded.map_err(|error| format!("{error}\n{log}").trim_end().to_owned())?;
        let mut loaded = Self { module, function: 0 };
        cuda!(cuModuleGetFunction(
            &mut loaded.function => &mut usize, module => usize, kernel.as_ptr() => *const c_char
        ))?;
        Ok(loaded)
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        _ = cuda!(cuModuleUnload(self.module => usize));
    }
}

pub mod jit {
    ndscope_format::constants! { "CU_JIT_":
        MAX_REGISTERS = 0,
        ERROR_LOG_BUFFER = 5,
        ERROR_LOG_BUFFER_SIZE_BYTES = 6,
        OPTIMIZATION_LEVEL = 7,
    }
}

pub mod function_attribute {
    ndscope_format::constants! { "CU_FUNC_ATTRIBUTE_":
        SHARED_SIZE_BYTES = 1,
        NUM_REGS = 4,
        MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
    }
}

/// Beside those that a trace records.
pub mod device_attribute {
    ndscope_format::constants! { "CU_DEVICE_ATTRIBUTE_":
        L2_CACHE_SIZE = 38,
    }
}
