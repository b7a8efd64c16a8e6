//! One module a subcommand. Each `execute` returns the exit status.

pub mod completions;
pub mod demo;
pub mod devices;
pub mod doctor;
pub mod probe;
pub mod run;
pub mod summary;
