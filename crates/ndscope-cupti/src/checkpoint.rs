//! A copy of all that a context's kernels can write, by the library that comes with CUPTI.

use crate::parameters::Saved;
use crate::{Cupti, Outcome};
use ndscope_format::library::Library;
use std::ffi::CStr;
use std::os::unix::ffi::OsStrExt;

/// Left on the device for the counters' own buffers. What does not fit goes to the host.
const SPARE_DEVICE_MB: usize = 1024;

pub struct Checkpoint {
    cupti: &'static Cupti,
    library: Library,
    saved: Box<Saved>,
}

impl Checkpoint {
    /// The context must be current and idle.
    pub fn save(cupti: &'static Cupti, context: usize) -> Outcome<Self> {
        let path = cupti.path.with_file_name("libcheckpoint.so");
        let library = Library::load_or_explain(path.as_os_str().as_bytes())?;
        // The header allows no context for the current one, but that fails. So does the optimisation
        // that restores only what has changed: while counters are read, it restores nothing.
        let (size, spare_device_mb) = (size_of::<Saved>(), SPARE_DEVICE_MB);
        let saved = Box::new(Saved { size, context, spare_device_mb, ..Saved::default() });
        let mut checkpoint = Self { cupti, library, saved };
        checkpoint.call(c"cuptiCheckpointSave")?;
        Ok(checkpoint)
    }

    pub fn restore(&mut self) -> Outcome<()> {
        self.call(c"cuptiCheckpointRestore")
    }

    fn call(&mut self, function: &CStr) -> Outcome<()> {
        let name = function.to_string_lossy();
        let address = self.library.symbol(function).ok_or_else(|| format!("{name} is missing"))?;
        type Function = unsafe extern "C" fn(&mut Saved) -> u32;
        // SAFETY: all three functions take the one structure, which does not move.
        match unsafe { std::mem::transmute::<usize, Function>(address)(&mut self.saved) } {
            0 => Ok(()),
            code => Err(format!("{name} failed with {}", self.cupti.error_name(code))),
        }
    }
}

impl Drop for Checkpoint {
    fn drop(&mut self) {
        _ = self.call(c"cuptiCheckpointFree");
    }
}
