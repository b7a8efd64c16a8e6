//! Launches' hardware counters, for a terminal and for scripts.

mod json;
mod list;
pub(crate) mod stalls;
#[cfg(test)]
mod tests;
pub(crate) mod values;
pub(crate) mod words;

pub use json::json;
pub use list::List;

use crate::annotated::{Tables, listing};
use crate::{Column, Page, Screen};
use ndscope_analysis::counters::{Counters, Measured};
use ndscope_model::counters::{Counter, Section, Stall, Stalls};
use ndscope_model::text::{count, duration, grouped, percent};
use unicode_width::UnicodeWidthStr;
use values::{exact, rounded};

/// The run's and its launches', each once.
pub fn troubles(result: &Counters) -> impl Iterator<Item = &String> {
    let all = result.launches.iter().flat_map(|it| &it.counted.troubles).chain(&result.troubles);
    grouped(all.map(|it| (it, ()))).into_iter().map(|(trouble, _)| trouble)
}

/// Without `all_lines`, source is shown only near lines with samples.
pub fn page(result: &Counters, screen: Screen, all_lines: bool) -> String {
    let mut page = Page::new(screen.styled);
    let names = words::short_names(result);
    match result.launches.len() {
        0 => page.line(words::NO_LAUNCH),
        1 => {}
        _ => overview(&mut page, &result.launches, &names),
    }
    for (measured, name) in result.launches.iter().zip(&names) {
        launch(&mut page, measured, name, screen, all_lines);
    }
    page.gap();
    remarks(&mut page, &result.notes, &result.troubles, screen);
    format!("{}\n", page.into_text().trim_end())
}

fn overview(page: &mut Page, launches: &[Measured], names: &[String]) {
    let has_many_processes = launches.iter().any(|it| it.counted.pid != launches[0].counted.pid);
    let has_verdicts = launches.iter().any(|it| it.reading.verdict.is_some());
    let row = |(measured, name): (&Measured, &String)| {
        let launch = &measured.counted;
        [
            name.clone(),
            launch.pid.filter(|_| has_many_processes).map(|it| it.to_string()).unwrap_or_default(),
            count(launch.launch),
            launch.duration_ns.map_or("?".into(), duration),
            words::limit(measured).into(),
            words::caveat(launch).into(),
        ]
    };
    let columns = [
        Column::Left("kernel"),
        Column::Right(if has_many_processes { "pid" } else { "" }),
        Column::Right("launch"),
        Column::Right("time"),
        Column::Left(if has_verdicts { "bound by" } else { "" }),
        Column::Left(""),
    ];
    page.table(columns, launches.iter().zip(names).map(row), usize::MAX);
}

fn launch(page: &mut Page, measured: &Measured, name: &str, screen: Screen, all_lines: bool) {
    let Measured { counted: launch, reading } = measured;
    let time = launch.duration_ns.map_or("an unknown time".into(), duration);
    let sizes = words::sizes(launch).map(|it| format!(" for {it}")).unwrap_or_default();
    page.gap();
    page.heading(&format!("{name}, {}: {time}{sizes}", words::launch(launch)));
    page.paragraph("on ", &format!("{}; {}", launch.device, words::method(launch)), screen);
    page.gap();
    if let Some(verdict) = &reading.verdict {
        page.paragraph("", &format!("{}\n{}", verdict.message, verdict.remedy), screen);
    }
    launch.bridge.iter().for_each(|it| page.paragraph("bridge: ", &words::bridge(it), screen));
    page.gap();
    if reading.sections.is_empty() {
        counters(page, &launch.counters);
    }
    figures(page, &reading.sections, screen);
    page.gap();
    reading
        .roofline
        .iter()
        .for_each(|it| page.paragraph("roofline: ", &words::roofline(it), screen));
    launch.stalls.iter().for_each(|it| samples(page, it, screen, all_lines));
    page.gap();
    words::missing(measured).iter().for_each(|it| page.paragraph("missing: ", it, screen));
    remarks(page, &launch.notes, &launch.troubles, screen);
}

fn counters(page: &mut Page, counters: &[Counter]) {
    let row = |it: &Counter| {
        let (value, unit) =
            it.value.map_or(("missing".into(), ""), |value| (exact(value), &it.unit));
        [it.name.clone(), value, unit.into(), words::asked_as(it)]
    };
    let columns =
        [Column::Left("metric"), Column::Right("value"), Column::Left("unit"), Column::Left("")];
    page.table(columns, counters.iter().map(row), usize::MAX);
}

/// One row for each figure that has a value, and none for titles, so that a launch fits a screen.
fn figures(page: &mut Page, sections: &[Section], screen: Screen) {
    let mut rows = Vec::new();
    for section in sections {
        let mut title = section.title.as_str();
        for figure in &section.figures {
            let Some(value) = figure.value else { continue };
            let cells = [
                std::mem::take(&mut title).into(),
                figure.label.clone(),
                rounded(value, &figure.unit),
            ];
            rows.push((cells, &figure.remark));
        }
    }
    let [titles, labels, values] = std::array::from_fn(|at| {
        rows.iter().map(|(cells, _)| cells[at].width()).max().unwrap_or(0).min(screen.width)
    });
    for ([title, label, value], remark) in rows {
        page.beside(
            &format!("{title:titles$}  {label:labels$}  {value:>values$}  "),
            remark,
            screen,
        );
    }
}

fn samples(page: &mut Page, stalls: &Stalls, screen: Screen, all_lines: bool) {
    let all = stalls::total(stalls);
    let row =
        |it: &Stall| [it.reason.clone(), percent(it.samples, all), stalls::meaning(it).into()];
    let columns = [Column::Left("stall reason"), Column::Right("share"), Column::Left("the warp")];
    page.table(columns, stalls::main_reasons(stalls).map(row), usize::MAX);
    page.gap();
    if stalls.lines.is_empty() {
        return page.line(if all == 0 { stalls::NO_SAMPLE } else { stalls::NO_LINE });
    }
    let sheet = stalls::sheet(stalls);
    let files = listing::files(&sheet, all_lines);
    Tables::new(&sheet, &files, screen.width).show(page);
    page.gap();
    page.paragraph("sampled: ", &stalls::legend(stalls, &files), screen);
}

fn remarks(page: &mut Page, notes: &[String], troubles: &[String], screen: Screen) {
    notes.iter().for_each(|it| page.paragraph("note: ", it, screen));
    troubles.iter().for_each(|it| page.paragraph("error: ", it, screen));
}
