//! Reads a trace into the model: one stream of events for each process, never loaded whole.
//! Other profilers' [logs] become traces too.
//!
//! ```no_run
//! use ndscope_model::{Command, Fold};
//!
//! #[derive(Default)]
//! struct Commands(u64);
//!
//! impl Fold for Commands {
//!     fn command(&mut self, _: &Command) {
//!         self.0 += 1;
//!     }
//! }
//!
//! let trace = ndscope_trace::Trace::open("app.ndscope".as_ref())?;
//! let total: u64 = trace.fold(Commands::default).iter().map(|part| part.0).sum();
//! # Ok::<(), ndscope_trace::Error>(())
//! ```

mod blocks;
mod clock;
mod cuda;
mod cursor;
mod ending;
mod error;
mod file;
mod folder;
mod follow;
pub mod gpu;
mod imported;
mod interpreter;
pub mod job;
pub mod logs;
pub mod manifest;
mod names;
mod opencl;
mod opening;
mod ranges;
pub mod registers;
mod samples;
mod stream;
mod symbols;
mod trim;

pub use cuda::kernel_name;
pub use error::Error;
pub use file::{Identity, ProcessFile, is_being_written};
pub use folder::Trace;
pub use follow::{CallLine, Follower};
pub use manifest::loss;
pub use names::{is_addition, is_part_of_trace, process_files};
pub use opencl::error_name;
pub use trim::trim;

use ndscope_model::Function;
use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

/// Stands in for the name of a call or kernel whose record is missing.
const LOST_NAME: &str = "(name lost)";

fn lost_function() -> Arc<Function> {
    Arc::new(Function { name: LOST_NAME.into(), ..Function::default() })
}

/// It is kept for good, so a damaged trace must not be able to invent such names without end.
fn counter_name(name: &str) -> Option<&'static str> {
    const MAX_NAMES: usize = 1 << 16;
    const MAX_BYTES: usize = 256;
    static KNOWN: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if !known.contains(name) && known.len() < MAX_NAMES && name.len() <= MAX_BYTES {
        known.insert(String::from(name).leak());
    }
    known.get(name).copied()
}

/// As a trace would name it.
pub fn this_host() -> &'static str {
    static NAME: LazyLock<String> =
        LazyLock::new(|| std::fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default());
    NAME.trim_end()
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
