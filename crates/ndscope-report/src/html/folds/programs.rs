//! The source of one process's programs. A text that many of them share is kept once.

use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

const MAX_TEXT_BYTES: usize = 16 << 20;
const MAX_TOTAL_BYTES: usize = 64 << 20;
const MAX_PROGRAMS: usize = 100_000;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Source {
    Text(Arc<String>),
    /// There was too much to keep.
    TooLarge,
    /// Its program was not made from source.
    Binary,
    /// It belongs to no program that the trace knows.
    NoProgram,
}

#[derive(Default)]
pub struct Programs {
    sources: FxHashMap<u64, Source>,
    texts: FxHashSet<Arc<String>>,
    bytes: usize,
}

impl Programs {
    pub fn add(&mut self, program: u64, text: &str) {
        if self.sources.len() < MAX_PROGRAMS {
            let source = self.keep(text).map_or(Source::TooLarge, Source::Text);
            self.sources.insert(program, source);
        }
    }

    fn keep(&mut self, text: &str) -> Option<Arc<String>> {
        let text = (text.len() <= MAX_TEXT_BYTES).then(|| Arc::new(text.to_owned()))?;
        if !self.texts.contains(&text) && self.bytes + text.len() <= MAX_TOTAL_BYTES {
            self.bytes += text.len();
            self.texts.insert(text.clone());
        }
        self.texts.get(&text).cloned()
    }

    pub fn source_of(&self, program: u64) -> Source {
        match self.sources.get(&program) {
            Some(source) => source.clone(),
            None if program == 0 => Source::NoProgram,
            None if self.sources.len() == MAX_PROGRAMS => Source::TooLarge,
            None => Source::Binary,
        }
    }

    /// Forgets the process's programs, and the texts that no launched kernel came from.
    pub fn finish(&mut self) {
        self.sources.clear();
        self.texts.retain(|text| Arc::strong_count(text) > 1);
        self.bytes = self.texts.iter().map(|text| text.len()).sum();
    }
}
