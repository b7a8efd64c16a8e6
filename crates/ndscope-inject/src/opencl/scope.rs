//! Which commands the program can know to have finished, once it has waited for one.
//!
//! Asking the driver about every pending command at every wait would cost a program with a long
//! backlog more than its own work.

use super::objects::{self, OUT_OF_ORDER, Object};
use crate::ids;
use ndscope_format::opencl::Operation;
use ndscope_format::records::ObjectKind;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// An id after every command's.
const ALL: u64 = u64::MAX;

/// Commands by their ids, which are taken as their calls begin.
#[derive(Clone, Copy)]
pub struct Scope {
    /// Of this queue, the commands from `first` to `last`.
    pub queue: u64,
    pub first: u64,
    pub last: u64,
    pub behind: Behind,
}

/// The commands that something may depend on, besides those before it in an in-order queue.
#[derive(Clone, Copy, Default)]
pub struct Behind {
    pub last: u64,
    /// One [bit](bit_of) for each of their queues.
    queues: u64,
}

/// Queues that share a bit only cost each other some questions.
fn bit_of(queue: u64) -> u64 {
    1 << (queue.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 58)
}

impl Behind {
    pub const fn all_up_to(last: u64) -> Self {
        Self { last, queues: u64::MAX }
    }

    pub fn and(self, other: Self) -> Self {
        Self { last: self.last.max(other.last), queues: self.queues | other.queues }
    }

    pub fn may_include(self, queue: u64) -> bool {
        self.queues & bit_of(queue) != 0
    }

    pub fn is_everything(self) -> bool {
        self.last == ALL
    }
}

/// The place of an event's command, or of a queue's next one, among the others.
#[derive(Default)]
pub struct Order {
    /// For an event: its queue, and the last id that was taken before its enqueue returned. The
    /// driver may have put another thread's command with a later id first.
    queue: AtomicU64,
    bound: AtomicU64,
    /// The two halves of a [`Behind`]. A queue's holds what its wait lists named on other queues.
    last: AtomicU64,
    queues: AtomicU64,
    /// For an out-of-order queue: the bound of its last barrier.
    barrier: AtomicU64,
}

impl Order {
    #[inline]
    pub fn clear(&self) {
        for word in [&self.queue, &self.bound, &self.last, &self.queues, &self.barrier] {
            word.store(0, Relaxed);
        }
    }

    #[inline]
    fn behind(&self) -> Behind {
        Behind { last: self.last.load(Relaxed), queues: self.queues.load(Relaxed) }
    }

    fn extend(&self, more: Behind) {
        self.queues.fetch_or(more.queues, Relaxed);
        self.last.fetch_max(more.last, Relaxed);
    }
}

/// Notes in `queue` the other queues' commands that one of its own waits for. Returns the bound of
/// its own commands in the list.
#[inline]
pub fn note_wait_list(queue: &Object, events: impl Iterator<Item = usize>) -> u64 {
    let mut own = 0;
    for event in events.map(held_event) {
        let Some(Object { order, .. }) = event else {
            queue.order.extend(Behind::all_up_to(ids::last_id()));
            continue;
        };
        let (its_queue, last) = (order.queue.load(Relaxed), order.bound.load(Relaxed));
        if its_queue == queue.id() {
            own = own.max(last);
        } else if last != 0 {
            queue.order.extend(order.behind().and(Behind { last, queues: bit_of(its_queue) }));
        }
    }
    own
}

impl Scope {
    pub const EVERYTHING: Self = Self::only(Behind::all_up_to(ALL));

    pub const fn only(behind: Behind) -> Self {
        Self { queue: 0, first: 0, last: 0, behind }
    }

    pub fn of_queue(address: usize) -> Self {
        objects::find(address, ObjectKind::Queue).map_or(Self::EVERYTHING, |queue| Self {
            queue: queue.id(),
            first: 0,
            last: ALL,
            behind: queue.order.behind(),
        })
    }

    #[inline]
    pub fn of_event(address: usize) -> Self {
        held_event(address).map_or(Self::EVERYTHING, |event| {
            let (order, id) = (&event.order, event.id());
            let (first, last) =
                if event.has(OUT_OF_ORDER) { (id, id) } else { (0, order.bound.load(Relaxed)) };
            Self { queue: order.queue.load(Relaxed), first, last, behind: order.behind() }
        })
    }

    /// The scope of the command `id`, whose enqueue has just returned. It is noted in the queue,
    /// and in the `event` if the program has one.
    #[inline]
    pub fn of_new_command(
        id: u64,
        operation: Operation,
        queue: Option<&Object>,
        wait_list: impl Iterator<Item = usize>,
        event: Option<&Object>,
    ) -> Self {
        let bound = ids::last_id();
        let scope = queue.map_or(Self::only(Behind::all_up_to(bound)), |queue| {
            let (order, own) = (&queue.order, note_wait_list(queue, wait_list));
            // Semaphores link queues with no wait list.
            if operation == Operation::Other {
                order.extend(Behind::all_up_to(bound));
            }
            if !queue.has(OUT_OF_ORDER) {
                return Self { queue: queue.id(), first: 0, last: bound, behind: order.behind() };
            }
            if operation == Operation::Barrier {
                order.barrier.fetch_max(bound, Relaxed);
            }
            let own = if operation == Operation::Marker { bound } else { own };
            let own =
                Behind { last: own.max(order.barrier.load(Relaxed)), queues: bit_of(queue.id()) };
            let behind = if own.last == 0 { order.behind() } else { order.behind().and(own) };
            Self { queue: queue.id(), first: id, last: id, behind }
        });
        if let Some(event @ Object { order, .. }) = event {
            order.queue.store(scope.queue, Relaxed);
            order.bound.store(bound, Relaxed);
            order.last.store(scope.behind.last, Relaxed);
            order.queues.store(scope.behind.queues, Relaxed);
            event.set(OUT_OF_ORDER, scope.first != 0);
        }
        scope
    }
}

#[inline]
fn held_event(address: usize) -> Option<&'static Object> {
    objects::find(address, ObjectKind::Event).filter(|event| event.is_held())
}
