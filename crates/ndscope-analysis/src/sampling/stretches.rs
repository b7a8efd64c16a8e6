//! Finds the stretches of time in which one kernel had a GPU to itself.

use std::ops::Range;

/// Launches of one kernel are back to back if the pause is no longer than this, and no more than
/// one part in this many of the launch before it.
const LONGEST_PAUSE_NS: u64 = 100_000;
const PAUSE_PARTS: u64 = 10;

/// A kernel's number; `None` for other work, such as a fill.
pub type Owner = Option<usize>;

#[derive(Default)]
pub struct Stretches {
    owner: Owner,
    /// Its start lies after the end of all other owners' work, and its end is the latest so far.
    present: Range<u64>,
    allowed_pause_ns: u64,
}

impl Stretches {
    /// Takes work in the order of its starts, and returns the stretch that it ends, if any.
    pub fn add(&mut self, owner: Owner, work: Range<u64>) -> Option<(usize, Range<u64>)> {
        let (before, old) = (self.owner, self.present.clone());
        let pause = old.end..=old.end.saturating_add(self.allowed_pause_ns);
        // cuBLAS clears a few bytes before each of its kernels.
        if owner.is_none() && pause.contains(&work.start) && pause.contains(&work.end) {
            return None;
        }
        let goes_on = owner == before && work.start <= *pause.end();
        if work.end >= old.end {
            self.owner = owner;
            self.allowed_pause_ns = LONGEST_PAUSE_NS.min((work.end - work.start) / PAUSE_PARTS);
            self.present.end = work.end;
        }
        if goes_on {
            return None;
        }
        self.present.start = old.start.max(work.start).max(work.end.min(old.end));
        before.zip(Some(old.start..old.end.min(work.start)).filter(|it| !it.is_empty()))
    }

    pub fn finish(&mut self) -> Option<(usize, Range<u64>)> {
        let Self { owner, present, .. } = std::mem::take(self);
        owner.zip(Some(present).filter(|it| !it.is_empty()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(work: &[(Owner, Range<u64>)]) -> Vec<(usize, Range<u64>)> {
        let mut stretches = Stretches::default();
        let ended = work.iter().filter_map(|(owner, work)| stretches.add(*owner, work.clone()));
        Vec::from_iter(ended).into_iter().chain(stretches.finish()).collect()
    }

    #[test]
    fn only_short_pauses_of_one_kernel_are_bridged() {
        let (a, b) = (Some(0), Some(1));
        let found = of(&[(a, 100..200), (a, 210..310), (a, 321..400), (b, 400..500)]);
        assert_eq!(found, [(0, 100..310), (0, 321..400), (1, 400..500)]);
        let filled =
            of(&[(a, 0..100), (None, 102..105), (a, 108..208), (None, 210..250), (a, 250..350)]);
        assert_eq!(filled, [(0, 0..208), (0, 250..350)]);
    }

    #[test]
    fn time_that_is_shared_belongs_to_nobody() {
        let (a, b) = (Some(0), Some(1));
        assert_eq!(of(&[(a, 0..100), (b, 60..160)]), [(0, 0..60), (1, 100..160)]);
        let nested = of(&[(a, 0..100), (b, 20..50), (None, 30..40), (a, 45..60), (None, 90..95)]);
        assert_eq!(nested, [(0, 0..20), (0, 50..90), (0, 95..100)]);
    }
}
