//! The summary's first lines: how the program ended, and where its time went.

use crate::View;
use crate::page::{Page, hide_after};
use ndscope_analysis::{CallRow, ProcessRow, Summary, Topic};
use ndscope_model::Ending;
use ndscope_model::text::{bytes, count, counted, duration, file_name, percent, shell_word};
use std::collections::BTreeMap;

pub const MAX_COMMAND_CHARACTERS: usize = 50;

pub fn estimate(is_estimate: bool) -> &'static str {
    if is_estimate { "~" } else { "" }
}

pub fn verdict(page: &mut Page, summary: &Summary, view: &View<'_>) {
    if let Some(cause) = summary.findings.iter().find(|finding| finding.topic == Topic::Cause) {
        let (headline, detail) = cause.message.split_once('\n').unwrap_or((&cause.message, ""));
        page.heading(headline);
        page.message("  ", detail);
        if summary.processes.is_empty() {
            return;
        }
        page.gap();
    }
    if !summary.logs.is_empty() {
        return crate::logs::opening(page, summary, view);
    } else if summary.kernels.is_empty() {
        page.line(&how_it_ran(summary, view));
    } else {
        page.heading(&how_it_ran(summary, view));
        page.heading(&largest_part(summary));
    }
    page.line(&split(summary));

    let devices = devices(summary, view.limit(1));
    if !devices.is_empty() {
        let scope = if summary.processes.len() > 1 { " in one process" } else { "" };
        let peak = bytes(summary.peak_memory_bytes);
        page.line(&format!("on {devices}, peak device memory {peak}{scope}"));
    }
}

pub fn devices(summary: &Summary, limit: usize) -> String {
    let mut devices: Vec<_> =
        summary.devices.iter().map(|device| format!("{} ({})", device.name, device.kind)).collect();
    // Sub-devices have their parent's name.
    devices.dedup();
    match hide_after(&mut devices, limit) {
        0 => {}
        hidden => devices.push(format!("{hidden} more")),
    }
    devices.join(", ")
}

fn how_it_ran(summary: &Summary, view: &View<'_>) -> String {
    let command = view.shorten(&command(summary), MAX_COMMAND_CHARACTERS);
    let part = if summary.wall.windowed { " recorded" } else { "" };
    format!("{command}: {}{part}, {}", duration(summary.wall.total_ns), how_it_ended(summary))
}

/// The program's name and its arguments.
pub fn command(summary: &Summary) -> String {
    let word = |(index, word): (usize, &String)| {
        shell_word(if index == 0 { file_name(word) } else { word })
    };
    summary.command.iter().enumerate().map(word).collect::<Vec<_>>().join(" ")
}

pub fn how_it_ended(summary: &Summary) -> String {
    if let Some(job) = &summary.job {
        let launcher = summary.launcher.as_ref().filter(|_| !summary.processes.is_empty());
        let ranks = tally(job.ranks.iter().map(|rank| &rank.ending), "rank");
        return launcher.map_or(String::new(), |it| ending(&it.ending) + "; ") + &ranks;
    }
    match (&summary.launcher, &summary.processes[..]) {
        (None, [only]) => ending(&only.ending),
        (None, several) => endings(several),
        (Some(launcher), []) => ending(&launcher.ending),
        (Some(launcher), [only]) if launcher.ending == only.ending => ending(&only.ending),
        (Some(launcher), [only]) => {
            let name = file_name(&only.program);
            format!("{}; {name}: {}", ending(&launcher.ending), ending(&only.ending))
        }
        (Some(launcher), several) => format!("{}; {}", ending(&launcher.ending), endings(several)),
    }
}

pub fn parts(summary: &Summary) -> Vec<(&'static str, u64)> {
    let wall = &summary.wall;
    let mut parts = vec![("device", wall.device_ns)];
    parts.extend(
        (summary.logs.is_empty() || wall.transfer_ns != 0)
            .then_some(("transfers", wall.transfer_ns)),
    );
    parts.extend(summary.logs.is_empty().then_some(("building", wall.build_ns)));
    parts.extend((!wall.is_unknown).then_some(("host", wall.host_ns)));
    parts.extend((wall.unknown_ns != 0).then_some(("unknown", wall.unknown_ns)));
    parts
}

pub fn split(summary: &Summary) -> String {
    let wall = &summary.wall;
    let mark = estimate(wall.estimated);
    let part =
        |(name, ns)| format!("{name} {mark}{} ({})", duration(ns), percent(ns, wall.total_ns));
    let scope = if wall.mean_of_ranks.is_some() { ", for the mean rank" } else { "" };
    parts(summary).into_iter().map(part).collect::<Vec<_>>().join(" · ") + scope
}

pub fn largest_part(summary: &Summary) -> String {
    if !summary.logs.is_empty() {
        return crate::logs::largest_part(summary);
    }
    let wall = &summary.wall;
    let share = |ns| format!("{}{}", estimate(wall.estimated), percent(ns, wall.total_ns));
    let parts = [wall.device_ns, wall.transfer_ns, wall.build_ns, wall.unknown_ns, wall.host_ns];
    let most = parts.into_iter().max().unwrap_or(0);
    if most == wall.unknown_ns && most != 0 {
        return format!(
            "the largest part of the time ({}) is unknown: {}",
            share(most),
            unknown(summary)
        );
    }
    let Some(hottest) = summary.kernels.first().filter(|kernel| kernel.timing.timed != 0) else {
        return "no launch was timed, so the device's share of the time is unknown".into();
    };
    let place = if most == wall.device_ns {
        let rival = (summary.fills.iter().chain(&summary.other_commands))
            .filter(|row| row.is_work)
            .max_by_key(|row| row.timing.total_ns)
            .filter(|row| row.timing.total_ns > hottest.timing.total_ns);
        let work = rival.map_or(hottest.short_name.clone(), |row| format!("{} commands", row.kind));
        return format!("the time went to the device ({}), above all to {work}", share(most));
    } else if most == wall.transfer_ns {
        format!("transfers ({})", share(most))
    } else if most == wall.build_ns {
        format!("building ({})", share(most))
    } else {
        // What a call lasted beyond all the device's and the compiler's time is the driver's own.
        let own_ns = |call: &CallRow| call.total_ns / wall.mean_of_ranks.unwrap_or(1);
        let is_culprit =
            |call: &&CallRow| own_ns(call).saturating_sub(wall.total_ns - most) > most / 2;
        let culprit = summary.calls.first().filter(is_culprit);
        let call = culprit.map(|call| format!(", mostly in {}", call.name)).unwrap_or_default();
        format!("the host ({}){call}", share(most))
    };
    format!("the time went to {place}; the device computed for {}", share(wall.device_ns))
}

/// Why, in a few words. The notes have the detail.
fn unknown(summary: &Summary) -> String {
    let only_lacks_calls = summary.findings.iter().any(|finding| finding.id == "calls-left-out");
    let is_cut_short = !summary.calls_are_complete && !only_lacks_calls;
    match summary.timings().find(|(_, timing)| timing.unfinished != 0) {
        _ if is_cut_short => "records are missing".into(),
        Some((name, _)) => format!("{name} had not finished"),
        None => "the driver gave no usable times".into(),
    }
}

pub fn ending(ending: &Ending) -> String {
    ending.words()
}

fn endings(processes: &[ProcessRow]) -> String {
    tally(processes.iter().map(|process| &process.ending), "process")
}

fn tally<'a>(endings: impl Iterator<Item = &'a Ending>, noun: &str) -> String {
    let mut counts = BTreeMap::<String, u64>::new();
    endings.for_each(|ending| *counts.entry(ending.words()).or_default() += 1);
    let listed: Vec<_> =
        counts.iter().map(|(ending, number)| format!("{} {ending}", count(*number))).collect();
    format!("{} ({})", counted(counts.values().sum(), noun), listed.join(", "))
}
