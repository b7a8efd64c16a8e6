//! The end of `check`'s page: what was checked, what was not, and what to run next.

use crate::Column::{Left, Right};
use crate::Page;
use crate::instrumented::{difference, id};
use ndscope_analysis::check::{Kernel, Report};
use ndscope_model::kernel::Check;
use ndscope_model::text::{count, counted, file_name, shell_line, shell_word};
use std::collections::BTreeSet;

const MAX_NAMES: usize = 5;

pub fn verdict(page: &mut Page, report: &Report) {
    skipped(page, report);
    for kernel in &report.kernels {
        if let Some(difference) = difference(&kernel.output) {
            page.gap();
            page.message(&format!("{}: ", kernel.name), &difference);
        }
    }
    if report.kernels.len() > 1 {
        table(page, report);
    }
    page.gap();
    page.heading(&headline(report));
    if report.kernels.iter().any(|it| it.checked != 0) {
        page.line(&setting(report));
    }
    for unused in &report.unused_suppressions {
        page.line(&format!("this suppression matched nothing: {unused}"));
    }
    if let Some(ending) = report.ending.as_ref().filter(|it| *it != "exit status 0") {
        page.line(&format!("the program's end: {ending}"));
    }
    report.gaps.iter().for_each(|gap| page.message("launches may have been missed: ", gap));
    next(page, report);
}

/// Each cause once, since a program from a cache has the same for all its kernels.
fn skipped(page: &mut Page, report: &Report) {
    let mut told = BTreeSet::new();
    for cause in
        report.kernels.iter().filter_map(|it| it.skipped.as_ref()).filter(|it| told.insert(*it))
    {
        let kernels = report.kernels.iter().filter(|it| it.skipped.as_ref() == Some(cause));
        let name = |kernel: &Kernel| match kernel.checked {
            0 => kernel.name.clone(),
            _ => format!("a launch of {}", kernel.name),
        };
        let mut names = Vec::from_iter(kernels.map(name));
        let hidden = crate::page::hide_after(&mut names, MAX_NAMES);
        names.extend((hidden != 0).then(|| format!("{hidden} more")));
        page.gap();
        page.heading(&format!("not checked: {}", listed(names)));
        page.message("  ", cause);
    }
}

fn table(page: &mut Page, report: &Report) {
    let row = |kernel: &Kernel| {
        let findings = report.findings.iter().filter(|it| it.seen_in.kernel == kernel.name);
        let is_omitted = report.omissions.iter().any(|it| it.seen_in.kernel == kernel.name);
        let remark = match kernel.checked {
            0 => "not checked",
            _ if is_omitted || kernel.skipped.is_some() => "checked in part",
            _ => "",
        };
        [
            kernel.name.clone(),
            count(kernel.launches),
            count(kernel.checked),
            if kernel.checked == 0 { String::new() } else { count(findings.count() as u64) },
            kernel.output.output.map(id).unwrap_or_default(),
            remark.to_owned(),
        ]
    };
    let columns = [
        Left("kernel"),
        Right("launches"),
        Right("checked"),
        Right("findings"),
        Left("output"),
        Left(""),
    ];
    page.table(columns, report.kernels.iter().map(row), usize::MAX);
}

fn listed(mut words: Vec<String>) -> String {
    let last = words.pop().unwrap_or_default();
    if words.is_empty() { last } else { format!("{} and {last}", words.join(", ")) }
}

fn total(report: &Report, of: fn(&Kernel) -> u64) -> u64 {
    report.kernels.iter().map(of).fold(0, u64::saturating_add)
}

fn headline(report: &Report) -> String {
    let (checked, launches) = (total(report, |it| it.checked), total(report, |it| it.launches));
    let interrupted = if report.interrupted { "interrupted: " } else { "" };
    if checked == 0 {
        return format!("{interrupted}nothing was checked");
    }
    let findings = match report.findings.len() as u64 {
        0 => "no findings".into(),
        number => counted(number, "finding"),
    };
    let part = if checked < launches { format!("{} of ", count(checked)) } else { String::new() };
    let kernels = match &report.kernels[..] {
        [one] => one.name.clone(),
        many => counted(many.len() as u64, "kernel"),
    };
    let suppressed = match report.suppressed {
        0 => String::new(),
        number => format!(" ({number} suppressed)"),
    };
    let caveat = match report.findings.is_empty() {
        _ if report.is_complete() || report.interrupted => "",
        true => ", but not everything could be checked",
        false => ", and not everything could be checked",
    };
    let launches = counted(launches.max(checked), "launch");
    format!("{interrupted}{findings}{suppressed}{caveat}; checked {part}{launches} of {kernels}")
}

fn setting(report: &Report) -> String {
    let checks = report.checks.iter().map(|check| match check {
        Check::Bounds => "bounds",
        Check::Races => "races",
        Check::Barriers => "barriers",
        Check::Uninitialized => "uninitialized reads",
        Check::Nan => "NaNs",
    });
    let devices = BTreeSet::from_iter(report.kernels.iter().filter_map(|it| it.device.clone()));
    let output = match &report.kernels[..] {
        [one] if one.output.difference.is_some() => "; the output differs",
        [one] if one.output.output.is_some() => "; the output is identical",
        _ => "",
    };
    let checks = listed(checks.map(str::to_owned).collect());
    format!("checks: {checks}, on {}{output}", listed(devices.into_iter().collect()))
}

fn next(page: &mut Page, report: &Report) {
    let program = shell_line(&report.command);
    if let Some(found) = report.findings.first() {
        let (launch, place) = (&found.seen_in, &found.first.place);
        let suppression =
            format!("{}:{}:{}", file_name(&place.file), place.line, id(found.first.id));
        page.line(&format!("if a finding is intended: --suppress {}", shell_word(&suppression)));
        page.line(&match &launch.capsule {
            Some(capsule) => {
                format!("to try a fix: ndscope check {} --source FILE", shell_word(capsule))
            }
            None => format!(
                "to work on it alone: ndscope capture --kernel {} --launch {} -- {program}",
                shell_word(&launch.kernel),
                launch.launch
            ),
        });
    } else if report.is_complete() {
        let kernel = &report.kernels[0];
        page.line(&match &kernel.capsule {
            Some(capsule) => {
                format!("to profile it line by line: ndscope lines {}", shell_word(capsule))
            }
            None if report.kernels.iter().any(|it| it.checked < it.launches) => {
                format!("to check every launch: ndscope check --all -- {program}")
            }
            None => {
                let kernel = shell_word(&kernel.name);
                format!(
                    "to profile a kernel line by line: ndscope lines --kernel {kernel} -- {program}"
                )
            }
        });
    }
}
