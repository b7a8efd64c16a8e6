//! Counts and times for one kernel, or for one kind of command.

use crate::add;
use crate::configurations::{Configurations, why_unknown};
use crate::distribution::Distribution;
use crate::job::Shares;
use crate::summary::{CommandRow, KernelRow, LaunchCounter, Timing};
use ndscope_model::imported::Total;
use ndscope_model::{Command, CommandKind, Launch, Multiprocessor, NoRegisters, Outcome};

#[derive(Clone, Default)]
pub struct CommandTotals {
    count: u64,
    /// Only the counts of outcomes, and the measured time.
    timing: Timing,
    measured_ns: u64,
    bytes: u64,
    /// Of the timed commands whose size is known.
    timed_bytes: u64,
    sized_ns: u64,
    unknown_sizes: u64,
    pageable: u64,
    pageable_bytes: u64,
}

impl CommandTotals {
    pub fn add(&mut self, command: &Command) {
        self.count += 1;
        add(&mut self.bytes, command.bytes.unwrap_or(0));
        self.unknown_sizes += u64::from(command.bytes.is_none());
        if command.is_pageable {
            self.pageable += 1;
            add(&mut self.pageable_bytes, command.bytes.unwrap_or(0));
        }
        let counter = match command.outcome {
            Outcome::Timed(times) | Outcome::Unplaced(times) | Outcome::Averaged(times) => {
                add(&mut self.measured_ns, times.duration_ns);
                add(&mut self.timed_bytes, command.bytes.unwrap_or(0));
                add(&mut self.sized_ns, command.bytes.map_or(0, |_| times.duration_ns));
                &mut self.timing.timed
            }
            Outcome::Skipped => &mut self.timing.skipped,
            Outcome::Unstamped | Outcome::Refused(_) => &mut self.timing.without_stamps,
            Outcome::Impossible => &mut self.timing.impossible,
            Outcome::Failed(_) => &mut self.timing.failed,
            Outcome::Unfinished => &mut self.timing.unfinished,
            Outcome::Lost => &mut self.timing.lost,
        };
        *counter += 1;
    }

    pub fn add_total(&mut self, total: &Total) {
        [&mut self.count, &mut self.unknown_sizes, &mut self.timing.timed]
            .into_iter()
            .for_each(|it| add(it, total.count));
        add(&mut self.measured_ns, total.total_ns);
    }

    pub fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.unknown_sizes += other.unknown_sizes;
        self.pageable += other.pageable;
        add(&mut self.pageable_bytes, other.pageable_bytes);
        self.timing.add_counts(&other.timing);
        add(&mut self.measured_ns, other.measured_ns);
        add(&mut self.bytes, other.bytes);
        add(&mut self.timed_bytes, other.timed_bytes);
        add(&mut self.sized_ns, other.sized_ns);
    }

    fn timing(&self) -> Timing {
        Timing {
            total_ns: (self.timing.timed != 0).then_some(self.measured_ns),
            ..self.timing.clone()
        }
    }

    pub fn row(&self, kind: CommandKind) -> CommandRow {
        // On shared memory, a map or a migration moves nothing, and its "bandwidth" would mislead.
        let moves_all = matches!(
            kind,
            CommandKind::Write | CommandKind::Read | CommandKind::Copy | CommandKind::Fill
        );
        let rate = (u128::from(self.timed_bytes) * 1_000_000_000).checked_div(self.sized_ns.into());
        CommandRow {
            kind: kind.name(),
            count: self.count,
            bytes: self.bytes,
            unknown_sizes: if kind.is_transfer() || kind == CommandKind::Fill {
                self.unknown_sizes
            } else {
                0
            },
            pageable: self.pageable,
            pageable_bytes: self.pageable_bytes,
            bytes_per_second: rate
                .filter(|_| moves_all)
                .map(|rate| rate.try_into().unwrap_or(u64::MAX)),
            is_work: kind.is_work(),
            timing: self.timing(),
        }
    }
}

#[derive(Clone, Default)]
pub struct KernelTotals {
    commands: CommandTotals,
    durations: Distribution,
    /// Each process's first launch. It is always timed, and often slower than the rest.
    firsts: (u64, u64),
    first_seen_in: Option<usize>,
    local_memory_bytes: Option<u64>,
    private_memory_bytes: Option<u64>,
    no_registers: Option<NoRegisters>,
    symbol: Option<String>,
    in_graphs: u64,
    configurations: Configurations,
    counters: Vec<LaunchCounter>,
    /// Some launches are known only by their total, so percentiles are not.
    has_totals: bool,
    pub shares: Shares,
}

impl KernelTotals {
    /// `process` tells the processes of one fold apart.
    pub fn add(
        &mut self,
        command: &Command,
        launch: &Launch,
        unit: Option<Multiprocessor>,
        process: usize,
    ) {
        if self.commands.count == 0 {
            self.symbol.clone_from(&launch.function.symbol);
        }
        self.commands.add(command);
        self.configurations.add(command, launch, unit);
        self.in_graphs += u64::from(command.graph.is_some());
        for (place, &(name, value)) in command.counters().iter().enumerate() {
            self.count(
                place,
                LaunchCounter { name, launches: 1, total: value, min: value, max: value },
            );
        }
        if let Some(times) = command.outcome.drawn() {
            self.durations.add(times.duration_ns);
            if self.first_seen_in.replace(process) != Some(process) {
                self.firsts = (self.firsts.0 + 1, self.firsts.1.saturating_add(times.duration_ns));
            }
        }
        if let Some(resources) = launch.function.resources_on(command.device) {
            let local = resources
                .local_memory_bytes
                .map(|own| own.saturating_add(launch.dynamic_local_bytes));
            self.local_memory_bytes = self.local_memory_bytes.max(local);
            self.private_memory_bytes =
                self.private_memory_bytes.max(resources.private_memory_bytes);
            if resources.no_registers > self.no_registers {
                self.no_registers.clone_from(&resources.no_registers);
            }
        }
    }

    pub fn add_total(&mut self, total: &Total, launch: &Launch) {
        self.symbol.clone_from(&launch.function.symbol);
        self.commands.add_total(total);
        total.min_ns.zip(total.max_ns).into_iter().for_each(|range| self.durations.widen(range));
        (self.has_totals, self.no_registers) = (true, Some(NoRegisters::NotLogged));
    }

    /// Launches mostly have their counters in one order, so `place` is tried first.
    fn count(&mut self, place: usize, more: LaunchCounter) {
        let is_it = |it: &LaunchCounter| std::ptr::eq(it.name, more.name) || it.name == more.name;
        let place = Some(place).filter(|&at| self.counters.get(at).is_some_and(is_it));
        match place.or_else(|| self.counters.iter().position(is_it)) {
            Some(place) => {
                let LaunchCounter { launches, total, min, max, .. } = &mut self.counters[place];
                (*launches, *total) = (*launches + more.launches, *total + more.total);
                (*min, *max) = (min.min(more.min), max.max(more.max));
            }
            None => self.counters.push(more),
        }
    }

    pub fn merge(&mut self, other: Self) {
        other.counters.into_iter().enumerate().for_each(|(place, it)| self.count(place, it));
        self.has_totals |= other.has_totals;
        self.shares.merge(other.shares);
        self.commands.merge(other.commands);
        self.durations.merge(other.durations);
        self.configurations.merge(other.configurations);
        self.in_graphs += other.in_graphs;
        self.symbol = self.symbol.take().or(other.symbol);
        self.no_registers = self.no_registers.take().max(other.no_registers);
        self.firsts =
            (self.firsts.0 + other.firsts.0, self.firsts.1.saturating_add(other.firsts.1));
        self.local_memory_bytes = self.local_memory_bytes.max(other.local_memory_bytes);
        self.private_memory_bytes = self.private_memory_bytes.max(other.private_memory_bytes);
    }

    /// The likely time of the launches that `--time-every` skipped.
    pub fn unmeasured_ns(&self) -> u64 {
        let CommandTotals { timing, measured_ns, .. } = &self.commands;
        let (sampled, sampled_ns) = match timing.timed - self.firsts.0 {
            0 => (timing.timed, *measured_ns),
            others => (others, measured_ns - self.firsts.1),
        };
        let estimate =
            (u128::from(sampled_ns) * u128::from(timing.skipped)).checked_div(sampled.into());
        estimate.map_or(0, |ns| ns.try_into().unwrap_or(u64::MAX))
    }

    pub fn row(&self, name: String) -> KernelRow {
        let mut timing = self.commands.timing();
        timing.total_ns =
            timing.total_ns.map(|measured| measured.saturating_add(self.unmeasured_ns()));
        let configurations = self.configurations.rows();
        KernelRow {
            short_name: name.clone(),
            name,
            symbol: self.symbol.clone(),
            in_graphs: self.in_graphs,
            registers: configurations.iter().filter_map(|it| it.registers).max(),
            spills: configurations.iter().filter_map(|it| it.spills).max(),
            occupancy: configurations.first().and_then(|it| it.occupancy),
            logged_occupancy: configurations.first().and_then(|it| it.logged_occupancy),
            counters: self.counters.clone(),
            why_unknown: why_unknown(&configurations, self.no_registers.as_ref()),
            no_registers: self.no_registers.clone(),
            configurations,
            sampled: None,
            ranks: None,
            launches: self.commands.count,
            estimated: timing.skipped != 0,
            timing,
            median_ns: self.durations.percentile(50).filter(|_| !self.has_totals),
            p99_ns: self.durations.percentile(99).filter(|_| !self.has_totals),
            min_ns: self.durations.range.map(|range| range.0),
            max_ns: self.durations.range.map(|range| range.1),
            local_memory_bytes: self.local_memory_bytes,
            private_memory_bytes: self.private_memory_bytes,
        }
    }
}
