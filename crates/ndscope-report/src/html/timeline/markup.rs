//! The section's HTML: the static picture, the frame that scripts fill, and their data.

use super::layout::{Row, RowKind};
use super::pack::{self, Packed};
use super::picture;
use super::scene::Scene;
use super::spans::State;
use crate::html::Context;
use ndscope_analysis::job::Job;
use ndscope_model::imported::Starts;
use ndscope_model::text::{counted, duration, printable};
use rustc_hash::FxHashMap;

const FRAME: &str = include_str!("../../../assets/timeline/frame.html");

pub fn section(scene: &Scene, context: &Context<'_>) -> String {
    let starts = context.summary.starts;
    let has_only_totals = starts == Some(Starts::Totals) && scene.spans.is_empty();
    let is_bare =
        |row: &Row| row.lane.is_none() && row.activity.is_none() && row.kind != RowKind::Device;
    if scene.rows.iter().all(is_bare) || has_only_totals {
        let why = match scene.is_clipped {
            _ if has_only_totals => "No timeline: the log has only a total for each name.",
            true => "No event lies between --from and --to.",
            false => "The trace holds no event to show. The overview says why.",
        };
        return format!(r#"<p class="tl-empty">{why}</p>"#);
    }
    let kernels = context.summary.kernels.iter();
    let short: FxHashMap<_, _> = kernels.map(|it| (&it.name, &it.short_name)).collect();
    let svg = picture::svg(scene, |series| {
        let name = &scene.catalog.name_of(series).text;
        short.get(name).copied().unwrap_or(name)
    });
    let caption = escaped(&caption(scene, context.summary.job.as_ref()));
    let Packed { description, columns, texts } = pack::pack(scene, context);
    let caveat = starts.and_then(caveat).map(|it| format!(r#"<p class="tl-caveat">{it}</p>"#));
    let caveat = caveat.unwrap_or_default();
    let frame = FRAME.replacen('\n', &format!("\n{caveat}"), 1);
    let mut html = format!(
        r#"<figure class="tl-picture">{caveat}{svg}<figcaption>{caption}</figcaption></figure>{frame}"#
    );
    for (name, data) in [("description", description), ("columns", columns), ("texts", texts)] {
        html.extend([r#"<script type="text/plain" id="tl-"#, name, r#"">"#, &data, "</script>"]);
    }
    html
}

fn caveat(starts: Starts) -> Option<&'static str> {
    match starts {
        Starts::Device => None,
        Starts::Host => {
            Some("Starts are estimates: the log stamps each call, and not the device's work.")
        }
        Starts::Absent | Starts::Totals => Some(
            "This is no record of time. The log has no start times, so its commands are laid end to end, in its order.",
        ),
    }
}

fn caption(scene: &Scene, job: Option<&Job>) -> String {
    let (from, to) = (duration(scene.first_view.start), duration(scene.first_view.end));
    let mut caption = format!("The run from {from} to {to}.");
    if let more @ 1.. = scene.rows.len().saturating_sub(picture::shown(scene).len()) {
        caption += &format!(" The picture leaves out {}.", counted(more as u64, "lane"));
    }
    if scene.spans.iter().any(|span| span.state == State::Open) {
        caption += " What never ended is hatched.";
    }
    if let Some(thinning) = scene.thinning() {
        caption += &format!(" Thinned: {thinning}");
    }
    if let Some(job) = job {
        caption += &format!(" It is of {}.", printable(&crate::ranks::extent(job)));
    }
    caption + " Allow scripts to zoom, search and select."
}

/// For an element's contents.
pub fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
