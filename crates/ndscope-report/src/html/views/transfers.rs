//! Transfers and other commands by kind, and bandwidth against size.

use super::{Data, View};
use crate::html::folds::{Bin, Direction};
use crate::html::widgets::Column::{Number, Text};
use crate::html::widgets::{Axis, Cell, Chart, Html, Table, Unit};
use crate::summary::untimed;
use askama::Template;
use ndscope_analysis::CommandRow;
use ndscope_model::CommandKind;
use ndscope_model::text::{bandwidth, bytes, count, counted, duration};

pub const VIEW: View = View::new("transfers", "Transfers", render);

#[derive(Template)]
#[template(path = "views/transfers.html")]
struct Transfers<'a> {
    data: &'a Data<'a>,
    transfers: Table,
    chart: Option<Chart>,
    others: Table,
}

fn render(data: &Data<'_>) -> Option<Html> {
    let summary = data.summary;
    let transfers = Transfers {
        data,
        transfers: table(summary.transfers.iter().collect()),
        chart: chart(data),
        others: table(summary.fills.iter().chain(&summary.other_commands).collect()),
    };
    Some(Html::of(&transfers))
}

fn direction(kind: &str) -> &'static str {
    match kind {
        "write" => "host to device",
        "read" => "device to host",
        "copy" => "device to device",
        _ => "",
    }
}

fn table(mut rows: Vec<&CommandRow>) -> Table {
    rows.sort_by_key(|row| std::cmp::Reverse(row.timing.total_ns));
    let row = |row: &CommandRow| {
        let size = match (row.bytes, row.unknown_sizes) {
            (0, 0) => Cell::default(),
            (0, _) => Cell::unknown("their sizes were not recorded"),
            (size, 0) => Cell::number(size, bytes),
            (size, some) => Cell::number(size, |size| format!("≥ {}", bytes(size)))
                .tip(&format!("{} of unknown size", counted(some, "command"))),
        };
        let pageable = |number| format!("{} ({})", count(number), bytes(row.pageable_bytes));
        let untimed = untimed(&row.timing);
        [
            Cell::text(row.kind),
            Cell::remark(direction(row.kind)),
            Cell::number(row.count, count),
            size,
            Cell::or_unknown(row.timing.total_ns, duration, &untimed),
            Cell::if_any(row.bytes_per_second.unwrap_or(0), bandwidth),
            Cell::if_any(row.pageable, pageable),
            Cell::remark(untimed),
        ]
    };
    let columns = [
        Text("Kind"),
        Text("Direction"),
        Number("Count"),
        Number("Bytes"),
        Number("Total"),
        Number("Bandwidth"),
        Number("Pageable"),
        Text("Without times"),
    ];
    Table::new(columns, rows.into_iter().map(row))
}

/// The mean size, and the bytes a second.
fn point(bin: &Bin) -> (f64, f64) {
    (bin.x(), 1e9 * bin.x_sum / bin.y_sum)
}

fn chart(data: &Data<'_>) -> Option<Chart> {
    let series: Vec<_> =
        data.bandwidths.0.iter().map(|(key, bins)| (*key, bins.sorted())).collect();
    let axis = |label, unit, value: fn((f64, f64)) -> f64| {
        let values = || series.iter().flat_map(|(_, bins)| bins).map(point).map(value);
        Some(Axis::log(label, unit, values().reduce(f64::min)?, values().reduce(f64::max)?))
    };
    let x = axis("size of a transfer", Unit::Bytes, |point| point.0)?;
    let y = axis("bandwidth", Unit::BytesPerSecond, |point| point.1)?;
    let mut chart = Chart::new("Bandwidth against size", x, y);
    for (Direction { kind, is_pageable }, bins) in &series {
        let colour = match kind {
            CommandKind::Write => "first",
            CommandKind::Read => "second",
            _ => "third",
        };
        let (style, name) = (format!("{colour} large"), direction(kind.name()));
        let (style, name) = match is_pageable {
            true => (format!("{style} dashed"), format!("{name}, pageable")),
            false => (style, name.into()),
        };
        chart.line(&style, bins.iter().map(point));
        chart.dots(&style, bins.iter().map(point));
        if *is_pageable {
            chart.dots("hole", bins.iter().map(point));
        }
        for bin in bins {
            let ((size, rate), transfers) = (point(bin), counted(bin.count, "transfer"));
            let (mean, each) = (bytes(size as u64), duration(bin.y() as u64));
            let rate = bandwidth(rate as u64);
            chart.tip_at(point(bin), format!("{name}: {transfers} of {mean}, {each} each, {rate}"));
        }
        chart.legend(&style, name);
    }
    Some(chart.caption(
        "Each point is the mean of the transfers of about that size. A small transfer pays a \
         fixed cost, so fewer and larger ones move the same data sooner.",
    ))
}
