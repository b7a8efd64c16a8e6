//! A loaded CUPTI, and calls of its profiling functions.

use crate::parameters::{Initialize, Parameters};
use crate::search::major_of;
use crate::{Outcome, Search, causes, driver};
use ndscope_format::clock::monotonic_ns;
use ndscope_format::cuda::cupti::ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
use ndscope_format::library::{Library, owned};
use std::ffi::{CStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// The newest of the functions that are needed. It came with CUDA 12.6.
const NEWEST: &CStr = c"cuptiRangeProfilerEnable";

pub type OnEvent = unsafe extern "C" fn(user: usize, domain: u32, id: u32, data: *const u8);

/// It stays loaded.
pub struct Cupti {
    pub(crate) library: Library,
    pub path: PathBuf,
    initialized: OnceLock<Result<(), Failed>>,
}

/// A call and its `CUptiResult`. Without one, the library lacks the function.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Failed(pub &'static CStr, pub Option<u32>);

/// # Safety
/// `address` must be 0 or that of a C string.
pub(crate) unsafe fn text(address: usize) -> String {
    // SAFETY: as the caller promised.
    unsafe { owned(address as *const c_char) }.unwrap_or_default()
}

impl Cupti {
    /// The first that has the profiling functions. `loaded` are the program's modules.
    pub fn find(loaded: &[PathBuf]) -> Outcome<Self> {
        let version = driver::version()?;
        let search = Search::new(loaded, version);
        let (mut candidates, mut first_refusal) = (search.candidates(), None);
        // Even before the program's own: an older one does not see all that the driver does.
        candidates.sort_by_key(|path| major_of(path) != Some(version / 1000));
        for path in candidates {
            match Self::load(&path) {
                Ok(cupti) => return Ok(cupti),
                Err(why) => _ = first_refusal.get_or_insert(why),
            }
        }
        Err(causes::no_cupti(first_refusal, search.chosen_by_user(), version))
    }

    /// The error is a clause about the file.
    pub fn load(path: &Path) -> Outcome<Self> {
        let library = Library::load_or_explain(path.as_os_str().as_bytes())?;
        if library.symbol(NEWEST).is_none() {
            library.close();
            return Err(format!("{} is older", path.display()));
        }
        Ok(Self { library, path: path.to_owned(), initialized: OnceLock::new() })
    }

    pub(crate) fn is_older_than_driver(&self) -> bool {
        // From CUDA 13 on, the version begins with the release. Before, it was under 100.
        let mut version = 0;
        // SAFETY: the function has this type, and only writes its result.
        self.library.symbol(c"cuptiGetVersion").map(|address| unsafe {
            std::mem::transmute::<usize, unsafe extern "C" fn(&mut u32) -> u32>(address)(
                &mut version,
            )
        });
        (version / 10_000).max(12) < driver::version().unwrap_or(0) / 1000
    }

    /// Must come before any profiling, and after `cuInit`.
    pub(crate) fn initialize(&self, device: i32) -> Outcome<()> {
        // SAFETY: there are no pointers.
        let initialize = || unsafe { self.try_call(Initialize::default()) }.map(drop);
        self.initialized.get_or_init(initialize).map_err(|it| causes::explain(self, device, it))
    }

    /// # Safety
    /// The pointers and sizes among the parameters must be as the function's header asks.
    pub(crate) unsafe fn try_call<P: Parameters>(&self, parameters: P) -> Result<P, Failed> {
        let mut parameters = parameters.sized();
        let address = self.library.symbol(P::FUNCTION).ok_or(Failed(P::FUNCTION, None))?;
        // SAFETY: the function takes this structure, which is as the caller promised.
        let result = unsafe {
            std::mem::transmute::<usize, unsafe extern "C" fn(&mut P) -> u32>(address)(
                &mut parameters,
            )
        };
        if result == 0 { Ok(parameters) } else { Err(Failed(P::FUNCTION, Some(result))) }
    }

    pub(crate) fn error_name(&self, code: u32) -> String {
        let mut name = 0;
        // SAFETY: the function has this type, and gives a constant string or nothing.
        unsafe {
            type Name = unsafe extern "C" fn(u32, &mut usize) -> u32;
            let function = self.library.symbol(c"cuptiGetResultString");
            function.map(|it| std::mem::transmute::<usize, Name>(it)(code, &mut name));
            if name == 0 { format!("error {code}") } else { text(name) }
        }
    }

    /// `on_event` gets this CUPTI's address, a domain, an id and their data.
    pub fn subscribe(&'static self, on_event: OnEvent) -> Outcome<usize> {
        type Subscribe = unsafe extern "C" fn(&mut usize, OnEvent, &'static Cupti) -> u32;
        let (mut subscriber, function) = (0, c"cuptiSubscribe");
        // SAFETY: the function has this type.
        let code = self.library.symbol(function).map(|address| unsafe {
            std::mem::transmute::<usize, Subscribe>(address)(&mut subscriber, on_event, self)
        });
        match code {
            Some(0) => Ok(subscriber),
            Some(ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) => Err(causes::TAKEN.into()),
            _ => Err(causes::explain(self, 0, Failed(function, code))),
        }
    }

    pub fn enable_callback(&self, subscriber: usize, domain: u32, id: u32) {
        type Enable = unsafe extern "C" fn(u32, usize, u32, u32) -> u32;
        // SAFETY: the function has this type, and checks its arguments.
        self.library.symbol(c"cuptiEnableCallback").map(|address| unsafe {
            std::mem::transmute::<usize, Enable>(address)(1, subscriber, domain, id)
        });
    }

    pub fn callback_name(&self, domain: u32, id: u32) -> Option<String> {
        type Name = unsafe extern "C" fn(u32, u32, &mut usize) -> u32;
        let (mut name, address) = (0, self.library.symbol(c"cuptiGetCallbackName")?);
        // SAFETY: the function has this type, and gives a constant string.
        unsafe {
            (std::mem::transmute::<usize, Name>(address)(domain, id, &mut name) == 0)
                .then(|| text(name))
        }
    }

    /// The monotonic clock minus CUPTI's.
    pub(crate) fn clock_offset(&self) -> Option<i64> {
        let address = self.library.symbol(c"cuptiGetTimestamp")?;
        // SAFETY: the function has this type, and only writes its result.
        clock_offset(|stamp| unsafe {
            std::mem::transmute::<usize, unsafe extern "C" fn(&mut u64) -> u32>(address)(stamp)
        })
    }
}

/// The monotonic clock minus that which `read` gives with the result 0, by the tightest of a few tries.
pub fn clock_offset(read: impl Fn(&mut u64) -> u32) -> Option<i64> {
    let attempt = |_| {
        let (mut stamp, before) = (0, monotonic_ns());
        (read(&mut stamp) == 0).then_some(())?;
        let width = monotonic_ns() - before;
        Some((width, (before + width / 2).wrapping_sub(stamp) as i64))
    };
    (0..3).filter_map(attempt).min().map(|(_, offset)| offset)
}

/// CUPTI, with the device by which its errors are explained.
#[derive(Clone, Copy)]
pub(crate) struct Gpu {
    pub cupti: &'static Cupti,
    pub device: i32,
}

impl Gpu {
    pub fn open(cupti: &'static Cupti, device: i32) -> Outcome<Self> {
        cupti.initialize(device).map(|()| Self { cupti, device })
    }

    pub fn explain(self, failed: Failed) -> String {
        causes::explain(self.cupti, self.device, failed)
    }

    /// # Safety
    /// As for [`Cupti::try_call`].
    pub unsafe fn call<P: Parameters>(self, parameters: P) -> Outcome<P> {
        // SAFETY: as the caller promised.
        unsafe { self.cupti.try_call(parameters) }.map_err(|failed| self.explain(failed))
    }
}

/// Calls the function of a structure with these fields, and zeros in the others.
macro_rules! call {
    ($gpu:expr, $name:ident { $($fields:tt)* }) => {
        $gpu.call($crate::parameters::$name { $($fields)*, ..Default::default() })
    };
}
pub(crate) use call;
