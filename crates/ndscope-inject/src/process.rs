//! What all threads of one process share. A forked child starts afresh, with a file of its own.

use crate::old_logs::{self, OldLogs};
use crate::sites::Sites;
use crate::{checkers, cuda, linux, nvtx, opencl, thread};
use ndscope_format::clock::{self, Clock};
use ndscope_format::file::ProcessFile;
use ndscope_format::ranks::Rank;
use ndscope_format::records;
use ndscope_format::session::{self, Session, Wishes};
use std::ffi::{c_int, c_void};
use std::os::unix::ffi::OsStringExt;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32};
use std::sync::{Mutex, OnceLock};
use std::time::SystemTime;

pub struct Process {
    pub file: ProcessFile,
    /// Starts at 1 and grows with each fork, to tell what this process's file holds already.
    pub generation: u32,
    pub sites: Mutex<Sites>,
    pub opencl: opencl::State,
    pub cuda: cuda::Objects,
    pub old_logs: OldLogs,
    pub wishes: Wishes,
    pub rank: Option<u32>,
    /// Outside `cudaProfilerStart` and `cudaProfilerStop`, in a run that obeys them.
    pub is_paused: AtomicBool,
    pid: u32,
}

impl Process {
    /// False in a fork, also in one made by a bare `clone`, which runs no fork handler.
    pub fn is_this_process(&self) -> bool {
        self.pid == std::process::id()
    }

    /// Whether there are times at which nothing is recorded.
    pub fn has_window(&self) -> bool {
        self.file.session.has_window() || self.wishes.profiler_api
    }

    pub fn is_recording(&self) -> bool {
        !self.is_paused.load(Relaxed) && self.file.session.in_window()
    }
}

static SESSION: OnceLock<Option<Session>> = OnceLock::new();
static CURRENT: AtomicPtr<Process> = AtomicPtr::new(std::ptr::null_mut());
static CREATING: ForkSafeLock = ForkSafeLock::new();
static GENERATION: AtomicU32 = AtomicU32::new(1);

/// The process's state, or `None` if no `ndscope run` is there to record for.
pub fn current() -> Option<&'static Process> {
    existing().or_else(|| {
        let session = SESSION.get_or_init(start).as_ref()?;
        CREATING.hold(|| existing().or_else(|| Some(create(session))))
    })
}

fn existing() -> Option<&'static Process> {
    // SAFETY: the pointer is null, or from a box that is never freed.
    unsafe { CURRENT.load(Acquire).as_ref() }
}

fn start() -> Option<Session> {
    // This library has its own copy of std, so the program's panic hook is not touched.
    std::panic::set_hook(Box::new(|_| {}));
    let session = Session::open(std::env::var_os(session::VARIABLE)?.as_ref()).ok()?;
    linux::after_fork_in_child(forget_parent);
    watch_exit();
    Some(session)
}

/// Exit handlers run in reverse, so calling this again puts ours before those added since.
pub fn watch_exit() {
    linux::on_exit(exiting, std::ptr::null_mut());
}

extern "C" fn exiting(status: c_int, _: *mut c_void) {
    if let Some(process) = shut_down() {
        _ = linux::uncancelled(|| std::panic::catch_unwind(cuda::shut_down));
        process.file.note_exit(status as u8);
        _ = linux::uncancelled(|| std::panic::catch_unwind(|| old_logs::leave(process)));
    }
}

/// Ends ndscope's own use of OpenCL's drivers, which are about to go away.
pub fn shut_down() -> Option<&'static Process> {
    let process = existing().filter(|process| process.is_this_process())?;
    // It needs nothing of this thread's state: a signal handler may exit in the middle of a record.
    _ = linux::uncancelled(|| std::panic::catch_unwind(|| process.opencl.shut_down()));
    Some(process)
}

extern "C" fn forget_parent() {
    CURRENT.store(std::ptr::null_mut(), Release);
    GENERATION.fetch_add(1, Relaxed);
    CREATING.free_after_fork();
    opencl::free_locks_after_fork();
    nvtx::free_locks_after_fork();
    thread::forget_after_fork();
}

fn create(session: &'static Session) -> &'static Process {
    let read = |path| std::fs::read(path).unwrap_or_default();
    let (host, command_line) = (read("/proc/sys/kernel/hostname"), read("/proc/self/cmdline"));
    let program = std::env::current_exe().unwrap_or_default().into_os_string().into_vec();
    let short_name = read("/proc/self/comm");
    let wall_clock = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let arguments = command_line.strip_suffix(&[0]).unwrap_or(&command_line);
    let (pid, rank) = (std::process::id(), Rank::of_this_process());
    let description = records::Process {
        run: session.settings.run,
        host: host.trim_ascii_end(),
        pid,
        parent_pid: std::os::unix::process::parent_id(),
        birth: birth(&read("/proc/self/stat")).unwrap_or(0),
        wall_clock_offset: wall_clock.as_nanos() as i64 - clock::monotonic_ns() as i64,
        rank: rank.map(|rank| rank.number),
        short_name: short_name.strip_suffix(b"\n").unwrap_or(&short_name),
        program: &program,
        arguments: arguments.split(|&byte| byte == 0).take(256).collect(),
    };
    let process = checkers::keep(Process {
        file: ProcessFile::create(session, Clock::fastest(), &description),
        generation: GENERATION.load(Relaxed),
        sites: Mutex::default(),
        opencl: opencl::State::default(),
        cuda: cuda::Objects::default(),
        old_logs: OldLogs::default(),
        wishes: session.wishes(),
        rank: description.rank,
        is_paused: AtomicBool::new(session.wishes().profiler_api),
        pid,
    });
    process.file.note_ranks(rank.and_then(|rank| rank.of).unwrap_or(0));
    CURRENT.store(std::ptr::from_ref(process).cast_mut(), Release);
    process
}

fn birth(stat: &[u8]) -> Option<u64> {
    let after_name = stat.rsplit(|&byte| byte == b')').next()?;
    str::from_utf8(after_name).ok()?.split_whitespace().nth(19)?.parse().ok()
}

/// A lock for rare, short work. Unlike a mutex, a forked child can free it.
pub struct ForkSafeLock(AtomicBool);

impl ForkSafeLock {
    pub const fn new() -> Self {
        Self(AtomicBool::new(false))
    }

    pub fn hold<T>(&self, work: impl FnOnce() -> T) -> T {
        struct Held<'a>(&'a AtomicBool);
        impl Drop for Held<'_> {
            fn drop(&mut self) {
                self.0.store(false, Release);
            }
        }
        while self.0.swap(true, Acquire) {
            linux::uncancelled(|| std::thread::sleep(std::time::Duration::from_micros(5)));
        }
        let _held = Held(&self.0);
        work()
    }

    /// True if some thread of the parent held it.
    pub fn free_after_fork(&self) -> bool {
        self.0.swap(false, Release)
    }
}
