//! A context and a queue on one device, with the steps that every built-in program takes.

use std::ptr;

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::Device;
use opencl3::error_codes::{CL_BUILD_PROGRAM_FAILURE, ClError};
use opencl3::kernel::Kernel;
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

use crate::error::{During, Error};
use crate::loader::cl;

/// The queue has no profiling and no command takes an event, as in most programs: any device time
/// in a trace is then the recorder's work. `opencl3` always asks for an event, so commands go
/// straight to the loader.
pub(crate) struct Workbench {
    queue: CommandQueue,
    context: Context,
    device: Device,
}

impl Workbench {
    pub(crate) fn open(device: Device) -> Result<Self, Error> {
        let context = Context::from_device(&device).during("clCreateContext")?;
        // Deprecated since 2.0, but the only form that every driver has.
        #[allow(deprecated)]
        let queue = CommandQueue::create_default(&context, 0).during("clCreateCommandQueue")?;
        Ok(Self { queue, context, device })
    }

    /// Builds `source` and returns one of its kernels, which keeps the program alive.
    pub(crate) fn build_kernel(&self, source: &str, name: &str) -> Result<Kernel, Error> {
        let mut program = Program::create_from_source(&self.context, source)
            .during("clCreateProgramWithSource")?;
        match program.build(&[self.device.id()], "") {
            Err(ClError(CL_BUILD_PROGRAM_FAILURE)) => {
                let log =
                    program.get_build_log(self.device.id()).during("clGetProgramBuildInfo")?;
                return Err(Error::Build { log });
            }
            other => other.during("clBuildProgram")?,
        }
        Kernel::create(&program, name).during("clCreateKernel")
    }

    pub(crate) fn buffer(&self, length: usize) -> Result<Buffer<f32>, Error> {
        // SAFETY: there is no host pointer, and the flags ask for none.
        unsafe { Buffer::create(&self.context, CL_MEM_READ_WRITE, length, ptr::null_mut()) }
            .during("clCreateBuffer")
    }

    /// Copies `values` to the start of `buffer`, and waits for that.
    pub(crate) fn write(&self, buffer: &Buffer<f32>, values: &[f32]) -> Result<(), Error> {
        cl!(clEnqueueWriteBuffer(
            self.queue.get(),
            buffer.get(),
            CL_BLOCKING,
            0,
            size_of_val(values),
            values.as_ptr().cast(),
            0,
            ptr::null(),
            ptr::null_mut(),
        ))
    }

    /// Fills `values` from the start of `buffer`, and waits for that.
    pub(crate) fn read(&self, buffer: &Buffer<f32>, values: &mut [f32]) -> Result<(), Error> {
        cl!(clEnqueueReadBuffer(
            self.queue.get(),
            buffer.get(),
            CL_BLOCKING,
            0,
            size_of_val(values),
            values.as_mut_ptr().cast(),
            0,
            ptr::null(),
            ptr::null_mut(),
        ))
    }

    /// Enqueues `kernel`; with no `group` size, the driver picks one.
    ///
    /// # Safety
    ///
    /// The kernel's parameters must be `buffers`, and over `global` it must stay inside them.
    pub(crate) unsafe fn launch<const DIMENSIONS: usize>(
        &self,
        kernel: &Kernel,
        buffers: &[&Buffer<f32>],
        global: [usize; DIMENSIONS],
        group: Option<[usize; DIMENSIONS]>,
    ) -> Result<(), Error> {
        for (index, buffer) in (0..).zip(buffers) {
            // SAFETY: the caller promises that this parameter is a buffer.
            unsafe { kernel.set_arg(index, &buffer.get()) }.during("clSetKernelArg")?;
        }
        cl!(clEnqueueNDRangeKernel(
            self.queue.get(),
            kernel.get(),
            DIMENSIONS as u32,
            ptr::null(),
            global.as_ptr(),
            group.as_ref().map_or(ptr::null(), |group| group.as_ptr()),
            0,
            ptr::null(),
            ptr::null_mut(),
        ))
    }

    pub(crate) fn finish(&self) -> Result<(), Error> {
        self.queue.finish().during("clFinish")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::discovery;
    use crate::inventory::tests::pocl_device;

    #[test]
    fn a_failed_build_carries_its_log() {
        let device = discovery::select(Some(pocl_device().index)).unwrap();
        let bench = Workbench::open(device).unwrap();
        match bench.build_kernel("__kernel void k(void) { misspelt = 1; }", "k") {
            Err(Error::Build { log }) => assert!(log.contains("misspelt"), "{log}"),
            other => panic!("expected a failed build, got {other:?}"),
        }
    }
}
