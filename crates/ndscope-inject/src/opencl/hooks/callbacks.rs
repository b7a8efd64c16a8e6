//! Collects times before a callback tells the program that commands have finished.

use crate::opencl::call::Call;
use crate::opencl::driver::{Driver, Route};
use crate::opencl::scope::Scope;
use crate::opencl::{collecting, snapshots};
use crate::thread::{self, Thread};
use ndscope_format::opencl::constants::{
    CL_COMPLETE, CL_EVENT_COMMAND_EXECUTION_STATUS, CL_SUBMITTED,
};
use ndscope_format::opencl::number;

/// The program's callback, which a driver calls once.
struct Wrapped {
    function: usize,
    user_data: usize,
    news: News,
    redirected: Option<Redirected>,
}

/// A callback for the event `asked` that waits for `stand_in`. It holds a reference to each.
#[derive(Clone, Copy)]
struct Redirected {
    route: &'static Route,
    asked: usize,
    stand_in: usize,
}

impl Redirected {
    fn release(self, thread: &Thread) {
        let driver = Driver { route: self.route, thread };
        [self.asked, self.stand_in].into_iter().for_each(|event| driver.release_event(event));
    }

    fn status(self, thread: &Thread) -> Option<i32> {
        let info = Driver { route: self.route, thread }.ask(number::clGetEventInfo, self.asked);
        info.value(CL_EVENT_COMMAND_EXECUTION_STATUS).ok()
    }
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
    let may_move = matches!(news, News::Completed(_)) && call.driver.thread.takes_snapshots;
    let redirected = (may_move && snapshots::redirect_callback(call)).then(|| Redirected {
        route: call.driver.route,
        asked: call.arguments[0],
        stand_in: call.passed[0],
    });
    call.passed[at - 1] = stand_in as usize;
    call.passed[at] =
        Box::into_raw(Box::new(Wrapped { function, user_data, news, redirected })) as usize;
}

pub fn after_wrap(call: &Call<'_>) {
    let at = data_position(call);
    if !call.succeeded() && call.passed[at - 1] != call.arguments[at - 1] {
        // SAFETY: `wrap` made the box, and a driver never calls a callback that it refused.
        let wrapped = unsafe { Box::from_raw(call.passed[at] as *mut Wrapped) };
        wrapped.redirected.inspect(|it| it.release(call.driver.thread));
    }
}

/// Collects, and gives `forward` the program's callback and its data.
///
/// # Safety
/// `wrapped` must come from [`wrap`], and is freed.
unsafe fn call_back(wrapped: *mut Wrapped, failed: bool, forward: impl FnOnce(usize, usize)) {
    // SAFETY: as the caller promises.
    let Wrapped { function, user_data, news, .. } = *unsafe { Box::from_raw(wrapped) };
    let forward = || forward(function, user_data);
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

unsafe extern "C-unwind" fn on_event(mut event: usize, mut status: i32, wrapped: *mut Wrapped) {
    type Callback = unsafe extern "C-unwind" fn(usize, i32, usize);
    // SAFETY: the driver passes our data.
    let redirected = unsafe { (*wrapped).redirected };
    if let Some(redirected) = redirected {
        event = redirected.asked;
        thread::with_current(|thread| status = redirected.status(thread).unwrap_or(status));
    }
    // SAFETY: the driver passes our data, which holds a callback of this type.
    unsafe {
        call_back(wrapped, status < CL_COMPLETE, |function, user_data| {
            std::mem::transmute::<usize, Callback>(function)(event, status, user_data);
        });
    }
    redirected.inspect(|it| thread::with_current(|thread| it.release(thread)));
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
