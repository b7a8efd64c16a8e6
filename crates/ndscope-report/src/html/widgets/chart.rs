//! A chart as inline SVG. The drawing stretches with the page, while text and strokes keep their size.

use super::Axis;
use askama::Template;
use askama::filters::HtmlSafe;
use std::ops::Range;

/// The drawing's width and height, in its own units.
const SIZE: f64 = 1000.0;
/// Half the width and height of the area in which a point shows its tooltip.
const REACH: (i32, i32) = (8, 35);

/// An area with a tooltip.
struct Tip {
    x: Range<i32>,
    y: Range<i32>,
    text: String,
}

#[derive(Template)]
#[template(path = "widgets/chart.html")]
pub struct Chart {
    title: &'static str,
    x: Axis,
    y: Axis,
    /// The classes and the outline of each path.
    paths: Vec<(String, String)>,
    tips: Vec<Tip>,
    /// Upright lines, each with its label.
    marks: Vec<(f64, String)>,
    legend: Vec<(String, String)>,
    caption: String,
}

impl HtmlSafe for Chart {}

/// `style` names classes of `charts.css`. All coordinates are values of the axes.
impl Chart {
    pub fn new(title: &'static str, x: Axis, y: Axis) -> Self {
        let (paths, tips, marks, legend, caption) = Default::default();
        Self { title, x, y, paths, tips, marks, legend, caption }
    }

    fn left(&self, x: f64) -> i32 {
        (self.x.place(x) * SIZE).round() as i32
    }

    fn top(&self, y: f64) -> i32 {
        ((1.0 - self.y.place(y)) * SIZE).round() as i32
    }

    pub fn bars(&mut self, style: &str, bars: impl IntoIterator<Item = (Range<f64>, f64)>) {
        // The lowest bar stays visible: it is often the outlier that one looks for.
        let bar = |(x, y): (Range<f64>, f64)| {
            let top = self.top(y).min(SIZE as i32 - 15);
            format!("M{} {SIZE}V{top}H{}V{SIZE}z", self.left(x.start) + 1, self.left(x.end) - 1)
        };
        self.paths.push((format!("bars {style}"), bars.into_iter().map(bar).collect()));
    }

    pub fn line(&mut self, style: &str, points: impl IntoIterator<Item = (f64, f64)>) {
        let point = |(x, y)| format!("{} {}", self.left(x), self.top(y));
        let points: Vec<_> = points.into_iter().map(point).collect();
        self.paths.push((format!("line {style}"), format!("M{}", points.join(" "))));
    }

    pub fn dots(&mut self, style: &str, points: impl IntoIterator<Item = (f64, f64)>) {
        let dot = |(x, y)| format!("M{} {}h0", self.left(x), self.top(y));
        self.paths.push((format!("dots {style}"), points.into_iter().map(dot).collect()));
    }

    pub fn whiskers(&mut self, style: &str, spans: impl IntoIterator<Item = (f64, Range<f64>)>) {
        let whisker = |(x, y): (f64, Range<f64>)| {
            format!("M{} {}V{}", self.left(x), self.top(y.start), self.top(y.end))
        };
        self.paths.push((format!("whiskers {style}"), spans.into_iter().map(whisker).collect()));
    }

    /// A tooltip for the whole height.
    pub fn tip(&mut self, x: Range<f64>, text: String) {
        let left = self.left(x.start);
        self.tips.push(Tip { x: left..self.left(x.end).max(left + 1), y: 0..SIZE as i32, text });
    }

    pub fn tip_at(&mut self, (x, y): (f64, f64), text: String) {
        let (x, y) = (self.left(x), self.top(y));
        self.tips.push(Tip { x: x - REACH.0..x + REACH.0, y: y - REACH.1..y + REACH.1, text });
    }

    pub fn mark(&mut self, x: f64, label: String) {
        self.marks.push((x, label));
    }

    pub fn legend(&mut self, style: &str, label: String) {
        self.legend.push((style.into(), label));
    }

    pub fn caption(self, caption: impl Into<String>) -> Self {
        Self { caption: caption.into(), ..self }
    }

    fn percent_from_left(&self, x: &f64) -> String {
        format!("{:.1}%", 100.0 * self.x.place(*x))
    }

    fn percent_from_top(&self, y: &f64) -> String {
        format!("{:.1}%", 100.0 * (1.0 - self.y.place(*y)))
    }

    fn grid(&self) -> String {
        let across = self.y.ticks.iter().map(|tick| format!("M0 {}H{SIZE}", self.top(tick.0)));
        let down = self.x.ticks.iter().map(|tick| format!("M{} 0V{SIZE}", self.left(tick.0)));
        across.chain(down).collect()
    }
}
