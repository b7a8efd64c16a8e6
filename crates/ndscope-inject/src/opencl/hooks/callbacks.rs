//! Collects times before a callback tells the program that commands have finished.

use crate::opencl::call::Call;
use crate::opencl::driver::{Driver, Route};
use crate::opencl::scope::Scope;
use crate::opencl::{collecting, snapshots};
use crate::thread;
use ndscope_format::opencl::constants::{CL_COMPLETE, CL_SUBMITTED, CL_SUCCESS};
use ndscope_format::opencl::number;

/// The program's callback, which a driver calls once.
struct Wrapped {
    function: usize,
    user_data: usize,
    news: News,
    /// Where the callback must wait for the reads of a launch's memory.
    route_of_reads: Option<&'static Route>,
}

/// A callback for the end of `launch` that waits for the reads after it.
struct Delayed {
    route: &'static Route,
    launch: usize,
    wrapped: *mut Wrapped,
}

/// What a callback tells the program.
#[derive(Clone, Copy)]
enum News {
    Nothing,
    /// Drivers hold no locks in these callbacks, since programs query events there; in the others
    /// they may.
    Completed(Scope),
    /// A command has failed or frees memory, so those before it have ended.
    Ended,
    /// Something runs or is being destroyed, so some commands have probably finished.
    Progress,
}

pub const fn is_wrapped(function: usize) -> bool {
    matches!(
        function,
        number::clSetEventCallback
            | number::clSetMemObjectDestructorCallback
            | number::clSetContextDestructorCallback
            | number::clSetProgramReleaseCallback
            | number::clEnqueueSVMFree
    )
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
    let (stand_in, news) = match call.function.number {
        number::clSetEventCallback => {
            let news = match call.arguments[1] as i32 {
                CL_COMPLETE => News::Completed(Scope::of_event(call.arguments[0])),
                CL_SUBMITTED => News::Nothing,
                _ => News::Progress,
            };
            (on_event as *const (), news)
        }
        number::clEnqueueSVMFree => (on_free as *const (), News::Ended),
        number::clSetProgramReleaseCallback => (on_destruction as *const (), News::Nothing),
        _ => (on_destruction as *const (), News::Progress),
    };
    let may_wait = matches!(news, News::Completed(_)) && call.driver.thread.takes_snapshots;
    let route_of_reads = may_wait.then_some(call.driver.route);
    call.passed[at - 1] = stand_in as usize;
    call.passed[at] =
        Box::into_raw(Box::new(Wrapped { function, user_data, news, route_of_reads })) as usize;
}

pub fn after_wrap(call: &Call<'_>) {
    let at = data_position(call);
    if !call.succeeded() && call.passed[at - 1] != call.arguments[at - 1] {
        // SAFETY: `wrap` made the box, and a driver never calls a callback that it refused.
        drop(unsafe { Box::from_raw(call.passed[at] as *mut Wrapped) });
    }
}

/// Collects, and gives `forward` the program's callback and its data.
///
/// # Safety
/// `wrapped` must come from [`wrap`], and is freed.
unsafe fn call_back(wrapped: *mut Wrapped, failed: bool, forward: impl FnOnce(usize, usize)) {
    // SAFETY: as the caller promises.
    let Wrapped { function, user_data, news, .. } = *unsafe { Box::from_raw(wrapped) };
    let forward = || collecting::in_callback(|| forward(function, user_data));
    match if failed { News::Ended } else { news } {
        News::Nothing => collecting::under_drivers_locks(forward),
        News::Completed(scope) => {
            thread::with_current(|thread| collecting::collect(thread, || scope));
            forward();
        }
        News::Ended => {
            thread::with_current(collecting::collect_elsewhere);
            collecting::under_drivers_locks(forward);
        }
        News::Progress => {
            thread::with_current(collecting::sweep_elsewhere);
            collecting::under_drivers_locks(forward);
        }
    }
}

unsafe extern "C-unwind" fn on_event(event: usize, status: i32, wrapped: *mut Wrapped) {
    type Callback = unsafe extern "C-unwind" fn(usize, i32, usize);
    // SAFETY: the driver passes our data, and calls once.
    let route = unsafe { (*wrapped).route_of_reads.take() }.filter(|_| status == CL_COMPLETE);
    if route.is_some_and(|route| delay(Delayed { route, launch: event, wrapped })) {
        return;
    }
    // SAFETY: the driver passes our data, which holds a callback of this type.
    unsafe {
        call_back(wrapped, status < CL_COMPLETE, |function, user_data| {
            std::mem::transmute::<usize, Callback>(function)(event, status, user_data);
        });
    }
}

/// False if the callback is to run now.
fn delay(delayed: Delayed) -> bool {
    let mut is_delayed = false;
    thread::with_current(|thread| {
        let driver = Driver { route: delayed.route, thread };
        let Some(later) = snapshots::later_event(driver, delayed.launch) else { return };
        let (function, data) =
            (on_reads_end as *const () as usize, Box::into_raw(Box::new(delayed)));
        let arguments = [later, CL_COMPLETE as usize, function, data as usize];
        is_delayed =
            driver.command(driver.function(number::clSetEventCallback), &arguments) == CL_SUCCESS;
    });
    is_delayed
}

unsafe extern "C-unwind" fn on_reads_end(later: usize, _: i32, delayed: *mut Delayed) {
    // SAFETY: the driver passes the box that `delay` made, once.
    let Delayed { route, launch, wrapped } = *unsafe { Box::from_raw(delayed) };
    // SAFETY: this is what the driver passed at the launch's end.
    unsafe { on_event(launch, CL_COMPLETE, wrapped) };
    thread::with_current(|thread| {
        [launch, later].into_iter().for_each(|event| Driver { route, thread }.release_event(event));
    });
}

unsafe extern "C-unwind" fn on_destruction(object: usize, wrapped: *mut Wrapped) {
    type Callback = unsafe extern "C-unwind" fn(usize, usize);
    // SAFETY: the driver passes our data, which holds a callback of this type.
    unsafe {
        call_back(wrapped, false, |function, user_data| {
            std::mem::transmute::<usize, Callback>(function)(object, user_data);
        });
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
        call_back(wrapped, false, |function, user_data| {
            std::mem::transmute::<usize, Callback>(function)(queue, count, pointers, user_data);
        });
    }
}
