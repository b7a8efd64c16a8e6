//! The report: one HTML file that needs no network.

mod timeline;

use ndscope_analysis::Summary;
use ndscope_model::TraceInfo;
pub use timeline::Timeline;

/// What every view may use.
pub struct Context<'a> {
    pub summary: &'a Summary,
    pub info: &'a TraceInfo,
    /// The trace's path, as the user would type it.
    pub trace: &'a str,
}

pub fn page(context: &Context<'_>, timeline: Timeline) -> String {
    let style = [include_str!("../../assets/theme.css"), timeline::STYLE].concat();
    let (body, script) = (timeline.render(context), bundle(timeline::SCRIPTS));
    format!(
        "<!doctype html><meta charset=utf-8><style>{style}</style>\
         <section id=timeline>{body}</section><script>{script}</script>"
    )
}

/// Joins ES modules, given in the order of their dependencies, into one function's body. Their
/// top-level names must differ, and each `import` must stand on one line.
fn bundle(modules: &[&str]) -> String {
    let lines = modules.iter().flat_map(|module| module.lines());
    let kept = lines.filter(|line| !line.starts_with("import "));
    let body: Vec<_> = kept.map(|line| line.strip_prefix("export ").unwrap_or(line)).collect();
    format!("(() => {{\n\"use strict\";\n{}\n}})();", body.join("\n"))
}
