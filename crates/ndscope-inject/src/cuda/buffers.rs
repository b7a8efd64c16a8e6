//! The memory that CUPTI writes its activity records to.
//!
//! CUPTI returns a buffer only when all of its work has finished, so one long kernel would keep
//! every earlier one out of the trace. But the memory stays ours, and CUPTI completes the records
//! in place. So the collector also reads the buffers that are still lent.

use super::activities::{Activities, State};
use super::cupti::Cupti;
use ndscope_format::cuda::cupti::INCOMPLETE;
use std::alloc::{self, Layout};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Acquire;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Smaller ones cost each launch more. Only the pages that are used take memory.
const BUFFER_BYTES: usize = 1 << 20;
const LAYOUT: Layout = Layout::new::<[u64; BUFFER_BYTES / 8]>();
const MAX_SPARE: usize = 16;

/// What CUPTI's threads and the collector pass each other. Buffers are named by their addresses.
struct Exchange {
    /// All zeros.
    spare: Vec<usize>,
    lent: Vec<usize>,
    /// With the bytes that are in use.
    returned: Vec<(usize, usize)>,
    is_closed: bool,
}

fn exchange() -> MutexGuard<'static, Exchange> {
    static EXCHANGE: Mutex<Exchange> = Mutex::new(Exchange {
        spare: Vec::new(),
        lent: Vec::new(),
        returned: Vec::new(),
        is_closed: false,
    });
    EXCHANGE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Without a buffer, CUPTI drops its records and counts them.
pub extern "C" fn lend(buffer: &mut usize, size: &mut usize, max_records: &mut usize) {
    let mut exchange = exchange();
    *buffer = match exchange.spare.pop() {
        _ if exchange.is_closed => 0,
        Some(spare) => spare,
        // SAFETY: the layout is not empty.
        None => (unsafe { alloc::alloc_zeroed(LAYOUT) }) as usize,
    };
    (*size, *max_records) = (if *buffer == 0 { 0 } else { BUFFER_BYTES }, 0);
    exchange.lent.extend((*buffer != 0).then_some(*buffer));
}

pub extern "C" fn take_back(_context: usize, _stream: u32, buffer: usize, _: usize, used: usize) {
    exchange().returned.push((buffer, used.min(BUFFER_BYTES)));
}

/// Lends no more, since nobody would read them.
pub fn close() {
    exchange().is_closed = true;
}

struct Lent {
    address: usize,
    /// The records before this offset are in the trace, or `waiting`.
    read: usize,
    /// Where the records ended at the last look.
    end: usize,
    /// The offsets and tokens of the records that were written as pending.
    waiting: Vec<(usize, u64)>,
}

/// The collector's view of the buffers.
#[derive(Default)]
pub struct Buffers {
    lent: Vec<Lent>,
    /// By kind, as far as they were needed.
    sizes: Vec<(u32, Option<usize>)>,
}

impl Buffers {
    pub fn lent_bytes(&self) -> usize {
        self.lent.iter().map(|buffer| buffer.end).sum()
    }

    /// The records of work that had not finished at the last look.
    pub fn waiting(&self) -> impl Iterator<Item = *const u8> {
        let all = self.lent.iter().flat_map(|it| it.waiting.iter().map(|at| it.address + at.0));
        all.map(|record| record as *const u8)
    }

    /// Whether some records were new and unfinished at the last look, and so are not yet written.
    pub fn has_put_off_work(&self) -> bool {
        self.lent.iter().any(|buffer| buffer.read < buffer.end)
    }

    pub fn has_unfinished_work(&self) -> bool {
        self.has_put_off_work() || self.waiting().next().is_some()
    }

    /// Writes what is new. `without_stamps` is the state of returned records that have none.
    pub fn read(&mut self, cupti: &Cupti, without_stamps: State, into: &mut Activities<'_>) {
        let (lent, returned) = {
            let mut exchange = exchange();
            (std::mem::take(&mut exchange.lent), std::mem::take(&mut exchange.returned))
        };
        let new = |address| Lent { address, read: 0, end: 0, waiting: Vec::new() };
        self.lent.extend(lent.into_iter().map(new));
        for mut buffer in std::mem::take(&mut self.lent) {
            match returned.iter().find(|returned| returned.0 == buffer.address) {
                Some(&(_, used)) => buffer.drain(cupti, used, without_stamps, into),
                None => {
                    buffer.peek(|kind| self.record_size(cupti, kind), into);
                    self.lent.push(buffer);
                }
            }
        }
    }

    fn record_size(&mut self, cupti: &Cupti, kind: u32) -> Option<usize> {
        if let Some(&(_, size)) = self.sizes.iter().find(|known| known.0 == kind) {
            return size;
        }
        let size = cupti.record_size(kind);
        self.sizes.push((kind, size));
        size
    }
}

impl Lent {
    fn record(&self, offset: usize) -> *const u8 {
        (self.address + offset) as *const u8
    }

    fn kind(&self, offset: usize) -> u32 {
        // SAFETY: records start inside the buffer, at multiples of 8, with their kind.
        unsafe { AtomicU32::from_ptr(self.record(offset) as *mut u32) }.load(Acquire)
    }

    /// Writes the record if CUPTI has completed it.
    fn write_if_finished(&self, offset: usize, token: u64, into: &mut Activities<'_>) -> bool {
        let kind = self.kind(offset);
        // SAFETY: a whole record of this kind stands there.
        kind & INCOMPLETE == 0 && unsafe { into.write_if_stamped(kind, self.record(offset), token) }
    }

    fn peek(&mut self, mut size_of: impl FnMut(u32) -> Option<usize>, into: &mut Activities<'_>) {
        let mut waiting = std::mem::take(&mut self.waiting);
        waiting.retain(|&(offset, token)| !self.write_if_finished(offset, token, into));
        let mut offset = self.read;
        while offset + 8 <= BUFFER_BYTES
            && let kind @ 1.. = self.kind(offset) & !INCOMPLETE
            && let Some(size) = size_of(kind).filter(|size| offset + size <= BUFFER_BYTES)
        {
            if offset == self.read && self.write_if_finished(offset, 0, into) {
                self.read += size;
            // A record that is new since the last look may be half written, and will mostly
            // have finished by the next.
            } else if offset == self.read && offset < self.end {
                // SAFETY: a whole record of this kind stands there.
                waiting.push((offset, unsafe { into.write_pending(kind, self.record(offset)) }));
                self.read += size;
            }
            offset += size;
        }
        (self.end, self.waiting) = (offset, waiting);
    }

    fn drain(self, cupti: &Cupti, used: usize, without_stamps: State, into: &mut Activities<'_>) {
        // SAFETY: CUPTI has returned the buffer, so it is ours alone.
        let bytes = unsafe { std::slice::from_raw_parts(self.record(0), used) };
        let unread = cupti.records(bytes).filter(|&offset| offset >= self.read);
        for (offset, token) in self.waiting.iter().copied().chain(unread.map(|offset| (offset, 0)))
        {
            let kind = self.kind(offset) & !INCOMPLETE;
            // SAFETY: a whole record of this kind stands there.
            unsafe { into.write(kind, self.record(offset), token, without_stamps) };
        }

        let start = self.address as *mut u8;
        if exchange().spare.len() < MAX_SPARE {
            // SAFETY: the buffer is ours, and nothing borrows from it any more.
            unsafe { start.write_bytes(0, used.max(self.end)) };
            exchange().spare.push(self.address);
        } else {
            // SAFETY: as above, and `lend` allocated it with this layout.
            unsafe { alloc::dealloc(start, LAYOUT) };
        }
    }
}
