//! Where each wished metric comes from, on one device.

use crate::catalog::{Catalog, Description, Schedule};
use crate::launch::METRICS;
use crate::{Cupti, Launch, Outcome};
use ndscope_format::cuda::counters::{Value, Wishes};

pub struct Plan {
    pub catalog: Catalog,
    /// One for each of the wishes' metrics.
    sources: Vec<Source>,
    /// `None` if the hardware has nothing to count.
    pub schedule: Option<Schedule>,
    /// The device's, if one is unknown and the wishes want them.
    pub names: Vec<String>,
}

enum Source {
    /// With its place in the schedule.
    Hardware(Description, usize),
    /// Into [`METRICS`].
    Launch(usize),
    Unknown,
}

impl Plan {
    pub fn new(cupti: &'static Cupti, device: i32, wishes: &Wishes) -> Outcome<Self> {
        let (catalog, mut counted) = (Catalog::of_launches(cupti, device)?, Vec::<String>::new());
        let source = |name: &String| {
            if let Some(at) = METRICS.iter().position(|it| it.0 == name) {
                return Source::Launch(at);
            }
            let Some(found) = catalog.describe(name) else { return Source::Unknown };
            // A suffix may be incomplete, as in `sm__throughput.avg`. Only a schedule tells.
            if wishes.wants_names && catalog.schedule(&[&found.name]).is_err() {
                return Source::Unknown;
            }
            let at = counted.iter().position(|it| *it == found.name).unwrap_or_else(|| {
                counted.push(found.name.clone());
                counted.len() - 1
            });
            Source::Hardware(found, at)
        };
        let sources = Vec::from_iter(wishes.metrics.iter().map(source));
        let counted = Vec::from_iter(counted.iter().map(String::as_str));
        let schedule = (!counted.is_empty()).then(|| catalog.schedule(&counted)).transpose()?;
        let has_unknown = sources.iter().any(|it| matches!(it, Source::Unknown));
        let names = if has_unknown && wishes.wants_names { catalog.names()? } else { Vec::new() };
        Ok(Self { catalog, sources, schedule, names })
    }

    /// `counted` are the values of the schedule, as far as there are any.
    pub fn values(&self, launch: &Launch, counted: &[Option<f64>]) -> Vec<Value> {
        let value = |source: &Source| match *source {
            Source::Hardware(Description { ref name, ref unit, .. }, at) => {
                let value = counted.get(at).copied().flatten();
                Value { name: Some(name.clone()), unit: unit.clone(), value }
            }
            Source::Launch(at) => {
                let (name, unit, _, figure) = METRICS[at];
                let value =
                    figure(launch, self.catalog.gpu.device).ok().filter(|it| it.is_finite());
                Value { name: Some(name.into()), unit: unit.into(), value }
            }
            Source::Unknown => Value { name: None, unit: String::new(), value: None },
        };
        self.sources.iter().map(value).collect()
    }
}
