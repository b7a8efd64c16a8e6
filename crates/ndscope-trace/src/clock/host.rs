//! Turns the writer's ticks into nanoseconds, along straight lines between its sync points.

use ndscope_format::clock::Sync;
use std::cell::Cell;

/// Closer points would only add their own jitter to the rate.
const MIN_SPACING_NS: u64 = 100_000_000;
const FRACTION_BITS: u32 = 40;

#[derive(Default)]
pub struct HostClock {
    points: Vec<Sync>,
    /// The line that was used last, since times come in order.
    line: Cell<Line>,
}

#[derive(Clone, Copy, Default)]
struct Line {
    ticks: u64,
    ns: u64,
    /// The ticks for which it holds.
    length: u64,
    rate: u64,
}

impl HostClock {
    pub fn add(&mut self, points: impl Iterator<Item = Sync>) {
        let mut all = std::mem::take(&mut self.points);
        all.extend(points);
        all.sort_unstable();
        for point in all {
            match self.points[..] {
                [.., last] if point.ticks <= last.ticks || point.ns <= last.ns => continue,
                [.., before, last] if last.ns - before.ns < MIN_SPACING_NS => _ = self.points.pop(),
                _ => {}
            }
            self.points.push(point);
        }
        // The last line also serves for all later ticks, so it must not be a short one.
        if let [_, .., before, last] = self.points[..]
            && last.ns - before.ns < MIN_SPACING_NS
        {
            self.points.swap_remove(self.points.len() - 2);
        }
        self.line.take();
    }

    #[inline(always)]
    pub fn ns(&self, ticks: u64) -> u64 {
        let mut line = self.line.get();
        if ticks.wrapping_sub(line.ticks) >= line.length {
            line = self.line_at(ticks);
        }
        let scaled = u128::from(ticks.saturating_sub(line.ticks)) * u128::from(line.rate);
        line.ns.saturating_add((scaled >> FRACTION_BITS) as u64)
    }

    #[cold]
    fn line_at(&self, ticks: u64) -> Line {
        let last_start = self.points.len().saturating_sub(2);
        let start = self
            .points
            .partition_point(|point| point.ticks <= ticks)
            .saturating_sub(1)
            .min(last_start);
        let line = match self.points[start..] {
            [from, to, ..] => {
                let span = to.ticks - from.ticks;
                let rate = (u128::from(to.ns - from.ns) << FRACTION_BITS) / u128::from(span);
                let length = if start == last_start { u64::MAX - from.ticks } else { span };
                Line { ticks: from.ticks, ns: from.ns, length, rate: rate as u64 }
            }
            [only] => Line { ticks: only.ticks, ns: only.ns, length: 0, rate: 1 << FRACTION_BITS },
            [] => Line::default(),
        };
        self.line.set(line);
        line
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_a_change_of_rate_and_goes_on_past_the_last_point() {
        const SECOND: u64 = 1_000_000_000;
        let mut clock = HostClock::default();
        let points = [(0, 5), (2, 6), (6, 7)];
        clock.add(
            points.into_iter().map(|(ticks, ns)| Sync { ticks: ticks * SECOND, ns: ns * SECOND }),
        );
        let converted = [1, 4, 10, 1].map(|ticks| clock.ns(ticks * SECOND));
        assert_eq!(converted, [55, 65, 80, 55].map(|tenths| tenths * SECOND / 10));
    }
}
