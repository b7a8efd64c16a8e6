//! The clock that stamps records: the CPU's time-stamp counter where the kernel trusts it, and
//! the monotonic clock elsewhere. [`Sync`] points let a reader turn ticks into nanoseconds.

pub use crate::linux::monotonic_ns;

#[derive(Clone, Copy, Default)]
pub struct Clock {
    #[cfg(target_arch = "x86_64")]
    use_counter: bool,
}

/// One moment on both clocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sync {
    pub ticks: u64,
    pub ns: u64,
}

impl Clock {
    pub fn fastest() -> Self {
        Self {
            // The kernel withdraws the counter from this list if it differs between cores.
            #[cfg(target_arch = "x86_64")]
            use_counter: std::fs::read_to_string(
                "/sys/devices/system/clocksource/clocksource0/available_clocksource",
            )
            .is_ok_and(|sources| sources.split_whitespace().any(|source| source == "tsc")),
        }
    }

    #[inline(always)]
    pub fn ticks(self) -> u64 {
        #[cfg(target_arch = "x86_64")]
        if self.use_counter {
            // SAFETY: every x86-64 processor has the instruction.
            return unsafe { std::arch::x86_64::_rdtsc() };
        }
        monotonic_ns()
    }

    /// The tightest of a few tries, since the thread may be preempted between the two clocks.
    pub fn sync(self) -> Sync {
        let attempt = || {
            let (before, ns, after) = (self.ticks(), monotonic_ns(), self.ticks());
            let width = after.saturating_sub(before);
            (width, Sync { ticks: before + width / 2, ns })
        };
        attempt().min(attempt()).min(attempt()).1
    }
}
