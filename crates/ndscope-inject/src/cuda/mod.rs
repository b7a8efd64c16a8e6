//! Records CUDA, through NVIDIA's CUPTI.
//!
//! The driver loads this library and [`attach`] starts the [`tracer`]. [`calls`] are written as
//! they happen. CUPTI fills [`buffers`] with the device's work, which the [`collector`] thread turns
//! into records. If the program wants CUPTI for itself, [`handover`] lets it have that.
//! Under `ndscope counters`, [`counters`] takes the place of all these.

mod activities;
pub mod attach;
mod buffers;
mod calls;
mod collector;
mod counters;
mod cupti;
mod devices;
mod handover;
mod objects;
mod tracer;

pub(crate) use calls::Calls;
pub(crate) use objects::Objects;
pub(crate) use tracer::shut_down;

use crate::thread;
use ndscope_format::cuda::records::{Trouble, Untraced};
use std::cell::Cell;

thread_local! {
    static IS_OURS: Cell<bool> = const { Cell::new(false) };
}

/// Runs calls of CUDA and CUPTI that ndscope makes for itself, which it must not intercept.
fn as_ours<T>(work: impl FnOnce() -> T) -> T {
    let outer = IS_OURS.replace(true);
    let result = work();
    IS_OURS.set(outer);
    result
}

fn record_trouble(trouble: Trouble, subject: &[u8], detail: &str) {
    let driver_version = devices::driver_version();
    let record = Untraced { trouble, subject, detail: detail.as_bytes(), driver_version };
    thread::with_current(|thread| thread.writer().write(&record));
}
