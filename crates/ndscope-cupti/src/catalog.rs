//! A chip's metrics: their names, the passes that some of them take, and their values.

use crate::library::{Gpu, call, text};
use crate::parameters::{OpenHost, Properties, constants as c};
use crate::{Cupti, Outcome};
use std::ffi::CString;

/// Each kind of metric, with the suffix that a bare name gets.
const KINDS: [(u32, &str); 3] = [
    (c::METRIC_TYPE_COUNTER, ".sum"),
    (c::METRIC_TYPE_RATIO, ".ratio"),
    (c::METRIC_TYPE_THROUGHPUT, ".avg.pct_of_peak_sustained_elapsed"),
];

pub struct Catalog {
    pub(crate) gpu: Gpu,
    purpose: u32,
    host: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Description {
    /// With a suffix.
    pub name: String,
    pub unit: String,
    pub text: String,
}

/// How the hardware counts some metrics.
pub(crate) struct Schedule {
    pub image: Vec<u8>,
    pub passes: u64,
    /// Into `_names`.
    pub names: Vec<usize>,
    _names: Vec<CString>,
}

impl Catalog {
    /// The metrics of launches. CUDA must be initialised.
    pub fn of_launches(cupti: &'static Cupti, device: i32) -> Outcome<Self> {
        Self::open(Gpu::open(cupti, device)?, c::PROFILER_TYPE_RANGE_PROFILER)
    }

    /// The metrics of a [`Sampler`](crate::Sampler).
    pub fn of_samples(cupti: &'static Cupti, device: i32) -> Outcome<Self> {
        Self::open(Gpu::open(cupti, device)?, c::PROFILER_TYPE_PM_SAMPLING)
    }

    fn open(gpu: Gpu, purpose: u32) -> Outcome<Self> {
        // SAFETY: the name is CUPTI's own, and the image has the size that CUPTI asked for.
        let opened = unsafe {
            let chip = call!(gpu, ChipName { device: gpu.device as usize })?.name;
            match gpu.cupti.try_call(OpenHost { purpose, chip, ..Default::default() }) {
                // For a chip that is newer than CUPTI. It takes 0.1 s, and needs a context.
                Err(failed) => {
                    let bytes = call!(gpu, Availability { context: 0 })
                        .map_err(|_| gpu.explain(failed))?
                        .bytes;
                    let mut image = vec![0_u8; bytes];
                    let availability = image.as_mut_ptr() as usize;
                    call!(gpu, Availability { bytes, image: availability })?;
                    call!(gpu, OpenHost { purpose, chip, availability })?
                }
                Ok(opened) => opened,
            }
        };
        Ok(Self { gpu, purpose, host: opened.host })
    }

    /// Without suffixes.
    pub fn names(&self) -> Outcome<Vec<String>> {
        let mut names = Vec::new();
        for (kind, _) in KINDS {
            // SAFETY: CUPTI gives so many strings.
            unsafe {
                let list = call!(self.gpu, BaseMetrics { host: self.host, kind })?;
                names.extend((0..list.count).map(|at| text(*(list.names as *const usize).add(at))));
            }
        }
        names.sort_unstable();
        Ok(names)
    }

    /// `None` if the chip has no such metric.
    pub fn describe(&self, name: &str) -> Option<Description> {
        let c_name = CString::new(name).ok()?;
        let asked =
            Properties { host: self.host, name: c_name.as_ptr() as usize, ..Default::default() };
        // SAFETY: the name outlives the call, and CUPTI gives strings.
        let (kind, unit, text) = unsafe {
            let found = self.gpu.cupti.try_call(asked).ok()?;
            (found.kind, text(found.unit), text(found.description))
        };
        // Some names begin with a group, as in `TPC.TriageCompute.sm__cycles_active`.
        let suffixes = name.split_once("__")?.1.split('.').count() - 1;
        match (suffixes, kind) {
            (0, c::METRIC_TYPE_RATIO) if name.ends_with("_rate") => {
                self.describe(&format!("{name}.pct"))
            }
            (0, _) => self.describe(&format!("{name}{}", KINDS.get(kind as usize)?.1)),
            _ => Some(Description { name: name.to_owned(), unit: plain_unit(&unit), text }),
        }
    }

    pub(crate) fn schedule(&self, names: &[&str]) -> Outcome<Schedule> {
        // Metrics cannot be taken out of a host again, and one that it refuses spoils it.
        let scratch = Self::open(self.gpu, self.purpose)?;
        let (gpu, host) = (self.gpu, scratch.host);
        let _names = Vec::from_iter(names.iter().map(|&it| CString::new(it).unwrap_or_default()));
        let names = Vec::from_iter(_names.iter().map(|it| it.as_ptr() as usize));
        // SAFETY: there are so many names, and the image has the size that CUPTI asked for.
        unsafe {
            call!(gpu, AddMetrics { host, names: names.as_ptr() as usize, count: names.len() })?;
            let bytes = call!(gpu, ScheduleSize { host })?.bytes;
            let mut image = vec![0_u8; bytes];
            call!(gpu, ScheduleImage { host, bytes, image: image.as_mut_ptr() as usize })?;
            let passes = call!(gpu, Passes { bytes, image: image.as_ptr() as usize })?.passes;
            Ok(Schedule { image, passes: passes as u64, names, _names })
        }
    }

    /// Whether a sampler can count these together.
    pub fn is_one_pass(&self, names: &[&str]) -> bool {
        self.schedule(names).is_ok_and(|it| it.passes == 1)
    }

    /// The schedule's metrics in one range or sample of `data`. `None` where there is no number.
    pub(crate) fn values(
        &self,
        schedule: &Schedule,
        data: &[u8],
        index: usize,
    ) -> Outcome<Vec<Option<f64>>> {
        let mut values = vec![f64::NAN; schedule.names.len()];
        // SAFETY: each pointer has its length.
        unsafe {
            call!(
                self.gpu,
                Evaluate {
                    host: self.host,
                    data: data.as_ptr() as usize,
                    bytes: data.len(),
                    index,
                    names: schedule.names.as_ptr() as usize,
                    count: values.len(),
                    values: values.as_mut_ptr() as usize
                }
            )?;
        }
        Ok(values.into_iter().map(|it| it.is_finite().then_some(it)).collect())
    }
}

impl Drop for Catalog {
    fn drop(&mut self) {
        // SAFETY: the host is given up.
        _ = unsafe { call!(self.gpu, CloseHost { host: self.host }) };
    }
}

/// CUPTI's units name the hardware too, as in `l2_sector/l1tex_request`.
fn plain_unit(unit: &str) -> String {
    let plain = |part| match part {
        "percent" => "%",
        "nanosecond" => "ns",
        "math_op" => "operation",
        part => str::rsplit(part, '_').next().unwrap_or_default(),
    };
    Vec::from_iter(unit.split('/').map(plain)).join("/")
}
