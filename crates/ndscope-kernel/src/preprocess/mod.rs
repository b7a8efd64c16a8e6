//! The C preprocessor, whose tokens remember where they came from.
//!
//! It expands the user's macros only. Those of the device stay in the code as words, for the
//! device's own compiler, and are asked for when a condition depends on them.

mod arithmetic;
mod aside;
mod conditions;
mod directives;
mod expand;
mod joined;
mod lexer;
mod lines;
mod macros;
mod pragmas;
mod questions;
mod skipped;
mod substitute;
mod symbols;
#[cfg(test)]
mod tests;

pub use aside::{expand_aside, words};
pub use skipped::Skipped;

use conditions::Condition;
use expand::Expansions;
use joined::Joined;
use lexer::Lexer;
use lines::Marks;
use macros::Macros;
use ndscope_format::includes::{FlagKind, MOST_BYTES, flags};
use ndscope_model::kernel::{Place, SourceFile};
use skipped::Gap;
use std::collections::BTreeMap;
use std::sync::Arc;
use symbols::{Symbol, Symbols};

const MOST_TOKENS: usize = 8_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Word,
    Number,
    Text,
    Character,
    /// A digraph is spelt as what it stands for.
    Punctuation,
    /// A whole `#pragma` or `#undef` for the compiler, which needs a line of its own.
    Directive,
}

/// A macro's argument has its own. What a macro's body gives has that of the macro's name, where
/// the code uses it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Origin {
    /// Indexes [`Preprocessed::files`].
    pub file: u32,
    pub line: u32,
    /// In bytes, from 1.
    pub column: u32,
    /// Just past the token.
    pub end_column: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Token {
    pub kind: Kind,
    pub text: Arc<str>,
    pub origin: Origin,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Preprocessed {
    pub tokens: Vec<Token>,
    /// Those that some token comes from. One ends early if `#line` numbers its lines in millions.
    pub files: Vec<SourceFile>,
    /// Those that give no token.
    pub other_files: Vec<SourceFile>,
    pub skipped: Vec<Skipped>,
    /// Without `-D`, `-U` and `-I`.
    pub options: String,
}

/// For each name, its full expansion on the device, or `None` if the device does not define it.
/// A question such as `__has_builtin(x)` is a name too, with `1` or `0`.
pub type DeviceMacros = BTreeMap<String, Option<String>>;

#[derive(Clone, Debug, PartialEq)]
pub enum Stop {
    /// Call again once the device has been asked for these names.
    Ask(Vec<String>),
    Error {
        place: Option<Place>,
        message: String,
    },
}

/// `text` is one unit with its headers in place.
pub fn preprocess(text: &str, options: &str, device: &DeviceMacros) -> Result<Preprocessed, Stop> {
    if text.len() > MOST_BYTES {
        let message = format!("the source has over {} MiB", MOST_BYTES >> 20);
        return Err(Stop::Error { place: None, message });
    }
    let source = Joined::new(text);
    let mut preprocessor = Preprocessor::new(&source, device);
    let outcome = preprocessor.obey_options(options).and_then(|()| preprocessor.run());
    match outcome {
        Ok(()) => Ok(preprocessor.finish(options)),
        Err(Halt::Unknown(name)) => Err(Stop::Ask(preprocessor.questions(name))),
        Err(Halt::Fault(origin, message)) => {
            let place = origin.map(|it| preprocessor.marks.place(&source, it));
            Err(Stop::Error { place, message })
        }
    }
}

/// A token while it is being worked on.
#[derive(Clone, Copy)]
struct Item {
    kind: Kind,
    symbol: Symbol,
    origin: Origin,
    /// What `__LINE__` is here.
    line: u32,
    follows_space: bool,
    /// It was met inside its own expansion, or comes from the device's, so it never expands.
    is_painted: bool,
    /// The compiler would have expanded it by now if it were one of the device's macros.
    is_scanned: bool,
}

enum Halt {
    /// Only the device knows this name.
    Unknown(String),
    Fault(Option<Origin>, String),
}

fn fault<T>(at: &Item, message: impl Into<String>) -> Result<T, Halt> {
    Err(Halt::Fault(Some(at.origin), message.into()))
}

struct Preprocessor<'a> {
    source: &'a Joined<'a>,
    device: &'a DeviceMacros,
    lexer: Lexer<'a>,
    marks: Marks,
    symbols: Symbols,
    macros: Macros,
    expansions: Expansions,
    conditions: Vec<Condition>,
    gaps: Vec<Gap>,
    tokens: Vec<Token>,
}

impl<'a> Preprocessor<'a> {
    fn new(source: &'a Joined<'a>, device: &'a DeviceMacros) -> Self {
        Self {
            source,
            device,
            lexer: Lexer::new(&source.text),
            marks: Marks::default(),
            symbols: Symbols::default(),
            macros: Macros::default(),
            expansions: Expansions::default(),
            conditions: Vec::new(),
            gaps: Vec::new(),
            tokens: Vec::new(),
        }
    }

    fn obey_options(&mut self, options: &str) -> Result<(), Halt> {
        for flag in flags(options.as_bytes()) {
            let operand = String::from_utf8_lossy(&flag.operand);
            let operand = operand.lines().next().unwrap_or_default();
            let spelt = &options[flag.span];
            let outcome = match flag.kind {
                FlagKind::Define => {
                    let (name, value) = operand.split_once('=').unwrap_or((operand, "1"));
                    let at = self.made(Kind::Word, "define", Origin::default());
                    let items = self.items_of(&format!("{name} {value}"), &at);
                    self.define(&at, &items)
                }
                FlagKind::Undefine => {
                    let origin = self.marks.option(spelt);
                    let at = self.made(Kind::Word, "undef", origin);
                    let items = self.items_of(operand, &at);
                    self.undefine(&at, &items).and_then(|it| it.map_or(Ok(()), |it| self.emit(it)))
                }
                FlagKind::File => Err(Halt::Fault(None, "its file was not put in place".into())),
                FlagKind::Folder | FlagKind::Other => Ok(()),
            };
            if let Err(Halt::Fault(_, message)) = outcome {
                return Err(Halt::Fault(None, format!("in the option {spelt}: {message}")));
            }
        }
        Ok(())
    }

    fn run(&mut self) -> Result<(), Halt> {
        self.run_past(usize::MAX)?;
        match self.conditions.last() {
            Some(open) => fault(&open.start, "this condition has no #endif"),
            None => Ok(()),
        }
    }

    /// Until it has given the token with this index, or has no more.
    fn run_past(&mut self, token: usize) -> Result<(), Halt> {
        while self.tokens.len() <= token
            && let Some(item) = self.next_expanded()?
        {
            if item.symbol != Symbol::PRAGMA_OPERATOR {
                self.emit(item)?;
            } else if let Some(pragma) = self.pragma_operator(&item)? {
                self.emit(pragma)?;
            }
        }
        Ok(())
    }

    fn emit(&mut self, item: Item) -> Result<(), Halt> {
        let text = self.symbols.shared(item.symbol.without_digraph());
        if item.kind == Kind::Punctuation && text.len() > 1 && text.contains(['"', '\'']) {
            return fault(&item, "this quote is not closed on its line");
        }
        if self.tokens.len() == MOST_TOKENS {
            return fault(&item, too_many(MOST_TOKENS));
        }
        self.tokens.push(Token { kind: item.kind, text, origin: item.origin });
        Ok(())
    }

    fn finish(mut self, options: &str) -> Preprocessed {
        let (files, other_files) = self.marks.files(self.source, &mut self.tokens);
        let skipped = self.skipped();
        let kept = flags(options.as_bytes()).filter(|flag| flag.kind == FlagKind::Other);
        let options = Vec::from_iter(kept.map(|flag| &options[flag.span])).join(" ");
        Preprocessed { tokens: self.tokens, files, other_files, skipped, options }
    }

    fn made(&mut self, kind: Kind, text: &str, origin: Origin) -> Item {
        Item {
            kind,
            symbol: self.symbols.intern(text),
            origin,
            line: origin.line,
            follows_space: false,
            is_painted: false,
            is_scanned: false,
        }
    }

    /// The tokens of a text that is not in the source, all in the place of `at`.
    fn items_of(&mut self, text: &str, at: &Item) -> Vec<Item> {
        let items = Lexer::new(text).map(|lexeme| Item {
            line: at.line,
            follows_space: lexeme.follows_space,
            ..self.made(lexeme.kind, &text[lexeme.start..lexeme.end], at.origin)
        });
        items.collect()
    }
}

fn too_many(limit: usize) -> String {
    format!("the macros expand to over {} tokens", ndscope_model::text::count(limit as u64))
}
