//! The device idles, again and again, while the program's own code runs.

use super::{Basis, Facts, Found, Rule, Step, Tally, Watcher};
use ndscope_model::text::{count, duration, percent};
use rustc_hash::FxHashMap;

pub const RULE: Rule = Rule {
    id: "device-starved",
    title: "the device waits for the host",
    basis: Basis::UpperBound,
    least_count: LEAST_LONG_REPEATS,
    least_percent: LEAST_PERCENT,
    watcher: || Box::new(Gaps::default()),
    words,
};

const LEAST_PERCENT: u64 = 25;
/// Shorter gaps are the cost of launching.
const SHORTEST_GAP_NS: u64 = 100_000;
/// Setup makes long gaps too, but not many of one length before one kernel.
const LEAST_REPEATS: u64 = 8;
const LEAST_LONG_REPEATS: u64 = 4;
const LONG_GAP_NS: u64 = 20_000_000;
/// A case's key is its step's, plus this for each doubling of the gap.
const DOUBLING: u64 = 1 << 56;

/// The count of each case.
#[derive(Default)]
struct Gaps(FxHashMap<u64, u64>);

impl Watcher for Gaps {
    fn step(&mut self, step: &Step<'_>, tally: &mut Tally) {
        if step.own_idle_ns >= SHORTEST_GAP_NS && step.follows_kernel {
            let key = step.key().wrapping_add(u64::from(step.own_idle_ns.ilog2()) * DOUBLING);
            *self.0.entry(key).or_default() += 1;
            tally.case(key, step.command.name()).count(
                step.own_idle_ns,
                step.own_idle_ns,
                step.site,
            );
        }
    }

    fn finish(&mut self, tally: &mut Tally) {
        tally.retain(|key, case| {
            let alike = [key.wrapping_sub(DOUBLING), key, key.wrapping_add(DOUBLING)];
            let repeats: u64 = alike.iter().filter_map(|key| self.0.get(key)).sum();
            repeats
                >= if case.mean_ns() >= LONG_GAP_NS { LEAST_LONG_REPEATS } else { LEAST_REPEATS }
        });
    }
}

fn words(found: &Found<'_>, facts: &Facts<'_>) -> Option<[String; 2]> {
    // Another queue or process may have filled the gaps.
    if facts.idle_ns < facts.active_ns / 100 * LEAST_PERCENT {
        return None;
    }
    let evidence = format!(
        "it idled for {} of its active time; {} times, the program's own code ran for {} before the next {}",
        percent(facts.idle_ns, facts.active_ns),
        count(found.top.count),
        duration(found.top.mean_ns()),
        facts.short(found.subject)
    );
    let fix =
        "prepare the next batch before waiting for this one, or speed up the code before that call";
    Some([evidence, fix.into()])
}
