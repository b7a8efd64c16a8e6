//! Appends one thread's records to its chunk, with no lock and no system call.

use crate::clock::Clock;
use crate::file::ProcessFile;
use crate::layout::{self, chunk, halves};
use crate::linux::Mapping;
use crate::records::{Record, Stop};
use crate::wire::{Encoder, LONG_FRAME, LONG_FRAME_EXTRA};
use std::ptr::NonNull;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Release;

/// The largest record. Longer texts are written in pieces.
pub const MAX_RECORD_BYTES: usize = chunk::MAX_BYTES / 2;

pub struct Writer {
    /// Where the next record goes, and how many bytes of the chunk follow.
    next: NonNull<u8>,
    room: usize,
    last_ticks: u64,
    /// The earliest time for an appended record.
    now: u64,
    pub clock: Clock,
    chunk: Option<Mapping>,
    thread: u64,
    file: &'static ProcessFile,
}

impl Writer {
    pub fn new(file: &'static ProcessFile, thread_id: u32) -> Self {
        Self {
            next: NonNull::dangling(),
            room: 0,
            last_ticks: 0,
            now: 0,
            clock: file.clock,
            chunk: None,
            thread: halves(file.next_thread_number(), thread_id),
            file,
        }
    }

    #[inline]
    pub fn write<'a, R: Record<'a>>(&mut self, record: &R) {
        self.write_now(R::KIND, |encoder| record.encode(encoder));
    }

    /// Writes a record with the time of the one before it, which saves reading the clock.
    #[inline]
    pub fn append<'a, R: Record<'a>>(&mut self, record: &R) {
        self.write_at(R::KIND, self.now, |encoder| record.encode(encoder));
    }

    #[inline(always)]
    pub fn write_now(&mut self, kind: u8, fields: impl Fn(&mut Encoder<'_>)) {
        self.write_at(kind, self.clock.ticks(), fields);
    }

    /// Moves on from a nearly full chunk, so that the move does not fall into a call's time.
    #[inline(always)]
    pub fn make_room_for_call(&mut self) {
        const USUAL_CALL_BYTES: usize = 160;
        if self.room < USUAL_CALL_BYTES {
            self.next_chunk(USUAL_CALL_BYTES);
        }
    }

    /// Sets the time of the records that are [appended](Self::append) next.
    pub fn advance_to(&mut self, ticks: u64) {
        self.now = ticks;
    }

    /// The time of this thread's last record.
    pub fn last_ticks(&self) -> u64 {
        self.last_ticks
    }

    /// `fields` runs a second time if the record does not fit the present chunk.
    #[inline(always)]
    pub fn write_at(&mut self, kind: u8, ticks: u64, fields: impl Fn(&mut Encoder<'_>)) {
        loop {
            let elapsed = ticks.saturating_sub(self.last_ticks);
            let mut encoder = Encoder::new(self.free_space());
            // The length stays 0, which marks the end, until the rest is in place.
            encoder.raw(&[0, kind]);
            encoder.number(elapsed);
            fields(&mut encoder);
            let length = encoder.position();
            if length + LONG_FRAME_EXTRA <= self.room {
                self.last_ticks += elapsed;
                return self.publish(length);
            }
            if !self.next_chunk(length) {
                return self.file.count_dropped(Stop::CannotWrite);
            }
        }
    }

    #[inline(always)]
    fn free_space(&mut self) -> &mut [u8] {
        // SAFETY: `room` bytes at `next` lie in this thread's own chunk, or `room` is 0.
        unsafe { std::slice::from_raw_parts_mut(self.next.as_ptr(), self.room) }
    }

    #[inline(always)]
    fn publish(&mut self, length: usize) {
        let (first_byte, length) = if length < usize::from(LONG_FRAME) {
            (length as u8, length)
        } else {
            (LONG_FRAME, self.make_long(length))
        };
        // SAFETY: the caller checked that `length` bytes at `next` lie in the chunk.
        unsafe {
            AtomicU8::from_ptr(self.next.as_ptr()).store(first_byte, Release);
            self.next = self.next.add(length);
        }
        self.room -= length;
    }

    #[cold]
    fn make_long(&mut self, length: usize) -> usize {
        let long_length = length + LONG_FRAME_EXTRA;
        let record = self.free_space();
        record.copy_within(1..length, 1 + LONG_FRAME_EXTRA);
        record[1..][..LONG_FRAME_EXTRA].copy_from_slice(&(long_length as u32).to_le_bytes());
        long_length
    }

    #[cold]
    #[inline(never)]
    fn next_chunk(&mut self, record_length: usize) -> bool {
        // Chunks double, so a short-lived thread costs one page and a busy one few system calls.
        let wanted = self.chunk.as_ref().map_or(0, |full| chunk::MAX_BYTES.min(2 * full.size()));
        self.seal();
        let least = chunk::HEADER_BYTES + record_length + LONG_FRAME_EXTRA;
        let fits = record_length <= MAX_RECORD_BYTES;
        let Some((mapping, sync)) =
            fits.then(|| self.file.chunk(self.thread, least, wanted)).flatten()
        else {
            return false;
        };
        mapping.populate();
        // SAFETY: a chunk is mapped, so not null, and is larger than its header.
        self.next = unsafe { NonNull::new_unchecked(mapping.start().add(chunk::HEADER_BYTES)) };
        self.room = mapping.size() - chunk::HEADER_BYTES;
        self.last_ticks = sync.ticks;
        self.chunk = Some(mapping);
        true
    }

    /// Closes and unmaps the chunk, so that the program's memory does not grow with the trace.
    fn seal(&mut self) {
        let Some(mapping) = self.chunk.take() else { return };
        let used = mapping.size() - std::mem::take(&mut self.room);
        // SAFETY: these bytes are in the mapping, and only this thread writes to them.
        let bytes = unsafe { std::slice::from_raw_parts(mapping.start(), used) };
        let seal = layout::seal(&bytes[chunk::HEADER_BYTES..]);
        mapping.word(chunk::SEAL).store(seal, Release);
        self.next = NonNull::dangling();
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.seal();
    }
}
