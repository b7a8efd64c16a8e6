//! The ranges that the program annotated.

use super::{Data, View};
use crate::html::widgets::Column::{Number, Text};
use crate::html::widgets::{Cell, Html, Table};
use askama::Template;
use ndscope_analysis::RangeRow;
use ndscope_model::text::{count, duration};

pub const VIEW: View = View::new("ranges", "Ranges", render);

#[derive(Template)]
#[template(path = "views/ranges.html")]
struct Ranges {
    ranges: Table,
}

fn render(data: &Data<'_>) -> Option<Html> {
    const WHY: &str = "--no-calls left out the calls that tell";
    let row = |range: &RangeRow| {
        [
            Cell::text(&range.name).class("name"),
            Cell::remark(&range.domain),
            Cell::number(range.count, count),
            Cell::number(range.total_ns, duration),
            Cell::number(range.total_ns / range.count.max(1), duration),
            Cell::or_unknown(range.launches, count, WHY),
            Cell::or_unknown(range.device_ns, duration, WHY),
            Cell::if_any(range.open, count),
        ]
    };
    let columns = [
        Text("Range"),
        Text("Domain"),
        Number("Count"),
        Number("Total"),
        Number("Mean"),
        Number("Launches"),
        Number("Device time"),
        Number("Never ended"),
    ];
    let ranges = Table::new(columns, data.summary.ranges.iter().map(row)).rest(data.every_row());
    (!ranges.is_empty()).then(|| Html::of(&Ranges { ranges }))
}
