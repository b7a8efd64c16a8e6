//! A device's metrics.

use crate::{Page, Screen};
use ndscope_model::counters::Metric;
use ndscope_model::text::{count, counted, grouped, suggestions};
use serde::Serialize;

/// A longer name does not push the other metrics' descriptions to the right.
const NAME_COLUMNS: usize = 44;

#[derive(Serialize)]
pub struct List {
    device: String,
    metrics: Vec<Metric>,
    #[serde(skip)]
    headline: String,
}

impl List {
    /// Those whose name or description holds `filter`, in either case.
    pub fn new(device: &str, all: Vec<Metric>, filter: &str) -> Self {
        let part = filter.to_lowercase();
        let holds = |text: &str| text.to_lowercase().contains(&part);
        let (metrics, others): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|it| holds(&it.name) || holds(&it.description));
        let total = counted((metrics.len() + others.len()) as u64, "metric");
        let mut headline = format!("{device} has {total}");
        if !filter.is_empty() {
            headline += &format!(", {} with `{filter}`", count(metrics.len() as u64));
        }
        if metrics.is_empty() {
            let near = suggestions(filter, others.iter().map(|it| it.name.as_str())).join(", ");
            headline.extend((!near.is_empty()).then(|| format!("; the nearest are {near}")));
        }
        Self { device: device.into(), metrics, headline }
    }

    pub fn page(&self, screen: Screen) -> String {
        let mut page = Page::new(screen.styled);
        page.paragraph("", &self.headline, screen);
        let names = self.metrics.iter().map(|it| it.name.len());
        let width = names.max().unwrap_or(0).min(NAME_COLUMNS);
        let mut groups = grouped(self.metrics.iter().map(|it| (&it.missing, it)));
        groups.sort_by_key(|(missing, _)| missing.is_some());
        for (missing, metrics) in groups {
            page.gap();
            missing.iter().for_each(|why| page.paragraph("cannot be counted: ", why, screen));
            for Metric { name, unit, description, .. } in metrics {
                let unit = if unit.is_empty() { String::new() } else { format!(" ({unit})") };
                // On one line however long, so that `grep` finds the name with the description.
                page.line(&format!("{name:width$}  {description}{unit}"));
            }
        }
        page.into_text()
    }
}
