//! Follows `#line` to the user's files and their lines.

use super::joined::{Extent, Joined};
use super::{Origin, Token};
use ndscope_capsule::LineMap;
use ndscope_model::kernel::{Place, SourceFile};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;
use std::rc::Rc;

/// The lines that `#line` may skip, in all files together, and still have those after them kept.
const MOST_SKIPPED: usize = 2_000_000;
const UNNAMED: &str = "<source>";
const OPTIONS: &str = "<command line>";

#[derive(Clone)]
struct Mark {
    /// The lines of the whole text that the directive takes up.
    directive: Range<u32>,
    file: u32,
    /// Of the next line, for the compiler.
    number: u32,
    /// How much lower it is in the user's file.
    shift: u32,
    /// As the compiler has it, without quotes.
    name: Rc<str>,
}

pub struct Marks {
    /// Also those in branches not taken, whose lines are shown with the rest.
    all: Vec<Mark>,
    current: Mark,
    files: FxHashMap<String, u32>,
    names: Vec<String>,
    /// Lines that were added when the headers were put in place.
    added: FxHashSet<u32>,
    options: Vec<String>,
    pub hint: usize,
}

impl Default for Marks {
    fn default() -> Self {
        let first = Mark { directive: 0..0, file: 0, number: 1, shift: 0, name: UNNAMED.into() };
        Self {
            all: vec![first.clone()],
            current: first,
            files: FxHashMap::from_iter([(UNNAMED.into(), 0)]),
            names: vec![UNNAMED.into()],
            added: FxHashSet::default(),
            options: Vec::new(),
            hint: 0,
        }
    }
}

impl Marks {
    pub fn add(&mut self, directive: Range<u32>, number: u32, name: Option<&str>, is_live: bool) {
        let mut mark = Mark { directive, number, ..self.current.clone() };
        if let Some(name) = name {
            let map = LineMap::of(format!("#line {number} \"{name}\"\n").as_bytes());
            let location = map.locate(name, number.into());
            let (file, line) = location.map_or((name.into(), u64::MAX), |it| (it.file, it.line));
            mark.shift = u64::from(number).saturating_sub(line) as u32;
            (mark.file, mark.name) = (self.file(file), name.into());
        }
        if is_live {
            self.current = mark.clone();
        }
        self.all.push(mark);
    }

    pub fn hide(&mut self, line: u32) {
        self.added.insert(line);
    }

    fn file(&mut self, name: String) -> u32 {
        *self.files.entry(name).or_insert_with_key(|name| {
            self.names.push(name.clone());
            self.names.len() as u32 - 1
        })
    }

    /// Gives a build option a line of its own.
    pub fn option(&mut self, text: &str) -> Origin {
        self.options.push(text.into());
        let (line, end_column) = (self.options.len() as u32, text.len() as u32 + 1);
        Origin { file: self.file(OPTIONS.into()), line, column: 1, end_column }
    }

    /// With the value of `__LINE__` there.
    pub fn origin(&self, extent: &Extent) -> (Origin, u32) {
        let Mark { directive, file, number, shift, .. } = &self.current;
        let number = number.saturating_add(extent.line.saturating_sub(directive.end));
        let (column, end_column) = (extent.column + 1, extent.end_column + 1);
        (Origin { file: *file, line: number.saturating_sub(*shift), column, end_column }, number)
    }

    /// What `__FILE__` holds.
    pub fn name(&self) -> &str {
        &self.current.name
    }

    /// Each line of the user's, with its file and number.
    fn lines<'a>(&'a self, source: &'a Joined) -> impl Iterator<Item = (u32, usize, &'a str)> {
        let ends = self.all[1..].iter().map(|it| it.directive.start);
        let ends = ends.chain([source.lines.len() as u32]);
        let written = self.all.iter().zip(ends).flat_map(move |(mark, end)| {
            let first = mark.number.saturating_sub(mark.shift) as usize;
            let lines = (mark.directive.end..end).zip(first..);
            let users = lines.filter(|(line, _)| !self.added.contains(line));
            users.map(|(line, number)| (mark.file, number, source.lines[line as usize]))
        });
        let options = self.options.iter().zip(1..);
        options.map(|(text, number)| (self.files[OPTIONS], number, &text[..])).chain(written)
    }

    pub fn place(&self, source: &Joined, origin: Origin) -> Place {
        let name = self.names.get(origin.file as usize).cloned();
        let lines = self.lines(source).filter(|it| it.0 == origin.file);
        let text = lines.filter(|it| it.1 == origin.line as usize).last().map(|it| it.2.into());
        Place {
            file: name.unwrap_or_default(),
            line: origin.line.into(),
            column: origin.column.into(),
            end_column: origin.end_column.into(),
            source: text.unwrap_or_default(),
        }
    }

    /// The user's files and lines that lie in `lines` of the whole text.
    pub fn within(&self, lines: Range<u32>) -> Vec<(&str, Range<u32>)> {
        let first = self.all.partition_point(|it| it.directive.end <= lines.start) - 1;
        let marks = &self.all[first..];
        let ends = marks[1..].iter().map(|it| it.directive.start).chain([u32::MAX]);
        let stretches = marks.iter().zip(ends).take_while(|it| it.0.directive.end < lines.end);
        let stretch = |(mark, end): (&Mark, u32)| {
            let mut own = (lines.start.max(mark.directive.end)..lines.end.min(end))
                .filter(|it| !self.added.contains(it));
            let from = own.next()?;
            let to = own.next_back().unwrap_or(from) + 1;
            let first = mark.number.saturating_sub(mark.shift);
            let [from, to] = [from, to].map(|it| first.saturating_add(it - mark.directive.end));
            Some((&self.names[mark.file as usize][..], from..to))
        };
        stretches.filter_map(stretch).collect()
    }

    /// The files that `tokens` come from, to which it renumbers their origins, and then the others.
    pub fn files(
        &self,
        source: &Joined,
        tokens: &mut [Token],
    ) -> (Vec<SourceFile>, Vec<SourceFile>) {
        let mut is_used = vec![false; self.files.len()];
        tokens.iter().for_each(|token| is_used[token.origin.file as usize] = true);
        let mut order = Vec::from_iter(0..is_used.len());
        order.sort_by_key(|&it| !is_used[it]);
        let (mut files, mut indexes) = (Vec::new(), vec![0; is_used.len()]);
        for file in order {
            indexes[file] = files.len();
            files.push(SourceFile { name: self.names[file].clone(), lines: Vec::new() });
        }
        for token in tokens {
            token.origin.file = indexes[token.origin.file as usize] as u32;
        }

        let mut rooms = [source.lines.len() + MOST_SKIPPED; 2];
        for (file, number, text) in self.lines(source) {
            let room = &mut rooms[usize::from(is_used[file as usize])];
            let lines = &mut files[indexes[file as usize]].lines;
            let more = number.saturating_sub(lines.len());
            if number != 0 && more <= *room {
                *room -= more;
                lines.resize(lines.len() + more, String::new());
                lines[number - 1] = text.into();
            }
        }
        let mut others = files.split_off(is_used.iter().filter(|&&it| it).count());
        others.retain(|it| it.name != OPTIONS && it.lines.iter().any(|it| !it.is_empty()));
        (files, others)
    }
}
