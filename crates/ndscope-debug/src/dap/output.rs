//! A program's stdout and stderr, as events.

use super::wire::Wire;
use serde_json::json;
use std::io::{self, PipeReader, Read};
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

/// All that a pipe holds.
const CHUNK: usize = 64 << 10;

pub struct Output(Arc<Mutex<Pipe>>);

struct Pipe {
    reader: PipeReader,
    /// The start of a character whose end has yet to come.
    held: Vec<u8>,
    wire: Wire,
}

impl Output {
    /// Passes on what is written to the descriptor, until its last copy is closed.
    pub fn open(wire: Wire) -> io::Result<(Self, OwnedFd)> {
        let (reader, writer) = io::pipe()?;
        let descriptor = reader.as_raw_fd();
        let output = Self(Arc::new(Mutex::new(Pipe { reader, held: Vec::new(), wire })));
        let copy = Self(output.0.clone());
        thread::Builder::new().spawn(move || {
            while copy.flush() {
                is_readable(descriptor, -1);
            }
        })?;
        Ok((output, writer.into()))
    }

    /// Sends what has been written so far, and says whether more may come.
    pub fn flush(&self) -> bool {
        let Pipe { reader, held, wire } =
            &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if !is_readable(reader.as_raw_fd(), 0) {
            return true;
        }
        let mut chunk = vec![0; CHUNK];
        let count = reader.read(&mut chunk).unwrap_or(0);
        held.extend(&chunk[..count]);
        let whole = if count == 0 { held.len() } else { held.len() - unfinished(held) };
        if whole != 0 {
            let text = String::from_utf8_lossy(&held[..whole]);
            wire.event("output", json!({"category": "stdout", "output": text}));
            held.drain(..whole);
        }
        count != 0
    }
}

/// The bytes at the end that begin a character.
fn unfinished(bytes: &[u8]) -> usize {
    let last = bytes.utf8_chunks().last().map_or(&[][..], |it| it.invalid());
    if str::from_utf8(last).is_err_and(|it| it.error_len().is_none()) { last.len() } else { 0 }
}

/// Waits for ever if `milliseconds` is negative.
fn is_readable(fd: RawFd, milliseconds: i32) -> bool {
    let mut wanted = libc::pollfd { fd, events: libc::POLLIN, revents: 0 };
    // SAFETY: it is given one `pollfd`, which outlives the call.
    unsafe { libc::poll(&mut wanted, 1, milliseconds) > 0 }
}

#[cfg(test)]
mod tests {
    use super::unfinished;

    #[test]
    fn only_the_start_of_a_character_is_held_back() {
        let text = "a€".as_bytes();
        assert_eq!([1, 2, 3, 4].map(|end| unfinished(&text[..end])), [0, 1, 2, 0]);
        assert_eq!(unfinished(b"a\xff"), 0);
    }
}
