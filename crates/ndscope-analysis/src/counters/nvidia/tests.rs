//! The cases between the recorded kernels, which the command's own tests have.

use super::{old_names, reading, set};
use ndscope_model::counters::{Counted, Counter, Limit, Verdict};

/// A launch of a millisecond that fills 100 multiprocessors and keeps no part busy, but for `changes`.
fn launch(changes: &[(&str, f64)]) -> Counted {
    let usual = [
        (set::DURATION, 1e6),
        (set::MULTIPROCESSORS, 100.0),
        (set::ACTIVE, 95.0),
        (set::INSTRUCTIONS, 1.0),
        (set::LANE_INSTRUCTIONS, 32.0),
        (set::THEORETICAL_OCCUPANCY, 100.0),
    ];
    let counter = |name: String| {
        let value = changes.iter().chain(&usual).find(|it| it.0 == name).map_or(0.0, |it| it.1);
        let missing = value.is_nan().then(|| "it cannot be sampled".into());
        Counter {
            name,
            value: Some(value).filter(|it| !it.is_nan()),
            missing,
            ..Counter::default()
        }
    };
    let counters = set::usual().into_iter().map(counter).collect();
    Counted { counters, groups: Some([1000, 1, 1]), group: Some([256, 1, 1]), ..Counted::default() }
}

fn verdict(launch: &Counted) -> Verdict {
    reading(launch).verdict.unwrap()
}

#[test]
fn idle_lanes_are_blamed_only_where_they_cost_time() {
    let limit = |more: &[(&str, f64)]| {
        verdict(&launch(&[&[(set::LANE_INSTRUCTIONS, 8.0)], more].concat())).limit
    };
    assert_eq!(limit(&[(set::COMPUTE, 80.0)]), Limit::Divergence);
    assert_eq!(limit(&[(&set::stalled("branch_resolving"), 5.0)]), Limit::Divergence);
    assert_eq!(limit(&[(set::DRAM, 80.0)]), Limit::Memory);
    assert_eq!(limit(&[(&set::stalled("long_scoreboard"), 5.0)]), Limit::Latency);
    assert_eq!(limit(&[(set::COMPUTE, 80.0), (set::TENSOR, 80.0)]), Limit::Compute);
    let narrow = Counted {
        group: Some([8, 1, 1]),
        ..launch(&[(set::LANE_INSTRUCTIONS, 8.0), (set::COMPUTE, 80.0)])
    };
    assert!(verdict(&narrow).remedy.starts_with("a group of 8 cannot fill a warp"));
}

#[test]
fn conflicts_are_blamed_only_where_shared_memory_is_the_busiest() {
    let limit = |dram| {
        let banks =
            [(set::CONFLICTS, 1.0), (set::BANK_PASSES, 2.0), (set::BANKS, 65.0), (set::L1, 65.0)];
        verdict(&launch(&[&banks[..], &[(set::DRAM, dram)]].concat())).limit
    };
    assert_eq!([limit(40.0), limit(90.0)], [Limit::BankConflicts, Limit::Memory]);
}

#[test]
fn the_remedy_for_latency_follows_its_cause() {
    let few = Counted { groups: Some([4, 2, 1]), ..launch(&[]) };
    assert!(verdict(&few).remedy.starts_with("8 groups cannot fill 100 multiprocessors"));
    assert!(
        verdict(&launch(&[(set::DURATION, 3000.0)])).remedy.starts_with("3.00 µs is too short")
    );
    assert!(
        !verdict(&Counted { groups: Some([96, 1, 1]), ..launch(&[]) })
            .remedy
            .contains("cannot fill")
    );
    assert!(
        verdict(&launch(&[(set::ACTIVE, 52.0)])).remedy.contains("no group for 48% of the time")
    );
    let capped = launch(&[(set::THEORETICAL_OCCUPANCY, 12.5), (set::REGISTERS, 255.0)]);
    assert!(verdict(&capped).remedy.contains("255 registers"));
}

#[test]
fn the_remedy_for_memory_names_only_waste_that_costs() {
    let strided = [
        (set::LOAD_SECTORS, 16.0),
        (set::LOAD_REQUESTS, 1.0),
        (set::LOADED_USE, 25.0),
        (set::DRAM, 90.0),
    ];
    let remedy = |more: (&str, f64)| verdict(&launch(&[&strided[..], &[more]].concat())).remedy;
    assert!(remedy((set::L1_HITS, 0.0)).starts_with("a load takes 16.0 sectors"));
    assert!(remedy((set::L1_HITS, 75.0)).starts_with("move fewer bytes"));
    assert!(
        remedy((set::PRIVATE_LOAD_SECTORS, 48.0)).starts_with("75% of the sectors are of spills")
    );
}

#[test]
fn a_part_that_was_not_counted_is_not_taken_for_idle() {
    let limit = |dram| verdict(&launch(&[(set::L2, f64::NAN), (set::DRAM, dram)])).limit;
    assert_eq!(
        [limit(20.0), limit(70.0), limit(90.0)],
        [Limit::Unknown, Limit::Unknown, Limit::Memory]
    );
    let nothing = reading(&Counted::default());
    assert!(
        nothing
            .sections
            .iter()
            .flat_map(|it| &it.figures)
            .all(|it| it.value.is_none() && !it.remark.is_empty())
    );
    assert_eq!(nothing.roofline, None);
}

#[test]
fn an_old_name_is_worked_out_from_all_its_parts_or_not_at_all() {
    let combined = |name, values: &[Option<f64>]| {
        assert_eq!(old_names::needed(name).len(), values.len());
        old_names::combine(
            name,
            &Vec::from_iter(values.iter().map(|&value| Counter { value, ..Counter::default() })),
        )
        .value
    };
    assert_eq!(combined("GLD_INCOHERENT", &[Some(32.0), Some(128.0)]), Some(28.0));
    assert_eq!(combined("gld_incoherent", &[Some(1.0), Some(128.0)]), Some(0.0));
    assert_eq!(combined("gld_incoherent", &[Some(32.0), None]), None);
    assert_eq!(combined("flop_count_sp", &[Some(1.0), Some(2.0), Some(4.0)]), Some(11.0));
    assert_eq!(combined("tlb_hit", &[]), None);
}
