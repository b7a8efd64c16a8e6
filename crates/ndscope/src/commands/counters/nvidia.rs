//! What CUDA's and OpenCL's launches on NVIDIA share: which metrics are asked for, and how the
//! answer becomes a result.

use ndscope_analysis::counters::Measured;
use ndscope_analysis::counters::nvidia::{self, old_names, set};
use ndscope_device::counters::Gathered;
use ndscope_device::replay::Asked;
use ndscope_model::counters::{Counted, Method, Reading};
use ndscope_model::text::suggestions;

/// `--metrics` and `--lines`.
pub struct Wanted {
    /// Each once. Empty for the usual set.
    names: Vec<String>,
    pub asked: Asked,
}

impl Wanted {
    pub fn new(metrics: &[String], lines: bool) -> Self {
        let mut names = Vec::<String>::new();
        for name in metrics.iter().map(|it| it.trim()) {
            names.extend(names.iter().all(|it| it != name).then(|| name.to_owned()));
        }
        let chosen = names.iter().flat_map(|it| old_names::needed(it)).map(str::to_owned);
        let metrics = match names.is_empty() {
            true => set::usual(),
            // The time is not shown among them, but in the heading.
            false => chosen.chain([set::DURATION.into()]).collect(),
        };
        Self { asked: Asked { metrics, is_chosen: !names.is_empty(), lines }, names }
    }

    /// `gathered` answers [`Self::asked`].
    pub fn measured(&self, Gathered { mut counted, unknown, names }: Gathered) -> Measured {
        counted.duration_ns =
            counted.value(set::DURATION).map(|it| it as u64).or(counted.duration_ns);
        if self.names.is_empty() {
            // Other chips have these in place of some of this one's.
            let is_sampled = counted.method == Method::Sampling;
            counted
                .counters
                .retain(|it| !unknown.contains(&it.name) && (!is_sampled || it.value.is_some()));
            return Measured { reading: nvidia::reading(&counted), counted };
        }
        let mut parts = std::mem::take(&mut counted.counters).into_iter();
        for name in &self.names {
            let needed = old_names::needed(name);
            let counter =
                old_names::combine(name, &Vec::from_iter(parts.by_ref().take(needed.len())));
            let lacking = needed.iter().find(|&&it| unknown.iter().any(|unknown| unknown == it));
            let trouble = match (lacking, &counter.missing) {
                (Some(metric), _) => Some(unknown_metric(&counted, metric, &names)),
                (None, Some(why)) if needed.is_empty() => Some(why.clone()),
                (None, Some(why)) if counted.method == Method::Sampling && counted.passes != 0 => {
                    Some(format!("there is no estimate of `{name}`: {why}"))
                }
                _ => None,
            };
            counted.troubles.extend(trouble);
            counted.counters.push(counter);
        }
        Measured { counted, reading: Reading::default() }
    }
}

fn unknown_metric(launch: &Counted, metric: &str, known: &[String]) -> String {
    let (base, suffix) = metric.split_once('.').unwrap_or((metric, ""));
    let advice = match suggestions(
        base,
        known.iter().map(String::as_str).chain(old_names::names().map(|it| -> &str { it })),
    )[..]
    {
        [first, ..] if first == base => {
            format!(
                "`{base}` has no suffix `.{suffix}`; try it bare, or with .sum, .avg.per_second, .ratio or .pct"
            )
        }
        [] => "`ndscope counters --list TEXT` searches its metrics".into(),
        ref near => format!("the nearest are {}", near.join(", ")),
    };
    format!("{} has no metric `{metric}`\n{advice}", launch.device)
}
