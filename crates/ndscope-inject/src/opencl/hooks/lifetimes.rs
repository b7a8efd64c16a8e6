//! Follows the references that the program holds.

use crate::ids;
use crate::opencl::call::Call;
use crate::opencl::driver::Driver;
use crate::opencl::objects::{self, Object, Remaining, UNRECORDED};
use crate::opencl::{collecting, describe};
use crate::sites;
use ndscope_format::opencl::constants::CL_SUCCESS;
use ndscope_format::opencl::{Function, Kind, number};
use ndscope_format::records::{self, Created, ObjectKind, Released};

/// Enters, describes and records an object that `function` has just made.
pub fn created(
    driver: Driver<'_>,
    function: &Function,
    address: usize,
    kind: ObjectKind,
    flags: u8,
) -> &'static Object {
    let object = objects::register(address, kind, ids::next_id(), 1);
    object.set(flags, true);
    if kind == ObjectKind::Mem {
        describe::memory(driver, address, object.id(), function.name.starts_with("clCreateFrom"));
    }
    describe::ensure(driver, address, kind);
    record_created(driver, object, kind);
    object
}

fn record_created(driver: Driver<'_>, object: &Object, kind: ObjectKind) {
    let site = sites::here(driver.thread);
    driver.thread.writer().write(&Created { id: object.id(), kind, site });
}

/// The object that a retain or release call names, and its kind.
#[inline(always)]
fn subject(call: &Call<'_>) -> Option<(&'static Object, ObjectKind)> {
    let Kind::Object(kind) = call.function.parameters.first()?.kind else { return None };
    Some((objects::find(call.arguments[0], kind)?, kind))
}

/// A callback may retain an event after the program's last release, which never reached the driver.
#[inline(always)]
pub fn before_retain_event(call: &mut Call<'_>) {
    if subject(call).is_some_and(|(event, _)| event.hand_back()) {
        call.answer(CL_SUCCESS);
    }
}

#[inline(always)]
pub fn after_retain(call: &Call<'_>) {
    // A program can get an object back from a query after it released it.
    if let Some((object, kind)) = subject(call).filter(|_| call.succeeded())
        && (call.answered || object.retain())
        && !object.has(UNRECORDED)
    {
        record_created(call.driver, object, kind);
    }
}

/// Runs before the driver, since another thread may get the address as soon as it is free.
#[inline(always)]
pub fn before_release(call: &mut Call<'_>) {
    let Some((object, kind)) = subject(call) else { return };
    let (id, is_recorded) = (object.id(), !object.has(UNRECORDED));
    match object.release() {
        Remaining::Unknown | Remaining::Some => return,
        Remaining::TakenOver => call.answer(CL_SUCCESS),
        Remaining::None if kind == ObjectKind::Event => {}
        Remaining::None => {
            // Our events may hold on to the object, which the program expects to go now.
            collecting::settle(call.driver.thread);
            object.mark_described(0);
            if kind == ObjectKind::Program {
                call.driver.thread.process.opencl.functions.forget(id);
            }
        }
    }
    if is_recorded {
        record_released(call, id);
    }
}

#[inline]
fn record_released(call: &Call<'_>, id: u64) {
    let mut writer = call.driver.thread.writer();
    if call.recorded { writer.append(&Released { id }) } else { writer.write(&Released { id }) }
}

/// These calls all end with a capacity, an array and a place for the count.
pub fn before_enumerate(call: &mut Call<'_>) {
    if let [.., array, count] = call.passed
        && *array != 0
        && *count == 0
    {
        *count = &raw mut call.scratch.output as usize;
    }
}

pub fn after_enumerate(call: &Call<'_>) {
    let &mut [.., capacity, array, count] = call.passed else { return };
    let memory = call.memory();
    let count = memory.uint(count).filter(|_| call.succeeded()).unwrap_or(0).min(capacity as u32);
    for address in memory.words(array, count as usize).into_iter().flatten().filter(|&at| at != 0) {
        match call.function.number {
            number::clCreateKernelsInProgram => {
                created(call.driver, call.function, address, ObjectKind::Kernel, 0);
            }
            number::clCreateSubDevices | number::clCreateSubDevicesEXT => {
                objects::register(address, ObjectKind::Device, ids::next_id(), 0);
            }
            _ => {}
        }
    }
}

pub fn after_allocate(call: &Call<'_>, on_device: bool) {
    if call.returned == 0 {
        return;
    }
    let object = objects::register(call.returned, ObjectKind::Svm, ids::next_id(), 1);
    call.driver.thread.append(&records::Memory {
        id: object.id(),
        bytes: call.argument("size").unwrap_or(0) as u64,
        parent: 0,
        pixel_bytes: 0,
        address: call.returned as u64,
        on_device,
    });
    record_created(call.driver, object, ObjectKind::Svm);
}

pub fn free(call: &Call<'_>, pointer: usize) {
    if let Some(object) = objects::find(pointer, ObjectKind::Svm)
        && let Remaining::None = object.release()
    {
        record_released(call, object.id());
    }
}

pub fn after_enqueue_free(call: &Call<'_>) {
    let &[_, count, pointers, own_function, ..] = call.arguments else { return };
    // With a function of its own, the program frees the memory there.
    if call.succeeded() && own_function == 0 {
        let pointers = call.memory().words(pointers, count as u32 as usize);
        pointers.into_iter().flatten().for_each(|pointer| free(call, pointer));
    }
}
