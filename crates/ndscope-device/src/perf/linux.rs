//! The system calls and files behind the counters.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::{FromRawFd, RawFd};

pub const HARDWARE: u32 = 0;
pub const SOFTWARE: u32 = 1;
pub const HARDWARE_CACHE: u32 = 3;

const READ_TIMES: u64 = 0b11;
const DISABLED: u64 = 1 << 0;
const INHERIT: u64 = 1 << 1;
const EXCLUDE_KERNEL: u64 = 1 << 5;
const EXCLUDE_HYPERVISOR: u64 = 1 << 6;
const CLOSE_ON_EXEC: libc::c_ulong = 1 << 3;

/// The first version of `perf_event_attr`, which every Linux takes.
#[repr(C)]
#[derive(Default)]
struct Attributes {
    kind: u32,
    size: u32,
    config: u64,
    sampling: [u64; 2],
    read_format: u64,
    flags: u64,
    rest: [u64; 2],
}

const _: () = assert!(size_of::<Attributes>() == 64);

/// One event in one thread, and in the threads that it starts.
pub struct Counter(File);

pub struct Sample {
    pub value: u64,
    /// How long the thread ran while counting was on, and for how much of that this was counted.
    pub enabled_ns: u64,
    pub running_ns: u64,
}

impl Counter {
    /// It stands still until [`set_counting`]. Thread 0 is this one.
    pub fn open(kind: u32, config: u64, thread: i32, is_user_only: bool) -> io::Result<Self> {
        let excluded = if is_user_only { EXCLUDE_KERNEL | EXCLUDE_HYPERVISOR } else { 0 };
        let attributes = Attributes {
            kind,
            size: size_of::<Attributes>() as u32,
            config,
            read_format: READ_TIMES,
            flags: DISABLED | INHERIT | excluded,
            ..Attributes::default()
        };
        let (call, any_core, no_group) = (libc::SYS_perf_event_open, -1, -1);
        // SAFETY: the attributes are as long as they say, and a new descriptor has no other owner.
        unsafe {
            match libc::syscall(call, &attributes, thread, any_core, no_group, CLOSE_ON_EXEC) {
                ..0 => Err(io::Error::last_os_error()),
                descriptor => Ok(Self(File::from_raw_fd(descriptor as RawFd))),
            }
        }
    }

    pub fn read(&self) -> io::Result<Sample> {
        let mut words = [[0; 8]; 3];
        (&self.0).read_exact(words.as_flattened_mut())?;
        let [value, enabled_ns, running_ns] = words.map(u64::from_ne_bytes);
        Ok(Sample { value, enabled_ns, running_ns })
    }
}

/// Starts or stops all the counters that this thread has opened.
pub fn set_counting(is_on: bool) -> io::Result<()> {
    let option =
        if is_on { libc::PR_TASK_PERF_EVENTS_ENABLE } else { libc::PR_TASK_PERF_EVENTS_DISABLE };
    // SAFETY: these options take no argument.
    if unsafe { libc::prctl(option, 0, 0, 0, 0) } == 0 {
        return Ok(());
    }
    Err(io::Error::last_os_error())
}

pub fn threads() -> io::Result<Vec<i32>> {
    let entries = fs::read_dir("/proc/self/task")?.flatten();
    Ok(entries.filter_map(|it| it.file_name().to_str()?.parse().ok()).collect())
}

pub fn paranoia() -> Option<i32> {
    fs::read_to_string("/proc/sys/kernel/perf_event_paranoid").ok()?.trim().parse().ok()
}

/// A kind of core, which has counters of its own.
#[derive(Default)]
pub struct Cores {
    pub name: String,
    /// To add to a hardware event's `config`.
    pub selector: u64,
}

/// Several on a hybrid CPU, where a plain event would count on only one of them.
pub fn kinds_of_cores() -> Vec<Cores> {
    let cores = |unit: fs::DirEntry| {
        let text = |name| fs::read_to_string(unit.path().join(name)).ok();
        text("cpus").filter(|it| !it.trim().is_empty())?;
        let selector = text("type")?.trim().parse::<u64>().ok()? << 32;
        Some(Cores { name: unit.file_name().into_string().ok()?, selector })
    };
    let units = fs::read_dir("/sys/bus/event_source/devices").into_iter().flatten().flatten();
    let kinds = Vec::from_iter(units.filter_map(cores));
    if kinds.len() > 1 { kinds } else { vec![Cores::default()] }
}

/// Each event takes a descriptor in each thread, which a large machine has hundreds of.
pub fn allow_many_descriptors() {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: both calls get a valid `rlimit`.
    unsafe {
        if libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) == 0 {
            limit.rlim_cur = limit.rlim_max;
            libc::setrlimit(libc::RLIMIT_NOFILE, &limit);
        }
    }
}

/// This process's totals, which need no permission.
pub struct Usage {
    pub cpu_ns: u64,
    pub page_faults: u64,
    pub context_switches: u64,
}

impl Usage {
    pub fn now(threads: &[i32]) -> Option<Self> {
        const THREAD_CLOCK: i32 = 6;
        // A running thread's time joins the process's only at a tick, or when it is asked for.
        threads.iter().for_each(|thread| _ = clock_ns(!thread << 3 | THREAD_CLOCK));
        // SAFETY: zeros are a valid `rusage`, which is what the call fills.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            (libc::getrusage(libc::RUSAGE_SELF, &mut usage) == 0).then_some(usage)?
        };
        Some(Self {
            cpu_ns: clock_ns(libc::CLOCK_PROCESS_CPUTIME_ID)?,
            page_faults: (usage.ru_minflt + usage.ru_majflt) as u64,
            context_switches: (usage.ru_nvcsw + usage.ru_nivcsw) as u64,
        })
    }
}

fn clock_ns(clock: libc::clockid_t) -> Option<u64> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call gets a valid `timespec`.
    let status = unsafe { libc::clock_gettime(clock, &mut time) };
    (status == 0).then(|| time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64)
}
