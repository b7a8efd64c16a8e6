//! Means over time, for each metric.

use crate::add;
use ndscope_model::sampling::Metric;
use std::collections::BTreeMap;

#[derive(Clone, Copy, Default)]
pub struct Mean {
    /// The sum of value times nanoseconds.
    area: f64,
    pub ns: u64,
    pub max: f64,
}

impl Mean {
    pub fn add(&mut self, value: f64, ns: u64) {
        self.merge(Self { area: value * ns as f64, ns, max: value });
    }

    pub fn merge(&mut self, other: Self) {
        (self.area, self.max) = (self.area + other.area, self.max.max(other.max));
        add(&mut self.ns, other.ns);
    }

    pub fn value(&self) -> Option<f64> {
        (self.ns != 0).then(|| self.area / self.ns as f64)
    }
}

#[derive(Clone, Default)]
pub struct Means(pub BTreeMap<Metric, Mean>);

impl Means {
    pub fn add(&mut self, values: impl IntoIterator<Item = (Metric, f64)>, ns: u64) {
        for (metric, value) in values {
            self.0.entry(metric).or_default().add(value, ns);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|(&metric, &mean)| self.0.entry(metric).or_default().merge(mean));
    }

    pub fn of(&self, metric: Metric) -> Mean {
        self.0.get(&metric).copied().unwrap_or_default()
    }
}
