//! What the program has told the driver and cannot ask back: above all, kernels' arguments.
//!
//! An entry stays until a new object takes its address, since a kernel keeps its program alive,
//! and a sub-buffer its parent, after the program has released them.

use super::harvest::Distinct;
use super::ledger;
use super::memories::Memories;
use super::programs::Programs;
use crate::opencl::call::Call;
use crate::opencl::objects;
use ndscope_format::opencl::arguments::MAX_ITEMS;
use ndscope_format::opencl::{constants as cl, number};
use ndscope_format::records::ObjectKind;
use std::collections::BTreeMap;
use std::sync::Arc;

/// `CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL`.
const USM_POINTERS: u32 = 0x4203;

#[derive(Default)]
pub struct Ledger {
    pub kernels: BTreeMap<usize, Kernel>,
    pub programs: Programs,
    pub memories: Memories,
    pub has_device_queue: bool,
    /// The launches that the driver has accepted in this process, by their kernel's name.
    pub launches: BTreeMap<Arc<[u8]>, u64>,
    /// By identity.
    pub distinct: BTreeMap<u64, Arc<Distinct>>,
}

#[derive(Clone, Default)]
pub struct Kernel {
    pub name: Arc<[u8]>,
    pub is_wanted: bool,
    pub values: Vec<Value>,
    pub declares_pointers: bool,
    /// The memory objects among its arguments already count as written.
    pub has_run: bool,
    /// Where many launches are captured: the device of its last launch, and what it is there.
    pub distinct: Option<(usize, Arc<Distinct>)>,
}

#[derive(Clone, Default, PartialEq)]
pub enum Value {
    #[default]
    Unset,
    Bytes(Vec<u8>),
    /// A size without a value.
    Nothing(usize),
    Mem(usize),
    Sampler(usize),
    Queue,
    Pointer(usize),
}

pub fn new_kernels(call: &Call<'_>) {
    let driver = call.driver;
    if call.function.number == number::clCloneKernel {
        let kernels = &mut ledger(driver).kernels;
        let original = kernels.get(&call.arguments[0]).cloned();
        return drop(kernels.insert(call.returned, original.unwrap_or_default()));
    }
    let addresses: Vec<usize> = match *call.passed {
        [_, capacity, array, count] => {
            let count = call.memory().uint(count).unwrap_or(0).min(capacity as u32);
            call.memory().words(array, count as usize).into_iter().flatten().collect()
        }
        _ => vec![call.returned],
    };
    let process = driver.thread.process;
    let wanted = process.file.session.wanted_kernel();
    let is_wanted_rank = process.wishes.capture_rank.is_none_or(|rank| process.rank == Some(rank));
    for address in addresses {
        let mut name =
            driver.ask(number::clGetKernelInfo, address).text(cl::CL_KERNEL_FUNCTION_NAME);
        let is_wanted = is_wanted_rank && (wanted.is_empty() || name == wanted);
        name.truncate(MAX_ITEMS);
        let kernel = Kernel { name: name.into(), is_wanted, ..Kernel::default() };
        ledger(driver).kernels.insert(address, kernel);
    }
}

pub fn set_value(call: &Call<'_>) {
    let &[_, _, size, address] = call.arguments else { return };
    let Some(bytes) = call.memory().bytes(address, size) else {
        return set(call, |value| *value = Value::Nothing(size));
    };
    let handle = bytes.try_into().map_or(0, usize::from_le_bytes);
    let object = (handle != 0).then(|| objects::at(handle)).flatten();
    set(call, |value| match (object, &mut *value) {
        (Some(object), _) if object.is(ObjectKind::Mem) => *value = Value::Mem(handle),
        (Some(object), _) if object.is(ObjectKind::Sampler) => *value = Value::Sampler(handle),
        (Some(object), _) if object.is(ObjectKind::Queue) => *value = Value::Queue,
        (_, Value::Bytes(kept)) => bytes.clone_into(kept),
        _ => *value = Value::Bytes(bytes.to_vec()),
    });
}

pub fn set_pointer(call: &Call<'_>) {
    let pointer = call.arguments[2];
    let null = Value::Nothing(size_of::<usize>());
    set(call, |value| *value = if pointer == 0 { null } else { Value::Pointer(pointer) });
}

fn set(call: &Call<'_>, change: impl FnOnce(&mut Value)) {
    let index = call.arguments[1] as u32 as usize;
    if let Some(kernel) = ledger(call.driver).kernels.get_mut(&call.arguments[0]) {
        if kernel.values.len() <= index {
            kernel.values.resize(index + 1, Value::Unset);
        }
        change(&mut kernel.values[index]);
        kernel.has_run &= !matches!(kernel.values[index], Value::Mem(_));
    }
}

pub fn set_execution(call: &Call<'_>) {
    let &[kernel, name, size, _] = call.arguments else { return };
    if matches!(name as u32, cl::CL_KERNEL_EXEC_INFO_SVM_PTRS | USM_POINTERS) {
        ledger(call.driver).kernels.entry(kernel).or_default().declares_pointers = size != 0;
    }
}

pub fn new_queue(call: &Call<'_>) {
    let info = call.driver.ask(number::clGetCommandQueueInfo, call.returned);
    if info.value(cl::CL_QUEUE_PROPERTIES).is_ok_and(|it: u64| it & cl::CL_QUEUE_ON_DEVICE != 0) {
        ledger(call.driver).has_device_queue = true;
    }
}
