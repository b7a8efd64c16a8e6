use super::{Encoder, add_run, path};
use ndscope_format::gpu::{self as r, Row, block};
use ndscope_model::sampling::{Gpu, Metric, Reading, Report, Sampling, Series};
use ndscope_model::{GpuSamples, Run, RunEnd};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

const MS: u64 = 1_000_000;

/// A sample of a millisecond for each pair of activity and bytes a second, in reports of `batch`.
fn encode(values: &[[Option<f64>; 2]], batch: usize) -> Vec<u8> {
    let metrics = vec![Metric::Active, Metric::DramRead];
    let series = Series { id: 7, source: "test".into(), interval_ns: MS, lag_ns: 0, metrics };
    let reading = |(at, values): (u64, &[Option<f64>; 2])| Reading {
        start_ns: at * MS,
        end_ns: (at + 1) * MS,
        samples: 1,
        values: values.to_vec(),
    };
    let readings: Vec<_> = (1..).zip(values).map(reading).collect();
    let batches =
        readings.chunks(batch).map(|it| Report::Readings { series: 7, readings: it.to_vec() });
    let reports = [Report::Gpu(3, Gpu::default()), Report::Series(3, series)].into_iter();
    let mut encoder = Encoder::new(0..u64::MAX);
    reports.chain(batches).flat_map(|report| encoder.encode(report)).collect()
}

/// `written` is what the manifest says, if the run was seen to end.
fn open(bytes: &[u8], written: Option<usize>) -> Sampling {
    let gpu_samples = written.map(|bytes| GpuSamples { bytes: bytes as u64, stopped: None });
    let run = Run { end: Some(RunEnd { gpu_samples, ..RunEnd::default() }), ..Run::default() };
    let (folder, mut sampling) = (tempfile::tempdir().unwrap(), Sampling::default());
    std::fs::write(path(folder.path(), &run), bytes).unwrap();
    add_run(folder.path(), &run, 0, &mut sampling);
    sampling
}

fn readings(sampling: &Sampling, from_ns: u64) -> Vec<Reading> {
    let gpus = sampling.gpus.iter().filter(|gpu| !gpu.series.is_empty());
    gpus.flat_map(|gpu| gpu.readings.of(7, from_ns)).collect()
}

fn values() -> impl Strategy<Value = Vec<[Option<f64>; 2]>> {
    let share = prop::option::of((0..3_u8).prop_map(|it| f64::from(it) / 2.0));
    let rate = prop::option::of((1..3_u8).prop_map(|it| f64::from(it) * 1e9));
    prop::collection::vec((share, rate).prop_map(<[_; 2]>::from), 1..60)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn every_sample_comes_back_and_unknown_stays_unknown(values in values()) {
        let bytes = encode(&values, 8);
        let sampling = open(&bytes, Some(bytes.len()));
        let each = |it: Reading| vec![it.values; it.samples as usize];
        prop_assert_eq!(Vec::from_iter(readings(&sampling, 0).into_iter().flat_map(each)), values);
        prop_assert!(sampling.damage.is_empty());
    }

    #[test]
    fn damage_is_named_and_costs_one_block(values in values(), at: Index, flip in 1..=255_u8) {
        let mut bytes = encode(&values, 8);
        let (whole, at) = (readings(&open(&bytes, None), 0), at.index(bytes.len()));
        let cut = open(&bytes[..at], Some(bytes.len()));
        prop_assert!(whole.starts_with(&readings(&cut, 0)) && cut.damage.len() == 1);
        prop_assert!(open(&bytes[..at], None).damage.is_empty());

        bytes[at] ^= flip;
        let damaged = open(&bytes, Some(bytes.len()));
        let left = readings(&damaged, 0);
        prop_assert!(damaged.damage.len() == 1 && left.iter().all(|it| whole.contains(it)));
        prop_assert!(at < encode(&[], 1).len() || left.len() + 8 >= whole.len());
    }

    #[test]
    fn rows_with_any_times_give_readings_in_order(
        rows in prop::collection::vec((0..64_u32, any::<[u64; 4]>(), any::<Vec<u64>>()), 0..12),
    ) {
        let mut bytes = encode(&[], 1);
        for (shift, numbers, values) in rows {
            let [at_ns, pause_ns, length_ns, samples] = numbers.map(|it| it >> shift);
            let rows = vec![Row { pause_ns, length_ns, samples, values }; 2];
            bytes.extend(block(at_ns, &r::Rows { series: 7, rows }));
        }
        let found = readings(&open(&bytes, None), 0);
        prop_assert!(found.is_sorted_by(|a, b| a.end_ns <= b.start_ns));
        let is_sound = |it: &Reading| {
            it.values.len() == 2 && (1..=it.end_ns - it.start_ns).contains(&it.samples)
        };
        prop_assert!(found.iter().all(is_sound));
    }
}

#[test]
fn an_idle_stretch_takes_one_row_and_keeps_its_mean() {
    let idle: Vec<_> = (0..100).map(|at| [Some(0.0), Some(f64::from(at % 2) * 2e7)]).collect();
    let values = vec![Some(0.0), Some(1e7)];
    let wanted = Reading { start_ns: MS, end_ns: 101 * MS, samples: 100, values };
    assert_eq!(readings(&open(&encode(&idle, 100), None), 0), [wanted]);
}

#[test]
fn reading_can_start_in_the_middle_of_a_large_file() {
    let busy: Vec<_> = (0..60_000).map(|at| [Some(1.0), Some(f64::from(at) * 1e6)]).collect();
    let sampling = open(&encode(&busy, 2500), None);
    assert_eq!(sampling.gpus[0].span(), Some(MS..60_001 * MS));
    let late = readings(&sampling, 50_001 * MS);
    assert_eq!((late.len(), late[0].values[1]), (10_000, Some(5e10)));
}
