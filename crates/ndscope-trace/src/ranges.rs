//! Pairs the beginnings of annotated ranges with their ends.

use crate::text;
use ndscope_format::cuda::records::{Mark, RangeBegin, RangeEnd};
use ndscope_model::{Annotation, Fold, Range};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// Ranges that are pushed deeper hold no commands of their own.
const MAX_DEPTH: usize = 64;

#[derive(Default)]
pub struct Ranges {
    open: FxHashMap<u64, Range>,
    /// The ids of each thread's pushed ranges, innermost last.
    pushed: FxHashMap<u32, Vec<u64>>,
}

impl Ranges {
    #[inline]
    pub fn innermost(&self, thread: u32) -> Option<Arc<Annotation>> {
        let id = self.pushed.get(&thread)?.last()?;
        Some(self.open.get(id)?.annotation.clone())
    }

    pub fn begin(&mut self, range: RangeBegin<'_>, thread: u32, now: u64) {
        let depth = self.pushed.get(&thread).map_or(0, Vec::len);
        let is_nested = range.pushed && depth < MAX_DEPTH;
        let outer = is_nested.then(|| self.innermost(thread)).flatten();
        let opened = Self::instant(range.domain, range.name, outer, thread, now);
        self.open.insert(range.id, opened);
        if is_nested {
            self.pushed.entry(thread).or_default().push(range.id);
        }
    }

    pub fn end(&mut self, RangeEnd { id }: RangeEnd, now: u64, fold: &mut impl Fold) {
        let Some(range) = self.open.remove(&id) else { return };
        // Domains pop independently, so it may not be the innermost.
        if let Some(stack) = self.pushed.get_mut(&range.thread)
            && let Some(place) = stack.iter().rposition(|&pushed| pushed == id)
        {
            stack.remove(place);
            self.unlink(range.thread, place);
        }
        fold.range(&Range { end_ns: now.max(range.start_ns), ..range });
    }

    /// Lets the ranges from `place` on no longer count as inside the one that was there.
    fn unlink(&mut self, thread: u32, place: usize) {
        let stack = &self.pushed[&thread];
        let annotation = |id| Some(self.open.get(id)?.annotation.clone());
        let mut outer = stack[..place].last().filter(|_| place < stack.len()).and_then(annotation);
        for id in &stack[place..] {
            if let Some(Range { annotation, .. }) = self.open.get_mut(id) {
                let (domain, name) = (annotation.domain.clone(), annotation.name.clone());
                *annotation = Arc::new(Annotation { domain, name, outer });
                outer = Some(annotation.clone());
            }
        }
    }

    pub fn mark(mark: Mark<'_>, thread: u32, now: u64, fold: &mut impl Fold) {
        fold.range(&Self::instant(mark.domain, mark.name, None, thread, now));
    }

    fn instant(
        domain: &[u8],
        name: &[u8],
        outer: Option<Arc<Annotation>>,
        thread: u32,
        now: u64,
    ) -> Range {
        let annotation = Arc::new(Annotation { domain: text(domain), name: text(name), outer });
        Range { annotation, thread, start_ns: now, end_ns: now, is_open: false }
    }

    pub fn finish(&mut self, end_ns: u64, fold: &mut impl Fold) {
        let mut left: Vec<_> = self.open.drain().collect();
        left.sort_unstable_by_key(|(id, _)| *id);
        for (_, range) in left {
            fold.range(&Range { end_ns: end_ns.max(range.start_ns), is_open: true, ..range });
        }
    }
}
