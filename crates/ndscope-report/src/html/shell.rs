//! What surrounds the views: the head, the bar with the tabs, the styles and the scripts.

use super::timeline;
use super::widgets::{Html, clip};
use askama::Template;
use std::io::Read;

const GENERATOR: &str = r#"<meta name="generator" content="ndscope">"#;
/// They hold [`GENERATOR`], and nothing from the trace.
const HEAD_BYTES: u64 = 256;
const MAX_TITLE_CHARACTERS: usize = 80;

const STYLES: &[&str] = &[
    include_str!("../../assets/theme.css"),
    include_str!("../../assets/page/shell.css"),
    include_str!("../../assets/page/content.css"),
    include_str!("../../assets/page/tables.css"),
    include_str!("../../assets/page/charts.css"),
    include_str!("../../assets/page/source.css"),
    include_str!("../../assets/page/profile.css"),
    include_str!("../../assets/page/counters.css"),
    timeline::STYLE,
];
/// These run before anything is drawn.
const HEAD_SCRIPTS: &[&str] = &[include_str!("../../assets/page/theme.js")];
const SCRIPTS: &[&str] = &[
    include_str!("../../assets/page/tabs.js"),
    include_str!("../../assets/page/tables.js"),
    include_str!("../../assets/page/kernels.js"),
    include_str!("../../assets/page/heat.js"),
    include_str!("../../assets/page/main.js"),
];

/// A view, rendered.
pub struct Section {
    pub id: &'static str,
    pub title: &'static str,
    /// How many things in it want the reader's attention.
    pub badge: usize,
    pub html: Html,
}

#[derive(Template)]
#[template(path = "shell.html")]
struct Shell<'a> {
    subject: &'a str,
    sections: &'a [Section],
}

impl Shell<'_> {
    fn has_timeline(&self) -> bool {
        self.sections.iter().any(|it| it.id == "timeline")
    }
}

pub fn page(subject: &str, sections: &[Section]) -> String {
    Shell { subject: &clip(subject, MAX_TITLE_CHARACTERS), sections }.to_string()
}

/// Whether `file` starts as a page that ndscope wrote.
pub fn is_report(file: impl Read) -> bool {
    let mut head = String::new();
    file.take(HEAD_BYTES).read_to_string(&mut head).is_ok() && head.contains(GENERATOR)
}

/// Joins ES modules, given in the order of their dependencies, into one function's body. Their
/// top-level names must differ, and each `import` must stand on one line.
fn bundle(modules: &[&str]) -> String {
    let lines = modules.iter().flat_map(|module| module.lines());
    let kept = lines.filter(|line| !line.starts_with("import "));
    let body: Vec<_> = kept.map(|line| line.strip_prefix("export ").unwrap_or(line)).collect();
    format!("(() => {{\n\"use strict\";\n{}\n}})();", body.join("\n"))
}
