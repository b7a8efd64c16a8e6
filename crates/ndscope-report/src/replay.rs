//! A replay's result, for a terminal.

use crate::{Column, Page};
use ndscope_analysis::Median;
use ndscope_analysis::replay::{InProgram, Previous, Replay, Verdict};
use ndscope_model::capsule::{Compared, Tolerance};
use ndscope_model::text::{count, counted, duration, percent, sizes};

const MAX_ROWS: usize = 12;

pub fn page(replay: &Replay, styled: bool) -> String {
    let Replay { kernel, device, global, local, .. } = replay;
    let mut page = Page::new(styled);
    let time = replay.time.map_or(String::new(), |it| format!("{}, ", duration(it.median_ns)));
    let verdict = match replay.verdict {
        Verdict::Identical => "the output is identical".into(),
        Verdict::WithinTolerance => format!("the output is within {}", flags(replay.tolerance)),
        Verdict::Differs => "the output differs".into(),
        Verdict::NotCompared => "nothing was compared".into(),
        Verdict::Crashed => "it crashed".into(),
        Verdict::Hung => "it hung".into(),
    };
    page.heading(&format!("{kernel}: {time}{verdict}"));
    let groups = match local {
        Some(local) => format!("group size {}", sizes(local)),
        None => "group size left to the driver".into(),
    };
    page.line(&format!("on {device}, global size {}, {groups}", sizes(global)));
    if let Some(time) = &replay.time {
        times(&mut page, replay, time);
    }
    page.gap();
    if let Some(cause) = &replay.cause {
        page.message("", cause);
    }
    differences(&mut page, replay);
    if !replay.varying.is_empty() {
        page.gap();
        page.message(
            "",
            &format!(
                "the kernel's own output varies: {} did not end the same in {} on the same input\n\
             the causes are races, the order of atomics, unset local memory and structs' padding",
                replay.varying.join(", "),
                counted(replay.checked_launches as u64, "launch"),
            ),
        );
    }
    page.gap();
    replay.notes.iter().for_each(|note| page.message("note: ", note));
    format!("{}\n", page.into_text().trim_end())
}

/// As the flags that give it.
pub fn flags(Tolerance { relative, absolute, ulps }: Tolerance) -> String {
    let number =
        |it: f64| if (1e-3..1e6).contains(&it) { it.to_string() } else { format!("{it:e}") };
    let flags = [
        (relative != 0.0).then(|| format!("--rtol {}", number(relative))),
        (absolute != 0.0).then(|| format!("--atol {}", number(absolute))),
        (ulps != 0).then(|| format!("--ulps {ulps}")),
    ];
    Vec::from_iter(flags.into_iter().flatten()).join(" ")
}

fn change(now_ns: u64, then_ns: u64) -> String {
    match now_ns as f64 / then_ns.max(1) as f64 {
        _ if now_ns == then_ns => "the same".into(),
        factor @ 2.0.. => format!("{factor:.1} times as long"),
        1.0.. => format!("{} longer", percent(now_ns - then_ns, then_ns)),
        _ => format!("{} shorter", percent(then_ns.saturating_sub(now_ns), then_ns)),
    }
}

fn times(page: &mut Page, replay: &Replay, time: &Median) {
    let interval = match time.interval_ns {
        Some([low, high]) => format!("95% interval {} to {}", duration(low), duration(high)),
        None => format!("an interval needs {}", Median::FEWEST_FOR_INTERVAL),
    };
    let repeats = counted(time.repeats as u64, "repeat");
    page.line(&format!("median of {repeats}, {interval}, fastest {}", duration(time.min_ns)));
    if replay.timed_by_host {
        page.line("the driver tells no times, so these are the host's, and include the launch");
    }
    let beside = |ns| format!("{} (now {})", duration(ns), change(time.median_ns, ns));
    if let Some(InProgram { duration_ns, others_ns }) = replay.in_program {
        let this = duration_ns.map(|ns| format!("this launch took {}", beside(ns)));
        let others = others_ns.map(|ns| format!("others of its size took {}", beside(ns)));
        let both = Vec::from_iter(this.into_iter().chain(others));
        page.line(&format!("in the program, {}", both.join(", and ")));
    }
    if let Some(Previous { time: previous, same_output, time_changed }) = replay.previous {
        let noise = if time_changed { "" } else { ", which may be noise" };
        let output = if same_output { "the same" } else { "another" };
        let before = beside(previous.median_ns);
        page.line(&format!("last time it took {before}{noise}, and gave {output} output"));
    }
}

/// How far off an argument's values are at most.
fn largest(compared: &Compared) -> String {
    let Some(absolute) = compared.max_absolute else {
        let is_float = ["half", "float", "double"]
            .iter()
            .any(|it| compared.type_name.as_ref().is_some_and(|name| name.starts_with(it)));
        return if is_float { "a NaN or an infinity" } else { "unknown: compared by bits" }.into();
    };
    let Some(ulps) = compared.max_ulps else { return absolute.to_string() };
    let relative = compared.max_relative.map_or(String::new(), |it| format!(", relative {it:.2e}"));
    format!("{absolute:.2e}{relative}, {}", counted(ulps, "ULP"))
}

fn differences(page: &mut Page, replay: &Replay) {
    if let Some(Compared { argument, first: Some(first), .. }) =
        replay.compared.iter().find(|it| it.first.is_some())
    {
        let place = argument
            .map_or("memory that no argument reaches".into(), |it| format!("argument {it}"));
        page.line(&format!("first in {place}: {first}"));
    }
    let rows = replay.compared.iter().filter(|it| it.unequal != 0).map(|it| {
        let type_name = it.type_name.clone().unwrap_or("bytes".into());
        let beyond =
            if replay.tolerance == Tolerance::default() { "".into() } else { count(it.differing) };
        [it.name.clone(), type_name, count(it.values), count(it.unequal), beyond, largest(it)]
    });
    let beyond = if replay.tolerance == Tolerance::default() { "" } else { "beyond tolerance" };
    let columns = [
        Column::Left("argument"),
        Column::Left("type"),
        Column::Right("values"),
        Column::Right("unequal"),
        Column::Right(beyond),
        Column::Left("largest difference"),
    ];
    page.table(columns, rows, MAX_ROWS);
    if replay.verdict != Verdict::Differs {
        return;
    }
    page.gap();
    if let Some(tolerance) = replay.suggested_tolerance {
        page.line(&format!("it would pass with {}", flags(tolerance)));
    }
    let is_untyped =
        |it: &Compared| it.type_name.as_deref().is_none_or(|name| name.ends_with("char"));
    if replay.compared.iter().any(|it| it.differing != 0 && it.argument.is_some() && is_untyped(it))
    {
        page.line("if those bytes are wider numbers, give their memory a `type` in capsule.json");
    }
    if replay.saved.is_empty() {
        page.line("to look at the values: --save FOLDER");
    }
}
