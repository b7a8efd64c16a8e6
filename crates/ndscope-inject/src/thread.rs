//! One thread's state, and the fence between ndscope's code and the program's.

use crate::checkers::{self, RaceChecker};
use crate::process::{self, Process};
use crate::sites::{CallCounts, RecentSites};
use crate::{cuda, linux, nvtx};
use ndscope_format::records::{self, Fault, Record, Stop};
use ndscope_format::writer::Writer;
use std::any::Any;
use std::cell::{Cell, RefCell, RefMut};
use std::ffi::{c_int, c_uint, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

pub struct Thread {
    pub process: &'static Process,
    pub recent_sites: RefCell<RecentSites>,
    pub call_counts: CallCounts,
    /// True below a layer's hook, where a patched driver table would see the call a second time.
    pub below_layer: Cell<bool>,
    pub cuda: RefCell<cuda::Calls>,
    pub pushed: RefCell<nvtx::Pushed>,
    /// Copied from the process, to keep it near.
    pub takes_snapshots: bool,
    has_window: bool,
    wants_every_call: bool,
    writer: RefCell<Writer>,
    /// True while ndscope's code runs, and for good in a forked child. A signal handler that calls
    /// OpenCL then must touch neither the half-written record nor our locks.
    busy: Cell<bool>,
    errno: *mut c_int,
    race_checker: Option<&'static RaceChecker>,
}

thread_local! {
    // It has no destructor, because exit handlers and thread destructors call OpenCL too.
    static CURRENT: Cell<*const Thread> = const { Cell::new(std::ptr::null()) };
    static STARTING: Cell<bool> = const { Cell::new(false) };
}

static KEY: LazyLock<Option<c_uint>> = LazyLock::new(|| linux::thread_key(destroy));

/// This thread's state, or `None` if nothing can be recorded now. It lives until the thread ends.
#[inline(always)]
pub fn current<'a>() -> Option<&'a Thread> {
    // SAFETY: the pointer is null, or from a box that is freed only after the pointer is cleared,
    // when the thread ends and no hook is running on it.
    match unsafe { CURRENT.get().as_ref() } {
        Some(thread) if thread.busy.get() => thread.refuse_reentry(),
        Some(thread) => Some(thread),
        None => start(),
    }
}

/// Runs `work` as ndscope's code, if anything can be recorded on this thread now.
pub fn with_current(work: impl FnOnce(&Thread)) {
    if let Some(thread) = current() {
        linux::uncancelled(|| thread.fenced(|| work(thread)));
    }
}

#[cold]
fn start<'a>() -> Option<&'a Thread> {
    if STARTING.replace(true) {
        return None;
    }
    let errno = linux::errno_location();
    let create = || {
        let process = process::current()?;
        let thread: &Thread = Box::leak(Box::new(Thread {
            process,
            recent_sites: RefCell::default(),
            call_counts: CallCounts::default(),
            below_layer: Cell::new(false),
            cuda: RefCell::default(),
            pushed: RefCell::default(),
            takes_snapshots: process.wishes.hash_outputs || process.wishes.capture_launch != 0,
            has_window: process.has_window(),
            wants_every_call: !process.has_window() && !process.wishes.no_calls,
            writer: RefCell::new(Writer::new(&process.file, linux::thread_id())),
            busy: Cell::new(false),
            errno,
            race_checker: RaceChecker::find(),
        }));
        thread.writer().write(&records::Thread { name: &linux::thread_name() });
        crate::opencl::announce_routes(thread);
        set_current(thread);
        Some(thread)
    };
    // SAFETY: this is the calling thread's `errno`.
    let saved = unsafe { *errno };
    let thread = linux::uncancelled(|| RaceChecker::ignoring(|| catch_unwind(create).ok()?));
    // SAFETY: as above.
    unsafe { *errno = saved };
    STARTING.set(false);
    thread
}

fn set_current(thread: *const Thread) {
    CURRENT.set(thread);
    if let Some(key) = *KEY {
        // SAFETY: the key is ours, and its destructor expects a boxed `Thread`.
        unsafe { linux::pthread_setspecific(key, thread.cast()) };
    }
}

/// If a later destructor calls OpenCL, the state is made again and glibc calls this again.
unsafe extern "C" fn destroy(thread: *mut c_void) {
    CURRENT.set(std::ptr::null());
    // SAFETY: the key's value is a leaked box, and its only other pointer was just cleared.
    let thread = unsafe { Box::from_raw(thread.cast::<Thread>()) };
    _ = RaceChecker::ignoring(|| catch_unwind(AssertUnwindSafe(|| drop(thread))));
}

/// Leaks the state, whose chunk the child does not have.
pub fn forget_after_fork() {
    // SAFETY: as in `current`.
    if let Some(thread) = unsafe { CURRENT.get().as_ref() } {
        thread.busy.set(true);
        checkers::keep(std::ptr::from_ref(thread));
        set_current(std::ptr::null());
    }
}

impl Thread {
    /// Runs ndscope's code: `errno` is kept, and a panic becomes a record.
    #[inline(always)]
    pub fn fenced(&self, work: impl FnOnce()) {
        // Still busy only if the process forked while a driver had control.
        if self.busy.get() {
            return;
        }
        self.set_busy(true);
        // SAFETY: a `Thread` is used only on the thread whose `errno` this is.
        let saved = unsafe { *self.errno };
        if let Err(panic) = catch_unwind(AssertUnwindSafe(work)) {
            self.record_fault(panic);
        }
        // SAFETY: as above.
        unsafe { *self.errno = saved };
        self.set_busy(false);
    }

    #[inline(always)]
    fn set_busy(&self, busy: bool) {
        self.busy.set(busy);
        if let Some(checker) = self.race_checker {
            checker.ignore(busy);
        }
    }

    /// Hands control to a driver from inside the fence. The driver may run the program's
    /// callbacks, so the caller must hold no lock and no borrow.
    #[inline(always)]
    pub fn unfenced<T>(&self, is_layer: bool, call: impl FnOnce() -> T) -> T {
        let below_layer = self.below_layer.replace(self.below_layer.get() || is_layer);
        // A race checker stays off: the driver frees events that another thread allocated.
        self.busy.set(false);
        let result = call();
        self.busy.set(true);
        self.below_layer.set(below_layer);
        result
    }

    #[cold]
    fn record_fault(&self, panic: Box<dyn Any + Send>) {
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        let message = formatted.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
        let record = || self.append(&Fault { message: message.as_bytes() });
        _ = catch_unwind(AssertUnwindSafe(record));
    }

    #[cold]
    fn refuse_reentry(&self) -> Option<&Self> {
        self.process.file.count_dropped(Stop::Reentered);
        None
    }

    /// False outside the times that `--delay`, `--duration` and `--profiler-api` leave.
    #[inline(always)]
    pub fn is_recording(&self) -> bool {
        !self.has_window || self.process.is_recording()
    }

    /// `--no-calls` keeps only the calls without which a command cannot be described.
    #[inline(always)]
    pub fn records_call(&self, describes_commands: bool) -> bool {
        self.wants_every_call
            || (describes_commands || !self.process.wishes.no_calls) && self.is_recording()
    }

    #[inline(always)]
    pub fn writer(&self) -> RefMut<'_, Writer> {
        self.writer.borrow_mut()
    }

    /// Writes a record with the time of the one before it.
    #[inline]
    pub fn append<'a, R: Record<'a>>(&self, record: &R) {
        self.writer().append(record);
    }
}
