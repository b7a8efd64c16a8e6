//! Reads a launch's memory before and after it runs, for `capture` and `run --hash-outputs`.
//!
//! The [`ledger`] follows what drivers cannot be asked later. For a launch that is wanted,
//! [`arguments`] finds the memory, [`reads`] puts reads around the launch in the program's own
//! queue, and the [`worker`] passes what they bring to a [`sink`]. The program is held back only
//! where [`pace`] finds that safe, since a launch may wait for a user event that it has yet to set.
//! Where many launches are captured, [`harvest`] picks them. For the debugger, [`holds`] keeps each
//! from running once its inputs are saved.

mod arguments;
mod describe;
mod harvest;
mod holds;
mod job;
mod launches;
mod ledger;
mod memories;
mod pace;
mod pieces;
mod programs;
mod ranges;
mod reads;
mod sink;
mod worker;
mod zeros;

pub use launches::{Timed, after_command, before_command, later_event};

use super::call::{Call, Shape};
use super::driver::Driver;
use ledger::Ledger;
use ndscope_format::opencl::{Returns, Role, compiler_ran, constants as cl, number};
use ndscope_format::records::ObjectKind;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard};

#[derive(Default)]
pub struct State {
    ledger: Mutex<Ledger>,
    /// The wanted launch and its neighbours have gone by, or the tool has gone, so nothing more
    /// need be followed.
    is_past: AtomicBool,
    pace: pace::Pace,
    worker: worker::Worker,
}

impl State {
    pub fn shut_down(&self) {
        self.worker.shut_down(self.pace.unset_user_events.load(Relaxed) <= 0);
    }

    /// Lets the worker release the events of finished launches, which hold the program's objects.
    pub fn settle(&self) {
        self.worker.wait_briefly(|| self.worker.is_idle());
    }
}

fn state(driver: Driver<'_>) -> &'static State {
    &driver.thread.process.opencl.snapshots
}

/// No driver may be called while it is held.
fn ledger(driver: Driver<'_>) -> MutexGuard<'static, Ledger> {
    job::locked(&state(driver).ledger)
}

/// The program has the address of a command that ndscope does not see.
pub fn note_unseen_command(driver: Driver<'_>) {
    ledger(driver).memories.has_unseen_writers = true;
}

/// Whether a call that enqueues nothing matters here.
pub const fn follows<const F: usize>() -> bool {
    use ObjectKind::{Kernel, Mem, Program};
    matches!(Shape::<F>::FUNCTION.returns, Returns::New(Kernel | Mem | Program))
        || matches!(
            Shape::<F>::FUNCTION.role,
            Role::Build | Role::Allocate { .. } | Role::Free | Role::CreateQueue
        )
        || matches!(
            F,
            number::clCreateKernelsInProgram
                | number::clSetKernelArg
                | number::clSetKernelArgSVMPointer
                | number::clSetKernelArgMemPointerINTEL
                | number::clSetKernelExecInfo
                | number::clSetProgramSpecializationConstant
                | number::clCreateUserEvent
                | number::clSetUserEventStatus
                | number::clWaitForEvents
                | number::clGetEventInfo
                | number::clGetEventProfilingInfo
        )
}

#[inline(never)]
pub fn before(call: &Call<'_>) {
    match call.function.role {
        // Another thread may get the address as soon as it is free.
        Role::Free => ledger(call.driver).memories.free_svm(call.arguments[1]),
        Role::Build if call.argument("pfn_notify") != Some(0) => programs::begun(call),
        _ => {}
    }
}

#[inline(never)]
pub fn after(call: &Call<'_>) {
    if call.function.role == Role::Build && !compiler_ran(call.status) {
        return programs::refused(call);
    }
    if !call.succeeded() {
        return;
    }
    let (driver, given) = (call.driver, call.arguments);
    match call.function.number {
        number::clCreateUserEvent | number::clSetUserEventStatus => {
            let more = if call.function.number == number::clCreateUserEvent { 1 } else { -1 };
            state(driver).pace.unset_user_events.fetch_add(more, Relaxed);
            return;
        }
        number::clWaitForEvents => {
            let events = call.memory().words(given[1], given[0] as u32 as usize);
            return events.into_iter().flatten().for_each(|it| launches::seen_to_end(driver, it));
        }
        number::clGetEventInfo if given[1] as u32 != cl::CL_EVENT_COMMAND_EXECUTION_STATUS => {
            return;
        }
        number::clGetEventInfo if call.memory().uint(given[3]) != Some(0) => return,
        number::clGetEventInfo | number::clGetEventProfilingInfo => {
            return launches::seen_to_end(driver, given[0]);
        }
        _ if launches::is_past(driver) => return,
        number::clSetKernelArg => return ledger::set_value(call),
        _ => {}
    }
    match (call.function.number, call.function.role, call.function.returns) {
        (number::clSetKernelArgSVMPointer | number::clSetKernelArgMemPointerINTEL, ..) => {
            ledger::set_pointer(call);
        }
        (number::clSetKernelExecInfo, ..) => ledger::set_execution(call),
        (number::clSetProgramSpecializationConstant, ..) => programs::specialized(call),
        (number::clCreateKernelsInProgram, ..) | (_, _, Returns::New(ObjectKind::Kernel)) => {
            ledger::new_kernels(call);
        }
        (_, Role::Build, _) => programs::built(call),
        (_, Role::CreateQueue, _) => ledger::new_queue(call),
        (_, Role::Allocate { .. }, _) if call.returned != 0 => memories::allocated(call),
        (_, _, Returns::New(ObjectKind::Mem)) => memories::created(call),
        (_, _, Returns::New(ObjectKind::Program)) => programs::created(call),
        _ => {}
    }
}
