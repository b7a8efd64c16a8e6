//! Shows a copy's progress on one line of a terminal.

use crate::terminal;
use ndscope_model::text::{bandwidth, bytes, percent};
use ndscope_remote::{Progress, Watcher};
use std::cell::Cell;
use std::io::IsTerminal;
use std::time::{Duration, Instant};

/// A copy that takes less shows nothing.
const PERIOD: Duration = Duration::from_millis(200);
const ERASE: &str = "\r\x1b[K";

#[derive(Clone, Copy)]
struct Copying {
    began: Instant,
    bytes_at_start: u64,
    shown: Option<Instant>,
}

#[derive(Default)]
pub struct Console(Cell<Option<Copying>>);

impl Console {
    fn erase(&self) {
        if self.0.take().is_some_and(|it| it.shown.is_some()) {
            terminal::print_on_stderr(ERASE);
        }
    }
}

impl Watcher for Console {
    fn progress(&self, progress: Option<Progress<'_>>) {
        let Some(Progress { what, done, total }) = progress else { return self.erase() };
        let now = Instant::now();
        let mut copying =
            self.0.get().unwrap_or(Copying { began: now, bytes_at_start: done, shown: None });
        let can_erase = || {
            std::io::stderr().is_terminal()
                && std::env::var_os("TERM").is_some_and(|it| it != "dumb")
        };
        if now - copying.shown.unwrap_or(copying.began) >= PERIOD && can_erase() {
            let speed =
                (done - copying.bytes_at_start) as f64 / (now - copying.began).as_secs_f64();
            let (share, total) = (percent(done, total.max(done)), bytes(total.max(done)));
            let line = format!("{what}: {share} of {total}, {}", bandwidth(speed as u64));
            // A line that wraps could not be erased.
            let line = String::from_iter(line.chars().take(terminal::screen().width - 1));
            terminal::print_on_stderr(&format!("{ERASE}{line}"));
            copying.shown = Some(now);
        }
        self.0.set(Some(copying));
    }

    fn note(&self, text: &str) {
        self.erase();
        terminal::say(text);
    }
}
