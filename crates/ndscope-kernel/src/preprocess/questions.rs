//! Gathers every name that a condition may need, so that the device is asked only once.

use super::conditions::may_be_query;
use super::lexer::Lexer;
use super::macros::{Meaning, enclosed};
use super::symbols::Symbol;
use super::{Item, Kind, Origin, Preprocessor};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// In tokens.
const LONGEST_QUESTION: usize = 16;

impl Preprocessor<'_> {
    /// Sorted, with the name that is `needed` now.
    pub(super) fn questions(&mut self, needed: String) -> Vec<String> {
        // For each macro, where each of its definitions goes on after the name.
        let mut definitions = FxHashMap::<&str, Vec<Lexer>>::default();
        let (mut lexer, mut lines) = (Lexer::new(&self.source.text), Vec::new());
        while lexer.next_directive().is_some() {
            match lexer.next_in_line().map(|it| lexer.text_of(&it)) {
                Some("if" | "ifdef" | "ifndef" | "elif" | "elifdef" | "elifndef") => {
                    lines.push(self.line_of(lexer));
                }
                Some("define") => {
                    if let Some(name) = lexer.next_in_line() {
                        definitions.entry(lexer.text_of(&name)).or_default().push(lexer);
                    }
                }
                _ => {}
            }
            lexer.skip_line();
        }

        let (mut names, mut seen) = (BTreeSet::new(), FxHashSet::default());
        while let Some(line) = lines.pop() {
            let mut rest = &line[..];
            while let [item, after @ ..] = rest {
                rest = after;
                let name = self.symbols.shared(item.symbol);
                if item.kind != Kind::Word || is_keyword(item.symbol) {
                    continue;
                }
                let near = &after[..after.len().min(LONGEST_QUESTION)];
                if let Some(operand) = enclosed(near).filter(|_| may_be_query(&name)) {
                    // Any other operand may be one that the compiler rejects.
                    if let [Item { kind: Kind::Word, symbol, .. }] = operand {
                        names.insert(format!("{name}({})", &self.symbols[*symbol]));
                    }
                    rest = &after[operand.len() + 2..];
                } else if seen.insert(item.symbol) {
                    if matches!(self.macros.get(item.symbol), Meaning::Device) {
                        names.insert(name.to_string());
                    }
                    lines.push(self.macros.words_in(item.symbol));
                    for &definition in definitions.get(&*name).into_iter().flatten() {
                        lines.push(without_parameters(self.line_of(definition)));
                    }
                }
            }
        }
        names.retain(|name| self.on_device(name).is_err());
        names.insert(needed);
        names.into_iter().collect()
    }

    fn line_of(&mut self, mut lexer: Lexer) -> Vec<Item> {
        let mut items = Vec::new();
        while let Some(lexeme) = lexer.next_in_line() {
            let made = self.made(lexeme.kind, lexer.text_of(&lexeme), Origin::default());
            items.push(Item { follows_space: lexeme.follows_space, ..made });
        }
        items
    }
}

fn is_keyword(name: Symbol) -> bool {
    matches!(
        name,
        Symbol::DEFINED | Symbol::TRUE | Symbol::FALSE | Symbol::VA_ARGS | Symbol::VA_OPT
    )
}

/// `items` follow a macro's name.
fn without_parameters(mut items: Vec<Item>) -> Vec<Item> {
    let parameters = enclosed(&items).filter(|_| !items[0].follows_space).unwrap_or_default();
    let names = FxHashSet::from_iter(parameters.iter().map(|it| it.symbol));
    items.retain(|it| !names.contains(&it.symbol));
    items
}
