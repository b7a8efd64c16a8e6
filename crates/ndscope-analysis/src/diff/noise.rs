//! How long one launch, transfer or call takes in two runs, and how sure the difference is.
//!
//! Launches of one run share that run's luck, so a test that takes them for independent finds
//! every pair of runs different. The margins here do not shrink to nothing with their number.

/// What differs between identical runs, however many durations each has.
#[derive(Clone, Copy)]
pub struct Noise {
    share: f64,
    resolution_ns: f64,
    spread: fn(&[f64], &[f64]) -> Levels,
}

impl Noise {
    pub const CALL: Self = Self { share: 1.0, resolution_ns: 250.0, spread: means_or_fast_ends };

    pub fn of_kernel(place: Place) -> Self {
        match place {
            Place::Cuda => Self { share: 0.02, resolution_ns: 250.0, spread: means },
            // An event's stamps include part of the launch.
            Place::OpenClGpu => Self { share: 0.02, resolution_ns: 2000.0, spread: means },
            Place::Host => Self { share: 0.05, resolution_ns: 5000.0, spread: fast_ends },
        }
    }

    pub fn of_transfer(place: Place) -> Self {
        let share = if place == Place::Host { 0.5 } else { 0.1 };
        Self { share, resolution_ns: 5000.0, spread: fast_ends }
    }
}

/// Where work runs, from the steadiest to the noisiest.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    #[default]
    Cuda,
    OpenClGpu,
    /// Linux schedules it, so other programs can make it slower.
    Host,
}

/// The typical duration before and after, and the range in which the latter surely lies.
#[derive(Clone, Copy, Debug, Default)]
pub struct Levels {
    pub before: f64,
    pub after: f64,
    pub low: f64,
    pub high: f64,
}

const FAST_END: f64 = 0.1;
/// A host's speed changes in spells, so durations within this time of each other count as one.
const SPELL_NS: f64 = 5e6;
const INDEPENDENT: std::ops::RangeInclusive<f64> = 4.0..=100.0;
/// With fewer durations than this, the least margin grows.
const FEW: f64 = 8.0;
const BLOCKS: usize = 8;
/// Standard errors on either side: Student's t for the blocks, at 95%.
const CONFIDENCE: f64 = 2.4;

/// Both are in the order of time, and neither is empty.
pub fn compare(before: &[f64], after: &[f64], noise: Noise) -> Levels {
    let spread = (noise.spread)(before, after);
    let fewest = before.len().min(after.len()) as f64;
    // As a factor, so that more of even the shortest launches surely take more time.
    let resolution = noise.resolution_ns / spread.before.min(spread.after);
    let margin = 1.0 + noise.share * (FEW / fewest).max(1.0) + resolution;
    // Short as they may be, a run has no luck that halves them.
    let (least, most) =
        (spread.before.min(spread.after) / 2.0, spread.before.max(spread.after) * 2.0);
    let (low, high) = (spread.low / margin, spread.high * margin);
    Levels { low: low.max(least), high: high.min(most), ..spread }
}

fn sorted(durations: &[f64]) -> Vec<f64> {
    let mut sorted = durations.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted
}

/// The calls of one function differ too much for the fastest to stand for all. So the change is
/// that of the mean, and is sure only as far as the fast ends agree.
fn means_or_fast_ends(before: &[f64], after: &[f64]) -> Levels {
    let fast = fast_ends(before, after);
    let [before, after] = [before, after].map(mean);
    let [low, high] = [fast.low, fast.high].map(|ns| before * ns / fast.before);
    Levels { before, after, low: low.min(after), high: high.max(after) }
}

/// Disturbances only ever add time, so the fastest durations are the ones to compare.
fn fast_ends(before: &[f64], after: &[f64]) -> Levels {
    let [before, after] = [before, after].map(|durations| {
        let (sorted, count) = (sorted(durations), durations.len() as f64);
        let spells = (durations.iter().sum::<f64>() / SPELL_NS)
            .clamp(*INDEPENDENT.start(), *INDEPENDENT.end());
        let error = 2.0 * (FAST_END * (1.0 - FAST_END) / count.min(spells)).sqrt();
        let at = |share: f64| sorted[((share * count) as usize).min(sorted.len() - 1)].max(1.0);
        [FAST_END - error, FAST_END, FAST_END + error].map(at)
    });
    // Each run's own uncertainty, as a logarithm.
    let [before_under, after_under] = [before, after].map(|it| (it[1] / it[0]).ln());
    let [before_over, after_over] = [before, after].map(|it| (it[2] / it[1]).ln());
    Levels {
        before: before[1],
        after: after[1],
        low: after[1] / after_under.hypot(before_over).exp(),
        high: after[1] * after_over.hypot(before_under).exp(),
    }
}

/// Without the slowest twentieth, which holds the cold first launch.
fn trimmed_mean(durations: &[f64]) -> f64 {
    let sorted = sorted(durations);
    mean(&sorted[..sorted.len() - (sorted.len() - 1).div_ceil(20)])
}

fn mean(durations: &[f64]) -> f64 {
    (durations.iter().sum::<f64>() / durations.len() as f64).max(1.0)
}

/// Like stretches of the two runs hold like work, so what their ratios disagree on is noise.
fn means(before: &[f64], after: &[f64]) -> Levels {
    let blocks = (before.len().min(after.len()) / 2).clamp(1, BLOCKS);
    let block = |all: &[f64], index: usize| {
        trimmed_mean(&all[all.len() * index / blocks..all.len() * (index + 1) / blocks])
    };
    let ratios: Vec<f64> =
        (0..blocks).map(|at| (block(after, at) / block(before, at)).ln()).collect();
    let mean = ratios.iter().sum::<f64>() / blocks as f64;
    let squares: f64 = ratios.iter().map(|ratio| (ratio - mean).powi(2)).sum();
    let error = (squares / (blocks * (blocks - 1)).max(1) as f64).sqrt();
    let (before, after, margin) =
        (trimmed_mean(before), trimmed_mean(after), (CONFIDENCE * error).exp());
    Levels { before, after, low: after / margin, high: after * margin }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    /// Launches of 5 ms with jitter, of which up to `disturbed` are several times slower.
    fn run(disturbed: f64) -> impl Strategy<Value = Vec<f64>> {
        let launch = (0.99..1.01, prop::bool::weighted(disturbed), 1.0..8.0);
        let duration = |(jitter, is_hit, factor): (f64, bool, f64)| {
            5e6 * jitter * if is_hit { factor } else { 1.0 }
        };
        prop::collection::vec(launch.prop_map(duration), 40..400)
    }

    fn slowed(durations: &[f64]) -> Vec<f64> {
        durations.iter().map(|ns| 1.3 * ns).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), ..Default::default() })]

        #[test]
        fn a_loaded_host_neither_fakes_nor_hides_a_slowdown(quiet in run(0.0), loaded in run(0.5)) {
            for (before, after) in [(&quiet, &loaded), (&loaded, &quiet)] {
                let same = compare(before, after, Noise::of_kernel(Place::Host));
                prop_assert!((same.low..=same.high).contains(&same.before));
                let slower = compare(before, &slowed(after), Noise::of_kernel(Place::Host));
                prop_assert!(slower.low > 1.1 * slower.before);
            }
        }

        #[test]
        fn a_run_equals_itself_and_lies_in_its_range(durations in prop::collection::vec(0.0..1e12, 1..100)) {
            for noise in [Noise::of_kernel(Place::Cuda), Noise::of_kernel(Place::Host), Noise::CALL] {
                let Levels { before, after, low, high } = compare(&durations, &durations, noise);
                prop_assert!(before == after && low < after && after < high);
            }
        }
    }

    #[test]
    fn on_a_gpu_a_slowdown_of_only_the_long_launches_is_seen() {
        let run =
            |long: f64| (0..400).map(|at| if at % 4 == 0 { long } else { 1e4 }).collect::<Vec<_>>();
        let levels = compare(&run(1e6), &run(1.3e6), Noise::of_kernel(Place::Cuda));
        assert!(levels.low > 1.2 * levels.before, "{levels:?}");
    }
}
