//! The calls that need more than a record. `F` is a constant, so the others pay nothing.

mod builds;
mod callbacks;
mod commands;
mod extensions;
mod lifetimes;
mod queues;

pub use builds::source_of;
pub use commands::Positions;
pub use queues::PropertyLists;

use super::call::{Call, Shape};
use super::collecting::{collect, settle};
use super::objects::{self, Object};
use super::scope::Scope;
use super::snapshots;
use ndscope_format::opencl::{Returns, Role, constants as cl, number};
use ndscope_format::records::ObjectKind;

#[inline(always)]
pub fn before<const F: usize>(call: &mut Call<'_>) {
    if const { matches!(Shape::<F>::FUNCTION.position("param_name"), Some(1)) }
        && is_reference_count(call.arguments[1] as u32)
    {
        settle(call.driver.thread);
    }
    if const { matches!(Shape::<F>::FUNCTION.role, Role::Free | Role::Build) }
        && call.driver.thread.takes_snapshots
    {
        snapshots::before(call);
    }
    match const { Shape::<F>::FUNCTION.role } {
        Role::Enqueue(_) => commands::before(call, const { &commands::Positions::of(F) }),
        Role::Release => lifetimes::before_release(call),
        Role::Free => lifetimes::free(call, call.arguments[1]),
        Role::Enumerate => lifetimes::before_enumerate(call),
        Role::CreateQueue => queues::before_create(call),
        Role::Build => builds::before(call),
        Role::Retain if F == number::clRetainEvent => lifetimes::before_retain_event(call),
        Role::Plain | Role::Retain | Role::Allocate { .. } => {}
    }
    match F {
        number::clGetCommandQueueInfo => queues::before_info(call),
        number::clSetCommandQueueProperty => queues::before_set_property(call),
        number::clGetEventProfilingInfo => queues::before_profiling_info(call),
        _ if const { callbacks::is_wrapped(F) } => callbacks::wrap(call),
        _ => {}
    }
}

/// May return the time at which the call ended, if it had to read the clock anyway.
#[inline(always)]
pub fn after<const F: usize>(call: &mut Call<'_>) -> Option<u64> {
    if const { callbacks::is_wrapped(F) } {
        callbacks::after_wrap(call);
    }
    match F {
        number::clGetCommandQueueInfo => queues::after_info(call),
        number::clSetCommandQueueProperty => queues::after_set_property(call),
        number::clFinish => collect(call.driver.thread, || Scope::of_queue(call.arguments[0])),
        // Drivers may wait for a queue at its last release, and a program may rely on that.
        number::clReleaseCommandQueue
            if !objects::at(call.arguments[0]).is_some_and(Object::is_held) =>
        {
            collect(call.driver.thread, || Scope::of_queue(call.arguments[0]));
        }
        number::clMemBlockingFreeINTEL => collect(call.driver.thread, || Scope::EVERYTHING),
        number::clSVMFree => settle(call.driver.thread),
        number::clWaitForEvents => commands::after_wait(call),
        number::clGetEventInfo => commands::after_event_info(call),
        number::clGetEventProfilingInfo if call.succeeded() => {
            collect(call.driver.thread, || Scope::of_event(call.arguments[0]));
        }
        number::clEnqueueSVMFree => lifetimes::after_enqueue_free(call),
        number::clGetExtensionFunctionAddress
        | number::clGetExtensionFunctionAddressForPlatform => extensions::wrap(call),
        _ => {}
    }
    match const { (Shape::<F>::FUNCTION.role, Shape::<F>::FUNCTION.returns) } {
        (Role::Enqueue(_), _) => {
            return commands::after(call, const { &commands::Positions::of(F) });
        }
        (Role::CreateQueue, _) => queues::after_create(call),
        (Role::Build, _) => builds::after(call),
        (Role::Retain, _) => lifetimes::after_retain(call),
        (Role::Enumerate, _) => lifetimes::after_enumerate(call),
        (Role::Allocate { on_device }, _) => lifetimes::after_allocate(call, on_device),
        (_, Returns::New(kind)) if call.returned != 0 => {
            let object = lifetimes::created(call.driver, call.function, call.returned, kind, 0);
            if kind == ObjectKind::Program {
                builds::record_source(call, object.id());
            }
        }
        _ => {}
    }
    if const { snapshots::follows::<F>() } && call.driver.thread.takes_snapshots {
        snapshots::after(call);
    }
    None
}

#[inline(always)]
fn is_reference_count(query: u32) -> bool {
    matches!(
        query,
        cl::CL_CONTEXT_REFERENCE_COUNT
            | cl::CL_QUEUE_REFERENCE_COUNT
            | cl::CL_MEM_REFERENCE_COUNT
            | cl::CL_SAMPLER_REFERENCE_COUNT
            | cl::CL_PROGRAM_REFERENCE_COUNT
            | cl::CL_KERNEL_REFERENCE_COUNT
            | cl::CL_EVENT_REFERENCE_COUNT
    )
}
