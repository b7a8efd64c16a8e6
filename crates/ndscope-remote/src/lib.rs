//! Runs ndscope on another machine through the system's `ssh`, and brings its results back.
//!
//! A [`Connection`] starts the *agent* there, and they exchange frames on ssh's stdin and stdout.
//! Each command is a *job*: a folder on the host with a *mirror* of the local files that it needs,
//! under their local paths. The agent runs the *worker* in that mirror, and outlives the connection.

mod agent;
mod client;
mod copy;
mod error;
mod frame;
mod link;
mod linux;
mod message;
mod name;

pub use agent::{AGENT, Folders, hold_job, serve};
pub use client::{
    Connection, Content, Feeder, Host, Offer, Parcel, Progress, Relay, Watcher, copy_input,
};
pub use error::Error;
pub use message::{Delivery, Found, Patience, Plan, Site, State, Waiting};
pub use name::Name;
