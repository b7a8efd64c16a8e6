//! A launch as the debugger sees it: each work-item's steps, which can be searched and looked at.
//!
//! The `tracer` makes two kinds of probe. The *recorder* logs windows of one group's steps, from
//! which the `history` is read on the host. A *search* finds a step anywhere in the launch.

mod answers;
mod cursor;
mod find;
mod geometry;
mod history;
mod inspection;
mod landing;
mod launcher;
mod made;
mod outline;
mod points;
mod prints;
mod questions;
mod recorder;
mod scan;
mod search;
mod shared;
mod sharing;
mod slots;
mod tracer;
mod unsettled;
mod values;
mod view;
mod walk;
mod watch;
mod window;
mod words;
mod workshop;

pub use find::{Hit, Stretch, Trap};
pub use geometry::{Geometry, Position};
pub use inspection::{Here, Inspection};
pub use landing::{Defined, Landing};
pub use outline::{LineKey, Outline, Site, SiteId};
pub use prints::Print;
pub(crate) use tracer::Tracer;
pub use values::{Handle, Told};
pub use watch::Watch;
pub use workshop::{News, Patience, Workshop};

use crate::Error;
use ndscope_device::replay::{Failure, Stage};

#[derive(Debug)]
pub enum Trouble {
    /// With whether a compiler was at work.
    Interrupted {
        is_building: bool,
    },
    /// The user's expression is at fault.
    Wrong(String),
    Failed(Error),
}

impl From<Error> for Trouble {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<Failure> for Trouble {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure.into())
    }
}

impl Trouble {
    pub fn is_crash(&self) -> bool {
        matches!(self, Self::Failed(Error::Replay(Failure::Crashed { stage: Stage::Kernel, .. })))
    }

    fn beyond(reason: impl Into<String>) -> Self {
        let omission = ndscope_model::kernel::Omission { place: None, reason: reason.into() };
        Self::Failed(Error::Unsupported(omission))
    }
}
