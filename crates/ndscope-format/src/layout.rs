//! Where things stand in a process file: a header, then chunks, each filled by one thread.
//!
//! Headers are little-endian 64-bit words, named here by their index.

pub const EXTENSION: &str = "ndp";
pub const MAJOR_VERSION: u64 = 1;
pub const MINOR_VERSION: u64 = 6;
/// Chunks start at multiples of this.
pub const ALIGNMENT: usize = 4096;

pub mod header {
    pub const BYTES: usize = 4096;
    pub const MAGIC_VALUE: u64 = u64::from_le_bytes(*b"NDSCOPE\0");

    pub const MAGIC: usize = 0;
    /// The major version in the low half, the minor in the high half.
    pub const VERSION: usize = 1;
    pub const FIRST_CHUNK: usize = 2;
    /// The offset at which the last chunk ends.
    pub const END: usize = 3;
    pub const DROPPED: usize = 4;
    /// A [`Stop`](crate::records::Stop), or 0.
    pub const STOP: usize = 5;
    /// 0, or [`EXITED`] plus the status that was given to `exit`.
    pub const EXIT: usize = 6;
    /// Ticks and nanoseconds, read together when the file was created.
    pub const FIRST_SYNC: usize = 7;
    /// Which of the two pairs at [`LATE_SYNCS`] is whole.
    pub const LATE_SYNC_CHOICE: usize = 9;
    pub const LATE_SYNCS: usize = 10;
    /// 1 if the writer holds an exclusive `flock` for as long as its program runs.
    pub const LOCKED: usize = 14;
    /// 0 until the file is finished; then the [checksum](super::checksum) of the header with
    /// this word as 0.
    pub const CHECKSUM: usize = 15;
    /// When the file was refused a chunk, on the monotonic clock, or 0.
    pub const STOPPED_NS: usize = 16;
    /// When CUDA's work was last collected, on the monotonic clock, or 0.
    pub const COLLECTED_NS: usize = 17;
    /// 1 while the process has reached neither OpenCL nor CUDA. NVTX alone gives it a file.
    pub const ONLY_ANNOTATES: usize = 18;
    /// 1 once the process has recorded a program's PTX.
    pub const HAS_PTX: usize = 19;
    /// How many ranks the process's job has, or 0.
    pub const RANKS: usize = 20;
    /// The words up to here are 0, and free for later minor versions.
    pub const WORDS: usize = 24;

    pub const EXITED: u64 = 1 << 32;
    /// Where the fields of the [`Process`](crate::records::Process) record start.
    pub const PROCESS_OFFSET: usize = WORDS * 8;
}

pub mod chunk {
    pub const HEADER_BYTES: usize = WORDS * 8;
    pub const MAX_BYTES: usize = 256 << 10;
    pub const MAGIC_VALUE: u32 = u32::from_le_bytes(*b"CHNK");

    /// The magic number in the low half, the chunk's size in the high half.
    pub const MAGIC_AND_SIZE: usize = 0;
    /// A number for the thread that the process never reuses, and the kernel's thread id.
    pub const THREAD: usize = 1;
    /// Ticks and nanoseconds, read together. The first record counts from these ticks.
    pub const SYNC: usize = 2;
    /// The checksum of the words before it.
    pub const CHECKSUM: usize = 4;
    /// 0 while the chunk is open; then its [seal](super::seal).
    pub const SEAL: usize = 5;
    pub const WORDS: usize = 6;
}

/// Word `index` of a header, or 0 past the end of `bytes`.
pub fn word(bytes: &[u8], index: usize) -> u64 {
    let word = bytes.get(index * 8..).and_then(|rest| rest.first_chunk());
    word.map_or(0, |word| u64::from_le_bytes(*word))
}

pub fn halves(low: u32, high: u32) -> u64 {
    u64::from(low) | u64::from(high) << 32
}

/// The bytes in use, header included, in the low half; their records' checksum in the high half.
pub fn seal(records: &[u8]) -> u64 {
    halves((chunk::HEADER_BYTES + records.len()) as u32, (checksum(records) >> 32) as u32)
}

/// Finds accidental damage, and is never 0. Four lanes keep it far below the cost of a record.
pub fn checksum(bytes: &[u8]) -> u64 {
    let mix =
        |state: u64, word: u64| (state ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
    let (blocks, tail) = bytes.as_chunks::<32>();
    let mut last = [0; 32];
    last[..tail.len()].copy_from_slice(tail);
    let mut lanes = [1, 2, 3, 4];
    for block in blocks.iter().chain([&last]) {
        for (lane, word) in lanes.iter_mut().zip(block.as_chunks().0) {
            *lane = mix(*lane, u64::from_le_bytes(*word));
        }
    }
    mix(lanes.into_iter().fold(bytes.len() as u64, mix), 0) | 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_flipped_bit_breaks_the_seal() {
        let mut records: Vec<u8> = (0..100).collect();
        let whole = seal(&records);
        for bit in 0..records.len() * 8 {
            records[bit / 8] ^= 1 << (bit % 8);
            assert_ne!(seal(&records), whole, "bit {bit}");
            records[bit / 8] ^= 1 << (bit % 8);
        }
    }
}
