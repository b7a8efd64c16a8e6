//! The part of the summary that compares the ranks of a job.

use crate::View;
use crate::page::Column::{Left, Right};
use crate::page::Page;
use crate::summary::or_unknown;
use crate::verdict::estimate;
use ndscope_analysis::Summary;
use ndscope_analysis::job::{HostRow, Job, Lag, RankRow, Spread};
use ndscope_model::Alignment;
use ndscope_model::text::{self, count, counted, duration};

pub fn ranks(page: &mut Page, summary: &Summary, view: &View<'_>) {
    let Some(job) = &summary.job else { return };
    let row = |name: &str, spread: &Spread, is_estimate: bool| {
        let time = |ns| format!("{}{}", estimate(is_estimate), duration(ns));
        let is_partial = spread.count != job.ranks.len() as u64;
        [
            name.into(),
            time(spread.min_ns),
            time(spread.median_ns),
            time(spread.max_ns),
            job.place(spread.max_rank),
            if is_partial {
                format!("on {}", counted(spread.count, "rank"))
            } else {
                String::new()
            },
        ]
    };
    let has_collectives = job.ranks.iter().any(|rank| rank.collective_ns != 0);
    let name = if has_collectives { "all but collectives" } else { "all kernels" };
    let is_estimate = summary.kernels.iter().any(|kernel| kernel.estimated);
    let all = job.kernel_time.filter(|_| summary.kernels.len() > 1);
    let kernels = summary.kernels.iter();
    let kernels =
        kernels.filter_map(|it| Some(row(&it.short_name, it.ranks.as_ref()?, it.estimated)));
    let rows = all.map(|all| row(name, &all, is_estimate)).into_iter().chain(kernels);
    let columns = [
        Left("total of a rank"),
        Right("min"),
        Right("median"),
        Right("max"),
        Left("slowest"),
        Left(""),
    ];
    page.table(columns, rows.filter(|_| job.ranks.len() > 1), view.limit(4));
    page.line(&extent(job));
    if let Some(straggler) = &job.straggler {
        let sign = match straggler.lag {
            Lag::Kernels => "more kernel time than",
            Lag::Collectives => "less time in collectives than",
            Lag::Finish => "later than",
        };
        let (place, lag) = (job.place(straggler.rank), duration(straggler.lag_ns()));
        page.line(&format!("the straggler is {place}: {lag} {sign} the median of the others"));
    }
    if view.all {
        each_rank(page, job);
        each_host(page, job);
    }
}

/// "64 ranks on 8 hosts, whose clocks agree within 1.20 ms".
pub fn extent(job: &Job) -> String {
    let present = job.ranks.len() as u64;
    let ranks = match job.size.map(u64::from).filter(|&size| size > present) {
        Some(size) => format!("{} of {} ranks", count(present), count(size)),
        None => counted(present, "rank"),
    };
    match (&job.hosts[..], job.uncertainty_ns()) {
        ([only], Some(0)) => format!("{ranks} on {}", only.name),
        (hosts, bound) => {
            let agreement = bound.map_or("may be apart by an unknown time".into(), |ns| {
                format!("are aligned to ±{}", duration(ns))
            });
            format!("{ranks} on {}, whose clocks {agreement}", counted(hosts.len() as u64, "host"))
        }
    }
}

fn each_rank(page: &mut Page, job: &Job) {
    let has_collectives = job.ranks.iter().any(|rank| rank.collective_ns != 0);
    let row = |it: &RankRow| {
        [
            it.rank.to_string(),
            it.host.clone(),
            count(it.launches),
            duration(it.kernel_ns),
            if has_collectives { duration(it.collective_ns) } else { String::new() },
            duration(it.start_ns),
            it.last_kernel_ns.map(duration).unwrap_or_default(),
            duration(it.end_ns),
            it.ending.words(),
        ]
    };
    let columns = [
        Right("rank"),
        Left("host"),
        Right("launches"),
        Right("kernels"),
        Right(if has_collectives { "collectives" } else { "" }),
        Right("start"),
        Right("last kernel"),
        Right("end"),
        Left("ending"),
    ];
    page.table(columns, job.ranks.iter().map(row), usize::MAX);
}

fn each_host(page: &mut Page, job: &Job) {
    let row = |host: &HostRow| {
        let how = match host.alignment {
            Alignment::Reference => "it is the reference",
            Alignment::SameMachine => "it runs on the reference's machine",
            Alignment::WallClock => "by the wall clock",
            Alignment::JobStart => "by the job's start",
        };
        let bound = or_unknown(host.uncertainty_ns, |ns| format!("±{}", duration(ns)));
        [host.name.clone(), text::ranks(host.ranks.iter().copied()), bound, how.into()]
    };
    let rows = job.hosts.iter().filter(|_| job.hosts.len() > 1).map(row);
    page.table([Left("host"), Left(""), Right("clock"), Left("aligned")], rows, usize::MAX);
}
