//! Calls straight to the OpenCL loader, for what `opencl3` lacks or does differently.
//!
//! `cl3` does not mark these functions `unsafe`, but they do trust the pointers they are given.

use crate::error::Error;

pub(crate) fn loader() -> Result<&'static cl3::OpenClRuntime, Error> {
    cl3::load_library().as_ref().map_err(|reason| Error::NoLoader(reason.to_string()))
}

/// Turns a status into an error that names `call`. `None` means that the loader lacks it.
pub(crate) fn checked(call: &'static str, status: Option<i32>) -> Result<(), Error> {
    match status {
        Some(0) => Ok(()),
        Some(code) => Err(Error::Call { call, name: opencl3::error_codes::error_text(code), code }),
        None => Err(Error::NoLoader(format!("it has no {call}"))),
    }
}

/// Calls a function that returns a status.
macro_rules! cl {
    ($name:ident($($argument:expr),* $(,)?)) => {
        $crate::loader::loader()
            .and_then(|it| $crate::loader::checked(stringify!($name), it.$name($($argument),*)))
    };
}

/// Calls a function that returns an object, adding its last argument, the place for the status.
macro_rules! cl_new {
    ($name:ident($($argument:expr),* $(,)?)) => {
        $crate::loader::loader().and_then(|it| {
            let mut status = 0;
            let object = it.$name($($argument,)* &mut status);
            $crate::loader::checked(stringify!($name), object.map(|_| status))?;
            Ok(object.unwrap_or(std::ptr::null_mut()))
        })
    };
}
pub(crate) use {cl, cl_new};
