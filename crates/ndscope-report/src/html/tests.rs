//! The whole page, from numbers that only a damaged trace holds.

use super::{Context, Options, folds, merge, page};
use ndscope_analysis::{Summary, Totals};
use ndscope_model::{
    Command, CommandKind, Device, Fold, Function, Launch, Locate, Multiprocessor, Outcome, Process,
    Resources, SiteId, Times, TraceInfo,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::sync::Arc;

struct Nowhere;

impl Locate for Nowhere {
    fn locate(&self, _: SiteId) -> String {
        String::new()
    }
}

fn wild() -> impl Strategy<Value = u64> {
    prop_oneof![0_u64..3, 0_u64..3000, Just(u64::MAX), any::<(u64, u8)>().prop_map(shifted)]
}

fn shifted((value, bits): (u64, u8)) -> u64 {
    value >> (bits % 64)
}

fn device([threads, groups, registers, shared, reserved]: [u64; 5]) -> Device {
    let unit = Multiprocessor {
        compute_capability: (9, 0),
        warp_size: 32,
        max_threads: threads as u32,
        max_groups: groups as u32,
        registers: registers as u32,
        shared_bytes: shared as u32,
        reserved_shared_bytes: reserved as u32,
    };
    Device { multiprocessor: Some(unit), ..Device::default() }
}

fn command([start_ns, duration_ns, size, group, registers, local]: [u64; 6]) -> Command {
    let resources = Resources {
        registers: Some(registers as u32),
        local_memory_bytes: Some(local),
        ..Resources::default()
    };
    let function = Function { name: "k".into(), resources: vec![resources], ..Function::default() };
    let launch = start_ns.is_multiple_of(2).then(|| Launch {
        function: Arc::new(function),
        dimensions: 3,
        offset: [0; 3],
        global: [size; 3],
        local: Some([group, 1, 1]),
        dynamic_local_bytes: local,
        arguments: None,
    });
    let end_ns = start_ns.saturating_add(duration_ns);
    let times = Times { queued_ns: start_ns, submit_ns: start_ns, start_ns, end_ns, duration_ns };
    Command {
        id: 1,
        kind: if launch.is_some() { CommandKind::Kernel } else { CommandKind::Write },
        call: "",
        thread: 0,
        site: SiteId::default(),
        is_blocking: false,
        queue: 0,
        device: 0,
        enqueued_ns: start_ns,
        settled_ns: end_ns,
        launch,
        bytes: Some(size),
        waits_for: Vec::new(),
        is_pageable: false,
        extras: None,
        graph: None,
        within: None,
        outcome: Outcome::Timed(times),
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn wild_numbers_give_a_small_page_of_finite_charts(
        unit in prop::array::uniform5(wild()),
        commands in prop::collection::vec(prop::array::uniform6(wild()), 2..12),
    ) {
        let (info, options) = (TraceInfo::default(), Options { window: 0..1, with_source: true });
        let read = |commands: &[[u64; 6]]| {
            let mut fold = (Totals::default(), folds(&info, &options));
            fold.start(&Process::default());
            fold.device(&device(unit));
            commands.iter().for_each(|numbers| fold.command(&command(*numbers)));
            fold.finish(&Process::default(), &Nowhere);
            fold
        };
        let (first, second) = (read(&commands[..1]), read(&commands[1..]));
        let summary = Summary::new(&info, vec![first.0, second.0]);
        let context = Context { summary: &summary, info: &info, trace: "trace" };
        let page = page(&context, merge(first.1, second.1));
        let (_, views) = page.split_once("<main>").unwrap();
        let (views, _) = views.split_once("</main>").unwrap();
        prop_assert!(views.contains("<figure") && views.len() < 400_000);
        // The timeline's data is in base64, which may spell anything.
        let parts = views.split("</script>").flat_map(|part| part.split("<script").next());
        let views = String::from_iter(parts);
        prop_assert!(!views.contains("NaN") && !views.contains("inf%") && !views.contains(">inf"));
    }
}
