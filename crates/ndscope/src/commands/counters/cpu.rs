//! Counts a capsule's launch on a CPU device.

use crate::instrumenting::explain;
use crate::replaying::Flags;
use anyhow::anyhow;
use ndscope_analysis::Median;
use ndscope_capsule::Capsule;
use ndscope_device::perf::{self, Counts, EVENTS, Event, Gap};
use ndscope_device::replay::{Against, Failure, Replayer};
use ndscope_model::counters::{Counted, Counter, Method, Metric};
use ndscope_model::text::{grouped, suggestions};

pub const NO_SAMPLING: &str = "--lines samples the warps of NVIDIA's GPUs, and this device is a CPU\n\
                               `ndscope lines` gives figures for each line on any device";

/// An event, and the old name by which it was asked for.
type Wanted<'a> = (&'static Event, Option<&'a str>);

pub fn metrics() -> Vec<Metric> {
    let metric = |(event, gap): (&Event, Option<Gap>)| Metric {
        name: event.name.into(),
        unit: event.unit.into(),
        description: event.description.into(),
        missing: gap
            .map(|it| format!("{it}{}", if it.is_usual() { "".into() } else { remedy(&it) })),
    };
    perf::obstacles().into_iter().map(metric).collect()
}

fn remedy(gap: &Gap) -> String {
    format!("\n{}", gap.remedy())
}

/// Each once. Without `names`, the default set.
fn wanted(names: &[String]) -> anyhow::Result<Vec<Wanted<'_>>> {
    if names.is_empty() {
        return Ok(EVENTS.iter().filter(|it| it.is_default).map(|it| (it, None)).collect());
    }
    let mut wanted = Vec::<Wanted<'_>>::new();
    for name in names.iter().map(|it| it.trim()) {
        let event = perf::event(name).ok_or_else(|| unknown(name))?;
        if !wanted.iter().any(|(it, _)| it.name == event.name) {
            wanted.push((event, Some(name).filter(|it| !it.eq_ignore_ascii_case(event.name))));
        }
    }
    Ok(wanted)
}

fn unknown(name: &str) -> anyhow::Error {
    let near = suggestions(name, EVENTS.iter().map(|it| it.name)).join(", ");
    let near = if near.is_empty() { near } else { format!("; the nearest are {near}") };
    anyhow!("a CPU has no metric `{name}`{near}\n`ndscope counters --list` shows them all")
}

/// `names` are those of `--metrics`.
pub fn count(
    replayer: &mut Replayer,
    capsule: &Capsule,
    flags: &Flags,
    names: &[String],
) -> anyhow::Result<Counted> {
    let wanted = wanted(names)?;
    let explained = |failure: Failure| anyhow!(explain(&failure.into(), capsule));
    let built = replayer.build(&flags.edits(), flags.build_timeout).map_err(explained)?;
    let events = Vec::from_iter(wanted.iter().map(|(event, _)| *event));
    let Counts { values, times_ns, is_user_only } =
        replayer.count(built.id, &events, flags.patience(capsule)).map_err(explained)?;

    let counter = |((event, asked_as), value): (&Wanted<'_>, &Result<u64, Gap>)| Counter {
        name: event.name.into(),
        value: value.as_ref().ok().map(|&it| it as f64),
        unit: event.unit.into(),
        missing: value.as_ref().err().map(Gap::to_string),
        asked_as: asked_as.map(str::to_owned),
    };
    let mut counted = Counted {
        method: Method::PerfEvents,
        duration_ns: Median::of(&times_ns).map(|it| it.median_ns),
        passes: times_ns.len() as u64,
        counters: wanted.iter().zip(&values).map(counter).collect(),
        ..super::launch_of(replayer, capsule, &built)
    };
    let outcomes = || events.iter().zip(&values);
    let gaps = outcomes().filter_map(|(event, it)| Some((it.as_ref().err()?, event.name)));
    for (gap, missing) in grouped(gaps) {
        let message = format!("cannot count {}: {gap}", missing.join(", "));
        match names.is_empty() && gap.is_usual() {
            true => counted.notes.push(message),
            false => counted.troubles.push(message + &remedy(gap)),
        }
    }
    if is_user_only && outcomes().any(|(event, it)| event.is_hardware() && it.is_ok()) {
        let note = "the hardware counted only in user space, as perf_event_paranoid demands";
        counted.notes.push(note.into());
    }
    if capsule.has_output()
        && replayer.compare(Against::Capsule, flags.tolerance())?.difference().is_some()
    {
        let note = "the launch's output differs from the capsule's; `ndscope replay` shows where";
        counted.notes.push(note.into());
    }
    Ok(counted)
}
