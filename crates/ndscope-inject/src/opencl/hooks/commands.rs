//! Gives every command an event to time it by, and collects times wherever the program can learn
//! that a command has finished.

use crate::ids;
use crate::opencl::call::Call;
use crate::opencl::collecting::collect;
use crate::opencl::memory::Memory;
use crate::opencl::objects::{self, HIDE_PROFILING, OUT_OF_ORDER, Object, UNRECORDED};
use crate::opencl::scope::{self, Behind, Scope};
use crate::opencl::snapshots::{self, Timed};
use crate::opencl::{describe, watch};
use crate::sites;
use ndscope_format::opencl::{self, Kind, Operation, Role, constants as cl, number};
use ndscope_format::records::{Command, Created, ObjectKind, Timing};
use std::sync::atomic::Ordering::Relaxed;

/// In [`Scratch::note`](crate::opencl::call::Scratch::note): the command is not to be timed.
const UNTIMED: u64 = u64::MAX;

/// Where an enqueue function has the arguments that matter here.
pub struct Positions {
    operation: Operation,
    queue: Option<usize>,
    pub kernel: Option<usize>,
    blocking: Option<usize>,
    pub wait_list: Option<usize>,
    pub event: Option<usize>,
}

impl Positions {
    pub const fn of(number: usize) -> Self {
        let function = opencl::function(number).expect("a number from the table");
        let (mut blocking, mut wait_list, mut index) = (None, None, 0);
        while index < function.parameters.len() {
            match function.parameters[index].kind {
                Kind::Blocking => blocking = Some(index),
                Kind::WaitList => wait_list = Some(index),
                _ => {}
            }
            index += 1;
        }
        Self {
            operation: if let Role::Enqueue(it) = function.role { it } else { Operation::Other },
            queue: function.position("command_queue"),
            kernel: function.position("kernel"),
            blocking,
            wait_list,
            event: function.position("event"),
        }
    }

    #[inline]
    pub fn blocks(&self, call: &Call<'_>) -> bool {
        self.blocking.is_some_and(|blocking| call.arguments[blocking] as u32 != 0)
    }

    #[inline]
    fn wait_list(&self, call: &Call<'_>, memory: Memory) -> impl Iterator<Item = usize> + use<> {
        let events = self.wait_list.and_then(|list| {
            memory.words(call.arguments[list], call.arguments[list - 1] as u32 as usize)
        });
        events.into_iter().flatten()
    }
}

#[inline]
pub fn before(call: &mut Call<'_>, at: &Positions) {
    let process = call.driver.thread.process;
    let every = process.file.session.settings.time_every;
    let added = process.opencl.watch.added();
    call.scratch.command = ids::next_id();
    let wish = match call.driver.thread.takes_snapshots {
        true => snapshots::before_command(call, at),
        false => Timed::AsUsual,
    };
    let is_due = || every == 1 || at.kernel.is_none_or(|it| is_sampled(call.arguments[it], every));
    let timed = call.recorded && (wish == Timed::Yes || wish == Timed::AsUsual && is_due());
    call.scratch.note = if timed { added } else { UNTIMED };
    // While the call blocks, other threads may enqueue behind it.
    if at.blocks(call)
        && let Some(queue) =
            at.queue.and_then(|it| objects::find(call.arguments[it], ObjectKind::Queue))
    {
        scope::note_wait_list(queue, at.wait_list(call, Memory::CHECKED));
    }

    // `clEnqueueMarker` has no wait list, and must fail if it gets no event.
    let (Some(event), Some(wait_list)) = (at.event, at.wait_list) else { return };
    let (wanted_at, list) = (call.arguments[event], call.arguments[wait_list]);
    let list_bytes = 8 * (call.arguments[wait_list - 1] as u32 as usize);
    let overwrites_list = wanted_at != 0 && wanted_at.wrapping_sub(list) < list_bytes;
    if overwrites_list || wanted_at == 0 && timed {
        call.passed[event] = &raw mut call.scratch.output as usize;
        call.scratch.output_goes_to = wanted_at;
    }
}

/// Picks a kernel's first launch, and then one at a varying place in each run of `every`, so that
/// a program that cycles through a few sizes is not always caught at the same one.
fn is_sampled(kernel: usize, every: u64) -> bool {
    let counter =
        objects::find(kernel, ObjectKind::Kernel).and_then(|kernel| kernel.launches.get());
    counter.is_none_or(|counter| {
        let launch = counter.fetch_add(1, Relaxed);
        let scattered = (launch / every).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        launch % every == ((u128::from(scattered) * u128::from(every)) >> 64) as u64
    })
}

#[inline]
pub fn after(call: &mut Call<'_>, at: &Positions) -> Option<u64> {
    // First, while no other thread can release the command's event.
    if call.driver.thread.takes_snapshots {
        snapshots::after_command(call, at);
    }
    let (returned_at, scope) = call.succeeded().then(|| enqueued(call, at)).unzip();
    if at.blocks(call) {
        collect(call.driver.thread, || scope.unwrap_or(Scope::EVERYTHING));
        return None;
    }
    returned_at
}

/// Returns the time at which the driver had returned, and what the command's end will show.
fn enqueued(call: &mut Call<'_>, at: &Positions) -> (u64, Scope) {
    let (driver, thread) = (call.driver, call.driver.thread);
    let event = at.event.and_then(|event| call.memory().word(call.passed[event])).unwrap_or(0);
    let queue = match at.queue {
        Some(queue) => call.arguments[queue],
        None if event == 0 => 0,
        None => {
            driver.ask(number::clGetEventInfo, event).value(cl::CL_EVENT_COMMAND_QUEUE).unwrap_or(0)
        }
    };
    let queue = (queue != 0).then(|| describe::ensure(driver, queue, ObjectKind::Queue));
    if let Some(kernel) = at.kernel {
        describe::ensure(driver, call.arguments[kernel], ObjectKind::Kernel);
    }

    let id = call.scratch.command;
    let program_has_event = event != 0 && at.event.is_some_and(|event| call.arguments[event] != 0);
    let shared = program_has_event.then(|| {
        let object = objects::register(event, ObjectKind::Event, id, 1);
        object.set(HIDE_PROFILING, queue.is_some_and(|queue| queue.has(HIDE_PROFILING)));
        object.set(UNRECORDED, !call.recorded);
        object
    });
    let wait_list = at.wait_list(call, call.memory());
    let scope = Scope::of_new_command(id, at.operation, queue, wait_list, shared);
    if !call.recorded {
        return (0, scope);
    }

    let timing = match (call.scratch.note, event) {
        (UNTIMED, _) => Timing::Skipped,
        (_, 0) => Timing::NoEvent,
        _ => Timing::Watched,
    };
    let queue_id = queue.map_or(0, Object::id);
    thread.writer().write(&Command { id, queue: queue_id, timing });
    if shared.is_some() {
        thread.append(&Created { id, kind: ObjectKind::Event, site: sites::here(thread) });
    }
    let ticks = thread.writer().last_ticks();
    if timing == Timing::Watched {
        shared.inspect(|event| event.start_watching());
        let command = watch::Command { id, event, shared, route: driver.route, ticks };
        let in_order = queue.is_some_and(|queue| !queue.has(OUT_OF_ORDER));
        watch::add(thread, command, queue_id, in_order, call.scratch.note);
    }
    (ticks, scope)
}

pub fn after_wait(call: &Call<'_>) {
    let (thread, count) = (call.driver.thread, call.arguments[0] as u32 as usize);
    let events = call.succeeded().then(|| call.memory().words(call.arguments[1], count)).flatten();
    let Some(events) = events else { return collect(thread, || Scope::EVERYTHING) };
    let mut behind = Behind::default();
    // The last comes first, since it usually settles the others in one batch.
    for event in events.rev() {
        collect(thread, || {
            let scope = Scope::of_event(event);
            behind = behind.and(scope.behind);
            Scope { behind: Behind::default(), ..scope }
        });
    }
    collect(thread, || Scope::only(behind));
}

#[inline]
pub fn after_event_info(call: &Call<'_>) {
    // A running command shows that those before it have finished.
    if call.succeeded()
        && call.arguments[1] as u32 == cl::CL_EVENT_COMMAND_EXECUTION_STATUS
        && call
            .memory()
            .uint(call.arguments[3])
            .is_some_and(|status| status as i32 <= cl::CL_RUNNING)
    {
        collect(call.driver.thread, || Scope::of_event(call.arguments[0]));
    }
}
