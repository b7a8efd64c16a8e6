//! A job's lanes: a heading for each host, and under it its GPUs and its ranks.

use super::activity::Grid;
use super::catalog::ProcessEntry;
use super::counters::Counters;
use super::layout::{Listed, Row, RowKind, add_process};
use crate::html::job::{self, Mark};
use ndscope_analysis::job::{HostRow, Job, RankRow};
use ndscope_model::text::{self, count, duration, file_name, printable};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// With more, their headings are thin.
const MAX_TALL_RANKS: usize = 8;
/// Of stretches of missing ranks.
const MAX_MISSING_ROWS: usize = 1000;

enum Member<'a> {
    Recorded(Listed<'a>),
    /// The page has no event of it.
    Silent(&'a RankRow),
}

impl Member<'_> {
    fn rank(&self) -> Option<u32> {
        match self {
            Self::Recorded((entry, _)) => entry.process.rank,
            Self::Silent(row) => Some(row.rank),
        }
    }
}

/// `with_lanes` is `None` if all ranks have theirs.
pub fn rows(
    processes: Vec<Listed<'_>>,
    counters: &Counters,
    job: &Job,
    with_lanes: Option<&BTreeSet<u32>>,
) -> (Vec<Row>, Grid) {
    let hosts: FxHashMap<_, _> = job.hosts.iter().map(|it| (it.name.as_str(), it)).collect();
    let (mut rows, mut activities) = (Vec::new(), Vec::new());
    let is_compact = job.ranks.len() > MAX_TALL_RANKS;
    for (name, members) in by_host(processes, job) {
        let host = rows.len();
        rows.push(host_heading(name, hosts.get(name).copied(), job, host));
        for member in members {
            let (place, rank) = (rows.len(), member.rank());
            match member {
                Member::Recorded((entry, lanes)) => {
                    add_process(&mut rows, entry, lanes, counters, false);
                    rows[place].activity = (!entry.activity.is_empty()).then_some(activities.len());
                    activities.extend(rows[place].activity.map(|_| &entry.activity));
                    rank.inspect(|_| rows[place].note = process_note(entry));
                }
                Member::Silent(row) => rows.push(silent_heading(row, place)),
            }
            let row = &mut rows[place];
            (row.host, row.is_compact) = (Some(host), is_compact);
            if let Some(rank) = rank.and_then(|number| job.rank(number)) {
                let is_left_out = with_lanes.is_some_and(|ranks| !ranks.contains(&rank.rank));
                row.lacks_lanes = is_left_out && rank.processes != 0;
                name_rank(row, rank, job);
            }
        }
    }
    add_missing(&mut rows, job, is_compact);
    (rows, Grid::new(&activities))
}

/// Hosts come in the order of their lowest ranks.
fn by_host<'a>(processes: Vec<Listed<'a>>, job: &'a Job) -> Vec<(&'a str, Vec<Member<'a>>)> {
    let listed: BTreeSet<_> = processes.iter().filter_map(|it| it.0.process.rank).collect();
    let mut hosts = BTreeMap::<&str, Vec<_>>::new();
    for process in processes {
        hosts.entry(&process.0.process.host).or_default().push(Member::Recorded(process));
    }
    for row in job.ranks.iter().filter(|row| !listed.contains(&row.rank)) {
        hosts.entry(&row.host).or_default().push(Member::Silent(row));
    }
    // It is stable, so the GPUs stay first, and a rank's processes in order.
    hosts.values_mut().for_each(|members| members.sort_by_key(Member::rank));
    let mut hosts = Vec::from_iter(hosts);
    hosts.sort_by_key(|(_, members)| members.iter().find_map(Member::rank).unwrap_or(u32::MAX));
    hosts
}

fn host_heading(name: &str, host: Option<&HostRow>, job: &Job, place: usize) -> Row {
    let label = if name.is_empty() { "Unknown host".into() } else { printable(name) };
    let mut row = Row { kind: RowKind::Host, label, parent: place, ..Row::default() };
    let Some(host) = host else { return row };
    row.mark = host.ranks.iter().filter_map(|&rank| job::mark(job, job.rank(rank)?)).max();
    row.note = text::ranks(host.ranks.iter().copied());
    row.facts.push(("Runs", row.note.clone()));
    if job.hosts.len() > 1 {
        let (bound, how) = (job::clock_bound(host), job::clock_alignment(host));
        row.note += &format!(" · {bound}");
        row.facts.push(("Clock", format!("{bound}: {how}")));
    }
    row
}

fn process_note(ProcessEntry { process, .. }: &ProcessEntry) -> String {
    let ending = (!process.ending.is_voluntary()).then(|| format!("{} · ", process.ending.name()));
    let (ending, program) = (ending.unwrap_or_default(), file_name(&process.program));
    printable(&format!("{ending}{program} · pid {}", process.pid))
}

fn silent_heading(rank: &RankRow, place: usize) -> Row {
    let note =
        if rank.processes == 0 { "not seen to use a device" } else { "no work in this page" };
    let lifetime = Some([rank.start_ns, rank.end_ns.max(rank.start_ns)]);
    Row { note: note.into(), parent: place, lifetime, ..Row::default() }
}

fn name_rank(row: &mut Row, rank: &RankRow, job: &Job) {
    (row.label, row.numbers) = (format!("rank {}", rank.rank), Some([rank.rank; 2]));
    row.mark = job::mark(job, rank);
    if job::is_straggler(job, rank) {
        row.note.insert_str(0, "straggler · ");
    }
    let median = job.kernel_time.map(|it| format!("; the median is {}", duration(it.median_ns)));
    let facts = [
        Some(("Host", printable(&rank.host))),
        Some(("Launches", count(rank.launches))),
        Some(("Kernel time", duration(rank.kernel_ns) + &median.unwrap_or_default())),
        (rank.collective_ns != 0).then(|| ("Collectives", duration(rank.collective_ns))),
        Some(("Ending", printable(&rank.ending.words()))),
    ];
    row.facts = facts.into_iter().flatten().collect();
}

fn add_missing(rows: &mut Vec<Row>, job: &Job, is_compact: bool) {
    if job.missing.is_empty() {
        return;
    }
    let (host, mark) = (rows.len(), Some(Mark::Missing));
    let (label, note) = ("Missing".into(), text::rank_spans(job.missing.iter().cloned()));
    rows.push(Row { kind: RowKind::Host, label, note, parent: host, mark, ..Row::default() });
    for ranks in job.missing.iter().take(MAX_MISSING_ROWS) {
        rows.push(Row {
            label: text::rank_spans([ranks.clone()]),
            note: "missing".into(),
            parent: rows.len(),
            host: Some(host),
            numbers: Some([*ranks.start(), *ranks.end()]),
            facts: vec![("Recorded", "nothing; the Ranks view says more".into())],
            is_compact,
            mark,
            ..Row::default()
        });
    }
}
