//! `#if` and its kin, which are where the device's macros matter.

use super::arithmetic::evaluate;
use super::macros::{Meaning, is_ours};
use super::symbols::Symbol;
use super::{Halt, Item, Kind, Preprocessor, fault};

pub struct Condition {
    pub start: Item,
    /// When the headers were put in place.
    pub is_added: bool,
    is_live: bool,
    /// No later branch can be taken.
    is_settled: bool,
    has_else: bool,
}

/// Whether `name` asks the compiler a question, as `__has_builtin(x)` does. It cannot be expanded
/// without its operand, and every OpenCL compiler has these.
fn is_query(name: &str) -> bool {
    const QUERIES: [&str; 12] = [
        "__has_attribute",
        "__has_builtin",
        "__has_c_attribute",
        "__has_declspec_attribute",
        "__has_extension",
        "__has_feature",
        "__has_warning",
        "__is_identifier",
        "__is_target_arch",
        "__is_target_environment",
        "__is_target_os",
        "__is_target_vendor",
    ];
    QUERIES.contains(&name)
}

/// Whether `name` is such a question if it is followed by `(`.
pub fn may_be_query(name: &str) -> bool {
    name.starts_with("__has_") || name.starts_with("__is_")
}

impl<'a> Preprocessor<'a> {
    pub(super) fn is_live(&self) -> bool {
        self.conditions.last().is_none_or(|it| it.is_live)
    }

    pub(super) fn open_condition(
        &mut self,
        at: &Item,
        name: &str,
        is_added: bool,
    ) -> Result<(), Halt> {
        let is_reached = self.is_live();
        let is_live = is_reached && self.holds(at, name)?;
        let is_settled = is_live || !is_reached;
        let condition = Condition { start: *at, is_added, is_live, is_settled, has_else: false };
        self.conditions.push(condition);
        Ok(())
    }

    pub(super) fn continue_condition(&mut self, at: &Item, name: &str) -> Result<(), Halt> {
        let Some(mut condition) = self.conditions.pop() else {
            return fault(at, format!("#{name} has no #if"));
        };
        if name == "endif" {
            return Ok(());
        }
        if condition.has_else {
            return fault(at, format!("#{name} follows #else"));
        }
        condition.has_else = name == "else";
        condition.is_live = !condition.is_settled && (name == "else" || self.holds(at, name)?);
        condition.is_settled |= condition.is_live;
        self.conditions.push(condition);
        Ok(())
    }

    fn holds(&mut self, at: &Item, name: &str) -> Result<bool, Halt> {
        let items = self.rest_of_directive();
        if name.ends_with("def") {
            return Ok(
                self.is_defined(self.macro_name(at, &items)?.symbol)? != name.ends_with("ndef")
            );
        }
        let terms = self.apart(at, &items, Self::terms)?;
        let spelt = Vec::from_iter(terms.iter().map(|it| (it.kind, &self.symbols[it.symbol])));
        evaluate(&spelt).or_else(|(index, message)| fault(terms.get(index).unwrap_or(at), message))
    }

    /// The condition with only numbers and operators left, and names that count as 0.
    fn terms(&mut self) -> Result<Vec<Item>, Halt> {
        let mut terms = Vec::new();
        while let Some(item) = self.next_expanded()? {
            let name = self.symbols.shared(item.symbol);
            let value = match item.symbol {
                _ if item.kind != Kind::Word => None,
                Symbol::DEFINED => Some(if self.defined_operator(&item)? { "1" } else { "0" }),
                Symbol::TRUE => Some("1"),
                Symbol::FALSE => Some("0"),
                _ if !matches!(self.macros.get(item.symbol), Meaning::Device) => None,
                _ if may_be_query(&name) && self.is_before_parenthesis() => {
                    let question = self.question(&item)?;
                    Some(self.on_device(&question)?.unwrap_or("0"))
                }
                _ => self.on_device(&name)?,
            };
            match value {
                Some(value) => terms.extend(self.items_of(value, &item)),
                None => terms.push(item),
            }
        }
        Ok(terms)
    }

    fn defined_operator(&mut self, at: &Item) -> Result<bool, Halt> {
        let is_enclosed = self.is_before_parenthesis();
        if is_enclosed {
            self.next_unexpanded()?;
        }
        let Some(name) = self.next_unexpanded()?.filter(|it| it.kind == Kind::Word) else {
            return fault(at, "`defined` needs the name of a macro");
        };
        if is_enclosed && self.next_unexpanded()?.is_none_or(|it| it.symbol != Symbol::CLOSE) {
            return fault(at, "`defined(` has no `)` after its name");
        }
        self.is_defined(name.symbol)
    }

    /// The whole of `__has_builtin(x)`, without spaces.
    fn question(&mut self, name: &Item) -> Result<String, Halt> {
        let (mut text, mut depth) = (self.symbols[name.symbol].to_owned(), 0);
        while let Some(item) = self.next_unexpanded()? {
            text += &self.symbols[item.symbol];
            depth += i32::from(item.symbol == Symbol::OPEN);
            depth -= i32::from(item.symbol == Symbol::CLOSE);
            if depth == 0 {
                return Ok(text);
            }
        }
        fault(name, format!("`{}(` has no `)`", &self.symbols[name.symbol]))
    }

    fn is_defined(&self, name: Symbol) -> Result<bool, Halt> {
        match self.macros.get(name) {
            Meaning::Device => Ok(self.on_device(&self.symbols[name])?.is_some()),
            Meaning::Undefined => Ok(false),
            Meaning::Defined(_) | Meaning::BuiltIn => Ok(true),
        }
    }

    pub(super) fn on_device(&self, name: &str) -> Result<Option<&'a str>, Halt> {
        match self.device.get(name) {
            Some(expansion) => Ok(expansion.as_deref()),
            None if is_ours(name) => Ok(None),
            // Every header that the source can reach is already in its place.
            None if name.starts_with("__has_include") => Ok(Some("0")),
            None if is_query(name) || name == "_Pragma" => Ok(Some("0")),
            None => Err(Halt::Unknown(name.into())),
        }
    }
}
