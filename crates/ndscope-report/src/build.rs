//! `ndscope build` in a terminal.

use crate::kernels::occupancy;
use crate::page::Column::{Left, Right};
use crate::page::Page;
use crate::summary::or_unknown;
use ndscope_analysis::build::{DeviceBuild, Figures, Status};
use ndscope_model::capsule::{Argument, Diagnostic, MANIFEST, Manifest, Severity};
use ndscope_model::text::{
    bytes, count, counted, extents, printable, shell_word, sizes, work_items,
};
use std::path::Path;
use unicode_width::UnicodeWidthStr;

/// Generated source may have everything on one line.
const LONGEST_EXCERPT: usize = 200;
const NAMES: [(&str, &str); 6] = [
    ("registers", "registers"),
    ("spills", "spills"),
    ("local_memory_bytes", "local memory"),
    ("private_memory_bytes", "private memory"),
    ("max_group_size", "largest group"),
    ("occupancy", "occupancy"),
];

/// One device's part. Messages that an `earlier` device had too are not repeated.
pub fn device(page: &mut Page, build: &DeviceBuild, earlier: &[DeviceBuild], with_log: bool) {
    page.heading(&format!(
        "device {}, {} ({}): {}",
        build.index,
        build.name,
        build.platform,
        verdict(build)
    ));
    build.problem.iter().flat_map(|it| it.lines()).for_each(|line| page.line(&format!("  {line}")));
    let same = earlier.iter().find(|it| it.diagnostics == build.diagnostics);
    match same.filter(|_| !build.diagnostics.is_empty()) {
        _ if with_log => build.log.lines().for_each(|line| page.line(&line.replace('\t', "    "))),
        Some(same) => page.line(&format!("its messages are those of device {}", same.index)),
        None => build.diagnostics.iter().for_each(|it| diagnostic(page, it)),
    }
    if build.status == Status::Built && build.kernels.is_empty() && build.problem.is_none() {
        page.line("the source defines no kernel; a condition may hide them, which -D can change");
    }
    table(page, &build.kernels);
    reasons(page, &build.kernels);
}

fn verdict(build: &DeviceBuild) -> String {
    let number = |severity, noun| {
        let number = build.diagnostics.iter().filter(|it| it.severity == severity).count() as u64;
        (number != 0).then(|| counted(number, noun))
    };
    let status = match build.status {
        Status::Built => "built",
        Status::Failed => "failed",
        Status::Crashed => "the compiler crashed",
        Status::Hung => "the compiler hangs",
        Status::Refused => "not built",
    };
    let parts = [
        Some(status.into()),
        number(Severity::Error, "error"),
        number(Severity::Warning, "warning"),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join(", ")
}

/// Its first line is in the form that editors read.
pub fn diagnostic(page: &mut Page, diagnostic: &Diagnostic) {
    match diagnostic.severity {
        Severity::Note => page.line(&diagnostic.to_string()),
        _ => page.heading(&diagnostic.to_string()),
    }
    let source = diagnostic.source.as_ref().filter(|it| it.len() <= LONGEST_EXCERPT);
    let Some((source, line)) = source.zip(diagnostic.line) else { return };
    let shown = |text: &str| printable(&text.replace('\t', "    "));
    let margin = format!("{line:>5}");
    page.line(&format!("{margin} | {}", shown(source)));
    if let Some(before) = diagnostic.column.and_then(|it| source.get(..it.checked_sub(1)? as usize))
    {
        let indent = " ".repeat(shown(before).width());
        page.line(&format!("{} | {indent}^", " ".repeat(margin.len())));
    }
}

fn table(page: &mut Page, kernels: &[Figures]) {
    let has_group = kernels.iter().any(|kernel| kernel.group.is_some());
    let row = |kernel: &Figures| {
        let [share, limiter] = occupancy(kernel.occupancy);
        let spills = kernel.spills.map(|it| match it.total_bytes() {
            0 => "none".into(),
            _ => format!("{} / {}", bytes(it.store_bytes), bytes(it.load_bytes)),
        });
        let fixed = kernel.required_group.map(|it| format!("requires groups of {}", extents(it)));
        [
            kernel.name.clone(),
            or_unknown(kernel.registers.map(u64::from), count),
            spills.unwrap_or("?".into()),
            or_unknown(kernel.local_memory_bytes, bytes),
            or_unknown(kernel.private_memory_bytes, bytes),
            or_unknown(kernel.max_group_size, count),
            kernel.group.map(extents).unwrap_or_default(),
            kernel.occupancy.map_or("?".into(), |_| share),
            crate::summary::notes([limiter, fixed.unwrap_or_default()]),
        ]
    };
    let has_spills = kernels.iter().any(|it| it.spills.is_some_and(|it| it.total_bytes() != 0));
    let columns = [
        Left("kernel"),
        Right("registers"),
        Right(if has_spills { "spills (store / load)" } else { "spills" }),
        Right("local"),
        Right("private"),
        Right("largest group"),
        Right(if has_group { "at group" } else { "" }),
        Right("occupancy"),
        Left(""),
    ];
    page.table(columns, kernels.iter().map(row), usize::MAX);
}

/// A line for each reason, with the figures and, unless it is all of them, the kernels it is for.
fn reasons(page: &mut Page, kernels: &[Figures]) {
    let mut lines: Vec<(String, &str, Vec<&str>)> = Vec::new();
    for kernel in kernels {
        let mut whys = Vec::from_iter(NAMES.iter().filter_map(|it| kernel.unknown.get(it.0)));
        while let Some(&why) = whys.first() {
            whys.retain(|other| *other != why);
            let names = NAMES.iter().filter(|it| kernel.unknown.get(it.0) == Some(why));
            let names = Vec::from_iter(names.map(|it| it.1)).join(", ");
            match lines.iter_mut().find(|it| it.0 == names && it.1 == why) {
                Some(line) => line.2.push(&kernel.name),
                None => lines.push((names, why, vec![&kernel.name])),
            }
        }
    }
    for (names, why, which) in lines {
        let of = if which.len() == kernels.len() {
            "".into()
        } else {
            format!(" of {}", which.join(", "))
        };
        page.message("", &format!("unknown {names}{of}: {why}"));
    }
}

/// What `--init-capsule` wrote, with a remark for each argument, and what to do with it.
pub fn skeleton(page: &mut Page, folder: &Path, manifest: &Manifest, remarks: &[String]) {
    let group = manifest
        .local
        .as_deref()
        .map_or("that the driver chooses".into(), |it| format!("of {}", sizes(it)));
    page.gap();
    page.heading(&format!(
        "wrote {}: {} on {}, in groups {group}",
        folder.join(MANIFEST).display(),
        manifest.kernel,
        work_items(&manifest.global),
    ));
    let row = |(argument, remark): (&Argument, &String)| {
        [&argument.name, &argument.type_name, &Some(remark.clone())]
            .map(|it| it.clone().unwrap_or_default())
    };
    let rows = manifest.arguments.iter().zip(remarks).map(row);
    page.table([Left("argument"), Left("type"), Left("given")], rows, usize::MAX);
    page.gap();
    page.line("these are guesses: edit `global`, `local`, each argument's `value` and each memory's `count`");
    let replay = format!("ndscope replay {}", shell_word(&folder.to_string_lossy()));
    page.line(&format!("to run it: {replay}"));
    let origin = manifest.program.source.first().and_then(|name| manifest.origins.get(name));
    if let Some(origin) = origin {
        page.line(&format!(
            "as you edit your own file: {replay} --source {} --watch",
            shell_word(origin)
        ));
    }
}
