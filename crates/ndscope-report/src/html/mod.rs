//! The report: one HTML file that needs no network.

mod escape;
mod shell;
mod timeline;

pub(crate) use escape::Printable;
use ndscope_analysis::Summary;
use ndscope_model::TraceInfo;
use shell::Section;
pub use timeline::Timeline;

/// What every view may use.
pub struct Context<'a> {
    pub summary: &'a Summary,
    pub info: &'a TraceInfo,
    /// The trace's path, as the user would type it.
    pub trace: &'a str,
}

pub fn page(context: &Context<'_>, timeline: Timeline) -> String {
    let html = timeline.render(context);
    shell::page(context, &[Section { id: "timeline", title: "Timeline", badge: 0, html }])
}
