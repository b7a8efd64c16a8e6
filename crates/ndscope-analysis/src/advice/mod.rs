//! What to fix for speed. Each [rule](rules) looks at every timed command in its setting, and
//! tallies the time that a fix would save.

mod host;
mod rules;
mod step;
mod tally;

use crate::busy::Busy;
use crate::sampling::throttling;
use crate::summary::{Advice, Finding, Summary, Topic};
use crate::wall::{joined, length};
use crate::{add, sum};
use host::{Lead, Threads};
use ndscope_model::text::{duration, percent, printable};
use ndscope_model::{Build, Call, Command, Device, Fold, Locate, Object, Process, ProgramText};
use rules::{Basis, RULES, Watcher};
use rustc_hash::FxHashMap;
use std::ops::Range;
use step::DeviceState;
use tally::{Cases, Tally};

/// A smaller saving is not worth the reader's time.
pub const LEAST_SAVING_NS: u64 = 10_000_000;
/// One part in this many.
const LEAST_PART_OF_WALL: u64 = 200;
/// Queues report their commands in turns, and CUDA its kernels apart from its copies. This many
/// are held back to be put in order.
const HELD_COMMANDS: usize = 8192;
const COMMANDS_LOOKED_AHEAD: usize = 16;

#[derive(Default)]
pub struct Advisor {
    cases: [Cases; RULES.len()],
    /// From the first kernel to the last command, for each device of each process.
    pub active: Vec<Range<u64>>,
    /// The sum of their lengths without warm-ups.
    steady_ns: u64,
    present: Present,
}

/// What is kept for the process being read.
struct Present {
    watchers: [(Box<dyn Watcher>, Tally); RULES.len()],
    threads: Threads,
    held: Vec<(u64, Command, Lead)>,
    devices: FxHashMap<u64, DeviceState>,
}

impl Default for Present {
    fn default() -> Self {
        let watchers = RULES.each_ref().map(|rule| ((rule.watcher)(), Tally::default()));
        let (threads, held, devices) = Default::default();
        Self { watchers, threads, held, devices }
    }
}

impl Present {
    /// Shows the rules all but the latest `kept` commands, in the order of their starts.
    fn release(&mut self, kept: usize) {
        self.held.sort_by_key(|entry| entry.0);
        let due = self.held.len() - kept;
        for (index, (_, command, lead)) in self.held[..due].iter().enumerate() {
            let mut next = self.held[index + 1..].iter().take(COMMANDS_LOOKED_AHEAD);
            let next = next.find(|(_, it, _)| it.device == command.device && it.launch.is_some());
            let device = self.devices.entry(command.device).or_default();
            if let Some(step) = device.step(command, *lead, next.map(|entry| entry.0)) {
                self.watchers.iter_mut().for_each(|(watcher, tally)| watcher.step(&step, tally));
            }
        }
        self.held.drain(..due);
    }
}

/// What a rule may use to word its advice.
struct Facts<'a> {
    summary: &'a Summary,
    active_ns: u64,
    /// The part of that in which no device worked and nothing was built.
    idle_ns: u64,
}

impl Facts<'_> {
    /// A kernel's short name, or else `subject` itself.
    fn short<'a>(&'a self, subject: &'a str) -> &'a str {
        self.summary.kernel(subject).map_or(subject, |kernel| &kernel.short_name)
    }

    /// The word for a thing in the API that the program uses.
    fn word(&self, opencl: &'static str, cuda: &'static str) -> &'static str {
        if self.summary.devices.iter().any(|it| it.platform == "CUDA") { cuda } else { opencl }
    }
}

impl Fold for Advisor {
    fn device(&mut self, device: &Device) {
        self.present.devices.entry(device.id).or_default().device = device.clone();
        self.each_watcher(|watcher, _| watcher.device(device));
    }

    #[inline(always)]
    fn call(&mut self, call: &Call<'_>) {
        self.present.threads.call(call);
    }

    fn command(&mut self, command: &Command) {
        let present = &mut self.present;
        let lead = present.threads.take_lead(command).unwrap_or_default();
        let start_ns = command.outcome.times().map_or(command.enqueued_ns, |times| times.start_ns);
        present.held.push((start_ns, command.clone(), lead));
        if present.held.len() == 2 * HELD_COMMANDS {
            present.release(HELD_COMMANDS);
        }
    }

    fn created(&mut self, object: &Object) {
        self.present.threads.created(object);
    }

    fn released(&mut self, id: u64, _at_ns: u64) {
        self.present.threads.released(id);
    }

    fn text(&mut self, text: &ProgramText<'_>) {
        self.each_watcher(|watcher, _| watcher.text(text));
    }

    fn build(&mut self, build: &Build) {
        self.each_watcher(|watcher, tally| watcher.build(build, tally));
    }

    fn finish(&mut self, _process: &Process, sites: &dyn Locate) {
        self.present.release(0);
        let Present { watchers, devices, held, .. } = std::mem::take(&mut self.present);
        // It is empty, and its megabytes would cost each of a job's ranks page faults.
        self.present.held = held;
        self.active.extend(devices.values().filter_map(DeviceState::active));
        let steady_ns = sum(devices.values().map(DeviceState::steady_ns));
        add(&mut self.steady_ns, steady_ns);
        for (((mut watcher, mut tally), cases), rule) in
            watchers.into_iter().zip(&mut self.cases).zip(&RULES)
        {
            watcher.finish(&mut tally);
            // Naming a site reads debug information, so only for advice that may be given.
            let may_be_given = tally.saving_ns() >= steady_ns / 200 * rule.least_percent;
            cases.merge(tally.close(may_be_given.then_some(sites)));
        }
    }
}

impl Advisor {
    fn each_watcher(&mut self, tell: impl Fn(&mut dyn Watcher, &mut Tally)) {
        self.present.watchers.iter_mut().for_each(|(watcher, tally)| tell(&mut **watcher, tally));
    }

    pub fn merge(&mut self, other: Self) {
        self.cases.iter_mut().zip(other.cases).for_each(|(ours, theirs)| ours.merge(theirs));
        self.active.extend(other.active);
        add(&mut self.steady_ns, other.steady_ns);
    }

    /// The times in which some device was past its first kernel and not yet done.
    pub fn active(&self) -> Vec<Range<u64>> {
        joined(self.active.clone())
    }

    /// The largest saving comes first.
    pub fn findings(&self, summary: &Summary, busy: &mut Busy) -> Vec<Finding> {
        let spans = self.active();
        let (active_ns, each_ns) = (length(&spans), length(&self.active));
        let idle_ns = active_ns.saturating_sub(busy.within(Busy::ANYTHING, &spans));
        let facts = Facts { summary, active_ns, idle_ns };
        let wall_ns = summary.wall.total_ns;
        // Devices and processes that work side by side save their time side by side.
        let in_wall_time = |ns: u64| {
            let shared = (u128::from(ns) * u128::from(active_ns)).checked_div(each_ns.into());
            shared.map_or(ns, |ns| ns as u64)
        };

        let mut findings = Vec::new();
        for (rule, cases) in RULES.iter().zip(&self.cases) {
            let Some((subject, top)) = cases.top() else { continue };
            let all = cases.total();
            let most_ns = if rule.basis == Basis::Builds { summary.wall.build_ns } else { wall_ns };
            let saving_ns = in_wall_time(all.saving_ns).min(most_ns);
            let least_ns = (in_wall_time(self.steady_ns) / 100 * rule.least_percent)
                .max(wall_ns / LEAST_PART_OF_WALL)
                .max(LEAST_SAVING_NS);
            if saving_ns < least_ns || all.count < rule.least_count {
                continue;
            }
            let found = rules::Found { subject, top, all: &all, subjects: cases.len() };
            let Some([evidence, fix]) = (rule.words)(&found, &facts) else { continue };
            let advice = Advice {
                title: rule.title.into(),
                saving_ns,
                saving_is_upper_bound: rule.basis == Basis::UpperBound,
                evidence: printable(&evidence),
                site: top.site.as_ref().map(|(_, site)| site.clone()),
                has_no_site: false,
                fix: printable(&fix),
                kernel: summary.kernel(subject).map(|kernel| kernel.name.clone()),
            };
            findings.push(finding(rule.id, advice, wall_ns));
        }
        findings.extend(throttling::finding(&summary.gpus, wall_ns));
        findings.extend(crate::job::straggler::finding(summary));
        findings.sort_by_key(|it| std::cmp::Reverse(it.advice.as_ref().map(|it| it.saving_ns)));
        findings
    }
}

pub fn finding(id: &'static str, advice: Advice, wall_ns: u64) -> Finding {
    let Advice { title, saving_ns, evidence, fix, .. } = &advice;
    let roughly = if advice.saving_is_upper_bound { "at most" } else { "about" };
    let (saving, share) = (duration(*saving_ns), percent(*saving_ns, wall_ns));
    let site = match &advice.site {
        _ if advice.has_no_site => String::new(),
        Some(site) => format!("at {}\n", printable(site)),
        None => "at a place that `run --stacks` shows\n".into(),
    };
    let message =
        format!("{title}: a fix saves {roughly} {saving} ({share})\n{evidence}\n{site}{fix}");
    Finding { id, message, topic: Topic::Advice, advice: Some(advice) }
}
