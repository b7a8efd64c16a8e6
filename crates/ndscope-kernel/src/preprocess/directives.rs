//! Reads the source, and obeys its directives on the way.

use super::lexer::Lexeme;
use super::macros::is_ours;
use super::{Halt, Item, Kind, Preprocessor, fault};

impl Preprocessor<'_> {
    pub(super) fn next_from_source(&mut self) -> Result<Option<Item>, Halt> {
        loop {
            let is_live = self.is_live();
            let lexeme = if is_live { self.lexer.next() } else { self.lexer.next_directive() };
            match (lexeme, self.lexer.open_comment) {
                (Some(lexeme), _) if !lexeme.starts_directive => {
                    return Ok(Some(self.item(&lexeme)));
                }
                (Some(hash), _) => {
                    if let Some(passed) = self.directive(&hash)? {
                        return Ok(Some(passed));
                    }
                }
                (None, Some(start)) => {
                    let extent = self.source.extent(start, start + 2, &mut self.marks.hint);
                    let origin = self.marks.origin(&extent).0;
                    return Err(Halt::Fault(Some(origin), "this comment never ends".into()));
                }
                (None, None) => return Ok(None),
            }
        }
    }

    fn item(&mut self, lexeme: &Lexeme) -> Item {
        let extent = self.source.extent(lexeme.start, lexeme.end, &mut self.marks.hint);
        let (origin, line) = self.marks.origin(&extent);
        let made = self.made(lexeme.kind, self.lexer.text_of(lexeme), origin);
        Item { line, follows_space: lexeme.follows_space, ..made }
    }

    pub(super) fn rest_of_directive(&mut self) -> Vec<Item> {
        let mut items = Vec::new();
        while let Some(lexeme) = self.lexer.next_in_line() {
            items.push(self.item(&lexeme));
        }
        items
    }

    /// Gives what the compiler must still see of it.
    fn directive(&mut self, hash: &Lexeme) -> Result<Option<Item>, Halt> {
        let Some(lexeme) = self.lexer.next_in_line() else { return Ok(None) };
        let line = self.source.extent(hash.start, hash.end, &mut self.marks.hint).line;
        let (name, at) = (self.lexer.text_of(&lexeme), self.item(&lexeme));
        let subject = { self.lexer }.next_in_line();
        let is_added = subject.is_some_and(|it| is_ours(self.lexer.text_of(&it)));
        if is_added {
            self.marks.hide(line);
        }
        let was_live = self.is_live();
        match name {
            "if" | "ifdef" | "ifndef" => self.open_condition(&at, name, is_added)?,
            "elif" | "elifdef" | "elifndef" | "else" | "endif" => {
                if self.conditions.last().is_some_and(|it| it.is_added) {
                    self.marks.hide(line);
                }
                self.continue_condition(&at, name)?;
            }
            _ if name == "line" || at.kind == Kind::Number => self.renumber(&at, line)?,
            _ if !self.is_live() => {}
            "define" => {
                let items = self.rest_of_directive();
                self.define(&at, &items)?;
            }
            "undef" => {
                let items = self.rest_of_directive();
                return self.undefine(&at, &items);
            }
            "pragma" => {
                let items = self.rest_of_directive();
                return self.pragma(&at, &items);
            }
            "error" => return fault(&at, format!("#error {}", self.lexer.rest_of_line())),
            "warning" => _ = self.lexer.rest_of_line(),
            "ident" | "sccs" => {}
            "include" | "include_next" | "import" | "embed" => {
                let file = self.lexer.rest_of_line();
                return fault(&at, format!("the file of `#{name} {file}` was not put in place"));
            }
            _ => return fault(&at, format!("#{name} is not a directive")),
        }
        self.lexer.skip_line();
        if !was_live || !self.is_live() {
            self.note_gap(name, hash, line);
        }
        Ok(None)
    }

    /// `#line 5 "name"` or `# 5 "name"`, which starts on `line` of the whole text.
    fn renumber(&mut self, at: &Item, line: u32) -> Result<(), Halt> {
        let is_live = self.is_live();
        let mut items = self.rest_of_directive();
        if at.kind == Kind::Number {
            items.insert(0, *at);
        } else if is_live {
            items = self.expanded(at, &items)?;
        }
        let number = items.first().and_then(|it| self.symbols[it.symbol].parse().ok());
        let name = items.get(1).map(|it| {
            self.symbols[it.symbol].strip_prefix('"').and_then(|it| it.strip_suffix('"'))
        });
        match (number, name) {
            (Some(number), None | Some(Some(_))) => {
                let lines = line..self.source.line_after(self.lexer.at());
                self.marks.add(lines, number, name.flatten(), is_live);
                Ok(())
            }
            _ if is_live => fault(at, "#line needs a number, and may have a name in quotes"),
            _ => Ok(()),
        }
    }
}
