//! Refuses an expression that could change what the kernel does.

use super::Refusal;
use crate::syntax::{Builtin, FunctionId, KERNEL, Kind, Node, Program, Root, Shape, Space, Type};
use rustc_hash::FxHashSet;

pub fn forbid(program: &Program, expression: &Node) -> Result<(), Refusal> {
    let mut search = Search { program, seen: FxHashSet::default() };
    search.find(expression, Scope::Question).map_err(Refusal::Wrong)
}

/// What may be written.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Scope {
    /// Nothing.
    Question,
    /// The function's variables. It may have been given a pointer to the work-item's.
    Lent(FunctionId),
    /// Any private memory, since it can reach only what the question's calls have declared.
    Sealed(FunctionId),
}

struct Search<'a> {
    program: &'a Program,
    seen: FxHashSet<Scope>,
}

impl Search<'_> {
    fn find(&mut self, node: &Node, scope: Scope) -> Result<(), String> {
        if let Some(effect) = self.effect(node, scope) {
            return Err(match scope {
                Scope::Question => {
                    format!("an expression must have no side effects, but this one {effect}")
                }
                Scope::Lent(id) | Scope::Sealed(id) => format!(
                    "an expression must have no side effects, but `{}` {effect} on line {}",
                    self.program.functions[id].name,
                    self.program.place(&node.span).line
                ),
            });
        }
        if let Kind::Call(callee) = node.kind {
            let is_lent = !matches!(scope, Scope::Sealed(_))
                && node.children.iter().any(|it| self.lends(it, scope));
            let inner = if is_lent { Scope::Lent(callee) } else { Scope::Sealed(callee) };
            if self.seen.insert(inner) {
                self.find(&self.program.functions[callee].body, inner)?;
            }
        }
        node.children.iter().try_for_each(|it| self.find(it, scope))
    }

    fn effect(&self, node: &Node, scope: Scope) -> Option<String> {
        match &node.kind {
            Kind::Assign(operator) if scope == Scope::Question => {
                Some(format!("assigns with `{operator}`"))
            }
            Kind::Step if scope == Scope::Question => Some("has `++` or `--`".into()),
            Kind::Statements if scope == Scope::Question => Some("has statements".into()),
            Kind::Call(KERNEL) => Some("calls the kernel".into()),
            Kind::Assembly => Some("has assembly".into()),
            Kind::Builtin(name) => {
                (!self.is_harmless(node, scope)).then(|| format!("calls `{name}`"))
            }
            _ => (node.usage.writes() && !self.is_own(node, scope))
                .then(|| "writes to memory that is not its own".into()),
        }
    }

    fn is_harmless(&self, call: &Node, scope: Scope) -> bool {
        match call.builtin() {
            Some((_, Builtin::Memory(it))) if it.usage.writes() => {
                self.points_to_own(&call.children[it.argument], scope)
            }
            Some((_, Builtin::Memory(_) | Builtin::ReadImage | Builtin::PointerCast)) => true,
            Some((name, Builtin::Plain)) => {
                let meets = name.contains("sub_group_") && !name.starts_with("get_");
                let mut declared = self.program.units.iter().flat_map(|it| &it.declarations);
                // Nothing is known of a function that the user only declares.
                let is_users = declared.any(|it| &*self.program.tokens[it.name].text == name);
                !meets && !is_users && call.ty.shape != Shape::Void
            }
            _ => false,
        }
    }

    fn lends(&self, argument: &Node, scope: Scope) -> bool {
        let leads_on = argument.ty.target().is_some_and(|it| may_lend(it.innermost()));
        may_lend(&argument.ty) && (leads_on || !self.points_to_own(argument, scope))
    }

    fn is_own(&self, object: &Node, scope: Scope) -> bool {
        match object.root() {
            _ if scope == Scope::Question => false,
            Root::Variable(id) => {
                let variable = &self.program.variables[id];
                variable.ty.space == Space::Private && !variable.is_static
            }
            Root::Pointer(pointer) => self.points_to_own(pointer, scope),
            Root::Temporary(_) => true,
        }
    }

    fn points_to_own(&self, pointer: &Node, scope: Scope) -> bool {
        let pointer = pointer.bare();
        match pointer.kind {
            Kind::AddressOf => self.is_own(&pointer.children[0], scope),
            _ if pointer.ty.is_array() => self.is_own(pointer, scope),
            _ => {
                let is_private = pointer.ty.target().is_some_and(|it| it.space == Space::Private);
                is_private && matches!(scope, Scope::Sealed(_))
            }
        }
    }
}

/// Whether an argument of this type can lead to private memory.
fn may_lend(ty: &Type) -> bool {
    match ty.target() {
        Some(target) => matches!(target.space, Space::Private | Space::Generic),
        None => ty.members().iter().any(|it| may_lend(it.ty.innermost())),
    }
}
