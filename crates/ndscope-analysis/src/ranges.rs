//! The time in each range that the program annotated, and the device work launched inside it.

use crate::add;
use crate::summary::RangeRow;
use ndscope_model::{Annotation, Command, Outcome, Range};
use rustc_hash::FxHashMap;

/// Programs put step numbers into names. Further names are counted together.
const MAX_NAMES: usize = 10_000;
const OTHERS: &str = "(further names)";

/// The rows of each name, one for each domain.
#[derive(Default)]
pub struct Ranges(FxHashMap<String, Vec<RangeRow>>);

impl Ranges {
    fn row(&mut self, domain: &str, name: &str) -> &mut RangeRow {
        let is_known = self.0.contains_key(name);
        let (domain, name) =
            if is_known || self.0.len() < MAX_NAMES { (domain, name) } else { ("", OTHERS) };
        if !is_known {
            self.0.entry(name.into()).or_default();
        }
        let rows = self.0.get_mut(name).expect("it was just added");
        let index = rows.iter().position(|row| row.domain == domain).unwrap_or_else(|| {
            rows.push(RangeRow { domain: domain.into(), name: name.into(), ..RangeRow::default() });
            rows.len() - 1
        });
        &mut rows[index]
    }

    pub fn add(&mut self, range: &Range) {
        let row = self.row(&range.annotation.domain, &range.annotation.name);
        row.count += 1;
        row.open += u64::from(range.is_open);
        add(&mut row.total_ns, range.end_ns - range.start_ns);
    }

    pub fn add_command(&mut self, command: &Command) {
        let enclosing =
            || std::iter::successors(command.within.as_deref(), |it| it.outer.as_deref());
        for (depth, Annotation { domain, name, .. }) in enclosing().enumerate() {
            // A range inside one of its own name holds the command once.
            if enclosing().take(depth).any(|inner| inner.name == *name && inner.domain == *domain) {
                continue;
            }
            let row = self.row(domain, name);
            *row.launches.get_or_insert(0) += u64::from(command.launch.is_some());
            if let Outcome::Timed(times) = command.outcome {
                add(row.device_ns.get_or_insert(0), times.duration_ns);
            }
        }
    }

    pub fn merge(&mut self, other: Self) {
        for theirs in other.0.into_values().flatten() {
            let row = self.row(&theirs.domain, &theirs.name);
            row.count += theirs.count;
            row.open += theirs.open;
            *row.launches.get_or_insert(0) += theirs.launches.unwrap_or(0);
            add(&mut row.total_ns, theirs.total_ns);
            add(row.device_ns.get_or_insert(0), theirs.device_ns.unwrap_or(0));
        }
    }

    pub fn rows(&self, work_is_known: bool) -> Vec<RangeRow> {
        let mut rows: Vec<_> = self.0.values().flatten().cloned().collect();
        for figure in rows.iter_mut().flat_map(|row| [&mut row.launches, &mut row.device_ns]) {
            *figure = work_is_known.then(|| figure.unwrap_or(0));
        }
        let order =
            |row: &RangeRow| std::cmp::Reverse(row.total_ns.max(row.device_ns.unwrap_or(0)));
        rows.sort_by(|a, b| (order(a), &a.name, &a.domain).cmp(&(order(b), &b.name, &b.domain)));
        rows
    }
}
