//! Gives each object an id that is never reused, although its address will be.
//!
//! Look-ups take no lock. An entry is never removed, only taken over by the next object at its
//! address, so the table grows with the addresses in use and not with the objects created.

use super::scope::Order;
use crate::checkers;
use crate::ids::next_id;
use crate::process::ForkSafeLock;
use ndscope_format::opencl::arguments::Handle;
use ndscope_format::records::ObjectKind;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU8, AtomicU32, AtomicU64, AtomicUsize};

/// A queue, or one of its events, that is profiled although the program did not ask.
pub const HIDE_PROFILING: u8 = 1;
pub const OUT_OF_ORDER: u8 = 2;
/// An event from outside `--delay` and `--duration`, which the trace does not mention.
pub const UNRECORDED: u8 = 4;

/// In [`Object::references`]: ndscope still needs the event, and shares the program's reference.
const WATCHED: u32 = 1 << 31;

#[derive(Default)]
pub struct Object {
    id: AtomicU64,
    /// The references that the program holds.
    references: AtomicU32,
    /// The process generation whose file describes this object.
    described_in: AtomicU32,
    kind: AtomicU8,
    flags: AtomicU8,
    /// For a kernel: the launches of all kernels of its name.
    pub launches: Link<AtomicU64>,
    /// For a queue whose property list was changed: the list that the program gave.
    pub properties: Link<Vec<usize>>,
    pub order: Order,
}

pub enum Remaining {
    /// The program had no reference that ndscope knew of.
    Unknown,
    Some,
    None,
    /// The program's last reference is now ndscope's, and must not reach the driver yet.
    TakenOver,
}

impl Object {
    #[inline(always)]
    pub fn id(&self) -> u64 {
        self.id.load(Relaxed)
    }

    #[inline(always)]
    pub fn is(&self, kind: ObjectKind) -> bool {
        self.kind.load(Relaxed) == kind as u8
    }

    pub fn is_held(&self) -> bool {
        self.references.load(Relaxed) != 0
    }

    #[inline]
    pub fn has(&self, flag: u8) -> bool {
        self.flags.load(Relaxed) & flag != 0
    }

    #[inline]
    pub fn set(&self, flag: u8, on: bool) {
        let others = self.flags.load(Relaxed) & !flag;
        self.flags.store(if on { others | flag } else { others }, Relaxed);
    }

    #[inline]
    pub fn is_described_in(&self, generation: u32) -> bool {
        self.described_in.load(Acquire) == generation
    }

    pub fn mark_described(&self, generation: u32) {
        self.described_in.store(generation, Release);
    }

    /// True if this is the program's only reference.
    pub fn retain(&self) -> bool {
        self.references.fetch_add(1, AcqRel) & !WATCHED == 0
    }

    /// Gives the program back a reference that ndscope [took over](Remaining::TakenOver).
    pub fn hand_back(&self) -> bool {
        self.references.load(Relaxed) == WATCHED
            && self.references.compare_exchange(WATCHED, WATCHED | 1, AcqRel, Acquire).is_ok()
    }

    pub fn release(&self) -> Remaining {
        let one_less = |count: u32| (count & !WATCHED != 0).then(|| count - 1);
        match self.references.fetch_update(AcqRel, Acquire, one_less).map(|count| count - 1) {
            Err(_) => Remaining::Unknown,
            Ok(0) => Remaining::None,
            Ok(WATCHED) => Remaining::TakenOver,
            Ok(_) => Remaining::Some,
        }
    }

    /// For a new event that no other thread knows yet.
    pub fn start_watching(&self) {
        self.references.store(1 | WATCHED, Relaxed);
    }

    /// True if ndscope took over the last reference, and must now release it.
    pub fn stop_watching(&self) -> bool {
        self.references.fetch_and(!WATCHED, AcqRel) == WATCHED
    }
}

/// A replaceable reference to something that is never freed.
pub struct Link<T>(AtomicPtr<T>);

impl<T> Default for Link<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Link<T> {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(std::ptr::null_mut()))
    }

    #[inline(always)]
    pub fn get(&self) -> Option<&'static T> {
        // SAFETY: `set` stores only null and `'static` references.
        unsafe { self.0.load(Acquire).as_ref() }
    }

    #[inline]
    pub fn set(&self, value: Option<&'static T>) {
        let pointer = value.map_or(std::ptr::null(), std::ptr::from_ref);
        self.0.store(pointer.cast_mut(), Release);
    }
}

#[derive(Default)]
struct Entry {
    address: AtomicUsize,
    object: Link<Object>,
}

/// Open addressing, at most half full. An outgrown table is leaked, since readers may be in it.
static TABLE: Link<Vec<Entry>> = Link::new();
static ENTRIES: AtomicUsize = AtomicUsize::new(0);
static INSERTING: ForkSafeLock = ForkSafeLock::new();

pub fn free_locks_after_fork() {
    INSERTING.free_after_fork();
}

/// The entry for `address`, or the empty one where it belongs, and whether it was there.
#[inline(always)]
fn probe(table: &[Entry], address: usize) -> (&Entry, bool) {
    let mut index = address.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
    loop {
        let entry = &table[index & (table.len() - 1)];
        match entry.address.load(Acquire) {
            0 => return (entry, false),
            found if found == address => return (entry, true),
            _ => index += 1,
        }
    }
}

/// The latest object at `address`, of any kind, released or not.
#[inline(always)]
pub fn at(address: usize) -> Option<&'static Object> {
    let (entry, found) = probe(TABLE.get()?, address);
    if found { entry.object.get() } else { None }
}

#[inline(always)]
pub fn find(address: usize, kind: ObjectKind) -> Option<&'static Object> {
    at(address).filter(|object| object.is(kind))
}

/// Enters a new object, of which the program holds `references`. `address` must not be null.
pub fn register(address: usize, kind: ObjectKind, id: u64, references: u32) -> &'static Object {
    let object = at(address).unwrap_or_else(|| INSERTING.hold(|| insert(address)));
    object.id.store(id, Relaxed);
    object.references.store(references, Relaxed);
    object.described_in.store(0, Relaxed);
    object.flags.store(0, Relaxed);
    object.launches.set(None);
    object.properties.set(None);
    object.order.clear();
    object.kind.store(kind as u8, Release);
    object
}

/// Finds an object, or enters one that no recorded call created.
#[inline]
pub fn find_or_adopt(address: usize, kind: ObjectKind) -> &'static Object {
    find(address, kind).unwrap_or_else(|| register(address, kind, next_id(), 0))
}

/// The [code](Handle::code) by which the trace names an argument, which may be invalid.
#[inline(always)]
pub fn code(address: usize, kind: ObjectKind) -> u64 {
    match at(address) {
        Some(object) if object.is(kind) => Handle::Id(object.id()).code(),
        other => unusual_handle(address, kind, other).code(),
    }
}

#[cold]
#[inline(never)]
fn unusual_handle(address: usize, kind: ObjectKind, other_kind: Option<&Object>) -> Handle {
    match other_kind.filter(|object| object.is_held()) {
        _ if address == 0 => Handle::Null,
        Some(object) => Handle::Id(object.id()),
        // Programs get these from queries too, and never create them.
        None if other_kind.is_none()
            && matches!(kind, ObjectKind::Platform | ObjectKind::Device) =>
        {
            Handle::Id(find_or_adopt(address, kind).id())
        }
        None => Handle::Unknown(address as u64),
    }
}

#[cold]
fn insert(address: usize) -> &'static Object {
    let put = |table: &[Entry], address, object| {
        let (entry, _) = probe(table, address);
        entry.object.set(object);
        entry.address.store(address, Release);
    };
    if let Some(raced) = at(address) {
        return raced;
    }
    let mut table = TABLE.get().map_or(&[][..], Vec::as_slice);
    if (ENTRIES.fetch_add(1, Relaxed) + 1) * 2 > table.len() {
        let larger: Vec<Entry> =
            (0..(2 * table.len()).max(256)).map(|_| Entry::default()).collect();
        for entry in table.iter().filter(|entry| entry.object.get().is_some()) {
            put(&larger, entry.address.load(Relaxed), entry.object.get());
        }
        let larger = checkers::keep(larger);
        TABLE.set(Some(larger));
        table = larger;
    }
    let object: &Object = Box::leak(Box::default());
    put(table, address, Some(object));
    object
}

#[cfg(test)]
mod tests {
    use super::*;

    fn handle(address: usize, kind: ObjectKind) -> Handle {
        Handle::from_code(code(address, kind))
    }

    #[test]
    fn ids_survive_growth_and_change_when_an_address_is_reused() {
        let addresses = (1..5000).map(|index| 0x7000_0000 + index * 48);
        let enter = |address| register(address, ObjectKind::Mem, next_id(), 1).id();
        let ids: Vec<u64> = addresses.clone().map(enter).collect();
        for (address, id) in addresses.zip(ids) {
            assert_eq!(handle(address, ObjectKind::Mem), Handle::Id(id));
            assert_ne!(enter(address), id);
        }
        assert_eq!(handle(0, ObjectKind::Mem), Handle::Null);
        assert_eq!(handle(8, ObjectKind::Mem), Handle::Unknown(8));
    }

    #[test]
    fn exactly_one_side_releases_a_watched_event() {
        let event = Object::default();
        event.start_watching();
        assert!(matches!(event.release(), Remaining::TakenOver));
        assert!(event.stop_watching());

        event.start_watching();
        assert!(!event.stop_watching());
        assert!(matches!(event.release(), Remaining::None));
        assert!(matches!(event.release(), Remaining::Unknown));
    }
}
