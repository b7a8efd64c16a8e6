//! Places a device's stamps on the host's clock.
//!
//! No driver says reliably which clock it uses. But a command's QUEUED stamp was taken inside its
//! enqueue call, which bounds the offset between the clocks; two such bounds, some time apart,
//! bound the drift. Both bounds tighten as commands go by.

use ndscope_model::Times;

/// No real oscillator is further off than this.
const MAX_DRIFT: f64 = 1e-3;
/// How far stamps may contradict each other or the host before they are called impossible.
const TOLERANCE_NS: u64 = 1_000_000;
/// With nothing better to go on, a driver stamps a command this soon after the call begins.
const USUAL_DELAY_NS: f64 = 1000.0;

#[derive(Clone, Copy)]
pub struct Stamps {
    pub queued: u64,
    pub submit: u64,
    pub start: u64,
    pub end: u64,
}

/// What the host saw of the command, on its own clock.
#[derive(Clone, Copy)]
pub struct Observed {
    pub call_start: u64,
    pub call_end: u64,
    pub seen_finished: u64,
}

#[derive(Clone, Copy)]
struct Bounds {
    low: f64,
    high: f64,
}

impl Bounds {
    const ANY_DRIFT: Self = Self { low: -MAX_DRIFT, high: MAX_DRIFT };

    fn within(self, other: Self) -> Option<Self> {
        let both = Self { low: self.low.max(other.low), high: self.high.min(other.high) };
        (both.low <= both.high).then_some(both)
    }

    fn width(self) -> f64 {
        self.high - self.low
    }

    fn nearest(self, value: f64) -> f64 {
        value.max(self.low).min(self.high)
    }
}

/// Times are relative to the first command's, so that floating point keeps nanoseconds.
#[derive(Clone, Copy)]
struct Fit {
    device_origin: u64,
    host_origin: u64,
    /// An early moment of the device at which the offset is well known, to measure drift from.
    anchor: (f64, Bounds),
    drift: Bounds,
    /// The last moment, the bounds on the offset then, and the offset that was used.
    last: (f64, Bounds, f64),
}

#[derive(Default)]
pub struct DeviceClock {
    fit: Option<Fit>,
    /// The last QUEUED stamp that differed from the one before, and its call's end.
    last_tick: Option<(u64, u64)>,
}

fn since(origin: u64, time: u64) -> f64 {
    time.wrapping_sub(origin) as i64 as f64
}

impl DeviceClock {
    /// `None` if the stamps cannot be true.
    pub fn place(&mut self, stamps: Stamps, host: Observed) -> Option<Times> {
        if !self.is_possible(stamps, host) {
            return None;
        }
        let fit = self.fit.get_or_insert_with(|| {
            let first = Bounds { low: 0.0, high: since(host.call_start, host.call_end) };
            Fit {
                device_origin: stamps.queued,
                host_origin: host.call_start,
                anchor: (0.0, first),
                drift: Bounds::ANY_DRIFT,
                last: (0.0, first, USUAL_DELAY_NS.min(first.high / 2.0)),
            }
        });
        let (queued, rate) = fit.update(stamps, host);
        let queued_ns = fit.host_origin.saturating_add_signed(queued.round() as i64);
        let on_host = |stamp: u64| {
            let after_queued = stamp.saturating_sub(stamps.queued) as f64 * rate;
            queued_ns.saturating_add(after_queued.round() as u64)
        };

        // What the host saw is certain, so it overrules the fit.
        let duration_ns = stamps.end - stamps.start;
        let end_ns = on_host(stamps.end).min(host.seen_finished).max(host.call_start);
        let length = on_host(stamps.end) - on_host(stamps.start);
        let start_ns = end_ns.saturating_sub(length).max(host.call_start);
        let queued_ns = queued_ns.clamp(host.call_start, start_ns);
        let submit_ns = on_host(stamps.submit).clamp(queued_ns, start_ns);
        Some(Times { queued_ns, submit_ns, start_ns, end_ns, duration_ns })
    }

    fn is_possible(&mut self, stamps: Stamps, host: Observed) -> bool {
        // Coarse clocks repeat a stamp, but not for a tenth of a second.
        let is_stuck = match self.last_tick {
            Some((stamp, at)) if stamp == stamps.queued => {
                host.call_start.saturating_sub(at) > 100 * TOLERANCE_NS
            }
            _ => {
                self.last_tick = Some((stamps.queued, host.call_end));
                false
            }
        };
        let lifetime = host.seen_finished.saturating_sub(host.call_start);
        let longest = lifetime.saturating_add(lifetime / 100).saturating_add(TOLERANCE_NS);
        !is_stuck
            && stamps.queued != 0
            && stamps.start != 0
            && stamps.start <= stamps.end
            && stamps.queued <= stamps.start.saturating_add(TOLERANCE_NS)
            && stamps.end - stamps.start.min(stamps.queued) <= longest
    }
}

impl Fit {
    /// Returns the QUEUED stamp after the host's origin, and host nanoseconds for one of the device.
    fn update(&mut self, stamps: Stamps, host: Observed) -> (f64, f64) {
        let now = since(self.device_origin, stamps.queued);
        let offset_at = |time, moment: f64| since(self.host_origin, time) - moment;
        let sample =
            Bounds { low: offset_at(host.call_start, now), high: offset_at(host.call_end, now) };

        let (anchored_at, anchor) = self.anchor;
        if now > anchored_at {
            let (elapsed, end) = (now - anchored_at, since(self.device_origin, stamps.end));
            let by_end = (offset_at(host.seen_finished, end) - anchor.low)
                / (end - anchored_at).max(elapsed);
            let possible = Bounds {
                low: (sample.low - anchor.high) / elapsed,
                high: ((sample.high - anchor.low) / elapsed).min(by_end),
            };
            match self.drift.within(possible) {
                Some(drift) => self.drift = drift,
                // The clock was stepped, or its rate has changed.
                None => (self.drift, self.anchor) = (Bounds::ANY_DRIFT, (now, sample)),
            }
        }
        if 4.0 * sample.width() < self.anchor.1.width() {
            self.anchor = (now, sample);
        }
        // Most devices share the host's oscillator, so no drift is the best guess while it fits.
        let fits_none = self.drift.nearest(0.0) == 0.0;
        let drift = if fits_none { 0.0 } else { self.drift.low.midpoint(self.drift.high) };

        let (then, bounds, offset) = self.last;
        let moves = [self.drift.low, self.drift.high].map(|drift| drift * (now - then));
        let carried = Bounds {
            low: bounds.low + moves[0].min(moves[1]),
            high: bounds.high + moves[0].max(moves[1]),
        };
        let bounds = carried.within(sample).unwrap_or(sample);
        // The offset changes no more than it must, so that neighbours keep their distance.
        let offset = bounds.nearest(offset + drift * (now - then));
        self.last = (now, bounds, offset);
        (now + offset, 1.0 + drift)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), ..Default::default() })]

        #[test]
        fn recovers_true_times_under_offset_and_drift(
            offset in 1_u64..1 << 62,
            ppm in -200.0..200.0_f64,
            commands in prop::collection::vec((1_u64..50_000_000, 0_u64..4000, 0_u64..20_000_000), 60),
        ) {
            let device = |host: u64| offset + (host as f64 * (1.0 + ppm * 1e-6)) as u64;
            let (mut clock, mut now) = (DeviceClock::default(), 1_000_000);
            for (index, (pause, delay, length)) in commands.into_iter().enumerate() {
                let (call_start, start) = (now + pause, now + pause + 9000);
                let (queued, end) = (device(call_start + delay), start + length);
                let host = Observed { call_start, call_end: call_start + 4000, seen_finished: end + 500 };
                let stamps = Stamps { queued, submit: queued, start: device(start), end: device(end) };
                let times = clock.place(stamps, host).unwrap();
                let order = [call_start, times.queued_ns, times.submit_ns, times.start_ns, times.end_ns];
                prop_assert!(order.is_sorted() && times.end_ns <= host.seen_finished);
                let allowed = if index < 30 { 9000 } else { 4500 };
                prop_assert!(times.end_ns.abs_diff(end) < allowed, "{index}: {times:?}, not {end}");
                now = host.seen_finished;
            }
        }

        #[test]
        fn any_stamps_give_ordered_times_or_none(stamps: [[u64; 4]; 3], mut host: [u64; 3]) {
            host.sort_unstable();
            let observed = Observed { call_start: host[0], call_end: host[1], seen_finished: host[2] };
            let mut clock = DeviceClock::default();
            for [queued, submit, start, end] in stamps {
                if let Some(at) = clock.place(Stamps { queued, submit, start, end }, observed) {
                    prop_assert!([host[0], at.queued_ns, at.submit_ns, at.start_ns, at.end_ns, host[2]].is_sorted());
                }
            }
        }
    }

    #[test]
    fn constant_reversed_and_overlong_stamps_are_impossible() {
        let host = Observed { call_start: 1000, call_end: 2000, seen_finished: 9000 };
        for [queued, submit, start, end] in [[0, 1, 2, 3], [5, 6, 8, 7], [5, 6, 7, 1 << 40]] {
            assert_eq!(
                DeviceClock::default().place(Stamps { queued, submit, start, end }, host),
                None
            );
        }
    }
}
