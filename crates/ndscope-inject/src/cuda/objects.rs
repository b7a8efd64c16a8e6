//! The memory, streams and events that the program holds, from the driver's calls.

use crate::thread::Thread;
use crate::{ids, linux, sites};
use ndscope_format::cuda::functions::{Effect, Resource, Size};
use ndscope_format::cuda::records::{Refused, Request};
use ndscope_format::records::{Created, Memory, Released};
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// CUPTI's copy of a call's parameters.
#[derive(Clone, Copy)]
pub struct Parameters(usize);

impl Parameters {
    /// # Safety
    /// What the call's [`Effect`] says about them must hold at `address`.
    pub unsafe fn at(address: usize) -> Self {
        Self(address)
    }

    fn read<T: Copy>(self, offset: usize) -> T {
        // SAFETY: callers read what the effect names, and follow pointers that the driver accepted.
        unsafe { ((self.0 + offset) as *const T).read_unaligned() }
    }

    fn word(self, index: usize) -> usize {
        self.read(8 * index)
    }

    fn pointee(self, index: usize) -> Self {
        Self(self.word(index))
    }
}

#[derive(Default)]
pub struct Objects(Mutex<Held>);

#[derive(Default)]
struct Held {
    by_handle: BTreeMap<(Resource, usize), Object>,
    /// The id of the physical memory that is mapped at each address.
    mappings: BTreeMap<usize, u64>,
    /// For mapped physical memory: its mappings, plus one while the program has its handle.
    references: BTreeMap<u64, usize>,
}

#[derive(Clone, Copy)]
struct Object {
    id: u64,
    context: usize,
}

/// An object whose destruction has begun.
pub struct Taken((Resource, usize), Object);

impl Objects {
    fn lock(&self) -> MutexGuard<'_, Held> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline(never)]
    pub fn create(
        &self,
        thread: &Thread,
        it: Resource,
        size: Size,
        context: usize,
        with: Parameters,
    ) {
        let (handle, id) = (with.pointee(0).word(0), ids::next_id());
        // An allocation of no bytes gives NULL.
        if handle == 0 {
            return;
        }
        let site = sites::here(thread);
        if let Some(bytes) = bytes(size, with) {
            let on_device = it != Resource::HostMemory;
            thread.append(&Memory { id, bytes, parent: 0, pixel_bytes: 0, address: 0, on_device });
        }
        let context = if it == Resource::PhysicalMemory { 0 } else { context };
        let mut held = self.lock();
        // It went in a way that no call shows, as a graph's memory does.
        if let Some(earlier) = held.by_handle.insert((it, handle), Object { id, context }) {
            held.release(thread, earlier.id);
        }
        thread.writer().write(&Created { id, kind: it.kind(), site });
    }

    pub fn take(&self, resource: Resource, with: Parameters) -> Option<Taken> {
        // Each of the two functions that free memory also accepts some of the other's.
        let other = match resource {
            Resource::DeviceMemory => Resource::HostMemory,
            Resource::HostMemory => Resource::DeviceMemory,
            same => same,
        };
        let mut held = self.lock();
        let keys = [resource, other].map(|it| (it, with.word(0)));
        keys.into_iter().find_map(|key| Some(Taken(key, held.by_handle.remove(&key)?)))
    }

    pub fn settle(&self, thread: &Thread, Taken(key, object): Taken, is_destroyed: bool) {
        let mut held = self.lock();
        if is_destroyed {
            held.release(thread, object.id);
        } else {
            held.by_handle.insert(key, object);
        }
    }

    pub fn map(&self, with: Parameters) {
        let mut held = self.lock();
        let memory = held.by_handle.get(&(Resource::PhysicalMemory, with.word(3)));
        if let Some(&Object { id, .. }) = memory {
            held.mappings.insert(with.word(0), id);
            *held.references.entry(id).or_insert(1) += 1;
        }
    }

    pub fn unmap(&self, thread: &Thread, with: Parameters) {
        let (mut held, start) = (self.lock(), with.word(0));
        let range = start..start.saturating_add(with.word(1));
        while let Some((&address, &id)) = held.mappings.range(range.clone()).next() {
            held.mappings.remove(&address);
            held.release(thread, id);
        }
    }

    /// A context takes all that is its own with it, as in `cudaDeviceReset`.
    pub fn context_ends(&self, thread: &Thread, context: usize) {
        self.lock().by_handle.retain(|_, object| {
            if object.context == context {
                thread.writer().write(&Released { id: object.id });
            }
            object.context != context
        });
    }
}

impl Held {
    fn release(&mut self, thread: &Thread, id: u64) {
        match self.references.remove(&id) {
            Some(references @ 2..) => _ = self.references.insert(id, references - 1),
            _ => thread.writer().write(&Released { id }),
        }
    }
}

/// `None` if the object has no size, or an array's format is not a plain one.
fn bytes(size: Size, with: Parameters) -> Option<u64> {
    let array = |extents: usize, level: u32| {
        let descriptor = with.pointee(1);
        let [format, channels]: [u32; 2] = descriptor.read(8 * extents);
        // By `CUarray_format`.
        let channel_bytes = match format {
            0x01 | 0x08 => 1,
            0x02 | 0x09 | 0x10 => 2,
            0x03 | 0x0a | 0x20 => 4,
            _ => return None,
        };
        let extents = (0..extents).map(|axis| (descriptor.word(axis) as u64 >> level).max(1));
        Some(extents.fold(channel_bytes * u64::from(channels), u64::saturating_mul))
    };
    match size {
        Size::Nothing => None,
        Size::Bytes => Some(with.word(1) as u64),
        Size::Pitched => Some(with.pointee(1).word(0).saturating_mul(with.word(3)) as u64),
        Size::Array(extents) => array(extents, 0),
        Size::Mipmaps => (0..with.read::<u32>(16).clamp(1, 32)).map(|level| array(3, level)).sum(),
    }
}

/// What a call that failed had asked for.
#[cold]
pub fn refused(effect: Effect, with: Parameters) -> Option<Refused> {
    let shape = |sizes: [u32; 7]| (Request::Launch, sizes.map(u64::from).into());
    let (request, numbers) = match effect {
        Effect::Create(_, Size::Bytes) => (Request::Allocation, vec![with.word(1) as u64]),
        Effect::Launch => shape(with.read(8)),
        Effect::LaunchConfigured if linux::is_readable(with.word(0), size_of::<[u32; 7]>()) => {
            shape(with.pointee(0).read(0))
        }
        _ => return None,
    };
    Some(Refused { request, numbers })
}
