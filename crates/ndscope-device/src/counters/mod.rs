//! The hardware counters of NVIDIA's GPUs, as the tool itself reads them.

mod estimator;
mod gathered;
mod sampler;

pub(crate) use estimator::Estimator;
pub use gathered::Gathered;
pub use sampler::{DeviceSample, DeviceSampler};

use crate::cuda;
use ndscope_cupti::{Catalog, Cupti, Description, Outcome, Profiler};
use ndscope_model::counters::Metric;
use std::sync::LazyLock;

/// Loaded on first use. The driver serves only one copy in a process.
pub(crate) fn cupti() -> Outcome<&'static Cupti> {
    static CUPTI: LazyLock<Outcome<Cupti>> = LazyLock::new(|| Cupti::find(&[]));
    CUPTI.as_ref().map_err(String::clone)
}

/// What can be counted for a launch on a device of CUDA.
pub fn metrics(ordinal: usize) -> Outcome<Vec<Metric>> {
    let device = cuda::started_device(ordinal).map_err(|error| error.to_string())?;
    let catalog = Catalog::of_launches(cupti()?, device)?;
    let counted = catalog.names()?.into_iter().filter_map(|name| catalog.describe(&name));
    let metric =
        |Description { name, unit, text }| Metric { name, unit, description: text, missing: None };
    Ok(Profiler::own_metrics().chain(counted).map(metric).collect())
}
