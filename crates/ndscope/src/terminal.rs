//! Writing to stdout and stderr, and the exit statuses.

use anyhow::Context;
use ndscope_report::Page;
use std::io::{self, IsTerminal, Write};

pub const DONE: u8 = 0;
pub const FINDING: u8 = 1;
pub const COULD_NOT: u8 = 2;

pub fn is_styled(stream: &impl IsTerminal) -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    stream.is_terminal()
        && !is_set("NO_COLOR")
        && std::env::var_os("TERM").is_some_and(|term| term != "dumb")
}

/// A reader that has seen enough, such as `head`, is no error.
pub fn print(result: &str) -> anyhow::Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(result.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write the result"),
    }
}

pub fn print_json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    print(&ndscope_report::json(value)?)
}

/// A closed stderr must not change the exit status.
pub fn print_on_stderr(text: &str) {
    _ = io::stderr().write_all(text.as_bytes());
}

pub fn say(message: &str) {
    let mut page = Page::new(false);
    page.message("ndscope: ", message);
    print_on_stderr(&page.into_text());
}
