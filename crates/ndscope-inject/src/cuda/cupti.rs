//! A loaded CUPTI, behind safe functions. Errors are its `CUptiResult`s.

use crate::linux::Library;
pub use ndscope_cupti::OnEvent;
use ndscope_format::cuda::cupti::ACTIVITY_FLAG_FLUSH_FORCED;
use ndscope_format::library::owned;
use std::ffi::c_char;
use std::ptr::{null, null_mut};

/// `CUPTI_API_VERSION` in CUDA 12.0, and the first of CUDA 14.
const VERSIONS: std::ops::Range<u32> = 18..140_000;

pub type OnRequest = extern "C" fn(buffer: &mut usize, size: &mut usize, max_records: &mut usize);
pub type OnReturn = extern "C" fn(context: usize, stream: u32, buffer: usize, size: usize, usize);

#[derive(Clone, Copy)]
pub struct Subscriber(usize);

macro_rules! functions {
    ($($field:ident = $name:literal ($($type:ty),*);)*) => {
        struct Functions {
            $($field: unsafe extern "C" fn($($type),*) -> u32,)*
        }

        impl Functions {
            fn of(library: &Library) -> Result<Self, String> {
                Ok(Self {$($field: {
                    let missing = || format!("it lacks {}", $name.to_string_lossy());
                    let address = library.symbol($name).ok_or_else(missing)?;
                    // SAFETY: CUPTI's function of this name has this type.
                    unsafe { std::mem::transmute::<usize, unsafe extern "C" fn($($type),*) -> u32>(address) }
                },)*})
            }
        }
    };
}

functions! {
    version = c"cuptiGetVersion"(&mut u32);
    result_string = c"cuptiGetResultString"(u32, &mut *const c_char);
    timestamp = c"cuptiGetTimestamp"(&mut u64);
    subscribe = c"cuptiSubscribe"(&mut usize, OnEvent, usize);
    unsubscribe = c"cuptiUnsubscribe"(usize);
    enable_callback = c"cuptiEnableCallback"(u32, usize, u32, u32);
    callback_name = c"cuptiGetCallbackName"(u32, u32, &mut *const c_char);
    register = c"cuptiActivityRegisterCallbacks"(OnRequest, OnReturn);
    enable = c"cuptiActivityEnable"(u32);
    disable = c"cuptiActivityDisable"(u32);
    get_attribute = c"cuptiActivityGetAttribute"(u32, &mut usize, &mut u8);
    set_attribute = c"cuptiActivitySetAttribute"(u32, &mut usize, &mut u8);
    flush = c"cuptiActivityFlushAll"(u32);
    next_record = c"cuptiActivityGetNextRecord"(*const u8, usize, &mut *const u8);
    dropped = c"cuptiActivityGetNumDroppedRecords"(*mut u8, u32, &mut usize);
}

pub struct Cupti {
    pub library: Library,
    pub path: Vec<u8>,
    pub version: u32,
    call: Functions,
}

fn checked(result: u32) -> Result<(), u32> {
    if result == 0 { Ok(()) } else { Err(result) }
}

impl Cupti {
    /// The error is a clause about the file.
    pub fn load(path: &[u8]) -> Result<Self, String> {
        let library = Library::load_or_explain(path)?;
        let usable = Functions::of(&library).and_then(|call| {
            let mut version = 0;
            // SAFETY: the function only writes its result.
            let is_known = unsafe { (call.version)(&mut version) } == 0;
            match is_known && !VERSIONS.contains(&version) {
                true => Err(format!("its API version is {version}, not that of CUDA 12 or 13")),
                false => Ok((call, version)),
            }
        });
        match usable {
            Ok((call, version)) => Ok(Self { library, path: path.to_vec(), version, call }),
            Err(why) => {
                library.close();
                Err(why)
            }
        }
    }

    /// So that a module of the program does not get this copy in place of its own.
    pub fn unload(self) {
        self.library.close();
    }

    pub fn error_name(&self, error: u32) -> String {
        let mut name = null();
        // SAFETY: CUPTI gives a constant string, or leaves the pointer null.
        unsafe {
            (self.call.result_string)(error, &mut name);
            owned(name).unwrap_or_else(|| format!("CUPTI error {error}"))
        }
    }

    pub fn callback_name(&self, domain: u32, id: u32) -> Option<String> {
        let mut name = null();
        // SAFETY: as above.
        unsafe { checked((self.call.callback_name)(domain, id, &mut name)).ok().and(owned(name)) }
    }

    /// The monotonic clock minus CUPTI's.
    pub fn clock_offset(&self) -> Option<i64> {
        // SAFETY: the function only writes its result.
        ndscope_cupti::clock_offset(|stamp| unsafe { (self.call.timestamp)(stamp) })
    }

    pub fn subscribe(&self, on_event: OnEvent) -> Result<Subscriber, u32> {
        let mut handle = 0;
        // SAFETY: the callback has CUPTI's type, and this library is never unloaded.
        checked(unsafe { (self.call.subscribe)(&mut handle, on_event, 0) })?;
        Ok(Subscriber(handle))
    }

    pub fn unsubscribe(&self, subscriber: Subscriber) {
        // SAFETY: the handle is CUPTI's own.
        unsafe { (self.call.unsubscribe)(subscriber.0) };
    }

    /// Not every version knows every callback, so an error is no concern.
    pub fn enable_callback(&self, subscriber: Subscriber, domain: u32, id: u32) {
        // SAFETY: the handle is CUPTI's own.
        unsafe { (self.call.enable_callback)(1, subscriber.0, domain, id) };
    }

    pub fn register(&self, on_request: OnRequest, on_return: OnReturn) -> Result<(), u32> {
        // SAFETY: the callbacks have CUPTI's types, and this library is never unloaded.
        checked(unsafe { (self.call.register)(on_request, on_return) })
    }

    pub fn switch(&self, kind: u32, on: bool) -> Result<(), u32> {
        // SAFETY: both functions take a number only.
        checked(unsafe { (if on { self.call.enable } else { self.call.disable })(kind) })
    }

    /// Sets an attribute of one byte, and returns the value that it had.
    pub fn replace_attribute(&self, attribute: u32, mut value: u8) -> Option<u8> {
        let mut before = 0;
        // SAFETY: the size says how much the functions may touch.
        unsafe {
            checked((self.call.get_attribute)(attribute, &mut 1, &mut before)).ok()?;
            checked((self.call.set_attribute)(attribute, &mut 1, &mut value)).ok()?;
        }
        Some(before)
    }

    /// Has CUPTI fill in finished work and return whole buffers; with `forced`, all buffers.
    pub fn flush(&self, forced: bool) {
        // SAFETY: the function takes a number only.
        unsafe { (self.call.flush)(if forced { ACTIVITY_FLAG_FLUSH_FORCED } else { 0 }) };
    }

    /// The records dropped since the last call.
    pub fn take_dropped(&self) -> u64 {
        let mut dropped = 0;
        // SAFETY: a null context means the global queue, and the function only writes its result.
        unsafe { (self.call.dropped)(null_mut(), 0, &mut dropped) };
        dropped as u64
    }

    /// The offsets of the records in a buffer that CUPTI has returned.
    pub fn records(&self, buffer: &[u8]) -> impl Iterator<Item = usize> {
        let mut record = null();
        std::iter::from_fn(move || {
            // SAFETY: the function reads within the given length, and `record` is its own cursor.
            checked(unsafe { (self.call.next_record)(buffer.as_ptr(), buffer.len(), &mut record) })
                .ok()?;
            Some(record as usize - buffer.as_ptr() as usize)
        })
    }

    /// The size of this version's records of a kind: where it sees the second of two.
    pub fn record_size(&self, kind: u32) -> Option<usize> {
        let kinds = [u64::from(kind); 256];
        // SAFETY: any words may be read as bytes.
        self.records(unsafe { kinds.align_to().1 }).nth(1).filter(|&size| size != 0)
    }
}
