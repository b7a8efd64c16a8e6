//! What a GPU would make of the sampled passes: lanes, sectors and banks.

use super::advice::{self, Costly};
use super::flow::Flow;
use super::sampling::{Pass, Samples, Watched};
use super::tally::Tally;
use crate::analysis::Touch;
use crate::front::Subject;
use crate::syntax::{Kind, Node, Space};
use ndscope_model::kernel::{Advice, Requests, Warp};
use rustc_hash::FxHashMap;

pub const LANES: u64 = 32;
const SECTOR_BYTES: u64 = 32;
const BANKS: u64 = 32;
const BANK_BYTES: u64 = 4;

pub fn warp(subject: &Subject) -> Warp {
    let is_the_devices = subject.target.compute_capability.is_some();
    Warp { lanes: LANES, sector_bytes: SECTOR_BYTES, banks: BANKS, is_the_devices }
}

fn mean(passes: &[Pass], figure: impl Fn(&Pass) -> u64) -> f64 {
    passes.iter().map(figure).sum::<u64>() as f64 / passes.len() as f64
}

/// Fills in the lines' modelled figures, and gives the advice that follows from them.
pub fn apply(samples: &Samples<'_>, flow: &Flow, tally: &mut Tally<'_>) -> Vec<Advice> {
    let (mut lanes_at, mut costly) = (FxHashMap::default(), Vec::new());
    for (watched, passes) in samples.iter().filter(|it| !it.1.is_empty()) {
        let lanes = mean(passes, |it| it.len() as u64);
        match watched {
            Watched::Lanes(anchor) => _ = lanes_at.insert(anchor.id, lanes),
            Watched::Branch(node) => {
                let condition = node.condition().unwrap_or(node);
                let share = mean(passes, |it| it.iter().any(|lane| lane.1 != it[0].1).into());
                let known = &mut tally.line(tally.spot(condition)).modelled.divergence;
                *known = Some(known.unwrap_or(0.0).max(share));
                let passes = flow.runs(condition) as f64 / lanes;
                costly.push(Costly::Branch { node, share, passes, steps: steps_within(node) });
            }
            Watched::Access(touch, space) => {
                let cost = if *space == Space::Local { bank_passes } else { sectors };
                let requests = Requests {
                    count: (flow.runs(touch.node) as f64 / lanes).round() as u64,
                    cost: mean(passes, |it| cost(touch, it).0),
                    ideal: mean(passes, |it| cost(touch, it).1),
                };
                let modelled = &mut tally.line(tally.spot(touch.node)).modelled;
                if *space == Space::Local {
                    merge(&mut modelled.local_accesses, requests);
                } else {
                    let both = [
                        (touch.usage.reads(), &mut modelled.global_reads),
                        (touch.usage.writes(), &mut modelled.global_writes),
                    ];
                    both.into_iter().filter(|it| it.0).for_each(|it| merge(it.1, requests));
                }
                costly.push(Costly::Access {
                    touch,
                    space: *space,
                    requests,
                    stride: stride(passes),
                });
            }
        }
    }
    for (spot, anchor) in tally.busiest.clone() {
        tally.line(spot).modelled.active_lanes = lanes_at.get(&anchor.id).copied();
    }
    advice::advise(tally.program, &costly)
}

/// A rough size of the code that a branch decides on.
fn steps_within(branch: &Node) -> u64 {
    let mut steps = 0;
    branch.children[1..].iter().for_each(|arm| {
        arm.visit(&mut |it| steps += u64::from(it.kind == Kind::Evaluate || it.is_loop()))
    });
    steps
}

fn merge(known: &mut Option<Requests>, more: Requests) {
    let before = known.unwrap_or_default();
    let count = before.count + more.count;
    let weighed = |first: f64, second: f64| {
        (first * before.count as f64 + second * more.count as f64) / count.max(1) as f64
    };
    *known = Some(Requests {
        count,
        cost: weighed(before.cost, more.cost),
        ideal: weighed(before.ideal, more.ideal),
    });
}

/// The units of `unit` bytes that a pass touches, as runs that do not overlap.
fn covered(touch: &Touch<'_>, pass: &Pass, unit: u64) -> Vec<(u64, u64)> {
    let pieces = pass
        .iter()
        .flat_map(|lane| touch.pieces.iter().map(move |it| (lane.1.wrapping_add(it.0), it.1)));
    let mut runs = Vec::from_iter(
        pieces.map(|(start, length)| (start / unit, start.saturating_add(length).div_ceil(unit))),
    );
    runs.sort_unstable();
    let mut reached = 0;
    for run in &mut runs {
        *run = (run.0.max(reached), run.1.max(reached));
        reached = run.1;
    }
    runs
}

fn units(runs: &[(u64, u64)]) -> u64 {
    runs.iter().map(|it| it.1 - it.0).sum()
}

/// What a pass costs, and what its bytes would cost side by side.
fn sectors(touch: &Touch<'_>, pass: &Pass) -> (u64, u64) {
    (
        units(&covered(touch, pass, SECTOR_BYTES)),
        units(&covered(touch, pass, 1)).div_ceil(SECTOR_BYTES),
    )
}

/// Lanes that want the same word get it together.
fn bank_passes(touch: &Touch<'_>, pass: &Pass) -> (u64, u64) {
    let (words, mut banks) = (covered(touch, pass, BANK_BYTES), [0; BANKS as usize]);
    words.iter().flat_map(|it| it.0..it.1).for_each(|word| banks[(word % BANKS) as usize] += 1);
    (banks.into_iter().max().unwrap_or(0), units(&words).div_ceil(BANKS))
}

/// The distance in bytes between neighbouring lanes' addresses, if most have the same.
fn stride(passes: &[Pass]) -> Option<u64> {
    let pairs = passes.iter().flat_map(|it| it.windows(2)).filter(|it| it[1].0 == it[0].0 + 1);
    let mut strides =
        Vec::from_iter(pairs.map(|it| it[1].1.abs_diff(it[0].1)).filter(|&it| it != 0));
    strides.sort_unstable();
    let middle = *strides.get(strides.len() / 2)?;
    (2 * strides.iter().filter(|&&it| it == middle).count() > strides.len()).then_some(middle)
}
