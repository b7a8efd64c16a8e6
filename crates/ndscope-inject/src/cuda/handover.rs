//! CUPTI serves one tool at a time, and a program's own profiler, such as `torch.profiler`, must
//! work as usual. So ndscope watches the functions with which any tool begins, and steps aside.

use super::cupti::Cupti;
use super::tracer::{self, Tracer};
use super::{IS_OURS, devices, record_trouble};
use crate::linux::{self, Library};
use crate::modules::{Loaded, file_name};
use crate::{imports, sites, thread};
use ndscope_format::cuda::records::{OtherCupti, Trouble};
use std::ffi::CStr;
use std::sync::Once;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

const LIBRARY: &[u8] = b"libcupti.so";
const REGISTER: &CStr = c"cuptiActivityRegisterCallbacks";

/// None of the functions takes more than six arguments, and all of those are integers.
type Function = unsafe extern "C" fn(usize, usize, usize, usize, usize, usize) -> u32;

/// First those of our copy of CUPTI; from [`OF_DRIVER`] on, those with which another copy, such as
/// Triton's, finds its way into the driver.
const WATCHED: [(&CStr, Function); 13] = [
    (c"cuptiSubscribe", watched::<0>),
    (c"cuptiSubscribe_v2", watched::<1>),
    (REGISTER, watched::<2>),
    (c"cuptiActivityRegisterCallbacks_v2", watched::<3>),
    (c"cuptiActivityRegisterTimestampCallback", watched::<4>),
    (c"cuptiActivitySetAttribute", watched::<5>),
    (c"cuptiActivityEnable", watched::<6>),
    (c"cuptiActivityDisable", watched::<7>),
    (c"cuptiProfilerInitialize", watched::<8>),
    (c"cuptiFinalize", watched::<9>),
    (c"cuGetExportTable", watched::<10>),
    (c"cuGetProcAddress", watched::<11>),
    (c"cuGetProcAddress_v2", watched::<12>),
];
const OF_DRIVER: usize = 10;

static REAL: [AtomicUsize; WATCHED.len()] = [const { AtomicUsize::new(0) }; WATCHED.len()];

/// A program may ask for activity records before it initialises CUDA, and without subscribing;
/// CUPTI would then silently give its records to us. It cannot be asked about that, but there are
/// two signs: the executable has bound the function, and CUPTI's worker thread exists already.
/// Libraries prove nothing by the first, since Python binds all their functions at once.
pub fn program_came_first(cupti: &Cupti) -> bool {
    let slots = imports::bound_slots(LIBRARY, cupti.library.symbol(REGISTER).as_slice());
    let is_executable = |(slot, _)| Loaded::at(slot).is_some_and(|module| module.name.is_empty());
    slots.into_iter().any(is_executable) && {
        let before = linux::thread_ids();
        cupti.flush(false);
        linux::thread_ids().iter().all(|thread| before.contains(thread))
    }
}

pub fn watch(cupti: &Cupti) {
    let pairs = |library: &Library, indexes: std::ops::Range<usize>| {
        let pair = |index: usize| {
            REAL[index].store(library.symbol(WATCHED[index].0)?, Relaxed);
            Some((REAL[index].load(Relaxed), WATCHED[index].1 as usize))
        };
        indexes.filter_map(pair).collect::<Vec<_>>()
    };
    imports::redirect(Some(LIBRARY), &pairs(&cupti.library, 0..OF_DRIVER));
    if let Some(driver) = devices::driver() {
        imports::redirect(None, &pairs(&driver, OF_DRIVER..WATCHED.len()));
    }
}

unsafe extern "C" fn watched<const INDEX: usize>(
    a: usize,
    b: usize,
    c: usize,
    d: usize,
    e: usize,
    f: usize,
) -> u32 {
    if let Some(tracer) = tracer::own().filter(|_| !IS_OURS.get()) {
        let react = || {
            if INDEX < OF_DRIVER { hand_over(tracer, WATCHED[INDEX].0) } else { note_other_copy() }
        };
        _ = linux::uncancelled(|| std::panic::catch_unwind(react));
    }
    // SAFETY: the address was stored before this function took its place.
    unsafe { std::mem::transmute::<usize, Function>(REAL[INDEX].load(Relaxed))(a, b, c, d, e, f) }
}

fn hand_over(tracer: &Tracer, call: &CStr) {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let caller = sites::caller().map(|module| module.path()).unwrap_or_default();
        record_trouble(Trouble::HandedOver, &caller, &call.to_string_lossy());
        tracer.let_go();
    });
}

/// The driver serves only the first copy of CUPTI that reaches it, even after `cuptiFinalize`. So
/// stepping aside would not help another, but the user can be told which one to choose.
fn note_other_copy() {
    static IS_NOTED: AtomicBool = AtomicBool::new(false);
    let is_other = |module: &Loaded| {
        file_name(&module.name).starts_with(LIBRARY)
            && !module.addresses.contains(&REAL[0].load(Relaxed))
    };
    if let Some(other) = sites::caller().filter(is_other)
        && !IS_NOTED.swap(true, Relaxed)
    {
        thread::with_current(|thread| thread.writer().write(&OtherCupti { path: &other.path() }));
    }
}
