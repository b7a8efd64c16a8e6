//! What events refer to by number: processes, lanes, names and call sites.

use super::activity::Activity;
use ndscope_model::sampling::{Metric, SampledGpu};
use ndscope_model::{CallKind, Counter, Process};
use rustc_hash::FxHashMap;

/// For each group. Programs put step numbers into names.
pub const MAX_NAMES: usize = 10_000;
pub const MAX_SITES: usize = 10_000;
/// Of one kind in one process, and in all.
pub const MAX_LIKE_LANES: usize = 256;
const MAX_LANES: usize = 8_000;
const MAX_SERIES: usize = 50_000;
const FURTHER_NAMES: &str = "(further names)";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Group {
    Kernel,
    Transfer,
    /// Other commands that keep a device busy, such as fills.
    Work,
    /// Commands that do not, such as markers.
    Command,
    Call(CallKind),
    Range,
    Build,
}

impl Group {
    pub fn name(self) -> &'static str {
        match self {
            Self::Kernel => "kernel",
            Self::Transfer => "transfer",
            Self::Work => "work",
            Self::Command => "command",
            Self::Call(_) => "call",
            Self::Range => "range",
            Self::Build => "build",
        }
    }

    pub fn keeps_device_busy(self) -> bool {
        matches!(self, Self::Kernel | Self::Transfer | Self::Work)
    }
}

pub struct Name {
    pub group: Group,
    pub text: String,
    /// The longest argument text that was made for one of its events.
    pub argument_bytes: usize,
}

/// In the order in which a device's or a thread's lanes show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum LaneKind {
    Queue,
    /// A queue's commands that have no device times.
    Untimed,
    Memory,
    /// A counter of the whole process.
    Host(Counter),
    Builds,
    Ranges,
    Calls,
    Counter(Counter),
    Gpu(Metric),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lane {
    pub process: u32,
    pub kind: LaneKind,
    /// Its queue's, or else 0.
    pub device: u64,
    /// The queue or thread. `None` where those beyond the bound share the lane.
    pub owner: Option<u64>,
}

/// The events of one name in one lane.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Series {
    pub lane: u32,
    pub name: u32,
}

#[derive(Default)]
pub struct ProcessEntry {
    pub process: Process,
    pub activity: Activity,
    pub devices: FxHashMap<u64, String>,
    pub queues: FxHashMap<u64, ndscope_model::Queue>,
    /// The devices on which `--time-every` left commands out.
    pub skipping_devices: Vec<u64>,
    /// Those with commands outside the window, which show even if they idle all through it.
    pub devices_used_outside: Vec<u64>,
    /// The numbers of the sampled GPUs on which it has queues.
    pub used_gpus: Vec<u32>,
    /// The entry is for this GPU's tracks, and for no process.
    pub gpu: Option<SampledGpu>,
}

/// Which bounds the trace went beyond.
#[derive(Clone, Copy, Default)]
pub struct Exceeded {
    pub names: bool,
    pub lanes: bool,
    pub sites: bool,
}

/// What a merge added to the other catalog's numbers.
pub struct Offsets {
    pub lanes: u32,
    pub series: u32,
    pub sites: u32,
}

#[derive(Default)]
pub struct Catalog {
    pub processes: Vec<ProcessEntry>,
    pub lanes: Vec<Lane>,
    pub names: Vec<Name>,
    pub series: Vec<Series>,
    /// Each has a frame a line, innermost first.
    pub sites: Vec<String>,
    pub exceeded: Exceeded,
    lane_numbers: FxHashMap<Lane, u32>,
    like_lanes: FxHashMap<(u32, LaneKind), usize>,
    name_numbers: FxHashMap<Group, FxHashMap<String, u32>>,
    series_numbers: FxHashMap<Series, u32>,
}

impl Catalog {
    /// A lane of the process that is being read.
    pub fn lane(&mut self, kind: LaneKind, device: u64, owner: u64) -> u32 {
        let process = self.processes.len() as u32;
        let mut lane = Lane { process, kind, device, owner: Some(owner) };
        if let Some(&number) = self.lane_numbers.get(&lane) {
            return number;
        }
        let like = self.like_lanes.entry((process, kind)).or_default();
        let is_single = matches!(
            kind,
            LaneKind::Memory | LaneKind::Host(_) | LaneKind::Builds | LaneKind::Gpu(_)
        );
        if is_single || *like < MAX_LIKE_LANES && self.lanes.len() < MAX_LANES {
            *like += 1;
        } else {
            (lane.owner, self.exceeded.lanes) = (None, true);
        }
        *self.lane_numbers.entry(lane).or_insert_with(|| push(&mut self.lanes, lane))
    }

    pub fn series(&mut self, lane: u32, group: Group, text: &str) -> u32 {
        let mut series = Series { lane, name: self.name(group, text) };
        if self.series.len() >= MAX_SERIES && !self.series_numbers.contains_key(&series) {
            (series.name, self.exceeded.names) = (self.name(group, FURTHER_NAMES), true);
        }
        *self.series_numbers.entry(series).or_insert_with(|| push(&mut self.series, series))
    }

    fn name(&mut self, group: Group, mut text: &str) -> u32 {
        let numbers = self.name_numbers.entry(group).or_default();
        if numbers.len() >= MAX_NAMES && !numbers.contains_key(text) {
            (text, self.exceeded.names) = (FURTHER_NAMES, true);
        }
        if let Some(&number) = numbers.get(text) {
            return number;
        }
        let number = push(&mut self.names, Name { group, text: text.into(), argument_bytes: 0 });
        numbers.insert(text.into(), number);
        number
    }

    pub fn note_arguments(&mut self, series: u32, text: &str) {
        let name = &mut self.names[self.series[series as usize].name as usize];
        name.argument_bytes = name.argument_bytes.max(text.len());
    }

    /// Ends the process that is being read.
    pub fn add_process(&mut self, entry: ProcessEntry) {
        self.processes.push(entry);
        self.lane_numbers.clear();
        self.like_lanes.clear();
        self.series_numbers.clear();
    }

    pub fn merge(&mut self, other: Self) -> Offsets {
        let processes = self.processes.len() as u32;
        let [lanes, series, sites] =
            [self.lanes.len(), self.series.len(), self.sites.len()].map(|length| length as u32);
        let names: Vec<_> = other.names.iter().map(|it| self.name(it.group, &it.text)).collect();
        for (&number, theirs) in names.iter().zip(&other.names) {
            let ours = &mut self.names[number as usize].argument_bytes;
            *ours = theirs.argument_bytes.max(*ours);
        }
        let moved_lane = |lane: Lane| Lane { process: lane.process + processes, ..lane };
        let moved = |it: Series| Series { lane: it.lane + lanes, name: names[it.name as usize] };
        self.processes.extend(other.processes);
        self.lanes.extend(other.lanes.into_iter().map(moved_lane));
        self.series.extend(other.series.into_iter().map(moved));
        self.sites.extend(other.sites);
        self.exceeded.names |= other.exceeded.names;
        self.exceeded.lanes |= other.exceeded.lanes;
        self.exceeded.sites |= other.exceeded.sites;
        Offsets { lanes, series, sites }
    }

    pub fn lane_of(&self, series: u32) -> &Lane {
        &self.lanes[self.series[series as usize].lane as usize]
    }

    pub fn name_of(&self, series: u32) -> &Name {
        &self.names[self.series[series as usize].name as usize]
    }
}

fn push<T>(list: &mut Vec<T>, item: T) -> u32 {
    list.push(item);
    list.len() as u32 - 1
}
