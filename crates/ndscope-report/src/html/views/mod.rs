//! The views, in the order of their tabs. Each is one module with its templates.

mod builds;
mod calls;
mod data;
mod findings;
mod kernels;
mod leaks;
mod logs;
mod machine;
mod overview;
mod ranges;
mod ranks;
mod samples;
mod sites;
mod transfers;

use super::shell::Section;
use super::widgets::Html;
pub use data::Data;

const VIEWS: &[View] = &[
    overview::VIEW,
    findings::VIEW,
    View::new("timeline", "Timeline", |data| Some(data.timeline.clone())),
    ranks::VIEW,
    kernels::VIEW,
    transfers::VIEW,
    samples::VIEW,
    calls::VIEW,
    ranges::VIEW,
    sites::VIEW,
    leaks::VIEW,
    builds::VIEW,
    machine::VIEW,
    logs::VIEW,
];

/// `None` leaves the view out, for what most programs never use.
type Render = fn(&Data<'_>) -> Option<Html>;

struct View {
    id: &'static str,
    title: &'static str,
    render: Render,
    badge: fn(&Data<'_>) -> usize,
}

impl View {
    const fn new(id: &'static str, title: &'static str, render: Render) -> Self {
        Self { id, title, render, badge: |_| 0 }
    }
}

pub fn sections(data: &Data<'_>) -> Vec<Section> {
    let section = |&View { id, title, render, badge }| {
        Some(Section { id, title, badge: badge(data), html: render(data)? })
    };
    VIEWS.iter().filter_map(section).collect()
}
