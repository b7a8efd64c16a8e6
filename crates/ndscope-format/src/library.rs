//! Shared libraries that are opened at run time.

use std::ffi::{CStr, CString, c_char, c_int, c_void};

unsafe extern "C" {
    fn dlopen(name: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
    fn dlclose(library: *mut c_void) -> c_int;
    safe fn dlerror() -> *mut c_char;
}

const RTLD_LAZY: c_int = 1;

/// A library that stays loaded, unless it is [closed](Self::close).
pub struct Library(*mut c_void);

// SAFETY: the dynamic linker's handles belong to the process.
unsafe impl Send for Library {}
// SAFETY: as above.
unsafe impl Sync for Library {}

impl Library {
    /// Whatever the program and its libraries export.
    pub const GLOBAL: Self = Self(std::ptr::null_mut());

    pub fn load(name: &[u8]) -> Option<Self> {
        Self::open(name, RTLD_LAZY)
    }

    /// The error is the dynamic linker's.
    pub fn load_or_explain(path: &[u8]) -> Result<Self, String> {
        let path = CString::new(path).map_err(|error| error.to_string())?;
        // SAFETY: the path is a C string, and a failure leaves a C string as the error.
        unsafe {
            let library = dlopen(path.as_ptr(), RTLD_LAZY);
            let error = || CStr::from_ptr(dlerror()).to_string_lossy().into_owned();
            if library.is_null() { Err(error()) } else { Ok(Self(library)) }
        }
    }

    /// Keeps a library that is already loaded from being unloaded.
    pub fn pin(name: &[u8]) -> Option<Self> {
        const RTLD_NOLOAD: c_int = 4;
        Self::open(name, RTLD_LAZY | RTLD_NOLOAD)
    }

    /// None of its functions may be called afterwards.
    pub fn close(self) {
        // SAFETY: the handle is open, and is given up.
        unsafe { dlclose(self.0) };
    }

    fn open(name: &[u8], flags: c_int) -> Option<Self> {
        let name = CString::new(name).ok()?;
        // SAFETY: the name is a C string, and names a driver that the loader also opens.
        non_null(unsafe { dlopen(name.as_ptr(), flags) }).map(Self)
    }

    pub fn symbol(&self, name: &CStr) -> Option<usize> {
        // SAFETY: the handle is open, and the name is a C string.
        non_null(unsafe { dlsym(self.0, name.as_ptr()) }).map(|address| address as usize)
    }
}

/// A copy of a string that a library gave.
///
/// # Safety
/// `text` must be null or a C string.
pub unsafe fn owned(text: *const c_char) -> Option<String> {
    // SAFETY: as the caller promised.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}

/// Also clears the error, which the program's next `dlerror` would otherwise report.
fn non_null(pointer: *mut c_void) -> Option<*mut c_void> {
    if pointer.is_null() {
        dlerror();
        return None;
    }
    Some(pointer)
}
