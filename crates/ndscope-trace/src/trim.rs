//! Finishes the file of a process that has ended.

use crate::ProcessFile;
use crate::cursor::published_length;
use crate::file::{header_checksum, read_up_to};
use ndscope_format::layout::{self, chunk, header, word};
use std::io;
use std::os::unix::fs::FileExt;

/// Seals the open chunks, cuts off the unused end, and gives the header its checksum. The file
/// stays readable after each step. The process must be gone, or the cut would crash it.
pub fn trim(mut process: ProcessFile) -> io::Result<()> {
    process.reread_header();
    let mut damage = Vec::new();
    let chunks = process.chunks(&mut 0, &mut damage);
    if process.is_trimmed() || !damage.is_empty() {
        return Ok(());
    }
    let file = std::fs::OpenOptions::new().write(true).open(&process.path)?;
    let mut end = process.word(header::END);
    let mut bytes = Vec::new();
    for chunk in chunks {
        bytes.resize(chunk::HEADER_BYTES, 0);
        read_up_to(&process.file, chunk.offset, &mut bytes);
        let mut seal = word(&bytes, chunk::SEAL);
        if seal == 0 {
            bytes.resize(chunk.size, 0);
            read_up_to(&process.file, chunk.offset, &mut bytes);
            seal = layout::seal(&bytes[chunk::HEADER_BYTES..published_length(&bytes)]);
            file.write_all_at(&seal.to_le_bytes(), chunk.offset + 8 * chunk::SEAL as u64)?;
        }
        end = chunk.offset + u64::from(seal as u32);
    }
    process.header[8 * header::END..][..8].copy_from_slice(&end.to_le_bytes());
    let checksum = header_checksum(&process.header);
    process.header[8 * header::CHECKSUM..][..8].copy_from_slice(&checksum.to_le_bytes());
    file.write_all_at(&process.header[..8 * header::WORDS], 0)?;
    file.set_len(end)
}
