//! Shows ndscope's results. Text from a program or a trace never reaches a terminal unescaped.

pub mod build;
mod diff;
pub mod export;
mod faults;
pub mod html;
mod json;
mod kernels;
mod page;
pub mod replay;
mod summary;
mod verdict;

pub use diff::diff;
pub use json::json;
pub use page::{Column, Page};
pub use summary::{View, summary};
