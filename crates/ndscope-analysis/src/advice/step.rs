//! A timed command in its setting: what its device and its thread did before it.

use super::host::Lead;
use ndscope_model::sizes::{groups, product};
use ndscope_model::{Command, CommandKind, Device, Launch, Outcome, SiteId};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::Arc;

/// The most that a binding, and a driver on a loaded machine, take to pass on a command. More
/// than this has another cause.
const LONGEST_BINDING_NS: u64 = 100_000;
const LONGEST_DRIVER_NS: u64 = 5_000_000;

pub struct Step<'a> {
    pub command: &'a Command,
    pub device: &'a Device,
    /// Its own, or else the last that is known of its kernel or kind of command.
    pub site: SiteId,
    /// All zeros if the call was not recorded.
    pub lead: Lead,
    pub duration_ns: u64,
    /// The part of that which no earlier command covers, and the part with no other kernel at all.
    pub exposed_ns: u64,
    pub alone_ns: u64,
    /// How long the device had been idle, and the part of that in the program's own code.
    pub idle_ns: u64,
    pub own_idle_ns: u64,
    /// The part of the idle time after its call had begun.
    asked_idle_ns: u64,
    /// The part of its call in which the device was through with earlier work.
    pub unhidden_call_ns: u64,
    /// The device has run a kernel, so the program is past its setup.
    pub follows_kernel: bool,
}

impl Step<'_> {
    /// The same for all launches of a function, and for all other commands of a kind.
    pub fn key(&self) -> u64 {
        key(self.command)
    }

    /// The device's idle time before it that can be the cost of enqueueing it.
    pub fn gap_ns(&self) -> u64 {
        (self.idle_ns - self.asked_idle_ns).min(LONGEST_BINDING_NS)
            + self.in_driver(self.asked_idle_ns)
    }

    /// What a short command costs on the host or on the device, whichever is more.
    pub fn round_trip_ns(&self) -> u64 {
        let on_device = self.asked_idle_ns.saturating_add(self.exposed_ns);
        self.in_driver(on_device.max(self.unhidden_call_ns))
    }

    /// The part of `ns` that the driver can have taken. A wait list may explain far more.
    fn in_driver(&self, ns: u64) -> u64 {
        let is_free = self.command.waits_for.is_empty();
        ns.min(if is_free { LONGEST_DRIVER_NS } else { LONGEST_BINDING_NS })
    }

    /// Its size, if it moves data between the host and the device.
    pub fn host_transfer_bytes(&self) -> Option<u64> {
        let crosses = matches!(self.command.kind, CommandKind::Read | CommandKind::Write);
        self.command.bytes.filter(|_| crosses)
    }

    /// The work-items of a group and the number of groups, unless the driver chose them.
    pub fn groups(&self) -> Option<(u64, u64)> {
        let launch = self.command.launch.as_ref()?;
        let local = launch.local?.map(|size| size.max(1));
        Some((product(local), product(groups(launch.global, local))))
    }
}

fn key(command: &Command) -> u64 {
    // The reader keeps a process's functions, so no address comes twice.
    let address = |launch: &Launch| Arc::as_ptr(&launch.function) as u64;
    command.launch.as_ref().map_or(command.kind as u64, address)
}

#[derive(Default)]
pub struct DeviceState {
    pub device: Device,
    first_kernel_ns: Option<u64>,
    busy_until_ns: Option<u64>,
    /// By [key](Step::key).
    sites: FxHashMap<u64, SiteId>,
    launches: u64,
    /// For each function, the launches before its first, and when that began.
    debuts: Vec<(u64, u64)>,
    /// Some launches were not timed, so a gap between timed commands need not be idle.
    has_unseen_work: bool,
}

impl DeviceState {
    /// From its first kernel to its last command.
    pub fn active(&self) -> Option<Range<u64>> {
        Some(self.first_kernel_ns?..self.busy_until_ns?)
    }

    /// The same without the warm-up, which ends when the last new kernel of the first half of the
    /// launches has started. It is taken to be a quarter at least.
    pub fn steady_ns(&self) -> u64 {
        let Some(active) = self.active() else { return 0 };
        let last_debut = self.debuts.iter().rfind(|debut| debut.0 <= self.launches / 2);
        let steady_ns = active.end.saturating_sub(last_debut.map_or(active.start, |debut| debut.1));
        steady_ns.max((active.end - active.start) / 4)
    }

    /// `next_kernel_ns` is the start of the device's next kernel, if that is near.
    /// Commands come in the order of their starts, unless one was reported very late.
    pub fn step<'a>(
        &'a mut self,
        command: &'a Command,
        lead: Lead,
        next_kernel_ns: Option<u64>,
    ) -> Option<Step<'a>> {
        self.has_unseen_work |= command.outcome == Outcome::Skipped;
        let is_busy = command.kind.is_work() || command.kind.is_transfer();
        let times = command.outcome.times().filter(|_| is_busy)?;
        let busy_until_ns = self.busy_until_ns.unwrap_or(times.start_ns);
        self.busy_until_ns = Some(busy_until_ns.max(times.end_ns));

        let seen = |ns: u64| if self.has_unseen_work { 0 } else { ns };
        let idle_ns = seen(times.start_ns.saturating_sub(busy_until_ns));
        let unasked_ns = command.enqueued_ns.saturating_sub(busy_until_ns);
        let behind_ns = busy_until_ns.saturating_sub(command.enqueued_ns);
        let follows_kernel = self.first_kernel_ns.is_some();
        let site = self.sites.entry(key(command)).or_insert_with(|| {
            self.debuts.extend(command.launch.as_ref().map(|_| (self.launches, times.start_ns)));
            command.site
        });
        if command.site.is_known() {
            *site = command.site;
        }
        if command.launch.is_some() {
            self.first_kernel_ns.get_or_insert(times.start_ns);
            self.launches += 1;
        }
        let uncovered_ns = times.start_ns.max(busy_until_ns);
        Some(Step {
            command,
            device: &self.device,
            lead,
            duration_ns: times.duration_ns,
            site: *site,
            exposed_ns: times.end_ns.saturating_sub(uncovered_ns),
            alone_ns: times
                .end_ns
                .min(next_kernel_ns.unwrap_or(u64::MAX))
                .saturating_sub(uncovered_ns),
            idle_ns,
            own_idle_ns: idle_ns.min(unasked_ns).min(lead.own_ns),
            asked_idle_ns: idle_ns.saturating_sub(unasked_ns),
            unhidden_call_ns: seen(lead.call_ns.saturating_sub(behind_ns)),
            follows_kernel,
        })
    }
}
