//! `check`'s result as SARIF 2.1.0, which code scanning services and editors read.

use super::{circumstances, related_label};
use crate::instrumented::{difference, id};
use ndscope_analysis::check::{Folded, Report};
use ndscope_model::kernel::{Finding, FindingId, Omission, Place};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use std::path::Path;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const BASE: &str = "%SRCROOT%";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
const RULES: [(FindingId, &str); 8] = [
    (FindingId::OutOfBounds, "An access lies outside its buffer, array or image."),
    (FindingId::DataRace, "Two work-items access one place with no order, and one of them writes."),
    (FindingId::BarrierDivergence, "Only some work-items of a group reach a barrier."),
    (FindingId::UninitializedRead, "Memory is read that was never written."),
    (FindingId::Misaligned, "An address is not a multiple of its type's alignment."),
    (FindingId::DivisionByZero, "An integer is divided by zero."),
    (FindingId::PrintfFormat, "The format of a printf does not fit its arguments."),
    (FindingId::Nan, "A NaN first appears here."),
];

/// Files under `root`, which is absolute, are named from there.
pub fn sarif(report: &Report, root: &Path) -> Value {
    let rule = |id: String, text| json!({"id": id, "shortDescription": {"text": text}});
    let mut rules = Vec::from(RULES.map(|(it, text)| rule(id(it), text)));
    rules.push(rule("omission".into(), "This could not be instrumented, and was not checked."));
    let findings = report.findings.iter().map(|it| finding(it, root));
    let omissions = report.omissions.iter().filter_map(|it| omission(it, root));
    let folder = format!("{}/", uri(root).trim_end_matches('/'));
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "ndscope", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{
                "executionSuccessful": report.is_complete(),
                "toolExecutionNotifications": notifications(report),
            }],
            "originalUriBaseIds": {BASE: {"uri": format!("file://{folder}")}},
            "columnKind": "utf16CodeUnits",
            "results": Vec::from_iter(findings.chain(omissions)),
        }],
    })
}

fn uri(path: &Path) -> String {
    utf8_percent_encode(&path.to_string_lossy(), ESCAPED).to_string()
}

/// SARIF gives braces to placeholders, and `[text](target)` to links.
fn message(text: &str) -> Value {
    json!({"text": text.replace('{', "{{").replace('}', "}}").replace("](", "\\](")})
}

fn location(place: &Place, root: &Path) -> Value {
    let path = Path::new(&place.file);
    let artifact = match path.strip_prefix(root).unwrap_or(path) {
        outside if outside.is_absolute() => json!({"uri": format!("file://{}", uri(outside))}),
        inside => {
            json!({"uri": uri(inside.strip_prefix(".").unwrap_or(inside)), "uriBaseId": BASE})
        }
    };
    let column = |bytes: u64| {
        let before = place.source.char_indices().take_while(|(at, _)| (*at as u64) + 1 < bytes);
        1 + before.map(|(_, it)| it.len_utf16()).sum::<usize>()
    };
    let line = place.line.max(1);
    json!({"physicalLocation": {
        "artifactLocation": artifact,
        "region": {
            "startLine": line,
            "startColumn": column(place.column),
            "endColumn": column(place.end_column.max(place.column)),
        },
        "contextRegion": {"startLine": line, "snippet": {"text": place.source}},
    }})
}

fn finding(found: &Folded<Finding>, root: &Path) -> Value {
    let Folded { first, seen_in, launches } = found;
    let related = (1..).zip(&first.related).map(|(number, it)| {
        let mut location = location(&it.place, root);
        (location["id"], location["message"]) = (json!(number), message(&related_label(it)));
        location
    });
    let lines =
        [first.message.clone(), circumstances(found)].into_iter().chain(first.notes.clone());
    json!({
        "ruleId": first.id,
        "level": "error",
        "message": message(&Vec::from_iter(lines).join("\n")),
        "locations": [location(&first.place, root)],
        "relatedLocations": Vec::from_iter(related),
        "occurrenceCount": first.count.unwrap_or(*launches).clamp(1, i32::MAX as u64),
        "properties": {"kernel": seen_in.kernel, "launch": seen_in.launch, "workItem": first.work_item},
    })
}

fn omission(Folded { first, seen_in, .. }: &Folded<Omission>, root: &Path) -> Option<Value> {
    Some(json!({
        "ruleId": "omission",
        "level": "warning",
        "message": message(&first.reason),
        "locations": [location(first.place.as_ref()?, root)],
        "properties": {"kernel": seen_in.kernel},
    }))
}

/// What has no place in the source.
fn notifications(report: &Report) -> Vec<Value> {
    let note = |level, kernel: &str, text: &str| json!({"level": level, "message": message(&format!("{kernel}: {text}"))});
    let mut notes = Vec::new();
    for kernel in &report.kernels {
        let skipped = kernel.skipped.as_ref().map(|why| format!("not checked: {why}"));
        notes.extend(skipped.map(|it| note("error", &kernel.name, &it)));
        notes.extend(difference(&kernel.output).map(|it| note("warning", &kernel.name, &it)));
    }
    let placeless = report.omissions.iter().filter(|it| it.first.place.is_none());
    notes.extend(placeless.map(|it| note("warning", &it.seen_in.kernel, &it.first.reason)));
    notes.extend(report.gaps.iter().map(|it| note("error", "launches may have been missed", it)));
    notes.extend(report.interrupted.then(|| note("error", "ndscope", "interrupted")));
    notes
}
