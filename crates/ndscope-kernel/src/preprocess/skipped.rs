//! The lines that conditions leave out.

use super::Preprocessor;
use super::lexer::Lexeme;
use std::ops::Range;

/// Lines of one file, in a branch that is not taken. A header may have other copies that are.
#[derive(Clone, Debug, PartialEq)]
pub struct Skipped {
    pub file: String,
    pub lines: Range<u32>,
    /// The one that opens the branch, such as `#ifdef FAST` or `#else`.
    pub directive: String,
    /// It is another file if the branch includes `file`.
    pub directive_file: String,
    pub directive_line: u32,
}

/// A branch that is not taken, in lines of the whole text.
pub struct Gap {
    directive: Range<usize>,
    directive_line: u32,
    start: u32,
    /// `None` while it is being read.
    end: Option<u32>,
    /// The conditions that are open in it.
    depth: usize,
    is_added: bool,
}

impl Preprocessor<'_> {
    /// After the directive `name`, which starts on `line`, and borders on or lies in a gap.
    pub(super) fn note_gap(&mut self, name: &str, hash: &Lexeme, line: u32) {
        let depth = self.conditions.len();
        if let Some(open) = self.gaps.last_mut().filter(|it| it.end.is_none()) {
            if depth > open.depth || depth == open.depth && !name.starts_with("el") {
                return;
            }
            open.end = Some(line);
        }
        if !self.is_live() {
            self.gaps.push(Gap {
                directive: hash.start..self.lexer.at(),
                directive_line: line,
                start: self.source.line_after(self.lexer.at()),
                end: None,
                depth,
                is_added: self.conditions.last().is_some_and(|it| it.is_added),
            });
        }
    }

    pub(super) fn skipped(&self) -> Vec<Skipped> {
        let mut all = Vec::new();
        for gap in self.gaps.iter().filter(|it| !it.is_added) {
            let own = self.marks.within(gap.directive_line..gap.directive_line + 1).pop();
            let (Some((directive_file, own)), Some(end)) = (own, gap.end) else { continue };
            all.extend(self.marks.within(gap.start..end).into_iter().map(|(file, lines)| {
                Skipped {
                    file: file.into(),
                    lines,
                    directive: self.source.text[gap.directive.clone()].trim().into(),
                    directive_file: directive_file.into(),
                    directive_line: own.start,
                }
            }));
        }
        all
    }
}
