//! Waits for the program's next launch, and at its end says what became of it.

use crate::commands::capture::{deputy, missing, summarize};
use ndscope_analysis::Summary;
use ndscope_debug::launches::{BuiltProgram, Finish, Next, Offer};
use ndscope_launch::{Held, Holder, Keeper, Wanted};
use ndscope_model::text::counted;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};

/// The next launch often follows at once, and one that does not is in no hurry.
const PAUSES: [Duration; 2] = [Duration::from_micros(200), Duration::from_millis(3)];

pub struct Taker {
    holder: Holder,
    keeper: Arc<Keeper>,
    is_unwanted: Arc<AtomicBool>,
    wanted: Wanted,
    has_seen_launch: bool,
    /// Once the program has ended. Without its programs.
    finish: Option<Finish>,
}

impl Taker {
    pub fn new(
        holder: Holder,
        keeper: Arc<Keeper>,
        is_unwanted: Arc<AtomicBool>,
        wanted: Wanted,
    ) -> Self {
        Self { holder, keeper, is_unwanted, wanted, has_seen_launch: false, finish: None }
    }

    fn is_wanted(&self) -> bool {
        !self.is_unwanted.load(SeqCst)
    }

    /// `None` once nobody waits for the answer.
    pub fn next(&mut self) -> Option<Next> {
        let started = Instant::now();
        while self.finish.is_none() {
            if let Some(held) = self.holder.take_waiting() {
                return Some(self.offer(held));
            }
            let has_ended =
                self.keeper.has_ended((started.elapsed() / 16).clamp(PAUSES[0], PAUSES[1]));
            if !self.is_wanted() {
                return None;
            }
            self.finish = has_ended.then(|| self.conclude());
        }
        let mut finish = self.finish.clone()?;
        if let Some(held) = self.holder.take_left(finish.ending.as_deref().unwrap_or_default()) {
            return Some(self.offer(held));
        }
        finish.silence.take_if(|_| self.has_seen_launch);
        finish.gaps.retain(|gap| !finish.silence.as_ref().is_some_and(|it| it.contains(gap)));
        for files in self.holder.builds().take_while(|_| self.is_wanted()) {
            match files {
                Ok(files) => finish.programs.push(BuiltProgram { files }),
                Err(error) => finish.gaps.push(format!("a program's files are unknown: {error}")),
            }
        }
        Some(Next::Ended(finish))
    }

    fn offer(&mut self, held: Held) -> Next {
        self.has_seen_launch = true;
        match held {
            Held::Launch { capsule, identity, number } => Next::Offer(
                Offer { capsule: *capsule, identity, number, is_temporary: true }.into(),
            ),
            Held::Missed { kernel, why } => Next::Missed { kernel, why },
        }
    }

    fn conclude(&self) -> Finish {
        let recording = self.holder.recording();
        let report = deputy::report(&recording).ok().flatten();
        let status = report.as_ref().map(|it| it.exit_code.into());
        let uncounted = report.as_ref().map(|it| it.uncounted);
        let summary = summarize(&recording, report.map(|it| it.run)).map(|it| it.0);
        let (ending, silence, mut gaps) = match &summary {
            Ok(summary) => {
                let ending = missing::ending(summary, None);
                let silence = self.silence(summary, &ending);
                (ending, silence, missing::gaps(summary))
            }
            Err(error) => (missing::UNKNOWN_ENDING.into(), format!("{error:#}"), Vec::new()),
        };
        match uncounted {
            Some(0) => {}
            Some(lost) => gaps.push(format!(
                "{} could not be saved; check that TMPDIR has room",
                counted(lost, "launch")
            )),
            None => gaps.push("the process that watched the program was lost".into()),
        }
        Finish { ending: Some(ending), status, silence: Some(silence), gaps, programs: Vec::new() }
    }

    fn silence(&self, summary: &Summary, ending: &str) -> String {
        let why = missing::explain(summary, &self.wanted, None, ending);
        why.strip_prefix(missing::NOTHING_CAPTURED).unwrap_or(&why).to_owned()
    }
}
