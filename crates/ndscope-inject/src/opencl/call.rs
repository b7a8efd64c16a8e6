//! The life of one call: record it, let hooks adjust it, make it, let hooks see it, record its end.

use super::driver::Driver;
use super::memory::Memory;
use super::thunks::Target;
use super::{attach, encode, hooks};
use crate::{sites, thread};
use ndscope_format::opencl::constants::{CL_INVALID_VALUE, CL_SUCCESS};
use ndscope_format::opencl::{self, Function, Kind, Returns, Role, number};
use ndscope_format::records::{CalledAt, ENTER, RETURN};
use std::mem::MaybeUninit;

/// The longest queue property list, with its end, that ndscope adds profiling to.
pub const MAX_PROPERTIES: usize = 35;

/// A call in progress, as hooks see it. It owns nothing that needs dropping, so that an
/// exception or a thread's cancellation can pass through without running our code.
pub struct Call<'a> {
    pub function: &'static Function,
    pub driver: Driver<'a>,
    /// What the program gave.
    pub arguments: &'a [usize],
    /// What the driver gets.
    pub passed: &'a mut [usize],
    /// False where a flag of `run` leaves the call out.
    pub recorded: bool,
    /// The hook before the call set `returned`, and the driver is not called.
    pub answered: bool,
    /// Hooks changed the arguments; if the driver refuses them, it gets the program's instead.
    pub retry_unchanged: bool,
    pub returned: usize,
    pub status: i32,
    pub scratch: &'a mut Scratch,
}

/// Memory that stand-in arguments point to, and notes from one hook to the next.
pub struct Scratch {
    pub error: i32,
    /// An event or a count that the program did not ask for.
    pub output: usize,
    /// Where the program wants `output`, once its wait list has been recorded.
    pub output_goes_to: usize,
    pub note: u64,
    /// The id of the command that the call enqueues.
    pub command: u64,
    /// What [`snapshots`](super::snapshots) keeps while a command is enqueued.
    pub snapshot: usize,
    pub properties: MaybeUninit<[usize; MAX_PROPERTIES]>,
}

impl Call<'_> {
    #[inline(always)]
    pub fn succeeded(&self) -> bool {
        self.status == CL_SUCCESS
    }

    /// The program's memory, read with care unless the driver accepted the call.
    #[inline(always)]
    pub fn memory(&self) -> Memory {
        // SAFETY: hooks read only the arguments of this call through it.
        if self.succeeded() { unsafe { Memory::accepted() } } else { Memory::CHECKED }
    }

    #[inline(always)]
    pub fn answer(&mut self, status: i32) {
        self.answered = true;
        self.returned = status as u32 as usize;
    }

    /// The argument of this name. It is looked up as the program runs, so not for hot calls.
    pub fn argument(&self, name: &str) -> Option<usize> {
        self.function.position(name).map(|index| self.arguments[index])
    }
}

/// Facts about function `F` that the compiler folds into its thunk.
pub struct Shape<const F: usize>;

impl<const F: usize> Shape<F> {
    pub const FUNCTION: &'static Function = opencl::function(F).expect("a number from the table");
    const ERROR: Option<usize> = Self::FUNCTION.position("errcode_ret");
    const KERNEL: Option<usize> = Self::FUNCTION.position("kernel");
    const HAS_SITE: bool =
        matches!(Self::FUNCTION.role, Role::Enqueue(_)) || Self::FUNCTION.is_wait();
    const DESCRIBES_COMMANDS: bool = matches!(Self::FUNCTION.role, Role::Enqueue(_))
        || matches!(
            F,
            number::clSetKernelArg
                | number::clSetKernelArgSVMPointer
                | number::clSetKernelArgMemPointerINTEL
                | number::clCloneKernel
        );

    pub const fn kind(index: usize) -> Option<Kind> {
        let parameters = Self::FUNCTION.parameters;
        if index < parameters.len() { Some(parameters[index].kind) } else { None }
    }
}

#[inline(always)]
pub fn intercept<const F: usize, const N: usize>(
    target: &Target,
    arguments: [usize; N],
    real: impl Fn([usize; N]) -> usize,
) -> usize {
    let (Some(route), Some(thread)) = (target.route.get(), thread::current()) else {
        return real(arguments);
    };
    let asked_by_loaders = matches!(F, number::clGetPlatformInfo | number::clGetDeviceIDs);
    let below_layer = thread.below_layer.get();
    if !route.is_layer && (below_layer || asked_by_loaders && attach::loader_is_starting(thread)) {
        return real(arguments);
    }

    let mut passed = arguments;
    let mut scratch = Scratch {
        error: CL_INVALID_VALUE,
        output: 0,
        output_goes_to: 0,
        note: 0,
        command: 0,
        snapshot: 0,
        properties: MaybeUninit::uninit(),
    };
    if let Some(index) = Shape::<F>::ERROR.filter(|&index| arguments[index] == 0) {
        passed[index] = &raw mut scratch.error as usize;
    }
    let unchanged = passed;
    let mut call = Call {
        function: Shape::<F>::FUNCTION,
        driver: Driver { route, thread },
        arguments: &arguments,
        passed: &mut passed,
        recorded: false,
        answered: false,
        retry_unchanged: false,
        returned: 0,
        status: CL_INVALID_VALUE,
        scratch: &mut scratch,
    };

    thread.fenced(
        #[inline(always)]
        || {
            if thread.records_call(Shape::<F>::DESCRIBES_COMMANDS) {
                // Before the call's time begins.
                let kernel = Shape::<F>::KERNEL.map_or(0, |index| arguments[index]);
                let site =
                    if Shape::<F>::HAS_SITE { sites::sampled(thread, F, kernel) } else { None };
                let mut writer = thread.writer();
                writer.make_room_for_call();
                writer.write_now(
                    ENTER,
                    #[inline(always)]
                    |encoder| encode::entry::<F>(encoder, &arguments),
                );
                site.into_iter().for_each(|site| writer.append(&CalledAt { site }));
                call.recorded = true;
            }
            hooks::before::<F>(&mut call);
        },
    );

    if !call.answered {
        thread.below_layer.set(below_layer || route.is_layer);
        call.returned = real(std::array::from_fn(|index| call.passed[index]));
        if call.retry_unchanged && call.returned == 0 {
            call.retry_unchanged = false;
            call.passed.copy_from_slice(&unchanged);
            call.returned = real(unchanged);
        }
        thread.below_layer.set(below_layer);
    }

    thread.fenced(
        #[inline(always)]
        || {
            call.status = status::<F>(&call);
            let ticks = hooks::after::<F>(&mut call);
            if call.recorded {
                if !call.succeeded() {
                    thread.append(&CalledAt { site: sites::here(thread) });
                }
                let mut writer = thread.writer();
                let ticks = ticks.unwrap_or_else(|| writer.clock.ticks());
                writer.write_at(
                    RETURN,
                    ticks,
                    #[inline(always)]
                    |encoder| encode::outcome::<F>(encoder, &call),
                );
            }
        },
    );
    if call.scratch.output_goes_to != 0 && call.scratch.output != 0 {
        // SAFETY: the program gave this pointer for the driver to write the event to.
        unsafe { (call.scratch.output_goes_to as *mut usize).write_unaligned(call.scratch.output) };
    }
    call.returned
}

#[inline(always)]
fn status<const F: usize>(call: &Call<'_>) -> i32 {
    match (const { Shape::<F>::FUNCTION.returns }, Shape::<F>::ERROR) {
        (Returns::Status, _) => call.returned as i32,
        (Returns::New(_) | Returns::Pointer, Some(index)) if call.returned == 0 => {
            Memory::CHECKED.uint(call.passed[index]).map_or(CL_INVALID_VALUE, |error| error as i32)
        }
        // A failed link may still return its program, for the sake of the log.
        (_, Some(index)) if F == number::clLinkProgram => {
            Memory::CHECKED.uint(call.passed[index]).map_or(CL_SUCCESS, |error| error as i32)
        }
        _ => CL_SUCCESS,
    }
}
