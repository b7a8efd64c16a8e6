//! The result of replaying a capsule.

use crate::Median;
use ndscope_model::capsule::{Compared, Comparison, Tolerance};
use serde::Serialize;

/// Beyond these, the next kind of tolerance says more about the difference.
const FEW_ULPS: u64 = 16;
const SMALL_SHARE: f64 = 1e-3;
/// A change between two replays counts only beyond this share of the time, plus the resolution.
const GPU_LUCK: f64 = 0.02;
const CPU_LUCK: f64 = 0.1;
const RESOLUTION_NS: f64 = 1000.0;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Replay {
    pub kernel: String,
    pub device: String,
    pub platform: String,
    pub driver_version: String,
    pub global: Vec<u64>,
    /// `None` if the driver chose.
    pub local: Option<Vec<u64>>,
    pub verdict: Verdict,
    /// Why nothing was compared, or how the kernel crashed or hung.
    pub cause: Option<String>,
    /// `None` after a crash or a hang.
    pub time: Option<Median>,
    /// The times are the host's, and include the launch.
    pub timed_by_host: bool,
    /// `None` unless the capsule was captured on this device.
    pub in_program: Option<InProgram>,
    pub tolerance: Tolerance,
    pub compared: Vec<Compared>,
    /// One that would pass, if the output differs and there is one.
    pub suggested_tolerance: Option<Tolerance>,
    /// How many launches had their output read.
    pub checked_launches: usize,
    /// The memories that did not end the same in all of those.
    pub varying: Vec<String>,
    /// Under `--watch`.
    pub previous: Option<Previous>,
    pub notes: Vec<String>,
    pub printf: String,
    pub saved: Vec<String>,
    #[serde(skip)]
    pub hashes: Vec<(String, u64)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Identical,
    WithinTolerance,
    Differs,
    #[default]
    NotCompared,
    Crashed,
    Hung,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct InProgram {
    pub duration_ns: Option<u64>,
    pub others_ns: Option<u64>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Previous {
    pub time: Median,
    pub same_output: bool,
    /// The time has changed by more than two replays of one kernel may differ.
    pub time_changed: bool,
}

impl Previous {
    /// The launches of one replay share its luck, which their interval does not show.
    pub fn of(last: &Replay, now: &Replay, is_gpu: bool) -> Option<Self> {
        let (time, new) = last.time.zip(now.time)?;
        let share = if is_gpu { GPU_LUCK } else { CPU_LUCK };
        let luck = share * time.median_ns as f64 + RESOLUTION_NS;
        let is_large = time.median_ns.abs_diff(new.median_ns) as f64 > luck;
        let time_changed = is_large && time.is_apart_from(&new);
        Some(Self { time, same_output: last.hashes == now.hashes, time_changed })
    }
}

impl Replay {
    /// Takes in one launch's output. The launch that is furthest off stands for all.
    pub fn add(&mut self, Comparison { compared, hashes, .. }: Comparison) {
        if self.checked_launches == 0 {
            self.hashes.clone_from(&hashes);
        }
        for (now, first) in hashes.iter().zip(&self.hashes) {
            if now != first && !self.varying.contains(&now.0) {
                self.varying.push(now.0.clone());
            }
        }
        let badness = |all: &[Compared]| {
            let largest = all.iter().map(|it| it.max_absolute.unwrap_or(0.0)).fold(0.0, f64::max);
            (all.iter().any(|it| it.differing != 0), all.iter().any(|it| it.unequal != 0), largest)
        };
        if self.checked_launches == 0 || badness(&compared) > badness(&self.compared) {
            self.compared = compared;
        }
        self.checked_launches += 1;
        self.verdict = match badness(&self.compared) {
            _ if self.compared.is_empty() => Verdict::NotCompared,
            (true, ..) => Verdict::Differs,
            (_, true, _) => Verdict::WithinTolerance,
            _ => Verdict::Identical,
        };
        let differs = self.verdict == Verdict::Differs;
        self.suggested_tolerance = passing_tolerance(&self.compared).filter(|_| differs);
    }

    pub fn is_finding(&self) -> bool {
        matches!(self.verdict, Verdict::Differs | Verdict::Crashed | Verdict::Hung)
    }
}

/// A tolerance with which all of this would pass. `None` where a NaN, an infinity or a struct's
/// bytes differ.
pub fn passing_tolerance(compared: &[Compared]) -> Option<Tolerance> {
    let mut tolerance = Tolerance::default();
    for it in compared.iter().filter(|it| it.unequal != 0) {
        match (it.max_ulps, it.max_relative, it.max_absolute?) {
            (None, _, whole) => tolerance.absolute = tolerance.absolute.max(whole),
            (Some(ulps @ ..=FEW_ULPS), ..) => tolerance.ulps = tolerance.ulps.max(ulps),
            (_, Some(share @ ..SMALL_SHARE), _) => {
                tolerance.relative = tolerance.relative.max(rounded_up(share));
            }
            (_, _, gap) => tolerance.absolute = tolerance.absolute.max(rounded_up(gap)),
        }
    }
    Some(tolerance)
}

/// A little more than `number`, with two significant digits.
fn rounded_up(number: f64) -> f64 {
    let rounded = format!("{:.1e}", number * 1.06).parse().ok();
    rounded.filter(|it: &f64| it.is_finite()).unwrap_or(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_up_leaves_room() {
        for number in [1e-300, 1.0, 1.04, 0.98999, 9.99e-7, 3.3e20] {
            assert!((number * 1.001..number * 1.12).contains(&rounded_up(number)), "{number}");
        }
    }

    #[test]
    fn one_wrong_launch_among_right_ones_is_a_difference() {
        let launch = |wrong, hash| Comparison {
            compared: vec![Compared { unequal: wrong, differing: wrong, ..Compared::default() }],
            hashes: vec![("in".into(), 1), ("out".into(), hash)],
            idle: None,
        };
        let mut replay = Replay::default();
        [launch(0, 7), launch(3, 8), launch(0, 7)].into_iter().for_each(|it| replay.add(it));
        assert_eq!((replay.verdict, replay.varying), (Verdict::Differs, vec!["out".to_owned()]));
    }
}
