//! Kernel source: how it gets into a capsule, and how it comes out as one text.

mod guard;
mod inline;
mod lines;
mod lookup;
mod matching;
mod options;
mod search;
mod store;
mod text;
mod values;

pub(crate) use inline::{Inlined, Job, inline};
pub use lines::{LineMap, Location};
pub(crate) use lookup::{File, Lookup, stays_inside};
pub(crate) use options::Options;
pub use options::quoted;
pub use search::Places;
pub use store::Sources;
pub use text::decode;
pub(crate) use text::{Claim, claim, definition, read_users};
pub(crate) use values::value_in;
