//! Text for a terminal: lines and tables, all made printable on the way in.

use crate::snippet::Message;
use comfy_table::{CellAlignment, Table, presets};
use ndscope_model::text::printable;
use unicode_width::UnicodeWidthStr;

#[derive(Clone, Copy)]
pub enum Column<'a> {
    Left(&'a str),
    Right(&'a str),
}

/// Where text is shown.
#[derive(Clone, Copy)]
pub struct Screen {
    pub styled: bool,
    /// In columns.
    pub width: usize,
}

pub struct Page {
    text: String,
    styled: bool,
}

impl Page {
    /// With `styled`, headings are bold.
    pub fn new(styled: bool) -> Self {
        Self { text: String::new(), styled }
    }

    pub fn into_text(self) -> String {
        self.text
    }

    pub fn line(&mut self, line: &str) {
        self.text += printable(line).trim_end();
        self.text.push('\n');
    }

    pub fn heading(&mut self, line: &str) {
        let (bold, plain) = if self.styled { ("\x1b[1m", "\x1b[0m") } else { ("", "") };
        self.text += &format!("{bold}{}{plain}\n", printable(line).trim_end());
    }

    /// A message's first line after `label`, and its other lines indented.
    pub fn message(&mut self, label: &str, message: &str) {
        for (index, line) in message.lines().enumerate() {
            self.line(&format!("{}{line}", if index == 0 { label } else { "  " }));
        }
    }

    /// As [`message`](Self::message), with its lines broken between words to fit the screen.
    pub(crate) fn paragraph(&mut self, label: &str, message: &str, screen: Screen) {
        self.wrap(label, message, "  ", screen);
    }

    /// As [`paragraph`](Self::paragraph), with all of `text` to the right of `label` if there is
    /// room for that.
    pub(crate) fn beside(&mut self, label: &str, text: &str, screen: Screen) {
        const LEAST_ROOM: usize = 20;
        let indent = label.width().min(screen.width.saturating_sub(LEAST_ROOM));
        self.wrap(label, if text.is_empty() { " " } else { text }, &" ".repeat(indent), screen);
    }

    fn wrap(&mut self, label: &str, message: &str, indent: &str, screen: Screen) {
        let mut line = label.to_owned();
        for text in message.lines() {
            for word in text.split_inclusive(' ') {
                if line.width() + word.trim_end().width() > screen.width && !line.trim().is_empty()
                {
                    self.line(&std::mem::replace(&mut line, indent.into()));
                }
                line += word;
            }
            self.line(&std::mem::replace(&mut line, indent.into()));
        }
    }

    /// After a gap.
    pub(crate) fn draw(&mut self, message: &Message<'_>, screen: Screen) {
        self.gap();
        self.text += &message.draw(screen);
    }

    /// An empty line, unless there is one already.
    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    /// A table of the first `limit` rows, after a gap. Nothing if there are no rows.
    pub fn table<const N: usize>(
        &mut self,
        columns: [Column<'_>; N],
        rows: impl IntoIterator<Item = [String; N]>,
        limit: usize,
    ) {
        let mut rows: Vec<_> = rows.into_iter().collect();
        if rows.is_empty() {
            return;
        }
        let hidden = hide_after(&mut rows, limit);
        let names = columns.map(|(Column::Left(name) | Column::Right(name))| name);
        let is_used =
            |&at: &usize| !names[at].is_empty() || rows.iter().any(|row| !row[at].is_empty());
        let used: Vec<usize> = (0..N).filter(is_used).collect();
        let mut table = Table::new();
        table.load_preset(presets::NOTHING);
        table.add_row(used.iter().map(|&at| names[at]));
        table.add_rows(rows.iter().map(|row| used.iter().map(|&at| printable(&row[at]))));
        for (layout, column) in table.column_iter_mut().zip(used.iter().map(|&at| columns[at])) {
            layout.set_padding((0, 2));
            if let Column::Right(_) = column {
                layout.set_cell_alignment(CellAlignment::Right);
            }
        }
        self.gap();
        for (index, line) in table.lines().enumerate() {
            if index == 0 { self.heading(&line) } else { self.line(&line) }
        }
        self.more(hidden);
    }

    pub fn more(&mut self, hidden: usize) {
        if hidden != 0 {
            self.line(&format!("… {hidden} more"));
        }
    }
}

/// Keeps `limit` items and returns how many went. One item takes no more room than saying so.
pub fn hide_after<T>(items: &mut Vec<T>, limit: usize) -> usize {
    if items.len() > limit.saturating_add(1) { items.drain(limit..).count() } else { 0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tables_align_escape_and_say_what_they_hide() {
        let mut page = Page::new(false);
        let rows = ["a\n\x1b", "µs", "c", "d"].map(|name| [name.to_owned(), "7".to_owned()]);
        page.table([Column::Left("name"), Column::Right("count")], rows, 2);
        assert_eq!(
            page.into_text(),
            "name       count\na\\n\\u{1b}      7\nµs             7\n… 2 more\n"
        );
    }
}
