//! Builds a recipe with a device's own compiler.

use std::ffi::CString;
use std::ptr::{null, null_mut};

use ndscope_model::capsule::{Code, Recipe};
use opencl3::context::Context;
use opencl3::types::cl_program;

use crate::diagnostics::relocated;
use crate::error::Error;
use crate::loader::{checked, cl, cl_new, loader};

/// It is released when it is dropped.
pub struct Program {
    raw: cl_program,
    /// With its places in the user's files. For a link, it begins with the logs of the parts.
    log: String,
}

impl Drop for Program {
    fn drop(&mut self) {
        _ = cl!(clReleaseProgram(self.raw));
    }
}

impl Program {
    /// For the context's first device. Fails with [`Error::Build`] where the compiler has a log.
    pub fn build(context: &Context, recipe: &Recipe) -> Result<Self, Error> {
        let (device, options) = (context.default_device(), options(recipe)?);
        let Code::Link(parts) = &recipe.code else {
            let program = Self::create(context, &recipe.code)?;
            let built =
                cl!(clBuildProgram(program.raw, 1, &device, options.as_ptr(), None, null_mut()));
            return program.or_log(context, recipe, built);
        };
        let parts = parts.iter().map(|part| Self::part(context, part));
        let parts: Vec<Self> = parts.collect::<Result<_, _>>()?;
        let log = parts.iter().map(|part| part.log.as_str()).collect();
        let (parts, mut status) = (Vec::from_iter(parts.iter().map(Self::get)), 0);
        let linked = loader()?.clLinkProgram(
            context.get(),
            1,
            &device,
            // After a link with options, even empty ones, PoCL no longer describes arguments.
            if options.is_empty() { null() } else { options.as_ptr() },
            parts.len() as u32,
            parts.as_ptr(),
            None,
            null_mut(),
            &mut status,
        );
        let outcome = checked("clLinkProgram", linked.map(|_| status));
        match linked.filter(|program| !program.is_null()) {
            Some(program) => Self { raw: program, log }.or_log(context, recipe, outcome),
            None => Err(outcome.err().unwrap_or(Error::Build { log: String::new() })),
        }
    }

    pub fn get(&self) -> cl_program {
        self.raw
    }

    /// For [`diagnostics`](crate::diagnostics).
    pub fn log(&self) -> &str {
        &self.log
    }

    fn new(raw: cl_program) -> Self {
        Self { raw, log: String::new() }
    }

    /// One input of a link.
    fn part(context: &Context, recipe: &Recipe) -> Result<Self, Error> {
        let (device, options) = (context.default_device(), options(recipe)?);
        match &recipe.code {
            Code::Link(_) => Self::build(context, recipe),
            Code::Binary(_) => Self::create(context, &recipe.code),
            Code::Source(_) | Code::Spirv { .. } => {
                let program = Self::create(context, &recipe.code)?;
                let (raw, options) = (program.raw, options.as_ptr());
                let compiled = cl!(clCompileProgram(
                    raw,
                    1,
                    &device,
                    options,
                    0,
                    null(),
                    null(),
                    None,
                    null_mut()
                ));
                program.or_log(context, recipe, compiled)
            }
        }
    }

    fn create(context: &Context, code: &Code) -> Result<Self, Error> {
        let (device, context) = (context.default_device(), context.get());
        match code {
            Code::Source(text) => {
                // A length of 0 would mean a text that ends with a NUL.
                let text = if text.is_empty() { b"\n" } else { text.as_slice() };
                let start = text.as_ptr().cast();
                cl_new!(clCreateProgramWithSource(context, 1, &start, &text.len())).map(Self::new)
            }
            Code::Binary(bytes) => {
                let (length, start) = (&bytes.len(), &bytes.as_ptr());
                cl_new!(clCreateProgramWithBinary(context, 1, &device, length, start, null_mut()))
                    .map(Self::new)
            }
            Code::Spirv { module, constants } => {
                let (start, length) = (module.as_ptr().cast(), module.len());
                let program = Self::new(cl_new!(clCreateProgramWithIL(context, start, length))?);
                for (&id, value) in constants {
                    let (size, value) = (value.0.len(), value.0.as_ptr().cast());
                    cl!(clSetProgramSpecializationConstant(program.raw, id, size, value))?;
                }
                Ok(program)
            }
            Code::Link(_) => unreachable!("a link is made by the linker"),
        }
    }

    fn or_log(
        mut self,
        context: &Context,
        recipe: &Recipe,
        outcome: Result<(), Error>,
    ) -> Result<Self, Error> {
        let (device, name) = (context.default_device(), cl3::program::CL_PROGRAM_BUILD_LOG);
        let log = cl3::program::get_program_build_data(self.raw, device, name).unwrap_or_default();
        let log = String::from_utf8_lossy(&log).replace('\0', "");
        let source = if let Code::Source(text) = &recipe.code { &text[..] } else { &[] };
        self.log += &relocated(&log, source);
        match outcome {
            Ok(()) => Ok(self),
            Err(error) if log.trim().is_empty() => Err(error),
            Err(_) => Err(Error::Build { log: std::mem::take(&mut self.log) }),
        }
    }
}

fn options(recipe: &Recipe) -> Result<CString, Error> {
    CString::new(recipe.options.as_str())
        .map_err(|_| Error::Build { log: "the options hold a NUL character".into() })
}
