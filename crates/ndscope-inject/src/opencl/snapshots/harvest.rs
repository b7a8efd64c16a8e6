//! Picks the first launches of each distinct kernel, and keeps the program from outrunning the tool.

use super::{ledger, state};
use crate::linux;
use crate::opencl::driver::Driver;
use crate::opencl::objects;
use crate::process::Process;
use ndscope_format::capture::Program;
use ndscope_format::harvest::{Counter, Exchange};
use ndscope_format::opencl::{constants as cl, number};
use ndscope_format::records::ObjectKind;
use ndscope_format::xxh64::Xxh64;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// A name with its source and its options.
pub struct Distinct {
    pub identity: u64,
    own: Counter,
    of_name: Counter,
}

/// `None` unless many launches are captured.
pub fn exchange(process: &Process) -> Option<Exchange> {
    process.wishes.captures_each.then(|| Exchange::around(process.file.session.folder()))?
}

/// The launch's number among those of its kernel's name, and whether it is to be captured.
pub fn count(driver: Driver<'_>, queue: usize, kernel: usize) -> Option<(u64, bool)> {
    let process = driver.thread.process;
    ledger(driver).kernels.get(&kernel).filter(|it| it.is_wanted)?;
    let Some(distinct) = distinct(driver, queue, kernel)? else {
        process.file.session.uncounted_launches().fetch_add(1, Relaxed);
        return None;
    };
    let [number, own] =
        [&distinct.of_name, &distinct.own].map(|it| it.launches().fetch_add(1, Relaxed) + 1);
    let (skipped, wanted) = (process.wishes.skipped_launches, process.wishes.capture_launch);
    let is_wanted = match process.wishes.holds_launches {
        true => [number, u64::MAX].contains(&wanted) && !distinct.own.is_passed_over(),
        false if skipped == 0 => own <= wanted,
        false => skipped < number && number <= wanted,
    };
    Some((number, is_wanted))
}

/// The driver has turned the launch down.
pub fn uncount(driver: Driver<'_>, kernel: usize) {
    if let Some((_, it)) = ledger(driver).kernels.get(&kernel).and_then(|it| it.distinct.as_ref()) {
        [&it.of_name, &it.own].iter().for_each(|it| _ = it.launches().fetch_sub(1, Relaxed));
    }
}

/// `None` for handles that the driver will refuse, and `Some(None)` if there is no counter.
fn distinct(driver: Driver<'_>, queue: usize, kernel: usize) -> Option<Option<Arc<Distinct>>> {
    objects::find(queue, ObjectKind::Queue).and(objects::find(kernel, ObjectKind::Kernel))?;
    let of = |function, object, name| driver.ask(function, object).value(name).unwrap_or(0_usize);
    // Each device may have a build of its own.
    let device = of(number::clGetCommandQueueInfo, queue, cl::CL_QUEUE_DEVICE);
    let (name, known) =
        ledger(driver).kernels.get(&kernel).map(|it| (it.name.clone(), it.distinct.clone()))?;
    if let Some((_, distinct)) = known.filter(|it| it.0 == device) {
        return Some(Some(distinct));
    }
    let program = of(number::clGetKernelInfo, kernel, cl::CL_KERNEL_PROGRAM);
    let (program, mut hash) = (ledger(driver).programs.on(program, device), Xxh64::default());
    add(&mut hash, &name);
    add_program(&mut hash, &program);
    let identity = hash.finish();
    let known = ledger(driver).distinct.get(&identity).cloned();
    let distinct = known.or_else(|| {
        let exchange = exchange(driver.thread.process)?;
        let counter = |identity| linux::uncancelled(|| exchange.counter(&name, identity).ok());
        let (own, of_name) = (counter(Some(identity))?, counter(None)?);
        Some(Arc::new(Distinct { identity, own, of_name }))
    });
    if let Some(distinct) = &distinct {
        let ledger = &mut *ledger(driver);
        ledger.distinct.insert(identity, distinct.clone());
        ledger.kernels.get_mut(&kernel)?.distinct = Some((device, distinct.clone()));
    }
    Some(distinct)
}

fn add(hash: &mut Xxh64, bytes: &[u8]) {
    hash.update(&bytes.len().to_le_bytes());
    hash.update(bytes);
}

/// All that the compiler gets, but not where it came from.
pub fn add_program(hash: &mut Xxh64, program: &Program) {
    let Program { form, code, options, headers, parts, constants, working_folder: _ } = program;
    let counts = [*form as usize, headers.len(), constants.len(), parts.len()];
    counts.iter().for_each(|it| hash.update(&it.to_le_bytes()));
    let texts = headers.iter().flat_map(|it| [&it.name, &it.text]);
    [code, options].into_iter().chain(texts).for_each(|it| add(hash, it));
    for constant in constants {
        hash.update(&constant.id.to_le_bytes());
        add(hash, &constant.value);
    }
    parts.iter().for_each(|part| add_program(hash, part));
}

/// Whether a launch must wait for the tool to catch up. Once the tool has gone, capturing ends.
pub fn must_wait(driver: Driver<'_>) -> bool {
    let Some(exchange) = exchange(driver.thread.process) else { return false };
    let is_attended = exchange.is_attended();
    state(driver).is_past.fetch_or(!is_attended, Relaxed);
    is_attended && exchange.is_full()
}
