//! Writes what one argument sees of a memory as an array.

use super::{MAGIC, code};
use crate::{Block, Element, Error, View};
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// The data begins at a multiple of this.
const ALIGNMENT: usize = 64;

/// The file is readable by its owner only, and appears when it is complete.
pub struct NpyWriter {
    draft: NamedTempFile,
    path: PathBuf,
    range: Range<u64>,
    element: Element,
}

/// The array's elements and shape. Structs become rows of bytes.
fn layout(block: &Block, view: &View) -> (Element, Vec<u64>) {
    let bytes = view.range.end - view.range.start;
    let Some(element) = view.element.filter(|it| bytes.is_multiple_of(it.bytes())) else {
        let row = view.element_bytes.filter(|&it| it > 1 && bytes.is_multiple_of(it));
        return (Element::BYTE, row.map_or(vec![bytes], |row| vec![bytes / row, row]));
    };
    let mut shape = match (&block.memory.image, &block.shape) {
        (Some(image), _) if view.is_image => image.size.iter().rev().copied().collect(),
        (_, Some(shape)) if bytes == block.bytes && view.element == block.element => {
            return (element, shape.clone());
        }
        _ => vec![bytes / element.bytes()],
    };
    shape.extend((element.lanes > 1).then_some(element.lanes as u64));
    (element, shape)
}

fn header(element: Element, shape: &[u64]) -> Vec<u8> {
    let order = if element.scalar.bytes() == 1 { '|' } else { '<' };
    let (code, shape) =
        (code(element.scalar), String::from_iter(shape.iter().map(|it| format!("{it}, "))));
    let text = format!("{{'descr': '{order}{code}', 'fortran_order': False, 'shape': ({shape})}}");
    let before = MAGIC.len() + 4;
    let length = (before + text.len() + 1).next_multiple_of(ALIGNMENT) - before;
    let text = format!("{text:width$}\n", width = length - 1);
    [MAGIC, &[1, 0], &(length as u16).to_le_bytes(), text.as_bytes()].concat()
}

fn unwritable(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::Unwritable { path: path.to_owned(), cause }
}

impl NpyWriter {
    pub fn create(path: &Path, block: &Block, view: &View) -> Result<Self, Error> {
        let (element, shape) = layout(block, view);
        let draft = NamedTempFile::new_in(path.parent().unwrap_or(path));
        let mut draft = draft.map_err(unwritable(path))?;
        draft.write_all(&header(element, &shape)).map_err(unwritable(path))?;
        Ok(Self { draft, path: path.to_owned(), range: view.range.clone(), element })
    }

    /// Takes the memory's chunks in order. `position` is that of `chunk` in the memory.
    pub fn feed(&mut self, position: u64, chunk: &[u8]) -> Result<(), Error> {
        let within = |at: u64| at.saturating_sub(position).min(chunk.len() as u64) as usize;
        let (from, to) = (within(self.range.start), within(self.range.end));
        let (stored, part) = (self.element.bytes(), &chunk[from..to]);
        let used = (self.element.lanes * self.element.scalar.bytes()) as u64;
        let written = if used == stored || part.is_empty() {
            self.draft.write_all(part)
        } else {
            let places = position + from as u64 - self.range.start..;
            let lanes = part.iter().zip(places).filter(|(_, place)| place % stored < used);
            self.draft.write_all(&Vec::from_iter(lanes.map(|(&byte, _)| byte)))
        };
        written.map_err(unwritable(&self.path))
    }

    pub fn finish(self) -> Result<(), Error> {
        let persisted = self.draft.persist(&self.path);
        persisted.map(drop).map_err(|failure| unwritable(&self.path)(failure.error))
    }
}
