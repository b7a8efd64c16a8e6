//! The API's calls by name, and those that failed.

use super::data::sum;
use super::{Data, View};
use crate::faults::{fault, how_it_failed};
use crate::html::widgets::Column::{Number, Text};
use crate::html::widgets::{Cell, Html, Prose, Table, clip, within};
use askama::Template;
use ndscope_analysis::{CallRow, FailedCall};
use ndscope_model::text::{count, duration};

pub const VIEW: View = View::new("calls", "Calls", render);

/// The rows of the overview's table.
const TOP: usize = 3;
const FAILURES_BYTES: usize = 60_000;
const MAX_LINE_CHARACTERS: usize = 1000;

#[derive(Template)]
#[template(path = "views/failure.html")]
struct Failure {
    headline: String,
    fault: Option<Prose>,
    example: String,
    site: String,
}

#[derive(Template)]
#[template(path = "views/calls.html")]
struct Calls<'a> {
    data: &'a Data<'a>,
    calls: Table,
    failures: Vec<Html>,
}

fn render(data: &Data<'_>) -> Option<Html> {
    let summary = data.summary;
    let total_ns = sum(summary.calls.iter().map(|call| call.total_ns));
    let row = |call: &CallRow| {
        let [name, number, total, share] = totals(call, total_ns);
        let mean = Cell::number(call.total_ns / call.count.max(1), duration);
        [name, number, total, share, mean, Cell::if_any(call.errors, count).class("fault")]
    };
    let columns = [
        Text("Call"),
        Number("Count"),
        Number("Total"),
        Number("Share"),
        Number("Mean"),
        Number("Failed"),
    ];
    let calls = Calls {
        data,
        calls: Table::new(columns, summary.calls.iter().map(row)).rest(data.every_row()),
        failures: within(FAILURES_BYTES, summary.failed_calls.iter().map(failure)),
    };
    Some(Html::of(&calls))
}

pub fn top(data: &Data<'_>) -> Table {
    let calls = &data.summary.calls;
    let total_ns = sum(calls.iter().map(|call| call.total_ns));
    let columns = [Text("Call"), Number("Count"), Number("Total"), Number("Share")];
    Table::new(columns, calls.iter().take(TOP).map(|call| totals(call, total_ns)))
}

fn totals(call: &CallRow, all_ns: u64) -> [Cell; 4] {
    [
        Cell::text(call.name).class("name"),
        Cell::number(call.count, count),
        Cell::number(call.total_ns, duration),
        Cell::share(call.total_ns, all_ns),
    ]
}

fn failure(failed: &FailedCall) -> Failure {
    let line = |text: &str| clip(text, MAX_LINE_CHARACTERS);
    Failure {
        headline: line(&how_it_failed(failed)),
        fault: fault(failed).map(|fault| Prose::new(&line(&fault))),
        example: line(&failed.example),
        site: line(&failed.site),
    }
}

impl Calls<'_> {
    fn none(&self, thing: &str) -> Prose {
        match self.data.some_run(|run| run.no_calls) {
            true => Prose::new("Unknown: `--no-calls` left the calls out of the trace."),
            false => Prose::new(&self.data.none(thing)),
        }
    }
}
