//! Empties the device's caches, so that every pass starts alike, whatever restoring left there.
//!
//! It reads other memory. Writing would leave lines to be written back during the next kernel.

use crate::driver::{self, Allocation, Module, device_attribute};
use crate::{Launch, Outcome};
use std::ffi::CString;

const GROUP: u32 = 256;
const SECTOR_BYTES: u32 = 32;
/// The cache does not always evict its oldest line.
const CACHE_FILLS: u32 = 3;

pub struct Sweep {
    module: Module,
    memory: Allocation,
    groups: u32,
}

impl Sweep {
    pub fn new(device: i32) -> Outcome<Self> {
        let cache_bytes = driver::attribute(device, device_attribute::L2_CACHE_SIZE)?;
        let groups = cache_bytes.div_ceil(GROUP * SECTOR_BYTES) * CACHE_FILLS;
        let ptx = CString::new(include_str!("sweep.ptx")).unwrap_or_default();
        let memory = Allocation::new(u64::from(groups) * u64::from(GROUP * SECTOR_BYTES))?;
        Ok(Self { module: Module::load(&ptx, c"sweep", &[])?, memory, groups })
    }

    pub fn run(&self) -> Outcome<()> {
        let (function, grid) = (self.module.function, [self.groups, 1, 1]);
        let launch = Launch { function, grid, block: [GROUP, 1, 1], shared_bytes: 0 };
        launch.start(&[&self.memory.0.to_le_bytes()])?;
        Ok(driver::synchronize()?)
    }
}
