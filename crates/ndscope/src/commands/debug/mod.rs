//! `ndscope debug`: the debugger's terminal front, on this process's streams and signals.

mod arguments;
mod opening;
mod program;
mod signals;

pub use arguments::Arguments;

use crate::terminal;
use anyhow::Context;
use ndscope_debug::Interrupt;
use ndscope_debug::terminal::{Prompt, Script, Session, Streams};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::PathBuf;

pub fn execute(arguments: &Arguments) -> anyhow::Result<u8> {
    let scripts = arguments.opening.scripts()?;
    let interrupt = Interrupt::default();
    let mut session = Session::new(arguments.setting(interrupt.clone(), None)?, streams());
    signals::catch(interrupt, session.farewell());
    for script in scripts {
        session.read(&mut Script::new(script));
    }
    if !arguments.opening.is_batch {
        if io::stdin().is_terminal() {
            session.read(&mut Prompt::new(history_file()).context("cannot use the terminal")?);
        } else {
            session.read(&mut Script::new(io::stdin().lock()));
        }
    }
    Ok(match session.verdict() {
        verdict if verdict.has_failed => terminal::COULD_NOT,
        verdict if verdict.has_finding => terminal::FINDING,
        _ => terminal::DONE,
    })
}

fn streams() -> Streams {
    // A person sees each line of a `dprintf` as it comes.
    let results: Box<dyn Write> = match io::stdout() {
        stdout if stdout.is_terminal() => Box::new(stdout),
        stdout => Box::new(BufWriter::new(stdout)),
    };
    let can_erase =
        io::stderr().is_terminal() && std::env::var("TERM").is_ok_and(|it| it != "dumb");
    let progress_width = can_erase.then(|| terminal::screen().width);
    Streams { results, messages: Box::new(io::stderr()), progress_width }
}

fn history_file() -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).map(PathBuf::from).filter(|it| it.is_absolute());
    let state = variable("XDG_STATE_HOME").or_else(|| Some(variable("HOME")?.join(".local/state")));
    Some(state?.join("ndscope/debug-history"))
}
