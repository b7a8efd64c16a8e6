//! A launch's kernel and sizes, and the metrics that follow from those alone.

use crate::cuda;
use crate::driver::{self, Error, function_attribute as function};
use ndscope_format::cuda::records::attribute as device;

#[derive(Clone, Copy, Debug)]
pub struct Launch {
    /// A `CUfunction` or a `CUkernel`.
    pub function: usize,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// Dynamic.
    pub shared_bytes: u32,
}

type Figure = fn(&Launch, i32) -> Result<f64, Error>;

/// Under the names that Nsight Compute gives them, each with its unit and its meaning.
pub const METRICS: [(&str, &str, &str, Figure); 8] = [
    ("launch__grid_size", "", "# of groups", |it, _| Ok(product(it.grid))),
    ("launch__block_size", "", "# of threads in a group", |it, _| Ok(product(it.block))),
    ("launch__registers_per_thread", "", "# of registers of a thread", |it, _| {
        it.attribute(function::NUM_REGS).map(f64::from)
    }),
    (
        "launch__shared_mem_per_block_static",
        "byte",
        "shared memory that the kernel declares",
        |it, _| it.attribute(function::SHARED_SIZE_BYTES).map(f64::from),
    ),
    (
        "launch__shared_mem_per_block_dynamic",
        "byte",
        "shared memory that the launch adds",
        |it, _| Ok(it.shared_bytes.into()),
    ),
    ("launch__sm_count", "", "# of multiprocessors", |_, on| {
        driver::attribute(on, device::MULTIPROCESSOR_COUNT).map(f64::from)
    }),
    (
        "launch__waves_per_multiprocessor",
        "",
        "groups over those that the device holds at once",
        |it, on| {
            let units = driver::attribute(on, device::MULTIPROCESSOR_COUNT)?;
            Ok(product(it.grid) / (it.resident_groups()? * f64::from(units)))
        },
    ),
    ("sm__maximum_warps_per_active_cycle_pct", "%", "theoretical occupancy", |it, on| {
        let threads = it.resident_groups()? * (product(it.block) / 32.0).ceil() * 32.0;
        Ok(100.0 * threads
            / f64::from(driver::attribute(on, device::MAX_THREADS_PER_MULTIPROCESSOR)?))
    }),
];

fn product(sizes: [u32; 3]) -> f64 {
    sizes.map(f64::from).iter().product()
}

impl Launch {
    /// Enqueues it on the default stream, with each argument's bytes.
    pub fn start(&self, arguments: &[&[u8]]) -> Result<(), Error> {
        let Self { function, grid, block, shared_bytes } = *self;
        let pointers = Vec::from_iter(arguments.iter().map(|it| it.as_ptr()));
        cuda!(cuLaunchKernel(
            function => usize, grid[0] => u32, grid[1] => u32, grid[2] => u32, block[0] => u32,
            block[1] => u32, block[2] => u32, shared_bytes => u32, 0 => usize,
            pointers.as_ptr() => *const *const u8, 0 => usize
        ))
    }

    /// `number` is a `CUfunction_attribute`.
    pub fn attribute(&self, number: u32) -> Result<u32, Error> {
        let (mut value, handle) = (0, self.function);
        cuda!(cuFuncGetAttribute(&mut value => &mut u32, number => u32, handle => usize)).or_else(|_| {
            let device = driver::current_device()?;
            cuda!(cuKernelGetAttribute(&mut value => &mut u32, number => u32, handle => usize, device => i32))
        })?;
        Ok(value)
    }

    fn resident_groups(&self) -> Result<f64, Error> {
        let mut groups = 0;
        cuda!(cuOccupancyMaxActiveBlocksPerMultiprocessor(
            &mut groups => &mut u32, self.function => usize, product(self.block) as u32 => u32,
            self.shared_bytes.into() => u64
        ))?;
        Ok(groups.into())
    }
}
