//! Reads and writes capsules. Nothing here needs a device.

mod error;
mod folder;
mod recipe;
mod write;

pub use error::Error;
pub use folder::Folder;
pub use recipe::{Edits, Prepared, prepare};
pub use write::Writer;
