//! For the debugger: a launch waits behind its last gate until the tool has done with its inputs.
//!
//! Where [`pace`](super::pace) lets a thread wait for that gate, the driver does not get the launch
//! before then. Elsewhere the thread goes on, until it waits for the launch itself.

use super::job::Job;
use super::sink::{self, Attempt};
use super::{describe, harvest, ledger, state};
use crate::opencl::call::Call;
use crate::opencl::collecting::is_in_callback;
use crate::opencl::driver::Driver;
use ndscope_format::capture::{self, Build, Launch, Passed, Program, Rejection};
use ndscope_format::harvest::{Exchange, Notice};
use ndscope_format::opencl::{constants as cl, number};
use ndscope_format::xxh64::Xxh64;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

pub fn are_wanted(driver: Driver<'_>) -> bool {
    driver.thread.process.wishes.holds_launches
}

fn exchange(driver: Driver<'_>) -> Option<Exchange> {
    are_wanted(driver).then(|| harvest::exchange(driver.thread.process))?
}

/// An argument that seems unset mostly is. The driver then says so better than the tool could.
pub fn is_to_be_held(driver: Driver<'_>, launch: &Launch) -> bool {
    are_wanted(driver) && launch.arguments.iter().all(|it| it.passed != Passed::Unset)
}

/// Whether the tool has let go of the launch with this notice, or has gone.
pub fn is_over(driver: Driver<'_>, notice: &Path) -> bool {
    !notice.exists() || !exchange(driver).is_some_and(|it| it.is_attended())
}

/// An unset user event seldom has to do with the launch. If the inputs come all the same, the thread
/// can stay: only the debugger stands between them and `gate`.
pub fn wait_if_reached(driver: Driver<'_>, job: &Job, gate: usize) {
    if job.is_to_be_held && !is_in_callback() {
        driver.tell(number::clFlush, job.queue);
        state(driver).worker.wait_briefly(|| driver.status(gate) <= cl::CL_COMPLETE);
    }
}

/// A wanted launch could not even be described.
pub fn note_loss(driver: Driver<'_>) {
    if are_wanted(driver) {
        driver.thread.process.file.session.uncounted_launches().fetch_add(1, Relaxed);
    }
}

/// The driver has turned down a wanted launch.
pub fn note_rejection(call: &Call<'_>) {
    let Some(exchange) = exchange(call.driver) else { return };
    let name = ledger(call.driver).kernels.get(&call.arguments[1]).map(|it| (*it.name).into());
    let order = call.driver.thread.process.file.session.wanted_launches().fetch_add(1, Relaxed);
    let notice = Some(exchange.notice(Notice { order, bytes: 0 }));
    let attempt = Attempt { folder: exchange.attempt(order), notice };
    if std::fs::create_dir(&attempt.folder).is_ok() {
        let rejection = Rejection { kernel: name.unwrap_or_default(), error: call.status };
        attempt.end(capture::REJECTION, &rejection);
    }
}

/// So that the tool can tell a file that is in no program from a kernel that was never launched.
pub fn note_build(driver: Driver<'_>, program: &Program) {
    let Some(folder) = exchange(driver).map(|it| it.builds()) else { return };
    let mut hash = Xxh64::default();
    harvest::add_program(&mut hash, program);
    let name = format!("{:x}", hash.finish());
    if !folder.join(&name).exists() {
        let (executable, command_line) = (describe::executable(), describe::command_line());
        let build = Build { executable, command_line, program: program.clone() };
        _ = sink::publish(&folder, &name, &build);
    }
}
