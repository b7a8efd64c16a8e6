//! CUPTI's range profiler on one context. It has the device's counters until it is dropped.

use crate::Outcome;
use crate::catalog::{Catalog, Schedule};
use crate::library::{Gpu, call};
use crate::parameters::constants as c;

/// One launch makes one range.
const RANGES: usize = 1;

pub struct Ranges {
    gpu: Gpu,
    pub context: usize,
    object: usize,
    /// CUPTI keeps pointers into both.
    schedule: Vec<u8>,
    data: Vec<u8>,
}

impl Ranges {
    pub fn enable(gpu: Gpu, context: usize) -> Outcome<Self> {
        // SAFETY: CUPTI checks the context.
        let object = unsafe { call!(gpu, EnableRanges { context }) }?.object;
        Ok(Self { gpu, context, object, schedule: Vec::new(), data: Vec::new() })
    }

    /// For the next launch. With `replays`, CUPTI makes all its passes between one start and stop.
    pub fn prepare(&mut self, schedule: &Schedule, replays: bool) -> Outcome<()> {
        let (gpu, object, ranges) = (self.gpu, self.object, RANGES);
        let (names, count) = (schedule.names.as_ptr() as usize, schedule.names.len());
        let replay = if replays { c::KernelReplay } else { c::UserReplay };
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
                    range: c::AutoRange,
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
        // SAFETY: the object is enabled.
        unsafe { call!(self.gpu, StartPass { object: self.object }) }.map(drop)
    }

    /// Whether that was the last pass.
    pub fn stop(&mut self) -> Outcome<bool> {
        // SAFETY: the object is enabled.
        unsafe { call!(self.gpu, StopPass { object: self.object }) }.map(|it| it.is_last != 0)
    }

    /// After the last pass.
    pub fn values(&mut self, catalog: &Catalog, schedule: &Schedule) -> Outcome<Vec<Option<f64>>> {
        let (data, bytes) = (self.data.as_mut_ptr() as usize, self.data.len());
        // SAFETY: CUPTI writes to the data that it was given.
        let ranges = unsafe {
            call!(self.gpu, DecodeRanges { object: self.object })?;
            call!(self.gpu, RangeCount { data, bytes })?.ranges
        };
        if ranges == 0 {
            return Err("CUPTI saw no kernel in this launch".into());
        }
        catalog.values(schedule, &self.data, 0)
    }
}

impl Drop for Ranges {
    fn drop(&mut self) {
        // SAFETY: the object is given up.
        _ = unsafe { call!(self.gpu, DisableRanges { object: self.object }) };
    }
}
