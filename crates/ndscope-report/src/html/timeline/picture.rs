//! The timeline's first view as SVG, for readers who block scripts.

use super::catalog::Group;
use super::layout::{Row, RowKind};
use super::markup::escaped;
use super::scene::Scene;
use super::spans::State;
use crate::html::job::Mark;
use ndscope_model::CallKind;
use ndscope_model::text::printable;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::ops::Range;

const MAX_ROWS: usize = 48;
const LABELS_WIDTH: usize = 240;
const COLUMNS: usize = 1100;
const RULER_HEIGHT: usize = 28;
const ROW_HEIGHT: usize = 22;
const BAR_HEIGHT: usize = 16;
const CHARACTER_WIDTH: usize = 7;
/// The steps of opacity, each of which has a class.
const SHADES: f64 = 3.0;
const HATCH: &str = r#"<pattern id="tl-hatch" width="6" height="6" patternUnits="userSpaceOnUse" patternTransform="rotate(45)"><path d="M1 0v6"/></pattern>"#;

/// One pixel's width of one lane.
#[derive(Clone, Copy, Default)]
struct Cell {
    /// From 0 to 1.
    covered: f64,
    /// The colour of what covers the most, and how much that is.
    tone: Option<(&'static str, f64)>,
    /// Something that never ended lies in it.
    is_open: bool,
}

struct Picture<'a> {
    scene: &'a Scene,
    cells: Vec<Vec<Cell>>,
    svg: String,
}

/// A job whose lanes do not fit shows a row for each rank.
fn shows_ranks(scene: &Scene) -> bool {
    scene.is_job && (scene.rows.len() > MAX_ROWS || scene.ranks_with_lanes.is_some())
}

/// Of too many ranks, the marked ones and the first.
pub fn shown(scene: &Scene) -> Vec<&Row> {
    if !shows_ranks(scene) {
        return scene.rows.iter().take(MAX_ROWS).collect();
    }
    let mut places = BTreeSet::new();
    let ranks = scene.rows.iter().filter(|row| row.numbers.is_some());
    for row in ranks.clone().filter(|row| row.mark.is_some()).take(MAX_ROWS / 4).chain(ranks) {
        if places.len() + 2 <= MAX_ROWS {
            places.extend([row.parent].into_iter().chain(row.host));
        }
    }
    places.into_iter().map(|place| &scene.rows[place]).collect()
}

/// `label` gives the text for a series.
pub fn svg<'a>(scene: &Scene, label: impl Fn(u32) -> &'a str) -> String {
    let (rows, has_lanes) = (shown(scene), !shows_ranks(scene));
    let (width, height) = (LABELS_WIDTH + COLUMNS, top(rows.len()));
    let svg = format!(
        r#"<svg viewBox="0 0 {width} {height}" role="img" aria-label="The timeline's lanes">{HATCH}"#
    );
    let mut picture =
        Picture { scene, cells: vec![vec![Cell::default(); COLUMNS]; rows.len()], svg };
    if has_lanes {
        picture.cover_with_events();
    }
    picture.ruler(height);
    for (place, row) in rows.iter().enumerate() {
        picture.cover_with_steps(place, row);
        if !has_lanes {
            picture.cover_with_activity(place, row);
        }
        picture.row(place, row);
        picture.hatch(place);
    }
    if has_lanes {
        picture.label_spans(label);
    }
    picture.svg + "</svg>"
}

fn top(row: usize) -> usize {
    RULER_HEIGHT + row * ROW_HEIGHT
}

fn tone(group: Group) -> &'static str {
    match group {
        Group::Kernel | Group::Work | Group::Call(CallKind::Launch) => "device",
        Group::Transfer | Group::Call(CallKind::Transfer) => "transfer",
        Group::Build | Group::Call(CallKind::Build) => "build",
        Group::Call(CallKind::Wait) => "wait",
        Group::Command | Group::Call(_) | Group::Range => "host",
    }
}

fn shortened(text: &str, width: usize) -> String {
    let room = width / CHARACTER_WIDTH;
    match text.chars().nth(room) {
        Some(_) => {
            escaped(&text.chars().take(room.saturating_sub(1)).chain(['…']).collect::<String>())
        }
        None => escaped(text),
    }
}

impl Picture<'_> {
    fn x(&self, ns: u64) -> f64 {
        let view = &self.scene.first_view;
        (ns as f64 - view.start as f64) * COLUMNS as f64 / (view.end - view.start).max(1) as f64
    }

    /// The cells that a stretch of time reaches into, each with its column.
    fn touched(
        &mut self,
        row: usize,
        during: &Range<u64>,
    ) -> impl Iterator<Item = (usize, &mut Cell)> {
        let (left, right) = (self.x(during.start), self.x(during.end));
        let cells = self.cells.get_mut(row).filter(|_| right >= 0.0).map_or(&mut [][..], |it| it);
        cells.iter_mut().enumerate().take((right as usize).saturating_add(1)).skip(left as usize)
    }

    fn cover(&mut self, row: usize, during: Range<u64>, density: f64, tone: &'static str) {
        let (left, right) = (self.x(during.start).max(0.0), self.x(during.end));
        for (column, cell) in self.touched(row, &during) {
            let part = (right.min(column as f64 + 1.0) - left.max(column as f64)) * density;
            cell.covered += part;
            // A failure shows however short it is.
            let weight = if tone == "fault" { f64::MAX } else { part };
            if cell.tone.is_none_or(|(_, most)| weight > most) {
                cell.tone = Some((tone, weight));
            }
        }
    }

    fn cover_with_events(&mut self) {
        let scene = self.scene;
        for (series, bin) in scene.events() {
            let row = scene.row_of(series);
            let density = bin.total_ns as f64 / (bin.end_ns - bin.start_ns).max(1) as f64;
            let density = if scene.rows[row].kind == RowKind::Untimed { 0.0 } else { density };
            let group = scene.catalog.name_of(series).group;
            self.cover(row, bin.start_ns..bin.end_ns, density, tone(group));
            if scene.rows[row].kind == RowKind::Queue && group.keeps_device_busy() {
                self.cover(scene.rows[row].parent, bin.start_ns..bin.end_ns, density, "busy");
            }
        }
        for span in &scene.spans {
            let (row, during) = (scene.row_of(span.series), span.start_ns..span.end_ns());
            match span.state {
                State::Done => {}
                State::Failed => self.cover(row, during, 0.0, "fault"),
                State::Open => self.touched(row, &during).for_each(|it| it.1.is_open = true),
            }
        }
    }

    fn cover_with_activity(&mut self, place: usize, row: &Row) {
        let tone = match row.mark {
            None => "busy",
            Some(Mark::Straggler) => "straggler",
            Some(Mark::Died | Mark::Missing) => "fault",
        };
        let grid = &self.scene.grid;
        for (during, share) in row.activity.into_iter().flat_map(|row| grid.busy(row)) {
            self.cover(place, during, share, tone);
        }
    }

    fn cover_with_steps(&mut self, place: usize, row: &Row) {
        let (Some(lane), Some(gauge)) = (row.lane, row.gauge) else { return };
        let steps = self.scene.counters.steps(lane);
        let full = gauge.full.unwrap_or(steps.iter().map(|step| step.value).fold(0.0, f64::max));
        let tone = if gauge.unit == "share" { "cpu" } else { "counter" };
        let ends = steps.iter().skip(1).map(|step| step.at_ns).chain([self.scene.bounds.end]);
        for (step, end_ns) in steps.iter().zip(ends).filter(|(step, _)| step.value > 0.0) {
            self.cover(place, step.at_ns..end_ns, step.value / full, tone);
        }
    }

    fn ruler(&mut self, height: usize) {
        let view = self.scene.first_view.clone();
        let rough_ns = ((view.end - view.start) / 10).max(1);
        let power = 10_u64.pow(rough_ns.ilog10());
        let step_ns = [1, 2, 5].map(|it| it * power).into_iter().find(|&it| it >= rough_ns);
        let step_ns = step_ns.unwrap_or(10 * power);
        let decimals = 9_usize.saturating_sub(step_ns.ilog10() as usize);
        for tick in view.start.div_ceil(step_ns)..=view.end / step_ns {
            let (ns, seconds) = (tick * step_ns, (tick * step_ns) as f64 / 1e9);
            let x = LABELS_WIDTH + self.x(ns) as usize;
            _ = write!(self.svg, r#"<path class="tl-tick" d="M{x}.5 8V{height}"/>"#);
            let (x, label) = (x + 5, format!("{seconds:.decimals$} s"));
            if x + label.len() * CHARACTER_WIDTH <= LABELS_WIDTH + COLUMNS {
                _ = write!(self.svg, r#"<text class="tl-quiet" x="{x}" y="19">{label}</text>"#);
            }
        }
    }

    fn row(&mut self, place: usize, row: &Row) {
        let (y, bottom) = (top(place), top(place + 1) - (ROW_HEIGHT - BAR_HEIGHT) / 2);
        let (x, width, class) = match row.kind {
            RowKind::Process if row.host.is_some() => (16, COLUMNS, "tl-heading"),
            RowKind::Host | RowKind::Process => (8, COLUMNS, "tl-heading"),
            RowKind::Device => (16, LABELS_WIDTH - 24, "tl-heading"),
            _ => (
                28,
                (LABELS_WIDTH - 36).saturating_sub(row.note.len() * CHARACTER_WIDTH),
                "tl-lane",
            ),
        };
        let note = match row.activity.filter(|_| shows_ranks(self.scene)) {
            Some(_) => {
                let taken = x + (row.label.len() + 1) * CHARACTER_WIDTH;
                shortened(&row.note, LABELS_WIDTH.saturating_sub(taken))
            }
            None => escaped(&row.note),
        };
        let (label, whole) = (shortened(&row.label, width), LABELS_WIDTH + COLUMNS);
        if row.kind == RowKind::Process {
            _ = write!(self.svg, r#"<path class="tl-band" d="M0 {y}h{whole}v{ROW_HEIGHT}H0"/>"#);
        }
        _ = write!(
            self.svg,
            r#"<text class="{class}" x="{x}" y="{}">{label} <tspan class="tl-quiet">{note}</tspan></text>"#,
            y + 15
        );

        // Counters vary in height, and events in shade.
        let look = |cell: &Cell| {
            let level = |levels: f64| (cell.covered * levels).round().clamp(1.0, levels) as usize;
            let (tone, _) = cell.tone?;
            Some(match row.gauge {
                Some(_) => (tone, 2, level(BAR_HEIGHT as f64)),
                None if tone == "fault" || cell.is_open => (tone, SHADES as usize, BAR_HEIGHT),
                None => (tone, level(SHADES), BAR_HEIGHT),
            })
        };
        let (mut paths, mut x) = (BTreeMap::<_, String>::new(), LABELS_WIDTH);
        for run in self.cells[place].chunk_by(|a, b| look(a) == look(b)) {
            if let Some((tone, shade, height)) = look(&run[0]) {
                let (path, length) = (paths.entry((tone, shade)).or_default(), run.len());
                _ = write!(path, "M{x} {bottom}h{length}v-{height}h-{length}");
            }
            x += run.len();
        }
        for ((tone, shade), path) in paths {
            _ = write!(self.svg, r#"<path class="tl-{tone} tl-shade-{shade}" d="{path}"/>"#);
        }
    }

    fn hatch(&mut self, place: usize) {
        let (mut x, y) = (LABELS_WIDTH, top(place) + (ROW_HEIGHT - BAR_HEIGHT) / 2);
        for run in self.cells[place].chunk_by(|a, b| a.is_open == b.is_open) {
            let length = run.len();
            if run[0].is_open {
                let path = format!("M{x} {y}h{length}v{BAR_HEIGHT}h-{length}");
                _ = write!(self.svg, r#"<path class="tl-open" fill="url(#tl-hatch)" d="{path}"/>"#);
            }
            x += length;
        }
    }

    fn label_spans<'a>(&mut self, label: impl Fn(u32) -> &'a str) {
        let mut free_from = vec![0.0; self.cells.len()];
        for span in &self.scene.spans {
            let row = self.scene.row_of(span.series);
            let left = self.x(span.start_ns).max(0.0);
            let right = self.x(span.end_ns()).min(COLUMNS as f64);
            let is_wide = right - left > (7 * CHARACTER_WIDTH) as f64;
            let Some(free) = free_from.get_mut(row).filter(|free| is_wide && **free <= left) else {
                continue;
            };
            *free = right;
            let ending = match span.state {
                State::Done => "",
                State::Failed => " (failed)",
                State::Open => " (unfinished)",
            };
            let text = printable(label(span.series)) + ending;
            let text = shortened(&text, (right - left) as usize - 8);
            let (x, y) = (LABELS_WIDTH + left as usize, top(row));
            _ = write!(
                self.svg,
                r#"<path class="tl-seam" d="M{x}.5 {}v{BAR_HEIGHT}"/><text class="tl-inside" x="{}" y="{}">{text}</text>"#,
                y + (ROW_HEIGHT - BAR_HEIGHT) / 2,
                x + 5,
                y + 15
            );
        }
    }
}
