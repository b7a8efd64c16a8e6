//! The search on made-up landscapes, with a clock that only builds and runs advance.

use super::space;
use crate::tune::{
    BuildLimits, Defines, Effort, Ending, Failure, Progress, Reason, Rig, Setting, Survey, Tuning,
    Verdict, tune,
};
use fastrand::Rng;

const MS: u64 = 1_000_000;
const GRID: [(&str, &str); 5] = [
    ("-D", "A=0..5"),
    ("-D", "B=0..5"),
    ("-D", "C=0..5"),
    ("-D", "D=0..2"),
    ("--local", "captured"),
];

/// A variant's time in milliseconds, from its macros' values and its group's width.
type Landscape<'a> = &'a dyn Fn(&[f64], u64) -> Result<f64, Reason>;

struct Made<'a> {
    landscape: Landscape<'a>,
    random: Rng,
    noise: f64,
    /// How slow the machine is at present.
    load: f64,
    now_ns: u64,
    interrupt_ns: u64,
}

impl Made<'_> {
    fn time(&self, setting: &Setting) -> Result<f64, Reason> {
        let values = setting.defines.iter().map(|it| it.1.parse().unwrap()).chain([0.0; 9]);
        (self.landscape)(&Vec::from_iter(values), setting.local.as_ref().map_or(0, |it| it[0]))
    }
}

impl Rig for Made<'_> {
    fn now_ns(&self) -> u64 {
        self.now_ns
    }

    fn build(&mut self, _: &Defines) -> Result<BuildLimits, Failure> {
        self.now_ns += 300 * MS;
        Ok(BuildLimits::default())
    }

    fn run(&mut self, setting: &Setting, _: bool) -> Result<u64, Failure> {
        let time = self.time(setting);
        self.now_ns += if time == Err(Reason::Hung) { 3000 * MS } else { MS };
        if self.random.u32(..30) == 0 {
            self.load = 1.0 + 5.0 * self.noise * self.random.f64();
        }
        let delay = 1.0 - self.noise * (1.0 - self.random.f64()).ln();
        let ms = time.map_err(|reason| Failure::new(reason, ""))? * delay * self.load;
        self.now_ns += (ms * 1e6) as u64;
        Ok((ms * 1e6) as u64)
    }

    fn is_interrupted(&self) -> bool {
        self.now_ns >= self.interrupt_ns
    }

    fn show(&mut self, _: Progress) {}
}

fn made(landscape: Landscape<'_>, noise: f64, seed: u64) -> Made<'_> {
    let random = Rng::with_seed(seed);
    Made { landscape, random, noise, load: 1.0, now_ns: 0, interrupt_ns: u64::MAX }
}

/// The result, and the winner's true time.
fn tuned(mut rig: Made<'_>, flags: &[(&str, &str)], effort: Effort) -> (Tuning, f64) {
    let space = space(flags).unwrap();
    let survey = Survey::of(&space, effort.is_exhaustive).unwrap();
    let captured_ns = rig.run(&space.captured, true).unwrap();
    let tuning = tune(&mut rig, &space, &survey, effort, captured_ns).unwrap();
    let time = rig.time(tuning.winner.setting.as_ref().unwrap()).unwrap();
    (tuning, time)
}

fn seeded(seed: u64) -> Effort {
    Effort { seed, ..Effort::default() }
}

/// A slanted valley, whose lowest point takes 1 ms, and a shallower one that is wider.
fn valleys(at: &[f64], _: u64) -> Result<f64, Reason> {
    let deep = (at[0] + at[1] - 7.0).powi(2) / 6.0 + (at[0] - at[2] - 2.0).powi(2) / 4.0;
    let deep = 1.0 + deep + (at[0] - 4.0).abs() / 8.0 + (at[3] - 1.0).abs() / 5.0;
    Ok(deep.min(1.5 + (at[0] + at[1] + (5.0 - at[2])) / 10.0))
}

#[test]
fn a_search_finds_the_exhaustive_best_in_a_quarter_of_the_time() {
    let exhaustive = Effort { is_exhaustive: true, ..seeded(0) };
    let (all, best) = tuned(made(&valleys, 0.01, 0), &GRID, exhaustive);
    assert_eq!((all.variants.len(), all.ending, best), (648, Ending::Complete, 1.0));
    let after_a_fast_one = all.variants.iter().skip_while(|it| it.fastest_ns > Some(MS * 11 / 10));
    let slow = after_a_fast_one.filter(|it| it.fastest_ns > Some(2 * MS));
    assert_eq!(slow.map(|it| it.runs).max(), Some(1));
    for seed in 0..3 {
        let (some, time) = tuned(made(&valleys, 0.01, seed), &GRID, seeded(seed));
        assert!(time <= 1.03 && some.elapsed_ns <= all.elapsed_ns / 4, "{seed}: {time}");
    }
}

#[test]
fn a_huge_space_is_searched_without_a_list() {
    let macros = Vec::from_iter((0..6).map(|it| format!("M{it}=0..15")));
    let flags = Vec::from_iter(macros.iter().map(|it| ("-D", it.as_str())));
    let bowl =
        |at: &[f64], _| Ok(1.0 + at[..6].iter().map(|it| (it - 9.0).abs() / 9.0).sum::<f64>());
    let effort = Effort { budget_ns: Some(20_000 * MS), ..seeded(1) };
    let (tuning, time) = tuned(made(&bowl, 0.01, 1), &flags, effort);
    assert_eq!((tuning.space, tuning.ending), (None, Ending::Budget));
    // One random point in 4,000 is as good.
    assert!(time < 1.6 && tuning.elapsed_ns < 20_500 * MS, "{time} in {}", tuning.elapsed_ns);
}

#[test]
fn equal_variants_seldom_show_a_gain_and_a_real_one_is_measured_fairly() {
    let flags = [("-D", "A=0..7"), ("--local", "captured")];
    let outcomes = |landscape: Landscape<'_>| {
        let effort = |seed| Effort { is_exhaustive: true, ..seeded(seed) };
        let outcome = |seed| tuned(made(landscape, 0.2, seed), &flags, effort(seed)).0;
        Vec::from_iter((0..300).map(outcome))
    };
    let claims = |all: &[Tuning]| all.iter().filter(|it| it.verdict == Verdict::Faster).count();
    let equal = outcomes(&|_, _| Ok(10.0));
    assert!(claims(&equal) <= 3, "{}", claims(&equal));
    assert!(equal.iter().all(|it| it.winner.is_captured == (it.verdict != Verdict::Faster)));

    let better = outcomes(&|at, _| Ok(if at[0] == 0.0 { 15.0 } else { 10.0 }));
    let gains = || better.iter().map(|it| it.gain.unwrap());
    let mean = gains().map(|it| it.speedup).sum::<f64>() / 300.0;
    let misses = gains().filter(|it| !(it.interval[0]..=it.interval[1]).contains(&1.5)).count();
    assert!(claims(&better) > 270 && misses <= 6, "{} {misses}", claims(&better));
    assert!((mean - 1.5).abs() < 0.02, "{mean}");
}

#[test]
fn variants_that_hang_are_avoided() {
    let landscape =
        |at: &[f64], lx| if at[0] >= 3.0 { Err(Reason::Hung) } else { Ok(2.0 + lx as f64) };
    let (tuning, time) = tuned(made(&landscape, 0.01, 0), &GRID[..2], seeded(0));
    let (hung, tried) = (tuning.dropped[0].count, tuning.variants.len());
    assert!(time <= 3.0 && hung < tried / 4, "{hung} of {tried}, {time}");
}

#[test]
fn a_winner_that_fails_later_is_dropped() {
    let runs = std::cell::Cell::new(0);
    let landscape = |at: &[f64], _| match at[0] {
        2.0 if runs.replace(runs.get() + 1) >= 10 => Err(Reason::Crashed),
        a => Ok(3.0 - a),
    };
    let (tuning, time) = tuned(made(&landscape, 0.0, 0), &[("-D", "A=1,2"), GRID[4]], seeded(0));
    assert_eq!((time, tuning.dropped[0].reason), (2.0, Reason::Crashed));
}

#[test]
fn an_interrupt_gives_the_best_so_far_and_a_seed_repeats_a_search() {
    let interrupted = |seed| {
        let rig = Made { interrupt_ns: 5000 * MS, ..made(&valleys, 0.01, 0) };
        let (tuning, _) = tuned(rig, &GRID, seeded(seed));
        assert_eq!((tuning.ending, tuning.gain.is_some()), (Ending::Interrupted, true));
        Vec::from_iter(tuning.variants.into_iter().map(|it| it.macros))
    };
    assert!(interrupted(1) == interrupted(1) && interrupted(1) != interrupted(2));
}
