//! A text that repeats is written once, and then named by a number.

use super::messages::{Interned, InternedData};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;

/// For each kind. Past this, new texts are written out wherever they are used.
const MAX_BYTES: usize = 16 << 20;
/// What an entry takes besides its text.
const ENTRY_BYTES: usize = 64;
const RECENT_TEXTS: usize = 1 << 14;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Category,
    Name,
    DetailName,
    DetailValue,
}

#[derive(Default)]
struct Numbers {
    by_text: FxHashMap<Box<str>, u64>,
    bytes: usize,
}

pub struct Texts {
    kinds: [Numbers; 4],
    /// The hashes of some values that were met once. Most are never met again.
    recent: Vec<u64>,
    /// Those that the next packet has to carry.
    pub unwritten: Option<Box<InternedData>>,
}

impl Texts {
    pub fn new() -> Self {
        Self { kinds: Default::default(), recent: vec![0; RECENT_TEXTS], unwritten: None }
    }

    /// Its number, or else the text itself.
    pub fn refer(&mut self, kind: Kind, text: &str) -> (Option<u64>, Option<String>) {
        let number = self.number(kind, text);
        (number, number.is_none().then(|| text.into()))
    }

    /// Categories and the names of details are few, and always get one.
    pub fn number(&mut self, kind: Kind, text: &str) -> Option<u64> {
        if let Some(&number) = self.kinds[kind as usize].by_text.get(text) {
            return Some(number);
        }
        let is_worth_it = kind != Kind::DetailValue || self.is_recent(text);
        let numbers = &mut self.kinds[kind as usize];
        if !is_worth_it || numbers.bytes > MAX_BYTES {
            return None;
        }
        let iid = numbers.by_text.len() as u64 + 1;
        numbers.by_text.insert(text.into(), iid);
        numbers.bytes += ENTRY_BYTES + text.len();
        let unwritten = self.unwritten.get_or_insert_default();
        let list = match kind {
            Kind::Category => &mut unwritten.event_categories,
            Kind::Name => &mut unwritten.event_names,
            Kind::DetailName => &mut unwritten.debug_annotation_names,
            Kind::DetailValue => &mut unwritten.debug_annotation_string_values,
        };
        list.push(Interned { iid, name: text.into() });
        Some(iid)
    }

    fn is_recent(&mut self, text: &str) -> bool {
        let hash = FxBuildHasher.hash_one(text);
        std::mem::replace(&mut self.recent[hash as usize % RECENT_TEXTS], hash) == hash
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_gets_a_number_when_it_repeats_and_a_name_while_there_is_room() {
        let mut texts = Texts::new();
        let uses = [(); 3].map(|()| texts.refer(Kind::DetailValue, "a"));
        assert_eq!(uses, [(None, Some("a".into())), (Some(1), None), (Some(1), None)]);
        assert_eq!(texts.unwritten.take().unwrap().debug_annotation_string_values.len(), 1);

        assert_eq!(texts.number(Kind::Name, &"b".repeat(MAX_BYTES)), Some(1));
        assert_eq!(texts.refer(Kind::Name, "c"), (None, Some("c".into())));
    }
}
