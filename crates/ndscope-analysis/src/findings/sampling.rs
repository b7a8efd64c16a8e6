//! What the samples of `--counters` lack, and why.

use super::{Facts, some_of, stop_words};
use crate::wall::{joined, length};
use ndscope_model::sampling::{SampledGpu, Unsampled};
use ndscope_model::text::{duration, printable};
use std::collections::BTreeMap;

/// For each cause, one line and its remedy.
const MAX_CAUSES: usize = 6;
const MAX_LINES_OF_A_CAUSE: usize = 3;

pub fn damaged(facts: &Facts<'_>) -> Option<String> {
    let of_processes = facts.processes().flat_map(|it| &it.damaged_samples);
    let problems = some_of(facts.info.sampling.damage.iter().chain(of_processes), "\n")?;
    Some(format!(
        "some samples are damaged and left out; calls and commands are not affected\n{problems}"
    ))
}

pub fn stopped(facts: &Facts<'_>) -> Option<String> {
    let reason = facts.info.runs.iter().find_map(|run| run.end.as_ref()?.gpu_samples?.stopped)?;
    let (why, advice) = stop_words(reason)?;
    Some(format!(
        "the sampling of GPUs stopped because {why}\n{advice}; a longer --counters-interval takes less room"
    ))
}

pub fn no_gpu(facts: &Facts<'_>) -> Option<String> {
    let sampling = &facts.info.sampling;
    let ends = facts.info.runs.iter().filter_map(|run| run.end.as_ref()?.gpu_samples);
    let is_unexplained = sampling.gpus.is_empty()
        && sampling.unsampled.is_empty()
        && sampling.damage.is_empty()
        && { ends }.any(|it| it.stopped.is_none());
    is_unexplained.then(|| {
        "--counters found no GPU, and sampled only the program's memory and page faults\n\
         it needs NVIDIA's driver, or one of amdgpu, i915 and xe with its file in /dev/dri"
            .into()
    })
}

pub fn unavailable(facts: &Facts<'_>) -> Option<String> {
    // GPUs of one kind mostly have the same trouble.
    let mut causes = BTreeMap::<(&str, &str), Vec<&String>>::new();
    let of_all = facts.info.sampling.unsampled.iter().map(|it| (it, None));
    let own = facts
        .summary
        .main_gpus()
        .flat_map(|gpu| gpu.unsampled.iter().map(|it| (it, Some(&gpu.title))));
    for (Unsampled { source, why }, gpu) in of_all.chain(own) {
        causes.entry((source, why)).or_default().extend(gpu);
    }
    let lines = |((source, why), gpus): ((&str, &str), Vec<&String>)| {
        let place = some_of(gpus, ", ").map_or(String::new(), |gpus| format!(" on {gpus}"));
        let why: Vec<_> = why.splitn(MAX_LINES_OF_A_CAUSE, '\n').map(printable).collect();
        format!("\n{}{place}: {}", printable(source), why.join("\n"))
    };
    let more = causes.len().saturating_sub(MAX_CAUSES);
    let mut all: String = causes.into_iter().take(MAX_CAUSES).map(lines).collect();
    if more != 0 {
        all += &format!("\nand {more} more, which `summary --json` has under gpus[].unsampled");
    }
    (!all.is_empty())
        .then(|| format!("some counters are missing, or come from a coarser source{all}"))
}

pub fn unmatched(facts: &Facts<'_>) -> Option<String> {
    let names = some_of(&facts.totals.attribution.unmatched, ", ")?;
    (!facts.info.sampling.gpus.is_empty()).then(|| {
        format!(
            "the kernels on {names} have no samples: no sampled GPU has its UUID or PCI address, or is alone in having its name\n\
             the report's timeline has the tracks of those that were sampled"
        )
    })
}

/// A source that took over from another is not late: the other's note tells of that.
pub fn late(facts: &Facts<'_>) -> Option<String> {
    let lateness = |gpu: &SampledGpu| {
        let spans = &facts.totals.attribution.used.get(&gpu.number)?.spans;
        let first_ns = spans.iter().map(|span| span.start).min()?;
        let is_first_with = |index: usize| {
            let metrics = &gpu.series[index].0.metrics;
            gpu.series[..index].iter().all(|it| !it.0.metrics.iter().any(|it| metrics.contains(it)))
        };
        let firsts = gpu.series.iter().enumerate().filter(|(index, _)| is_first_with(*index));
        // A sensor's first sample comes a while after it has started.
        let late = firsts.map(|(_, (series, span))| {
            let late_ns = span.start.saturating_sub(first_ns);
            (if late_ns > series.interval_ns { late_ns } else { 0 }, series.source.clone())
        });
        late.max().filter(|(late_ns, _)| *late_ns != 0)
    };
    let (late_ns, source) = facts.info.sampling.gpus.iter().filter_map(lateness).max()?;
    Some(format!(
        "{} began {} after the first kernel, so the kernels before that lack its samples\nadd --wait-for-counters",
        printable(&source),
        duration(late_ns)
    ))
}

pub fn shared(facts: &Facts<'_>) -> Option<String> {
    let is_shared = |gpu: &&SampledGpu| {
        let used = facts.totals.attribution.used.get(&gpu.number);
        used.is_some_and(|it| length(&joined(it.spans.clone())) < length(&it.spans))
    };
    let gpus =
        some_of(facts.info.sampling.gpus.iter().filter(is_shared).map(SampledGpu::title), ", ")?;
    Some(format!(
        "several processes used {gpus} at once, so a kernel's samples and energy may hold the others' work"
    ))
}
