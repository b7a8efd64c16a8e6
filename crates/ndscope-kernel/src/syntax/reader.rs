//! Copies the functions that a kernel reaches out of libclang.

use super::cursor::{ClangType, Cursor, Parsed};
use super::declarations::declaration;
use super::layout::Layout;
use super::records::Records;
use super::{
    Function, FunctionId, Kind, Node, Program, Shape, Space, Span, Type, Use, Variable, VariableId,
    usage,
};
use crate::Error;
use clang_sys::{CXCursor_CompoundStmt, CXCursor_FunctionDecl, CXCursor_ParmDecl};
use ndscope_device::replay::Failure;
use ndscope_model::kernel::Omission;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::sync::Arc;

/// Deeper trees would overflow the stack, here or in the device's compiler.
const MAX_DEPTH: usize = 4000;

pub struct Reader<'a> {
    pub program: &'a mut Program,
    parsed: &'a [(Parsed, Layout)],
    /// For each unit, beside its declarations.
    cursors: Vec<Vec<Cursor<'a>>>,
    pub unit: usize,
    /// From this token on, constant expressions keep their operands.
    pub unfolded: usize,
    /// Of the functions that are yet to be read, each with its unit. The first is being read.
    definitions: VecDeque<(usize, Cursor<'a>)>,
    /// By the token of its name, where it is first declared.
    functions: FxHashMap<usize, FunctionId>,
    /// By its token.
    variables: FxHashMap<usize, VariableId>,
    types: FxHashMap<(usize, usize), Arc<Type>>,
    records: Records,
    depth: usize,
}

pub fn read(program: &mut Program, parsed: &[(Parsed, Layout)], kernel: &str) -> Result<(), Error> {
    let mut reader = Reader::new(program, parsed);
    let Some((unit, cursor)) = reader.defined(kernel) else {
        if reader.program.units.is_empty() {
            return Err(Error::NoSource);
        }
        return Err(Failure::Mismatch(format!("the source has no kernel `{kernel}`")).into());
    };
    reader.enter(unit, cursor);
    reader.finish()
}

impl<'a> Reader<'a> {
    /// The functions and the variables that `program` already has keep their ids.
    pub fn new(program: &'a mut Program, parsed: &'a [(Parsed, Layout)]) -> Self {
        let (mut cursors, mut functions) = (Vec::new(), FxHashMap::default());
        for (unit, (parsed, layout)) in program.units.iter_mut().zip(parsed) {
            let earlier = std::mem::take(&mut unit.declarations).into_iter();
            let known =
                FxHashMap::from_iter(earlier.filter_map(|it| Some((it.name, it.function?))));
            let mut own = Vec::new();
            for cursor in parsed.root().children() {
                let floor = unit.declarations.last().map_or(unit.span.start, |it| it.end);
                if cursor.kind() == CXCursor_FunctionDecl
                    && !layout.is_in_header(cursor.offset())
                    && layout.token(cursor.offset()) >= floor
                    && let Some(found) = declaration(cursor, layout, &program.tokens, floor)
                {
                    if let Some(&id) = known.get(&found.name) {
                        functions.insert(first_name(cursor, layout), id);
                    }
                    unit.declarations.push(found);
                    own.push(cursor);
                }
            }
            cursors.push(own);
        }
        Self {
            variables: program.variables.iter().map(|it| it.token).zip(0..).collect(),
            program,
            parsed,
            cursors,
            unit: 0,
            unfolded: usize::MAX,
            definitions: VecDeque::new(),
            functions,
            types: FxHashMap::default(),
            records: Records::default(),
            depth: 0,
        }
    }

    /// Reads the functions that have been met, and those that they call.
    pub fn finish(&mut self) -> Result<(), Error> {
        while let Some(&(unit, cursor)) = self.definitions.front() {
            self.unit = unit;
            let function = self.function(cursor)?;
            self.program.functions.push(function);
            self.definitions.pop_front();
        }
        for (unit, cursors) in self.cursors.iter().enumerate() {
            for (it, &cursor) in self.program.units[unit].declarations.iter_mut().zip(cursors) {
                it.function =
                    self.functions.get(&first_name(cursor, &self.parsed[unit].1)).copied();
            }
        }
        let mut bodies = self.program.functions.iter().map(|it| &it.body);
        let found = bodies.find_map(|it| self.find_undeclared_call(it, it.span.start));
        found.map_or(Ok(()), |it| Err(Error::Unsupported(it)))
    }

    /// The function of the present unit in which `token` lies.
    pub fn function_at(&self, token: usize) -> Option<Cursor<'a>> {
        let mut all = self.program.units[self.unit].declarations.iter();
        Some(self.cursors[self.unit][all.position(|it| (it.name..it.end).contains(&token))?])
    }

    /// The rewriter renames only prototypes that stand by themselves at program scope.
    /// `tree` stands at `token`.
    pub fn find_undeclared_call(&self, tree: &Node, token: usize) -> Option<Omission> {
        let (program, mut found) = (&*self.program, None);
        let declarations = &program.units[program.unit_at(token)?].declarations;
        tree.visit(&mut |node| {
            let Kind::Call(callee) = node.kind else { return };
            let mut before = declarations.iter().take_while(|it| it.name < token);
            if found.is_none() && !before.any(|it| it.function == Some(callee)) {
                let reason = "this call cannot be instrumented: its function needs a prototype of its own, at program scope";
                found = Some(program.omission(&node.span, reason));
            }
        });
        found
    }

    fn defined(&self, name: &str) -> Option<(usize, Cursor<'a>)> {
        let Program { units, tokens, .. } = &*self.program;
        units.iter().enumerate().find_map(|(index, unit)| {
            let mut all = unit.declarations.iter();
            let at = all.position(|it| it.is_definition && &*tokens[it.name].text == name)?;
            Some((index, self.cursors[index][at]))
        })
    }

    fn enter(&mut self, unit: usize, definition: Cursor<'a>) -> FunctionId {
        *self.functions.entry(first_name(definition, &self.parsed[unit].1)).or_insert_with(|| {
            self.definitions.push_back((unit, definition));
            self.program.functions.len() + self.definitions.len() - 1
        })
    }

    /// `None` for a built-in function.
    pub fn callee(&mut self, declared: Cursor<'a>) -> Option<FunctionId> {
        if let Some(definition) = declared.definition() {
            return Some(self.enter(self.unit, definition));
        }
        let first = declared.canonical().offset();
        let is_users = || self.cursors[self.unit].iter().any(|it| it.offset() == first);
        if self.parsed.len() == 1 || !is_users() {
            return None;
        }
        let (unit, definition) = self.defined(&declared.name())?;
        let id = self.enter(unit, definition);
        self.functions.insert(self.layout().token(first), id);
        Some(id)
    }

    fn function(&mut self, cursor: Cursor<'a>) -> Result<Function, Error> {
        let children = cursor.children();
        let parameters = children.iter().filter(|it| it.kind() == CXCursor_ParmDecl);
        let parameters = parameters.map(|&it| self.variable(it)).collect();
        let body = children.into_iter().rfind(|it| it.kind() == CXCursor_CompoundStmt);
        let body = body.ok_or_else(|| self.unsupported(cursor, "this function has no body"))?;
        let mut body = self.statement(body)?;
        usage::mark(&mut body, Use::None, &mut self.program.variables);
        Ok(Function { name: cursor.name(), parameters, result: self.ty(cursor.result()), body })
    }

    pub fn variable(&mut self, cursor: Cursor<'a>) -> VariableId {
        let definition = cursor.definition();
        let token = self.layout().token(definition.unwrap_or_else(|| cursor.canonical()).offset());
        if let Some(&known) = self.variables.get(&token) {
            return known;
        }
        let is_parameter = cursor.kind() == CXCursor_ParmDecl;
        let cursor = definition.unwrap_or(cursor);
        let ty = self.ty(cursor.ty());
        let ty = if is_parameter { ty.decayed() } else { ty };
        let is_fixed = (ty.is_const || ty.space == Space::Constant) && !ty.is_volatile;
        let initializer = cursor.initializer().filter(|_| !is_parameter);
        let value = match ty.shape {
            Shape::Sampler => initializer.and_then(sampler_bits),
            Shape::Number(it) if is_fixed && it.lanes == 1 && !it.scalar.is_float() => {
                initializer.and_then(Cursor::integer)
            }
            _ => None,
        };
        self.program.variables.push(Variable {
            name: cursor.name(),
            token,
            is_parameter,
            is_static: !is_parameter && (cursor.is_static() || ty.space == Space::Constant),
            is_address_taken: false,
            value,
            ty,
        });
        self.variables.insert(token, self.program.variables.len() - 1);
        self.program.variables.len() - 1
    }

    pub fn layout(&self) -> &'a Layout {
        &self.parsed[self.unit].1
    }

    pub fn text(&self, token: usize) -> Arc<str> {
        self.program.tokens.get(token).map_or_else(|| "".into(), |it| it.text.clone())
    }

    pub fn ty(&mut self, clangs: ClangType<'a>) -> Arc<Type> {
        let key = (self.unit, clangs.identity());
        let ty =
            self.types.entry(key).or_insert_with(|| Type::of(clangs, &mut self.records).into());
        self.program.has_generic |= ty.target().is_some_and(|it| it.space == Space::Generic);
        ty.clone()
    }

    pub fn unsupported(&self, cursor: Cursor<'a>, reason: &str) -> Error {
        Error::Unsupported(self.program.omission(&self.layout().span(cursor.extent()), reason))
    }

    pub fn nested(
        &mut self,
        cursor: Cursor<'a>,
        read: fn(&mut Self, Cursor<'a>) -> Result<Node, Error>,
    ) -> Result<Node, Error> {
        if self.depth == MAX_DEPTH {
            return Err(self.unsupported(cursor, &format!("it is nested over {MAX_DEPTH} deep")));
        }
        self.depth += 1;
        let node = read(self, cursor);
        self.depth -= 1;
        node
    }

    /// Its span comes to hold its children and whole pairs of brackets, as libclang's may not.
    pub fn node(&mut self, kind: Kind, mut span: Span, children: Vec<Node>) -> Node {
        let mut ordered = Vec::<Node>::new();
        for child in children {
            // libclang shows some operands twice.
            if ordered.last().is_none_or(|last| last.span.end <= child.span.start) {
                span = span.start.min(child.span.start)..span.end.max(child.span.end);
                ordered.push(child);
            }
        }
        let starts = [span.start].into_iter().chain(ordered.iter().map(|it| it.span.end));
        let ends = ordered.iter().map(|it| it.span.start).chain([span.end]);
        for own in starts.zip(ends).flat_map(|(start, end)| start..end) {
            let partner = self.layout().partner(own);
            span = span.start.min(partner)..span.end.max(partner + 1);
        }
        self.program.last_node += 1;
        let ty = self.types.entry((usize::MAX, 0)).or_default().clone();
        Node { id: self.program.last_node, kind, span, ty, usage: Use::None, children: ordered }
    }
}

fn first_name(function: Cursor<'_>, layout: &Layout) -> usize {
    layout.token(function.canonical().offset())
}

fn sampler_bits(initializer: Cursor<'_>) -> Option<i64> {
    if initializer.ty().kind() != clang_sys::CXType_OCLSampler {
        return initializer.integer();
    }
    let inner = initializer.children().pop();
    let named = || initializer.referenced()?.initializer();
    sampler_bits(inner.or_else(named)?)
}
