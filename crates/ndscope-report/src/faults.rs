//! The parts of the summary about what the program did wrong.

use crate::View;
use crate::page::Column::{Left, Right};
use crate::page::{Page, hide_after};
use ndscope_analysis::{BuildRow, FailedCall, LeakSite, Summary};
use ndscope_model::text::{bytes, count, duration};

pub const NO_LOG: &str = "the driver gave no log";

pub fn failed_calls(page: &mut Page, summary: &Summary, view: &View<'_>) {
    let mut failures: Vec<_> = summary.failed_calls.iter().collect();
    let hidden = hide_after(&mut failures, view.limit(2));
    for (index, failed) in failures.into_iter().enumerate() {
        if index == 0 {
            page.gap();
        }
        page.heading(&how_it_failed(failed));
        if let Some(fault) = fault(failed) {
            page.line(&format!("  {fault}"));
        }
        if view.all {
            page.line(&format!("  {}", failed.example));
        }
        page.line(&format!("  at {}", failed.site));
    }
    page.more(hidden);
}

/// The first failed build's log; with `--all`, every build.
pub fn builds(page: &mut Page, summary: &Summary, view: &View<'_>) {
    let shown = summary.builds.iter().filter(|build| view.all || !build.succeeded);
    for build in shown.take(view.limit(1)) {
        page.gap();
        page.heading(&format!("{}, with {}", how_it_built(build), options(build)));
        let (lines, hidden) = log_lines(&build.log, !view.all, view.limit(5));
        lines.iter().for_each(|line| page.line(&format!("  {}", line.replace('\t', "    "))));
        page.more(hidden);
        if !build.succeeded && build.log.is_empty() {
            page.line(&format!("  {NO_LOG}"));
        }
    }
}

pub fn how_it_built(build: &BuildRow) -> String {
    let outcome = if build.succeeded { "built" } else { "build failed" };
    format!("{outcome}{} in {}", times(build.count), duration(build.total_ns))
}

pub fn options(build: &BuildRow) -> &str {
    if build.options.trim().is_empty() { "no options" } else { &build.options }
}

/// Some lines of `log`, and how many others it has. Warnings may stand before the error that matters.
pub fn log_lines(log: &str, from_first_error: bool, limit: usize) -> (Vec<&str>, usize) {
    let mut lines: Vec<_> = log.lines().filter(|line| !line.trim().is_empty()).collect();
    let first = lines.iter().position(|line| line.contains("error")).filter(|_| from_first_error);
    let hidden = lines.drain(..first.unwrap_or(0)).count() + hide_after(&mut lines, limit);
    (lines, hidden)
}

/// The argument at fault and what is wrong with it, where that is known.
pub fn fault(failed: &FailedCall) -> Option<String> {
    let which = if failed.reasons_differ { " (the first; others differ)" } else { "" };
    Some(format!("{}: {}{which}", failed.argument?, failed.reason.as_ref()?))
}

pub fn how_it_failed(failed: &FailedCall) -> String {
    format!("{} failed{} with {}", failed.call, times(failed.count), failed.error)
}

fn times(number: u64) -> String {
    if number == 1 { String::new() } else { format!(" {} times", count(number)) }
}

/// Each place that leaked, and the kind of object; the most bytes first.
pub fn leak_sites(summary: &Summary) -> Vec<(&'static str, &LeakSite)> {
    let mut sites: Vec<_> = summary
        .leaks
        .iter()
        .flat_map(|leak| leak.sites.iter().map(move |site| (leak.kind, site)))
        .collect();
    sites.sort_by_key(|(_, site)| std::cmp::Reverse((site.bytes, site.count)));
    sites
}

pub fn leaks(page: &mut Page, summary: &Summary, view: &View<'_>) {
    let rows = leak_sites(summary).into_iter().map(|(kind, site)| {
        let size = if site.bytes == 0 { String::new() } else { bytes(site.bytes) };
        [kind.into(), count(site.count), size, site.location.clone()]
    });
    page.table(
        [Left("leaked"), Right("count"), Right("bytes"), Left("created at")],
        rows,
        view.limit(3),
    );
}
