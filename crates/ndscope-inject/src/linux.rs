//! The Linux, glibc and unwinder calls of this crate.

pub use ndscope_format::library::Library;
pub use ndscope_format::linux::{BlockedSignals, uncancelled};
use std::ffi::{CStr, c_char, c_int, c_long, c_uint, c_void};
use std::ops::Range;

type Visit<T> = extern "C" fn(*mut T, *mut c_void) -> c_int;

unsafe extern "C" {
    safe fn __errno_location() -> *mut c_int;
    pub safe fn on_exit(handler: extern "C" fn(c_int, *mut c_void), data: *mut c_void) -> c_int;
    fn pthread_atfork(prepare: usize, parent: usize, child: extern "C" fn()) -> c_int;
    fn pthread_key_create(key: *mut c_uint, destroy: unsafe extern "C" fn(*mut c_void)) -> c_int;
    pub fn pthread_setspecific(key: c_uint, value: *const c_void) -> c_int;
    fn pthread_create(
        thread: *mut usize,
        attributes: usize,
        start: extern "C" fn(*mut c_void) -> usize,
        data: *mut c_void,
    ) -> c_int;
    fn pthread_detach(thread: usize) -> c_int;
    fn prctl(option: c_int, ...) -> c_int;
    fn syscall(number: c_long, ...) -> c_long;
    fn mprotect(at: usize, size: usize, protection: c_int) -> c_int;
    fn madvise(at: *mut c_void, size: usize, advice: c_int) -> c_int;
    safe fn getpagesize() -> c_int;
    fn dladdr1(address: usize, info: *mut [usize; 4], extra: *mut usize, flags: c_int) -> c_int;
    fn dl_iterate_phdr(
        visit: extern "C" fn(*mut LoadedObject, usize, *mut c_void) -> c_int,
        data: *mut c_void,
    ) -> c_int;
}

// Linked statically, because the system's libgcc_s may be older than one that a driver brings.
#[cfg_attr(injected, link(name = "gcc_eh", kind = "static", modifiers = "-bundle"))]
unsafe extern "C" {
    fn _Unwind_Backtrace(visit: Visit<c_void>, data: *mut c_void) -> c_int;
    fn _Unwind_GetIP(frame: *mut c_void) -> usize;
    fn _Unwind_GetCFA(frame: *mut c_void) -> usize;
}

pub fn errno_location() -> *mut c_int {
    __errno_location()
}

pub fn thread_id() -> u32 {
    // glibc has `gettid` only from 2.30 on.
    const SYS_GETTID: c_long = if cfg!(target_arch = "x86_64") { 186 } else { 178 };
    // SAFETY: the call takes no argument and changes nothing.
    unsafe { syscall(SYS_GETTID) as u32 }
}

pub fn thread_name() -> Vec<u8> {
    const PR_GET_NAME: c_int = 16;
    let mut name = [0_u8; 16];
    // SAFETY: the kernel writes at most 16 bytes.
    unsafe { prctl(PR_GET_NAME, name.as_mut_ptr()) };
    name.into_iter().take_while(|&byte| byte != 0).collect()
}

/// Starts a thread that gets no signals. One of std would first wait for the dynamic linker, whose
/// lock a program holds for as long as a library's constructor runs. `work` must not panic.
pub fn start_thread(name: &'static CStr, work: fn()) -> bool {
    extern "C" fn start(data: *mut c_void) -> usize {
        const PR_SET_NAME: c_int = 15;
        // SAFETY: the data is the box made below, and the name is a C string.
        let work = unsafe {
            let (name, work) = *Box::from_raw(data.cast::<(&CStr, fn())>());
            prctl(PR_SET_NAME, name.as_ptr());
            work
        };
        work();
        0
    }
    let (_no_handlers, mut thread) = (BlockedSignals::all(), 0);
    let data = Box::into_raw(Box::new((name, work))).cast();
    // SAFETY: null attributes are the default ones, and only a thread that exists is detached.
    unsafe { pthread_create(&mut thread, 0, start, data) == 0 && pthread_detach(thread) == 0 }
}

/// The ids of this process's threads.
pub fn thread_ids() -> Vec<std::ffi::OsString> {
    let entries = std::fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
    entries.map(|entry| entry.file_name()).collect()
}

pub fn after_fork_in_child(handler: extern "C" fn()) {
    // SAFETY: the two null handlers are allowed, and this library is never unloaded.
    unsafe { pthread_atfork(0, 0, handler) };
}

pub fn thread_key(destroy: unsafe extern "C" fn(*mut c_void)) -> Option<c_uint> {
    let mut key = 0;
    // SAFETY: `key` is valid to write.
    (unsafe { pthread_key_create(&mut key, destroy) } == 0).then_some(key)
}

/// Whether `size` bytes at `address` can be read without a fault.
#[cold]
pub fn is_readable(address: usize, size: usize) -> bool {
    const SYS_RT_SIGPROCMASK: c_long = if cfg!(target_arch = "x86_64") { 14 } else { 135 };
    const MADV_POPULATE_READ: c_int = 22;
    const EINVAL: i32 = 22;
    const SMALLEST_PAGE: usize = 4096;
    let Some(end) = address.checked_add(size).filter(|_| address >= SMALLEST_PAGE) else {
        return false;
    };
    let first_page = address / SMALLEST_PAGE * SMALLEST_PAGE;
    // Asked first, because valgrind complains about the other way, which works on every kernel.
    // SAFETY: the advice only faults pages in.
    if unsafe { madvise(first_page as *mut c_void, end - first_page, MADV_POPULATE_READ) } == 0 {
        return true;
    }
    (address / SMALLEST_PAGE..end.div_ceil(SMALLEST_PAGE)).all(|page| {
        // The kernel copies the set before it rejects the operation, and no sandbox bars this call.
        // SAFETY: with an invalid operation, the call changes nothing.
        unsafe { syscall(SYS_RT_SIGPROCMASK, -1_isize, page * SMALLEST_PAGE, 0_usize, 8_usize) };
        std::io::Error::last_os_error().raw_os_error() == Some(EINVAL)
    })
}

/// Runs `write` while `range` is writable, then restores its protection. False if it cannot be.
pub fn while_writable(range: Range<usize>, write: impl FnOnce()) -> bool {
    const PROT_WRITE: c_int = 2;
    let Ok(maps) = std::fs::read("/proc/self/maps") else { return false };
    let page = getpagesize() as usize;
    let pages = range.start / page * page..range.end.next_multiple_of(page);
    let read_only_part = |line: &str| {
        let (start, rest) = line.split_once('-')?;
        let (end, rights) = rest.split_once(' ')?;
        let start = usize::from_str_radix(start, 16).ok()?.max(pages.start);
        let end = usize::from_str_radix(end, 16).ok()?.min(pages.end);
        let rights = rights.bytes().take(3).enumerate().filter(|&(_, right)| right != b'-');
        let protection: c_int = rights.map(|(bit, _)| 1 << bit).sum();
        (start < end && protection & PROT_WRITE == 0).then_some((start, end, protection))
    };
    let parts: Vec<_> = String::from_utf8_lossy(&maps).lines().filter_map(read_only_part).collect();
    let protect = |extra: c_int| {
        // SAFETY: the pages keep every right that they had.
        let set = |&(start, end, old): &_| unsafe { mprotect(start, end - start, old | extra) };
        parts.iter().map(set).fold(0, |failed, result| failed | result) == 0
    };
    let writable = protect(PROT_WRITE);
    if writable {
        write();
    }
    protect(0);
    writable
}

/// Where the symbol table of a function's module keeps the value of its symbol.
pub fn symbol_value_at(function: usize) -> Option<usize> {
    const RTLD_DL_SYMENT: c_int = 1;
    const ST_VALUE: usize = 8;
    let (mut info, mut symbol) = ([0; 4], 0);
    // SAFETY: `info` has the layout of a `Dl_info`, and the flag asks for one pointer.
    let is_found = unsafe { dladdr1(function, &mut info, &mut symbol, RTLD_DL_SYMENT) } != 0;
    (is_found && symbol != 0 && info[3] == function).then_some(symbol + ST_VALUE)
}

/// The start of glibc's `dl_phdr_info`.
#[repr(C)]
pub struct LoadedObject {
    pub bias: usize,
    name: *const c_char,
    segments: *const Segment,
    segment_count: u16,
    /// How many objects the process has loaded so far.
    pub loads: u64,
}

/// `Elf64_Phdr`.
#[repr(C)]
pub struct Segment {
    pub kind: u32,
    pub flags: u32,
    _offset: u64,
    address: usize,
    _physical_address: u64,
    _file_size: u64,
    size: usize,
    pub alignment: usize,
}

impl LoadedObject {
    /// Empty for the program itself.
    pub fn name(&self) -> &[u8] {
        // SAFETY: glibc gives every object a name that lives as long as the object.
        unsafe { CStr::from_ptr(self.name) }.to_bytes()
    }

    /// The segments of one kind, with their addresses.
    pub fn segments(&self, kind: u32) -> impl Iterator<Item = (&Segment, Range<usize>)> {
        // SAFETY: glibc gives the address and count of the object's program headers.
        let all = unsafe { std::slice::from_raw_parts(self.segments, self.segment_count.into()) };
        all.iter().filter(move |segment| segment.kind == kind).map(|segment| {
            let start = self.bias.wrapping_add(segment.address);
            (segment, start..start + segment.size)
        })
    }

    /// The memory of one of this object's segments.
    pub fn bytes(&self, segment: Range<usize>) -> &[u8] {
        if !is_readable(segment.start, 1) {
            return &[];
        }
        // SAFETY: the segment is mapped, and stays so while the object is being visited.
        unsafe { std::slice::from_raw_parts(segment.start as *const u8, segment.len()) }
    }
}

/// Visits the loaded objects until `visit` answers false. `visit` must not panic.
pub fn visit_loaded_objects(mut visit: &mut dyn FnMut(&LoadedObject) -> bool) {
    extern "C" fn each(object: *mut LoadedObject, _size: usize, visit: *mut c_void) -> c_int {
        type Visitor<'a> = &'a mut dyn FnMut(&LoadedObject) -> bool;
        // SAFETY: `visit` is the pointer passed below, and glibc passes a valid object.
        c_int::from(!unsafe { (*visit.cast::<Visitor<'_>>())(&*object) })
    }
    // SAFETY: `visit` outlives the call.
    unsafe { dl_iterate_phdr(each, (&raw mut visit).cast()) };
}

#[derive(Clone, Copy)]
pub struct Frame {
    pub return_address: usize,
    /// The stack pointer once control is back at that address.
    pub stack_pointer: usize,
}

/// Up to `limit` frames of this thread's stack, innermost first.
pub fn backtrace(limit: usize) -> Vec<Frame> {
    extern "C" fn each(frame: *mut c_void, frames: *mut c_void) -> c_int {
        const GO_ON: c_int = 0;
        const END_OF_STACK: c_int = 5;
        // SAFETY: `frames` is the vector passed below, and the unwinder passes a valid frame.
        let (frames, return_address, stack_pointer) = unsafe {
            (&mut *frames.cast::<Vec<Frame>>(), _Unwind_GetIP(frame), _Unwind_GetCFA(frame))
        };
        if return_address == 0 || frames.len() == frames.capacity() {
            return END_OF_STACK;
        }
        frames.push(Frame { return_address, stack_pointer });
        GO_ON
    }
    let mut frames = Vec::with_capacity(limit);
    // SAFETY: `frames` outlives the call.
    unsafe { _Unwind_Backtrace(each, (&raw mut frames).cast()) };
    frames
}
