//! Launches' hardware counters: a verdict, figures, a roofline and stall reasons for each.

use super::shell::Section;
use super::widgets::{Cell, Chart, Column, Fact, Facts, HeatMap, Html, Prose, Roofline, Table};
use super::widgets::{clip, within};
use crate::annotated::listing;
use crate::counters::values::{exact, rounded};
use crate::counters::{stalls, words};
use askama::Template;
use ndscope_analysis::counters::{Counters, Measured};
use ndscope_model::counters::{self as model, Counter, Figure, Stall, Stalls};
use ndscope_model::text::{count, duration};

const BUDGET_BYTES: usize = 5_000_000;
const MAX_TEXT_CHARACTERS: usize = 300;
const MAX_NAME_CHARACTERS: usize = 2000;
/// Of sections, of a section's figures, and of remarks.
const MAX_ITEMS: usize = 50;
const REST: &str = "ndscope counters --json";

#[derive(Template)]
#[template(path = "counters/section.html")]
struct Launches {
    remarks: Remarks,
    overview: Option<Table>,
    articles: Vec<Html>,
    left_out: usize,
}

#[derive(Template)]
#[template(path = "counters/launch.html")]
struct Article {
    id: String,
    name: String,
    /// If `name` is not all of it.
    full_name: Option<String>,
    place: String,
    /// Its message and its remedy.
    verdict: Option<(Prose, Prose)>,
    facts: Facts,
    method: Prose,
    bridge: Option<Prose>,
    remarks: Remarks,
    sections: Vec<(String, Vec<Gauge>)>,
    counters: Table,
    roofline: Option<(Option<Chart>, Prose)>,
    samples: Option<Samples>,
}

#[derive(Template)]
#[template(path = "counters/remarks.html")]
struct Remarks {
    troubles: Vec<Prose>,
    notes: Vec<Prose>,
}

impl askama::filters::HtmlSafe for Remarks {}

struct Gauge {
    label: String,
    value: Option<String>,
    /// The length of its bar, in percent.
    bar: Option<f64>,
    remark: String,
}

struct Samples {
    reasons: Table,
    heat_map: HeatMap,
    legend: Prose,
}

/// `None` if there are no results.
pub fn section(results: &[Counters], all_lines: bool) -> Option<Section> {
    let launches = results.iter().flat_map(|it| it.launches.iter().zip(words::short_names(it)));
    let launches = Vec::from_iter(launches);
    let articles =
        launches.iter().enumerate().map(|(at, (it, name))| article(at, it, name, all_lines));
    let articles = within(BUDGET_BYTES, articles);
    let view = Launches {
        remarks: Remarks::new(
            results.iter().flat_map(|it| &it.troubles),
            results.iter().flat_map(|it| &it.notes),
        ),
        overview: (launches.len() > 1).then(|| overview(&launches, articles.len())),
        left_out: launches.len() - articles.len(),
        articles,
    };
    let badge = results.iter().flat_map(crate::counters::troubles).count();
    let html = Html::of(&view);
    (!results.is_empty()).then_some(Section { id: "counters", title: "Counters", badge, html })
}

fn id(at: usize) -> String {
    format!("counters-{}", at + 1)
}

/// Only the first `shown` have an article to link to.
fn overview(launches: &[(&Measured, String)], shown: usize) -> Table {
    let row = |(at, (measured, name)): (usize, &(&Measured, String))| {
        let launch = &measured.counted;
        let link = if at < shown { format!("#{}", id(at)) } else { String::new() };
        let verdict = measured.reading.verdict.as_ref().map_or("", |it| &it.message);
        [
            Cell::text(name).class("name").tip(&launch.kernel).link(link),
            Cell::if_any(launch.pid.unwrap_or(0).into(), |it| it.to_string()),
            Cell::number(launch.launch, count),
            Cell::or_unknown(launch.duration_ns, duration, "the launch was not timed"),
            Cell::text(verdict).class("name"),
            Cell::remark(words::caveat(launch)),
        ]
    };
    let columns = [
        Column::Text("Kernel"),
        Column::Number("Pid"),
        Column::Number("Launch"),
        Column::Number("Time"),
        Column::Text("Verdict"),
        Column::Text("Caveat"),
    ];
    Table::new(columns, launches.iter().enumerate().map(row)).rest(REST.into())
}

fn article(at: usize, measured: &Measured, name: &str, all_lines: bool) -> Article {
    let Measured { counted: launch, reading } = measured;
    let facts = [
        Fact::or_unknown("Time", launch.duration_ns.map(duration), "the launch was not timed"),
        Fact::new("Size", words::sizes(launch).unwrap_or_default()),
    ];
    let section = |it: &model::Section| {
        let gauges = it.figures.iter().take(MAX_ITEMS).map(gauge).collect();
        (clip(&it.title, MAX_TEXT_CHARACTERS), gauges)
    };
    Article {
        id: id(at),
        name: clip(name, MAX_TEXT_CHARACTERS),
        full_name: (name != launch.kernel).then(|| clip(&launch.kernel, MAX_NAME_CHARACTERS)),
        place: format!(
            "{}, on {}",
            words::launch(launch),
            clip(&launch.device, MAX_TEXT_CHARACTERS)
        ),
        verdict: reading
            .verdict
            .as_ref()
            .map(|it| (Prose::new(&it.message), Prose::new(&it.remedy))),
        facts: Facts::figures(facts),
        method: Prose::new(&words::method(launch)),
        bridge: launch.bridge.as_ref().map(|it| Prose::new(&words::bridge(it))),
        remarks: Remarks::new(launch.troubles.iter(), launch.notes.iter()),
        sections: reading.sections.iter().take(MAX_ITEMS).map(section).collect(),
        counters: counters(&launch.counters),
        roofline: reading.roofline.as_ref().map(|it| (chart(it), Prose::new(&words::roofline(it)))),
        samples: launch.stalls.as_ref().map(|it| samples(&id(at), it, all_lines)),
    }
}

impl Remarks {
    fn new<'a>(
        troubles: impl Iterator<Item = &'a String>,
        notes: impl Iterator<Item = &'a String>,
    ) -> Self {
        let prose = |text: &String| Prose::new(text);
        let troubles = troubles.take(MAX_ITEMS).map(prose).collect();
        Self { troubles, notes: notes.take(MAX_ITEMS).map(prose).collect() }
    }
}

fn gauge(Figure { label, value, unit, remark }: &Figure) -> Gauge {
    Gauge {
        label: clip(label, MAX_TEXT_CHARACTERS),
        value: value.map(|it| clip(&rounded(it, unit), MAX_TEXT_CHARACTERS)),
        bar: value.filter(|_| unit == "%").map(|it| it.clamp(0.0, 100.0)),
        remark: clip(remark, MAX_TEXT_CHARACTERS),
    }
}

fn counters(counters: &[Counter]) -> Table {
    let row = |it: &Counter| {
        let why = it.missing.as_deref().unwrap_or_default();
        let value = |value: f64| Cell::number(value as u64, |_| exact(value));
        [
            Cell::code(&it.name).note(&words::asked_as(it)),
            it.value.map_or_else(|| Cell::unknown(why), value),
            Cell::text(&it.unit),
            Cell::text(why).class("name remark"),
        ]
    };
    let columns = [
        Column::Text("Metric"),
        Column::Number("Value"),
        Column::Text("Unit"),
        Column::Text("Missing because"),
    ];
    Table::new(columns, counters.iter().map(row)).rest(REST.into())
}

fn chart(roofline: &model::Roofline) -> Option<Chart> {
    let roofline = Roofline {
        title: "The launch under the device's peaks, at the clocks that it had",
        arithmetic: &roofline.arithmetic,
        peaks: &roofline.peaks,
        operations: roofline.operations,
        operations_per_second: roofline.operations * 1e9 / roofline.duration_ns,
        points: &[("present", "the launch, to and from the device's memory", roofline.bytes)],
    };
    roofline.chart()
}

fn samples(id: &str, stalls: &Stalls, all_lines: bool) -> Samples {
    let (all, sheet) = (stalls::total(stalls), stalls::sheet(stalls));
    let row = |it: &Stall| {
        [
            Cell::code(&it.reason),
            Cell::number(it.samples, count),
            Cell::share(it.samples, all),
            Cell::text(stalls::meaning(it)).class("name"),
        ]
    };
    let columns = [
        Column::Text("Reason"),
        Column::Number("Samples"),
        Column::Number("Share"),
        Column::Text("The warp"),
    ];
    Samples {
        reasons: Table::new(columns, stalls.reasons.iter().map(row))
            .filter(false)
            .rest(REST.into()),
        legend: Prose::new(&stalls::legend(stalls, &listing::files(&sheet, all_lines))),
        heat_map: HeatMap::new(id, sheet, all_lines, "counters"),
    }
}
