//! PC samples as annotated source, for the terminal and the page alike.

use crate::annotated::listing::File;
use crate::annotated::{Column, Line, Sheet, Value};
use ndscope_analysis::{counters::stall_meaning, sum};
use ndscope_model::counters::{Stall, StalledLine, Stalls};
use ndscope_model::text::{count, counted, file_name, grouped, percent};
use std::cmp::Reverse;

pub const NO_SAMPLE: &str = "no PC sample was taken";
pub const NO_LINE: &str = "no PC sample has a source line";

/// Reasons with a column of their own.
const MOST_REASONS: usize = 4;
const MAX_REASON_CHARACTERS: usize = 40;
/// A reason is rare with under one in this many samples, and a line with under one in that many.
const RARE_REASON: u64 = 100;
const RARE_LINE: u64 = 200;
/// The lines with the most samples are shown even if they are rare.
const FEWEST_LINES: usize = 10;

pub fn total(stalls: &Stalls) -> u64 {
    sum(stalls.reasons.iter().map(|it| it.samples))
}

/// Those that are not rare.
pub fn main_reasons(stalls: &Stalls) -> impl Iterator<Item = &Stall> {
    let least = total(stalls).div_ceil(RARE_REASON).max(1);
    stalls.reasons.iter().filter(move |it| it.samples >= least)
}

pub fn meaning(stall: &Stall) -> &'static str {
    stall_meaning(&stall.reason).unwrap_or_default()
}

fn samples_for(line: &StalledLine, holds: impl Fn(&str) -> bool) -> u64 {
    sum(line.reasons.iter().filter(|it| holds(&it.reason)).map(|it| it.samples))
}

/// Every share is of all the launch's samples, so that any two cells can be compared.
pub fn sheet(stalls: &Stalls) -> Sheet<'_> {
    let (all, named) = (total(stalls), main_reasons(stalls).take(MOST_REASONS));
    let named = Vec::from_iter(named.map(|it| it.reason.as_str()));
    let other = |line: &StalledLine| samples_for(line, |it| !named.contains(&it));
    let has_other = stalls.lines.iter().any(|it| other(it) != 0);
    let samples = |line: &StalledLine| {
        let reasons = named.iter().map(|name| samples_for(line, |it| it == *name));
        let reasons = reasons.chain(has_other.then(|| other(line)));
        Vec::from_iter([line.samples].into_iter().chain(reasons))
    };
    let value = |samples: u64| {
        let text = percent(samples, all);
        let detail = format!("{} of {}", count(samples), counted(all, "sample"));
        (samples != 0).then_some(Value { text, detail, weight: samples as f64 })
    };

    let mut ranked = Vec::from_iter(stalls.lines.iter().map(|it| it.samples));
    ranked.sort_by_key(|&it| Reverse(it));
    let least = ranked.get(FEWEST_LINES - 1).map_or(0, |&it| it.min(all.div_ceil(RARE_LINE)));
    let mut files = grouped(stalls.lines.iter().map(|it| (&it.file, it)));
    files.sort_by_cached_key(|(_, lines)| Reverse(sum(lines.iter().map(|it| it.samples))));
    let rows = files.into_iter().flat_map(|(_, lines)| lines).map(|it| (it, samples(it)));
    let rows = Vec::from_iter(rows);

    let own = std::iter::once(("share", "sampled", "the most samples"));
    let reasons = named.iter().copied().chain(has_other.then_some("other"));
    let reasons = reasons.map(|it| (it, "stall reason", "the most samples with this reason"));
    let column = |(at, (name, group, heat)): (usize, (&str, _, _))| {
        let title = String::from_iter(name.chars().take(MAX_REASON_CHARACTERS));
        Column {
            heading: <[&str; 2]>::from(title.rsplit_once('_').unwrap_or(("", &title)))
                .map(Into::into),
            title,
            group,
            heat,
            total: value(sum(rows.iter().map(|(_, samples)| samples[at]))),
        }
    };
    let columns = own.chain(reasons).enumerate().map(column).collect();
    let lines = rows.into_iter().map(|(line, samples)| Line {
        file: &line.file,
        number: line.line,
        matters: line.samples >= least,
        values: samples.into_iter().map(value).collect(),
    });
    Sheet { columns, lines: lines.collect(), texts: &stalls.files }
}

/// What the shares are of, and what the listing of `files` lacks.
pub fn legend(stalls: &Stalls, files: &[File<'_>]) -> String {
    let all = total(stalls);
    let mut lines =
        vec![format!("shares are of all {} of the launch's warps", counted(all, "sample"))];
    if stalls.samples_without_line != 0 {
        lines[0] += &format!("; {} have no line", percent(stalls.samples_without_line, all));
    }
    let shown = files.iter().flat_map(|it| &it.rows).filter(|it| it.line.is_some()).count();
    if let hidden @ 1.. = stalls.lines.len().saturating_sub(shown) {
        let hidden = counted(hidden as u64, "line");
        lines.push(format!(
            "left out: {hidden} with few samples, which `counters --all-lines` shows"
        ));
    }
    let unread = files.iter().filter(|it| it.text.is_empty()).map(|it| file_name(it.name));
    let unread = Vec::from_iter(unread).join(", ");
    lines.extend((!unread.is_empty()).then(|| format!("the text of {unread} is not at hand")));
    lines.join("\n")
}
