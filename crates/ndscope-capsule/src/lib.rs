//! Reads and writes capsules. Nothing here needs a device.

mod block;
mod compare;
mod contents;
mod error;
mod flaw;
mod folder;
mod image;
mod label;
mod npy;
mod number;
mod open;
mod plan;
mod recipe;
mod replace;
mod sequence;
mod signature;
mod skeleton;
mod source;
mod unit;
mod validate;
mod write;

pub use block::{Block, Element};
pub use compare::Comparer;
pub use contents::Source;
pub use error::Error;
pub use folder::Folder;
pub use image::Pixel;
pub use label::label;
pub use npy::NpyWriter;
pub use open::Capsule;
pub use plan::{Passed, Plan, View};
pub use recipe::{Edits, Prepared, macro_value, prepare, prepare_among, prepare_file, sources_of};
pub use skeleton::{Skeleton, skeleton};
pub use source::{LineMap, Location, Places, Sources, quoted};
pub use validate::check_sizes;
pub use write::Writer;
