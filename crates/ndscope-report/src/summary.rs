//! The summary for a terminal: the verdict first, one screen in all, the next command last.

use crate::page::Column::{Left, Right};
use crate::page::{Page, hide_after};
use crate::verdict::{ending, verdict};
use crate::{faults, kernels, ranks, sampling};
use ndscope_analysis::{CommandRow, ProcessRow, RangeRow, SiteRow, Summary, Timing, Topic};
use ndscope_model::Ending;
use ndscope_model::text::{bandwidth, bytes, count, duration, file_name, shell_word};

const MAX_NAME_CHARACTERS: usize = 36;
const MAX_PLACE_CHARACTERS: usize = 56;

pub struct View<'a> {
    /// The trace's path, as the user would type it; `None` if it was not kept.
    pub trace: Option<&'a str>,
    /// Every row and column, however many screens that takes.
    pub all: bool,
    pub styled: bool,
}

impl View<'_> {
    pub(crate) fn limit(&self, rows: usize) -> usize {
        if self.all { usize::MAX } else { rows }
    }

    /// Keeps both ends, since generated names often differ only at the end.
    pub(crate) fn shorten(&self, name: &str, limit: usize) -> String {
        let characters: Vec<char> = name.chars().collect();
        if characters.len() <= self.limit(limit) {
            return name.into();
        }
        let (start, end) =
            (&characters[..limit * 2 / 3], &characters[characters.len() - limit / 3 + 1..]);
        start.iter().chain(&['…']).chain(end).collect()
    }
}

pub fn summary(summary: &Summary, view: &View<'_>) -> String {
    let mut page = Page::new(view.styled);
    verdict(&mut page, summary, view);
    kernels::kernels(&mut page, summary, view);
    kernels::counters(&mut page, summary, view);
    ranks::ranks(&mut page, summary, view);
    sampling::sampling(&mut page, summary, view);
    commands(&mut page, summary, view);
    ranges(&mut page, summary, view);
    let calls = summary.calls.iter().map(|call| {
        let errors = if call.errors == 0 { String::new() } else { count(call.errors) };
        [call.name.into(), count(call.count), duration(call.total_ns), errors]
    });
    let errors = if summary.failed_calls.is_empty() { "" } else { "failed" };
    page.table([Left("call"), Right("count"), Right("total"), Right(errors)], calls, view.limit(3));
    sites(&mut page, summary, view);
    faults::failed_calls(&mut page, summary, view);
    faults::builds(&mut page, summary, view);
    faults::leaks(&mut page, summary, view);
    if summary.logs.is_empty() {
        processes(&mut page, summary, view);
    }
    advice(&mut page, summary, view);

    page.gap();
    for finding in summary.findings.iter().filter(|finding| finding.topic == Topic::Caveat) {
        page.message("note: ", &finding.message);
    }
    if let Some(trace) = view
        .trace
        .filter(|_| !view.all && (!summary.calls.is_empty() || !summary.kernels.is_empty()))
    {
        page.line(&format!("for every row: ndscope summary --all {}", shell_word(trace)));
        let what = if summary.wall.is_unknown { "a page" } else { "the timeline" };
        page.line(&format!("for {what}: ndscope report {}", shell_word(trace)));
    }
    page.into_text().trim_end().to_owned() + "\n"
}

pub(crate) fn or_unknown(value: Option<u64>, show: fn(u64) -> String) -> String {
    value.map_or("?".into(), show)
}

/// Why some commands of a row have no time.
pub(crate) fn untimed(timing: &Timing) -> String {
    let reasons = [
        (timing.unfinished, "unfinished"),
        (timing.failed, "failed"),
        (timing.impossible, "with impossible times"),
        (
            timing.without_stamps,
            if timing.is_logged { "not timed in the log" } else { "not timed by the driver" },
        ),
        (timing.lost, "with lost times"),
    ];
    let present = reasons.into_iter().filter(|reason| reason.0 != 0);
    present.map(|(number, why)| format!("{} {why}", count(number))).collect::<Vec<_>>().join(", ")
}

fn commands(page: &mut Page, summary: &Summary, view: &View<'_>) {
    let row = |row: &CommandRow| {
        let size = match (row.bytes, row.unknown_sizes) {
            (0, 0) => String::new(),
            (0, _) => "?".into(),
            (size, 0) => bytes(size),
            (size, _) => format!("≥ {}", bytes(size)),
        };
        let rate = row.bytes_per_second.map(bandwidth).unwrap_or_default();
        [
            row.kind.into(),
            count(row.count),
            size,
            or_unknown(row.timing.total_ns, duration),
            rate,
            notes([pageable(row), untimed(&row.timing)]),
        ]
    };
    let mut rows: Vec<_> =
        summary.transfers.iter().chain(&summary.fills).chain(&summary.other_commands).collect();
    rows.sort_by_key(|row| (row.bytes == 0, std::cmp::Reverse(row.timing.total_ns)));
    let columns = [
        Left("command"),
        Right("count"),
        Right("bytes"),
        Right("total"),
        Right("bandwidth"),
        Left(""),
    ];
    page.table(columns, rows.into_iter().map(row), view.limit(4));
}

/// The notes of a row that are not empty.
pub(crate) fn notes<const N: usize>(notes: [String; N]) -> String {
    notes.into_iter().filter(|note| !note.is_empty()).collect::<Vec<_>>().join(", ")
}

fn pageable(row: &CommandRow) -> String {
    match row.pageable {
        0 => String::new(),
        all if all == row.count => "pageable".into(),
        some => format!("{} pageable ({})", count(some), bytes(row.pageable_bytes)),
    }
}

fn ranges(page: &mut Page, summary: &Summary, view: &View<'_>) {
    let row = |range: &RangeRow| {
        let separator = if range.domain.is_empty() { "" } else { ": " };
        let name = [&range.domain, separator, &range.name].concat();
        let open =
            if range.open == 0 { String::new() } else { format!("{} open", count(range.open)) };
        let (total, device) = (duration(range.total_ns), or_unknown(range.device_ns, duration));
        [
            view.shorten(&name, MAX_NAME_CHARACTERS),
            count(range.count),
            total,
            or_unknown(range.launches, count),
            device,
            open,
        ]
    };
    let columns = [
        Left("range"),
        Right("count"),
        Right("total"),
        Right("launches"),
        Right("device"),
        Left(""),
    ];
    page.table(columns, summary.ranges.iter().map(row), view.limit(3));
}

fn sites(page: &mut Page, summary: &Summary, view: &View<'_>) {
    let row = |site: &SiteRow| {
        let kernel = summary.kernel(&site.subject);
        let time = |number: u64, ns| if number == 0 { String::new() } else { duration(ns) };
        [
            view.shorten(&site.location, MAX_PLACE_CHARACTERS),
            view.shorten(kernel.map_or(&site.subject, |it| &it.short_name), MAX_NAME_CHARACTERS),
            count(site.commands.max(site.waits)),
            time(site.commands, site.device_ns),
            time(site.waits, site.wait_ns),
        ]
    };
    let columns =
        [Left("called at"), Left("mostly"), Right("count"), Right("device"), Right("waiting")];
    page.table(columns, summary.sites.iter().map(row), view.limit(5));
}

/// The largest saving in full, and the headlines of the next.
fn advice(page: &mut Page, summary: &Summary, view: &View<'_>) {
    let mut advice: Vec<_> =
        summary.findings.iter().filter(|it| it.topic == Topic::Advice).collect();
    let hidden = hide_after(&mut advice, view.limit(2));
    for (index, finding) in advice.into_iter().enumerate() {
        let (headline, detail) = finding.message.split_once('\n').unwrap_or((&finding.message, ""));
        if index == 0 {
            page.gap();
        }
        page.heading(headline);
        if index == 0 || view.all {
            page.message("  ", detail);
        }
    }
    page.more(hidden);
}

fn processes(page: &mut Page, summary: &Summary, view: &View<'_>) {
    let is_notable = |process: &&ProcessRow| {
        // A job's notes name the ranks that died.
        let is_told = summary.job.is_some() && process.rank.is_some();
        view.all || summary.processes.len() > 1 && process.ending != Ending::Exit(0) && !is_told
    };
    let row = |process: &ProcessRow| {
        let rank = process.rank.map(|rank| rank.to_string()).unwrap_or_default();
        [file_name(&process.program).into(), process.pid.to_string(), ending(&process.ending), rank]
    };
    let rank =
        if summary.processes.iter().any(|process| process.rank.is_some()) { "rank" } else { "" };
    let rows = summary.processes.iter().filter(is_notable).map(row);
    page.table([Left("process"), Right("pid"), Left("ending"), Right(rank)], rows, view.limit(2));
}
