//! Turns profiling on for every queue, and hides that from the program.

use super::lifetimes;
use crate::linux::is_readable;
use crate::opencl::call::{Call, MAX_PROPERTIES};
use crate::opencl::memory::Memory;
use crate::opencl::objects::{self, HIDE_PROFILING, OUT_OF_ORDER, Object};
use ndscope_format::opencl::{constants as cl, number};
use ndscope_format::records::ObjectKind;
use std::collections::HashSet;
use std::sync::Mutex;

const PROFILING: usize = cl::CL_QUEUE_PROFILING_ENABLE as usize;
/// A queue with one of these flags is left as it is.
const LEAVE_ALONE: usize = PROFILING | cl::CL_QUEUE_ON_DEVICE as usize;
const UNWRITTEN: usize = usize::MAX;
const FLAGS: usize = cl::CL_QUEUE_PROPERTIES as usize;

/// The distinct property lists that the program has used.
#[derive(Default)]
pub struct PropertyLists(Mutex<HashSet<&'static Vec<usize>>>);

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
    let mut list = [0; MAX_PROPERTIES];
    list[..given.len()].copy_from_slice(&given);
    // The entry for the flags, or else the end, where there is room for one.
    let Some([name, flags]) =
        list.as_chunks_mut().0.iter_mut().find(|pair| matches!(pair[0], FLAGS | 0))
    else {
        return;
    };
    if *flags & LEAVE_ALONE == 0 {
        (*name, *flags) = (FLAGS, *flags | PROFILING);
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

/// The list that the program gave, if the call asks for it and the driver knows another.
fn asked_list(call: &Call<'_>) -> Option<&'static [usize]> {
    let is_asked = call.arguments[1] as u32 == cl::CL_QUEUE_PROPERTIES_ARRAY;
    Some(
        objects::find(call.arguments[0], ObjectKind::Queue)
            .filter(|_| is_asked)?
            .properties
            .get()?,
    )
}

pub fn before_info(call: &mut Call<'_>) {
    let Some(list) = asked_list(call) else { return };
    // The driver still judges the call. Our list is never the shorter one, so a buffer that is
    // too small for the program's gets the driver's own refusal.
    if call.arguments[2] >= size_of_val(list) {
        call.passed[2..4].fill(0);
    }
    call.scratch.output = UNWRITTEN;
    call.passed[4] = &raw mut call.scratch.output as usize;
}

pub fn after_info(call: &Call<'_>) {
    let &[queue, query, capacity, value, size_out] = call.arguments else { return };
    if let Some(list) = asked_list(call) {
        if call.succeeded() && capacity >= size_of_val(list) {
            write_words(value, list);
        }
        // Some drivers give the size also when they refuse.
        if call.scratch.output != UNWRITTEN {
            write_words(size_out, &[size_of_val(list)]);
        }
    } else if call.succeeded() && query as u32 == cl::CL_QUEUE_PROPERTIES && hidden_queue(queue).is_some() {
        hide_flag(call, value);
    }
}

fn hide_flag(call: &Call<'_>, flags_at: usize) {
    if let Some(flags) = call.memory().word(flags_at) {
        write_words(flags_at, &[flags & !PROFILING]);
    }
}

fn write_words(address: usize, words: &[usize]) {
    if is_readable(address, size_of_val(words)) {
        let (from, to) = (words.as_ptr().cast::<u8>(), address as *mut u8);
        // SAFETY: the program gave this memory for the answer, and its size was checked.
        unsafe { std::ptr::copy_nonoverlapping(from, to, size_of_val(words)) };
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
