//! Starts, watches and ends a program with ndscope's library inside.

mod environment;
mod error;
mod folder;
mod library;
mod linux;
mod recording;
mod sampler;
mod sightings;
mod supervisor;
mod tracked;

pub use environment::{
    Attach, Loader, is_being_recorded, listed_drivers, system_loader, vendors_place,
};
pub use error::Error;
pub use folder::Destination;
pub use library::unpack_library;
pub use linux::process::{kernel_keeps_exit_statuses, kill_this_process};
pub use recording::{Recorded, Recording, Request};
pub use supervisor::Notice;
