//! The Linux calls of this crate. Types and numbers are those of x86-64 and AArch64.

use std::ffi::{c_int, c_long, c_void};
use std::fs::{File, OpenOptions};
use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::sync::atomic::AtomicU64;

unsafe extern "C" {
    fn mmap(
        at: *mut c_void,
        size: usize,
        protection: c_int,
        flags: c_int,
        fd: c_int,
        offset: i64,
    ) -> *mut c_void;
    fn munmap(at: *mut c_void, size: usize) -> c_int;
    fn madvise(at: *mut c_void, size: usize, advice: c_int) -> c_int;
    fn posix_fallocate(fd: c_int, offset: i64, size: i64) -> c_int;
    fn getrlimit(resource: c_int, limits: *mut [u64; 2]) -> c_int;
    fn fstatvfs(fd: c_int, status: *mut [u64; 16]) -> c_int;
    fn clock_gettime(clock: c_int, time: *mut [i64; 2]) -> c_int;
    safe fn sysconf(name: c_int) -> c_long;
    fn syscall(number: c_long, ...) -> c_long;
    fn pthread_setcancelstate(state: c_int, old: *mut c_int) -> c_int;
    fn pthread_sigmask(how: c_int, set: *const [u64; 16], old: *mut [u64; 16]) -> c_int;
}

/// Runs `work` while the thread cannot be cancelled. Opening, reading and sleeping are points of
/// cancellation, and one that struck in ndscope's code would abort the program.
pub fn uncancelled<T>(work: impl FnOnce() -> T) -> T {
    const PTHREAD_CANCEL_DISABLE: c_int = 1;
    struct Restore(c_int);
    impl Drop for Restore {
        fn drop(&mut self) {
            // SAFETY: the state is one that glibc gave, and the place for the old one is valid.
            unsafe { pthread_setcancelstate(self.0, &mut 0) };
        }
    }
    let mut before = Restore(0);
    // SAFETY: the place for the old state is valid.
    unsafe { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &mut before.0) };
    work()
}

/// While this lives, its thread gets none of the program's signals. Threads that it starts
/// meanwhile never do.
pub struct BlockedSignals {
    previous: [u64; 16],
}

impl BlockedSignals {
    const SIG_SETMASK: c_int = 2;

    pub fn all() -> Self {
        let mut previous = [0; 16];
        // SAFETY: both sets are as large as a `sigset_t`.
        unsafe { pthread_sigmask(Self::SIG_SETMASK, &[u64::MAX; 16], &mut previous) };
        Self { previous }
    }
}

impl Drop for BlockedSignals {
    fn drop(&mut self) {
        // SAFETY: the set is one that glibc gave.
        unsafe { pthread_sigmask(Self::SIG_SETMASK, &self.previous, std::ptr::null_mut()) };
    }
}

/// Opens a file to read and write. It never stays in the place of a closed stdout, where another
/// thread's output would overwrite it.
pub fn open(path: &Path, create: bool) -> io::Result<File> {
    let file = OpenOptions::new().read(true).write(true).create_new(create).open(path)?;
    if file.as_raw_fd() > 2 { Ok(file) } else { file.try_clone() }
}

pub fn is_lack_of_descriptors(error: &io::Error) -> bool {
    const EMFILE: i32 = 24;
    error.raw_os_error() == Some(EMFILE)
}

/// Runs `work` on a thread with an empty table of descriptors of its own. `None` before Linux 5.9.
pub fn with_own_descriptors<T: Send>(work: impl FnOnce() -> T + Send) -> Option<T> {
    const SYS_CLOSE_RANGE: c_long = 436;
    const CLOSE_RANGE_UNSHARE: usize = 2;
    let apart = || {
        // SAFETY: the flag gives this thread a table of its own first, so the program's stays whole.
        let result =
            unsafe { syscall(SYS_CLOSE_RANGE, 0_usize, u32::MAX as usize, CLOSE_RANGE_UNSHARE) };
        (result == 0).then(work)
    };
    let _no_handlers = BlockedSignals::all();
    std::thread::scope(|scope| {
        std::thread::Builder::new().spawn_scoped(scope, apart).ok()?.join().ok()?
    })
}

pub fn page_size() -> usize {
    const SC_PAGESIZE: c_int = 30;
    sysconf(SC_PAGESIZE) as usize
}

#[inline]
pub fn monotonic_ns() -> u64 {
    const CLOCK_MONOTONIC: c_int = 1;
    let mut time = [0; 2];
    // SAFETY: `time` has the layout of a `timespec`.
    unsafe { clock_gettime(CLOCK_MONOTONIC, &mut time) };
    time[0] as u64 * 1_000_000_000 + time[1] as u64
}

/// Gives a range of a file real blocks, since a write through a mapping to a full disk is SIGBUS.
pub fn allocate(file: &File, offset: u64, size: u64) -> io::Result<()> {
    const RLIMIT_FSIZE: c_int = 1;
    let mut limits = [u64::MAX; 2];
    // SAFETY: `limits` has the layout of an `rlimit`.
    unsafe { getrlimit(RLIMIT_FSIZE, &mut limits) };
    // Checked first, because growing past the limit raises SIGXFSZ in the program.
    if offset + size > limits[0] {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    loop {
        // SAFETY: the call takes numbers only.
        let error = match unsafe { posix_fallocate(file.as_raw_fd(), offset as i64, size as i64) } {
            0 => return Ok(()),
            code => io::Error::from_raw_os_error(code),
        };
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
}

/// Bytes that an ordinary user can still write beside `file`, if the file system says.
pub fn free_bytes(file: &File) -> Option<u64> {
    let mut status = [0; 16];
    // SAFETY: `status` is larger than a `statvfs`.
    let known = unsafe { fstatvfs(file.as_raw_fd(), &mut status) } == 0;
    let [_, fragment_size, blocks, _, available, ..] = status;
    (known && blocks != 0).then(|| available.saturating_mul(fragment_size))
}

/// A shared, writable mapping of part of a file. It outlives the file's descriptor.
pub struct Mapping {
    start: *mut u8,
    size: usize,
}

// SAFETY: a mapping belongs to the process, and shared access is through atomics.
unsafe impl Send for Mapping {}
// SAFETY: as above.
unsafe impl Sync for Mapping {}

impl Mapping {
    pub fn new(file: &File, offset: u64, size: usize) -> io::Result<Self> {
        const READ_WRITE: c_int = 3;
        const MAP_SHARED: c_int = 1;
        let (anywhere, fd) = (std::ptr::null_mut(), file.as_raw_fd());
        // SAFETY: the kernel picks the address, so no existing memory is touched.
        let start = unsafe { mmap(anywhere, size, READ_WRITE, MAP_SHARED, fd, offset as i64) };
        if start as isize == -1 {
            return Err(io::Error::last_os_error());
        }
        Ok(Self { start: start.cast(), size })
    }

    /// Takes all page faults in one call. Kernels before 5.14 refuse, and fault page by page.
    pub fn populate(&self) {
        const MADV_POPULATE_WRITE: c_int = 23;
        // SAFETY: the range is this mapping, and its contents do not change.
        unsafe { madvise(self.start.cast(), self.size, MADV_POPULATE_WRITE) };
    }

    /// A forked child will not have this mapping, and must forget it without dropping it.
    pub fn keep_from_children(&self) {
        const MADV_DONTFORK: c_int = 10;
        // SAFETY: the range is this mapping, and its contents do not change.
        unsafe { madvise(self.start.cast(), self.size, MADV_DONTFORK) };
    }

    pub fn start(&self) -> *mut u8 {
        self.start
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn word(&self, index: usize) -> &AtomicU64 {
        assert!(index < self.size / 8);
        // SAFETY: the word is inside the mapping, which starts on a page.
        unsafe { AtomicU64::from_ptr(self.start.cast::<u64>().add(index)) }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the range is this mapping, and nothing borrows from it any more.
        unsafe { munmap(self.start.cast(), self.size) };
    }
}
