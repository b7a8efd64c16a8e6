//! Where a breakpoint lands in a kernel, or why it does not.

use super::outline::{Outline, SiteId};
use crate::syntax::{Declaration, FunctionId, KERNEL, Span};
use ndscope_model::kernel::SourceFile;
use std::ops::RangeInclusive;

pub enum Landing {
    /// They are all on one line, which may be another than was asked for.
    Sites(Vec<SiteId>),
    /// By this directive, on this line.
    CompiledOut(String, u64),
    /// In this function, which the kernel does not call.
    Unreached(String),
    /// No code comes after it in its file.
    Nothing,
}

pub struct Defined {
    pub name: String,
    pub file: String,
    pub line: u64,
    pub is_kernel: bool,
    /// `None` if the kernel does not reach it.
    pub first_site: Option<SiteId>,
}

impl Outline {
    pub fn is_same(&self, other: &Self) -> bool {
        let (own, other) = (&self.program, &other.program);
        std::rc::Rc::ptr_eq(own, other)
            || own.tokens == other.tokens && own.kernel().name == other.kernel().name
    }

    /// Also those that hold only macros.
    pub fn files(&self) -> impl Iterator<Item = &SourceFile> {
        self.program.files.iter().chain(&self.program.other_files)
    }

    fn definitions(&self) -> impl Iterator<Item = &Declaration> {
        self.program.units.iter().flat_map(|it| &it.declarations).filter(|it| it.is_definition)
    }

    /// The kernel first, and then those that it reaches.
    pub fn functions(&self) -> Vec<Defined> {
        let mut all = Vec::from_iter(self.definitions());
        all.sort_by_key(|it| (it.function != Some(KERNEL), it.function.is_none()));
        let defined = |it: &Declaration| {
            let place = self.program.place(&(it.name..it.name + 1));
            let first_site = self.sites.iter().position(|site| Some(site.function) == it.function);
            let is_kernel = self.program.tokens[it.head.clone()]
                .iter()
                .any(|it| it.text.trim_start_matches('_') == "kernel");
            Defined {
                name: self.program.tokens[it.name].text.to_string(),
                file: place.file,
                line: place.line,
                is_kernel,
                first_site,
            }
        };
        all.into_iter().map(defined).collect()
    }

    /// The lines of `file` from the first that `span` has a token on to the last.
    fn lines(&self, span: &Span, file: &str) -> Option<RangeInclusive<u64>> {
        let file = self.program.files.iter().position(|it| it.name == file)? as u32;
        let origins = self.program.tokens[span.clone()].iter().map(|it| it.origin);
        let lines = origins.filter(|it| it.file == file).map(|it| u64::from(it.line));
        Some(lines.clone().min()?..=lines.max()?)
    }

    /// The sites whose statements have a part on this line.
    pub(super) fn statements_around(&self, file: &str, line: u64) -> Vec<SiteId> {
        let is_around = |&at: &SiteId| {
            self.sites[at].statement == at
                && self.lines(&self.sites[at].span, file).is_some_and(|it| it.contains(&line))
        };
        (0..self.sites.len()).filter(is_around).collect()
    }

    fn leading(&self, file: &str, line: u64) -> Vec<SiteId> {
        (0..self.sites.len())
            .filter(|&it| self.sites[it].is_leading && self.line(it) == (file, line))
            .collect()
    }

    pub fn landing(&self, file: &str, line: u64) -> Landing {
        let sites = self.leading(file, line);
        if !sites.is_empty() {
            return Landing::Sites(sites);
        }
        let mut skipped = self.program.skipped.iter().filter(|it| it.file == file);
        // A header's guard leaves out all of its second inclusion.
        let has_tokens = |lines: &std::ops::Range<u32>| {
            let number = self.program.files.iter().position(|it| it.name == file);
            self.program.tokens.iter().any(|it| {
                Some(it.origin.file as usize) == number && lines.contains(&it.origin.line)
            })
        };
        if let Some(it) = skipped.find(|it| {
            u32::try_from(line).is_ok_and(|line| it.lines.contains(&line)) && !has_tokens(&it.lines)
        }) {
            return Landing::CompiledOut(it.directive.clone(), it.directive_line.into());
        }
        let extents = self
            .definitions()
            .filter_map(|it| Some((it, self.lines(&(it.head.start..it.end), file)?)));
        let next = extents
            .filter(|it| *it.1.end() >= line)
            .min_by_key(|it| (*it.1.start().max(&line), it.0.function.is_none()));
        match next.map(|it| it.0) {
            Some(&Declaration { function: Some(function), .. }) => {
                self.nearest(function, file, line)
            }
            Some(other) => Landing::Unreached(self.program.tokens[other.name].text.to_string()),
            None => Landing::Nothing,
        }
    }

    /// The start of the statement that a line belongs to, else the next, else the function's last.
    fn nearest(&self, function: FunctionId, file: &str, line: u64) -> Landing {
        let own = (0..self.sites.len())
            .filter(|&it| self.sites[it].function == function && self.sites[it].is_leading);
        let lines = own.map(|it| self.line(it)).filter(|it| it.0 == file).map(|it| it.1);
        let around = self.statements_around(file, line).last().map(|&it| self.line(it).1);
        let moved = around.or(lines.clone().filter(|&it| it > line).min()).or(lines.max());
        Some(self.leading(file, moved.unwrap_or(0)))
            .filter(|it| !it.is_empty())
            .map_or(Landing::Nothing, Landing::Sites)
    }
}
