//! The summary of a trace. Its fields are the keys of `summary --json`.

use crate::job::{self, Job, Spread};
use crate::totals::{Activity, Totals};
use crate::wall::wall;
use crate::{GpuRow, HostMemory, KernelSamples, Needs, Occupancy, cause, findings, names, sum};
use ndscope_model::imported::{Log, Starts};
use ndscope_model::{
    CommandKind, Device, Ending, Machine, Multiprocessor, NoRegisters, OpenCall, Process, Route,
    Spills, TraceInfo, Tracer,
};
use serde::{Serialize, Serializer};
use std::cmp::Reverse;
use std::collections::BTreeMap;

#[derive(Debug, Serialize)]
pub struct Summary {
    pub command: Vec<String>,
    /// `None` where the command's own process is in `processes`, or was not seen to end.
    pub launcher: Option<Launcher>,
    /// Those behind a trace that was imported, and the least that they say of their commands' starts.
    pub logs: Vec<Log>,
    #[serde(skip)]
    pub starts: Option<Starts>,
    #[serde(serialize_with = "known_wall")]
    pub wall: Wall,
    pub machine: Option<Machine>,
    pub devices: Vec<Device>,
    /// Those that `--counters` sampled.
    pub gpus: Vec<GpuRow>,
    pub kernels: Vec<KernelRow>,
    pub transfers: Vec<CommandRow>,
    pub fills: Vec<CommandRow>,
    pub other_commands: Vec<CommandRow>,
    pub ranges: Vec<RangeRow>,
    /// Empty unless the run had `--stacks`.
    pub sites: Vec<SiteRow>,
    pub calls: Vec<CallRow>,
    pub failed_calls: Vec<FailedCall>,
    pub builds: Vec<BuildRow>,
    /// The most that any one process held.
    #[serde(skip)]
    pub peak_memory_bytes: u64,
    /// `None` for logs.
    #[serde(rename = "peak_memory_bytes")]
    pub known_peak_memory_bytes: Option<u64>,
    pub leaks: Vec<Leak>,
    /// False if some process's leaks cannot be known.
    pub leaks_are_complete: bool,
    /// False if some calls may be missing for another reason than a window that was asked for.
    pub calls_are_complete: bool,
    pub dropped_records: u64,
    pub processes: Vec<ProcessRow>,
    /// `None` unless it is of a job with several ranks.
    pub job: Option<Job>,
    pub findings: Vec<Finding>,
}

/// How the process that `run` started ended.
#[derive(Debug, Serialize)]
pub struct Launcher {
    #[serde(serialize_with = "ending_name")]
    pub ending: Ending,
    pub exit_code: Option<i32>,
}

/// The five parts add up to the total. Where they overlap, a moment counts for the first.
#[derive(Debug, Default, Serialize)]
pub struct Wall {
    pub total_ns: u64,
    pub device_ns: u64,
    pub transfer_ns: u64,
    pub build_ns: u64,
    /// Commands without times may have run, or the recording had stopped.
    pub unknown_ns: u64,
    pub host_ns: u64,
    /// Not a sixth part: the time from each device's first kernel to its last command.
    pub active_ns: u64,
    pub estimated: bool,
    /// It covers only what `--delay`, `--duration` and `--profiler-api` leave.
    pub windowed: bool,
    /// In a job, each part is the mean of this many ranks': those that enqueued work.
    pub mean_of_ranks: Option<u64>,
    /// A log has no start times. The parts are then the sums of its durations.
    #[serde(skip)]
    pub is_unknown: bool,
}

/// How many commands were timed, and why each of the others was not.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Timing {
    pub timed: u64,
    /// `None` if none was timed.
    pub total_ns: Option<u64>,
    pub skipped: u64,
    pub unfinished: u64,
    pub impossible: u64,
    pub failed: u64,
    pub without_stamps: u64,
    pub lost: u64,
    /// The commands are from logs.
    #[serde(skip)]
    pub is_logged: bool,
}

#[derive(Debug, Serialize)]
pub struct KernelRow {
    pub name: String,
    /// For tables. No other kernel of the summary has it.
    pub short_name: String,
    /// The mangled name, for a C++ kernel.
    pub symbol: Option<String>,
    pub launches: u64,
    /// The launches that were nodes of a graph.
    pub in_graphs: u64,
    #[serde(flatten)]
    pub timing: Timing,
    /// The total includes an estimate for the skipped launches.
    pub estimated: bool,
    pub median_ns: Option<u64>,
    pub p99_ns: Option<u64>,
    pub min_ns: Option<u64>,
    pub max_ns: Option<u64>,
    /// The most of any launch, for a work-group and for a work-item.
    pub local_memory_bytes: Option<u64>,
    pub private_memory_bytes: Option<u64>,
    pub registers: Option<u32>,
    pub spills: Option<Spills>,
    /// That of the first configuration.
    pub occupancy: Option<Occupancy>,
    pub logged_occupancy: Option<f64>,
    pub why_unknown: WhyUnknown,
    /// Why some of its launches, or all, lack registers.
    #[serde(skip)]
    pub no_registers: Option<NoRegisters>,
    /// The one that took the most time comes first.
    pub configurations: Vec<Configuration>,
    /// `None` unless it ran on a GPU that `--counters` sampled.
    pub sampled: Option<KernelSamples>,
    /// Of each rank's total time. `None` outside a job, and if no launch was timed.
    pub ranks: Option<Spread>,
    /// In the order in which they first came.
    pub counters: Vec<LaunchCounter>,
}

/// A counter that was read for single launches of a kernel.
#[derive(Clone, Debug, Serialize)]
pub struct LaunchCounter {
    pub name: &'static str,
    /// Those that have it.
    pub launches: u64,
    pub total: f64,
    pub min: f64,
    pub max: f64,
}

/// For each of these figures of a kernel that is unknown, the reason.
#[derive(Debug, Serialize)]
pub struct WhyUnknown {
    pub registers: Option<String>,
    pub spills: Option<String>,
    pub occupancy: Option<String>,
}

/// The launches of a kernel that had one size of block and the same resources.
#[derive(Debug, Serialize)]
pub struct Configuration {
    pub launches: u64,
    /// Of those that were timed.
    pub total_ns: u64,
    /// The largest, in blocks. Both are `None` where the driver chose the block.
    pub grid: Option<[u64; 3]>,
    pub block: Option<[u64; 3]>,
    pub registers: Option<u32>,
    pub spills: Option<Spills>,
    pub static_shared_bytes: Option<u64>,
    pub dynamic_shared_bytes: u64,
    pub occupancy: Option<Occupancy>,
    /// From 0 to 1, as a log gives it.
    pub logged_occupancy: Option<f64>,
    /// What the occupancy comes from.
    #[serde(skip)]
    pub setting: Option<(Multiprocessor, Needs)>,
}

/// The ranges and marks of one name.
#[derive(Clone, Debug, Default, Serialize)]
pub struct RangeRow {
    pub domain: String,
    pub name: String,
    pub count: u64,
    /// Those that had not ended when the trace does.
    pub open: u64,
    pub total_ns: u64,
    /// The kernels that a thread launched inside its pushed ranges, and all its commands' time.
    /// `None` where `--no-calls` left out the calls that tell.
    pub launches: Option<u64>,
    pub device_ns: Option<u64>,
}

#[derive(Debug, Serialize)]
pub struct CommandRow {
    pub kind: &'static str,
    pub count: u64,
    pub bytes: u64,
    /// Commands that `bytes` leaves out.
    pub unknown_sizes: u64,
    /// The copies that are known to be from or to host memory that is not pinned.
    pub pageable: u64,
    pub pageable_bytes: u64,
    pub bytes_per_second: Option<u64>,
    /// Its time counts as the device's.
    #[serde(skip)]
    pub is_work: bool,
    #[serde(flatten)]
    pub timing: Timing,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct CallRow {
    pub name: &'static str,
    pub count: u64,
    pub errors: u64,
    pub total_ns: u64,
}

#[derive(Debug, Serialize)]
pub struct FailedCall {
    pub call: &'static str,
    pub error: String,
    pub count: u64,
    pub argument: Option<&'static str>,
    /// Of the first of them.
    pub reason: Option<String>,
    pub reasons_differ: bool,
    pub site: String,
    /// The first of them, with its arguments.
    pub example: String,
    /// Programs often probe with queries that fail, so these come last.
    #[serde(skip)]
    pub is_query: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct BuildRow {
    pub succeeded: bool,
    pub error: Option<String>,
    pub options: String,
    pub log: String,
    /// For builds that failed.
    pub site: Option<String>,
    pub count: u64,
    pub total_ns: u64,
}

#[derive(Debug, Serialize)]
pub struct Leak {
    pub kind: &'static str,
    pub count: u64,
    pub bytes: u64,
    pub sites: Vec<LeakSite>,
}

#[derive(Debug, Serialize)]
pub struct LeakSite {
    pub location: String,
    pub count: u64,
    pub bytes: u64,
}

#[derive(Debug, Serialize)]
pub struct ProcessRow {
    pub host: String,
    pub pid: u32,
    pub rank: Option<u32>,
    pub program: String,
    #[serde(serialize_with = "ending_name")]
    pub ending: Ending,
    pub exit_code: Option<i32>,
    pub route: Option<Route>,
    pub cupti: Option<Tracer>,
    #[serde(skip)]
    pub peak_memory_bytes: u64,
    #[serde(rename = "peak_memory_bytes")]
    pub known_peak_memory_bytes: Option<u64>,
    /// `None` without `--counters`, or if it ended before it was sampled.
    pub host_memory: Option<HostMemory>,
    pub open_calls: Vec<OpenCall>,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub id: &'static str,
    /// The first line stands alone; the others give detail and the next step.
    pub message: String,
    #[serde(skip)]
    pub topic: Topic,
    /// For [`Topic::Advice`]. The message holds the same as text.
    #[serde(flatten)]
    pub advice: Option<Advice>,
}

/// A way to make the program faster.
#[derive(Clone, Debug, Serialize)]
pub struct Advice {
    /// What is wrong, in a few words.
    pub title: String,
    /// An estimate of the wall time that the fix would save.
    pub saving_ns: u64,
    /// The trace shows only that it cannot be more.
    pub saving_is_upper_bound: bool,
    pub evidence: String,
    /// `None` if no stack of these calls was recorded.
    pub site: Option<String>,
    /// It is about the machine, and no place in the program.
    #[serde(skip)]
    pub has_no_site: bool,
    pub fix: String,
    /// The full name of the kernel that it is about, if it is about one.
    pub kernel: Option<String>,
}

/// The work that was enqueued from one place in the program, and the waiting there.
#[derive(Clone, Debug, Default, Serialize)]
pub struct SiteRow {
    pub location: String,
    /// The frames of the stack that took the most time, innermost first.
    pub stack: Vec<String>,
    /// The kernel's name, the kind of command or the call that took the most time.
    pub subject: String,
    pub launches: u64,
    pub commands: u64,
    pub device_ns: u64,
    pub waits: u64,
    pub wait_ns: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Topic {
    /// Why no kernel was recorded.
    Cause,
    /// What the figures leave out.
    Caveat,
    /// A fault of the program, which has a table of its own.
    Program,
    /// What to fix for speed. These come last, the largest saving first.
    Advice,
}

pub(crate) fn ending_name<S: Serializer>(
    ending: &Ending,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(ending.name())
}

fn known_wall<S: Serializer>(wall: &Wall, serializer: S) -> Result<S::Ok, S::Error> {
    (!wall.is_unknown).then_some(wall).serialize(serializer)
}

impl KernelRow {
    pub fn mean_ns(&self) -> Option<u64> {
        self.timing.total_ns?.checked_div(self.timing.timed + self.timing.skipped)
    }
}

impl LaunchCounter {
    pub fn mean(&self) -> f64 {
        self.total / self.launches as f64
    }
}

impl Timing {
    pub(crate) fn add_counts(&mut self, other: &Self) {
        self.timed += other.timed;
        self.skipped += other.skipped;
        self.unfinished += other.unfinished;
        self.impossible += other.impossible;
        self.failed += other.failed;
        self.without_stamps += other.without_stamps;
        self.lost += other.lost;
    }
}

impl Summary {
    pub fn new(info: &TraceInfo, parts: Vec<Totals>) -> Self {
        let mut totals = parts.into_iter().reduce(Totals::merge).unwrap_or_default();
        totals.processes.sort_by_key(|(process, _)| (process.rank, process.start_ns, process.pid));
        let processes = || totals.processes.iter().map(|(process, _)| process);
        let commands = |wanted: fn(CommandKind) -> bool| {
            let kinds = totals.commands.iter().filter(|(kind, _)| wanted(**kind));
            kinds.map(|(&kind, totals)| totals.row(kind)).collect()
        };
        let losses =
            info.losses.iter().copied().chain(processes().filter_map(|process| process.loss));
        let dropped_by_tracers =
            processes().filter_map(|it| Some(it.tracer.as_ref()?.dropped_records));
        let no_calls = info.runs.iter().any(|run| run.limits.no_calls);
        let is_whole = info.damage.is_empty()
            && info.imported.is_none()
            && info.losses.is_empty()
            && processes().all(Process::is_whole)
            && cause::unrecorded(info).next().is_none();
        let command = info
            .runs
            .first()
            .map(|run| &run.command)
            .or(processes().next().map(|process| &process.arguments));

        let peaks = totals.processes.iter().map(|(_, it)| it.peak_memory_bytes);
        let peak_memory_bytes = peaks.max().unwrap_or(0);
        let with_rows = totals.processes.iter().filter(|(_, it)| it.commands != 0 || it.calls != 0);

        let mut summary = Self {
            logs: info.imported.iter().flat_map(|it| &it.logs).cloned().collect(),
            starts: with_rows.filter_map(|(process, _)| process.logged).max(),
            command: command.cloned().unwrap_or_default(),
            launcher: launcher(info, &totals),
            wall: Wall::default(),
            machine: info.runs.first().and_then(|run| run.machine.clone()),
            sites: totals.sites.rows(),
            devices: totals.devices.iter().cloned().collect(),
            gpus: info.sampling.gpus.iter().map(|gpu| totals.attribution.gpu_row(gpu)).collect(),
            kernels: totals.kernels.iter().map(|(name, kernel)| kernel.row(name.clone())).collect(),
            transfers: commands(CommandKind::is_transfer),
            fills: commands(|kind| kind == CommandKind::Fill),
            other_commands: commands(|kind| !kind.is_transfer() && kind != CommandKind::Fill),
            ranges: totals.ranges.rows(!no_calls || processes().all(|it| it.tracer.is_none())),
            calls: totals.calls.iter().filter(|call| call.count != 0).cloned().collect(),
            builds: totals.builds.values().cloned().collect(),
            peak_memory_bytes,
            known_peak_memory_bytes: info.imported.is_none().then_some(peak_memory_bytes),
            leaks: leaks(&totals),
            leaks_are_complete: is_whole
                && processes().all(|process| process.ending.is_voluntary()),
            calls_are_complete: is_whole && !no_calls,
            dropped_records: sum(losses.map(|loss| loss.records).chain(dropped_by_tracers)),
            processes: totals.processes.iter().map(process_row).collect(),
            job: None,
            failed_calls: std::mem::take(&mut totals.failures).into_values().collect(),
            findings: Vec::new(),
        };
        summary.wall =
            match info.imported.is_none() || summary.starts.is_some_and(Starts::are_known) {
                true => wall(info, &mut totals),
                false => summary.sums(),
            };
        let others = [&mut summary.transfers, &mut summary.fills, &mut summary.other_commands];
        let timings = others.into_iter().flatten().map(|row| &mut row.timing);
        for timing in timings.chain(summary.kernels.iter_mut().map(|row| &mut row.timing)) {
            timing.is_logged = info.imported.is_some();
        }
        summary.wall.estimated |= summary.starts == Some(Starts::Host);
        summary
            .kernels
            .sort_by(|a, b| (b.timing.total_ns, &a.name).cmp(&(a.timing.total_ns, &b.name)));
        let full: Vec<_> = summary.kernels.iter().map(|kernel| kernel.name.as_str()).collect();
        for (short, kernel) in names::short_names(&full).into_iter().zip(&mut summary.kernels) {
            kernel.short_name = short;
            let unmeasured_ns = totals.kernels[&kernel.name].unmeasured_ns();
            kernel.sampled =
                totals.attribution.kernel_row(&kernel.name, unmeasured_ns, &info.sampling.gpus);
        }
        summary.job = job::job(info, &totals, &mut summary.kernels, summary.wall.total_ns);
        summary.calls.sort_by_key(|call| Reverse(call.total_ns));
        summary.failed_calls.sort_by_key(|failed| (failed.is_query, Reverse(failed.count)));
        summary.builds.sort_by_key(|build| (build.succeeded, Reverse(build.total_ns)));
        summary.findings.extend(cause::cause(info, &totals, &summary));
        let findings = findings::findings(info, &totals, &summary);
        summary.findings.extend(findings);
        // Hashing leaves the device idle after every launch, which the program is not to blame for.
        // The same goes for old profilers, which ran one command at a time.
        if info.imported.is_none() && !info.runs.iter().any(|run| run.limits.hash_outputs) {
            let advice = totals.advisor.findings(&summary, &mut totals.busy);
            summary.findings.extend(advice);
        }
        summary
    }

    /// The commands' durations added up, as if none had overlapped and the device had never idled.
    pub fn sums(&self) -> Wall {
        let work = self.fills.iter().chain(&self.other_commands).filter(|row| row.is_work);
        let work = self.kernels.iter().map(|it| &it.timing).chain(work.map(|it| &it.timing));
        let device_ns = sum(work.filter_map(|it| it.total_ns));
        let transfer_ns = sum(self.transfers.iter().filter_map(|it| it.timing.total_ns));
        let total_ns = device_ns.saturating_add(transfer_ns);
        Wall { total_ns, device_ns, transfer_ns, is_unknown: true, ..Wall::default() }
    }

    /// The sampled GPUs that the program used, or else all.
    pub fn main_gpus(&self) -> impl Iterator<Item = &GpuRow> {
        let none_is_used = self.gpus.iter().all(|gpu| !gpu.used);
        self.gpus.iter().filter(move |gpu| gpu.used || none_is_used)
    }

    /// By its full name.
    pub fn kernel(&self, name: &str) -> Option<&KernelRow> {
        self.kernels.iter().find(|kernel| kernel.name == name)
    }

    /// Each kernel's short name or each other kind of command's name, and its timing.
    pub fn timings(&self) -> impl Iterator<Item = (&str, &Timing)> {
        let others = [&self.transfers, &self.fills, &self.other_commands].into_iter().flatten();
        let kernels =
            self.kernels.iter().map(|kernel| (kernel.short_name.as_str(), &kernel.timing));
        kernels.chain(others.map(|row| (row.kind, &row.timing)))
    }

    /// Calls that failed, and commands and builds that failed after their call had succeeded.
    pub fn has_errors(&self) -> bool {
        !self.failed_calls.is_empty()
            || self.builds.iter().any(|build| !build.succeeded)
            || self.timings().any(|(_, timing)| timing.failed != 0)
    }
}

fn launcher(info: &TraceInfo, totals: &Totals) -> Option<Launcher> {
    // A job's ranks each have their own ending.
    let run = info.runs.first().filter(|run| run.rank.is_none() || totals.processes.is_empty())?;
    let end = run.end.as_ref()?;
    let is_listed = |process: &Process| process.pid == end.pid && process.ending != Ending::Exec;
    if totals.processes.iter().any(|(process, _)| is_listed(process)) {
        return None;
    }
    let ending = end.ending()?;
    Some(Launcher { exit_code: ending.exit_code(), ending })
}

fn process_row((process, activity): &(Process, Activity)) -> ProcessRow {
    ProcessRow {
        host: process.host.clone(),
        pid: process.pid,
        rank: process.rank,
        program: process.program.clone(),
        ending: process.ending.clone(),
        exit_code: process.ending.exit_code(),
        route: process.route,
        cupti: process.tracer.clone(),
        peak_memory_bytes: activity.peak_memory_bytes,
        known_peak_memory_bytes: process.logged.is_none().then_some(activity.peak_memory_bytes),
        host_memory: activity.host_memory,
        open_calls: process.open_calls.clone(),
    }
}

fn leaks(totals: &Totals) -> Vec<Leak> {
    let mut by_kind = BTreeMap::<_, Vec<LeakSite>>::new();
    for ((kind, location), &(count, bytes)) in &totals.leaks {
        by_kind.entry(*kind).or_default().push(LeakSite {
            location: location.clone(),
            count,
            bytes,
        });
    }
    let leak = |(kind, mut sites): (ndscope_model::ObjectKind, Vec<LeakSite>)| {
        sites.sort_by_key(|site| Reverse((site.bytes, site.count)));
        let (count, bytes) =
            (sum(sites.iter().map(|site| site.count)), sum(sites.iter().map(|site| site.bytes)));
        Leak { kind: kind.name(), count, bytes, sites }
    };
    by_kind.into_iter().map(leak).collect()
}
