//! A memory's contents as a stream, so that no memory has to fit the host's.

use crate::npy::Array;
use crate::sequence::Sequence;
use crate::{Block, Capsule, Element, Error};
use ndscope_format::xxh64::Xxh64;
use ndscope_model::capsule::Contents;
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

pub struct Source {
    origin: Origin,
    position: u64,
    bytes: u64,
}

enum Origin {
    Zeros,
    Raw { path: PathBuf, file: File, start: u64, checksum: Option<(u64, Xxh64)> },
    Npy(PathBuf, Array),
    Computed(Sequence),
}

pub(crate) fn file_name(contents: &Contents) -> Option<&str> {
    match contents {
        Contents::Raw { file, .. } | Contents::Npy(file) => Some(file),
        _ => None,
    }
}

impl Origin {
    fn raw(path: PathBuf, start: u64, xxh64: Option<u64>) -> Result<Self, Error> {
        let checksum = xxh64.map(|expected| (expected, Xxh64::default()));
        match File::open(&path) {
            Ok(file) => Ok(Self::Raw { path, file, start, checksum }),
            Err(cause) => Err(Error::Unreadable { path, cause }),
        }
    }
}

impl Source {
    /// `contents` is the block's `before` or `after`. `None` gives zeros.
    pub fn open(
        capsule: &Capsule,
        block: &Block,
        contents: Option<&Contents>,
    ) -> Result<Self, Error> {
        let origin = match contents {
            None => Origin::Zeros,
            Some(Contents::Raw { file, xxh64 }) => {
                let xxh64 = xxh64.as_ref().and_then(|it| u64::from_str_radix(it, 16).ok());
                Origin::raw(capsule.folder.file(file)?, 0, xxh64)?
            }
            Some(Contents::Npy(file)) => {
                let path = capsule.folder.file(file)?;
                match Array::open(&path, block.element) {
                    Ok(array) if array.stored_bytes() == block.bytes => Origin::Npy(path, array),
                    Ok(_) => return Err(unusable(&path, "its size has changed".into())),
                    Err(problem) => return Err(unusable(&path, problem)),
                }
            }
            Some(computed) => {
                let key = format!("memory.{}", block.name);
                let sequence = Sequence::new(computed, block.element, block.bytes, &key);
                Origin::Computed(sequence.map_err(|flaw| flaw.within(&capsule.path))?)
            }
        };
        Ok(Self { origin, position: 0, bytes: block.bytes })
    }

    /// `bytes` from `start`, in a file of ndscope's own.
    pub fn part_of(path: &Path, start: u64, bytes: u64) -> Result<Self, Error> {
        Ok(Self { origin: Origin::raw(path.to_owned(), start, None)?, position: 0, bytes })
    }

    /// Any part, without its checksum. `element_bytes` are those of the block's elements.
    pub fn read_at(&mut self, range: Range<u64>, element_bytes: u64) -> Result<Vec<u8>, Error> {
        if let Origin::Raw { checksum, .. } = &mut self.origin {
            *checksum = None;
        }
        let start = range.start - range.start % element_bytes;
        let end = range.end.next_multiple_of(element_bytes).min(self.bytes).max(range.end);
        let mut chunk = vec![0; (end - start) as usize];
        self.position = start;
        self.fill(&mut chunk)?;
        Ok(chunk[(range.start - start) as usize..(range.end - start) as usize].to_vec())
    }

    /// Fills `chunk` with the next bytes. Any chunk but the last holds whole elements. A wrong
    /// checksum is an error at the last.
    pub fn fill(&mut self, chunk: &mut [u8]) -> Result<(), Error> {
        let position = self.position;
        self.position += chunk.len() as u64;
        match &mut self.origin {
            Origin::Zeros => chunk.fill(0),
            Origin::Raw { path, file, start, checksum } => {
                let read = file.read_exact_at(chunk, *start + position);
                read.map_err(|cause| Error::Unreadable { path: path.clone(), cause })?;
                let Some((expected, hash)) = checksum else { return Ok(()) };
                hash.update(chunk);
                if self.position == self.bytes && hash.finish() != *expected {
                    let problem = format!(
                        "its XXH64 is {:016x}, and the manifest says {expected:016x}\n\
                         capture it again; if you changed the file yourself, remove its `xxh64`",
                        hash.finish()
                    );
                    return Err(Error::Damaged { path: path.clone(), problem });
                }
            }
            Origin::Npy(path, array) => {
                array.fill(position, chunk).map_err(|problem| unusable(path, problem))?;
            }
            Origin::Computed(sequence) => {
                let value = |index| Ok(sequence.value(index));
                _ = fill_lanes(sequence.element, position, chunk, value);
            }
        }
        Ok(())
    }
}

fn unusable(path: &Path, problem: String) -> Error {
    Error::Invalid { place: path.display().to_string(), problem }
}

/// Fills a chunk that begins `position` bytes into a memory. `value` gives the bits of each value
/// in turn, by its number. Padding gets zeros and has no number.
pub(crate) fn fill_lanes(
    element: Element,
    position: u64,
    chunk: &mut [u8],
    mut value: impl FnMut(u64) -> Result<u64, String>,
) -> Result<(), String> {
    let width = element.scalar.bytes();
    let mut index = position / element.bytes() * element.lanes as u64;
    for stored in chunk.chunks_mut(element.bytes() as usize) {
        for (lane, bytes) in stored.chunks_exact_mut(width).enumerate() {
            let is_padding = lane >= element.lanes;
            let bits = if is_padding { 0 } else { value(index)? };
            bytes.copy_from_slice(&bits.to_le_bytes()[..width]);
            index += u64::from(!is_padding);
        }
    }
    Ok(())
}
