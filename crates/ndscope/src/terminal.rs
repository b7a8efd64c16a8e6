//! Writing to stdout and stderr, and the exit statuses.

use anyhow::Context;
use ndscope_report::{Page, Screen};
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

/// Stdout. `COLUMNS` overrides its width.
pub fn screen() -> Screen {
    const USUAL_WIDTH: usize = 120;
    const LEAST_WIDTH: usize = 40;
    // SAFETY: zeros are a valid `winsize`, which is what this request fills.
    let size = unsafe {
        let mut size: libc::winsize = std::mem::zeroed();
        libc::ioctl(libc::STDOUT_FILENO, libc::TIOCGWINSZ, &mut size);
        size
    };
    let asked = std::env::var("COLUMNS").ok().and_then(|it| it.parse::<u16>().ok());
    let width = asked.into_iter().chain([size.ws_col]).find(|&it| it != 0);
    let width = width.map_or(USUAL_WIDTH, usize::from).max(LEAST_WIDTH);
    Screen { styled: is_styled(&io::stdout()), width }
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

/// Says why ndscope could not do the job, and gives the exit status for that.
pub fn fail(error: anyhow::Error) -> u8 {
    say(&format!("{error:#}"));
    COULD_NOT
}
