//! Reads and writes capsules. Nothing here needs a device.

mod error;
mod folder;
mod recipe;
mod replace;
mod source;
mod write;

pub use error::Error;
pub use folder::Folder;
pub use recipe::{Edits, Prepared, macro_value, prepare, prepare_among, prepare_file, sources_of};
pub use source::{LineMap, Location, Places, Sources};
pub use write::Writer;
