//! The kernels of a built program, as the driver describes them.

use std::ptr::null_mut;

use ndscope_model::capsule::BuiltKernel;
use opencl3::context::Context;
use opencl3::error_codes::ClError;
use opencl3::kernel::Kernel;

use crate::compile::Program;
use crate::error::{During, Error};
use crate::loader::cl;

impl Program {
    /// Sorted.
    pub fn kernel_names(&self) -> Result<Vec<String>, Error> {
        let mut count = 0;
        cl!(clCreateKernelsInProgram(self.get(), 0, null_mut(), &mut count))?;
        let mut raw = vec![null_mut(); count as usize];
        if count != 0 {
            cl!(clCreateKernelsInProgram(self.get(), count, raw.as_mut_ptr(), null_mut()))?;
        }
        let kernels = Vec::from_iter(raw.into_iter().map(Kernel::new));
        let names = kernels.iter().map(|kernel| kernel.function_name().during("clGetKernelInfo"));
        let mut names = names.collect::<Result<Vec<_>, _>>()?;
        names.sort();
        Ok(names)
    }

    pub(crate) fn kernel(&self, name: &str) -> Result<Kernel, Error> {
        let name = std::ffi::CString::new(name).unwrap_or_default();
        let kernel = cl3::kernel::create_kernel(self.get(), &name);
        kernel.map(Kernel::new).map_err(ClError).during("clCreateKernel")
    }

    /// Without its `usage`, for which OpenCL has no query.
    pub fn describe(&self, context: &Context, name: &str) -> Result<BuiltKernel, Error> {
        let (kernel, device) = (self.kernel(name)?, context.default_device());
        let required = kernel.get_compile_work_group_size(device).unwrap_or_default();
        let required = <[usize; 3]>::try_from(required).ok().filter(|it| !it.contains(&0));
        Ok(BuiltKernel {
            name: name.to_owned(),
            required_group: required.map(|sizes| sizes.map(|size| size as u64)),
            max_group_size: kernel.get_work_group_size(device).ok().map(|it| it as u64),
            group_multiple: kernel.get_work_group_size_multiple(device).ok().map(|it| it as u64),
            local_bytes: kernel.get_local_mem_size(device).ok(),
            private_bytes: kernel.get_private_mem_size(device).ok(),
            usage: None,
        })
    }

    /// Of its variables in global memory. 0 before OpenCL 2.0, which has none.
    pub(crate) fn variable_bytes(&self, context: &Context) -> u64 {
        let (name, mut bytes) = (cl3::program::CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, 0_u64);
        let (device, size, place) = (context.default_device(), size_of::<u64>(), &raw mut bytes);
        _ = cl!(clGetProgramBuildInfo(self.get(), device, name, size, place.cast(), null_mut()));
        bytes
    }

    /// What `clCreateProgramWithBinary` takes. The program must be for one device.
    pub fn binary(&self) -> Result<Vec<u8>, Error> {
        use cl3::program::{CL_PROGRAM_BINARIES, CL_PROGRAM_BINARY_SIZES};
        let (word, mut length) = (size_of::<usize>(), 0_usize);
        let place = (&raw mut length).cast();
        cl!(clGetProgramInfo(self.get(), CL_PROGRAM_BINARY_SIZES, word, place, null_mut()))?;
        // One more, for a driver that ends its text with a NUL that it does not count.
        let mut bytes = vec![0_u8; length + 1];
        let mut start = bytes.as_mut_ptr();
        let place = (&raw mut start).cast();
        cl!(clGetProgramInfo(self.get(), CL_PROGRAM_BINARIES, word, place, null_mut()))?;
        bytes.truncate(length);
        Ok(bytes)
    }
}
