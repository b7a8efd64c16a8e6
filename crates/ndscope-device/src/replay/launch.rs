//! Sets a kernel's arguments, and launches it as often as it is asked.

use super::memory::{Handle, Memory};
use super::storage::Bench;
use super::{Built, Failure, Overrides, Stage, Target};
use crate::Error;
use crate::error::During;
use crate::loader::{cl, cl_new};
use crate::perf::{Counts, Passes};
use ndscope_capsule::{Capsule, Passed, Plan, check_sizes};
use ndscope_format::opencl::constants as names;
use ndscope_model::capsule::Manifest;
use ndscope_model::sizes::{self, three};
use ndscope_model::text;
use opencl3::event::Event;
use opencl3::kernel::Kernel;
use opencl3::types::{cl_kernel, cl_sampler};
use std::collections::{BTreeSet, HashMap};
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

/// Launches are enqueued this many at a time, so that the device never idles and lowers its clock.
const BATCH: usize = 256;

pub(super) struct Variant {
    pub kernel: Kernel,
    pub built: Built,
    pub plan: Plan,
    /// The blocks that launches were seen to change.
    pub changes: HashMap<Overrides, BTreeSet<usize>>,
}

/// A launch's sizes.
#[derive(Clone)]
pub(super) struct Shape {
    pub global: Vec<u64>,
    pub local: Option<Vec<u64>>,
    pub offset: Option<Vec<u64>>,
}

impl Shape {
    pub fn of(capsule: &Capsule, built: &Built, overrides: &Overrides) -> Self {
        let Manifest { global, local, offset, .. } = &capsule.manifest;
        let global = overrides.global.as_ref().unwrap_or(global).clone();
        let required = built.required_group.map(|it| it[..global.len().min(3)].to_vec());
        let local = overrides.local.as_ref().or(local.as_ref()).filter(|it| !it.is_empty());
        let offset = offset.clone().filter(|it| it.iter().any(|&start| start != 0));
        Self { global, local: local.cloned().or(required), offset }
    }

    pub fn line(global: u64, built: &Built) -> Self {
        let local = built.required_group.map(|it| vec![it[0]]);
        Self { global: vec![global], local, offset: None }
    }
}

/// Its variant must stay until it has finished.
pub(super) struct Launch {
    kernel: cl_kernel,
    global: Vec<u64>,
    local: Option<Vec<u64>>,
    offset: Option<Vec<u64>>,
    changes: BTreeSet<usize>,
    /// Each with its time by the host's clock, where that is needed.
    pending: Vec<(Event, Option<Duration>)>,
    _samplers: Vec<Sampler>,
}

struct Sampler(cl_sampler);

impl Drop for Sampler {
    fn drop(&mut self) {
        _ = cl!(clReleaseSampler(self.0));
    }
}

fn refused(why: String) -> Failure {
    Failure::Refused { error: None, why }
}

/// Once a launch is under way, any error is the device's report of a fault.
fn fault(error: impl ToString) -> Failure {
    Failure::Crashed { stage: Stage::Kernel, how: error.to_string() }
}

impl Launch {
    /// Enqueues the first launch, on memory that has been restored.
    pub fn begin(
        bench: &Bench,
        capsule: &Capsule,
        memory: &mut Memory,
        variant: &Variant,
        Shape { global, local, offset }: Shape,
        overrides: &Overrides,
    ) -> Result<Self, Failure> {
        check_sizes(&global, local.as_deref(), offset.as_deref())
            .map_err(|(key, problem)| refused(format!("`{key}`: {problem}")))?;
        check_local_memory(&bench.target, variant, overrides)?;

        let writable = variant.plan.views().filter(|it| it.is_writable).map(|it| it.block);
        let changes = variant.changes.get(overrides).cloned().unwrap_or_else(|| writable.collect());
        memory.clear(bench, capsule, &overrides.cleared)?;
        let _samplers = set_arguments(bench, memory, variant, overrides)?;
        let (kernel, pending) = (variant.kernel.get(), Vec::new());
        let mut launch = Self { kernel, global, local, offset, changes, pending, _samplers };
        launch
            .enqueue(bench, memory)
            .map_err(|error| launch.explain(bench, &variant.built, &error))?;
        if bench.target.platform == crate::POCL {
            // It compiles for this group size now, which is not the kernel's time.
            bench.queue.flush().during("clFlush")?;
            let status = || launch.pending[0].0.command_execution_status().map_or(0, |it| it.0);
            while status() > names::CL_RUNNING {
                std::thread::sleep(Duration::from_micros(200));
            }
        }
        Ok(launch)
    }

    /// Gives the times of `repeats` launches, of which the first has begun.
    pub fn finish(
        mut self,
        bench: &Bench,
        capsule: &Capsule,
        memory: &mut Memory,
        repeats: usize,
    ) -> Result<Vec<u64>, Failure> {
        let mut times = Vec::new();
        while !self.pending.is_empty() || times.len() < repeats {
            while self.pending.len() < BATCH && times.len() + self.pending.len() < repeats {
                memory.restore(bench, capsule).map_err(|it| {
                    bench.queue.finish().during("clFinish").map_or_else(fault, |()| it)
                })?;
                self.enqueue(bench, memory).map_err(fault)?;
            }
            times.extend(self.wait(bench)?);
        }
        Ok(times)
    }

    /// Counts in further launches. The first, which has begun, only warms the driver up.
    pub fn count(
        mut self,
        bench: &Bench,
        capsule: &Capsule,
        memory: &mut Memory,
        mut passes: Passes,
    ) -> Result<Counts, Failure> {
        self.wait(bench)?;
        while !passes.is_done() {
            memory.restore(bench, capsule)?;
            // The driver's threads do the restoring too, which must not be counted.
            bench.queue.finish().during("clFinish")?;
            passes.count(|| {
                self.enqueue(bench, memory).map_err(fault)?;
                self.wait(bench).map(|times| times[0])
            })?;
        }
        Ok(passes.finish())
    }

    /// Gives the times of the launches that are under way.
    pub fn wait(&mut self, bench: &Bench) -> Result<Vec<u64>, Failure> {
        bench.queue.finish().during("clFinish").map_err(fault)?;
        let time = |(event, by_host): (Event, Option<Duration>)| {
            event.wait().during("clWaitForEvents").map_err(fault)?;
            let call = "clGetEventProfilingInfo";
            let start = event.profiling_command_start().during(call)?;
            let by_device = event.profiling_command_end().during(call)?.saturating_sub(start);
            Ok(by_host.map_or(by_device, |it| it.as_nanos() as u64))
        };
        self.pending.drain(..).map(time).collect()
    }

    fn enqueue(&mut self, bench: &Bench, memory: &mut Memory) -> Result<(), Error> {
        let finish = || bench.queue.finish().during("clFinish");
        let started = bench.target.is_timed_by_host.then(|| finish().map(|()| Instant::now()));
        let started = started.transpose()?;
        // ndscope runs on 64-bit systems only, where `size_t` is `u64`.
        let pointer = |sizes: Option<&Vec<u64>>| sizes.map_or(null(), |it| it.as_ptr().cast());
        let mut event = null_mut();
        cl!(clEnqueueNDRangeKernel(
            bench.queue.get(),
            self.kernel,
            self.global.len() as u32,
            pointer(self.offset.as_ref()),
            pointer(Some(&self.global)),
            pointer(self.local.as_ref()),
            0,
            null(),
            &mut event,
        ))?;
        self.changes.iter().for_each(|&block| memory.residents[block].is_dirty = true);
        let by_host = started.map(|it| finish().map(|()| it.elapsed())).transpose()?;
        self.pending.push((Event::new(event), by_host));
        Ok(())
    }

    fn explain(&self, bench: &Bench, built: &Built, error: &Error) -> Failure {
        let &Error::Call { name, .. } = error else { return Failure::Unusable(error.to_string()) };
        let cause = self.local.as_deref().map(three).and_then(|local| {
            let (global, most) = (three(&self.global), bench.target.max_group_extents);
            let why = if let Some(required) = built.required_group.filter(|it| *it != local) {
                format!("the kernel requires {}", text::extents(required))
            } else if sizes::product(local) > built.max_group_size {
                format!("this kernel's groups may have {} work-items", built.max_group_size)
            } else if (0..3).any(|axis| local[axis] > most[axis]) {
                format!("the device allows {}×{}×{}", most[0], most[1], most[2])
            } else if (0..3).any(|axis| !global[axis].is_multiple_of(local[axis])) {
                format!("it does not divide the global size, {}", text::extents(global))
            } else {
                return None;
            };
            Some(format!("the group size is {}, but {why} ({name})", text::extents(local)))
        });
        Failure::Refused {
            error: Some(name.into()),
            why: cause.unwrap_or_else(|| error.to_string()),
        }
    }
}

/// Drivers for CPUs abort on too much local memory, where others refuse the launch.
fn check_local_memory(
    target: &Target,
    variant: &Variant,
    overrides: &Overrides,
) -> Result<(), Failure> {
    let arguments = &variant.plan.arguments;
    for (&at, &bytes) in &overrides.local_bytes {
        if bytes == 0 || !matches!(arguments.get(at), Some(Passed::Local(_))) {
            return Err(refused(format!("argument {at} cannot be {bytes} bytes of local memory")));
        }
    }
    let sizes = arguments.iter().enumerate().filter_map(|(at, passed)| match passed {
        Passed::Local(bytes) => Some(*overrides.local_bytes.get(&at).unwrap_or(bytes)),
        _ => None,
    });
    // A GPU's figure for the kernel includes what its driver sets aside.
    let own = if target.device.kind == "GPU" { 0 } else { variant.built.local_memory_bytes };
    let (needed, has) = (sizes.fold(own, u64::saturating_add), target.device.local_memory_bytes);
    if needed > has {
        let [needed, has] = [needed, has].map(text::count);
        return Err(refused(format!(
            "it needs {needed} bytes of local memory, and the device has {has}"
        )));
    }
    Ok(())
}

fn set_arguments(
    bench: &Bench,
    memory: &Memory,
    variant: &Variant,
    overrides: &Overrides,
) -> Result<Vec<Sampler>, Failure> {
    let (kernel, mut samplers) = (variant.kernel.get(), Vec::new());
    for (at, passed) in variant.plan.arguments.iter().enumerate() {
        let set = |size: usize, value: *const u8| {
            cl!(clSetKernelArg(kernel, at as u32, size, value.cast()))
        };
        let object =
            |object: *mut std::ffi::c_void| set(size_of_val(&object), (&raw const object).cast());
        let outcome = match passed {
            Passed::Bytes(bytes) => set(bytes.len(), bytes.as_ptr()),
            Passed::Null => object(null_mut()),
            Passed::Local(bytes) => {
                set(*overrides.local_bytes.get(&at).unwrap_or(bytes) as usize, null())
            }
            Passed::Sampler(it) => {
                let (addressing, filter) = (it.addressing as u32, it.filter as u32);
                cl_new!(clCreateSampler(
                    bench.context.get(),
                    it.normalized.into(),
                    addressing,
                    filter
                ))
                .inspect(|&sampler| samplers.push(Sampler(sampler)))
                .and_then(object)
            }
            Passed::Memory(view) => match memory.handle(view) {
                Handle::Mem(mem) => object(mem),
                Handle::Svm(pointer) => cl!(clSetKernelArgSVMPointer(kernel, at as u32, pointer)),
            },
        };
        outcome.map_err(|error| {
            Failure::Mismatch(format!(
                "the driver does not take the capsule's `arguments[{at}]`: {error}"
            ))
        })?;
    }
    Ok(samplers)
}
