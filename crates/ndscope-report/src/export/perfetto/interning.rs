//! Each text is written once, and then named by a number.

use super::messages::{Interned, InternedData};
use rustc_hash::FxHashMap;

/// Past this, the texts are forgotten and written again as they are needed.
const MAX_BYTES: usize = 4 << 20;
/// What an entry takes besides its text.
const ENTRY_BYTES: usize = 64;

#[derive(Clone, Copy)]
pub enum Kind {
    Category,
    Name,
    DetailName,
    DetailValue,
}

#[derive(Default)]
pub struct Texts {
    numbers: [FxHashMap<Box<str>, u64>; 4],
    bytes: usize,
    /// Those that the next packet has to carry.
    pub unwritten: Option<Box<InternedData>>,
}

impl Texts {
    pub fn is_full(&self) -> bool {
        self.bytes > MAX_BYTES
    }

    pub fn number(&mut self, kind: Kind, text: &str) -> u64 {
        let numbers = &mut self.numbers[kind as usize];
        if let Some(&number) = numbers.get(text) {
            return number;
        }
        let iid = numbers.len() as u64 + 1;
        numbers.insert(text.into(), iid);
        self.bytes += ENTRY_BYTES + text.len();
        let unwritten = self.unwritten.get_or_insert_default();
        let list = match kind {
            Kind::Category => &mut unwritten.event_categories,
            Kind::Name => &mut unwritten.event_names,
            Kind::DetailName => &mut unwritten.debug_annotation_names,
            Kind::DetailValue => &mut unwritten.debug_annotation_string_values,
        };
        list.push(Interned { iid, name: text.into() });
        iid
    }
}
