//! How often to launch, for a time that is well known and soon known.

use ndscope_analysis::Median;
use ndscope_device::replay::Failure;
use std::time::{Duration, Instant};

/// An idle GPU needs about this long to raise its clocks.
const WARM_UP: Duration = Duration::from_millis(100);
const USUAL_TIME: Duration = Duration::from_millis(500);
/// For a slow kernel, the repeats that an interval needs are given up after this time.
const LONGEST_TIME: Duration = Duration::from_secs(10);
const MOST_REPEATS: usize = 1000;
/// How much slower than the last a batch of launches may be, beyond the time limit.
const SLACK: u32 = 10;

/// `run` launches so many times within such a patience. `first` is the time of a launch that has
/// run already, and `limit` the patience for one.
pub fn measure(
    mut run: impl FnMut(usize, Duration) -> Result<Vec<u64>, Failure>,
    first: Duration,
    limit: Duration,
    repeats: Option<usize>,
) -> Result<Vec<u64>, Failure> {
    let fitting =
        |time: Duration, each: Duration| (time.as_nanos() / each.as_nanos().max(1)) as usize;
    // `each` includes restoring the inputs, which may take far longer than the kernel.
    let mut batch = |count: usize, each: &mut Duration| {
        let started = Instant::now();
        let times =
            run(count, limit.saturating_add(each.saturating_mul(SLACK * (count as u32 - 1))))?;
        *each = started.elapsed() / count as u32;
        Ok::<_, Failure>(times)
    };
    let mut each = first;
    if first < USUAL_TIME {
        // This one also makes the pristine copies, so it says nothing of those that follow.
        batch(1, &mut each)?;
        let (mut count, started) = (1, Instant::now());
        while first < WARM_UP && started.elapsed() < WARM_UP {
            batch(count, &mut each)?;
            count = fitting(WARM_UP / 2, each).clamp(1, count * 8);
        }
    }
    let (mut times, started) = (Vec::new(), Instant::now());
    let wanted = |done: usize| match (repeats, started.elapsed()) {
        (Some(repeats), _) => repeats,
        (None, spent) if spent < USUAL_TIME => MOST_REPEATS,
        (None, spent) if spent < LONGEST_TIME => Median::FEWEST_FOR_INTERVAL,
        _ => done,
    };
    while let missing @ 1.. = wanted(times.len()).saturating_sub(times.len()) {
        times.extend(batch(fitting(WARM_UP, each).clamp(1, missing), &mut each)?);
    }
    Ok(times)
}
