//! The scene as `data.js` reads it: a description in JSON, columns of numbers, and texts.

use super::activity::Grid;
use super::catalog::{Group, LaneKind};
use super::layout::Row;
use super::room::{self, Cost};
use super::scene::Scene;
use super::spans::{CommandPart, Span, State, Wait};
use crate::html::Context;
use base64::Engine;
use ndscope_model::text::{count, printable, shell_word};
use rustc_hash::FxHashMap;
use serde::Serialize;

/// JavaScript holds no larger integer exactly.
const MAX_NUMBER: u64 = (1 << 53) - 1;
const MAX_PACKED_TEXT_BYTES: usize = 5_000_000;
/// Higher levels take several times as long, and gain a few percent.
const DEFLATE_LEVEL: u8 = 2;

/// Each is deflated and in base64, so that no text of the user's can end its element.
pub struct Packed {
    pub description: String,
    pub columns: String,
    pub texts: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Description<'a> {
    /// As a shell would need it typed.
    trace: String,
    with_source: bool,
    bounds: [u64; 2],
    first_view: [u64; 2],
    is_clipped: bool,
    /// Only a window of the run was recorded.
    records_part: bool,
    calls_are_complete: bool,
    lanes: &'a [Row],
    names: Vec<NameEntry<'a>>,
    sites: &'a [String],
    cell: u64,
    thinning: Option<String>,
    exceeded: Vec<String>,
    job: Option<Job>,
    grid: &'a Grid,
    ranks_with_lanes: Option<&'a str>,
}

#[derive(Serialize)]
struct Job {
    ranks: usize,
    /// Its ranks and hosts, and how well their clocks agree.
    extent: String,
}

#[derive(Serialize)]
struct NameEntry<'a> {
    group: &'static str,
    /// Of a call.
    kind: &'static str,
    text: &'a str,
    label: String,
    cost: Cost,
}

struct Texts {
    packed: String,
    /// How many events lack theirs.
    missing: u64,
    /// The share of the bound that one byte of text takes when it is packed.
    share_of_a_byte: f32,
}

/// Numbers of 7 bits a byte, the lowest first.
#[derive(Default)]
struct Column {
    count: u64,
    bytes: Vec<u8>,
}

impl Column {
    fn push(&mut self, number: u64) {
        let mut rest = number.min(MAX_NUMBER);
        while rest >= 0x80 {
            self.bytes.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        self.bytes.push(rest as u8);
        self.count += 1;
    }
}

/// Named columns, each after its length.
#[derive(Default)]
struct Columns {
    names: Vec<&'static str>,
    all: Column,
}

impl Columns {
    fn add(&mut self, name: &'static str, numbers: impl IntoIterator<Item = u64>) {
        let mut column = Column::default();
        numbers.into_iter().for_each(|number| column.push(number));
        self.names.push(name);
        self.all.push(column.count);
        self.all.bytes.append(&mut column.bytes);
    }
}

pub fn pack(scene: &Scene, context: &Context<'_>) -> Packed {
    let mut columns = Columns::default();
    let texts = add_texts(&mut columns, &scene.spans, scene);
    add_events(&mut columns, scene);
    add_commands(&mut columns, scene);
    add_counters(&mut columns, scene);
    columns.add("activity", scene.grid.levels.iter().map(|&level| level.into()));

    let mut exceeded = scene.exceeded();
    if texts.missing != 0 {
        exceeded.push(format!("The arguments of {} events did not fit.", count(texts.missing)));
    }
    let records_part = context.info.runs.iter().any(|run| run.limits.records_part());
    let description = Description {
        trace: shell_word(context.trace),
        with_source: scene.with_source,
        bounds: [scene.bounds.start, scene.bounds.end],
        first_view: [scene.first_view.start, scene.first_view.end],
        is_clipped: scene.is_clipped,
        records_part,
        calls_are_complete: context.summary.calls_are_complete && !records_part,
        lanes: &scene.rows,
        names: names(scene, context, texts.share_of_a_byte),
        sites: &scene.catalog.sites,
        cell: scene.cell_ns,
        thinning: scene.thinning(),
        exceeded,
        job: context.summary.job.as_ref().map(|job| Job {
            ranks: job.ranks.len(),
            extent: printable(&crate::ranks::extent(job)),
        }),
        grid: &scene.grid,
        ranks_with_lanes: scene.ranks_with_lanes.as_deref(),
    };
    let json = serde_json::to_vec(&(description, &columns.names)).expect("it has no maps");
    Packed { description: encode(&json), columns: encode(&columns.all.bytes), texts: texts.packed }
}

fn encode(bytes: &[u8]) -> String {
    let deflated = miniz_oxide::deflate::compress_to_vec_zlib(bytes, DEFLATE_LEVEL);
    base64::engine::general_purpose::STANDARD.encode(deflated)
}

fn names<'a>(scene: &'a Scene, context: &Context<'_>, packed_share: f32) -> Vec<NameEntry<'a>> {
    let kernels = context.summary.kernels.iter();
    let short: FxHashMap<_, _> = kernels.map(|it| (&it.name, &it.short_name)).collect();
    let entries = scene.catalog.names.iter().map(|name| {
        let short = short.get(&name.text).filter(|_| name.group == Group::Kernel);
        NameEntry {
            group: name.group.name(),
            kind: if let Group::Call(kind) = name.group { kind.name() } else { "" },
            text: &name.text,
            label: printable(short.unwrap_or(&&name.text)),
            cost: room::cost(name, scene, packed_share),
        }
    });
    entries.collect()
}

fn add_texts(columns: &mut Columns, spans: &[Span], scene: &Scene) -> Texts {
    // What does not fit is cut from the end, and so the calls that went well come last.
    let is_plain = |span: &Span| span.command.is_none() && span.state == State::Done;
    let by_worth =
        spans.iter().filter(|it| !is_plain(it)).chain(spans.iter().filter(|it| is_plain(it)));
    let (mut numbers, mut texts) = (FxHashMap::default(), Vec::new());
    for text in by_worth.filter_map(|span| span.text.as_deref()) {
        numbers.entry(text.as_str()).or_insert_with(|| {
            texts.push(text.as_str());
            texts.len()
        });
    }
    let mut packed = encode(texts.concat().as_bytes());
    let unpacked_bytes = texts.iter().map(|text| text.len()).sum::<usize>().max(1);
    let share_of_a_byte =
        packed.len() as f32 / unpacked_bytes as f32 / MAX_PACKED_TEXT_BYTES as f32;
    while packed.len() > MAX_PACKED_TEXT_BYTES {
        let share = 0.9 * MAX_PACKED_TEXT_BYTES as f64 / packed.len() as f64;
        texts.truncate((texts.len() as f64 * share) as usize);
        packed = encode(texts.concat().as_bytes());
    }

    // A series mostly repeats its text, or has one that is a few places further on.
    let (mut latest, mut missing) = (vec![0; scene.catalog.series.len()], 0);
    let steps = spans.iter().map(|span| {
        let number = span.text.as_ref().map(|text| numbers[text.as_str()]);
        let number = number.filter(|&number| number <= texts.len()).unwrap_or(0);
        missing +=
            u64::from(number == 0 && scene.catalog.name_of(span.series).group != Group::Range);
        signed(number, std::mem::replace(&mut latest[span.series as usize], number))
    });
    columns.add("spanText", steps);
    columns.add("textLength", texts.iter().map(|text| text.len() as u64));
    Texts { packed, missing, share_of_a_byte }
}

fn add_events(columns: &mut Columns, scene: &Scene) {
    let series = &scene.catalog.series;
    columns.add("seriesLane", series.iter().map(|it| scene.row_of_lane[it.lane as usize] as u64));
    columns.add("seriesName", series.iter().map(|it| it.name.into()));

    let spans = || scene.spans.iter();
    columns.add("spanStart", differences(spans().map(|span| span.start_ns)));
    columns.add("spanDuration", spans().map(|span| span.duration_ns));
    columns.add("spanSeries", spans().map(|span| span.series.into()));
    columns.add("spanState", spans().map(|span| span.state as u64));
    columns.add("spanSite", spans().map(|span| span.site.map_or(0, |site| site.get().into())));

    let bins = || scene.bins.iter().map(|(_, bin)| bin);
    columns.add("binSeries", scene.bins.iter().map(|&(series, _)| series.into()));
    columns.add("binStart", differences(bins().map(|bin| bin.start_ns)));
    columns.add("binLength", bins().map(|bin| bin.end_ns - bin.start_ns));
    columns.add("binCount", bins().map(|bin| bin.count));
    columns.add("binTotal", bins().map(|bin| bin.total_ns));
    columns.add("binBytes", bins().map(|bin| bin.bytes));
}

/// A link to another span is the distance to it, and 0 where it is not in the page.
fn add_commands(columns: &mut Columns, scene: &Scene) {
    let catalog = &scene.catalog;
    let commands: Vec<(usize, u32, &CommandPart)> = (scene.spans.iter().enumerate())
        .filter_map(|(at, it)| {
            Some((at, catalog.lane_of(it.series).process, &**it.command.as_ref()?))
        })
        .collect();
    let parts = || commands.iter().map(|command| command.2);
    // Each lead counts from the next, which makes the numbers small.
    columns.add("commandSubmitted", parts().map(|it| it.leads_ns[2]));
    columns.add("commandQueued", parts().map(|it| it.leads_ns[1].saturating_sub(it.leads_ns[2])));
    columns.add("commandEnqueued", parts().map(|it| it.leads_ns[0].saturating_sub(it.leads_ns[1])));
    columns.add("commandBytes", parts().map(|it| it.bytes.map_or(0, |it| it.saturating_add(1))));

    let callers: FxHashMap<_, _> = (catalog.lanes.iter().zip(&scene.row_of_lane))
        .filter(|(lane, _)| lane.kind == LaneKind::Calls)
        .map(|(lane, &row)| ((lane.process, lane.owner), row))
        .collect();
    let caller = |process, part: &CommandPart| {
        let own = callers.get(&(process, Some(part.thread?.into())));
        own.or(callers.get(&(process, None))).copied()
    };
    let call = |at: usize, process, part: &CommandPart| {
        let (row, start_ns) = (caller(process, part)?, scene.spans[at].start_ns - part.leads_ns[0]);
        let first = scene.spans.partition_point(|span| span.start_ns < start_ns);
        // Only a damaged trace has many events at one moment.
        let mut together =
            scene.spans[first..].iter().take(64).take_while(|it| it.start_ns == start_ns);
        Some(first + together.position(|span| scene.row_of(span.series) == row)?)
    };
    // Row 0 is a heading, and so can stand for none.
    columns.add("commandCaller", commands.iter().map(|it| caller(it.1, it.2).unwrap_or(0) as u64));
    let calls = commands.iter().map(|it| signed(call(it.0, it.1, it.2).unwrap_or(it.0), it.0));
    columns.add("commandCall", calls);

    let places: FxHashMap<_, _> = commands.iter().map(|it| ((it.1, it.2.id), it.0)).collect();
    let waits = || {
        let places = &places;
        commands.iter().flat_map(move |&(at, process, part)| {
            part.waits_for.iter().map(move |wait| (at, wait, places.get(&(process, wait.event))))
        })
    };
    columns.add("commandWaits", parts().map(|part| part.waits_for.len() as u64));
    columns.add("wait", waits().map(|(at, _, place)| signed(*place.unwrap_or(&at), at)));
    // Only an event that is not in the page needs its name.
    let name = |wait: &Wait| 2 * wait.event.min(MAX_NUMBER / 2) + u64::from(wait.is_user_event);
    columns.add("waitEvent", waits().map(|(_, wait, place)| place.map_or(name(wait), |_| 0)));
}

fn add_counters(columns: &mut Columns, scene: &Scene) {
    let steps = |row: &Row| row.lane.map_or(&[][..], |lane| scene.counters.steps(lane));
    let rows = || scene.rows.iter();
    columns.add("laneSteps", rows().map(|row| steps(row).len() as u64));
    columns.add("stepAt", rows().flat_map(|row| differences(steps(row).iter().map(|it| it.at_ns))));
    let values = rows().flat_map(|row| {
        let precision = row.gauge.map_or(1.0, |gauge| gauge.precision);
        // 0 stands for unknown.
        steps(row).iter().map(move |step| ((step.value / precision).round() + 1.0) as u64)
    });
    columns.add("stepValue", values);
}

fn differences(rising: impl Iterator<Item = u64>) -> impl Iterator<Item = u64> {
    rising.scan(0, |before, number| Some(number - std::mem::replace(before, number)))
}

/// `to - from`, with the sign in the lowest bit.
fn signed(to: usize, from: usize) -> u64 {
    2 * to.abs_diff(from) as u64 + u64::from(to < from)
}
