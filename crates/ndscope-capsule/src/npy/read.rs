//! Reads an array in C's order, as the elements of a memory.

use super::header::Header;
use crate::Element;
use crate::contents::fill_lanes;
use crate::number::{Number, bits};
use ndscope_model::capsule::Scalar;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

pub(crate) struct Array {
    header: Header,
    file: BufReader<File>,
    /// The type in the file; for records, bytes.
    scalar: Scalar,
    values: u64,
    /// What the values become. Its padding is not in the file.
    target: Element,
    /// Whether the file has numbers for the padding of the memory's own elements.
    has_padding: bool,
    /// The data of an array in Fortran's order, which cannot be streamed.
    whole: Vec<u8>,
}

impl Array {
    /// Its numbers are converted to `element`. Without one, they keep their type.
    pub fn open(path: &Path, element: Option<Element>) -> Result<Self, String> {
        let file = File::open(path).map_err(|error| error.to_string())?;
        let length = file.metadata().map_err(|error| error.to_string())?.len();
        let mut file = BufReader::new(file);
        let header = Header::read(&mut file)?;
        let found = length.saturating_sub(header.start);
        let count = header.shape.iter().fold(1_u64, |product, &it| product.saturating_mul(it));
        let (scalar, values) = match header.scalar {
            Some(scalar) => (scalar, count.saturating_mul(1 + u64::from(header.is_complex))),
            None if found.is_multiple_of(count) => (Scalar::Uchar, found),
            None => return Err(format!("{found} bytes are not {count} whole records")),
        };
        let needed = values.saturating_mul(scalar.bytes() as u64);
        if found != needed {
            let how = if found < needed { "it is cut short" } else { "it is too long" };
            return Err(format!("{how}: its header needs {needed} bytes of data, not {found}"));
        }
        let element = element.filter(|_| header.scalar.is_some());
        let element = element.unwrap_or(Element { scalar, ..Element::BYTE });
        let is_padded = element.lanes != element.stored_lanes;
        let has_padding = is_padded && header.shape.last() == Some(&(element.stored_lanes as u64));
        let target =
            if has_padding { Element { lanes: element.stored_lanes, ..element } } else { element };
        if !values.is_multiple_of(target.lanes as u64) {
            return Err(format!("{values} numbers are not a whole number of {}", target.name()));
        }
        Ok(Self { header, file, scalar, values, target, has_padding, whole: Vec::new() })
    }

    pub fn shape(&self) -> &[u64] {
        &self.header.shape
    }

    /// Whether the shape counts exactly the lanes of the memory's elements.
    pub fn has_every_lane(&self) -> bool {
        self.header.scalar.is_some() && !self.header.is_complex && !self.has_padding
    }

    /// How much memory it fills.
    pub fn stored_bytes(&self) -> u64 {
        (self.values / self.target.lanes as u64).saturating_mul(self.target.bytes())
    }

    /// Chunks must follow one another.
    pub fn fill(&mut self, position: u64, chunk: &mut [u8]) -> Result<(), String> {
        let (target, Header { is_fortran, is_big_endian, .. }) = (self.target, &self.header);
        let is_as_stored = target.scalar == self.scalar && target.lanes == target.stored_lanes;
        if is_as_stored && !is_fortran && !is_big_endian {
            return self.file.read_exact(chunk).map_err(|error| error.to_string());
        }
        if *is_fortran && self.whole.is_empty() {
            self.file.read_to_end(&mut self.whole).map_err(|error| error.to_string())?;
        }
        fill_lanes(target, position, chunk, |index| match self.bits(index)? {
            bits if self.scalar == target.scalar => Ok(bits),
            bits => Number::from_bits(self.scalar, bits).to_bits(target.scalar).map_err(|why| {
                let (from, to) = (self.scalar.name(), target.scalar.name());
                format!(
                    "its number {index} cannot be converted from {from} to {to}: {why}\n\
                     to pass the bytes as they are, give the memory the `type` {from}"
                )
            }),
        })
    }

    fn bits(&mut self, index: u64) -> Result<u64, String> {
        let (mut word, width) = ([0; 8], self.scalar.bytes());
        let word = &mut word[..width];
        if self.header.is_fortran {
            let start = self.fortran_index(index) as usize * width;
            word.copy_from_slice(self.whole.get(start..start + width).ok_or("it is cut short")?);
        } else {
            self.file.read_exact(word).map_err(|error| error.to_string())?;
        }
        if self.header.is_big_endian {
            word.reverse();
        }
        Ok(bits(word))
    }

    /// Where the first axis changes fastest, in place of the last.
    fn fortran_index(&self, index: u64) -> u64 {
        let parts = 1 + u64::from(self.header.is_complex);
        let step = |(rest, place), &size: &u64| (rest / size, place * size + rest % size);
        let (_, place) = self.header.shape.iter().rev().fold((index / parts, 0), step);
        place * parts + index % parts
    }
}
