//! What a CPU's counters say about a launch. They have no peaks to be held against, so a verdict
//! is given only where they are clear.

use super::figures::{figure, ratio, value};
use ndscope_model::counters::{Counted, Limit, Reading, Section, Verdict};
use ndscope_model::text::{counted, duration};

/// In a shorter launch, much of what is counted is the driver's own work.
const SHORT_NS: u64 = 100_000;
/// Instructions a cycle: below the first a core mostly waits, and above the second it mostly works.
const WAITING: f64 = 1.0;
const WORKING: f64 = 2.0;
/// Rough costs in cycles. That of a miss allows for several being under way at once.
const MISS_CYCLES: f64 = 50.0;
const MISPREDICTION_CYCLES: f64 = 15.0;
/// A cause is named if it would explain this share of the cycles.
const LARGE_SHARE: f64 = 0.3;

/// `cores` are those that the device has.
pub fn reading(launch: &Counted, cores: u32) -> Reading {
    let total = |label, name, unit| figure(label, value(launch, name), unit, "");
    let share = |label, part, whole, remark| {
        figure(label, ratio(launch, part, whole).map(|it| 100.0 * it), "%", remark)
    };
    let (busy, of_cores) = (ratio(launch, "task-clock", "duration_time"), format!("of {cores}"));
    let sections = [
        (
            "Cores",
            vec![
                figure("cores kept busy", busy, "", &of_cores),
                total("time on the cores", "task-clock", "nanosecond"),
                total("instructions", "instructions", ""),
                figure("instructions a cycle", ratio(launch, "instructions", "cycles"), "", ""),
                share("front end stalled", "stalled-cycles-frontend", "cycles", "of the cycles"),
                share("back end stalled", "stalled-cycles-backend", "cycles", "of the cycles"),
                share("branch misses", "branch-misses", "branches", "of the branches"),
            ],
        ),
        (
            "Caches",
            vec![
                share("L1 misses", "L1-dcache-load-misses", "L1-dcache-loads", "of the loads"),
                share("last-level misses", "cache-misses", "cache-references", "of its accesses"),
            ],
        ),
        (
            "Linux",
            vec![
                total("page faults", "page-faults", ""),
                total("context switches", "context-switches", ""),
                total("migrations", "cpu-migrations", ""),
            ],
        ),
    ];
    let sections = sections.map(|(title, figures)| Section { title: title.into(), figures });
    Reading { verdict: Some(verdict(launch, cores)), sections: sections.into(), roofline: None }
}

fn verdict(launch: &Counted, cores: u32) -> Verdict {
    let verdict = |limit, message, remedy: &str| Verdict { limit, message, remedy: remedy.into() };
    let unknown =
        |why, remedy| verdict(Limit::Unknown, format!("the limit is unknown: {why}"), remedy);
    let groups = launch.groups.map(ndscope_model::sizes::product);
    if let Some(groups) = groups.filter(|&it| it.saturating_mul(2) <= cores.into()) {
        let (groups, cores) = (counted(groups, "group"), counted(cores.into(), "core"));
        let message = format!("bound by too little parallel work: {groups} for {cores}");
        return verdict(Limit::Latency, message, "a group runs on one core; launch more groups");
    }
    let rate = match ratio(launch, "instructions", "cycles") {
        Ok(rate) => rate,
        Err(why) => return unknown(why, "`ndscope lines` gives a roofline, and needs no counters"),
    };
    if let Some(ns) = launch.duration_ns.filter(|&it| it < SHORT_NS) {
        let why = format!("in a launch of {}, much of the work is the driver's", duration(ns));
        return unknown(why, "count a larger launch");
    }
    let lost = |name, cycles: f64| ratio(launch, name, "cycles").map(|it| it * cycles).ok();
    let to_memory = lost("cache-misses", MISS_CYCLES);
    let to_branches = lost("branch-misses", MISPREDICTION_CYCLES);
    let pace = format!("{rate:.2} instructions a cycle");
    let often = |name| ratio(launch, name, "instructions").map_or(0.0, |it| 1000.0 * it);
    let is_large = |share: Option<f64>| share.is_some_and(|it| it >= LARGE_SHARE);
    if rate >= WORKING {
        verdict(
            Limit::Compute,
            format!("probably bound by computing: the cores complete {pace}"),
            "do fewer operations, or do them on vectors",
        )
    } else if is_large(to_branches) && to_branches > to_memory {
        let often = often("branch-misses");
        verdict(
            Limit::Divergence,
            format!("probably bound by branches: {pace}, and {often:.1} mispredictions in 1,000"),
            "replace branches that depend on the data with `select`, or sort the data",
        )
    } else if is_large(to_memory) {
        let often = often("cache-misses");
        verdict(
            Limit::Memory,
            format!("probably bound by memory: {pace}, and {often:.1} last-level misses in 1,000"),
            "move fewer bytes, read them in order, or work in tiles that fit a cache",
        )
    } else if rate < WAITING && to_memory.is_some() && to_branches.is_some() {
        verdict(
            Limit::Latency,
            format!(
                "probably bound by latency: {pace}, with few misses of the last-level cache or of branches"
            ),
            "shorten chains of dependent operations and loads, and avoid divisions and atomics",
        )
    } else {
        let why = format!("{pace}, and nothing that was counted stands out");
        unknown(why, "`ndscope lines` shows what each line costs")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ndscope_model::counters::Counter;

    /// A launch of 1,000 cycles.
    fn launch(counts: &[(&str, f64)]) -> Counted {
        let counter = |&(name, value): &(&str, f64)| Counter {
            name: name.into(),
            value: Some(value),
            ..Counter::default()
        };
        let counters = counts.iter().chain(&[("cycles", 1000.0)]).map(counter).collect();
        Counted { counters, duration_ns: Some(SHORT_NS), ..Counted::default() }
    }

    #[test]
    fn the_verdict_names_only_what_stands_out() {
        let limit = |instructions, cache, branch| {
            let counts = [
                ("instructions", instructions),
                ("cache-misses", cache),
                ("branch-misses", branch),
            ];
            verdict(&launch(&counts), 8).limit
        };
        assert_eq!(limit(3000.0, 10.0, 0.0), Limit::Compute);
        assert_eq!(limit(400.0, 20.0, 30.0), Limit::Memory);
        assert_eq!(limit(900.0, 7.0, 40.0), Limit::Divergence);
        assert_eq!(limit(400.0, 1.0, 1.0), Limit::Latency);
        assert_eq!(limit(1500.0, 1.0, 1.0), Limit::Unknown);
        assert_eq!(verdict(&launch(&[("instructions", 400.0)]), 8).limit, Limit::Unknown);
    }

    #[test]
    fn the_size_of_a_launch_comes_before_its_counts() {
        let busy = launch(&[("instructions", 3000.0)]);
        let short = verdict(&Counted { duration_ns: Some(9000), ..busy.clone() }, 8);
        assert!(short.limit == Limit::Unknown && short.message.contains("9.00 µs"), "{short:?}");
        let narrow = verdict(&Counted { groups: Some([2, 1, 1]), ..busy }, 8);
        assert!(narrow.message.ends_with("2 groups for 8 cores"), "{narrow:?}");
    }

    #[test]
    fn a_ratio_without_its_counts_has_a_cause_and_no_value() {
        let reading = reading(&launch(&[("branches", 0.0), ("branch-misses", 0.0)]), 8);
        let figures = Vec::from_iter(reading.sections.iter().flat_map(|it| &it.figures));
        assert!(figures.iter().all(|it| it.value.is_none() && !it.remark.is_empty()));
        assert!(figures.iter().any(|it| it.remark == "branches is 0"));
    }
}
