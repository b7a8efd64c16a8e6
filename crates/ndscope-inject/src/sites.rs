//! Where in the program a call was made.
//!
//! Unwinding takes microseconds, too long for every event. So each thread remembers where on its
//! stack a site's return addresses stood, and only checks that they stand there again.

use crate::linux::{self, Frame};
use crate::modules::{self, Loaded, ModuleMap};
use crate::thread::Thread;
use ndscope_format::records::Site;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

/// CUPTI, the driver and the runtime take about ten of these.
const MAX_FRAMES: usize = 32;
/// Further sites of a process are recorded as unknown.
const MAX_SITES: usize = 1 << 15;
const MAX_REMEMBERED: usize = 512;
/// Without `--stacks`, a thread's first calls of each function or kernel get their site, then one
/// in 7, and from the 64th on one in 61. Few loops keep step with a prime number.
const FIRST_SAMPLED: u8 = 8;
const EARLY_PERIOD: u8 = 7;
const LAST_EARLY: u8 = 63;
const LATE_PERIOD: u8 = 61;
const SAMPLE_COUNTER_BITS: u32 = 10;

static THIS_LIBRARY: LazyLock<Range<usize>> =
    LazyLock::new(|| Loaded::this_library().map(|library| library.addresses).unwrap_or_default());

/// The sites of a process.
#[derive(Default)]
pub struct Sites {
    ids: BTreeMap<Vec<u64>, u64>,
    modules: ModuleMap,
}

/// The sites that one thread has seen, by its stack pointer.
#[derive(Default)]
pub struct RecentSites {
    by_stack_pointer: BTreeMap<usize, Vec<(u64, Vec<Frame>)>>,
    count: usize,
}

/// How many enqueues and waits one thread has made, by a hash of their function and kernel.
pub struct CallCounts([Cell<u8>; 1 << SAMPLE_COUNTER_BITS]);

impl Default for CallCounts {
    fn default() -> Self {
        Self([const { Cell::new(0) }; _])
    }
}

/// The site of an enqueue or a wait, if it is to be recorded. `kernel` tells kernels apart.
#[inline(always)]
pub fn sampled(thread: &Thread, function: usize, kernel: usize) -> Option<u64> {
    let hash = (kernel ^ function).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let counter = &thread.call_counts.0[hash >> (usize::BITS - SAMPLE_COUNTER_BITS)];
    let count = counter.get();
    counter.set(if count + 1 == LAST_EARLY + LATE_PERIOD { LAST_EARLY } else { count + 1 });
    let is_due =
        count <= LAST_EARLY && (count < FIRST_SAMPLED || count.is_multiple_of(EARLY_PERIOD));
    (is_due || thread.process.wishes.stacks).then(|| here(thread))
}

/// The id of the present site, or 0 if it is unknown.
#[inline(never)]
pub fn here(thread: &Thread) -> u64 {
    let marker = 0_u8;
    let stack_pointer = std::hint::black_box(&raw const marker) as usize;
    let mut recent = thread.recent_sites.borrow_mut();
    let candidates = recent.by_stack_pointer.get(&stack_pointer).into_iter().flatten();
    for (id, frames) in candidates {
        if frames.iter().all(stands_on_stack) {
            return *id;
        }
    }

    let mut frames = linux::backtrace(MAX_FRAMES);
    frames.retain(|frame| frame.stack_pointer > stack_pointer);
    let id = identify(thread, program_frames(&frames).map(|address| address as u64).collect());
    // Signal frames, and processors with a link register, keep return addresses elsewhere.
    let readable = |frame: &Frame| linux::is_readable(frame.stack_pointer - 8, 8);
    if cfg!(target_arch = "x86_64")
        && !frames.is_empty()
        && frames.iter().all(|frame| readable(frame) && stands_on_stack(frame))
    {
        if recent.count == MAX_REMEMBERED {
            *recent = RecentSites::default();
        }
        recent.count += 1;
        recent.by_stack_pointer.entry(stack_pointer).or_default().push((id, frames));
    }
    id
}

fn stands_on_stack(frame: &Frame) -> bool {
    // SAFETY: the slot was readable when the stack pointer and all inner frames were as they are
    // now, so it is part of this thread's live stack.
    unsafe { (frame.stack_pointer as *const usize).sub(1).read_volatile() == frame.return_address }
}

/// The return addresses outside this library.
pub fn program_frames(frames: &[Frame]) -> impl Iterator<Item = usize> {
    frames.iter().map(|frame| frame.return_address).filter(|at| !THIS_LIBRARY.contains(at))
}

/// The module that called into this library.
pub fn caller() -> Option<Loaded> {
    Loaded::at(program_frames(&linux::backtrace(MAX_FRAMES)).next()?)
}

fn identify(thread: &Thread, frames: Vec<u64>) -> u64 {
    record_modules(thread);
    let Ok(mut sites) = thread.process.sites.lock() else { return 0 };
    if let Some(&id) = sites.ids.get(&frames) {
        return id;
    }
    if sites.ids.len() == MAX_SITES {
        return 0;
    }
    let id = sites.ids.len() as u64 + 1;
    thread.append(&Site { id, frames: frames.clone() });
    sites.ids.insert(frames, id);
    id
}

pub fn record_modules(thread: &Thread) {
    let sites = &thread.process.sites;
    // The dynamic linker's lock is never taken under ours.
    let known_loads = sites.lock().map(|sites| sites.modules.loads()).ok();
    if let Some(change) = known_loads.and_then(modules::changed_since)
        && let Ok(mut sites) = sites.lock()
    {
        linux::uncancelled(|| sites.modules.update(&mut thread.writer(), change));
    }
}
