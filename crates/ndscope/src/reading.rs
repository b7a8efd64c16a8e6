//! Reads a trace for `query` and `export`, and says what their results lack.

use crate::{registers, terminal};
use ndscope_analysis::{Finding, Summary, Topic, Totals};
use ndscope_model::Fold;
use ndscope_report::export::Source;
use ndscope_trace::Trace;
use std::path::Path;

pub struct Reading {
    trace: Trace,
    /// `None` until the trace has been read.
    totals: Option<Totals>,
}

impl Reading {
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        Ok(Self { trace: registers::open(path)?, totals: None })
    }

    /// Says on stderr why the trace has no kernel, and what else is missing from it.
    pub fn warn(self) {
        let Some(totals) = self.totals else { return };
        let summary = Summary::new(&self.trace.info, vec![totals]);
        summary.findings.iter().filter_map(warning).for_each(|it| terminal::say(&it));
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

    fn read<F: Fold>(&mut self, fold: F) -> F {
        let mut both = (Totals::default(), fold);
        self.trace.fold_in_order(&mut both);
        self.totals = Some(both.0);
        both.1
    }
}
