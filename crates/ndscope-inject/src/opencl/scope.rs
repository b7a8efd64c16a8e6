//! Which commands the program can know to have finished, once it has waited for one.
//!
//! Asking the driver about every pending command at every wait would cost a program with a long
//! backlog more than its own work.

use super::objects::{self, OUT_OF_ORDER, Object};
use ndscope_format::opencl::Operation;
use ndscope_format::records::ObjectKind;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// An id after every command's.
const ALL: u64 = u64::MAX;

/// Commands by their ids, which grow in the order of enqueueing.
#[derive(Clone, Copy)]
pub struct Scope {
    /// Of this queue, the commands from `first` to `last`.
    pub queue: u64,
    pub first: u64,
    pub last: u64,
    /// Of every queue, the commands up to this one.
    pub everywhere: u64,
}

/// What an event's command, or a queue's next one, waits for.
#[derive(Default)]
pub struct Order {
    /// For an event: the id of its queue.
    queue: AtomicU64,
    /// The last command, on any queue, that it may depend on. The order of an in-order queue
    /// needs no mention.
    behind: AtomicU64,
    /// For a queue: the last command of another queue that one of its own may depend on.
    foreign: AtomicU64,
}

impl Order {
    #[inline]
    pub fn clear(&self) {
        for word in [&self.queue, &self.behind, &self.foreign] {
            word.store(0, Relaxed);
        }
    }
}

impl Scope {
    pub const EVERYTHING: Self = Self::up_to(ALL);

    pub const fn up_to(everywhere: u64) -> Self {
        Self { queue: 0, first: 0, last: 0, everywhere }
    }

    pub fn of_queue(address: usize) -> Self {
        objects::find(address, ObjectKind::Queue).map_or(Self::EVERYTHING, |queue| Self {
            queue: queue.id(),
            first: 0,
            last: ALL,
            everywhere: queue.order.foreign.load(Relaxed),
        })
    }

    #[inline]
    pub fn of_event(address: usize) -> Self {
        held_event(address).map_or(Self::EVERYTHING, |event| Self {
            queue: event.order.queue.load(Relaxed),
            first: if event.has(OUT_OF_ORDER) { event.id() } else { 0 },
            last: event.id(),
            everywhere: event.order.behind.load(Relaxed),
        })
    }

    /// The scope of the new command `id`, which is also noted in its queue.
    #[inline]
    pub fn of_new_command(
        id: u64,
        operation: Operation,
        queue: Option<&Object>,
        wait_list: impl Iterator<Item = usize>,
    ) -> Self {
        let Some(queue) = queue else { return Self::up_to(id) };
        // Semaphores link queues with no wait list.
        let mut foreign = if operation == Operation::Other { id } else { 0 };
        let mut own = 0;
        for event in wait_list.map(held_event) {
            match event {
                Some(event) if event.order.queue.load(Relaxed) == queue.id() => {
                    own = event.id().max(own);
                }
                event => foreign = event.map_or(id, Object::id).max(foreign),
            }
        }
        let order = &queue.order;
        if foreign != 0 {
            order.foreign.fetch_max(foreign, Relaxed);
        }
        let (first, everywhere) = if queue.has(OUT_OF_ORDER) {
            if operation == Operation::Barrier {
                order.behind.fetch_max(id, Relaxed);
            }
            let own = if operation == Operation::Marker { id } else { own };
            (id, own.max(foreign).max(order.behind.load(Relaxed)))
        } else {
            (0, order.foreign.load(Relaxed))
        };
        Self { queue: queue.id(), first, last: id, everywhere }
    }

    /// Lets [`of_event`](Self::of_event) find this scope again.
    #[inline]
    pub fn note_in(self, event: &Object) {
        event.order.queue.store(self.queue, Relaxed);
        event.order.behind.store(self.everywhere, Relaxed);
        event.set(OUT_OF_ORDER, self.first != 0);
    }
}

#[inline]
fn held_event(address: usize) -> Option<&'static Object> {
    objects::find(address, ObjectKind::Event).filter(|event| event.is_held())
}
