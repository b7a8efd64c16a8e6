//! What `check` found, for a terminal.

mod sarif;
#[cfg(test)]
mod tests;
mod verdict;

pub use sarif::sarif;

use crate::instrumented::{self, id};
use crate::snippet::Message;
use crate::{Page, Screen};
use annotate_snippets::Level;
use ndscope_analysis::check::{Folded, Report};
use ndscope_model::kernel::{Finding, Related};
use ndscope_model::text::{count, counted, triple};

pub fn page(report: &Report, screen: Screen) -> String {
    let mut page = Page::new(screen.styled);
    for calls in report.printed.chunk_by(|a, b| a.seen_in == b.seen_in) {
        let launch = &calls[0].seen_in;
        page.gap();
        page.heading(&format!("printf in {}, launch {}", launch.kernel, count(launch.launch)));
        instrumented::printed(&mut page, &Vec::from_iter(calls.iter().map(|it| &it.printed)));
    }
    instrumented::unprinted(&mut page, report.unprinted);
    report.findings.iter().for_each(|found| finding(&mut page, found, screen));
    // Those of a kernel that was refused whole are told with the verdict.
    let is_told =
        |kernel: &str| report.kernels.iter().any(|it| it.name == kernel && it.checked == 0);
    for Folded { first, seen_in, .. } in &report.omissions {
        if first.place.is_some() || !is_told(&seen_in.kernel) {
            let note = format!("in {}; this was not checked", seen_in.kernel);
            instrumented::omission(&mut page, first, note, screen);
        }
    }
    verdict::verdict(&mut page, report);
    page.into_text()
}

/// Who did it, to what, where and how often.
fn circumstances(Folded { first, seen_in, launches }: &Folded<Finding>) -> String {
    let facts = [
        Some(format!("work-item {}", triple(first.work_item))),
        first.argument.as_ref().map(|it| format!("`{it}`")),
        first.index.map(|it| format!("index {it}")),
        first.size.map(|it| format!("size {it}")),
    ];
    let repeats = match (first.count.filter(|&it| it > 1), *launches) {
        (None, ..2) => String::new(),
        (None, launches) => format!("; seen in {}", counted(launches, "launch")),
        (Some(times), ..2) => format!("; {} in all", counted(times, "time")),
        (Some(times), launches) => {
            format!("; {} in {}", counted(times, "time"), counted(launches, "launch"))
        }
    };
    let facts = Vec::from_iter(facts.into_iter().flatten()).join(", ");
    format!("{}, launch {}: {facts}{repeats}", seen_in.kernel, count(seen_in.launch))
}

fn related_label(related: &Related) -> String {
    match related.work_item.map(triple).filter(|_| !related.label.contains("work-item")) {
        Some(who) => format!("{}, work-item {who}", related.label),
        None => related.label.clone(),
    }
}

fn finding(page: &mut Page, found: &Folded<Finding>, screen: Screen) {
    let finding = &found.first;
    let related = finding.related.iter().map(|it| (&it.place, related_label(it)));
    let message = Message {
        level: Level::ERROR,
        id: &id(finding.id),
        title: &finding.message,
        places: [(&finding.place, finding.label.clone())].into_iter().chain(related).collect(),
        notes: [circumstances(found)].into_iter().chain(finding.notes.iter().cloned()).collect(),
        help: None,
    };
    page.draw(&message, screen);
}
