//! Reads a trace for `query` and `export`, and says what their results lack.

use crate::picking::Picks;
use crate::{registers, terminal};
use ndscope_analysis::{Finding, Summary, Topic, Totals};
use ndscope_model::sampling::SampledGpu;
use ndscope_model::{Fold, JobKey, TraceInfo};
use ndscope_report::export::Source;
use ndscope_report::export::parquet::{marks, parts::Dataset};
use ndscope_trace::Trace;
use std::path::Path;

pub struct Reading {
    pub trace: Trace,
    /// Also those of the hosts and ranks that were not picked.
    pub all_gpus: Vec<SampledGpu>,
    /// Likewise of the whole trace.
    pub job_marks: Vec<JobKey>,
    is_picked: bool,
    /// Empty until the trace has been read.
    totals: Vec<Totals>,
}

impl Reading {
    pub fn open(path: &Path, picks: &Picks) -> anyhow::Result<Self> {
        let mut trace = registers::open(path)?;
        let all_gpus = trace.info.sampling.gpus.clone();
        let job_marks = marks::of_trace(&trace.info);
        picks.apply(&mut trace)?;
        Ok(Self { trace, all_gpus, job_marks, is_picked: picks.are_given(), totals: Vec::new() })
    }

    /// Writes a part for each host and rank, on all cores.
    pub fn read_into(&mut self, dataset: &Dataset<'_>) {
        let new = || (Totals::default(), dataset.fold());
        let mut folds = self.trace.fold_by_place(new, |(_, parts), host, rank| {
            parts.begin(host, rank);
            !dataset.has_failed()
        });
        // Readers need one file of each table, for its columns.
        if self.trace.places().is_empty() {
            folds[0].1.begin("", None);
        }
        for (totals, mut parts) in folds {
            parts.end();
            self.totals.push(totals);
        }
    }

    /// Says on stderr why the trace has no kernel, and what else is missing from it.
    pub fn warn(self) {
        if self.totals.is_empty() {
            return;
        }
        let summary = Summary::new(&self.trace.info, self.totals);
        // The ranks that were not picked would pass for missing.
        let findings =
            summary.findings.iter().filter(|it| !self.is_picked || it.id != "rank-missing");
        findings.filter_map(warning).for_each(|it| terminal::say(&it));
        if self.trace.info.is_live {
            terminal::say("the program is still running; this is what it has done so far");
        }
    }
}

fn warning(finding: &Finding) -> Option<String> {
    match (finding.topic, finding.id) {
        (Topic::Cause, _) => Some(finding.message.clone()),
        (_, "ending-unknown" | "waited-for-children") => None,
        // Only the summary estimates.
        (_, "estimated-totals") => Some(
            "warning: --time-every left launches without times; sums cover only the others".into(),
        ),
        (Topic::Caveat, _) => Some(format!("warning: {}", finding.message)),
        _ => None,
    }
}

impl Source for Reading {
    fn origin_ns(&self) -> u64 {
        self.trace.info.origin_ns
    }

    fn info(&self) -> Option<&TraceInfo> {
        Some(&self.trace.info)
    }

    fn read<F: Fold>(&mut self, fold: F) -> F {
        let mut both = (Totals::default(), fold);
        self.trace.fold_in_order(&mut both);
        self.totals = vec![both.0];
        both.1
    }
}
