//! End-to-end tests: the `ndscope` binary on the C programs of `tests/programs`, on PoCL or on a
//! mock driver.

mod advice;
mod build;
mod callbacks;
mod capture;
mod causes;
mod checkers;
mod cli;
mod clocks;
mod commands;
mod cuda;
mod damage;
mod diff;
mod disturbances;
mod events;
mod export;
mod fixtures;
mod invisible;
mod limits;
mod loaders;
mod options;
mod outputs;
mod piglit;
mod processes;
mod query;
mod ranges;
mod real_programs;
mod registers;
mod replay;
mod report;
mod sampling;
mod signals;
mod summary;
mod support;
mod survival;
mod tune;
