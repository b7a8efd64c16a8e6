//! The user's terminal, and the one that stands for it on the host.

use super::checked;
use crate::message::Size;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::OpenOptionsExt;

fn modes(terminal: &impl AsFd) -> io::Result<libc::termios> {
    // SAFETY: zeros are a valid `termios`, which the call fills.
    unsafe {
        let mut modes = std::mem::zeroed();
        checked(libc::tcgetattr(terminal.as_fd().as_raw_fd(), &mut modes)).map(|_| modes)
    }
}

fn set_modes(terminal: &impl AsFd, modes: &libc::termios) -> io::Result<()> {
    // SAFETY: the call only reads the modes.
    checked(unsafe { libc::tcsetattr(terminal.as_fd().as_raw_fd(), libc::TCSANOW, modes) })
        .map(drop)
}

pub fn size(terminal: impl AsFd) -> Size {
    let mut size = libc::winsize { ws_row: 0, ws_col: 0, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: this request fills a `winsize`.
    unsafe { libc::ioctl(terminal.as_fd().as_raw_fd(), libc::TIOCGWINSZ, &mut size) };
    Size { rows: size.ws_row, columns: size.ws_col }
}

pub fn resize(terminal: &File, Size { rows, columns }: Size) {
    let size = libc::winsize { ws_row: rows, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: this request reads a `winsize`.
    unsafe { libc::ioctl(terminal.as_raw_fd(), libc::TIOCSWINSZ, &size) };
}

/// The agent's end and the worker's. Output passes unchanged: the user's terminal ends the lines.
pub fn open(size: Size) -> io::Result<(File, File)> {
    let open =
        |path: &str| File::options().read(true).write(true).custom_flags(libc::O_NOCTTY).open(path);
    let (ours, mut number) = (open("/dev/ptmx")?, 0_u32);
    // SAFETY: the descriptor is open, and the request fills an unsigned integer.
    unsafe {
        checked(libc::unlockpt(ours.as_raw_fd()))?;
        checked(libc::ioctl(ours.as_raw_fd(), libc::TIOCGPTN, &mut number))?;
    }
    let theirs = open(&format!("/dev/pts/{number}"))?;
    let mut modes = modes(&theirs)?;
    modes.c_oflag &= !libc::OPOST;
    modes.c_iflag |= libc::IUTF8;
    set_modes(&theirs, &modes)?;
    resize(&ours, size);
    Ok((ours, theirs))
}

/// Gives a function that puts the controlling terminal back as it is now.
pub fn remember() -> impl Fn() + Send {
    let terminal = File::open("/dev/tty").and_then(|it| Ok((modes(&it)?, it))).ok();
    move || {
        // From the background this would stop the process, and the modes are another's there.
        // SAFETY: both calls take numbers only.
        let is_ours =
            |it: &&(_, File)| unsafe { libc::tcgetpgrp(it.1.as_raw_fd()) == libc::getpgrp() };
        _ = terminal.as_ref().filter(is_ours).map(|(modes, terminal)| set_modes(terminal, modes));
    }
}

/// While it lives, each key on stdin comes as it is typed, Ctrl-C too, and is not shown.
pub struct Raw(libc::termios);

impl Raw {
    pub fn enter() -> io::Result<Self> {
        let before = modes(&io::stdin())?;
        let mut raw = before;
        raw.c_lflag &= !(libc::ICANON | libc::ECHO | libc::ISIG | libc::IEXTEN);
        raw.c_iflag &= !(libc::ICRNL | libc::IXON);
        (raw.c_cc[libc::VMIN], raw.c_cc[libc::VTIME]) = (1, 0);
        set_modes(&io::stdin(), &raw).map(|()| Self(before))
    }
}

impl Drop for Raw {
    fn drop(&mut self) {
        _ = set_modes(&io::stdin(), &self.0);
    }
}
