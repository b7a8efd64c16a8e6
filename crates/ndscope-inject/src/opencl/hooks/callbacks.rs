//! Collects times before a callback tells the program that commands have finished.

use super::commands;
use crate::opencl::call::Call;
use crate::opencl::{poller, watch};
use crate::thread;
use ndscope_format::opencl::{constants::CL_COMPLETE, number};

/// The program's callback, which a driver calls once.
struct Wrapped {
    function: usize,
    user_data: usize,
    /// For an event's completion: its command. Drivers hold no locks in those callbacks, since
    /// programs query events there; in the others they may.
    completes: Option<u64>,
}

/// The position of `user_data`, which follows the callback.
fn data_position(call: &Call<'_>) -> usize {
    call.function.position("user_data").unwrap_or(1)
}

pub fn wrap(call: &mut Call<'_>) {
    let at = data_position(call);
    let (function, user_data) = (call.arguments[at - 1], call.arguments[at]);
    if function == 0 {
        return;
    }
    let (stand_in, completes) = match call.function.number {
        number::clSetEventCallback => {
            let on_completion = call.arguments[1] as i32 == CL_COMPLETE;
            let command = on_completion.then(|| commands::command_of(call.arguments[0]));
            (on_event as *const (), command)
        }
        number::clEnqueueSVMFree => (on_free as *const (), None),
        _ => (on_destruction as *const (), None),
    };
    call.passed[at - 1] = stand_in as usize;
    call.passed[at] = Box::into_raw(Box::new(Wrapped { function, user_data, completes })) as usize;
}

pub fn after_wrap(call: &Call<'_>) {
    let at = data_position(call);
    if !call.succeeded() && call.passed[at - 1] != call.arguments[at - 1] {
        // SAFETY: `wrap` made the box, and a driver never calls a callback that it refused.
        drop(unsafe { Box::from_raw(call.passed[at] as *mut Wrapped) });
    }
}

/// Collects, and returns the program's callback and its data.
///
/// # Safety
/// `wrapped` must come from [`wrap`], and is freed.
unsafe fn unwrap(wrapped: *mut Wrapped, completed: bool) -> (usize, usize) {
    // SAFETY: as the caller promises.
    let Wrapped { function, user_data, completes } = *unsafe { Box::from_raw(wrapped) };
    thread::with_current(|thread| match completes.filter(|_| completed) {
        Some(command) => watch::collect(thread, command),
        None => poller::collect_elsewhere(thread),
    });
    (function, user_data)
}

unsafe extern "C-unwind" fn on_event(event: usize, status: i32, wrapped: *mut Wrapped) {
    type Callback = unsafe extern "C-unwind" fn(usize, i32, usize);
    // SAFETY: the driver passes our data, which holds a callback of this type.
    unsafe {
        let (function, user_data) = unwrap(wrapped, status == CL_COMPLETE);
        std::mem::transmute::<usize, Callback>(function)(event, status, user_data);
    }
}

unsafe extern "C-unwind" fn on_destruction(object: usize, wrapped: *mut Wrapped) {
    type Callback = unsafe extern "C-unwind" fn(usize, usize);
    // SAFETY: the driver passes our data, which holds a callback of this type.
    unsafe {
        let (function, user_data) = unwrap(wrapped, false);
        std::mem::transmute::<usize, Callback>(function)(object, user_data);
    }
}

unsafe extern "C-unwind" fn on_free(
    queue: usize,
    count: u32,
    pointers: usize,
    wrapped: *mut Wrapped,
) {
    type Callback = unsafe extern "C-unwind" fn(usize, u32, usize, usize);
    // SAFETY: the driver passes our data, which holds a callback of this type.
    unsafe {
        let (function, user_data) = unwrap(wrapped, false);
        std::mem::transmute::<usize, Callback>(function)(queue, count, pointers, user_data);
    }
}
