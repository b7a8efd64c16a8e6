//! CUPTI serves one tool at a time, and a program's own profiler, such as `torch.profiler`, must
//! work as usual. So ndscope watches the functions with which any tool begins, and steps aside.

use super::cupti::Cupti;
use super::{IS_OURS, record_trouble, tracer};
use crate::modules::Loaded;
use crate::{imports, linux, sites};
use ndscope_format::cuda::records::Trouble;
use std::ffi::CStr;
use std::sync::Once;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

const LIBRARY: &[u8] = b"libcupti.so";
const REGISTER: &CStr = c"cuptiActivityRegisterCallbacks";

/// None of the functions takes more than six arguments, and all of those are integers.
type Function = unsafe extern "C" fn(usize, usize, usize, usize, usize, usize) -> u32;

const WATCHED: [(&CStr, Function); 10] = [
    (c"cuptiSubscribe", first_let_go::<0>),
    (c"cuptiSubscribe_v2", first_let_go::<1>),
    (REGISTER, first_let_go::<2>),
    (c"cuptiActivityRegisterCallbacks_v2", first_let_go::<3>),
    (c"cuptiActivityRegisterTimestampCallback", first_let_go::<4>),
    (c"cuptiActivitySetAttribute", first_let_go::<5>),
    (c"cuptiActivityEnable", first_let_go::<6>),
    (c"cuptiActivityDisable", first_let_go::<7>),
    (c"cuptiProfilerInitialize", first_let_go::<8>),
    (c"cuptiFinalize", first_let_go::<9>),
];

static REAL: [AtomicUsize; WATCHED.len()] = [const { AtomicUsize::new(0) }; WATCHED.len()];

/// A program may ask for activity records before it initialises CUDA, and without subscribing;
/// CUPTI would then silently give its records to us. The sign is that the executable has bound the
/// function. Libraries prove nothing by that, since Python binds all of theirs at once.
pub fn program_came_first(cupti: &Cupti) -> bool {
    let slots = imports::bound_slots(LIBRARY, cupti.library.symbol(REGISTER).as_slice());
    slots.into_iter().any(|(slot, _)| Loaded::at(slot).is_some_and(|module| module.name.is_empty()))
}

pub fn watch(cupti: &Cupti) {
    let pair = |((name, ours), real): (&(&CStr, Function), &AtomicUsize)| {
        real.store(cupti.library.symbol(name)?, Relaxed);
        Some((real.load(Relaxed), *ours as usize))
    };
    imports::redirect(LIBRARY, &WATCHED.iter().zip(&REAL).filter_map(pair).collect::<Vec<_>>());
}

unsafe extern "C" fn first_let_go<const INDEX: usize>(
    a: usize,
    b: usize,
    c: usize,
    d: usize,
    e: usize,
    f: usize,
) -> u32 {
    static HANDOVER: Once = Once::new();
    if let Some(tracer) = tracer::own().filter(|_| !IS_OURS.get()) {
        let hand_over = || {
            let caller = sites::caller().map(|module| module.path()).unwrap_or_default();
            record_trouble(Trouble::HandedOver, &caller, &WATCHED[INDEX].0.to_string_lossy());
            tracer.let_go();
        };
        HANDOVER.call_once(|| _ = linux::uncancelled(|| std::panic::catch_unwind(hand_over)));
    }
    // SAFETY: the address was stored before this function took its place.
    unsafe { std::mem::transmute::<usize, Function>(REAL[INDEX].load(Relaxed))(a, b, c, d, e, f) }
}
