//! `#pragma` and `_Pragma`, most of which go on to the compiler.

use super::lexer::Lexer;
use super::macros::Meaning;
use super::symbols::Symbol;
use super::{Halt, Item, Kind, Preprocessor, fault};

impl Preprocessor<'_> {
    /// `items` follow the word `pragma`.
    pub(super) fn pragma(&mut self, at: &Item, items: &[Item]) -> Result<Option<Item>, Halt> {
        let words = Vec::from_iter(items.iter().take(3).map(|it| &self.symbols[it.symbol]));
        // How many tokens the compiler reads without expanding them.
        let literal = match words[..] {
            [] | ["once"] | ["GCC" | "clang", "poison" | "system_header", ..] => return Ok(None),
            [action @ ("push_macro" | "pop_macro"), "(", quoted] => {
                let (is_push, name) = (action == "push_macro", quoted.trim_matches('"').to_owned());
                if !self.push_or_pop(&name, is_push) {
                    return Ok(None);
                }
                items.len()
            }
            ["OPENCL" | "STDC", ..] | ["GCC" | "clang", "diagnostic", ..] => items.len(),
            ["GCC" | "clang", _, ..] => 2,
            _ => 1,
        };
        let mut all = items[..literal].to_vec();
        all.extend(self.expanded(at, &items[literal..])?);
        let text = format!("#pragma {}", self.spelling(&all));
        self.expansions.spend(at, text.len())?;
        Ok(Some(self.made(Kind::Directive, &text, at.origin)))
    }

    /// Whether the compiler must do the same, since the macro may be the device's.
    fn push_or_pop(&mut self, name: &str, is_push: bool) -> bool {
        let name = self.symbols.intern(name);
        let mut meaning = self.macros.get(name).clone();
        let stack = self.macros.pushed.entry(name).or_default();
        if is_push {
            stack.push(meaning.clone());
        } else {
            let Some(saved) = stack.pop() else { return false };
            meaning = saved;
        }
        let is_devices = matches!(meaning, Meaning::Device);
        self.macros.set(name, meaning);
        is_devices
    }

    /// With spaces also where two tokens from macros could run together.
    fn spelling(&self, items: &[Item]) -> String {
        let (mut text, mut last) = (String::new(), "");
        for item in items {
            let word = &self.symbols[item.symbol];
            let first = Lexer::new(&[last, word].concat()).next();
            if !text.is_empty()
                && (item.follows_space || first.is_none_or(|it| it.end != last.len()))
            {
                text.push(' ');
            }
            text += word;
            last = word;
        }
        text
    }

    pub(super) fn pragma_operator(&mut self, at: &Item) -> Result<Option<Item>, Halt> {
        let operand = [self.next_expanded()?, self.next_expanded()?, self.next_expanded()?];
        let literal = match operand {
            [Some(open), Some(text), Some(close)]
                if (open.symbol, text.kind, close.symbol)
                    == (Symbol::OPEN, Kind::Text, Symbol::CLOSE) =>
            {
                self.symbols[text.symbol].trim_start_matches('L')
            }
            _ => return fault(at, "_Pragma needs a string in parentheses"),
        };
        let mut text = String::new();
        let mut characters = literal[1..literal.len() - 1].chars().peekable();
        while let Some(character) = characters.next() {
            let escaped = characters.next_if(|next| character == '\\' && "\\\"".contains(*next));
            text.push(escaped.unwrap_or(character));
        }
        self.expansions.spend(at, text.len())?;
        let items = self.items_of(&text, at);
        self.pragma(at, &items)
    }
}
