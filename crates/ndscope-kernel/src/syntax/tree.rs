//! A kernel and all that it calls, as trees over the preprocessed tokens.

use super::{Space, Type};
use crate::preprocess::{Skipped, Token};
use ndscope_model::capsule::Type as Number;
use ndscope_model::kernel::{Omission, Place, SourceFile};
use std::ops::Range;
use std::sync::Arc;

/// Of tokens.
pub type Span = Range<usize>;
pub type NodeId = usize;
pub type VariableId = usize;
pub type FunctionId = usize;

pub const KERNEL: FunctionId = 0;

#[derive(Clone, Default)]
pub struct Program {
    /// Of all units, one after another.
    pub tokens: Vec<Token>,
    /// Those that some token comes from.
    pub files: Vec<SourceFile>,
    /// Those that give no token, such as a header of macros.
    pub other_files: Vec<SourceFile>,
    pub skipped: Vec<Skipped>,
    pub units: Vec<Unit>,
    /// The kernel first.
    pub functions: Vec<Function>,
    pub variables: Vec<Variable>,
    /// Some pointer is in the generic address space.
    pub has_generic: bool,
    /// No node has a higher id.
    pub last_node: NodeId,
}

/// A source that is compiled by itself.
#[derive(Clone)]
pub struct Unit {
    pub span: Span,
    /// Without macros.
    pub options: String,
    /// The version of OpenCL C as which it was parsed, such as 120.
    pub version: u32,
    /// Of the device's macros that its code uses.
    pub definitions: String,
    /// Every prototype and definition, also those that the kernel does not reach.
    pub declarations: Vec<Declaration>,
}

#[derive(Clone)]
pub struct Declaration {
    /// Up to the body or the semicolon.
    pub head: Span,
    pub name: usize,
    /// Between the parentheses.
    pub parameters: Span,
    /// Past the body or the semicolon.
    pub end: usize,
    pub is_definition: bool,
    /// `None` if the kernel does not reach it.
    pub function: Option<FunctionId>,
}

#[derive(Clone)]
pub struct Function {
    pub name: String,
    pub parameters: Vec<VariableId>,
    pub result: Arc<Type>,
    pub body: Node,
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    /// Of its name, where it is declared.
    pub token: usize,
    pub ty: Arc<Type>,
    pub is_parameter: bool,
    /// Its initialiser, if it has one, is for the compiler to work out.
    pub is_static: bool,
    pub is_address_taken: bool,
    /// Of a constant integer or sampler.
    pub value: Option<i64>,
}

#[derive(Clone)]
pub struct Node {
    pub id: NodeId,
    pub kind: Kind,
    pub span: Span,
    /// Before implicit conversions.
    pub ty: Arc<Type>,
    pub usage: Use,
    /// In the order of the source.
    pub children: Vec<Node>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Block,
    Declarations,
    /// Its child, if any, is the initialiser.
    Declare(VariableId),
    /// An expression and its semicolon.
    Evaluate,
    If,
    /// Which of the start, the condition and the step it has before its body.
    For([bool; 3]),
    While,
    Do,
    Switch,
    /// Also `default`. Its only child is the statement.
    Case,
    Label(Arc<str>),
    Goto(Arc<str>),
    Break,
    Continue,
    Return,
    Empty,
    Assembly,

    /// With its value, if it is an integer.
    Constant(Option<i64>),
    Text,
    Variable(VariableId),
    Parentheses,
    Cast,
    /// Such as `-`, which neither reads nor writes by itself.
    Unary(Arc<str>),
    /// `++` or `--`.
    Step,
    AddressOf,
    Dereference,
    Binary(Arc<str>),
    /// `&&` or `||` of scalars, whose second operand may be skipped.
    Logical,
    Comma,
    /// With its operator, such as `=` or `+=`.
    Assign(Arc<str>),
    /// `?:` with a scalar condition. Without the middle operand it has two children.
    Conditional,
    Subscript,
    Member {
        is_arrow: bool,
    },
    /// With the lanes that it names.
    Swizzle {
        is_arrow: bool,
        lanes: Vec<u8>,
    },
    /// The children are the arguments.
    Call(FunctionId),
    Builtin(Arc<str>),
    List,
    /// A compound literal.
    Literal,
    /// `({ … })`
    Statements,
    /// It evaluates each of its children once.
    Other,
}

/// What is done with the object that an expression names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    /// It names none, or only leads to a part of it.
    None,
    Read,
    Write,
    Update,
    /// Also an array that decays.
    Address,
}

impl Use {
    pub fn reads(self) -> bool {
        matches!(self, Self::Read | Self::Update)
    }

    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::Update)
    }
}

/// Where the object that an expression names is found.
#[derive(Clone, Copy)]
pub enum Root<'a> {
    Variable(VariableId),
    /// Behind the value of this expression.
    Pointer(&'a Node),
    /// In this literal or result.
    Temporary(&'a Node),
}

/// What a `for` may have beside its condition and its body.
#[derive(Default)]
pub struct LoopParts<'a> {
    pub start: Option<&'a Node>,
    pub step: Option<&'a Node>,
}

impl Node {
    /// Parents come before their children.
    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Self)) {
        visitor(self);
        self.children.iter().for_each(|child| child.visit(visitor));
    }

    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.children.iter().any(|child| child.any(test))
    }

    pub fn bare(&self) -> &Self {
        if self.kind == Kind::Parentheses { self.children[0].bare() } else { self }
    }

    pub fn is_statement(&self) -> bool {
        use Kind::*;
        self.is_loop()
            || self.is_jump()
            || matches!(self.kind, Block | Declarations | Evaluate | If | Switch)
            || matches!(self.kind, Case | Label(_) | Empty | Assembly)
    }

    pub fn is_loop(&self) -> bool {
        matches!(self.kind, Kind::For(_) | Kind::While | Kind::Do)
    }

    pub fn is_jump(&self) -> bool {
        matches!(self.kind, Kind::Goto(_) | Kind::Break | Kind::Continue | Kind::Return)
    }

    /// The child that decides which of the others run.
    pub fn condition(&self) -> Option<&Self> {
        match self.kind {
            Kind::If | Kind::While | Kind::Switch | Kind::Conditional | Kind::Logical => {
                self.children.first()
            }
            Kind::For([start, true, _]) => self.children.get(usize::from(start)),
            Kind::Do => self.children.last(),
            _ => None,
        }
    }

    /// Of a loop or a `switch`.
    pub fn body(&self) -> &Self {
        &self.children[if self.kind == Kind::Do { 0 } else { self.children.len() - 1 }]
    }

    pub fn loop_parts(&self) -> LoopParts<'_> {
        let Kind::For([start, _, step]) = self.kind else { return LoopParts::default() };
        LoopParts {
            start: start.then(|| &self.children[0]),
            step: step.then(|| &self.children[self.children.len() - 2]),
        }
    }

    /// A subscript's base and index, which C takes in either order.
    pub fn base_and_index(&self) -> (&Self, &Self) {
        let (first, second) = (&self.children[0], &self.children[1]);
        if second.ty.target().is_some() { (second, first) } else { (first, second) }
    }

    /// The operand within or behind which this names an object, and whether it is a pointer to it.
    pub fn parent_object(&self) -> Option<(&Self, bool)> {
        let base = match self.kind {
            Kind::Parentheses => return Some((&self.children[0], false)),
            Kind::Subscript => self.base_and_index().0,
            Kind::Dereference | Kind::Member { .. } | Kind::Swizzle { .. } => &self.children[0],
            _ => return None,
        };
        Some((base, base.ty.is_pointer()))
    }

    pub fn root(&self) -> Root<'_> {
        match (self.parent_object(), &self.kind) {
            (Some((pointer, true)), _) => Root::Pointer(pointer),
            (Some((whole, false)), _) => whole.root(),
            (None, &Kind::Variable(id)) => Root::Variable(id),
            (None, _) => Root::Temporary(self),
        }
    }

    /// Whether the way to the object leads through a pointer, an array or a vector's subscript.
    pub fn is_indexed(&self) -> bool {
        self.parent_object().is_some_and(|(parent, is_pointer)| {
            is_pointer
                || parent.ty.is_array()
                || self.kind == Kind::Subscript
                || parent.is_indexed()
        })
    }

    pub fn variable(&self) -> Option<VariableId> {
        if let Kind::Variable(id) = self.bare().kind { Some(id) } else { None }
    }

    /// The type of the numbers on which an operator works.
    pub fn operand_type(&self) -> Option<Number> {
        let numbers = || self.children.iter().filter_map(|it| it.ty.number());
        let widest = numbers().max_by_key(|it| (it.scalar.is_float(), it.scalar.bytes()))?;
        Some(Number { lanes: numbers().map(|it| it.lanes).max()?, ..widest })
    }
}

impl Program {
    pub fn kernel(&self) -> &Function {
        &self.functions[KERNEL]
    }

    /// Every node of every function.
    pub fn visit<'a>(&'a self, mut visitor: impl FnMut(&'a Node)) {
        self.functions.iter().for_each(|it| it.body.visit(&mut visitor));
    }

    pub fn any(&self, test: impl Fn(&Node) -> bool) -> bool {
        self.functions.iter().any(|it| it.body.any(&test))
    }

    pub fn unit_at(&self, token: usize) -> Option<usize> {
        self.units.iter().position(|it| it.span.contains(&token))
    }

    pub fn value(&self, node: &Node) -> Option<i64> {
        match node.bare().kind {
            Kind::Constant(value) => value,
            Kind::Variable(id) => self.variables[id].value,
            _ => None,
        }
    }

    /// The address space of the object that `node` names.
    pub fn space(&self, node: &Node) -> Space {
        match node.root() {
            Root::Variable(id) => self.variables[id].ty.space,
            Root::Pointer(pointer) => pointer.ty.target().map_or(Space::Private, |it| it.space),
            Root::Temporary(text) if text.kind == Kind::Text => Space::Constant,
            Root::Temporary(_) => Space::Private,
        }
    }

    /// Whether `node` reads or writes memory, which a plain private variable is not taken to be.
    pub fn is_access(&self, node: &Node) -> bool {
        let is_named = || node.variable().is_some_and(|id| self.variables[id].value.is_some());
        (node.usage.reads() || node.usage.writes())
            && node.ty.bytes != 0
            && (node.is_indexed() || self.space(node) != Space::Private && !is_named())
    }

    /// The part of `span` that lies on the line of its first token.
    pub fn place(&self, span: &Span) -> Place {
        place(&self.tokens, &self.files, span)
    }

    pub fn omission(&self, span: &Span, reason: impl Into<String>) -> Omission {
        Omission { place: Some(self.place(span)), reason: reason.into() }
    }
}

pub(super) fn place(tokens: &[Token], files: &[SourceFile], span: &Span) -> Place {
    let tokens = &tokens[span.start.min(tokens.len())..span.end.clamp(span.start, tokens.len())];
    let mut origins = tokens.iter().filter(|it| !it.text.starts_with('#')).map(|it| it.origin);
    let Some(first) = origins.next() else { return Place::default() };
    let same_line = origins.filter(|it| (it.file, it.line) == (first.file, first.line));
    let (column, end_column) = same_line
        .fold((first.column, first.end_column), |(from, to), it| {
            (from.min(it.column), to.max(it.end_column))
        });
    let file = &files[first.file as usize];
    Place {
        file: file.name.clone(),
        line: first.line.into(),
        column: column.into(),
        end_column: end_column.into(),
        source: file.lines.get((first.line as usize).wrapping_sub(1)).cloned().unwrap_or_default(),
    }
}
