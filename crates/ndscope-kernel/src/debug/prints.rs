//! What `dprintf` prints over a stretch of the launch.

use super::Trouble;
use super::find::Stretch;
use super::geometry::Position;
use super::inspection::Inspection;
use super::outline::SiteId;
use super::scan::Verdict;
use super::search::{Course, Terms, Waiting};
use super::tracer::Errand;
use super::view::View;
use super::workshop::News;
use crate::expression::{Unknown, printed, printed_by_probe};
use crate::rewrite::Printing;
use ndscope_model::text::counted;

pub struct Print {
    pub sites: Vec<SiteId>,
    /// `printf`'s.
    pub arguments: String,
    pub condition: Option<String>,
}

/// The print's index, the work-item and the text.
type Output<'a> = dyn FnMut(usize, u64, String) + 'a;

impl Inspection {
    /// In the order of the work-items and their steps.
    pub fn print(
        &mut self,
        prints: &[Print],
        mut stretch: Stretch,
        output: &mut Output<'_>,
    ) -> Result<(), Trouble> {
        let (geometry, mut errands, mut indexes) =
            (self.history.geometry()?, Vec::new(), Vec::new());
        stretch.last = stretch.last.min(Position::end_of(geometry.items().saturating_sub(1)));
        self.questions.tidy(&self.history.launcher);
        for (index, print) in prints.iter().enumerate() {
            for &site in &print.sites {
                let call = self
                    .questions
                    .ask(&self.history.launcher, site, &print.arguments, true)?
                    .question();
                if let Some((call, condition)) =
                    call.ok().zip(self.condition(site, print.condition.as_deref())?)
                {
                    indexes.push((call.node.id, index));
                    errands.push(Errand::Print { site, call, condition });
                }
            }
        }
        self.print_loaded(&errands, &indexes, &mut stretch, output)?;
        while let Some(edge) = stretch.edge().filter(|it| self.history.opening(it.item).is_none())
            && self.prefers_records(&errands, stretch)
        {
            self.history.open(edge.item)?;
            self.print_loaded(&errands, &indexes, &mut stretch, output)?;
        }
        if errands.is_empty() || stretch.edge().is_none() {
            return Ok(());
        }
        self.caution(&errands);
        let mut made = self.searcher(&errands)?;
        let node = |id: &usize| {
            errands.iter().flat_map(Errand::questions).map(|it| &it.node).find(|it| it.id == *id)
        };
        let printing = Printing::of(made.printing.iter().filter_map(node).collect());
        let subject = crate::front::Subject {
            program: self.questions.program.clone(),
            ..self.history.launcher.subject.clone()
        };
        let (mut lost, mut differs, mut waiting) = (0, false, Waiting::new(stretch));
        let outcome = self.in_parts::<()>(&mut made, stretch, Terms::default(), |ran| {
            if waiting.is_for(ran.spent, false) {
                return Course::Deeper;
            }
            let (mut calls, refused) = printing.calls(&subject, &ran.outcome);
            calls.sort_by_key(|it| geometry.item(it.work_item));
            for call in calls {
                let index = indexes.iter().find(|it| it.0 == call.node.id).map_or(0, |it| it.1);
                output(
                    index,
                    geometry.item(call.work_item).unwrap_or(0),
                    printed_by_probe(&subject.program, &call),
                );
            }
            (lost, differs) = (lost + refused, differs || ran.differs);
            Course::NextPart
        });
        outcome.map_err(|it| self.blame(&errands, stretch, it))?;
        self.history.launcher.warn_if(differs);
        waiting.confess(&self.history.launcher);
        if lost != 0 {
            let why =
                format!("{} found no room; give the dprintf a condition", counted(lost, "print"));
            self.history.launcher.tell(News::Warning(why));
        }
        Ok(())
    }

    /// Shortens `stretch` by what it has printed.
    fn print_loaded(
        &mut self,
        errands: &[Errand],
        indexes: &[(usize, usize)],
        stretch: &mut Stretch,
        output: &mut Output<'_>,
    ) -> Result<(), Trouble> {
        while let Some(edge) = stretch.edge() {
            if self.history.length(edge.item).is_some_and(|it| edge.step >= it) {
                stretch.pass(Position::end_of(edge.item));
                continue;
            }
            let Some(window) = self.history.loaded(edge.item, &(edge.step..=edge.step)) else {
                break;
            };
            let mut texts = Vec::new();
            for (errand, &(_, index)) in errands.iter().zip(indexes) {
                let Errand::Print { site, call, condition } = errand else { continue };
                if *site != window.site(edge.step) {
                    continue;
                }
                self.history.launcher.heed()?;
                let text = self.at(edge, |own, cursor| {
                    Ok(
                        match condition
                            .as_deref()
                            .map_or(Verdict::Holds, |it| own.judge(it, cursor, false))
                        {
                            Verdict::Holds => printed(
                                call,
                                &mut View { history: &mut own.history, cursor, may_run: false },
                            )
                            .map(Some),
                            Verdict::Fails | Verdict::Void => Ok(None),
                            Verdict::Unknown => Err(Unknown::NeedsLaunch),
                        },
                    )
                })?;
                let Ok(text) = text else { return Ok(()) };
                texts.extend(text.map(|it| (index, it)));
            }
            texts.into_iter().for_each(|(index, text)| output(index, edge.item, text));
            stretch.pass(edge);
        }
        Ok(())
    }
}
