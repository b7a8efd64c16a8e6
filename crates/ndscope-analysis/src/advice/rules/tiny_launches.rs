//! Kernels that take hardly longer to run than to launch.

use super::{Basis, Facts, Found, Rule, Step, Tally, Watcher};
use ndscope_model::text::{count, duration};

pub const RULE: Rule = Rule {
    id: "tiny-launches",
    title: "many tiny launches",
    basis: Basis::Estimate,
    least_count: 1000,
    least_percent: 20,
    watcher: || Box::new(Launches { shortest_ns: LONGEST_EMPTY_NS }),
    words,
};

const TINY_NS: u64 = 10_000;
const LONGEST_EMPTY_NS: u64 = 5_000;

struct Launches {
    /// Stands for the time of a kernel that does nothing.
    shortest_ns: u64,
}

impl Watcher for Launches {
    fn step(&mut self, step: &Step<'_>, tally: &mut Tally) {
        let Step { command, lead, .. } = step;
        if command.launch.is_none() || command.graph.is_some() || step.duration_ns > TINY_NS {
            return;
        }
        self.shortest_ns = self.shortest_ns.min(step.duration_ns);
        // The rest of the gap after a wait is that wait's cost.
        let gap_ns =
            if lead.wait_ns == 0 { step.gap_ns() } else { step.gap_ns().min(lead.call_ns) };
        tally.count(step, gap_ns + self.shortest_ns.min(step.exposed_ns), step.duration_ns);
    }
}

fn words(found: &Found<'_>, facts: &Facts<'_>) -> Option<[String; 2]> {
    let evidence = format!(
        "{} launches of {} ran for {} on average, and launching each cost {}",
        count(found.all.count),
        found.kernels(facts),
        duration(found.all.mean_ns()),
        duration(found.all.saving_ns / found.all.count)
    );
    let graph = facts.word("", ", or replay them as a CUDA graph");
    Some([evidence, format!("give each launch more data, or join the kernels into one{graph}")])
}
