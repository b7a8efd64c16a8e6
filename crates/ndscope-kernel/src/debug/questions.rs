//! Parses the user's expressions, once for each place.

use super::Trouble;
use super::launcher::Launcher;
use super::outline::SiteId;
use crate::expression::{self, Question, Refusal, Spot};
use crate::syntax::Program;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// Each holds a copy of the program.
const KEPT: usize = 24;

#[derive(Clone)]
pub enum Asked {
    Question(Rc<Question>),
    /// It names this variable, which is declared further on.
    Early(String),
    Wrong(String),
}

impl Asked {
    pub fn question(self) -> Result<Rc<Question>, String> {
        match self {
            Self::Question(question) => Ok(question),
            Self::Early(name) => {
                Err(format!("`{name}` has no value yet there; choose a later line"))
            }
            Self::Wrong(why) => Err(why),
        }
    }
}

pub struct Questions {
    /// With all that are known.
    pub program: Rc<Program>,
    known: FxHashMap<(Spot, String, bool), Asked>,
}

impl Questions {
    pub fn new(launcher: &Launcher) -> Self {
        Self { program: launcher.subject.program.clone(), known: FxHashMap::default() }
    }

    /// Earlier questions can then no longer go into a probe.
    pub fn tidy(&mut self, launcher: &Launcher) {
        if self.known.len() > KEPT {
            *self = Self::new(launcher);
        }
    }

    /// With `is_print`, `text` is `printf`'s arguments.
    pub fn ask(
        &mut self,
        launcher: &Launcher,
        site: SiteId,
        text: &str,
        is_print: bool,
    ) -> Result<Asked, Trouble> {
        let outline = &launcher.analysis.outline;
        let key = (outline.sites[site].spot, text.to_owned(), is_print);
        if let Some(known) = self.known.get(&key) {
            return Ok(known.clone());
        }
        let ask = if is_print { expression::ask_to_print } else { expression::ask };
        let asked = launcher.with(|instrumenter, job| {
            Ok(
                match ask(
                    &mut instrumenter.front,
                    job,
                    &launcher.subject,
                    &self.program,
                    key.0,
                    text,
                ) {
                    Ok(question) => Asked::Question(question.into()),
                    Err(Refusal::Failed(error)) => return Err(error),
                    Err(Refusal::Wrong(why)) => Asked::Wrong(why),
                    Err(Refusal::Undeclared(name)) => match outline.lookup(site, &name) {
                        Some(_) => Asked::Early(name),
                        None => Asked::Wrong(format!("nothing here is named `{name}`")),
                    },
                },
            )
        })?;
        if let Asked::Question(question) = &asked {
            self.program = question.program.clone();
        }
        Ok(self.known.entry(key).or_insert(asked).clone())
    }
}
