use crate::made_up::{MS, Nowhere, launch};
use crate::{Summary, Totals};
use ndscope_model::sampling::{Gpu, Metric, Reading, Readings, SampledGpu, Sampling, Series};
use ndscope_model::{Device, Fold, Process, Run, RunEnd, TraceInfo};
use std::ops::Range;
use std::sync::Arc;

#[derive(Debug)]
struct Listed(Vec<Reading>);

impl Readings for Listed {
    fn of(&self, _: u32, from_ns: u64) -> Box<dyn Iterator<Item = Reading> + Send> {
        Box::new(self.0.clone().into_iter().filter(move |it| it.end_ns > from_ns))
    }
}

/// Its samples take 10 ms. Each stretch has the power, the clock, and whether heat throttles.
fn gpu(lag_ms: u64, stretches: &[(Range<u64>, [f64; 3])]) -> SampledGpu {
    let metrics = vec![Metric::Power, Metric::Clock, Metric::ThrottledByHeat];
    let series =
        Series { id: 1, source: "test".into(), interval_ns: 10 * MS, lag_ns: lag_ms * MS, metrics };
    let readings = stretches.iter().map(|(ms, values)| Reading {
        start_ns: ms.start * MS,
        end_ns: ms.end * MS,
        samples: (ms.end - ms.start) / 10,
        values: values.map(Some).into(),
    });
    SampledGpu {
        number: 0,
        host: String::new(),
        gpu: Gpu { name: "chip".into(), max_clock_mhz: Some(3000), ..Gpu::default() },
        series: vec![(series, 0..stretches.last().unwrap().0.end * MS)],
        unsampled: Vec::new(),
        readings: Arc::new(Listed(readings.collect())),
    }
}

/// Each process goes to a fold of its own.
fn summary(gpu: SampledGpu, processes: &[&[(&str, Range<u64>)]]) -> Summary {
    let process = Process { gpus: Some([gpu.clone()].into()), ..Process::default() };
    let fold = |launches: &&[(&str, Range<u64>)]| {
        let mut totals = Totals::default();
        totals.start(&process);
        totals.device(&Device { name: "chip".into(), kind: "GPU", ..Device::default() });
        launches.iter().for_each(|(name, ms)| totals.command(&launch(name, ms)));
        totals.finish(&process, &Nowhere);
        totals
    };
    let mut folds: Vec<_> = processes.iter().map(fold).collect();
    folds.last_mut().unwrap().gpu(&gpu);
    let mut run =
        Run { end: Some(RunEnd { end_ns: 9000 * MS, ..RunEnd::default() }), ..Run::default() };
    run.limits.sample_interval_ns = Some(MS);
    let sampling = Sampling { gpus: vec![gpu], ..Sampling::default() };
    Summary::new(&TraceInfo { runs: vec![run], sampling, ..TraceInfo::default() }, folds)
}

/// The mean, the milliseconds covered, and the energy.
fn power(summary: &Summary, kernel: &str) -> (Option<f64>, u64, Option<f64>) {
    let samples = summary.kernel(kernel).unwrap().sampled.as_ref().unwrap();
    let power = samples.counter(Metric::Power).unwrap();
    (power.mean, power.covered_ns / MS, samples.energy_joules)
}

fn finding<'a>(summary: &'a Summary, id: &str) -> Option<&'a str> {
    summary.findings.iter().find(|it| it.id == id).map(|it| it.message.as_str())
}

#[test]
fn a_kernel_gets_only_the_samples_within_it() {
    let watts = [(0..100, 900.0), (100..300, 200.0), (300..400, 900.0), (400..600, 100.0)];
    let stretches = watts.map(|(ms, watts)| (ms, [watts, 1000.0, 0.0]));
    // Out of order, as two queues report them.
    let launches = [("short", 401..415), ("long", 95..295), ("late", 700..800)];
    let found = summary(gpu(0, &stretches), &[&launches]);
    assert_eq!(power(&found, "long"), (Some(200.0), 190, Some(40.0)));
    assert_eq!([power(&found, "short"), power(&found, "late")], [(None, 0, None); 2]);
    let why = |kernel| {
        let samples = found.kernel(kernel).unwrap().sampled.as_ref().unwrap();
        samples.counters[0].why_unknown.clone().unwrap()
    };
    assert_eq!(why("short"), "too short: it ran alone for 14.0 ms at most, and this takes 20.0 ms");
    assert_eq!(why("late"), "it did not run while this was sampled");
    assert_eq!(found.gpus[0].energy_joules, Some(240.0));

    // A late sensor still shows what came before the kernel.
    let found = summary(gpu(50, &stretches), &[&[("long", 50..300)]]);
    assert_eq!(power(&found, "long"), (Some(200.0), 200, Some(50.0)));
}

#[test]
fn short_launches_count_only_back_to_back_with_their_own_kind() {
    let gpu = || gpu(0, &[(0..100, [300.0, 1000.0, 0.0])]);
    let launches = |names: [&'static str; 2]| {
        Vec::from_iter((0..100).map(|at| (names[at as usize % 2], at..at + 1)))
    };
    assert_eq!(power(&summary(gpu(), &[&launches(["a", "a"])]), "a").1, 100);
    assert_eq!(power(&summary(gpu(), &[&launches(["a", "b"])]), "a"), (None, 0, None));
}

#[test]
fn processes_add_up_and_sharing_is_named() {
    let gpu = || gpu(0, &[(0..100, [100.0, 1000.0, 0.0]), (100..200, [300.0, 1000.0, 0.0])]);
    let in_turn = summary(gpu(), &[&[("a", 0..100)], &[("a", 100..200)]]);
    assert_eq!(power(&in_turn, "a"), (Some(200.0), 200, Some(40.0)));
    assert_eq!(finding(&in_turn, "gpu-shared"), None);
    let at_once = summary(gpu(), &[&[("a", 0..100)], &[("b", 50..200)]]);
    assert!(finding(&at_once, "gpu-shared").unwrap().contains("GPU 0 (chip)"));
}

#[test]
fn a_source_that_starts_after_the_first_kernel_is_named() {
    let mut gpu = gpu(0, &[(500..900, [1.0, 1.0, 0.0])]);
    gpu.series[0].1.start = 500 * MS;
    assert_eq!(finding(&summary(gpu.clone(), &[&[("a", 495..800)]]), "sampling-late"), None);
    let late = summary(gpu, &[&[("a", 200..800)]]);
    assert!(finding(&late, "sampling-late").unwrap().starts_with("test began 300 ms after"));
}

#[test]
fn throttling_counts_only_while_kernels_run() {
    let gpu = || gpu(0, &[(0..1000, [1.0, 2000.0, 0.0]), (1000..3000, [1.0, 1500.0, 1.0])]);
    let evidence = |launches: &[_]| {
        let found = summary(gpu(), &[launches]);
        finding(&found, "gpu-throttled").map(|it| it.lines().take(2).collect::<String>())
    };
    assert_eq!(evidence(&[("a", 0..1000)]), None);
    assert_eq!(
        evidence(&[("a", 400..1200), ("b", 1100..1400)]).unwrap(),
        "the GPU was throttled: a fix saves at most 100 ms (1.1%)GPU 0 (chip) was throttled in 40% \
         of the kernels' time, by heat for 400 ms: 1,500 MHz against 2,000 MHz when it was not (25% lost)"
    );
    assert!(
        evidence(&[("a", 2000..3000)]).unwrap().ends_with("3,000 MHz at its highest (50% lost)")
    );
}
