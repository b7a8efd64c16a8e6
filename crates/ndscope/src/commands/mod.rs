//! One module a subcommand. Each `execute` returns the exit status.

pub mod analyze;
pub mod build;
pub mod capture;
pub mod check;
pub mod compiler;
pub mod completions;
pub mod counters;
pub mod dap;
pub mod debug;
pub mod demo;
pub mod devices;
pub mod diff;
pub mod doctor;
pub mod export;
pub mod import;
pub mod lines;
pub mod list;
pub mod merge;
pub mod probe;
pub mod query;
pub mod replay;
pub mod report;
pub mod run;
pub mod sampler;
pub mod summary;
pub mod tune;
