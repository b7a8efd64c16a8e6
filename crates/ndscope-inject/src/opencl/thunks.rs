//! The C functions that stand in for a driver's, made from the table in `ndscope-format`.
//!
//! A C function pointer carries no context, so each function has one thunk for each real function
//! that it may have to stand in for.

use super::call::intercept;
use super::driver::{MAX_ROUTES, Route};
use super::objects::Link;
use ndscope_format::opencl::FUNCTION_NUMBERS;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

/// What one thunk stands in for.
pub struct Target {
    real: AtomicUsize,
    pub route: Link<Route>,
}

static TARGETS: [[Target; FUNCTION_NUMBERS]; MAX_ROUTES] = [const {
    [const { Target { real: AtomicUsize::new(0), route: Link::new() } }; FUNCTION_NUMBERS]
}; MAX_ROUTES];

/// A thunk for the function `number` that calls `real`, or `None` if there is none left.
pub fn bind(number: usize, real: usize, route: &'static Route) -> Option<usize> {
    let thunks = thunks_of(number)?;
    if thunks.contains(&real) {
        return None;
    }
    TARGETS.iter().zip(thunks).find_map(|(targets, thunk)| {
        let target = &targets[number];
        match target.real.compare_exchange(0, real, AcqRel, Acquire) {
            Ok(_) => target.route.set(Some(route)),
            Err(bound) if bound == real => {}
            Err(_) => return None,
        }
        Some(thunk)
    })
}

macro_rules! register {
    ($parameter:ident) => {
        usize
    };
}

macro_rules! thunks {
    ($($number:literal $name:ident($($parameter:ident: $kind:expr),*) -> $returns:expr, $role:expr;)*) => {
        fn thunks_of(number: usize) -> Option<[usize; MAX_ROUTES]> {
            match number {
                $($number => {
                    // Every OpenCL argument and result fits one integer register. The ABI lets an
                    // exception from a callback pass, as it would without ndscope.
                    type Real = unsafe extern "C-unwind" fn($(register!($parameter)),*) -> usize;

                    #[allow(non_snake_case, clippy::too_many_arguments)]
                    #[inline(never)]
                    extern "C-unwind" fn $name($($parameter: usize,)* target: &Target) -> usize {
                        // SAFETY: `bind` stored this function's real address before the thunk's
                        // was handed out.
                        let real = unsafe { std::mem::transmute::<usize, Real>(target.real.load(Acquire)) };
                        intercept::<$number, _>(target, [$($parameter),*], |[$($parameter),*]| {
                            // SAFETY: these are the program's arguments, or valid stand-ins.
                            unsafe { real($($parameter),*) }
                        })
                    }

                    extern "C-unwind" fn thunk<const INDEX: usize>($($parameter: usize),*) -> usize {
                        $name($($parameter,)* &TARGETS[INDEX][$number])
                    }

                    let all: [Real; MAX_ROUTES] = [
                        thunk::<0>, thunk::<1>, thunk::<2>, thunk::<3>,
                        thunk::<4>, thunk::<5>, thunk::<6>, thunk::<7>,
                    ];
                    Some(all.map(|thunk| thunk as usize))
                })*
                _ => None,
            }
        }
    };
}
ndscope_format::opencl_functions!(thunks);
