//! Source: `list`, and which files and functions there are.

use super::syntax::{self, Spot, is_same_file, quoted};
use super::{Done, Session, refuse};
use crate::{Error, Source};
use ndscope_model::text::counted;
use std::ops::Range;

const LINES: u64 = 10;
const NONE_SEEN: &str = "No kernel's source has been seen yet; `start` runs to the first.";

/// Where the user last looked.
#[derive(Clone)]
pub struct Listing {
    pub file: String,
    lines: Range<u64>,
    /// If not, these are the lines around a stop, which the next `list` shows.
    is_shown: bool,
}

impl Listing {
    pub fn around(file: &str, line: u64) -> Self {
        Self::from(file, line.saturating_sub(LINES / 2).max(1))
    }

    fn from(file: &str, first: u64) -> Self {
        Self { file: file.into(), lines: first..first.saturating_add(LINES), is_shown: false }
    }

    fn before(file: &str, end: u64) -> Self {
        Self { file: file.into(), lines: end.saturating_sub(LINES).max(1)..end, is_shown: false }
    }
}

impl Session {
    pub(super) fn list(&mut self, text: &str) -> Done {
        let Listing { file, lines, .. } = self.wanted_lines(text)?;
        let Source { name, lines: all, .. } = self.debugger.source(Some(&file))?;
        let length = all.len() as u64;
        if lines.start > length {
            return refuse(format!("{name} has only {}", counted(length, "line")));
        } else if lines.is_empty() {
            return refuse(format!("this is already the start of {name}"));
        }
        let lines = lines.start..lines.end.min(length + 1);
        for line in lines.clone() {
            self.say(format!("{line}\t{}", all[line as usize - 1].trim_end()));
        }
        self.listing = Some(Listing { file: name, lines, is_shown: true });
        Ok(())
    }

    fn wanted_lines(&mut self, text: &str) -> Done<Listing> {
        let Some((first, last)) = text.split_once(',') else {
            return Ok(match (text, self.present_listing()?) {
                ("" | "+", it) if it.is_shown => Listing::from(&it.file, it.lines.end),
                ("" | "+", it) => it,
                ("-", it) => Listing::before(&it.file, it.lines.start),
                (".", _) => {
                    let place = self.selected_frame()?.place;
                    Listing::around(&place.file, place.line)
                }
                (_, it) => {
                    let (file, line) = self.line_at(text, &it.file, it.lines.end - 1)?;
                    Listing::around(&file, line)
                }
            });
        };
        let present = self.present_listing()?;
        let (first, last) = (first.trim(), last.trim());
        let given = if first.is_empty() { last } else { first };
        let (file, line) = self.line_at(given, &present.file, present.lines.end - 1)?;
        if first.is_empty() {
            return Ok(Listing::before(&file, line.saturating_add(1)));
        } else if last.is_empty() {
            return Ok(Listing::from(&file, line));
        }
        match self.line_at(last, &file, line)? {
            (other, _) if other != file => refuse("the first and the last line are in two files"),
            (_, last) if last < line => refuse("the last line is before the first"),
            (_, last) => Ok(Listing { file, lines: line..last.saturating_add(1), is_shown: false }),
        }
    }

    /// At first, the lines around the first kernel.
    fn present_listing(&mut self) -> Done<Listing> {
        if let Some(listing) = &self.listing {
            return Ok(listing.clone());
        }
        let file = self.debugger.source(None)?.name;
        let kernel = self.debugger.functions().into_iter().find(|it| it.file == file);
        Ok(Listing::around(&file, kernel.map_or(1, |it| it.line)))
    }

    /// The source's name and the line that `text` means, as seen from a line of `file`.
    fn line_at(&mut self, text: &str, file: &str, line: u64) -> Done<(String, u64)> {
        match syntax::spot(text)? {
            Spot::Offset(offset) => Ok((file.into(), line.saturating_add_signed(offset).max(1))),
            Spot::Line(None, line) => Ok((file.into(), line)),
            Spot::Line(file, line) => Ok((self.debugger.source(file)?.name, line)),
            Spot::Named(within, name) => {
                let mut functions = self.debugger.functions();
                functions.retain(|it| within.is_none_or(|within| is_same_file(&it.file, within)));
                functions.sort_by_key(|it| it.file != file);
                if let Some(function) = functions.into_iter().find(|it| it.name == name) {
                    return Ok((function.file, function.line));
                }
                let unknown = format!("no function or file {} has been seen", quoted(text));
                let source = self.debugger.source(Some(text));
                source.map(|it| (it.name, 1)).map_err(|_| Error::Request(unknown))
            }
        }
    }

    pub(super) fn show_sources(&mut self) -> Done {
        let sources = Vec::from_iter(self.debugger.sources().cloned());
        for Source { name, path, lines } in &sources {
            let origin = match path {
                Some(path) => format!("from {}", path.display()),
                None => "as the driver got them".into(),
            };
            self.say(format!("{name}: {}, {origin}", counted(lines.len() as u64, "line")));
        }
        if sources.is_empty() {
            self.say(NONE_SEEN);
        }
        Ok(())
    }

    pub(super) fn show_functions(&mut self, text: &str) -> Done {
        let all = self.debugger.functions();
        let chosen = Vec::from_iter(all.iter().filter(|it| it.name.contains(text)));
        chosen.iter().for_each(|it| self.say(format!("{} at {}:{}", it.name, it.file, it.line)));
        if all.is_empty() {
            self.say(NONE_SEEN);
        } else if chosen.is_empty() {
            self.say(format!("No function has {} in its name.", quoted(text)));
        }
        Ok(())
    }
}
