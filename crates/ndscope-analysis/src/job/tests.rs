use super::*;
use crate::made_up::{MS, Nowhere, launch};
use crate::{Summary, Totals};
use ndscope_model::sampling::Address;
use ndscope_model::{Device, Fold, HostClock, Machine, Process, Run, RunEnd};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::ops::Range;

/// One process, whose kernels' times are in milliseconds.
#[derive(Clone)]
struct Rank {
    host: &'static str,
    gpu: u8,
    kernels: Vec<(&'static str, Range<u64>)>,
    ending: Ending,
}

/// Rank `gpu` of a host with four GPUs.
fn rank(gpu: u8, kernels: &[(&'static str, Range<u64>)]) -> Rank {
    Rank { host: "a", gpu, kernels: kernels.into(), ending: Ending::Exit(0) }
}

/// A job of one second, read by two folds. Host "b" is aligned to within `doubt_ms`.
fn summary_of(ranks: &[Rank], size: u32, doubt_ms: Option<u64>) -> Summary {
    let mut folds = vec![Totals::default(), Totals::default()];
    for (number, rank) in (0..).zip(ranks) {
        let (host, ending) = (rank.host.into(), rank.ending.clone());
        let end_ns = rank.kernels.last().map_or(0, |kernel| kernel.1.end * MS);
        let (number, ranks_in_job, totals) =
            (Some(number), Some(size), &mut folds[number as usize % 2]);
        let process =
            Process { host, rank: number, ranks_in_job, ending, end_ns, ..<_>::default() };
        totals.start(&process);
        let address = Address { uuid: Some([rank.gpu; 16]), pci: None };
        totals.device(&Device { name: "chip".into(), kind: "GPU", address, ..Device::default() });
        rank.kernels.iter().for_each(|(name, ms)| totals.command(&launch(name, ms)));
        totals.finish(&process, &Nowhere);
    }
    let machine = Some(Machine { gpus: vec!["chip".into(); 4], ..Machine::default() });
    let end = Some(RunEnd { end_ns: 1000 * MS, ..RunEnd::default() });
    let runs = vec![Run { host: "a".into(), machine, end, ..Run::default() }];
    let uncertainty_ns = doubt_ms.map(|ms| ms * MS);
    let clocks =
        vec![HostClock { host: "b".into(), alignment: Alignment::WallClock, uncertainty_ns }];
    Summary::new(&TraceInfo { runs, clocks, ..TraceInfo::default() }, folds)
}

fn summary(ranks: &[Rank]) -> Summary {
    summary_of(ranks, ranks.len() as u32, Some(0))
}

fn straggler(summary: &Summary) -> Option<(u32, Lag, u64)> {
    let found = summary.job.as_ref().unwrap().straggler.as_ref()?;
    Some((found.rank, found.lag, found.lag_ns() / MS))
}

fn message<'a>(summary: &'a Summary, id: &str) -> &'a str {
    summary.findings.iter().find(|it| it.id == id).map_or("", |it| &it.message)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(11), ..Default::default() })]

    #[test]
    fn spreads_and_the_split_of_time_equal_those_of_each_rank_alone(
        lengths in prop::collection::vec(prop::collection::vec(1_u64..100, 1..10), 2..9),
    ) {
        let kernels = |lengths: &Vec<u64>| {
            Vec::from_iter((0..).zip(lengths).map(|(at, ms)| ("k", at * 100..at * 100 + ms)))
        };
        let summary = summary(&Vec::from_iter((0..).zip(&lengths).map(|(gpu, it)| rank(gpu, &kernels(it)))));
        let totals: Vec<u64> = lengths.iter().map(|it| it.iter().sum::<u64>() * MS).collect();
        let (spread, mut sorted, count) = (summary.kernels[0].ranks.unwrap(), totals.clone(), totals.len());
        sorted.sort_unstable();
        let median_ns = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
        prop_assert_eq!([spread.min_ns, spread.median_ns, spread.max_ns], [sorted[0], median_ns, sorted[count - 1]]);
        prop_assert_eq!(totals[spread.min_rank as usize], spread.min_ns);
        prop_assert_eq!(totals[spread.max_rank as usize], spread.max_ns);
        prop_assert_eq!(summary.wall.device_ns, totals.iter().sum::<u64>() / count as u64);
    }
}

#[test]
fn ranks_that_differ_a_little_have_no_straggler() {
    let summary =
        summary(&[rank(0, &[("k", 0..500)]), rank(1, &[("k", 0..560)]), rank(2, &[("k", 0..480)])]);
    assert_eq!(straggler(&summary), None);
    assert!(summary.findings.iter().all(|it| !it.id.contains("rank") && it.id != "straggler"));
}

#[test]
fn waiting_in_a_collective_does_not_hide_the_rank_that_computes_longer() {
    const ALL_REDUCE: &str = "ncclDevKernel_AllReduce_Sum_f32_RING_LL";
    let quick = |gpu| rank(gpu, &[("other", 0..50), ("k", 50..200), (ALL_REDUCE, 200..610)]);
    let slow = rank(1, &[("other", 0..50), ("k", 50..600), (ALL_REDUCE, 600..610)]);
    let computing = summary(&[quick(0), slow, quick(2)]);
    assert_eq!(straggler(&computing), Some((1, Lag::Kernels, 400)));
    assert!(message(&computing, "straggler").contains("each launch of k takes longer"));

    let late = rank(1, &[("other", 400..450), ("k", 450..600), (ALL_REDUCE, 600..610)]);
    assert_eq!(straggler(&summary(&[quick(0), late, quick(2)])), Some((1, Lag::Collectives, 400)));
}

#[test]
fn a_late_finish_counts_only_beyond_what_the_clocks_leave_open() {
    let ranks = [rank(0, &[("k", 0..100)]), Rank { host: "b", ..rank(0, &[("k", 700..800)]) }];
    assert_eq!(straggler(&summary_of(&ranks, 2, Some(5))), Some((1, Lag::Finish, 700)));
    assert_eq!(straggler(&summary_of(&ranks, 2, Some(200))), None);
    assert_eq!(straggler(&summary_of(&ranks, 2, None)), None);
}

#[test]
fn a_device_is_shared_only_on_one_host_and_at_one_time() {
    let shared = |ranks: &[Rank]| {
        let devices = summary(ranks).job.unwrap().shared_devices;
        Vec::from_iter(devices.into_iter().map(|it| (it.ranks, it.unused_gpus)))
    };
    let on = |gpu| rank(gpu, &[("k", 0..100)]);
    assert_eq!(shared(&[on(0), on(1), on(0), Rank { host: "b", ..on(0) }]), [(vec![0, 2], 2)]);
    assert_eq!(shared(&[on(0), rank(0, &[("k", 100..200)])]), []);
    let told = summary(&[on(0), on(0)]);
    assert!(
        message(&told, "ranks-share-device")
            .starts_with("ranks 0, 1 shared one device, chip, which left 3 GPUs unused")
    );
}

#[test]
fn the_rank_that_died_first_is_named_and_makes_no_stragglers() {
    let ended = |gpu, ms, name: &str| Rank {
        ending: Ending::Signal(name.into()),
        ..rank(gpu, &[("k", 0..ms)])
    };
    let killed =
        summary(&[ended(0, 90, "SIGTERM"), ended(1, 100, "SIGSEGV"), ended(2, 900, "SIGTERM")]);
    let wanted = "rank 1 died after 100 ms: ended by SIGSEGV\nalso ranks 0, 2: ended by SIGTERM";
    assert!(message(&killed, "rank-died").starts_with(wanted), "{:?}", killed.findings);
    assert_eq!(straggler(&summary(&[rank(0, &[("k", 0..900)]), ended(1, 100, "SIGKILL")])), None);
    assert_eq!(message(&summary(&[ended(0, 9, "SIGINT"), ended(1, 9, "SIGINT")]), "rank-died"), "");
}

#[test]
fn a_launcher_that_claims_billions_of_ranks_costs_nothing() {
    let summary = summary_of(&[rank(0, &[("k", 0..1)])], u32::MAX, Some(0));
    assert!(message(&summary, "rank-missing").contains("ranks 1–4294967294 of"));
    assert_eq!(summary.job.unwrap().missing_ranks.len(), MOST_MISSING_LISTED);
}
