//! Reads the wall clock against the monotonic clock, so that hosts can be aligned later.

use ndscope_format::clock::monotonic_ns;
use ndscope_model::ClockReading;
use std::time::SystemTime;

pub fn reading() -> ClockReading {
    // The tightest of a few tries, since the thread may be preempted between the clocks.
    let attempt = || {
        let (before, wall, after) =
            (monotonic_ns(), SystemTime::UNIX_EPOCH.elapsed(), monotonic_ns());
        let half = (after - before).div_ceil(2);
        (half, wall.unwrap_or_default().as_nanos() as i64 - (before + half) as i64)
    };
    let (read_error_ns, offset_ns) = attempt().min(attempt()).min(attempt());
    let boot = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
    ClockReading {
        boot: boot.trim().into(),
        offset_ns,
        read_error_ns,
        max_error_ns: max_error_ns(),
    }
}

/// What NTP or PTP last told the kernel, and the drift that is possible since.
fn max_error_ns() -> Option<u64> {
    // SAFETY: zeros are a valid `timex`, and with no mode set the call only reads.
    let (state, clock) = unsafe {
        let mut clock: libc::timex = std::mem::zeroed();
        (libc::adjtimex(&mut clock), clock)
    };
    let is_synchronised = state >= 0 && state != libc::TIME_ERROR;
    // A sandbox may answer with zeros, which would claim a perfect clock.
    let microseconds = u64::try_from(clock.maxerror).ok().filter(|&it| it != 0);
    microseconds.filter(|_| is_synchronised).map(|it| it.saturating_mul(1000))
}
