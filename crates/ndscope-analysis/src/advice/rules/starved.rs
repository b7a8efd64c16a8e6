//! The device idles, again and again, while the program's own code runs.

use super::{Basis, Facts, Found, Rule, Step, Tally, Watcher};
use ndscope_model::text::{count, duration, percent};

pub const RULE: Rule = Rule {
    id: "device-starved",
    title: "the device waits for the host",
    basis: Basis::UpperBound,
    least_count: LEAST_REPEATS,
    least_percent: LEAST_PERCENT,
    watcher: || Box::new(Gaps),
    words,
};

const LEAST_PERCENT: u64 = 25;
/// Shorter gaps are the cost of launching.
const SHORTEST_GAP_NS: u64 = 100_000;
/// Setup makes long gaps too, but not many of one length before one kernel.
const LEAST_REPEATS: u64 = 8;

struct Gaps;

impl Watcher for Gaps {
    fn step(&mut self, step: &Step<'_>, tally: &mut Tally) {
        if step.own_idle_ns >= SHORTEST_GAP_NS && step.follows_kernel {
            let magnitude = u64::from(step.own_idle_ns.ilog(4));
            let case = tally.case(step.key() ^ magnitude << 56, step.command.name());
            case.count(step.own_idle_ns, step.own_idle_ns, step.command.site);
        }
    }

    fn finish(&mut self, tally: &mut Tally) {
        tally.retain(|case| case.count >= LEAST_REPEATS);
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
