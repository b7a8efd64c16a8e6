//! Parses expressions as if they stood in a function, and adds what they need to its program.
//!
//! Their tokens go after all others, and only libclang's text has them in place. So every span and
//! id of the program holds.

use super::cursor::Cursor;
use super::layout::Layout;
use super::reader::Reader;
use super::{Declaration, Node, Program, Span, Unit, Use};
use super::{accepted, header, library, undeclared, usage, written};
use crate::Error;
use crate::preprocess::Token;
use clang_sys::CXCursor_ParenExpr;
use rustc_hash::FxHashSet;

pub struct Insertion {
    /// The token before which they stand.
    pub before: usize,
    pub tokens: Vec<Token>,
    /// Among `tokens`, the parenthesis that opens each expression.
    pub roots: Vec<usize>,
    /// Of the device's macros, beside the unit's.
    pub definitions: String,
}

pub enum Ungrafted {
    /// With clang's first message, and all the names that it does not know.
    Rejected(String, Vec<String>),
    Failed(Error),
}

/// The expressions keep their parentheses, and the operands of their constant parts.
pub fn graft(base: &Program, insertion: &Insertion) -> Result<(Program, Vec<Node>), Ungrafted> {
    let library = library().map_err(|it| Ungrafted::Failed(Error::NoLibclang(it)))?;
    let own = base.unit_at(insertion.before).ok_or(Ungrafted::Failed(Error::NoSource))?;
    let mut program = base.clone();
    program.tokens.extend_from_slice(&insertion.tokens);
    let added = base.tokens.len()..program.tokens.len();
    let needed = needed_names(base, &insertion.tokens);
    let mut parsed = Vec::new();
    for (index, unit) in base.units.iter().enumerate() {
        let mut header = header::header(unit.version) + &unit.definitions;
        if index == own {
            header += &insertion.definitions;
        }
        let is_needed = |it: &Declaration| needed.contains(&*base.tokens[it.name].text);
        let spans =
            spans(unit, insertion.before, &added, |it| it.function.is_none() && is_needed(it));
        let layout = Layout::new(&header, &program.tokens, &spans);
        match accepted(library, &layout, unit.version, &unit.options) {
            Ok(unit) => parsed.push((unit, layout)),
            Err(errors) => return Err(rejection(&errors, &layout, &program.tokens)),
        }
    }
    let mut reader = Reader::new(&mut program, &parsed);
    (reader.unit, reader.unfolded) = (own, added.start);
    let nodes = read(&mut reader, insertion, added.start).map_err(Ungrafted::Failed)?;
    // What the kernel records depends on this, and an expression must not change that.
    for (new, old) in program.variables.iter_mut().zip(&base.variables) {
        new.is_address_taken = old.is_address_taken;
    }
    Ok((program, nodes))
}

/// Every word of `tokens`, and of the functions that they may lead to and that have not been read.
fn needed_names<'a>(program: &'a Program, tokens: &'a [Token]) -> FxHashSet<&'a str> {
    let mut names = FxHashSet::from_iter(tokens.iter().map(|it| &*it.text));
    let all = program.units.iter().flat_map(|it| &it.declarations);
    let mut unread = Vec::from_iter(all.filter(|it| it.is_definition && it.function.is_none()));
    while let Some(at) = unread.iter().position(|it| names.contains(&*program.tokens[it.name].text))
    {
        let Declaration { head, end, .. } = unread.swap_remove(at);
        names.extend(program.tokens[head.end..*end].iter().map(|it| &*it.text));
    }
    names
}

/// The unit with `added` in place, and with empty bodies for the functions that do not matter.
fn spans(
    unit: &Unit,
    before: usize,
    added: &Span,
    is_needed: impl Fn(&Declaration) -> bool,
) -> Vec<Span> {
    let (mut spans, mut at) = (Vec::new(), unit.span.start);
    for declaration in unit.declarations.iter().filter(|it| it.is_definition) {
        let inside = declaration.head.end + 1..declaration.end - 1;
        if (inside.start..=inside.end).contains(&before) {
            spans.extend([at..before, added.clone()]);
            at = before;
        } else if !is_needed(declaration) {
            spans.push(at..inside.start);
            at = inside.end;
        }
    }
    spans.push(at..unit.span.end);
    spans
}

fn rejection(errors: &[(usize, String)], layout: &Layout, tokens: &[Token]) -> Ungrafted {
    let names = Vec::from_iter(errors.iter().filter_map(|it| undeclared(&it.1)));
    let message = match errors.first() {
        Some((0, _)) => "libclang cannot parse this expression".into(),
        // That parenthesis is not the user's.
        Some((offset, message)) if message == "expected ')'" => {
            format!("`{}` is not expected here", tokens[layout.token(*offset)].text)
        }
        Some((_, message)) => written::tidied(message),
        None => String::new(),
    };
    Ungrafted::Rejected(message, names)
}

fn read(reader: &mut Reader<'_>, insertion: &Insertion, start: usize) -> Result<Vec<Node>, Error> {
    let (function, mut nodes) = (reader.function_at(insertion.before), Vec::new());
    for root in &insertion.roots {
        let found = function.and_then(|it| parentheses(it, reader.layout(), start + root));
        let Some(cursor) = found else {
            let place = insertion.before..insertion.before + 1;
            let omission = reader.program.omission(&place, "no expression can be asked here");
            return Err(Error::Unsupported(omission));
        };
        let mut node = reader.expression(cursor)?;
        usage::mark(&mut node, Use::Read, &mut reader.program.variables);
        nodes.push(node);
    }
    reader.finish()?;
    match nodes.iter().find_map(|it| reader.find_undeclared_call(it, insertion.before)) {
        Some(omission) => Err(Error::Unsupported(omission)),
        None => Ok(nodes),
    }
}

fn parentheses<'a>(within: Cursor<'a>, layout: &Layout, open: usize) -> Option<Cursor<'a>> {
    let mut pending = vec![within];
    while let Some(cursor) = pending.pop() {
        if cursor.kind() == CXCursor_ParenExpr && layout.token(cursor.extent().0) == open {
            return Some(cursor);
        }
        pending.extend(cursor.children());
    }
    None
}
