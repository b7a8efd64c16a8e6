//! The lanes in the order in which they show, with headings for processes and devices.

use super::activity::Grid;
use super::catalog::{Catalog, Lane, LaneKind, ProcessEntry};
use super::counters::{Counters, Gauge};
use super::job_layout;
use crate::html::job::Mark;
use ndscope_analysis::job::Job;
use ndscope_model::sampling::SampledGpu;
use ndscope_model::text::{file_name, printable};
use ndscope_model::{Counter, Process};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeSet;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum RowKind {
    Host,
    #[default]
    Process,
    Device,
    Queue,
    Untimed,
    Builds,
    Ranges,
    Calls,
    Counter,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Row {
    pub kind: RowKind,
    pub label: String,
    /// Follows the label, in a quieter colour.
    pub note: String,
    /// The row that it belongs to: a process, a device, or a thread's calls. A process and a host
    /// have their own.
    pub parent: usize,
    /// Of a process.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lifetime: Option<[u64; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gauge: Option<Gauge>,
    pub in_order: bool,
    pub is_cuda: bool,
    /// A device that may have worked at any moment, because commands were left out or lost.
    pub lacks_times: bool,
    /// A counter of a thread that made no call, a reason to throttle, or one of many ranks.
    pub is_compact: bool,
    /// The heading of a sampled GPU, or one of its tracks.
    pub is_gpu: bool,
    /// Where a GPU's track comes from.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub source: String,
    /// The heading that a process of a job stands under.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<usize>,
    /// The first and the last rank that it stands for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub numbers: Option<[u32; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mark: Option<Mark>,
    /// Its row of the grid.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub activity: Option<usize>,
    /// A rank of which the page has only the activity.
    pub lacks_lanes: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub facts: Vec<(&'static str, String)>,
    /// Its number in the catalog. Headings have none.
    #[serde(skip)]
    pub lane: Option<u32>,
}

/// A process or a GPU, and its lanes with their numbers.
pub type Listed<'a> = (&'a ProcessEntry, Vec<(u32, Lane)>);

/// `with_lanes` is `None` if all ranks have theirs.
pub fn rows(
    catalog: &Catalog,
    counters: &Counters,
    job: Option<&Job>,
    with_lanes: Option<&BTreeSet<u32>>,
) -> (Vec<Row>, Grid) {
    let mut lanes = vec![Vec::new(); catalog.processes.len()];
    for (number, lane) in (0..).zip(&catalog.lanes) {
        let steps = counters.steps(number);
        let is_shown = match lane.kind {
            // These are 0 throughout most runs.
            LaneKind::Gpu(metric) if metric.is_throttle() => steps.iter().any(|it| it.value > 0.0),
            LaneKind::Host(Counter::MajorFaults) => steps.iter().any(|it| it.value > 0.0),
            kind => Gauge::of(kind).is_none() || !steps.is_empty(),
        };
        if is_shown {
            lanes[lane.process as usize].push((number, *lane));
        }
    }
    let mut processes: Vec<_> = catalog.processes.iter().zip(lanes).collect();
    let used: FxHashSet<_> = catalog.processes.iter().flat_map(|entry| &entry.used_gpus).collect();
    let is_of_others = |gpu: &SampledGpu| !used.is_empty() && !used.contains(&gpu.number);
    processes.retain(|(entry, lanes)| {
        (!lanes.is_empty() || !entry.activity.is_empty())
            && !entry.gpu.as_ref().is_some_and(is_of_others)
    });
    // GPUs come first, just above the queues of the first process.
    processes.sort_by_key(|(ProcessEntry { process, gpu, .. }, _)| {
        let gpu = gpu.as_ref().map_or(u32::MAX, |gpu| gpu.number);
        (gpu, process.rank, process.start_ns, process.pid)
    });
    if let Some(job) = job {
        return job_layout::rows(processes, counters, job, with_lanes);
    }
    let hosts: FxHashSet<_> = processes.iter().map(|(entry, _)| &entry.process.host).collect();
    let mut rows = Vec::new();
    for (entry, lanes) in processes {
        add_process(&mut rows, entry, lanes, counters, hosts.len() > 1);
    }
    (rows, Grid::new(&[]))
}

pub fn add_process(
    rows: &mut Vec<Row>,
    entry: &ProcessEntry,
    lanes: Vec<(u32, Lane)>,
    counters: &Counters,
    names_host: bool,
) {
    let row = heading(&entry.process, rows.len(), names_host);
    rows.push(match &entry.gpu {
        Some(gpu) => {
            Row { label: printable(&gpu.title()), note: "device-wide".into(), is_gpu: true, ..row }
        }
        None => row,
    });
    add_lanes(rows, entry, lanes, counters);
}

fn heading(process: &Process, place: usize, names_host: bool) -> Row {
    let notes = [
        process.rank.map(|rank| format!("rank {rank}")),
        names_host.then(|| printable(&process.host)),
        (process.pid != 0 || process.logged.is_none()).then(|| format!("pid {}", process.pid)),
        match process.logged {
            Some(starts) => starts.label().map(String::from),
            None => (!process.ending.is_voluntary()).then(|| printable(process.ending.name())),
        },
    ];
    Row {
        label: printable(file_name(&process.program)),
        note: notes.into_iter().flatten().collect::<Vec<_>>().join(" · "),
        parent: place,
        lifetime: Some([process.start_ns, process.end_ns.max(process.start_ns)]),
        ..Row::default()
    }
}

fn add_lanes(
    rows: &mut Vec<Row>,
    entry: &ProcessEntry,
    mut lanes: Vec<(u32, Lane)>,
    counters: &Counters,
) {
    let process = rows.len() - 1;
    let threads = entry.process.threads.iter();
    let names: FxHashMap<_, _> = threads.map(|it| (u64::from(it.id), it.name.as_str())).collect();
    let calling = lanes.iter().filter(|(_, lane)| lane.kind == LaneKind::Calls);
    let callers: FxHashSet<_> = calling.map(|(_, lane)| lane.owner).collect();
    lanes.sort_by_cached_key(|&(number, lane)| {
        let part = match lane.kind {
            LaneKind::Queue | LaneKind::Untimed => 0,
            LaneKind::Memory | LaneKind::Host(_) | LaneKind::Builds => 1,
            LaneKind::Counter(_) if !callers.contains(&lane.owner) => 3,
            _ => 2,
        };
        // Of the threads that made no call, the busiest come first.
        let area = if part == 3 { counters.area(number) as u64 } else { 0 };
        (part, Reverse(area), lane.device, lane.owner.unwrap_or(u64::MAX), lane.kind)
    });

    let has_queue = |device: u64| {
        let is_queue = |lane: &Lane| matches!(lane.kind, LaneKind::Queue | LaneKind::Untimed);
        lanes.iter().any(|(_, lane)| is_queue(lane) && lane.device == device)
    };
    let idle = entry.devices_used_outside.iter().filter(|&&device| !has_queue(device));
    rows.extend(idle.map(|&device| device_heading(entry, device, process)));

    let (mut device, mut caller) = (None, process);
    for (number, lane) in lanes {
        let gauge = Gauge::of(lane.kind);
        let counter = || gauge.map_or("", |gauge| gauge.label).to_owned();
        let row = Row { parent: process, gauge, lane: Some(number), ..Row::default() };
        let (thread, id) = thread_label(lane.owner, &names);
        let row = match lane.kind {
            LaneKind::Queue | LaneKind::Untimed => {
                if device.is_none_or(|(id, _)| id != lane.device) {
                    device = Some((lane.device, rows.len()));
                    rows.push(device_heading(entry, lane.device, process));
                }
                queue_row(entry, lane, Row { parent: device.map_or(process, |it| it.1), ..row })
            }
            LaneKind::Memory | LaneKind::Host(_) => {
                Row { kind: RowKind::Counter, label: counter(), ..row }
            }
            LaneKind::Gpu(metric) => {
                let own = entry.gpu.iter().flat_map(|gpu| gpu.series_with(metric));
                let source = Vec::from_iter(own.map(|it| printable(&it.0.source))).join(", then ");
                let is_compact = metric.is_throttle();
                Row {
                    kind: RowKind::Counter,
                    label: counter(),
                    is_compact,
                    is_gpu: true,
                    source,
                    ..row
                }
            }
            LaneKind::Builds => Row { kind: RowKind::Builds, label: "Builds".into(), ..row },
            LaneKind::Ranges => {
                Row { kind: RowKind::Ranges, label: "Ranges".into(), note: id, ..row }
            }
            LaneKind::Calls => {
                caller = rows.len();
                Row { kind: RowKind::Calls, label: thread, note: id, ..row }
            }
            LaneKind::Counter(_) if callers.contains(&lane.owner) => {
                Row { kind: RowKind::Counter, label: counter(), parent: caller, ..row }
            }
            LaneKind::Counter(_) => {
                let note = format!("{id} {}", counter());
                Row { kind: RowKind::Counter, label: thread, note, is_compact: true, ..row }
            }
        };
        rows.push(row);
    }
}

/// Its name and its id.
fn thread_label(owner: Option<u64>, names: &FxHashMap<u64, &str>) -> (String, String) {
    let Some(id) = owner else { return ("Further threads".into(), "shared".into()) };
    let name = names.get(&id).filter(|name| !name.is_empty()).unwrap_or(&"thread");
    (printable(name), id.to_string())
}

fn device_heading(entry: &ProcessEntry, device: u64, parent: usize) -> Row {
    let label = entry.devices.get(&device).map_or("Unknown device".into(), |it| printable(it));
    let lacks_times = entry.skipping_devices.contains(&device)
        || !entry.process.is_whole()
        || entry.process.profiled.len() > 1;
    Row { kind: RowKind::Device, label, parent, lacks_times, ..Row::default() }
}

fn queue_row(entry: &ProcessEntry, lane: Lane, row: Row) -> Row {
    let queue = lane.owner.and_then(|id| entry.queues.get(&id));
    let label = match (queue, lane.owner) {
        (Some(queue), _) => queue.name(),
        (None, Some(id)) => format!("queue {id}"),
        (None, None) => "Further queues".into(),
    };
    let (kind, note) = match queue {
        _ if lane.kind == LaneKind::Untimed => (RowKind::Untimed, "without times"),
        Some(queue) if !queue.in_order => (RowKind::Queue, "out of order"),
        _ => (RowKind::Queue, ""),
    };
    let in_order = queue.is_some_and(|queue| queue.in_order);
    let is_cuda = queue.is_some_and(|queue| queue.stream.is_some());
    Row { kind, label, note: note.into(), in_order, is_cuda, ..row }
}
