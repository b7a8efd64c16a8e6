//! `capture --each` and `--all`: a folder of capsules, and what is said of it.

use super::{Arguments, many};
use crate::terminal;
use ndscope_launch::{Harvest, Saved, Selection, Tally};
use ndscope_model::text::{count, counted, shell_word};
use ndscope_report::Page;
use serde_json::{Value, json};
use std::path::Path;

const MAX_LISTED: usize = 40;

pub fn execute(arguments: &Arguments, folder: &Path) -> anyhow::Result<u8> {
    let Arguments { choice, setting, each, command, .. } = arguments;
    let selection = Selection { timeout_ns: setting.timeout, ..choice.selection(*each)? };
    let mut capsules = Vec::new();
    let note = |Saved { folder, manifest }| {
        let captured = manifest.captured.unwrap_or_default();
        capsules.push(json!({
            "capsule": folder.to_string_lossy(),
            "kernel": manifest.kernel,
            "launch": captured.launch,
            "unfinished": captured.unfinished,
        }));
        Ok(())
    };
    let harvest = many::capture_labelled(&selection, setting, command, folder, note)?;
    let folder = folder.to_string_lossy();
    if arguments.json {
        let Harvest { kernels, ending, gaps, .. } = &harvest;
        let row = |Tally { name, launches, wanted, saved, failures }: &Tally| {
            json!({
                "name": name, "launches": launches, "wanted": wanted, "saved": saved,
                "failures": failures,
            })
        };
        let kernels = Vec::from_iter(kernels.iter().map(row));
        terminal::print_json(&json!({
            "folder": folder, "capsules": capsules, "kernels": kernels, "ending": ending,
            "gaps": gaps,
        }))?;
    } else {
        terminal::print(&describe(&harvest, &capsules, &folder))?;
    }
    Ok(if capsules.is_empty() { terminal::COULD_NOT } else { terminal::DONE })
}

fn describe(harvest: &Harvest, capsules: &[Value], folder: &str) -> String {
    let mut page = Page::new(terminal::is_styled(&std::io::stdout()));
    let kernels = harvest.kernels.iter().filter(|it| it.saved != 0).count() as u64;
    page.heading(&match capsules.len() as u64 {
        0 => "no launch could be saved".into(),
        saved => format!(
            "saved {} of {} in {}",
            counted(saved, "launch"),
            counted(kernels, "kernel"),
            shell_word(folder)
        ),
    });
    let mut rows = Vec::from_iter(&harvest.kernels);
    rows.sort_by_key(|it| it.failures.is_empty());
    for it in rows.iter().take(MAX_LISTED) {
        let share =
            format!("{}: {} of {}", it.name, count(it.saved), counted(it.launches, "launch"));
        page.message("  ", &share);
        it.failures.iter().for_each(|why| page.message("    not saved: ", why));
    }
    if rows.len() > MAX_LISTED {
        page.line(&format!("  … {} more, which --json lists", rows.len() - MAX_LISTED));
    }
    page.gap();
    let path = |capsule: &Value| shell_word(capsule["capsule"].as_str().unwrap_or_default());
    let unfinished = capsules.iter().filter_map(|it| {
        Some(format!("{} has the inputs and no output: {}", path(it), it["unfinished"].as_str()?))
    });
    let ending = (harvest.ending != "exit status 0")
        .then(|| format!("the program's end: {}", harvest.ending));
    let notes = unfinished.take(MAX_LISTED).chain(harvest.gaps.clone()).chain(ending);
    notes.for_each(|note| page.message("note: ", &note));
    if let Some(first) = capsules.first() {
        page.line(&format!("to run one alone: ndscope replay {}", path(first)));
    }
    page.into_text()
}
