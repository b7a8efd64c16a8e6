//! A measurement of CUPTI's, as the model has it.

use crate::replay::Asked;
use ndscope_format::cuda::counters::{Measurement, Samples, Value};
use ndscope_model::counters::{Counted, Counter, Stall, StalledLine, Stalls};
use ndscope_model::text::grouped;
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;

const NO_NUMBER: &str = "CUPTI gave no number, as for a share of nothing";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Gathered {
    /// With one counter for each metric that was asked for, in that order, and no name or time.
    pub counted: Counted,
    /// Those of the metrics that the device does not have.
    pub unknown: Vec<String>,
    /// Those that it has, if the user chose an unknown one.
    pub names: Vec<String>,
}

impl Gathered {
    pub fn new(measurement: Measurement, asked: &Asked) -> Self {
        let Measurement { device, grid, block, passes, values, names, samples, troubles, notes } =
            measurement;
        let cause = troubles.first().filter(|_| passes == 0).and_then(|it| it.lines().next());
        let mut unknown = Vec::new();
        let counter = |(at, wanted): (usize, &String)| {
            let (name, unit, value, why) = match values.get(at) {
                Some(Value { name: Some(name), unit, value }) => {
                    (name, unit.clone(), *value, cause.unwrap_or(NO_NUMBER).to_owned())
                }
                Some(_) => {
                    unknown.push(wanted.clone());
                    (wanted, String::new(), None, format!("{device} has no metric `{wanted}`"))
                }
                None => (wanted, String::new(), None, cause.unwrap_or(NO_NUMBER).to_owned()),
            };
            Counter {
                name: name.clone(),
                unit,
                value,
                missing: value.is_none().then_some(why),
                asked_as: None,
            }
        };
        let counters = asked.metrics.iter().enumerate().map(counter).collect();
        let [groups, group] =
            [grid, block].map(|it| Some(it.map(u64::from)).filter(|it| it[0] != 0));
        let stalls = samples.as_deref().map(stalls);
        let counted = Counted {
            device,
            groups,
            group,
            passes,
            counters,
            stalls,
            troubles,
            notes,
            ..Counted::default()
        };
        Self { counted, unknown, names }
    }

    /// For a launch of which nothing could be measured.
    pub fn nothing(device: &str, why: String, asked: &Asked) -> Self {
        Self::new(blank(device.to_owned(), vec![why]), asked)
    }
}

pub(super) fn blank(device: String, troubles: Vec<String>) -> Measurement {
    let (grid, block, passes, values, names, samples, notes) = Default::default();
    Measurement { device, grid, block, passes, values, names, samples, troubles, notes }
}

fn reasons<'a>(samples: impl IntoIterator<Item = &'a Samples>) -> Vec<Stall> {
    let stall = |(reason, counts): (&String, Vec<u64>)| Stall {
        reason: reason.clone(),
        samples: counts.iter().sum(),
    };
    let groups = grouped(samples.into_iter().map(|it| (&it.reason, it.count)));
    let mut reasons = Vec::from_iter(groups.into_iter().map(stall));
    reasons.sort_by_key(|it| Reverse(it.samples));
    reasons
}

fn stalls(samples: &[Samples]) -> Stalls {
    let (placed, others): (Vec<_>, Vec<_>) = samples.iter().partition(|it| !it.file.is_empty());
    let line = |((file, line), samples): ((&String, u32), Vec<&Samples>)| StalledLine {
        file: file.clone(),
        line: line.into(),
        samples: samples.iter().map(|it| it.count).sum(),
        reasons: reasons(samples),
    };
    Stalls {
        reasons: reasons(samples),
        lines: grouped(placed.into_iter().map(|it| ((&it.file, it.line), it)))
            .into_iter()
            .map(line)
            .collect(),
        samples_without_line: others.iter().map(|it| it.count).sum(),
        files: Vec::new(),
    }
}
