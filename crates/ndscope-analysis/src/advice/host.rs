//! What each thread did between one enqueue and the next, kept until the command is reported.

use crate::add;
use ndscope_model::{Call, CallKind, Command, Object, ObjectKind, SiteId};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;

/// A call may enqueue nothing, as while a graph is captured, so the oldest are forgotten.
const MAX_WAITING: usize = 1 << 16;

/// What led up to a command, on the thread that enqueued it.
#[derive(Clone, Copy, Default)]
pub struct Lead {
    /// The time in the call that enqueued it.
    pub call_ns: u64,
    /// The time in the program's own code, since the thread last enqueued.
    pub own_ns: u64,
    /// The time in calls that wait, and in those that allocate or free, since then.
    pub wait_ns: u64,
    pub memory_ns: u64,
    /// The last that is known of a wait on this thread.
    pub wait_site: SiteId,
    /// What the process has allocated since it last enqueued, and whether it has freed any.
    pub allocated: Allocated,
    pub follows_free: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Allocated {
    /// That of the latest, even if it came earlier.
    pub site: SiteId,
    pub bytes: u64,
}

#[derive(Default)]
struct Thread {
    last_end_ns: u64,
    next: Lead,
    /// By the starts of their calls; `None` once taken.
    waiting: VecDeque<(u64, Option<Lead>)>,
}

#[derive(Default)]
pub struct Threads {
    /// Calls come in runs from one thread, so that thread is kept at hand.
    current: (u32, Thread),
    others: FxHashMap<u32, Thread>,
    memory: Memory,
}

#[derive(Default)]
struct Memory {
    live: FxHashSet<u64>,
    allocated: Allocated,
    was_freed: bool,
}

impl Threads {
    #[inline(always)]
    pub fn call(&mut self, call: &Call<'_>) {
        if self.current.0 != call.thread {
            self.switch_to(call.thread);
        }
        let thread = &mut self.current.1;
        // Before its first call, a thread was not in the API.
        let last_end_ns = std::mem::replace(&mut thread.last_end_ns, call.end_ns);
        add(&mut thread.next.own_ns, call.start_ns.saturating_sub(last_end_ns));
        if call.kind != CallKind::Other {
            thread.note(call, &mut self.memory);
        }
    }

    pub fn created(&mut self, object: &Object) {
        if matches!(object.kind, ObjectKind::Mem | ObjectKind::Svm) && object.parent.is_none() {
            self.memory.live.insert(object.id);
            self.memory.allocated.site = object.site;
            add(&mut self.memory.allocated.bytes, object.bytes.unwrap_or(0));
        }
    }

    pub fn released(&mut self, id: u64) {
        self.memory.was_freed |= self.memory.live.remove(&id);
    }

    fn switch_to(&mut self, id: u32) {
        let next = (id, self.others.remove(&id).unwrap_or_default());
        let (last_id, last) = std::mem::replace(&mut self.current, next);
        self.others.insert(last_id, last);
    }

    /// `None` if its call was not recorded, and for all but the first command of a call.
    pub fn take_lead(&mut self, command: &Command) -> Option<Lead> {
        let waiting = match &mut self.current {
            (id, thread) if *id == command.thread => &mut thread.waiting,
            _ => &mut self.others.get_mut(&command.thread)?.waiting,
        };
        let index = match waiting.front()?.0 == command.enqueued_ns {
            true => 0,
            false => waiting.binary_search_by_key(&command.enqueued_ns, |entry| entry.0).ok()?,
        };
        let lead = waiting[index].1.take();
        while waiting.front().is_some_and(|entry| entry.1.is_none()) {
            waiting.pop_front();
        }
        lead
    }
}

impl Thread {
    fn note(&mut self, call: &Call<'_>, memory: &mut Memory) {
        let call_ns = call.end_ns - call.start_ns;
        match call.kind {
            CallKind::Wait => {
                add(&mut self.next.wait_ns, call_ns);
                if call.site.is_known() {
                    self.next.wait_site = call.site;
                }
            }
            CallKind::Memory => add(&mut self.next.memory_ns, call_ns),
            CallKind::Launch | CallKind::Transfer if !call.failed => {
                let (allocated, follows_free) = (memory.allocated, memory.was_freed);
                let lead = Lead { call_ns, allocated, follows_free, ..self.next };
                (memory.allocated.bytes, memory.was_freed) = (0, false);
                self.next = Lead { wait_site: lead.wait_site, ..Lead::default() };
                if self.waiting.len() == MAX_WAITING {
                    self.waiting.pop_front();
                }
                self.waiting.push_back((call.start_ns, Some(lead)));
            }
            _ => {}
        }
    }
}
