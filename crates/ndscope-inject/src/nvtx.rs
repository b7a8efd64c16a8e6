//! Records NVTX's ranges and marks. NVTX loads this library by itself, so they need no CUPTI and
//! no GPU, and each is in the trace as soon as it is made.
#![allow(non_snake_case)]

use crate::process::ForkSafeLock;
use crate::{checkers, ids, thread};
use ndscope_format::cuda::cupti::{NvtxEvent, nvtx};
use ndscope_format::cuda::records::{Mark, RangeBegin, RangeEnd};
use std::cell::UnsafeCell;
use std::collections::BTreeMap;
use std::ffi::{CStr, c_int};

const MAX_NAME_BYTES: usize = 1024;
/// Ranges that a thread pushes beyond this depth are not recorded.
const MAX_DEPTH: usize = 1024;
/// What pushing and popping return when no tool listens.
const NO_PUSH_POP_TRACKING: c_int = -2;

/// The handle of a domain or of a registered string.
type Handle = Option<&'static Vec<u8>>;

/// One thread's pushed ranges. Each domain has a stack of its own.
#[derive(Default)]
pub struct Pushed {
    /// The domain's handle, and the range's id or 0 if it is not recorded.
    ranges: Vec<(usize, u64)>,
    too_deep: usize,
}

/// How a function takes its text.
const ASCII: u32 = nvtx::MESSAGE_TYPE_ASCII;
const WIDE: u32 = nvtx::MESSAGE_TYPE_UNICODE;
const EVENT: u32 = u32::MAX;

/// # Safety
/// `at` must be null, or a text of that form.
unsafe fn text(form: u32, at: usize) -> Vec<u8> {
    // SAFETY: each arm reads what the caller promised.
    let mut text = unsafe {
        match form {
            _ if at == 0 => Vec::new(),
            ASCII => CStr::from_ptr(at as *const _).to_bytes().to_vec(),
            WIDE => {
                let codes = (0..).map(|index| (at as *const u32).add(index).read());
                let codes = codes.take_while(|&code| code != 0);
                codes.map(|code| char::from_u32(code).unwrap_or('?')).collect::<String>().into()
            }
            nvtx::MESSAGE_TYPE_REGISTERED => (*(at as *const Vec<u8>)).clone(),
            EVENT => {
                let event = NvtxEvent::read(at as *const u8);
                text(event.message_type.min(EVENT - 1), event.message)
            }
            _ => Vec::new(),
        }
    };
    text.truncate(MAX_NAME_BYTES);
    text
}

fn key(domain: Handle) -> usize {
    domain.map_or(0, |name| std::ptr::from_ref(name) as usize)
}

fn name_of(domain: Handle) -> &'static [u8] {
    domain.map_or(&[], Vec::as_slice)
}

/// Equal texts get one handle, so that a program may register them again and again.
struct Registry(ForkSafeLock, UnsafeCell<BTreeMap<&'static [u8], &'static Vec<u8>>>);
// SAFETY: the map is used only under the lock.
unsafe impl Sync for Registry {}
static REGISTRY: Registry = Registry(ForkSafeLock::new(), UnsafeCell::new(BTreeMap::new()));

pub fn free_locks_after_fork() {
    if REGISTRY.0.free_after_fork() {
        // SAFETY: the child has one thread. The map may be half changed, so it is not dropped.
        unsafe { REGISTRY.1.get().write(BTreeMap::new()) };
    }
}

unsafe extern "C" fn register<const FORM: u32>(at: usize) -> Handle {
    // SAFETY: NVTX's caller gives a text of this form.
    let text = unsafe { text(FORM, at) };
    REGISTRY.0.hold(|| {
        // SAFETY: the lock is held.
        let known = unsafe { &mut *REGISTRY.1.get() };
        let handle = known.get(&text[..]).copied().unwrap_or_else(|| checkers::keep(text));
        Some(*known.entry(handle).or_insert(handle))
    })
}

unsafe extern "C" fn register_in<const FORM: u32>(_domain: Handle, at: usize) -> Handle {
    // SAFETY: the argument is passed on.
    unsafe { register::<FORM>(at) }
}

unsafe extern "C" fn mark_in<const FORM: u32>(domain: Handle, at: usize) {
    thread::with_current(|thread| {
        if thread.is_recording() {
            // SAFETY: NVTX's caller gives a text of this form.
            let name = &unsafe { text(FORM, at) };
            thread.writer().write(&Mark { domain: name_of(domain), name });
        }
    });
}

/// The range's id, or 0 if it is not recorded.
unsafe fn begin(
    thread: &thread::Thread,
    pushed: bool,
    domain: Handle,
    form: u32,
    at: usize,
) -> u64 {
    if !thread.is_recording() {
        return 0;
    }
    // SAFETY: NVTX's caller gives a text of this form.
    let (id, name) = (ids::next_id(), &unsafe { text(form, at) });
    thread.writer().write(&RangeBegin { id, pushed, domain: name_of(domain), name });
    id
}

unsafe extern "C" fn start_in<const FORM: u32>(domain: Handle, at: usize) -> u64 {
    let mut id = 0;
    // SAFETY: the arguments are passed on.
    thread::with_current(|thread| id = unsafe { begin(thread, false, domain, FORM, at) });
    id
}

extern "C" fn end(id: u64) {
    if id != 0 {
        thread::with_current(|thread| thread.writer().write(&RangeEnd { id }));
    }
}

extern "C" fn end_in(_domain: Handle, id: u64) {
    end(id);
}

unsafe extern "C" fn push_in<const FORM: u32>(domain: Handle, at: usize) -> c_int {
    thread::with_current(|thread| {
        let mut pushed = thread.pushed.borrow_mut();
        if pushed.ranges.len() == MAX_DEPTH {
            pushed.too_deep += 1;
        } else {
            // SAFETY: the arguments are passed on.
            pushed.ranges.push((key(domain), unsafe { begin(thread, true, domain, FORM, at) }));
        }
    });
    NO_PUSH_POP_TRACKING
}

extern "C" fn pop_in(domain: Handle) -> c_int {
    thread::with_current(|thread| {
        let Pushed { ranges, too_deep } = &mut *thread.pushed.borrow_mut();
        if *too_deep != 0 {
            *too_deep -= 1;
        } else if let Some(top) = ranges.iter().rposition(|range| range.0 == key(domain))
            && let (_, id @ 1..) = ranges.remove(top)
        {
            thread.writer().write(&RangeEnd { id });
        }
    });
    NO_PUSH_POP_TRACKING
}

extern "C" fn pop() -> c_int {
    pop_in(None)
}

macro_rules! in_default_domain {
    ($($name:ident = $general:ident -> $result:ty;)*) => {$(
        unsafe extern "C" fn $name<const FORM: u32>(at: usize) -> $result {
            // SAFETY: the argument is passed on.
            unsafe { $general::<FORM>(None, at) }
        }
    )*};
}
in_default_domain! {
    mark = mark_in -> ();
    start = start_in -> u64;
    push = push_in -> c_int;
}

/// `NvtxExportTableCallbacks`.
#[repr(C)]
pub struct Callbacks {
    size: usize,
    get_table: unsafe extern "C" fn(module: u32, *mut *const *mut *const (), *mut u32) -> c_int,
}

/// Each module of the program that holds NVTX calls this once. 0 makes it do without.
///
/// # Safety
/// `export_table` must be NVTX's `NvtxGetExportTableFunc_t`.
#[cfg_attr(injected, unsafe(no_mangle))]
pub unsafe extern "C" fn InitializeInjectionNvtx2(
    export_table: unsafe extern "C" fn(u32) -> Option<&'static Callbacks>,
) -> c_int {
    // By `NvtxCallbackIdCore` and `NvtxCallbackIdCore2`.
    let core: &[(u32, *const ())] = &[
        (1, mark::<EVENT> as _),
        (2, mark::<ASCII> as _),
        (3, mark::<WIDE> as _),
        (4, start::<EVENT> as _),
        (5, start::<ASCII> as _),
        (6, start::<WIDE> as _),
        (7, end as _),
        (8, push::<EVENT> as _),
        (9, push::<ASCII> as _),
        (10, push::<WIDE> as _),
        (11, pop as _),
    ];
    let with_domains: &[(u32, *const ())] = &[
        (1, mark_in::<EVENT> as _),
        (2, start_in::<EVENT> as _),
        (3, end_in as _),
        (4, push_in::<EVENT> as _),
        (5, pop_in as _),
        (10, register_in::<ASCII> as _),
        (11, register_in::<WIDE> as _),
        (12, register::<ASCII> as _),
        (13, register::<WIDE> as _),
    ];
    // SAFETY: NVTX answers with its table of that id, or with null.
    let Some(callbacks) = (unsafe { export_table(nvtx::ETID_CALLBACKS) }) else { return 0 };
    for (module, hooks) in [(nvtx::CB_MODULE_CORE, core), (nvtx::CB_MODULE_CORE2, with_domains)] {
        let (mut slots, mut count) = (std::ptr::null(), 0);
        // SAFETY: on success there are `count` entries, each null or the place of a function.
        unsafe {
            if (callbacks.get_table)(module, &mut slots, &mut count) == 0 {
                continue;
            }
            for &(id, hook) in hooks.iter().filter(|hook| hook.0 < count) {
                slots.add(id as usize).read().as_mut().into_iter().for_each(|slot| *slot = hook);
            }
        }
    }
    1
}
