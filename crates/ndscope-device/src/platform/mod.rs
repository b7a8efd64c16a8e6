//! Samples the machine's GPUs for `run --counters`, in a process of its own. Nothing here changes
//! a setting of a GPU.
//!
//! Each group of metrics has a thread, which takes the best source that works. So a source that
//! hangs holds up no other.

mod counters;
mod crew;
mod nvml;
mod source;
mod sysfs;
#[cfg(test)]
mod tests;

pub use counters::serve as serve_counters;

use crew::Crew;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

/// Makes the command of a process that calls [`serve_counters`].
pub type Worker = Arc<dyn Fn() -> io::Result<Command> + Send + Sync>;

/// Writes a line of JSON for each [report](ndscope_model::sampling::Report) to the socket that is
/// stdin, until the other side shuts it down. `/sys` and `/dev` are looked for under `root`.
pub fn serve(interval: Duration, root: &Path, worker: Worker) -> io::Result<()> {
    let mut socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut output = socket.try_clone()?;
    let crew = Crew::new(move |report| {
        let line = serde_json::to_string(report).unwrap_or_default() + "\n";
        _ = output.write_all(line.as_bytes());
    });
    let (has_nvidia, root) = (root.join("dev/nvidiactl").exists(), root.to_owned());
    crew.discover([
        (nvml::NAME, Box::new(move |crew| nvml::discover(crew, interval, has_nvidia, &worker))),
        (sysfs::NAME, Box::new(move |crew| sysfs::discover(crew, interval, &root))),
    ]);
    let outcome = io::copy(&mut socket, &mut io::sink());
    crew.finish();
    outcome.map(drop)
}
