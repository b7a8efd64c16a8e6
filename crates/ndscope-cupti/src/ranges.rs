//! CUPTI's range profiler on one context. It has the device's counters until it is dropped.

use crate::Outcome;
use crate::catalog::{Catalog, Schedule};
use crate::library::{Gpu, call};
use crate::parameters::constants as c;

/// One launch makes one range.
const RANGES: usize = 1;

/// Who says where a range is, and who makes its passes.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// CUPTI finds the kernel, and makes all passes between one start and stop.
    Replayed,
    /// CUPTI finds the kernel, in one pass from each start to its stop.
    Found,
    /// Likewise, but all of that time counts. This needs no help from the driver.
    Marked,
}

pub struct Ranges {
    gpu: Gpu,
    pub context: usize,
    object: usize,
    mode: Mode,
    /// CUPTI keeps pointers into both.
    schedule: Vec<u8>,
    data: Vec<u8>,
}

impl Ranges {
    pub fn enable(gpu: Gpu, context: usize) -> Outcome<Self> {
        // SAFETY: CUPTI checks the context.
        let object = unsafe { call!(gpu, EnableRanges { context }) }?.object;
        Ok(Self { gpu, context, object, mode: Mode::Found, schedule: Vec::new(), data: Vec::new() })
    }

    /// For the next launch.
    pub fn prepare(&mut self, schedule: &Schedule, mode: Mode) -> Outcome<()> {
        let (gpu, object, ranges) = (self.gpu, self.object, RANGES);
        let (names, count) = (schedule.names.as_ptr() as usize, schedule.names.len());
        let replay = if mode == Mode::Replayed { c::KernelReplay } else { c::UserReplay };
        let range = if mode == Mode::Marked { c::UserRange } else { c::AutoRange };
        self.mode = mode;
        // SAFETY: each pointer has its length, and those that are kept live as long as `self`.
        unsafe {
            let nodes = ranges as u32;
            let bytes = call!(gpu, RangeDataSize { object, names, count, ranges, nodes })?.bytes;
            self.data.resize(bytes, 0);
            self.schedule.clone_from(&schedule.image);
            let data = self.data.as_mut_ptr() as usize;
            call!(gpu, ClearRangeData { object, bytes, data })?;
            call!(
                gpu,
                ConfigureRanges {
                    object,
                    schedule_bytes: self.schedule.len(),
                    schedule: self.schedule.as_ptr() as usize,
                    bytes,
                    data,
                    range,
                    replay,
                    ranges,
                    levels: 1,
                    first_level: 1,
                    level: 1
                }
            )?;
        }
        Ok(())
    }

    pub fn start(&mut self) -> Outcome<()> {
        let (gpu, object) = (self.gpu, self.object);
        // SAFETY: the object is enabled, and the name is a constant.
        unsafe {
            call!(gpu, StartPass { object })?;
            if self.mode == Mode::Marked {
                call!(gpu, PushRange { object, name: c"launch".as_ptr() as usize })?;
            }
        }
        Ok(())
    }

    /// Whether that was the last pass.
    pub fn stop(&mut self) -> Outcome<bool> {
        let (gpu, object) = (self.gpu, self.object);
        // SAFETY: the object is enabled.
        unsafe {
            let popped = (self.mode == Mode::Marked).then(|| call!(gpu, PopRange { object }));
            popped.transpose().and(call!(gpu, StopPass { object })).map(|it| it.is_last != 0)
        }
    }

    /// After the last pass. `None` if CUPTI found no kernel.
    pub fn values(
        &mut self,
        catalog: &Catalog,
        schedule: &Schedule,
    ) -> Outcome<Option<Vec<Option<f64>>>> {
        let (data, bytes) = (self.data.as_mut_ptr() as usize, self.data.len());
        // SAFETY: CUPTI writes to the data that it was given.
        let ranges = unsafe {
            call!(self.gpu, DecodeRanges { object: self.object })?;
            call!(self.gpu, RangeCount { data, bytes })?.ranges
        };
        (ranges != 0).then(|| catalog.values(schedule, &self.data, 0)).transpose()
    }
}

impl Drop for Ranges {
    fn drop(&mut self) {
        // SAFETY: the object is given up.
        _ = unsafe { call!(self.gpu, DisableRanges { object: self.object }) };
    }
}
