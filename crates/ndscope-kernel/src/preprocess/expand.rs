//! Finds the uses of macros, reads their arguments and scans their results again.

use super::macros::{Macro, Meaning};
use super::symbols::Symbol;
use super::{Halt, Item, Kind, Preprocessor, fault, too_many};
use ndscope_model::text::counted;

/// Of macros in the arguments of macros.
const DEEPEST: usize = 256;
/// Of tokens that are copied on the way, and of bytes that are pasted or quoted. A long token
/// counts as several.
const MOST_WORK: usize = 32_000_000;

#[derive(Default)]
pub struct Expansions {
    /// What is read before the rest of the source, last first.
    pending: Vec<Item>,
    /// The macros being expanded, each with the length of `pending` at which it ends.
    active: Vec<(Symbol, usize)>,
    is_active: Vec<bool>,
    /// While some tokens are expanded by themselves, the lengths that the two had before.
    floor: Option<(usize, usize)>,
    depth: usize,
    work: usize,
    /// An expansion that followed a space was empty.
    owes_space: bool,
    counter: u64,
}

impl Expansions {
    fn enter(&mut self, name: Symbol, items: &[Item]) {
        if self.is_active.len() <= name.index() {
            self.is_active.resize(name.index() + 1, false);
        }
        self.is_active[name.index()] = true;
        self.active.push((name, self.pending.len()));
        self.push(items);
    }

    fn push(&mut self, items: &[Item]) {
        let start = self.pending.len();
        self.pending.extend_from_slice(items);
        self.pending[start..].reverse();
    }

    fn pop(&mut self) -> Option<Item> {
        let (pending_floor, active_floor) = self.floor.unwrap_or((0, 0));
        while self.active.len() > active_floor
            && let Some(&(name, end)) = self.active.last()
            && end >= self.pending.len()
        {
            self.is_active[name.index()] = false;
            self.active.pop();
        }
        if self.pending.len() == pending_floor {
            return None;
        }
        let mut item = self.pending.pop()?;
        item.is_painted |= matches!(self.is_active.get(item.symbol.index()), Some(true));
        Some(item)
    }

    /// Forgets the macros that are being expanded.
    pub fn abandon(&mut self) {
        *self = Self { counter: self.counter, ..Self::default() };
    }

    pub fn spend(&mut self, at: &Item, work: usize) -> Result<(), Halt> {
        self.work += work;
        if self.work > MOST_WORK { fault(at, too_many(MOST_WORK)) } else { Ok(()) }
    }
}

impl Preprocessor<'_> {
    pub(super) fn next_unexpanded(&mut self) -> Result<Option<Item>, Halt> {
        match self.expansions.pop() {
            None if self.expansions.floor.is_none() => self.next_from_source(),
            None => Ok(None),
            Some(item) => {
                self.expansions.spend(&item, self.symbols[item.symbol].len() / 8)?;
                Ok(Some(item))
            }
        }
    }

    pub(super) fn next_expanded(&mut self) -> Result<Option<Item>, Halt> {
        while let Some(mut item) = self.next_unexpanded()? {
            item.follows_space |= std::mem::take(&mut self.expansions.owes_space);
            if item.kind != Kind::Word || item.is_painted {
                return Ok(Some(item));
            }
            match self.macros.get(item.symbol) {
                Meaning::Defined(definition) if definition.parameters.is_none() => {
                    self.expand(&item, &definition.clone())?;
                }
                Meaning::Defined(definition) if self.is_before_parenthesis() => {
                    self.expand(&item, &definition.clone())?;
                }
                Meaning::BuiltIn => return self.built_in(&item).map(Some),
                _ => return Ok(Some(Item { is_scanned: true, ..item })),
            }
        }
        Ok(None)
    }

    /// Has `read` read `items`, and nothing after them.
    pub(super) fn apart<T>(
        &mut self,
        at: &Item,
        items: &[Item],
        read: impl FnOnce(&mut Self) -> Result<T, Halt>,
    ) -> Result<T, Halt> {
        let expansions = &mut self.expansions;
        if expansions.depth == DEEPEST {
            return fault(at, format!("macros are nested over {DEEPEST} deep in arguments"));
        }
        expansions.spend(at, items.len())?;
        let floor = expansions.floor.replace((expansions.pending.len(), expansions.active.len()));
        expansions.push(items);
        expansions.depth += 1;
        let outcome = read(self)?;
        let expansions = &mut self.expansions;
        (expansions.floor, expansions.owes_space) = (floor, false);
        expansions.depth -= 1;
        Ok(outcome)
    }

    pub(super) fn expanded(&mut self, at: &Item, items: &[Item]) -> Result<Vec<Item>, Halt> {
        self.apart(at, items, |this| {
            let mut expanded = Vec::with_capacity(items.len());
            while let Some(item) = this.next_expanded()? {
                expanded.push(item);
            }
            Ok(expanded)
        })
    }

    pub(super) fn is_before_parenthesis(&self) -> bool {
        let Expansions { pending, floor, .. } = &self.expansions;
        match pending[floor.map_or(0, |it| it.0)..].last() {
            Some(next) => next.symbol == Symbol::OPEN,
            None if floor.is_some() => false,
            None => { self.lexer }.next().is_some_and(|it| self.lexer.text_of(&it) == "("),
        }
    }

    fn built_in(&mut self, name: &Item) -> Result<Item, Halt> {
        let (kind, text) = match name.symbol {
            Symbol::LINE => (Kind::Number, name.line.to_string()),
            Symbol::FILE => (Kind::Text, format!("\"{}\"", self.marks.name())),
            _ => {
                self.expansions.counter += 1;
                (Kind::Number, (self.expansions.counter - 1).to_string())
            }
        };
        self.expansions.spend(name, text.len() / 8)?;
        Ok(Item { kind, symbol: self.symbols.intern(&text), ..*name })
    }

    fn expand(&mut self, name: &Item, definition: &Macro) -> Result<(), Halt> {
        let mut site = *name;
        let arguments = match &definition.parameters {
            Some(names) => self.arguments(&mut site, names.len(), definition.is_variadic)?,
            None => Vec::new(),
        };
        let mut items = self.substitute(&site, definition, arguments)?;
        match items.first_mut() {
            Some(first) => first.follows_space = name.follows_space,
            None => self.expansions.owes_space = name.follows_space,
        }
        self.expansions.enter(name.symbol, &items);
        Ok(())
    }

    /// Variable arguments are one, or none if even their comma is missing. As in clang, `__LINE__`
    /// in the macro's body becomes that of the `)`.
    fn arguments(
        &mut self,
        name: &mut Item,
        wanted: usize,
        is_variadic: bool,
    ) -> Result<Vec<Vec<Item>>, Halt> {
        self.next_unexpanded()?;
        let (mut arguments, mut argument, mut depth) = (Vec::new(), Vec::new(), 0);
        name.line = loop {
            let Some(item) = self.next_unexpanded()? else {
                let macro_name = &self.symbols[name.symbol];
                return fault(name, format!("the arguments of the macro {macro_name} have no `)`"));
            };
            match item.symbol {
                Symbol::CLOSE if depth == 0 => break item.line,
                Symbol::COMMA if depth == 0 && !(is_variadic && arguments.len() + 1 == wanted) => {
                    arguments.push(std::mem::take(&mut argument));
                    continue;
                }
                Symbol::OPEN => depth += 1,
                Symbol::CLOSE => depth -= 1,
                _ => {}
            }
            argument.push(item);
        };
        if wanted != 0 || !argument.is_empty() || !arguments.is_empty() {
            arguments.push(argument);
        }
        let least = wanted - usize::from(is_variadic);
        if !(least..=wanted).contains(&arguments.len()) {
            let message = format!(
                "the macro {} takes {}{}, but is given {}",
                &self.symbols[name.symbol],
                if is_variadic { "at least " } else { "" },
                counted(least as u64, "argument"),
                arguments.len()
            );
            return fault(name, message);
        }
        Ok(arguments)
    }
}
