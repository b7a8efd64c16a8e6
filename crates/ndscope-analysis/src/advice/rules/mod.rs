//! The rules, one a file. To add one, give it a file and a place in [`RULES`].

mod allocation_in_loop;
mod cpu_device;
mod few_groups;
mod low_occupancy;
mod pageable_copies;
mod register_spills;
mod repeated_build;
mod serial_transfers;
mod small_transfers;
mod starved;
mod tiny_launches;
mod wait_after_launch;
mod wasted_lanes;

use super::Facts;
use super::step::Step;
use super::tally::{Case, Tally};
use ndscope_model::text::counted;
use ndscope_model::{Build, Device, ProgramText};

pub const RULES: [Rule; 13] = [
    starved::RULE,
    wait_after_launch::RULE,
    tiny_launches::RULE,
    small_transfers::RULE,
    serial_transfers::RULE,
    pageable_copies::RULE,
    repeated_build::RULE,
    allocation_in_loop::RULE,
    wasted_lanes::RULE,
    few_groups::RULE,
    low_occupancy::RULE,
    register_spills::RULE,
    cpu_device::RULE,
];

/// From this size on, a transfer's time is that of its bytes rather than its overhead.
const LARGE_TRANSFER_BYTES: u64 = 256 << 10;
/// Below this, a kernel's time is latency, which no other shape of launch shortens.
const LONG_KERNEL_NS: u64 = 50_000;

pub struct Rule {
    pub id: &'static str,
    pub title: &'static str,
    pub basis: Basis,
    /// It stays quiet below this many instances, and below this share of the time from the end of
    /// the warm-up to the last command.
    pub least_count: u64,
    pub least_percent: u64,
    /// Makes the watcher for one process.
    pub watcher: fn() -> Box<dyn Watcher>,
    /// The evidence and the fix; `None` if the whole trace shows that there is nothing to fix.
    pub words: fn(&Found<'_>, &Facts<'_>) -> Option<[String; 2]>,
}

#[derive(PartialEq)]
pub enum Basis {
    Estimate,
    UpperBound,
    /// An estimate from the builds, which are recorded outside a run's window too.
    Builds,
}

pub trait Watcher: Send {
    fn step(&mut self, _step: &Step<'_>, _tally: &mut Tally) {}
    fn device(&mut self, _device: &Device) {}
    fn text(&mut self, _text: &ProgramText<'_>) {}
    fn build(&mut self, _build: &Build, _tally: &mut Tally) {}
    fn finish(&mut self, _tally: &mut Tally) {}
}

/// For a rule that looks at each step by itself.
impl<F: Fn(&Step<'_>, &mut Tally) -> Option<()> + Send> Watcher for F {
    fn step(&mut self, step: &Step<'_>, tally: &mut Tally) {
        self(step, tally);
    }
}

pub struct Found<'a> {
    /// The one that costs the most, and its case.
    pub subject: &'a str,
    pub top: &'a Case,
    pub all: &'a Case,
    pub subjects: usize,
}

impl Found<'_> {
    /// "blur", or "blur and 2 other kernels".
    fn kernels(&self, facts: &Facts<'_>) -> String {
        match self.subjects as u64 - 1 {
            0 => facts.short(self.subject).into(),
            more => format!("{} and {}", facts.short(self.subject), counted(more, "other kernel")),
        }
    }

    /// The costliest kernel with its detail, and how many others are like it.
    fn kernel_with_detail(&self, facts: &Facts<'_>) -> String {
        let others = match self.subjects as u64 - 1 {
            0 => String::new(),
            more => format!("; the like holds for {}", counted(more, "other kernel")),
        };
        format!("{} {}{others}", facts.short(self.subject), self.top.detail.1)
    }
}

/// `ns` times the share that `used` leaves of `available`.
fn unused_share(ns: u64, used: u64, available: u64) -> u64 {
    let unused = u128::from(available.saturating_sub(used));
    (u128::from(ns) * unused).checked_div(available.into()).unwrap_or(0) as u64
}
