//! Each launch is waited for before the next, with no transfer that would need its result.

use super::{Basis, Facts, Found, Rule, Step, Tally};
use ndscope_model::text::{count, duration};

pub const RULE: Rule = Rule {
    id: "wait-after-every-launch",
    title: "a wait after every launch",
    basis: Basis::Estimate,
    least_count: 50,
    least_percent: 10,
    watcher: || Box::new(watch),
    words,
};

fn watch(step: &Step<'_>, tally: &mut Tally) -> Option<()> {
    if step.command.launch.is_some() && step.lead.follows_lone_launch {
        // Without the wait, the slower of the host and the device sets the pace.
        let saving_ns = step.idle_ns.min(step.lead.wait_ns);
        let case = tally.case(step.key(), step.command.name());
        case.count(saving_ns, step.idle_ns, step.lead.wait_site);
    }
    None
}

fn words(found: &Found<'_>, facts: &Facts<'_>) -> Option<[String; 2]> {
    let evidence = format!(
        "{} launches of {} each followed a wait for the one before, and {} of idle time",
        count(found.all.count),
        found.kernels(facts),
        duration(found.all.mean_ns())
    );
    let queue = facts.word("an in-order queue", "a stream");
    Some([
        evidence,
        format!("wait only where the host needs a result; {queue} keeps the order by itself"),
    ])
}
