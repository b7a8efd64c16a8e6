//! The Linux calls of this crate.

pub mod clock;
pub mod machine;
pub mod process;
pub mod procfs;
pub mod signals;
pub mod streams;

use std::ffi::{CStr, CString, OsStr};
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub fn user_id() -> u32 {
    // SAFETY: the call has no arguments and cannot fail.
    unsafe { libc::geteuid() }
}

pub fn online_cores() -> u32 {
    // SAFETY: the call takes a number only.
    unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) }.try_into().unwrap_or(0)
}

/// Undoes a launcher's binding of this thread, and of those that it starts. A cgroup still holds.
pub fn use_all_cores() {
    let all = [u8::MAX; size_of::<libc::cpu_set_t>()];
    // SAFETY: the kernel reads as many bytes as it is told.
    unsafe { libc::syscall(libc::SYS_sched_setaffinity, 0, all.len(), all.as_ptr()) };
}

/// Takes the result of a call that returns a new descriptor.
fn own(descriptor: i64) -> io::Result<OwnedFd> {
    if descriptor < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the descriptor is new, so nothing else owns it.
    Ok(unsafe { OwnedFd::from_raw_fd(descriptor as i32) })
}

fn c_path(path: &Path) -> Option<CString> {
    CString::new(path.as_os_str().as_bytes()).ok()
}

pub fn forbids_execution(folder: &Path) -> bool {
    // SAFETY: zeros are a valid `statvfs`, and the path is a C string.
    c_path(folder).is_some_and(|path| unsafe {
        let mut status: libc::statvfs = std::mem::zeroed();
        libc::statvfs(path.as_ptr(), &mut status) == 0 && status.f_flag & libc::ST_NOEXEC != 0
    })
}

/// The file that the dynamic linker picks for an OpenCL loader. Opening one starts no driver.
pub fn library_path(name: &CStr) -> Option<PathBuf> {
    // SAFETY: the names are C strings, zeros are a valid `Dl_info`, and the library stays open.
    unsafe {
        let library = libc::dlopen(name.as_ptr(), libc::RTLD_LAZY);
        let function =
            (!library.is_null()).then(|| libc::dlsym(library, c"clGetPlatformIDs".as_ptr()))?;
        let mut info: libc::Dl_info = std::mem::zeroed();
        let name =
            (libc::dladdr(function, &mut info) != 0).then(|| CStr::from_ptr(info.dli_fname))?;
        Path::new(OsStr::from_bytes(name.to_bytes())).canonicalize().ok()
    }
}

/// Whether the dynamic linker finds CUDA's driver. Opening it starts nothing.
pub fn has_cuda_driver() -> bool {
    // SAFETY: the name is a C string, and the library stays open.
    !unsafe { libc::dlopen(c"libcuda.so.1".as_ptr(), libc::RTLD_LAZY) }.is_null()
}

/// Wakes the supervisor when a file is created in a folder.
pub enum NewFiles {
    /// By a SIGCHLD. Preferred, since closing an inotify descriptor takes some 10 ms.
    Signalled {
        _folder: File,
    },
    Inotify(File),
}

impl NewFiles {
    pub fn watch(folder: &Path) -> Option<Self> {
        Self::signalled(folder).or_else(|| Self::inotify(folder))
    }

    fn signalled(folder: &Path) -> Option<Self> {
        const F_SETSIG: i32 = 10;
        const DN_CREATE: u32 = 4;
        const DN_MULTISHOT: u32 = 1 << 31;
        let folder = File::open(folder).ok()?;
        // SAFETY: the calls take numbers only.
        let works = unsafe {
            libc::fcntl(folder.as_raw_fd(), F_SETSIG, libc::SIGCHLD) == 0
                && libc::fcntl(folder.as_raw_fd(), libc::F_NOTIFY, DN_CREATE | DN_MULTISHOT) == 0
        };
        works.then_some(Self::Signalled { _folder: folder })
    }

    fn inotify(folder: &Path) -> Option<Self> {
        // SAFETY: the call takes flags only.
        let inotify =
            own(unsafe { libc::inotify_init1(libc::IN_CLOEXEC | libc::IN_NONBLOCK) }.into())
                .ok()?;
        // SAFETY: the path is a C string.
        let watch = unsafe {
            libc::inotify_add_watch(inotify.as_raw_fd(), c_path(folder)?.as_ptr(), libc::IN_CREATE)
        };
        (watch >= 0).then(|| Self::Inotify(inotify.into()))
    }

    /// What to wait on besides signals, cleared of the events so far.
    pub fn waker(&self) -> Option<&File> {
        let Self::Inotify(events) = self else { return None };
        _ = { events }.read(&mut [0; 16 << 10]);
        Some(events)
    }
}

/// Returns when one of `descriptors` is readable, or after `limit`.
pub fn wait_for_any<'a>(
    descriptors: impl Iterator<Item = BorrowedFd<'a>>,
    limit: Duration,
) -> bool {
    let entry = |descriptor: BorrowedFd<'_>| libc::pollfd {
        fd: descriptor.as_raw_fd(),
        events: libc::POLLIN,
        revents: 0,
    };
    let mut entries: Vec<_> = descriptors.map(entry).collect();
    let limit =
        libc::timespec { tv_sec: limit.as_secs() as i64, tv_nsec: limit.subsec_nanos().into() };
    // SAFETY: the array and its length agree.
    unsafe {
        libc::ppoll(entries.as_mut_ptr(), entries.len() as libc::nfds_t, &limit, std::ptr::null())
            > 0
    }
}

/// The CPU time that the calling thread has used.
pub fn thread_cpu_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live `timespec`.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

pub fn page_bytes() -> u64 {
    // SAFETY: the call takes a number only.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as u64 }
}

pub fn descriptor_limit() -> u64 {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the pointer is to a live `rlimit`.
    unsafe { libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) };
    limit.rlim_cur
}
