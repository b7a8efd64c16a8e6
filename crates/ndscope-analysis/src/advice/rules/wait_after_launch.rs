//! Each launch is waited for before the next, with no transfer that would need its result.

use super::{Basis, Facts, Found, Rule, Step, Tally, Watcher};
use ndscope_model::text::{count, duration};
use ndscope_model::{CommandKind, Function};
use rustc_hash::FxHashMap;
use std::sync::Arc;

pub const RULE: Rule = Rule {
    id: "wait-after-every-launch",
    title: "a wait after every launch",
    basis: Basis::Estimate,
    least_count: 50,
    least_percent: 10,
    watcher: || Box::new(Batches::default()),
    words,
};

/// A launch may come with a write or two, or be one of a pair.
const MOST_COMMANDS: u64 = 3;

/// What each thread has enqueued since it last waited.
#[derive(Default)]
struct Batches(FxHashMap<u32, Batch>);

#[derive(Default)]
struct Batch {
    commands: u64,
    /// The last launch, by its key.
    kernel: Option<(u64, Arc<Function>)>,
    has_result: bool,
}

impl Watcher for Batches {
    fn step(&mut self, step: &Step<'_>, tally: &mut Tally) {
        let Step { command, lead, .. } = step;
        let batch = self.0.entry(command.thread).or_default();
        let gives_result = matches!(command.kind, CommandKind::Read | CommandKind::Map);
        if lead.wait_ns != 0
            && let Batch {
                commands: ..=MOST_COMMANDS,
                kernel: Some((key, function)),
                has_result: false,
            } = std::mem::take(batch)
            && !gives_result
        {
            // Without the wait, the slower of the host and the device sets the pace.
            let saving_ns = step.idle_ns.min(lead.wait_ns);
            tally.case(key, &function.name).count(saving_ns, step.idle_ns, lead.wait_site);
        }
        batch.commands += 1;
        batch.has_result |= gives_result;
        if let Some(launch) = command.launch.as_ref().filter(|_| batch.commands <= MOST_COMMANDS) {
            batch.kernel = Some((step.key(), launch.function.clone()));
        }
    }
}

fn words(found: &Found<'_>, facts: &Facts<'_>) -> Option<[String; 2]> {
    let evidence = format!(
        "after each of {} launches of {}, the host waited and read nothing, and the device idled for {}",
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
