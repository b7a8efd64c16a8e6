//! The fold behind the summary. Its memory grows with what is distinct, not with the trace.

use crate::add;
use crate::advice::Advisor;
use crate::busy::Busy;
use crate::commands::{CommandTotals, KernelTotals};
use crate::host_memory::HostMemory;
use crate::job::DeviceUses;
use crate::objects::Objects;
use crate::ranges::Ranges;
use crate::sampling::Attribution;
use crate::sites::Sites;
use crate::summary::{BuildRow, CallRow, FailedCall};
use ndscope_model::imported::{Summed, Total};
use ndscope_model::sampling::{Address, SampledGpu};
use ndscope_model::{
    Build, Call, CallKind, Command, CommandKind, Counter, Device, Failure, Fold, Locate,
    Multiprocessor, Object, ObjectKind, Outcome, Process, ProgramText, Range, Sample, SiteId,
    Times,
};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// Further distinct builds lose their options and logs, and are counted together.
const MAX_DISTINCT_BUILDS: usize = 1000;

#[derive(Default)]
pub struct Totals {
    pub(crate) calls: Vec<CallRow>,
    pub(crate) kernels: FxHashMap<String, KernelTotals>,
    pub(crate) commands: BTreeMap<CommandKind, CommandTotals>,
    pub(crate) busy: Busy,
    pub(crate) devices: BTreeSet<Device>,
    pub(crate) failures: BTreeMap<FailureKey<String>, FailedCall>,
    pub(crate) builds: BTreeMap<BuildKey, BuildRow>,
    /// Count and bytes, by kind and location.
    pub(crate) leaks: BTreeMap<(ObjectKind, String), (u64, u64)>,
    /// Errors with which commands ended, and with which drivers refused their stamps.
    pub(crate) command_errors: BTreeSet<String>,
    pub(crate) stamp_errors: BTreeSet<String>,
    pub(crate) ranges: Ranges,
    pub(crate) sites: Sites,
    pub(crate) advisor: Advisor,
    pub(crate) attribution: Attribution,
    pub(crate) processes: Vec<(Process, Activity)>,
    present: Present,
}

type FailureKey<Site> = (&'static str, String, Option<&'static str>, Site);
/// The error, the options and the log.
type BuildKey = (Option<String>, String, String);

/// How far one process got.
#[derive(Default)]
pub struct Activity {
    pub calls: u64,
    pub last_call: Option<&'static str>,
    pub last_failure: Option<Failure>,
    pub created: BTreeSet<ObjectKind>,
    pub commands: u64,
    pub peak_memory_bytes: u64,
    pub host_memory: Option<HostMemory>,
    /// Empty unless it has a rank.
    pub devices: DeviceUses,
}

/// What is kept for the process being read, until its sites can be named.
#[derive(Default)]
struct Present {
    has_all_sites: bool,
    is_logged: bool,
    rank: Option<u32>,
    /// In a log, which the advisor is spared: from the first kernel to the last command.
    active: Option<std::ops::Range<u64>>,
    activity: Activity,
    objects: Objects,
    /// The first, their count, and whether another had a different reason.
    failures: BTreeMap<FailureKey<SiteId>, (Failure, u64, bool)>,
    new_builds: Vec<(BuildKey, SiteId)>,
    devices: FxHashMap<u64, Device>,
    units: FxHashMap<u64, Multiprocessor>,
}

impl Fold for Totals {
    fn start(&mut self, process: &Process) {
        self.present.has_all_sites = process.has_all_sites;
        self.present.is_logged = process.logged.is_some();
        self.present.rank = process.rank;
        self.busy.start(process);
        self.attribution.start(process);
    }

    fn device(&mut self, device: &Device) {
        self.advisor.device(device);
        self.attribution.device(device);
        if self.present.rank.is_some() {
            self.present.activity.devices.describe(device);
        }
        // Devices of one kind are listed once.
        let kind = Device { id: 0, address: Address::default(), ..device.clone() };
        self.present.devices.insert(device.id, kind);
        self.present.units.extend(device.multiprocessor.map(|unit| (device.id, unit)));
    }

    fn queue(&mut self, queue: &ndscope_model::Queue) {
        self.devices.extend(self.present.devices.remove(&queue.device));
    }

    #[inline(always)]
    fn call(&mut self, call: &Call<'_>) {
        self.count_call(call.index, call.name, call.end_ns - call.start_ns).errors +=
            u64::from(call.failed);
        self.present.activity.calls += 1;
        self.present.activity.last_call = Some(call.name);
        self.advisor.call(call);
        if call.kind == CallKind::Wait && self.present.has_all_sites {
            self.sites.wait(call);
        }
    }

    fn failure(&mut self, failure: &Failure) {
        let key = (failure.call, failure.error.clone(), failure.argument, failure.site);
        let (first, count, reasons_differ) =
            self.present.failures.entry(key).or_insert_with(|| (failure.clone(), 0, false));
        *count += 1;
        *reasons_differ |= first.reason != failure.reason;
        self.present.activity.last_failure = Some(failure.clone());
    }

    fn command(&mut self, command: &Command) {
        self.present.activity.commands += 1;
        match &command.launch {
            Some(launch) => {
                let (name, process) = (&launch.function.name, self.processes.len());
                let unit = self.present.units.get(&command.device).copied();
                let add = |kernel: &mut KernelTotals| {
                    kernel.add(command, launch, unit, process);
                    self.present.rank.inspect(|&rank| kernel.shares.add(rank, command));
                };
                match self.kernels.get_mut(name) {
                    Some(kernel) => add(kernel),
                    None => add(self.kernels.entry(name.clone()).or_default()),
                }
                self.present.activity.devices.add(command);
            }
            None => self.commands.entry(command.kind).or_default().add(command),
        }
        self.ranges.add_command(command);
        if !self.present.is_logged {
            self.advisor.command(command);
        } else if let Some(Times { start_ns, end_ns, .. }) = command.outcome.times() {
            let first_ns = command.launch.as_ref().map_or(u64::MAX, |_| start_ns);
            let active = self.present.active.get_or_insert(first_ns..end_ns);
            *active = active.start.min(first_ns)..active.end.max(end_ns);
        }
        self.attribution.command(command);
        if self.present.has_all_sites {
            self.sites.command(command);
        }
        match &command.outcome {
            Outcome::Timed(times) if command.kind.is_work() => {
                self.busy.cover(0, times.start_ns, times.end_ns)
            }
            Outcome::Timed(times) if command.kind.is_transfer() => {
                self.busy.cover(1, times.start_ns, times.end_ns)
            }
            Outcome::Failed(error) => _ = self.command_errors.insert(error.clone()),
            Outcome::Refused(error) => _ = self.stamp_errors.insert(error.clone()),
            _ => {}
        }
        let ran_unseen = matches!(
            command.outcome,
            Outcome::Unfinished | Outcome::Lost | Outcome::Impossible | Outcome::Refused(_)
        );
        if ran_unseen && (command.kind.is_work() || command.kind.is_transfer()) {
            self.busy.cover(3, command.enqueued_ns, command.settled_ns);
        }
    }

    fn total(&mut self, total: &Total) {
        match &total.of {
            Summed::Commands(command) => {
                add(&mut self.present.activity.commands, total.count);
                match &command.launch {
                    Some(launch) => self
                        .kernels
                        .entry(launch.function.name.clone())
                        .or_default()
                        .add_total(total, launch),
                    None => self.commands.entry(command.kind).or_default().add_total(total),
                }
            }
            &Summed::Calls { index, name, .. } => {
                add(&mut self.present.activity.calls, total.count);
                let row = self.call_row(index);
                row.name = name;
                add(&mut row.count, total.count);
                add(&mut row.total_ns, total.total_ns);
            }
        }
    }

    fn created(&mut self, object: &Object) {
        self.present.activity.created.insert(object.kind);
        self.present.objects.created(object);
        self.advisor.created(object);
    }

    fn released(&mut self, id: u64, at_ns: u64) {
        self.present.objects.released(id);
        self.advisor.released(id, at_ns);
    }

    fn text(&mut self, text: &ProgramText<'_>) {
        self.advisor.text(text);
    }

    fn range(&mut self, range: &Range) {
        self.ranges.add(range);
    }

    fn sample(&mut self, sample: &Sample) {
        if sample.counter != Counter::Cpu {
            self.present.activity.host_memory.get_or_insert_default().add(sample);
        }
    }

    fn gpu(&mut self, gpu: &SampledGpu) {
        self.attribution.gpu(gpu);
    }

    fn build(&mut self, build: &Build) {
        self.advisor.build(build);
        self.busy.cover(2, build.start_ns, build.end_ns);
        let mut key = (build.error.clone(), build.options.clone(), build.log.clone());
        if self.builds.len() >= MAX_DISTINCT_BUILDS && !self.builds.contains_key(&key) {
            key = (build.error.clone(), "(various)".into(), String::new());
        }
        let row = self.builds.entry(key).or_insert_with_key(|key| {
            self.present.new_builds.push((key.clone(), build.site));
            let (error, options, log) = key.clone();
            BuildRow {
                succeeded: error.is_none(),
                error,
                options,
                log,
                site: None,
                count: 0,
                total_ns: 0,
            }
        });
        row.count += 1;
        add(&mut row.total_ns, build.end_ns.saturating_sub(build.start_ns));
    }

    fn finish(&mut self, process: &Process, sites: &dyn Locate) {
        let Present { mut activity, objects, failures, new_builds, active, .. } =
            std::mem::take(&mut self.present);
        self.advisor.finish(process, sites);
        self.advisor.active.extend(active);
        self.attribution.finish(process, sites);
        self.sites.finish(sites);
        if process.only_annotates && process.is_whole() {
            return self.busy.finish(process, false);
        }
        for (failure, count, reasons_differ) in failures.into_values() {
            let Failure { call, error, argument, reason, described, site, is_query, .. } = failure;
            self.count_failure(FailedCall {
                call,
                error,
                count,
                argument,
                reason,
                reasons_differ,
                site: sites.locate(site),
                example: described,
                is_query,
            });
        }
        for (key, site) in new_builds.into_iter().filter(|(key, _)| key.0.is_some()) {
            self.builds.entry(key).and_modify(|row| row.site = Some(sites.locate(site)));
        }
        if process.ending.is_voluntary() && process.is_whole() {
            for ((kind, site), held) in objects.held() {
                self.count_leak((kind, sites.locate(site)), held);
            }
        }
        for open in &process.open_calls {
            self.count_call(open.index, open.call, open.elapsed_ns);
            if open.kind == CallKind::Build {
                self.busy.cover(2, process.end_ns.saturating_sub(open.elapsed_ns), process.end_ns);
            }
        }
        if let Some(stopped_ns) = process.stopped_ns {
            self.busy.cover(3, stopped_ns, process.end_ns);
        }
        self.busy.finish(process, activity.commands != 0);
        activity.peak_memory_bytes = objects.peak_device_bytes;
        self.processes.push((process.clone(), activity));
    }
}

impl Totals {
    #[inline(always)]
    fn call_row(&mut self, index: usize) -> &mut CallRow {
        if self.calls.len() <= index {
            self.calls.resize(index + 1, CallRow::default());
        }
        &mut self.calls[index]
    }

    #[inline(always)]
    fn count_call(&mut self, index: usize, name: &'static str, ns: u64) -> &mut CallRow {
        let row = self.call_row(index);
        row.name = name;
        row.count += 1;
        add(&mut row.total_ns, ns);
        row
    }

    fn count_failure(&mut self, failed: FailedCall) {
        let key = (failed.call, failed.error.clone(), failed.argument, failed.site.clone());
        let add_to = |same: &mut FailedCall| {
            same.count += failed.count;
            same.reasons_differ |= failed.reasons_differ || same.reason != failed.reason;
        };
        self.failures.entry(key).and_modify(add_to).or_insert(failed);
    }

    fn count_leak(&mut self, key: (ObjectKind, String), (count, bytes): (u64, u64)) {
        let total = self.leaks.entry(key).or_default();
        total.0 += count;
        add(&mut total.1, bytes);
    }

    pub fn merge(mut self, other: Self) -> Self {
        for (index, call) in other.calls.into_iter().enumerate().filter(|(_, call)| call.count != 0)
        {
            let row = self.call_row(index);
            (row.name, row.count, row.errors) =
                (call.name, row.count + call.count, row.errors + call.errors);
            add(&mut row.total_ns, call.total_ns);
        }
        other
            .kernels
            .into_iter()
            .for_each(|(name, kernel)| self.kernels.entry(name).or_default().merge(kernel));
        other
            .commands
            .into_iter()
            .for_each(|(kind, totals)| self.commands.entry(kind).or_default().merge(totals));
        self.busy.merge(other.busy);
        other.failures.into_values().for_each(|failed| self.count_failure(failed));
        other.leaks.into_iter().for_each(|(key, held)| self.count_leak(key, held));
        for (key, build) in other.builds {
            let row = self.builds.entry(key).or_insert(BuildRow {
                count: 0,
                total_ns: 0,
                ..build.clone()
            });
            row.count += build.count;
            add(&mut row.total_ns, build.total_ns);
        }
        self.ranges.merge(other.ranges);
        self.sites.merge(other.sites);
        self.advisor.merge(other.advisor);
        self.attribution.merge(other.attribution);
        self.devices.extend(other.devices);
        self.command_errors.extend(other.command_errors);
        self.stamp_errors.extend(other.stamp_errors);
        self.processes.extend(other.processes);
        self
    }
}
