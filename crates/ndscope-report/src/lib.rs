//! Shows ndscope's results. Text from a program or a trace never reaches a terminal unescaped.

pub mod build;
mod captured;
mod diff;
pub mod export;
mod faults;
pub mod html;
mod json;
mod kernels;
mod outputs;
mod page;
pub mod replay;
mod summary;
pub mod tune;
mod verdict;

pub use captured::captured;
pub use diff::diff;
pub use json::json;
pub use outputs::outputs;
pub use page::{Column, Page};
pub use summary::{View, summary};
pub use verdict::ending;
