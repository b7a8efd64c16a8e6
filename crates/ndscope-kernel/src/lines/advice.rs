//! Picks the modelled figures that are worth acting on, and puts them into words.

use crate::analysis::Touch;
use crate::syntax::{Kind, Node, Program, Space};
use ndscope_model::kernel::{Advice, AdviceId, Requests};
use ndscope_model::text;

const MOST: usize = 20;

/// Advice that would save less than this share of what the best saves is left out.
const LEAST_SHARE: f64 = 0.01;

pub enum Costly<'a> {
    Access { touch: &'a Touch<'a>, space: Space, requests: Requests, stride: Option<u64> },
    Branch { node: &'a Node, share: f64, passes: f64, steps: u64 },
}

fn figure(value: f64) -> String {
    format!("{value:.1}").trim_end_matches(".0").into()
}

/// Round strides read best in whole units, such as `4 KB`.
fn distance(bytes: u64) -> String {
    let units = [(1 << 20, "MB"), (1 << 10, "KB")].into_iter();
    let mut whole = units.filter(|it| bytes.is_multiple_of(it.0));
    whole
        .next()
        .map_or(text::counted(bytes, "byte"), |(unit, name)| format!("{} {name}", bytes / unit))
}

/// With a measure of what it wastes.
fn one(program: &Program, costly: &Costly<'_>) -> Option<(f64, Advice)> {
    let (id, node, waste, what, remedy) = match *costly {
        Costly::Access { touch, space, requests: Requests { count, cost, ideal }, stride } => {
            let is_local = space == Space::Local;
            if cost < 2.0 * ideal || cost - ideal < if is_local { 1.0 } else { 3.0 } {
                return None;
            }
            let verb = match (touch.usage.reads(), touch.usage.writes()) {
                (true, true) => "updates",
                (true, false) => "reads",
                (false, _) => "writes",
            };
            let how = stride.map_or("at scattered addresses".into(), |it| {
                format!("with a stride of {}", distance(it))
            });
            let (waste, cost, ideal) = ((cost - ideal) * count as f64, figure(cost), figure(ideal));
            if is_local {
                let what = format!(
                    "{verb} local memory {how}: {cost} passes over the banks a request where {ideal} would do"
                );
                let remedy = "let neighbouring work-items use neighbouring words, or pad each row by one word";
                (AdviceId::BankConflict, touch.node, waste, what, remedy)
            } else {
                let what = format!("{verb} {how}: {cost} sectors a request where {ideal} would do");
                let remedy = "let neighbouring work-items use neighbouring addresses: swap the axes, \
                              split structs into arrays, or go through a tile in local memory";
                (AdviceId::Uncoalesced, touch.node, waste, what, remedy)
            }
        }
        // Short arms become predicated instructions, which cost next to nothing.
        Costly::Branch { node, share, passes, steps } => {
            if share < 0.5 || steps < 2 || !matches!(node.kind, Kind::If | Kind::Switch) {
                return None;
            }
            let what = format!(
                "splits {:.0}% of the warps that pass it, which then run both ways",
                100.0 * share
            );
            let remedy = "let neighbouring work-items take the same way: branch on the group, or sort the work";
            (AdviceId::Divergence, node.condition()?, share * passes * steps as f64, what, remedy)
        }
    };
    let place = program.place(&node.span);
    Some((
        waste,
        Advice { id, message: format!("line {} {what}", place.line), place, remedy: remedy.into() },
    ))
}

/// The most costly first, and one of a kind for each line.
pub fn advise(program: &Program, costly: &[Costly<'_>]) -> Vec<Advice> {
    let mut all = Vec::from_iter(costly.iter().filter_map(|it| one(program, it)));
    all.sort_by(|first, second| second.0.total_cmp(&first.0));
    let (least, mut kept) =
        (all.first().map_or(0.0, |it| it.0 * LEAST_SHARE), Vec::<Advice>::new());
    for (_, advice) in all.into_iter().filter(|it| it.0 >= least) {
        let is_alike = |it: &Advice| {
            (it.id, &it.place.file, it.place.line)
                == (advice.id, &advice.place.file, advice.place.line)
        };
        if kept.len() < MOST && !kept.iter().any(is_alike) {
            kept.push(advice);
        }
    }
    kept
}
