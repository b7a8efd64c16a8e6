//! The two ways in: as a loader's layer, and as an extra driver that patches the real ones.

pub mod entry_points;
mod layer;
mod patch;
mod variables;

pub use patch::loader_is_starting;

use super::driver;
use crate::sites;
use crate::thread::Thread;

fn record_attachment(thread: &Thread) {
    driver::announce_routes(thread);
    sites::record_modules(thread);
    thread.process.file.note_time();
}
