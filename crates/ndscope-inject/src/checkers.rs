//! Keeps leak and race checkers from reporting ndscope's code as a fault of the program.

use crate::linux::Library;
use std::ffi::{CStr, c_char, c_int};
use std::sync::LazyLock;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

/// Like `Box::leak`, but a leak checker can still reach the value from a static.
pub fn keep<T>(value: T) -> &'static T {
    #[repr(C)]
    struct Kept<T> {
        earlier: AtomicPtr<()>,
        value: T,
    }
    static LAST: AtomicPtr<()> = AtomicPtr::new(std::ptr::null_mut());
    let kept: &Kept<T> = Box::leak(Box::new(Kept { earlier: AtomicPtr::default(), value }));
    let earlier = LAST.swap(std::ptr::from_ref(kept).cast_mut().cast(), Relaxed);
    kept.earlier.store(earlier, Relaxed);
    // Nothing reads the list, and the compiler must not learn that.
    std::hint::black_box(&LAST);
    &kept.value
}

type Annotation = extern "C" fn(file: *const c_char, line: c_int);

/// ThreadSanitizer sees our calls of `malloc` and `memcpy`, but not the locks around them.
pub struct RaceChecker {
    begin_ignoring: Annotation,
    end_ignoring: Annotation,
}

impl RaceChecker {
    pub fn find() -> Option<&'static Self> {
        static FOUND: LazyLock<Option<RaceChecker>> = LazyLock::new(|| {
            let annotation = |name: &CStr| {
                let address = Library::GLOBAL.symbol(name)?;
                // SAFETY: the dynamic annotations of these names have this type.
                Some(unsafe { std::mem::transmute::<usize, Annotation>(address) })
            };
            Library::GLOBAL.symbol(c"__tsan_init")?;
            Some(RaceChecker {
                begin_ignoring: annotation(c"AnnotateIgnoreWritesBegin")?,
                end_ignoring: annotation(c"AnnotateIgnoreWritesEnd")?,
            })
        });
        FOUND.as_ref()
    }

    /// Has it ignore this thread's reads and writes, or look at them again.
    #[cold]
    pub fn ignore(&self, on: bool) {
        (if on { self.begin_ignoring } else { self.end_ignoring })(c"ndscope".as_ptr(), 0);
    }

    pub fn ignoring<T>(work: impl FnOnce() -> T) -> T {
        let checker = Self::find().inspect(|checker| checker.ignore(true));
        let result = work();
        checker.inspect(|checker| checker.ignore(false));
        result
    }
}
