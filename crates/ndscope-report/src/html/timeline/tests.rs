use super::catalog::{Group, LaneKind, MAX_LIKE_LANES, MAX_NAMES};
use super::counters::{Counters, Gauge, Step, UNKNOWN};
use super::*;
use ndscope_analysis::Summary;
use ndscope_model::{
    Annotation, Call, CallDetails, CallKind, Command, CommandKind, Counter, Fold, Locate, Object,
    ObjectKind, OpenCall, Outcome, Process, Sample, SiteId, Times,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::collections::BTreeMap;
use std::sync::Arc;

const SMALL: Budget = Budget { spans: [4, 16, 8, 16], text_bytes: 1000, bins: 40, steps: 20 };
const ALL: Range<u64> = 0..u64::MAX;
const CALLS: [&str; 3] = ["clFinish", "clFlush", "clSetKernelArg"];

#[derive(Clone, Debug)]
struct Event {
    /// One of the calls, a write, or a range.
    name: usize,
    owner: u32,
    start_ns: u64,
    duration_ns: u64,
    failed: bool,
}

fn scene_of(timeline: Timeline) -> Scene {
    Scene::new(timeline, None)
}

struct Nothing;

impl CallDetails for Nothing {
    fn describe(&self) -> String {
        "call()".into()
    }
}

struct Text(String);

impl CallDetails for Text {
    fn describe(&self) -> String {
        self.0.clone()
    }
}

impl Locate for Nothing {
    fn locate(&self, site: SiteId) -> String {
        format!("site {}", site.0)
    }
}

impl Event {
    fn name(&self) -> &'static str {
        [&CALLS[..], &["write", "step"]].concat()[self.name]
    }

    fn give_to(&self, timeline: &mut Timeline) {
        let Self { name: index, owner: thread, start_ns, duration_ns, failed } = *self;
        let (name, end_ns) = (self.name(), start_ns.saturating_add(duration_ns));
        let site = SiteId(duration_ns % 3);
        match name {
            "write" => timeline.command(&Command {
                id: start_ns,
                kind: CommandKind::Write,
                call: "clEnqueueWriteBuffer",
                thread,
                site,
                is_blocking: false,
                queue: thread.into(),
                device: 1,
                enqueued_ns: start_ns / 2,
                settled_ns: end_ns,
                launch: None,
                bytes: Some(duration_ns),
                waits_for: vec![duration_ns],
                is_pageable: false,
                extras: None,
                graph: None,
                within: None,
                outcome: Outcome::Timed(Times {
                    queued_ns: start_ns,
                    submit_ns: start_ns,
                    start_ns,
                    end_ns,
                    duration_ns,
                }),
            }),
            "step" => timeline.range(&range(name, thread, start_ns..end_ns)),
            _ => {
                timeline.call(&Call { index, thread, failed, site, ..call(name, start_ns..end_ns) })
            }
        }
    }
}

fn call(name: &'static str, Range { start: start_ns, end: end_ns }: Range<u64>) -> Call<'static> {
    let (kind, site, details) = (CallKind::Other, SiteId(0), &Nothing);
    Call { index: 0, name, kind, thread: 1, start_ns, end_ns, failed: false, site, details }
}

fn range(name: &str, thread: u32, Range { start, end }: Range<u64>) -> ndscope_model::Range {
    let annotation = Arc::new(Annotation { domain: String::new(), name: name.into(), outer: None });
    ndscope_model::Range { annotation, thread, start_ns: start, end_ns: end, is_open: false }
}

fn events(times: impl Strategy<Value = u64> + Clone) -> impl Strategy<Value = Vec<Vec<Event>>> {
    let fields = (0..5_usize, 0..2_u32, times.clone(), times, 0..40_u32, prop::bool::weighted(0.1));
    let event = fields.prop_map(|(name, owner, start_ns, length, shift, failed)| Event {
        name,
        owner,
        start_ns,
        duration_ns: length >> shift,
        failed,
    });
    prop::collection::vec(prop::collection::vec(event, 0..150), 1..4)
}

fn one_process(window: Range<u64>, budget: Budget, fill: impl FnOnce(&mut Timeline)) -> Timeline {
    let mut timeline = Timeline::with_budget(&TraceInfo::default(), window, budget);
    fill(&mut timeline);
    timeline.finish(&Process { end_ns: 1 << 20, ..Process::default() }, &Nothing);
    timeline
}

/// Reads each process with a fold of its own.
fn merged(processes: &[Vec<Event>], window: Range<u64>, budget: Budget) -> Timeline {
    let read = |events: &Vec<Event>| {
        one_process(window.clone(), budget, |it| events.iter().for_each(|event| event.give_to(it)))
    };
    processes.iter().map(read).reduce(Timeline::merge).unwrap()
}

fn rendered(timeline: Timeline) -> String {
    let info = TraceInfo::default();
    timeline.render(&Context { summary: &Summary::new(&info, Vec::new()), info: &info, trace: "t" })
}

/// The count and time by process, name and cell.
type Sums = BTreeMap<(usize, String, u64), (u64, u64)>;

fn sums_in(scene: &Scene) -> Sums {
    let mut sums = Sums::new();
    for (series, bin) in scene.events() {
        let (lane, name) = (scene.catalog.lane_of(series), scene.catalog.name_of(series));
        let key = (lane.process as usize, name.text.clone(), bin.start_ns / scene.cell_ns);
        let sum = sums.entry(key).or_default();
        *sum = (sum.0 + bin.count, sum.1 + bin.total_ns);
    }
    sums
}

fn sums_of(processes: &[Vec<Event>], cell_ns: u64, is_wanted: impl Fn(&Event) -> bool) -> Sums {
    let mut sums = Sums::new();
    for (process, events) in processes.iter().enumerate() {
        for event in events.iter().filter(|event| is_wanted(event)) {
            let sum =
                sums.entry((process, event.name().into(), event.start_ns / cell_ns)).or_default();
            *sum = (sum.0 + 1, sum.1 + event.duration_ns);
        }
    }
    sums
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn thinning_and_merging_keep_every_cells_totals(processes in events(0..1_u64 << 32)) {
        let scene = scene_of(merged(&processes, ALL, SMALL));
        prop_assert_eq!(sums_in(&scene), sums_of(&processes, scene.cell_ns, |_| true));
        prop_assert!(scene.spans.len() <= SMALL.spans.iter().sum());
        prop_assert!(scene.bins.len() <= SMALL.bins);
        prop_assert_eq!(scene.thinning().is_some(), !scene.bins.is_empty());

        let writes = |(series, _): &(u32, _)| scene.catalog.name_of(*series).text == "write";
        prop_assert!(scene.events().filter(writes).all(|(_, bin)| bin.bytes == bin.total_ns));
        let floor_ns = scene.floors_ns[Class::Commands as usize];
        let is_long = |event: &&Event| event.name() == "write" && event.duration_ns >= floor_ns;
        let kept = scene.spans.iter().filter(|span| span.command.is_some());
        prop_assert_eq!(kept.count(), processes.iter().flatten().filter(is_long).count());
    }

    #[test]
    fn a_window_holds_in_full_what_reaches_into_it(
        processes in events(0..1000_u64),
        (from, length) in (0..1000_u64, 1..300_u64),
    ) {
        let scene = scene_of(merged(&processes, from..from + length, Budget::PAGE));
        let reaches = |it: &Event| it.start_ns < from + length && it.start_ns + it.duration_ns >= from;
        prop_assert_eq!(sums_in(&scene), sums_of(&processes, scene.cell_ns, reaches));
        prop_assert!(scene.bins.is_empty());
        prop_assert_eq!(scene.bounds, from..from + length);
    }

    #[test]
    fn wild_numbers_still_make_a_page(
        processes in events(prop_oneof![any::<u64>(), Just(u64::MAX), 0..4_u64]),
        window in prop_oneof![Just(ALL), any::<(u64, u64)>().prop_map(|(a, b)| a >> 11..b)],
    ) {
        let html = rendered(merged(&processes, window, SMALL));
        prop_assert!(html.contains("tl-empty") || html.contains("</svg>"));
        prop_assert!(html.len() < 100_000);
    }

    #[test]
    fn blending_keeps_a_counters_area(values in prop::collection::vec(0.0..1.0, 50..300)) {
        let scene = scene_of(one_process(ALL, SMALL, |timeline| {
            for (start_ns, &value) in (0..).step_by(1000).zip(&values) {
                let (counter, end_ns) = (Counter::Cpu, start_ns + 1000);
                timeline.sample(&Sample { counter, thread: 1, start_ns, end_ns, value });
            }
        }));
        prop_assert!(scene.counters.steps(0).len() <= SMALL.steps);
        prop_assert!((scene.counters.area(0) - 1000.0 * values.iter().sum::<f64>()).abs() < 1e-3);
        prop_assert!(scene.thinning().is_some_and(|it| it.contains("counters are blended")));
    }
}

fn allocate(timeline: &mut Timeline, id: u64, created_ns: u64, bytes: u64) {
    timeline.created(&Object {
        id,
        kind: ObjectKind::Mem,
        created_ns,
        site: SiteId(0),
        bytes: Some(bytes),
        parent: None,
        takes_device_memory: true,
    });
}

#[test]
fn blending_keeps_the_peak_of_memory() {
    let scene = scene_of(one_process(ALL, SMALL, |timeline| {
        for id in 1..1000 {
            allocate(timeline, id, 10 * id, if id == 500 { 1 << 30 } else { id });
            timeline.released(id, 10 * id + 1);
        }
    }));
    let steps = scene.counters.steps(0);
    assert!(steps.len() <= SMALL.steps);
    assert_eq!(steps.iter().map(|step| step.value as u64).max(), Some(1 << 30));
}

#[test]
fn a_window_starts_with_the_memory_in_use_by_then() {
    let scene = scene_of(one_process(100..200, SMALL, |timeline| {
        (1..).zip([10, 20, 150, 250]).for_each(|(id, at_ns)| allocate(timeline, id, at_ns, 8));
    }));
    let wanted = [Step { at_ns: 100, value: 16.0 }, Step { at_ns: 150, value: 24.0 }];
    assert_eq!(scene.counters.steps(0), wanted);
}

#[test]
fn names_and_threads_beyond_the_bounds_are_counted_together() {
    let count = MAX_NAMES as u32 + 50;
    let scene = scene_of(one_process(ALL, SMALL, |timeline| {
        (0..count).for_each(|step| timeline.range(&range(&format!("step {step}"), step, 5..8)));
    }));
    assert_eq!(scene.catalog.names.len(), MAX_NAMES + 1);
    let lanes = scene.catalog.lanes.iter().filter(|lane| lane.kind == LaneKind::Ranges);
    assert_eq!(lanes.count(), MAX_LIKE_LANES + 1);
    assert_eq!(scene.events().map(|(_, bin)| bin.total_ns).sum::<u64>(), 3 * u64::from(count));
    assert_eq!(scene.exceeded().len(), 2);
}

#[test]
fn a_long_text_is_cut() {
    let long = Store::default().text(0, || "é".repeat(10_000)).unwrap();
    assert!(long.len() < 10_000 && long.ends_with("é…"));
}

/// Calls that each have a text of their own. Every fiftieth is long.
fn distinct_calls(window: Range<u64>, budget: Budget) -> Scene {
    scene_of(one_process(window, budget, |timeline| {
        for step in 0..2000_u64 {
            let (start_ns, details) = (10_000 * step, &Text(format!("{step:0200}")));
            let end_ns = start_ns + if step % 50 == 0 { 5000 } else { 64 + step * 37 % 60 };
            timeline.call(&Call { details, ..call(CALLS[2], start_ns..end_ns) });
        }
    }))
}

const FEW_TEXTS: Budget = Budget { spans: [1000; 4], text_bytes: 30_000, ..SMALL };

#[test]
fn thinned_events_cost_kept_ones_no_text() {
    let scene = distinct_calls(ALL, FEW_TEXTS);
    assert_eq!(scene.spans.len(), 40);
    assert!(scene.spans.iter().all(|span| span.text.is_some()));
}

#[test]
fn a_window_that_is_said_to_fit_has_every_text() {
    let whole = distinct_calls(ALL, FEW_TEXTS);
    let room = (1.0 / room::cost(&whole.catalog.names[0], &whole, 0.0).of_class) as u64;
    let texts = |calls: u64| {
        let scene = distinct_calls(0..10_000 * calls, FEW_TEXTS);
        scene.spans.iter().filter(|span| span.text.is_some()).count() as u64
    };
    assert_eq!(texts(room), room);
    assert!(texts(2 * room) < 2 * room);
}

#[test]
fn a_build_that_never_returned_is_in_the_builds_lane() {
    let mut timeline = Timeline::with_budget(&TraceInfo::default(), ALL, SMALL);
    let open = OpenCall {
        thread: 1,
        thread_name: String::new(),
        index: 0,
        kind: CallKind::Build,
        call: "clBuildProgram",
        described: "clBuildProgram(program=program#4)".into(),
        launching: None,
        elapsed_ns: 600,
    };
    timeline
        .finish(&Process { end_ns: 1000, open_calls: vec![open], ..Process::default() }, &Nothing);
    let Scene { spans, catalog, .. } = scene_of(timeline);
    let places =
        spans.iter().map(|it| (catalog.lane_of(it.series).kind, catalog.name_of(it.series).group));
    let wanted =
        [(LaneKind::Calls, Group::Call(CallKind::Build)), (LaneKind::Builds, Group::Build)];
    assert_eq!(places.collect::<Vec<_>>(), wanted);
    assert!(spans.iter().all(|it| (it.start_ns, it.state) == (400, spans::State::Open)));
}

#[test]
fn the_first_view_skips_a_long_set_up() {
    let write = |start_ns| Event { name: 3, owner: 1, start_ns, duration_ns: 900, failed: false };
    let work = (0..100).map(|step| write(9_000_000_000 + 1_000_000 * step));
    let events = [[write(1000)].into_iter().chain(work).collect()];
    let Range { start, end } = scene_of(merged(&events, ALL, Budget::PAGE)).first_view;
    assert!((8_990_000_000..9_000_000_000).contains(&start) && end > 9_099_000_900, "{start}");
}

#[test]
fn a_name_cannot_leave_the_picture() {
    let name = "</svg></script><!--&\u{202e}";
    let html = rendered(one_process(ALL, SMALL, |it| it.range(&range(name, 1, 0..1 << 20))));
    assert!(html.contains(r"&lt;/svg&gt;&lt;/script&gt;&lt;!--&amp;\u{202e}"), "{html}");
    assert!(!html.contains("<!--"));
}

#[test]
fn the_picture_leaves_out_a_ruler_label_that_would_be_cut() {
    let html = rendered(one_process(0..1_001_000, SMALL, |it| it.range(&range("a", 1, 0..9))));
    assert!(html.contains(">0.0008 s<") && !html.contains(">0.0010 s<"), "{html}");
}

#[test]
fn blending_never_turns_a_gap_into_a_value() {
    let gauge = Gauge::of(super::catalog::LaneKind::Host(Counter::MinorFaults)).unwrap();
    let mut counters = Counters::default();
    for at_ns in 0..1000 {
        let value = if at_ns % 2 == 0 { 8.0 } else { UNKNOWN };
        counters.set(0, gauge, Step { at_ns, value }, 20);
    }
    counters.tidy(20);
    let steps = counters.steps(0);
    assert!(steps.len() <= 20 && steps.last().unwrap().value.is_nan(), "{steps:?}");
    assert!(steps.iter().all(|it| it.value == 8.0 || it.value.is_nan()) && steps[0].value == 8.0);
}
