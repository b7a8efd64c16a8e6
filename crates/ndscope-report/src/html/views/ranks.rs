//! How the ranks of a job differ, and where they ran.

use super::{Data, View};
use crate::html::job::{self, Mark};
use crate::html::widgets::Column::{Number, Text};
use crate::html::widgets::{Axis, Cell, Chart, Html, Prose, Table, Unit, clip};
use crate::verdict::estimate;
use askama::Template;
use ndscope_analysis::job::{HostRow, Job, RankRow, Spread};
use ndscope_model::text::{self, count, duration};
use std::cmp::Reverse;

pub const VIEW: View = View { badge, ..View::new("ranks", "Ranks", render) };

const FINDINGS: [&str; 5] =
    ["rank-died", "rank-missing", "straggler", "ranks-share-device", "clocks-not-synchronised"];
const RANKS_BYTES: usize = 500_000;
/// Beyond this many, a dot stands for neighbouring ranks.
const MAX_DOTS: usize = 250;

#[derive(Template)]
#[template(path = "views/ranks.html")]
struct Ranks {
    extent: String,
    findings: Vec<(Prose, Prose)>,
    chart: Option<Chart>,
    kernels: Table,
    no_kernels: String,
    ranks: Table,
    hosts: Table,
}

fn badge(data: &Data<'_>) -> usize {
    data.summary.findings.iter().filter(|it| FINDINGS.contains(&it.id)).count()
}

fn render(data: &Data<'_>) -> Option<Html> {
    let job = data.summary.job.as_ref()?;
    let findings = data.summary.findings.iter().filter(|it| FINDINGS.contains(&it.id));
    Some(Html::of(&Ranks {
        extent: clip(&crate::ranks::extent(job), 300),
        findings: findings.map(|it| data.message(it)).collect(),
        chart: chart(job),
        kernels: kernels(data, job),
        no_kernels: data.none("timed launches"),
        ranks: ranks(data, job),
        hosts: hosts(data, job),
    }))
}

fn rank_cell(rank: u32) -> Cell {
    Cell::number(rank.into(), |it| it.to_string()).link(format!("#timeline?rank={rank}"))
}

fn chart(job: &Job) -> Option<Chart> {
    let spread = job.kernel_time.filter(|_| job.ranks.len() > 1)?;
    let (first, last) = (job.ranks.first()?.rank, job.ranks.last()?.rank);
    let x = Axis::linear("rank", Unit::Count, first.into(), last.into());
    let y = Axis::linear("kernel time", Unit::Nanoseconds, 0.0, spread.max_ns as f64);
    let mut chart = Chart::new("Each rank's time in kernels", x, y);
    let median = |rank: u32| (rank.into(), spread.median_ns as f64);
    chart.line("second dashed", [first, last].map(median));
    chart.legend("second dashed", format!("median, {}", duration(spread.median_ns)));

    let point = |row: &RankRow| (f64::from(row.rank), row.kernel_ns as f64);
    let groups = job.ranks.chunks(job.ranks.len().div_ceil(MAX_DOTS));
    let ends = |group| {
        let rows = <[RankRow]>::iter(group);
        rows.clone().min_by_key(|it| it.kernel_ns).zip(rows.max_by_key(|it| it.kernel_ns))
    };
    let ends: Vec<_> = groups.filter_map(ends).collect();
    let spans = ends.iter().map(|(low, high)| (point(high).0, point(low).1..point(high).1));
    chart.whiskers("first", spans.filter(|span| !span.1.is_empty()));
    chart.dots("first", ends.iter().map(|it| point(it.1)));
    for (mark, style, label) in
        [(Mark::Straggler, "present", "straggler"), (Mark::Died, "lost", "died")]
    {
        let marked = job.ranks.iter().filter(|it| job::mark(job, it) == Some(mark));
        if marked.clone().next().is_some() {
            chart.dots(&format!("large {style}"), marked.take(MAX_DOTS).map(point));
            chart.legend(style, label.into());
        }
    }
    for (_, row) in &ends {
        let tip = format!("{}: {}", job.place(row.rank), duration(row.kernel_ns));
        chart.tip_at(point(row), clip(&tip, 120));
    }
    Some(chart.caption(match job.ranks.len() > MAX_DOTS {
        true => "A dot is the slowest of neighbouring ranks; its line reaches down to the fastest.",
        false => "",
    }))
}

fn kernels(data: &Data<'_>, job: &Job) -> Table {
    let kernels = data.summary.kernels.iter().enumerate();
    let spreads: Vec<_> =
        kernels.filter_map(|(at, it)| Some((at, it.ranks?, it.estimated))).collect();
    let row = |(at, spread, is_estimate): (usize, Spread, bool)| {
        let time = |ns| Cell::number(ns, |ns| format!("{}{}", estimate(is_estimate), duration(ns)));
        let hundredths = spread.max_ns.saturating_mul(100).checked_div(spread.median_ns);
        let ratio = |it| Cell::number(it, |it| format!("{:.2} ×", it as f64 / 100.0));
        [
            data.kernel_cell(at, false),
            Cell::number(spread.count, count),
            time(spread.min_ns),
            time(spread.median_ns),
            time(spread.max_ns),
            hundredths.map(ratio).unwrap_or_default(),
            rank_cell(spread.max_rank).tip(&job.place(spread.max_rank)),
        ]
    };
    let columns = [
        Text("Kernel"),
        Number("Ranks"),
        Number("Minimum"),
        Number("Median"),
        Number("Maximum"),
        Number("Over the median"),
        Number("Slowest rank"),
    ];
    Table::new(columns, spreads.into_iter().map(row)).rest(data.every_row())
}

fn ranks(data: &Data<'_>, job: &Job) -> Table {
    let row = |it: &RankRow| {
        [
            rank_cell(it.rank),
            Cell::text(if job::is_straggler(job, it) { "straggler" } else { "" }).class("lagging"),
            Cell::text(&it.host),
            Cell::number(it.launches, count),
            Cell::number(it.kernel_ns, duration),
            Cell::if_any(it.collective_ns, duration),
            Cell::number(it.start_ns, duration),
            it.last_kernel_ns.map(|ns| Cell::number(ns, duration)).unwrap_or_default(),
            Cell::number(it.end_ns, duration),
            Cell::text(it.ending.words()).class(if it.died { "fault" } else { "" }),
        ]
    };
    let columns = [
        // Only texts can be filtered by.
        Text("Rank"),
        Text("Mark"),
        Text("Host"),
        Number("Launches"),
        Number("Kernel time"),
        Number("Collectives"),
        Number("Start"),
        Number("Last kernel"),
        Number("End"),
        Text("Ending"),
    ];
    let mut rows = Vec::from_iter(&job.ranks);
    rows.sort_by_key(|it| Reverse((job::is_straggler(job, it), it.died)));
    Table::within(RANKS_BYTES, columns, rows.into_iter().map(row)).rest(data.every_row())
}

fn hosts(data: &Data<'_>, job: &Job) -> Table {
    let has_several = job.hosts.len() > 1;
    let row = |host: &HostRow| {
        let rows = host.ranks.iter().filter_map(|&rank| job.rank(rank));
        let bound = match host.uncertainty_ns {
            Some(ns) => Cell::number(ns, |_| job::clock_bound(host)),
            None => Cell::unknown("nothing bounds its clock's error"),
        };
        [
            Cell::text(&host.name),
            Cell::text(text::ranks(host.ranks.iter().copied())),
            Cell::number(rows.map(|it| it.kernel_ns).max().unwrap_or(0), duration),
            if has_several { bound } else { Cell::default() },
            Cell::remark(if has_several { job::clock_alignment(host) } else { "" }),
        ]
    };
    let columns =
        [Text("Host"), Text("Ranks"), Number("Most kernel time"), Number("Clock"), Text("How")];
    Table::new(columns, job.hosts.iter().map(row)).rest(data.every_row())
}
