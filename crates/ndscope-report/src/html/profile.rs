//! Launches' per-line profiles: advice, a heat map and a roofline for each.

use super::shell::Section;
use super::widgets::{Chart, Fact, Facts, HeatMap, Html, Prose, Roofline, clip};
use crate::instrumented;
use crate::lines::figures::sheet;
use crate::lines::words;
use askama::Template;
use ndscope_analysis::profile::Profile;
use ndscope_model::kernel::{Omission, Place};
use ndscope_model::text::{count, duration, file_name};

const MAX_NAME_CHARACTERS: usize = 200;
const MAX_REMARKS: usize = 50;

/// Advice, or an omission.
struct Remark {
    /// The place's name, and the row that shows it.
    place: Option<(String, Option<String>)>,
    message: Prose,
    remedy: Prose,
}

struct Article {
    id: String,
    kernel: String,
    device: String,
    figures: Facts,
    difference: Option<Prose>,
    advice: Vec<Remark>,
    omissions: Vec<Remark>,
    more_remarks: usize,
    is_modelled: bool,
    heat_map: HeatMap,
    legend: Vec<(&'static str, Prose)>,
    roofline: Option<(Option<Chart>, Prose)>,
}

#[derive(Template)]
#[template(path = "profile/section.html")]
struct Articles {
    articles: Vec<Article>,
}

/// `None` if there are no profiles.
pub fn section(profiles: &[Profile], all_lines: bool) -> Option<Section> {
    let article = |(number, profile)| article(format!("lines-{number}"), profile, all_lines);
    let articles = Vec::from_iter((1..).zip(profiles).map(article));
    let badge = profiles.iter().map(|it| it.figures.findings.len()).sum();
    let html = Html::of(&Articles { articles });
    (!profiles.is_empty()).then_some(Section { id: "lines", title: "Kernel lines", badge, html })
}

fn figures(Profile { figures: lines, placement, output, .. }: &Profile) -> Facts {
    let roofline = lines.roofline.as_ref().zip(placement.as_ref()).map(|(roofline, placement)| {
        let peak = words::peak_name(roofline, placement);
        Fact::new("Reaches", words::share(placement)).note(format!("of {peak}"))
    });
    let output = output.output.map(|it| {
        Fact::new("Output", instrumented::id(it)).note("when instrumented, against the capsule's")
    });
    let always = [
        Fact::new("Time", duration(lines.plain_ns)).note("the median, without probes"),
        Fact::new("Work-items", count(lines.work_items)),
    ];
    Facts::figures(always.into_iter().chain(roofline).chain(output))
}

fn chart(profile: &Profile) -> Option<Chart> {
    let (roofline, placement) = profile.figures.roofline.as_ref().zip(profile.placement)?;
    let (requested, least) = (roofline.requested_bytes as f64, roofline.least_bytes as f64);
    let both = [
        ("second", "with the bytes that the source asks for", requested),
        ("present", "with a perfect cache", least),
    ];
    let one = [("present", "the launch", least)];
    let roofline = Roofline {
        title: "The launch under the device's measured peaks",
        arithmetic: &roofline.arithmetic,
        peaks: &roofline.peaks,
        operations: roofline.operations as f64,
        operations_per_second: placement.operations_per_second,
        points: if requested > least { &both } else { &one },
    };
    roofline.chart()
}

fn article(id: String, profile: &Profile, all_lines: bool) -> Article {
    let lines = &profile.figures;
    let heat_map = HeatMap::new(&id, sheet(profile), all_lines, "lines");
    let remark = |place: Option<&Place>, message: &str, remedy: &str| Remark {
        place: place.map(|it| {
            let name = format!("{}:{}", clip(file_name(&it.file), MAX_NAME_CHARACTERS), it.line);
            (name, heat_map.anchor(&it.file, it.line))
        }),
        message: Prose::new(message),
        remedy: Prose::new(remedy),
    };
    let advice = lines.findings.iter().map(|it| remark(Some(&it.place), &it.message, &it.remedy));
    let omission = |it: &Omission| remark(it.place.as_ref(), &it.reason, "");
    let legend = [("Modelled", words::model(lines)), ("Measured", words::clock(lines))];
    let legend = legend.into_iter().filter_map(|(name, text)| Some((name, Prose::new(&text?))));
    Article {
        kernel: clip(&lines.kernel, MAX_NAME_CHARACTERS),
        device: clip(&lines.device, MAX_NAME_CHARACTERS),
        figures: figures(profile),
        difference: instrumented::difference(&profile.output).map(|it| Prose::new(&it)),
        advice: advice.take(MAX_REMARKS).collect(),
        omissions: lines.omissions.iter().take(MAX_REMARKS).map(omission).collect(),
        more_remarks: lines.findings.len().saturating_sub(MAX_REMARKS)
            + lines.omissions.len().saturating_sub(MAX_REMARKS),
        is_modelled: lines.warp.is_some(),
        legend: legend.collect(),
        roofline: words::roofline(profile).map(|text| (chart(profile), Prose::new(&text))),
        heat_map,
        id,
    }
}
