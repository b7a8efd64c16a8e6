//! Turns profiling on for every queue, and hides that from the program.

use super::lifetimes;
use crate::opencl::call::{Call, MAX_PROPERTIES};
use crate::opencl::memory::Memory;
use crate::opencl::objects::{self, HIDE_PROFILING, OUT_OF_ORDER, Object};
use ndscope_format::opencl::{constants as cl, number};
use ndscope_format::records::ObjectKind;
use std::collections::BTreeSet;
use std::sync::Mutex;

const PROFILING: usize = cl::CL_QUEUE_PROFILING_ENABLE as usize;
/// A queue with one of these flags is left as it is.
const LEAVE_ALONE: usize = PROFILING | cl::CL_QUEUE_ON_DEVICE as usize;
const FLAGS: usize = cl::CL_QUEUE_PROPERTIES as usize;

/// The distinct property lists that the program has used.
#[derive(Default)]
pub struct PropertyLists(Mutex<BTreeSet<&'static Vec<usize>>>);

impl PropertyLists {
    fn keep(&self, list: Vec<usize>) -> Option<&'static Vec<usize>> {
        let mut lists = self.0.lock().ok()?;
        let kept = lists.get(&list).copied().unwrap_or_else(|| Box::leak(Box::new(list)));
        lists.insert(kept);
        Some(kept)
    }
}

/// The program's list with its final 0; empty for a null pointer.
fn given_list(call: &Call<'_>) -> Option<Vec<usize>> {
    match call.arguments[2] {
        0 => Some(Vec::new()),
        list => Some([Memory::CHECKED.properties(list, MAX_PROPERTIES - 3)?, vec![0]].concat()),
    }
}

pub fn before_create(call: &mut Call<'_>) {
    if call.function.number == number::clCreateCommandQueue {
        call.retry_unchanged = call.arguments[2] & LEAVE_ALONE == 0;
        call.passed[2] |= if call.retry_unchanged { PROFILING } else { 0 };
        return;
    }
    let Some(given) = given_list(call) else { return };
    // In front, because NVIDIA stops reading at a name that it does not know.
    let has_flags = given.iter().step_by(2).any(|&name| name == FLAGS);
    let mut list = [0; MAX_PROPERTIES];
    list[0] = FLAGS;
    list[if has_flags { 0 } else { 2 }..][..given.len()].copy_from_slice(&given);
    if let Some([_, flags]) = list.as_chunks_mut().0.iter_mut().find(|pair| pair[0] == FLAGS)
        && *flags & LEAVE_ALONE == 0
    {
        *flags |= PROFILING;
        call.passed[2] = call.scratch.properties.write(list).as_ptr() as usize;
        call.retry_unchanged = true;
    }
}

pub fn after_create(call: &Call<'_>) {
    if call.returned == 0 {
        return;
    }
    let forced = call.passed[2] != call.arguments[2];
    let flags = if forced { HIDE_PROFILING } else { 0 };
    let queue =
        lifetimes::created(call.driver, call.function, call.returned, ObjectKind::Queue, flags);
    if forced && call.function.number != number::clCreateCommandQueue {
        let lists = &call.driver.thread.process.opencl.property_lists;
        queue.properties.set(given_list(call).and_then(|list| lists.keep(list)));
    }
}

fn hidden_queue(address: usize) -> Option<&'static Object> {
    objects::find(address, ObjectKind::Queue).filter(|queue| queue.has(HIDE_PROFILING))
}

/// Drivers differ in what they answer for `CL_QUEUE_PROPERTIES_ARRAY`, so the question goes to a
/// short-lived twin of the queue that was made exactly as the program asked.
pub fn before_info(call: &mut Call<'_>) {
    let (driver, queue) = (call.driver, call.arguments[0]);
    let is_array = call.arguments[1] as u32 == cl::CL_QUEUE_PROPERTIES_ARRAY;
    let given = objects::find(queue, ObjectKind::Queue)
        .filter(|_| is_array)
        .and_then(|queue| queue.properties.get());
    let info = driver.ask(number::clGetCommandQueueInfo, queue);
    // An empty answer shows nothing of ours, and a driver before OpenCL 3.0 has none.
    if let Some(given) = given
        && let Ok(1..) = info.size_of(cl::CL_QUEUE_PROPERTIES_ARRAY)
        && let (Ok(context), Ok(device)) =
            (info.value(cl::CL_QUEUE_CONTEXT), info.value(cl::CL_QUEUE_DEVICE))
        && let Some(twin) = driver.create_queue(context, device, given)
    {
        call.passed[0] = twin;
    }
}

pub fn after_info(call: &Call<'_>) {
    let &[queue, query, _, value, _] = call.arguments else { return };
    if call.passed[0] != queue {
        call.driver.release_queue(call.passed[0]);
    } else if call.succeeded()
        && query as u32 == cl::CL_QUEUE_PROPERTIES
        && hidden_queue(queue).is_some()
    {
        hide_flag(call, value);
    }
}

fn hide_flag(call: &Call<'_>, flags_at: usize) {
    if let Some(flags) = call.memory().word(flags_at) {
        // SAFETY: the driver has just written the flags there.
        unsafe { (flags_at as *mut usize).write_unaligned(flags & !PROFILING) };
    }
}

/// OpenCL 1.0 can change a queue's flags later.
pub fn before_set_property(call: &mut Call<'_>) {
    if call.arguments[2] as u32 == 0 {
        call.passed[1] &= !PROFILING;
    }
}

pub fn after_set_property(call: &Call<'_>) {
    let &[queue, flags, enable, old_flags_at] = call.arguments else { return };
    let Some(queue) = objects::find(queue, ObjectKind::Queue).filter(|_| call.succeeded()) else {
        return;
    };
    if queue.has(HIDE_PROFILING) {
        hide_flag(call, old_flags_at);
    }
    if flags & PROFILING != 0 {
        queue.set(HIDE_PROFILING, enable as u32 == 0);
    }
    if flags & cl::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE as usize != 0 {
        queue.set(OUT_OF_ORDER, enable as u32 != 0);
    }
}

#[inline]
pub fn before_profiling_info(call: &mut Call<'_>) {
    let event = call.arguments[0];
    let hidden = match objects::at(event).filter(|object| object.is_held()) {
        Some(known) => known.is(ObjectKind::Event) && known.has(HIDE_PROFILING),
        // An event from a function that ndscope does not cover. The driver is about to judge the
        // same handle, so asking first risks nothing new.
        None => {
            let info = call.driver.ask(number::clGetEventInfo, event);
            event != 0
                && info.value(cl::CL_EVENT_COMMAND_QUEUE).ok().and_then(hidden_queue).is_some()
        }
    };
    if hidden {
        call.answer(cl::CL_PROFILING_INFO_NOT_AVAILABLE);
    }
}
