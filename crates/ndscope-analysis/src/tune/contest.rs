//! Chooses the winner, and then measures its gain afresh.
//!
//! The fastest of many noisy times is partly luck. So the search's times only choose who takes
//! part, a first contest chooses the winner, and only a second one says what it gains.

use super::Rig;
use super::result::{Failure, Finalist, Gain, Variant, Verdict};
use crate::median::{Median, left_out};
use fastrand::Rng;

const CONFIDENCE: f64 = 0.99;
/// Two builds of the same code can differ by this much for good, by where they lie in memory.
const SMALLEST_GAIN: f64 = 1.01;
const CONTENDERS: usize = 6;
const RUNNERS_UP: usize = 3;
/// A contender's time in the search is within this factor of the best.
const WITHIN: f64 = 1.3;
/// The fewest rounds and the most. Eight are the fewest that give an interval.
const QUALIFYING_ROUNDS: [usize; 2] = [3, 25];
const FINAL_ROUNDS: [usize; 2] = [12, 100];
const FINAL_ROUNDS_IF_SLOW: [usize; 2] = [8, 8];
const SLOW_NS: u64 = 500_000_000;
/// The output is checked again in the first rounds, because a race need not show every time.
const CHECKED_ROUNDS: usize = 2;

/// What each contest may take beyond its fewest rounds.
fn allowance_ns(searched_ns: u64) -> u64 {
    (searched_ns / 40).clamp(500_000_000, 10_000_000_000)
}

/// About what both contests take.
pub fn expected_ns(searched_ns: u64, best_ns: u64) -> u64 {
    let runs = if best_ns > SLOW_NS { 30 } else { 80 };
    best_ns.saturating_mul(runs).max(2 * allowance_ns(searched_ns))
}

pub fn verdict(gain: Gain) -> Verdict {
    match gain.interval {
        [low, _] if low >= SMALLEST_GAIN => Verdict::Faster,
        [_, high] if high <= 1.0 / SMALLEST_GAIN => Verdict::Slower,
        _ => Verdict::Noise,
    }
}

/// The finalists, with the captured setting last. A variant that fails now is marked so.
pub fn hold(
    rig: &mut impl Rig,
    variants: &mut [Variant],
    captured: &Variant,
    seed: u64,
) -> Result<Vec<Finalist>, Failure> {
    let (allowance_ns, mut random) = (allowance_ns(rig.now_ns()), Rng::with_seed(seed));
    loop {
        let mut ranked = contenders(variants);
        let is_slow = ranked.first().is_some_and(|&it| variants[it].fastest_ns > Some(SLOW_NS));
        ranked.truncate(if is_slow { 3 } else { CONTENDERS });
        let mut race = |field: &[usize], captured: Option<&Variant>, rounds| {
            let field = Vec::from_iter(field.iter().map(|&it| &variants[it]).chain(captured));
            in_turns(rig, &field, rounds, allowance_ns, &mut random)
        };
        let mut both = || {
            if ranked.len() > 1 {
                let times = race(&ranked, None, QUALIFYING_ROUNDS)?;
                let medians = times.iter().map(|times| Median::of(times).map(|it| it.median_ns));
                let mut order = Vec::from_iter(medians.zip(ranked.iter().copied()));
                order.sort_unstable();
                ranked = order.into_iter().map(|(_, index)| index).collect();
            }
            ranked.truncate(if is_slow { 1 } else { 1 + RUNNERS_UP });
            race(&ranked, Some(captured), if is_slow { FINAL_ROUNDS_IF_SLOW } else { FINAL_ROUNDS })
        };
        match both() {
            Ok(times) => {
                let field = ranked.iter().map(|&it| &variants[it]).chain([captured]);
                let finalist = |(variant, own): (&Variant, &Vec<u64>)| {
                    let gain = gain(&times[ranked.len()], own).filter(|_| !variant.is_captured);
                    Some(Finalist { variant: variant.clone(), time: Median::of(own)?, gain })
                };
                return Ok(field.zip(&times).filter_map(finalist).collect());
            }
            Err((place, failure)) => match ranked.get(place) {
                Some(&index) => {
                    (variants[index].failure, variants[index].fastest_ns) = (Some(failure), None);
                }
                None => return Err(failure),
            },
        }
    }
}

fn contenders(variants: &[Variant]) -> Vec<usize> {
    let rivals = variants.iter().enumerate().filter(|(_, it)| !it.is_captured);
    let mut timed = Vec::from_iter(rivals.filter_map(|(index, it)| Some((it.fastest_ns?, index))));
    timed.sort_unstable();
    let is_near = |(ns, _): &&(u64, usize)| *ns as f64 <= WITHIN * timed[0].0 as f64;
    timed.iter().take_while(is_near).map(|(_, index)| *index).collect()
}

/// Each one's times, round by round; or who failed. The order changes, so that none always follows
/// another. A first round, which may have to build, does not count.
fn in_turns(
    rig: &mut impl Rig,
    field: &[&Variant],
    [fewest, most]: [usize; 2],
    allowance_ns: u64,
    random: &mut Rng,
) -> Result<Vec<Vec<u64>>, (usize, Failure)> {
    let settings = field.iter().enumerate().filter_map(|(at, it)| Some((at, it.setting.as_ref()?)));
    let (mut order, mut times) = (Vec::from_iter(settings), vec![Vec::new(); field.len()]);
    let mut started = rig.now_ns();
    for round in 0..=most {
        if round > fewest && rig.now_ns() - started >= allowance_ns {
            break;
        }
        random.shuffle(&mut order);
        for &(place, setting) in &order {
            let ns = rig.run(setting, round < CHECKED_ROUNDS).map_err(|it| (place, it))?;
            times[place].extend((round != 0).then_some(ns));
        }
        if round == 0 {
            started = rig.now_ns();
        }
    }
    Ok(times)
}

/// The median of the rounds' ratios, with the sign test's interval. It needs no assumption about
/// the noise, and a slow spell of the machine hits both times of a round.
pub fn gain(captured: &[u64], variant: &[u64]) -> Option<Gain> {
    let ratios = captured.iter().zip(variant).map(|(&a, &b)| a.max(1) as f64 / b.max(1) as f64);
    let mut ratios = Vec::from_iter(ratios);
    ratios.sort_by(f64::total_cmp);
    let (rounds, ends) = (ratios.len(), left_out(ratios.len(), CONFIDENCE)?);
    let speedup = (ratios[(rounds - 1) / 2] * ratios[rounds / 2]).sqrt();
    Some(Gain { speedup, interval: [ratios[ends], ratios[rounds - 1 - ends]], rounds })
}
