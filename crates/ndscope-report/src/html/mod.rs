//! The report: one HTML file that needs no network, and is whole without scripts.
//!
//! [`folds`] gather what the summary lacks while the trace is read, and [`page`] shows both.

mod analysis;
mod counters;
mod folds;
mod job;
mod profile;
mod shell;
mod source;
#[cfg(test)]
mod tests;
mod timeline;
mod views;
mod widgets;

use crate::analyze::Analysis;
use folds::{Bandwidths, Launches};
pub use job::{MAX_RANKS_WITH_LANES, notable_ranks};
use ndscope_analysis::Summary;
use ndscope_analysis::counters::Counters;
use ndscope_analysis::profile::Profile;
use ndscope_model::TraceInfo;
pub use shell::is_report;
pub use source::leave_out_source;
use std::ops::Range;
pub use timeline::Timeline;

/// What every view may use.
pub struct Context<'a> {
    pub summary: &'a Summary,
    pub info: &'a TraceInfo,
    /// The trace's path, as the user would type it.
    pub trace: &'a str,
}

pub struct Options {
    /// What the timeline shows, counted from the trace's origin.
    pub window: Range<u64>,
    /// Without it, the summary must also go through [`leave_out_source`].
    pub with_source: bool,
}

pub type Folds = (Timeline, (Launches, Bandwidths));

pub fn folds(info: &TraceInfo, options: &Options) -> Folds {
    let launches = Launches::new(info.origin_ns, options.with_source);
    (Timeline::new(info, options), (launches, Bandwidths::default()))
}

pub fn merge(ours: Folds, (timeline, (launches, bandwidths)): Folds) -> Folds {
    (ours.0.merge(timeline), (ours.1.0.merge(launches), ours.1.1.merge(bandwidths)))
}

/// Whether the page would show kernel source, or a log that may quote some.
pub fn holds_source(summary: &Summary, (_, (launches, _)): &Folds) -> bool {
    launches.holds_source(summary)
}

pub fn page(context: &Context<'_>, folds: Folds) -> String {
    page_with_profiles(context, folds, &[], &[])
}

pub fn page_with_profiles(
    context: &Context<'_>,
    folds: Folds,
    profiles: &[Profile],
    counters: &[Counters],
) -> String {
    page_after(None, context, folds, profiles, counters)
}

/// The report, behind a view of the hottest kernels.
pub fn analysis_page(context: &Context<'_>, folds: Folds, analysis: &Analysis) -> String {
    let first = Some(analysis::section(analysis));
    page_after(first, context, folds, &analysis.profiles(), &analysis.counters())
}

fn page_after(
    first: Option<shell::Section>,
    context: &Context<'_>,
    (timeline, (launches, bandwidths)): Folds,
    profiles: &[Profile],
    counters: &[Counters],
) -> String {
    let Context { summary, info, trace } = *context;
    let timeline = widgets::Html::trusted(timeline.render(context));
    let data = views::Data { summary, info, trace, launches, bandwidths, timeline };
    let mut sections = views::sections(&data);
    let after_kernels = sections.iter().position(|it| it.id == "kernels").map_or(0, |at| at + 1);
    let added = [profile::section(profiles, false), counters::section(counters, false)];
    sections.splice(after_kernels..after_kernels, added.into_iter().flatten());
    sections.splice(..0, first);
    let command = crate::logs::subject(summary);
    shell::page(if command.is_empty() { trace } else { &command }, &sections)
}

/// A page with one launch's profile and no trace. Without `all_lines`, it has the lines near code
/// that ran.
pub fn profile_page(profile: &Profile, all_lines: bool) -> String {
    let section = profile::section(std::slice::from_ref(profile), all_lines);
    shell::page(&profile.figures.kernel, section.as_slice())
}

/// A page with launches' counters and no trace.
pub fn counters_page(result: &Counters, all_lines: bool) -> String {
    let mut names = crate::counters::words::short_names(result);
    names.dedup();
    let section = counters::section(std::slice::from_ref(result), all_lines);
    shell::page(&names.join(", "), section.as_slice())
}
