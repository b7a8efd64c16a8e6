//! Walks the records of one thread, with one chunk in memory.

use crate::ProcessFile;
use crate::file::{Chunk, read_up_to};
use ndscope_format::layout::{self, chunk, word};
use ndscope_format::wire::Frame;
use std::collections::VecDeque;

#[derive(Default)]
pub struct Cursor {
    /// The chunk being read comes first.
    chunks: VecDeque<Chunk>,
    /// The whole records of that chunk, after its header.
    bytes: Vec<u8>,
    position: usize,
    /// The time of the last record read.
    ticks: u64,
    state: State,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    NotLoaded,
    /// The thread may still add to the chunk.
    Open,
    Closed,
}

/// How far a chunk's bytes hold whole, published records.
pub fn published_length(bytes: &[u8]) -> usize {
    let mut end = chunk::HEADER_BYTES.min(bytes.len());
    while let Some(frame) = Frame::at_start_of(&bytes[end..]) {
        end += frame.length;
    }
    end
}

impl Cursor {
    pub fn add(&mut self, chunk: Chunk) {
        self.chunks.push_back(chunk);
    }

    /// The records that are ready, and the time of the one before them.
    #[inline]
    pub fn ready(&self) -> (&[u8], u64) {
        (self.bytes.get(self.position..).unwrap_or_default(), self.ticks)
    }

    #[inline]
    pub fn consume(&mut self, bytes: usize, ticks: u64) {
        self.position += bytes;
        self.ticks = ticks;
    }

    /// A time that the next record does not precede, or `None` if there is none for now.
    #[inline]
    pub fn next_ticks(&self) -> Option<u64> {
        match Frame::at_start_of(self.ready().0) {
            Some(frame) => Some(self.ticks.saturating_add(frame.elapsed)),
            None if self.state == State::NotLoaded => Some(self.chunks.front()?.sync.ticks),
            None => self.chunks.get(1).map(|_| self.ticks),
        }
    }

    /// Looks for records that a living thread has added.
    pub fn refresh(&mut self, file: &ProcessFile, damage: &mut Vec<String>) {
        if self.state == State::Open {
            self.load(file, damage);
        }
    }

    /// Makes the next records ready if none are. False if some were lost to damage.
    pub fn fill(&mut self, file: &ProcessFile, damage: &mut Vec<String>) -> bool {
        if Frame::at_start_of(self.ready().0).is_some() {
            return true;
        }
        match self.state {
            State::NotLoaded => {
                self.position = chunk::HEADER_BYTES;
                self.ticks = self.chunks.front().map_or(0, |chunk| chunk.sync.ticks);
                self.load(file, damage)
            }
            // The thread has moved on since this chunk was read, so it is complete now.
            State::Open => {
                let is_whole = self.load(file, damage);
                self.state = State::Closed;
                is_whole
            }
            State::Closed => {
                self.chunks.pop_front();
                self.state = State::NotLoaded;
                self.position = usize::MAX;
                true
            }
        }
    }

    /// Frees the chunk of a thread that has nothing more.
    pub fn rest(&mut self) {
        if self.state == State::Closed {
            self.bytes = Vec::new();
        }
    }

    fn load(&mut self, file: &ProcessFile, damage: &mut Vec<String>) -> bool {
        let Some(&chunk) = self.chunks.front() else { return true };
        let read = |bytes: &mut Vec<u8>, size| {
            bytes.resize(size, 0);
            let length = read_up_to(&file.file, chunk.offset, bytes);
            bytes.truncate(length);
        };
        // The seal is read first and alone, so that the records that it covers are all in place.
        let mut header = [0; chunk::HEADER_BYTES];
        read_up_to(&file.file, chunk.offset, &mut header);
        let seal = word(&header, chunk::SEAL);
        self.state = State::Closed;
        if seal == 0 && !file.is_trimmed() {
            // Twice, since the first copy may see a record's length before it sees the record.
            read(&mut self.bytes, chunk.size);
            let published = published_length(&self.bytes);
            read(&mut self.bytes, published);
            self.state = State::Open;
            return true;
        }

        let used = seal as u32 as usize;
        read(&mut self.bytes, used.min(chunk.size));
        let is_whole = match self.bytes.get(chunk::HEADER_BYTES..) {
            // A cut has its own warning, and what is before it is good.
            _ if self.bytes.len() < used && file.is_cut() => true,
            Some(records) => layout::seal(records) == seal,
            None => false,
        };
        if !is_whole {
            damage.push(format!("the part at byte {} is damaged, and is left out", chunk.offset));
            self.bytes.clear();
        }
        is_whole
    }
}
