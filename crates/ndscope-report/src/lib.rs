//! Shows ndscope's results. Text from a program or a trace never reaches a terminal unescaped.

pub mod analyze;
mod annotated;
pub mod build;
mod captured;
pub mod check;
pub mod counters;
mod diff;
pub mod export;
mod faults;
pub mod html;
mod instrumented;
mod json;
mod kernels;
pub mod lines;
mod logs;
mod outputs;
mod page;
mod ranks;
pub mod replay;
mod sampling;
#[cfg(test)]
mod snapshots;
mod snippet;
mod summary;
pub mod tune;
mod verdict;

pub use annotated::clipped;
pub use captured::captured;
pub use diff::diff;
pub use json::json;
pub use logs::logs;
pub use outputs::outputs;
pub use page::{Column, Page, Screen};
pub use summary::{View, summary};
pub use verdict::ending;
