//! Device time and waiting by the place in the program that caused them, under `--stacks`.

use crate::add;
use crate::summary::SiteRow;
use ndscope_model::{Call, Command, Locate, SiteId};
use rustc_hash::FxHashMap;

/// Further places are counted together.
const MAX_PLACES: usize = 10_000;
const OTHERS: &str = "(further places)";

#[derive(Default)]
pub struct Sites {
    /// Of the process being read, with the time of each subject.
    present: FxHashMap<SiteId, (SiteRow, FxHashMap<String, u64>)>,
    /// By location, with the time of the stack and subject that the row shows.
    named: FxHashMap<String, (SiteRow, u64)>,
}

impl Sites {
    fn row(&mut self, site: SiteId, subject: &str, ns: u64) -> &mut SiteRow {
        let (row, subjects) = self.present.entry(site).or_default();
        match subjects.get_mut(subject) {
            Some(total) => add(total, ns),
            None => _ = subjects.insert(subject.into(), ns),
        }
        row
    }

    pub fn wait(&mut self, call: &Call<'_>) {
        let ns = call.end_ns - call.start_ns;
        let row = self.row(call.site, call.name, ns);
        row.waits += 1;
        add(&mut row.wait_ns, ns);
    }

    pub fn command(&mut self, command: &Command) {
        if command.kind.is_work() || command.kind.is_transfer() {
            let ns = command.outcome.times().map_or(0, |times| times.duration_ns);
            let row = self.row(command.site, command.name(), ns);
            row.commands += 1;
            row.launches += u64::from(command.launch.is_some());
            add(&mut row.device_ns, ns);
            if let Some(times) = command.outcome.times().filter(|_| command.is_blocking) {
                row.waits += 1;
                add(&mut row.wait_ns, times.end_ns.saturating_sub(command.enqueued_ns));
            }
        }
    }

    pub fn finish(&mut self, sites: &dyn Locate) {
        for (site, (row, subjects)) in std::mem::take(&mut self.present) {
            let (ns, subject) =
                subjects.into_iter().map(|(it, ns)| (ns, it)).max().unwrap_or_default();
            let (location, stack) = (sites.locate(site), sites.stack(site));
            self.count(SiteRow { location, stack, subject, ..row }, ns);
        }
    }

    fn count(&mut self, mut more: SiteRow, shown_ns: u64) {
        if self.named.len() >= MAX_PLACES && !self.named.contains_key(&more.location) {
            (more.location, more.stack) = (OTHERS.into(), Vec::new());
        }
        let (row, most_ns) = self.named.entry(more.location.clone()).or_default();
        row.launches += more.launches;
        row.commands += more.commands;
        row.waits += more.waits;
        add(&mut row.device_ns, more.device_ns);
        add(&mut row.wait_ns, more.wait_ns);
        if (shown_ns, &more.subject) >= (*most_ns, &row.subject) {
            (row.location, row.stack, row.subject) = (more.location, more.stack, more.subject);
            *most_ns = shown_ns;
        }
    }

    pub fn merge(&mut self, other: Self) {
        other.named.into_values().for_each(|(row, shown_ns)| self.count(row, shown_ns));
    }

    /// The most device time comes first, and then the most waiting.
    pub fn rows(&self) -> Vec<SiteRow> {
        let mut rows: Vec<_> = self.named.values().map(|(row, _)| row.clone()).collect();
        let order = |row: &SiteRow| std::cmp::Reverse((row.device_ns, row.wait_ns));
        rows.sort_by(|a, b| (order(a), &a.location).cmp(&(order(b), &b.location)));
        rows
    }
}
