//! Puts headers in the place of their `#include`s.
//!
//! Conditions are left to the driver, whose macros decide them. So the result must be right
//! whichever branches are taken: a header is left out only where it has surely been read.

mod branches;
mod include;
mod rewrite;

use super::guard::{guard, is_pragma_once};
use super::lines::Position;
use super::text::line_breaks;
use super::{File, Lookup};
use crate::Error;
use branches::Branches;
use ndscope_format::includes::{Directive, MOST_BYTES, Macros, directives, disarm_includes};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::rc::Rc;

/// How often a header without a guard may be inside itself. Each is tried in turn.
const NESTINGS: [usize; 4] = [16, 4, 2, 1];
const MOST_NESTED_COPIES: usize = 256;
const MOST_INCLUDES: usize = 50_000;

pub struct Job<'a> {
    pub lookup: &'a Lookup<'a>,
    /// Of `-include`.
    pub forced: &'a [File],
    pub parts: &'a [File],
    pub options: &'a str,
    pub defines: &'a [(String, String)],
}

#[derive(Default)]
pub struct Inlined {
    pub text: Vec<u8>,
    /// Each that was read, once.
    pub files: Vec<File>,
    /// Those of the job's `forced`.
    pub forced: Vec<PathBuf>,
    /// Each name that was found, with the file that includes it and its own.
    pub found: BTreeSet<(Vec<u8>, PathBuf, PathBuf)>,
}

pub fn inline(job: &Job<'_>) -> Result<Inlined, Error> {
    let (mut known, mut nestings) = (Knowledge::default(), &NESTINGS[..]);
    loop {
        let before = (known.chosen.len(), known.uses_line);
        let mut inliner = Inliner::new(job, known, nestings[0]);
        let outcome = inliner.run();
        known = inliner.known;
        match outcome {
            Err(Stop::Nested) if nestings.len() > 1 => nestings = &nestings[1..],
            Err(Stop::Failed(error)) => return Err(error),
            Err(_) => {
                return Err(Error::Program(format!(
                    "the source has over {} MiB or {MOST_INCLUDES} includes with its headers in \
                     place\ngive the headers include guards",
                    MOST_BYTES >> 20
                )));
            }
            Ok(()) if before == (known.chosen.len(), known.uses_line) => {
                disarm_includes(&mut inliner.done.text);
                return Ok(inliner.done);
            }
            Ok(()) => {}
        }
    }
}

enum Stop {
    Nested,
    TooLarge,
    Failed(Error),
}

/// What one pass learns too late to act on, and so hands to the next.
#[derive(Default)]
struct Knowledge {
    scanned: BTreeMap<PathBuf, Rc<Scanned>>,
    /// The macros on whose definition it depends which file is included.
    chosen: BTreeSet<Vec<u8>>,
    uses_line: bool,
}

struct Scanned {
    text: Vec<u8>,
    directives: Vec<Directive>,
    guard: Option<Vec<u8>>,
    is_once: bool,
}

struct Inliner<'a> {
    job: &'a Job<'a>,
    known: Knowledge,
    done: Inlined,
    macros: Macros,
    branches: Branches,
    /// The files that are being read.
    stack: Vec<PathBuf>,
    /// Lines were added since the last `#line`.
    is_astray: bool,
    nesting: usize,
    nested_copies: usize,
    includes: usize,
    /// For a header that is read once, the branches in which it was included.
    read_in: BTreeMap<PathBuf, Vec<usize>>,
    /// By the numbers of their `#define`s, the headers that have set their guards.
    guards: BTreeMap<usize, PathBuf>,
}

impl<'a> Inliner<'a> {
    fn new(job: &'a Job<'a>, known: Knowledge, nesting: usize) -> Self {
        Self {
            job,
            known,
            done: Inlined::default(),
            macros: Macros::new(job.options.as_bytes()),
            branches: Branches::default(),
            stack: Vec::new(),
            is_astray: false,
            nesting,
            nested_copies: 0,
            includes: 0,
            read_in: BTreeMap::new(),
            guards: BTreeMap::new(),
        }
    }

    fn run(&mut self) -> Result<(), Stop> {
        if !self.job.defines.is_empty() {
            self.write(&Position::start("<command line>", 1).directive());
        }
        for (name, value) in self.job.defines {
            self.define(name, value);
        }
        self.done.forced = self.job.forced.iter().map(|file| file.path.clone()).collect();
        self.job.forced.iter().try_for_each(|file| self.header(file, false))?;
        let mut line = 1;
        for part in self.job.parts {
            line = self.file(part, if self.known.uses_line { line } else { 1 }, true)?;
        }
        Ok(())
    }

    fn write(&mut self, text: &str) {
        self.done.text.extend(text.as_bytes());
    }

    fn scan(&mut self, file: &File) -> Result<Rc<Scanned>, Stop> {
        if !self.done.files.contains(file) {
            self.done.files.push(file.clone());
        }
        if let Some(scanned) = self.known.scanned.get(&file.path) {
            return Ok(scanned.clone());
        }
        let text = file.text().map_err(Stop::Failed)?;
        self.known.uses_line |=
            self.job.parts.len() > 1 && memchr::memmem::find(&text, b"__LINE__").is_some();
        let directives = Vec::from_iter(directives(&text));
        let (guard, is_once) = (guard(&text, &directives), directives.iter().any(is_pragma_once));
        let scanned = Rc::new(Scanned { text, directives, guard, is_once });
        self.known.scanned.insert(file.path.clone(), scanned.clone());
        Ok(scanned)
    }

    /// Writes a file whose first line has the number `line`, and gives that of the line after it.
    fn file(&mut self, file: &File, line: u64, is_main: bool) -> Result<u64, Stop> {
        let scanned = self.scan(file)?;
        if self.done.text.len() + scanned.text.len() > MOST_BYTES {
            return Err(Stop::TooLarge);
        }
        let mut position = Position::start(&self.job.lookup.name(file), line);
        self.mark(&position);
        self.stack.push(file.path.clone());
        let mut guard = scanned.guard.as_ref().filter(|it| self.is_own_guard(it, file));
        let mut copied = 0;
        for directive in &scanned.directives {
            let (text, span) = (&scanned.text, &directive.span);
            self.done.text.extend(&text[copied..span.start]);
            position.line += line_breaks(&text[copied..span.start]);
            self.branches.count();
            let is_rewritten = self.rewrite(directive, file, is_main, &position)?;
            if !is_rewritten {
                self.done.text.extend(&text[span.clone()]);
                self.end_line();
                self.note(directive);
            }
            if directive.name == b"define" && guard.take().is_some() {
                self.guards.insert(self.branches.now(), file.path.clone());
            }
            position.line += line_breaks(&text[span.clone()]);
            // The compiler has not seen the `#line`s of a branch that it skipped.
            self.is_astray |= self.branches.follow(directive, guard.is_some());
            if position.follow(directive) || self.is_astray || is_rewritten {
                self.mark(&position);
            }
            copied = span.end;
        }
        self.done.text.extend(&scanned.text[copied..]);
        self.end_line();
        self.stack.pop();
        Ok(position.line + line_breaks(&scanned.text[copied..]))
    }

    /// Whether only `file` itself has set the macro, so that it is set if and only if it was read.
    fn is_own_guard(&self, name: &[u8], file: &File) -> bool {
        !self.macros.is_set(name, |number| self.guards.get(&number) == Some(&file.path))
    }

    fn end_line(&mut self) {
        let text = &self.done.text;
        let breaks: [&[u8]; 3] = [b"\r\n", b"\n", b"\r"];
        let unbroken = breaks.iter().find_map(|it| text.strip_suffix(*it)).unwrap_or(text);
        let last_line = unbroken.rsplit(|it| b"\r\n".contains(it)).next().unwrap_or_default();
        // A line that is continued must not swallow what comes next.
        if last_line.trim_ascii_end().ends_with(b"\\") {
            self.write("\n\n");
        } else if !text.ends_with(b"\n") {
            self.write("\n");
        }
    }

    fn mark(&mut self, position: &Position) {
        self.write(&position.directive());
        self.branches.mark();
        self.is_astray = false;
    }
}
