//! Finds the ranks that ran kernels on one device at the same time.

use crate::totals::Totals;
use crate::wall::{joined, length};
use ndscope_model::sampling::Address;
use ndscope_model::{Command, Device, Machine, TraceInfo};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

/// A rank with less than one part in this many of its launches on a device only visits it.
const LEAST_PART_OF_LAUNCHES: u64 = 20;

/// One process's kernels on each of its devices.
#[derive(Default)]
pub struct DeviceUses(Vec<Use>);

struct Use {
    device: Device,
    launches: u64,
    /// From its first kernel's start to its last one's end.
    span: Option<Range<u64>>,
}

impl DeviceUses {
    pub fn describe(&mut self, device: &Device) {
        self.0.push(Use { device: device.clone(), launches: 0, span: None });
    }

    #[inline]
    pub fn add(&mut self, launch: &Command) {
        let Some(used) = self.0.iter_mut().find(|it| it.device.id == launch.device) else { return };
        used.launches += 1;
        if let Some(times) = launch.outcome.times() {
            let span = used.span.get_or_insert(times.start_ns..times.end_ns);
            *span = span.start.min(times.start_ns)..span.end.max(times.end_ns);
        }
    }

    pub fn last_ns(&self) -> Option<u64> {
        self.0.iter().filter_map(|it| Some(it.span.as_ref()?.end)).max()
    }

    fn main(&self) -> impl Iterator<Item = (&Device, Range<u64>)> {
        let least = self.0.iter().map(|it| it.launches).sum::<u64>() / LEAST_PART_OF_LAUNCHES;
        let used = self.0.iter().filter(move |it| it.launches > least);
        used.filter_map(|it| Some((&it.device, it.span.clone()?)))
    }
}

#[derive(Debug, Serialize)]
pub struct SharedDevice {
    pub host: String,
    pub name: String,
    pub kind: &'static str,
    pub uuid: Option<String>,
    pub pci: Option<String>,
    pub ranks: Vec<u32>,
    /// The host's GPUs that no rank used.
    pub unused_gpus: u64,
}

/// What tells one host's devices apart. The parts of a partitioned GPU differ only in their UUIDs.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Uuid([u8; 16]),
    Pci([u32; 3]),
    Cpu,
    OnlyGpu,
}

fn key(device: &Device, machine: Option<&&Machine>) -> Option<Key> {
    let Address { uuid, pci } = device.address;
    let is_only = device.kind == "GPU" && machine.is_some_and(|it| it.gpus.len() == 1);
    let known = uuid.map(Key::Uuid).or(pci.map(Key::Pci));
    known.or((device.kind == "CPU").then_some(Key::Cpu)).or(is_only.then_some(Key::OnlyGpu))
}

type Users<'a> = BTreeMap<u32, (&'a Device, Vec<Range<u64>>)>;

/// Those that could have been avoided come first.
pub fn shared(info: &TraceInfo, totals: &Totals) -> Vec<SharedDevice> {
    let machines: HashMap<_, _> =
        info.runs.iter().filter_map(|run| Some((&run.host, run.machine.as_ref()?))).collect();
    let mut hosts = BTreeMap::<&String, BTreeMap<Key, Users<'_>>>::new();
    for (process, activity) in &totals.processes {
        for (rank, (device, span)) in process.rank.iter().cycle().zip(activity.devices.main()) {
            let Some(key) = key(device, machines.get(&process.host)) else { continue };
            let users = hosts.entry(&process.host).or_default().entry(key).or_default();
            users.entry(*rank).or_insert((device, Vec::new())).1.push(span);
        }
    }
    let mut shared = Vec::new();
    for (host, devices) in hosts {
        let machine = machines.get(host);
        let used_gpus = devices.keys().filter(|key| **key != Key::Cpu).count();
        let unused_gpus = machine.map_or(0, |it| alike_gpus(it).saturating_sub(used_gpus)) as u64;
        for (key, users) in devices.iter().filter(|(_, users)| overlap(users)) {
            // Ranks that each take a part of the cores are not in each other's way.
            let threads = crate::sum(users.values().map(|user| user.0.compute_units));
            let cores = machine.map_or(0, |it| it.host_cores.max(it.cores));
            let (device, _) = users.values().next().expect("they overlap");
            shared.extend((*key != Key::Cpu || threads > cores.into()).then(|| SharedDevice {
                host: host.clone(),
                name: device.name.clone(),
                kind: device.kind,
                uuid: device.address.uuid_text(),
                pci: device.address.pci_text(),
                ranks: users.keys().copied().collect(),
                unused_gpus,
            }));
        }
    }
    shared.sort_by_key(|it| (it.unused_gpus == 0, it.ranks[0]));
    shared
}

/// How many it has of its commonest GPU. One that only drives a display is no choice.
fn alike_gpus(machine: &Machine) -> usize {
    let kinds: BTreeSet<_> = machine.gpus.iter().collect();
    let number = |kind| machine.gpus.iter().filter(|it| *it == kind).count();
    kinds.into_iter().map(number).max().unwrap_or(0)
}

fn overlap(users: &Users<'_>) -> bool {
    let spans: Vec<_> = users.values().flat_map(|user| joined(user.1.clone())).collect();
    length(&joined(spans.clone())) < length(&spans)
}
