//! Runs a capsule's launch in a child process, which its compiler or its kernel may crash or hang.
//!
//! Commands use a [`Replayer`]:
//!
//! ```no_run
//! # use ndscope_device::replay::{Against, Failure, Overrides, Replayer};
//! # fn example(mut replayer: Replayer, patience: std::time::Duration) -> Result<(), Failure> {
//! let built = replayer.build(&Default::default(), patience)?;
//! replayer.run(built.id, &Overrides::default(), 1, patience)?;
//! let comparison = replayer.compare(Against::Capsule, Default::default())?;
//! let times_ns = replayer.run(built.id, &Overrides::default(), 20, patience)?;
//! # Ok(()) }
//! ```
//!
//! The child process calls [`serve`].

mod client;
mod counting;
mod crossing;
mod extras;
mod failure;
mod idle;
mod inspect;
mod interrupt;
mod launch;
mod memory;
mod messages;
mod peaks;
mod prober;
mod probes;
mod process;
mod storage;
mod twin;
mod worker;

pub use client::{Against, Reference, Replayer};
pub use counting::{Asked, Crossed};
pub use failure::{Failure, Stage};
pub use idle::idle_note;
pub use interrupt::Interrupt;
pub use messages::{BuildId, Built, Compiled, Overrides, ProbeId, Target};
pub use probes::{Extra, Probed};
pub use process::Printed;
pub use worker::serve;
