//! Transfers whose time is nearly all overhead.

use super::{Basis, Facts, Found, Rule, Step, Tally};
use ndscope_model::text::{bytes, count, duration};

pub const RULE: Rule = Rule {
    id: "small-transfers",
    title: "many small transfers",
    basis: Basis::Estimate,
    least_count: 200,
    least_percent: 10,
    watcher: || Box::new(watch),
    words,
};

const SMALL_BYTES: u64 = 32 << 10;
/// What the same bytes would take as part of a large transfer.
const BYTES_A_NANOSECOND: u64 = 10;

fn watch(step: &Step<'_>, tally: &mut Tally) -> Option<()> {
    let size = step.host_transfer_bytes().filter(|&size| size <= SMALL_BYTES)?;
    let cost_ns = step.round_trip_ns();
    if step.command.graph.is_none() {
        tally
            .count(step, cost_ns.saturating_sub(size / BYTES_A_NANOSECOND), cost_ns)
            .with_bytes(size);
    }
    None
}

fn words(found: &Found<'_>, _: &Facts<'_>) -> Option<[String; 2]> {
    let evidence = format!(
        "{} {} of {} on average cost {} each",
        count(found.all.count),
        if found.subjects == 1 { format!("{}s", found.subject) } else { "reads and writes".into() },
        bytes(found.all.bytes / found.all.count),
        duration(found.all.mean_ns())
    );
    let fix = match found.subject {
        "read" => "gather the results on the device, and read them at once",
        _ => "pack the data into one transfer, or pass a few values as a kernel's arguments",
    };
    Some([evidence, fix.into()])
}
