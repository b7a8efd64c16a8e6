//! The output that no user has seen, kept for `fetch` as frames in two files that take turns.

use crate::frame::Frame;
use crate::link::Outbox;
use crate::message::{Message, Stream};
use ndscope_model::text::bytes;
use std::fs::{self, File};
use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};

/// At least this much of the end is kept, and at most twice as much.
const FILE_BYTES: u64 = 8 << 20;
/// The older first.
const FILES: [&str; 2] = ["output-before", "output"];
/// It exists if output has been dropped.
const GAP: &str = "output-dropped";

pub struct Kept {
    folder: PathBuf,
    /// With its length.
    file: Option<(File, u64)>,
}

impl Kept {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), file: None }
    }

    /// A full disk costs output, and never holds up the program.
    pub fn add(&mut self, stream: Stream, output: Vec<u8>) {
        if self.write(&Frame::Data(stream, output).encode()).is_err() {
            _ = File::create(self.folder.join(GAP));
        }
    }

    fn write(&mut self, frame: &[u8]) -> io::Result<()> {
        let [older, newer] = FILES.map(|it| self.folder.join(it));
        if self.file.take_if(|it| it.1 >= FILE_BYTES).is_some() {
            if older.exists() {
                _ = File::create(self.folder.join(GAP));
            }
            fs::rename(&newer, older)?;
        }
        let (file, length) = match &mut self.file {
            Some(open) => open,
            none => none.insert((File::options().append(true).create(true).open(newer)?, 0)),
        };
        // Half a frame would hide all that follows.
        file.write_all(frame).inspect_err(|_| _ = file.set_len(*length))?;
        *length += frame.len() as u64;
        Ok(())
    }
}

pub fn replay(folder: &Path, outbox: &Outbox) {
    if folder.join(GAP).exists() {
        outbox.send(Message::Note(format!(
            "some of the output is missing: only its last {} or more are kept, if the disk has room",
            bytes(FILE_BYTES)
        )));
    }
    for file in FILES.iter().filter_map(|it| File::open(folder.join(it)).ok()) {
        let mut file = BufReader::new(file);
        while let Some(frame) = Frame::read(&mut file).ok().filter(|_| outbox.wait_for_room()) {
            outbox.send(frame);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn endless_output_keeps_its_end_in_bounded_room() {
        let folder = tempfile::tempdir().unwrap();
        let mut kept = Kept::new(folder.path());
        (0..=255).for_each(|number| kept.add(Stream::Stdout, vec![number; 128 << 10]));
        let all = FILES.map(|it| fs::read(folder.path().join(it)).unwrap()).concat();
        assert!((FILE_BYTES..FILE_BYTES * 2 + (1 << 20)).contains(&(all.len() as u64)));
        assert_eq!(all.last(), Some(&255));
        assert!(folder.path().join(GAP).exists());
    }
}
