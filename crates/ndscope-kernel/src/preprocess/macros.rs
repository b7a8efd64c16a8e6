//! The user's macros: their definitions, and what is known of each name.

use super::symbols::Symbol;
use super::{Halt, Item, Kind, Preprocessor, fault};
use rustc_hash::FxHashMap;
use std::rc::Rc;

pub struct Macro {
    /// `None` if it is not like a function.
    pub parameters: Option<Vec<Symbol>>,
    /// The last parameter takes the rest of the arguments.
    pub is_variadic: bool,
    pub body: Vec<Part>,
}

pub struct Part {
    /// The token that it begins with.
    pub first: Item,
    pub content: Content,
    /// It follows `#`.
    pub is_quoted: bool,
    /// It follows `##`.
    pub is_pasted: bool,
}

pub enum Content {
    Itself,
    Parameter(usize),
    /// `__VA_OPT__(…)`.
    Optional(Vec<Part>),
}

#[derive(Clone)]
pub enum Meaning {
    /// The user has said nothing, so it is up to the device.
    Device,
    Undefined,
    Defined(Rc<Macro>),
    /// `__LINE__` and its like.
    BuiltIn,
}

pub struct Macros {
    meanings: Vec<Meaning>,
    /// By `#pragma push_macro`.
    pub pushed: FxHashMap<Symbol, Vec<Meaning>>,
}

impl Default for Macros {
    fn default() -> Self {
        let mut macros = Self { meanings: Vec::new(), pushed: FxHashMap::default() };
        for name in [Symbol::LINE, Symbol::FILE, Symbol::COUNTER] {
            macros.set(name, Meaning::BuiltIn);
        }
        macros
    }
}

impl Macros {
    pub fn get(&self, name: Symbol) -> &Meaning {
        self.meanings.get(name.index()).unwrap_or(&Meaning::Device)
    }

    pub fn set(&mut self, name: Symbol, meaning: Meaning) {
        if self.meanings.len() <= name.index() {
            self.meanings.resize(name.index() + 1, Meaning::Device);
        }
        self.meanings[name.index()] = meaning;
    }

    /// The body of the macro's present definition, without its parameters.
    pub fn words_in(&self, name: Symbol) -> Vec<Item> {
        fn gather(parts: &[Part], words: &mut Vec<Item>) {
            for part in parts {
                match &part.content {
                    Content::Itself => words.push(part.first),
                    Content::Parameter(_) => {}
                    Content::Optional(inner) => gather(inner, words),
                }
            }
        }
        let mut words = Vec::new();
        if let Meaning::Defined(definition) = self.get(name) {
            gather(&definition.body, &mut words);
        }
        words
    }
}

impl Preprocessor<'_> {
    /// The first of the `items` that follow the directive's name, `at`.
    pub(super) fn macro_name(&self, at: &Item, items: &[Item]) -> Result<Item, Halt> {
        match items.first() {
            Some(name) if name.kind == Kind::Word && name.symbol != Symbol::DEFINED => Ok(*name),
            other => {
                let directive = &self.symbols[at.symbol];
                fault(other.unwrap_or(at), format!("#{directive} needs the name of a macro"))
            }
        }
    }

    pub(super) fn define(&mut self, at: &Item, items: &[Item]) -> Result<(), Halt> {
        let name = self.macro_name(at, items)?;
        let definition = parse(&items[1..])?;
        self.macros.set(name.symbol, Meaning::Defined(Rc::new(definition)));
        Ok(())
    }

    /// Gives the directive back if the macro may be the device's.
    pub(super) fn undefine(&mut self, at: &Item, items: &[Item]) -> Result<Option<Item>, Halt> {
        let name = self.macro_name(at, items)?;
        let text = format!("#undef {}", &self.symbols[name.symbol]);
        let is_devices = matches!(self.macros.get(name.symbol), Meaning::Device)
            && !is_ours(&self.symbols[name.symbol]);
        self.macros.set(name.symbol, Meaning::Undefined);
        Ok(is_devices.then(|| self.made(Kind::Directive, &text, name.origin)))
    }
}

/// Whether the macro was added when the headers were put in place.
pub fn is_ours(name: &str) -> bool {
    name.starts_with("__ndscope_read_") || name.starts_with("__ndscope_set_")
}

/// `items` follow the macro's name.
pub fn parse(items: &[Item]) -> Result<Macro, Halt> {
    let mut definition = Macro { parameters: None, is_variadic: false, body: Vec::new() };
    let mut body = items;
    if let [open, rest @ ..] = items
        && open.symbol == Symbol::OPEN
        && !open.follows_space
    {
        let Some(close) = rest.iter().position(|it| it.symbol == Symbol::CLOSE) else {
            return fault(open, "the macro's parameters have no `)`");
        };
        definition.read_parameters(open, &rest[..close])?;
        body = &rest[close + 1..];
    }
    let indexes = definition.parameters.iter().flatten().copied().zip(0..).collect();
    definition.body = definition.parts(body, &indexes, definition.is_variadic)?;
    Ok(definition)
}

impl Macro {
    fn read_parameters(&mut self, open: &Item, items: &[Item]) -> Result<(), Halt> {
        let mut names = Vec::new();
        for group in items.split(|it| it.symbol == Symbol::COMMA).filter(|_| !items.is_empty()) {
            let is_variadic = group.last().is_some_and(|it| it.symbol == Symbol::ELLIPSIS);
            names.push(match &group[..group.len() - usize::from(is_variadic)] {
                _ if self.is_variadic => return fault(open, "`...` must be the last parameter"),
                [] if is_variadic => Symbol::VA_ARGS,
                [name] if name.kind == Kind::Word => name.symbol,
                _ => return fault(group.first().unwrap_or(open), "a parameter must be one name"),
            });
            self.is_variadic = is_variadic;
        }
        self.parameters = Some(names);
        Ok(())
    }

    fn parts(
        &self,
        mut items: &[Item],
        indexes: &FxHashMap<Symbol, usize>,
        allows_optional: bool,
    ) -> Result<Vec<Part>, Halt> {
        let mut parts = Vec::with_capacity(items.len());
        let is = |items: &[Item], symbol| items[0].symbol.without_digraph() == symbol;
        while !items.is_empty() {
            let mut is_pasted = false;
            while is(items, Symbol::PASTE) {
                if parts.is_empty() || items.len() == 1 {
                    return fault(&items[0], "`##` needs a token on each side");
                }
                (is_pasted, items) = (true, &items[1..]);
            }
            let first = items[0];
            let is_quoted = self.parameters.is_some() && is(items, Symbol::HASH);
            items = &items[usize::from(is_quoted && items.len() > 1)..];
            let (content, length) = match indexes.get(&items[0].symbol) {
                Some(&index) => (Content::Parameter(index), 1),
                None if allows_optional && is(items, Symbol::VA_OPT) => {
                    let Some(inner) = enclosed(&items[1..]) else {
                        return fault(&items[0], "__VA_OPT__ needs parentheses");
                    };
                    (Content::Optional(self.parts(inner, indexes, false)?), inner.len() + 3)
                }
                None if is_quoted => return fault(&first, "`#` must be followed by a parameter"),
                None => (Content::Itself, 1),
            };
            parts.push(Part { first, content, is_quoted, is_pasted });
            items = &items[length..];
        }
        Ok(parts)
    }
}

/// What lies between the `(` that `items` begin with and its `)`.
pub fn enclosed(items: &[Item]) -> Option<&[Item]> {
    items.first().filter(|it| it.symbol == Symbol::OPEN)?;
    let mut depth = 0;
    let close = items.iter().position(|it| {
        depth += i32::from(it.symbol == Symbol::OPEN) - i32::from(it.symbol == Symbol::CLOSE);
        depth == 0
    })?;
    Some(&items[1..close])
}
