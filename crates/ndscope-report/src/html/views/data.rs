//! What the views are made from, and the wording that they share.

use crate::html::folds::{Bandwidths, Launches};
use crate::html::widgets::{Cell, Html, Prose};
pub use ndscope_analysis::sum;
use ndscope_analysis::{Finding, Summary, Topic};
use ndscope_model::text::{file_name, shell_word};
use ndscope_model::{Limits, TraceInfo};

pub struct Data<'a> {
    pub summary: &'a Summary,
    pub info: &'a TraceInfo,
    pub trace: &'a str,
    pub launches: Launches,
    pub bandwidths: Bandwidths,
    pub timeline: Html,
}

impl Data<'_> {
    pub fn findings(&self, topic: Topic) -> impl Iterator<Item = &Finding> {
        self.summary.findings.iter().filter(move |finding| finding.topic == topic)
    }

    pub fn is_imported(&self) -> bool {
        self.info.imported.is_some()
    }

    pub fn some_run(&self, has: fn(&Limits) -> bool) -> bool {
        self.info.runs.iter().any(|run| has(&run.limits))
    }

    /// The command that prints the summary with `flag`.
    pub fn summary_command(&self, flag: &str) -> String {
        format!("ndscope summary {flag} {}", shell_word(self.trace))
    }

    pub fn every_row(&self) -> String {
        self.summary_command("--all")
    }

    /// The place of a kernel in the summary.
    pub fn rank(&self, kernel: &str) -> Option<usize> {
        self.summary.kernels.iter().position(|row| row.name == kernel)
    }

    /// Why a view has nothing of what the program may do, as in `none("transfer")`.
    pub fn none(&self, thing: &str) -> String {
        let why = if self.is_imported() {
            "the log has none"
        } else if self.summary.processes.is_empty() {
            "no process was recorded; the overview says why"
        } else if self.summary.wall.windowed {
            "the program made none in the part of the run that was recorded"
        } else if self.summary.calls_are_complete || self.some_run(|run| run.no_calls) {
            "the program made none"
        } else {
            "the trace has none, but it lacks some records; the overview's notes say why"
        };
        let so_far = if self.info.is_unfinished() { " so far" } else { "" };
        format!("No {thing}{so_far}: {why}.")
    }

    /// A message for the terminal, with a capital unless it starts with a name.
    pub fn sentence(&self, text: &str) -> String {
        let word = text.split([' ', ',', '\'']).next().unwrap_or_default();
        let programs = self.summary.processes.iter().map(|process| &process.program);
        let is_name = !word.bytes().all(|it| it.is_ascii_lowercase())
            || word == "ndscope"
            || programs.chain(self.summary.command.first()).any(|path| file_name(path) == word)
            || self.summary.kernels.iter().any(|kernel| kernel.short_name == word);
        if is_name { text.into() } else { capital(text) }
    }

    /// A finding's first line, and the others.
    pub fn message(&self, finding: &Finding) -> (Prose, Prose) {
        let (headline, detail) = finding.message.split_once('\n').unwrap_or((&finding.message, ""));
        let lines: Vec<_> = detail.lines().map(|line| self.sentence(line)).collect();
        (Prose::new(&self.sentence(headline)), Prose::new(&lines.join("\n")))
    }

    /// The short name of the kernel at `rank`, with a link if it has details.
    pub fn kernel_cell(&self, rank: usize, has_details: bool) -> Cell {
        let kernel = &self.summary.kernels[rank];
        let cell = Cell::text(&kernel.short_name).class("name");
        let cell = if kernel.name == kernel.short_name { cell } else { cell.tip(&kernel.name) };
        if has_details { cell.link(format!("#{}", kernel_anchor(rank))) } else { cell }
    }
}

pub fn kernel_anchor(rank: usize) -> String {
    format!("kernel-{}", rank + 1)
}

pub fn capital(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

/// What the timeline is asked to find for a kernel: its name, or the start of an endless one.
pub fn searched(name: &str) -> &str {
    const MAX_CHARACTERS: usize = 4000;
    name.char_indices().nth(MAX_CHARACTERS).map_or(name, |(at, _)| &name[..at])
}
