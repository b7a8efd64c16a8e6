//! Starts, watches and ends a program with ndscope's library inside.

mod capture;
mod deputy;
mod desk;
mod environment;
mod error;
mod folder;
mod gpu_sampler;
mod job;
mod keeper;
mod library;
mod linux;
mod memory_use;
mod recording;
mod sampler;
mod sightings;
mod supervisor;
mod tracked;

pub use capture::{
    Capture, CaptureError, CaptureOptions, Harvest, Harvester, Held, Holder, Passes, Progress,
    Saved, Selection, Tally,
};
pub use deputy::{Deputy, with_deputy};
pub use desk::{Clerk, Desk};
pub use environment::{
    Attach, Loader, is_being_recorded, listed_drivers, system_loader, vendors_place,
};
pub use error::Error;
pub use folder::{Destination, numbered_names, remove_replaced, replaced_files};
pub use gpu_sampler::GpuSampler;
pub use job::{Duty, Roll, Seat};
pub use keeper::{Keeper, Post};
pub use library::unpack_library;
pub use linux::process::{kernel_keeps_exit_statuses, kill_this_process};
pub use linux::procfs::host_name;
pub use ndscope_format::session::MAX_KERNEL_NAME_BYTES;
pub use recording::{Recorded, Recording, Request, Wanted};
pub use supervisor::Notice;
