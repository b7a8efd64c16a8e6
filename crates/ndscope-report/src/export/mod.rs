//! Tables and timelines for other tools, and SQL over the tables.
//!
//! A format is one module. Those with tables take their rows from [`tables`], and the timelines draw
//! what `timeline` has laid out. Each reads the trace once, in bounded memory.

pub mod chrome;
pub mod csv;
mod json;
mod memory;
pub mod nvidia;
pub mod parquet;
pub mod perfetto;
pub mod query;
pub mod sqlite;
pub mod tables;
mod timeline;
#[cfg(test)]
mod wild;

use ndscope_model::{Fold, TraceInfo};
use std::fs::File;
use std::io;

const BUFFER_BYTES: usize = 1 << 16;

/// A trace to read.
pub trait Source: Send {
    fn origin_ns(&self) -> u64;
    /// Without it, the hosts' clocks are unknown.
    fn info(&self) -> Option<&TraceInfo> {
        None
    }
    /// Runs `fold` over all processes, one after another.
    fn read<F: Fold>(&mut self, fold: F) -> F;
}

/// Creates one file of an export, given its name.
pub type CreateFile<'a> = &'a mut dyn FnMut(&str) -> io::Result<File>;
