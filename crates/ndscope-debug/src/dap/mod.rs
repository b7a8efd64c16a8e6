//! The Debug Adapter Protocol, for editors. The engine works on the caller's thread; one more
//! reads the editor's requests, and another attends to those that cannot wait for the engine.

mod breakpoints;
mod client;
mod completions;
mod console;
mod forward;
mod framing;
mod halts;
mod inbox;
mod notices;
mod output;
mod requests;
mod server;
mod session;
mod sources;
mod stacks;
mod travel;
mod variables;
mod wire;
mod wishes;

pub use forward::{Need, forward};
pub use requests::parse;

use crate::{Interrupt, Setting};
use std::io::{self, BufRead, Write};
use std::os::fd::OwnedFd;
use std::panic::{self, AssertUnwindSafe};

/// Makes the engine's setting from a launch configuration, with the descriptor that is to take a
/// program's output. Its errors are messages for the user.
pub type Launcher<'a> =
    dyn FnMut(&serde_json::Value, Interrupt, OwnedFd) -> Result<Setting, String> + 'a;

/// Serves one editor, until it disconnects or `input` ends. The thread that reads `input` stays
/// until then, even after this has returned.
pub fn serve(
    input: impl BufRead + Send + 'static,
    output: impl Write + Send + 'static,
    launcher: &mut Launcher<'_>,
) -> io::Result<()> {
    let wire = wire::Wire::new(output);
    let inbox = inbox::Inbox::open(input, wire.clone())?;
    let server = server::Server::new(wire.clone(), inbox.clone(), launcher);
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| server.serve()));
    inbox.close();
    if let Err(fault) = outcome {
        // Editors do not show stderr, so the session would end without a word.
        let text = fault.downcast_ref::<String>().map(String::as_str);
        let why = text.or(fault.downcast_ref().copied()).unwrap_or("a panic");
        wire.warn(&format!("ndscope has ended by a fault of its own: {why}"));
        panic::resume_unwind(fault);
    }
    Ok(())
}
