//! The child's side of the counters of an OpenCL launch on NVIDIA: across the bridge to CUDA, or
//! else by sampling the device.

use super::launch::{Launch, Shape, Variant};
use super::memory::Memory;
use super::storage::{Bench, Storage};
use super::twin::{Code, Ground, Twin};
use super::{Failure, Overrides, Stage};
use crate::counters::{Estimator, Gathered, cupti};
use crate::error::During;
use crate::loader::cl;
use crate::nvidia::bridge::{Environment, Kernel};
use crate::{Error, Program, cuda, nvidia};
use ndscope_capsule::{Capsule, Edits, prepare};
use ndscope_cupti::driver::function_attribute::{NUM_REGS, SHARED_SIZE_BYTES};
use ndscope_cupti::{Catalog, Outcome, Profiler, driver};
use ndscope_format::cuda::counters::Wishes;
use ndscope_model::capsule::{self, Recipe};
use ndscope_model::sizes;
use ndscope_model::text::count;
use opencl3::device::Device;
use serde::{Deserialize, Serialize};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;
use std::time::Duration;

/// CUDA's limit along y and z. OpenCL's driver splits a larger launch.
const MOST_GROUPS: u64 = 65_535;

/// What the bridge tells of a launch that has crossed it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Crossed {
    pub times_ns: Vec<u64>,
    /// With its `__local` arrays aligned, if it has any.
    pub aligned_times_ns: Vec<u64>,
    pub opencl_registers: Option<u32>,
    pub cuda_registers: Option<u32>,
}

/// What to measure of a launch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Asked {
    pub metrics: Vec<String>,
    /// The user chose them, so the device's names are wanted if one is unknown.
    pub is_chosen: bool,
    pub lines: bool,
}

impl From<Asked> for Wishes {
    fn from(Asked { metrics, is_chosen, lines }: Asked) -> Self {
        Self { metrics, wants_names: is_chosen, lines }
    }
}

/// A launch that has run under OpenCL, and whose memory has been read since.
pub(super) struct Subject<'a> {
    pub bench: &'a Bench,
    pub capsule: &'a Capsule,
    pub memory: &'a mut Memory,
    pub variant: &'a Variant,
}

fn text(error: impl ToString) -> String {
    error.to_string()
}

fn with_line_information(recipe: &mut Recipe) {
    match &mut recipe.code {
        capsule::Code::Source(_) => recipe.options += " -nv-line-info",
        capsule::Code::Link(parts) => parts.iter_mut().for_each(with_line_information),
        capsule::Code::Binary(_) | capsule::Code::Spirv { .. } => {}
    }
}

impl Subject<'_> {
    fn device(&self) -> Device {
        Device::new(self.bench.context.default_device())
    }

    fn ordinal(&self) -> Outcome<usize> {
        cuda::twin_of(self.device().uuid_khr().ok(), &self.bench.target.device.name).map_err(text)
    }

    fn shape(&self) -> Shape {
        Shape::of(self.capsule, &self.variant.built, &Overrides::default())
    }

    /// Runs it under CUDA `repeats` times, and leaves the output in OpenCL's memory. The error is
    /// why it cannot cross.
    pub fn cross(self, edits: &Edits, lines: bool, repeats: usize) -> Outcome<(Twin, Crossed)> {
        let Self { bench, capsule, .. } = self;
        let mut recipe = prepare(&capsule.folder, &capsule.manifest, edits).map_err(text)?.recipe;
        if lines {
            with_line_information(&mut recipe);
            static WATCHED: OnceLock<Outcome<()>> = OnceLock::new();
            // The measurement says so if there is no CUPTI.
            WATCHED.get_or_init(|| cupti()?.watch_modules());
        }
        let binary = Program::build(&bench.context, &recipe).and_then(|it| it.binary());
        let name = &capsule.manifest.kernel;
        let kernel = Kernel::find(&binary.map_err(text)?, name)?;
        let usages = nvidia::usages(&bench.context, kernel.original().as_bytes(), &recipe.options);
        let context = cuda::enter_context(self.ordinal()?).map_err(text)?;
        let ground = Ground::ask()?;
        let (environment, [groups, group]) = self.environment(ground.has_zeros)?;
        let code =
            Code { kernel: &kernel, options: &recipe.options, ground, environment, groups, group };

        let mut twin = Twin::new(context, capsule, self.memory, &code)?;
        twin.run_into(bench, self.memory).map_err(|why| format!("under CUDA, {why}"))?;
        let mut crossed = Crossed {
            times_ns: twin.times(repeats)?,
            aligned_times_ns: Vec::new(),
            opencl_registers: usages.ok().and_then(|it| Some(it.get(name)?.registers)),
            cuda_registers: twin.launch.attribute(NUM_REGS).ok(),
        };
        if twin.launch.attribute(SHARED_SIZE_BYTES)? > 1 {
            twin.load(capsule, self.memory, &code, false)?;
            crossed.aligned_times_ns = twin.times(repeats)?;
            twin.load(capsule, self.memory, &code, true)?;
        }
        Ok((twin, crossed))
    }

    /// With the groups, and the size of one.
    fn environment(&self, has_zeros: bool) -> Outcome<(Environment, [[u32; 3]; 2])> {
        let Shape { global, local, offset } = self.shape();
        let group = match local {
            Some(local) => sizes::three(&local),
            None => chosen_group(self.bench, &global).map_err(text)?,
        };
        let (extents, groups) =
            (sizes::three(&global), sizes::groups(sizes::three(&global), group));
        if (0..3).any(|axis| groups[axis] * group[axis] != extents[axis]) {
            return Err("its groups are not all of one size, as CUDA's must be".into());
        }
        if groups[0] > i32::MAX as u64 || groups[1].max(groups[2]) > MOST_GROUPS {
            let most = count(MOST_GROUPS);
            return Err(format!(
                "it has more groups than CUDA takes at once, which is {most} along y and z"
            ));
        }
        let offset =
            std::array::from_fn(|axis| offset.iter().flatten().nth(axis).map_or(0, |&it| it));
        let sizes = [groups, group].map(|sizes| sizes.map(|it| it as u32));
        Ok((Environment { offset, dimensions: global.len() as u32, has_zeros }, sizes))
    }

    /// Estimates the metrics from samples of the whole device, while the launch runs under OpenCL
    /// for about `duration`.
    pub fn sample(self, asked: &Asked, duration: Duration) -> Result<Outcome<Gathered>, Failure> {
        let device = self.ordinal().and_then(|it| cuda::started_device(it).map_err(text));
        let catalog = || Catalog::of_samples(cupti()?, device.clone()?);
        let (shape, mut failure) = (self.shape(), None);
        let Self { bench, capsule, memory, variant } = self;
        let mut run = |between: &mut dyn FnMut()| {
            memory.restore(bench, capsule)?;
            bench.queue.finish().during("clFinish")?;
            between();
            let overrides = Overrides::default();
            Launch::begin(bench, capsule, memory, variant, shape.clone(), &overrides)?.wait(bench)
        };
        let estimator = Estimator { catalog: &catalog, duration };
        let gathered = estimator.estimate(asked, &mut |between| {
            run(between).map(|it| it[0]).map_err(|it| text(failure.insert(it)))
        });
        failure.map_or(Ok(gathered), Err)
    }
}

/// The group size that the driver picks for a launch which gives none. It does not depend on the kernel.
fn chosen_group(bench: &Bench, global: &[u64]) -> Result<[u64; 3], Error> {
    let code = capsule::Code::Source(include_bytes!("chosen_group.cl").into());
    let program = Program::build(&bench.context, &Recipe { code, options: String::new() })?;
    let (kernel, mut bytes) = (program.kernel("chosen_group")?, [[0; 8]; 3]);
    let answer = Storage::buffer(bench, 0, size_of_val(&bytes) as u64)?;
    let (mem, queue) = (answer.mem(), bench.queue.get());
    cl!(clSetKernelArg(kernel.get(), 0, size_of_val(&mem), (&raw const mem).cast()))?;
    let (dimensions, global) = (global.len() as u32, global.as_ptr().cast());
    cl!(clEnqueueNDRangeKernel(
        queue,
        kernel.get(),
        dimensions,
        null(),
        global,
        null(),
        0,
        null(),
        null_mut()
    ))?;
    answer.read(bench, 0, bytes.as_flattened_mut())?;
    Ok(bytes.map(u64::from_le_bytes))
}

/// A kernel's fault spoils CUDA's context for good, and so the child.
pub(super) fn unless_spoilt<T>(outcome: Outcome<T>) -> Result<Outcome<T>, Failure> {
    const FIRST_FAULT: i32 = 700;
    match outcome.is_err().then(driver::synchronize) {
        Some(Err(driver::Error::Failed { name, code: FIRST_FAULT.., .. })) => {
            Err(Failure::Crashed { stage: Stage::Kernel, how: name.into() })
        }
        _ => Ok(outcome),
    }
}

pub(super) fn measure(twin: &mut Twin, asked: Asked) -> Outcome<Gathered> {
    let (context, launch) = (twin.context, twin.launch);
    let measurement = Profiler::new(cupti()?, asked.clone().into()).measure(context, &launch, twin);
    Ok(Gathered::new(measurement, &asked))
}
