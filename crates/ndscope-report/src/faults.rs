//! The parts of the summary about what the program did wrong.

use crate::View;
use crate::page::Column::{Left, Right};
use crate::page::{Page, hide_after};
use ndscope_analysis::Summary;
use ndscope_model::text::{bytes, count, duration};

pub fn failed_calls(page: &mut Page, summary: &Summary, view: &View<'_>) {
    let mut failures: Vec<_> = summary.failed_calls.iter().collect();
    let hidden = hide_after(&mut failures, view.limit(2));
    for (index, failed) in failures.into_iter().enumerate() {
        if index == 0 {
            page.gap();
        }
        let times = if failed.count == 1 {
            String::new()
        } else {
            format!(" {} times", count(failed.count))
        };
        page.heading(&format!("{} failed{times} with {}", failed.call, failed.error));
        if let (Some(argument), Some(reason)) = (failed.argument, &failed.reason) {
            let which = if failed.reasons_differ { " (the first; others differ)" } else { "" };
            page.line(&format!("  {argument}: {reason}{which}"));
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
        let times =
            if build.count == 1 { String::new() } else { format!(" {} times", count(build.count)) };
        let outcome = if build.succeeded { "built" } else { "build failed" };
        let options = if build.options.trim().is_empty() { "no options" } else { &build.options };
        page.gap();
        page.heading(&format!("{outcome}{times} in {}, with {options}", duration(build.total_ns)));
        let mut lines: Vec<_> = build.log.lines().filter(|line| !line.trim().is_empty()).collect();
        // Warnings may stand before the error that matters.
        let first_error =
            lines.iter().position(|line| line.contains("error")).filter(|_| !view.all);
        let hidden =
            lines.drain(..first_error.unwrap_or(0)).count() + hide_after(&mut lines, view.limit(5));
        lines.iter().for_each(|line| page.line(&format!("  {}", line.replace('\t', "    "))));
        page.more(hidden);
        if !build.succeeded && build.log.is_empty() {
            page.line("  the driver gave no log");
        }
    }
}

pub fn leaks(page: &mut Page, summary: &Summary, view: &View<'_>) {
    let mut sites: Vec<_> = summary
        .leaks
        .iter()
        .flat_map(|leak| leak.sites.iter().map(move |site| (leak.kind, site)))
        .collect();
    sites.sort_by_key(|(_, site)| std::cmp::Reverse((site.bytes, site.count)));
    let rows = sites.into_iter().map(|(kind, site)| {
        let size = if site.bytes == 0 { String::new() } else { bytes(site.bytes) };
        [kind.into(), count(site.count), size, site.location.clone()]
    });
    page.table(
        [Left("leaked"), Right("count"), Right("bytes"), Left("created at")],
        rows,
        view.limit(3),
    );
}
