//! Takes a read or a write apart, so that a mode can look at it first, and forbid it.

use super::{Mode, Rewriter};
use crate::analysis::{Touch, touches};
use crate::syntax::{Builtin, Kind, Node, PointerUse, Root, Shape, Use};
use std::fmt::Write;

/// Its texts have no side effects, and hold within the guard.
pub struct Access<'a> {
    pub touch: Touch<'a>,
    /// Points to the object, or to the vector of which it is a part.
    pub object: String,
    /// The bytes between that and where the touch's pieces count from.
    pub shift: String,
    /// The pointer from which the access starts, and the alignment that this must have.
    pub pointer: Option<(String, String)>,
    /// The index that is applied to that pointer, and its variable.
    pub step: Option<(&'a Node, String)>,
    /// Into arrays and vectors of known length.
    pub indexes: Vec<Index<'a>>,
    /// The variable with the value to be written, if that is stored as it is.
    pub stored: Option<String>,
}

pub struct Index<'a> {
    pub variable: String,
    /// The array or the vector.
    pub whole: &'a Node,
    pub length: u64,
    pub value: Option<i64>,
}

#[derive(Default)]
pub struct Guard {
    /// Statements, which must declare nothing that `condition` does not need.
    pub before: String,
    /// Unless it holds, nothing is written, and zero is read.
    pub condition: Option<String>,
}

/// The debugger's statements, which run only if the access is made.
#[derive(Default)]
pub struct Notes {
    pub loaded: String,
    pub stored: String,
}

/// Empty where there is nothing to note, as in every probe but the debugger's.
fn noted_if(holds: &str, notes: &str) -> String {
    if notes.is_empty() { String::new() } else { format!(" if ({holds}) {{ {notes}}}") }
}

/// An object whose pointer and indexes have been put into variables.
#[derive(Default)]
struct Located<'a> {
    declarations: String,
    assignments: String,
    indexes: Vec<Index<'a>>,
    pointer: Option<String>,
    step: Option<(&'a Node, String)>,
    /// The first vector that a lane is taken of, and the bytes up to that lane if an index gives it.
    vector: Option<(String, String)>,
}

impl<'a, M: Mode<'a>> Rewriter<'a, M> {
    /// `None` unless `node` makes an access that the mode watches.
    pub(super) fn access(&mut self, node: &'a Node) -> Option<String> {
        let object = match node.kind {
            Kind::Assign(_) | Kind::Step => node.children[0].bare(),
            _ if node.usage.writes() => return None,
            _ => node,
        };
        let is_wanted = |it: &Touch<'a>| self.mode.watches(it) || self.is_traced(it);
        let touch = touches(self.program, object).pop().filter(is_wanted)?;
        match node.builtin() {
            Some((_, Builtin::Memory(usage))) => Some(self.builtin_access(touch, usage)),
            Some(_) => None,
            None => Some(self.object_access(node, touch)),
        }
    }

    fn guard(&mut self, access: &Access<'a>) -> Guard {
        let is_watched = self.mode.watches(&access.touch);
        let Guard { before, condition } =
            if is_watched { M::guard(self, access) } else { Guard::default() };
        let tests =
            Vec::from_iter(condition.into_iter().chain(self.trace_condition(&access.touch)));
        Guard {
            before,
            condition: (!tests.is_empty()).then(|| format!("({})", tests.join(" && "))),
        }
    }

    fn object_access(&mut self, node: &'a Node, touch: Touch<'a>) -> String {
        let (object, usage, value) = (touch.node, touch.usage, format!("__nd_v{}", node.id));
        let mut located = Located::default();
        let target = self.locate(object, &mut located);
        let Located { declarations, assignments, indexes, pointer, step, vector } = located;
        let (whole, shift) = vector.unwrap_or((target.clone(), "0".into()));
        let aligned = |it: String| (it.clone(), format!("__alignof__(*{it})"));
        let access = Access {
            touch,
            object: format!("(&{whole})"),
            shift,
            pointer: pointer.map(aligned),
            step,
            indexes,
            stored: (usage == Use::Write).then(|| value.clone()),
        };
        let Guard { before, condition } = self.guard(&access);
        let Notes { loaded: seen, stored } = self.trace_access(&access, &value);
        let store = format!("{{ {target} = {value}; {stored}}}");
        let holds = condition.as_deref().unwrap_or("1");
        match usage {
            Use::Write => {
                let operand = self.node(&node.children[1]);
                let stored = self.declare_if(object, &value, None, &operand);
                format!(
                    "({{ {declarations}{stored} {assignments}{before} if ({holds}) {store} {value}; }})"
                )
            }
            Use::Update => {
                // As an operand in the user's own operation, it is evaluated in the same order,
                // and a product is fused in the same way.
                let may = format!("__nd_m{}", node.id);
                let loaded = format!(
                    "(*({{ {assignments}{before} if (({may} = {holds})) {{ {value} = {target}; {seen}}} &{value}; }}))"
                );
                self.replaced.insert(node.children[0].id, loaded);
                let (ty, operation) = (self.type_of(object), self.copy(node));
                format!(
                    "({{ {declarations}bool {may}; {ty} {value} = 0, __nd_r{0} = ({operation}); \
                     if ({may}) {store} __nd_r{0}; }})",
                    node.id
                )
            }
            _ => {
                let loaded = self.declare_if(object, &value, condition.as_deref(), &target);
                let seen = noted_if(holds, &seen);
                format!("({{ {declarations}{assignments}{before} {loaded}{seen} {value}; }})")
            }
        }
    }

    /// Gives a text without side effects that names the same object as `node`.
    fn locate(&mut self, node: &'a Node, located: &mut Located<'a>) -> String {
        let Some((parent, is_pointer)) = node.parent_object() else {
            return match node.kind {
                Kind::Variable(_) | Kind::Text => self.tokens(&node.span),
                _ => self.hold_temporary(node, located),
            };
        };
        let is_lane = parent.ty.target().is_none() && node.kind == Kind::Subscript;
        let (mut parents_text, mut index) = (String::new(), None);
        let text = self.copy_with(node, |own, child| {
            if child.id != parent.id {
                return index.insert((own.hold(child, located), child)).0.clone();
            }
            parents_text =
                if is_pointer { own.hold(child, located) } else { own.locate(child, located) };
            parents_text.clone()
        });
        if is_pointer {
            located.pointer = Some(parents_text.clone());
            located.step = index.clone().map(|(variable, index)| (index, variable));
        }
        match (&node.kind, &index) {
            (Kind::Swizzle { is_arrow, .. }, _) => {
                let star = if *is_arrow { "*" } else { "" };
                located.vector.get_or_insert((format!("{star}({parents_text})"), "0".into()));
            }
            (_, Some((index, _))) if is_lane => {
                located
                    .vector
                    .get_or_insert((parents_text, format!("{index} * {}L", node.ty.bytes)));
            }
            _ => {}
        }
        let length = match parent.ty.shape {
            // Programs let a struct in a buffer end in such an array, and use more of it.
            Shape::Array(_, Some(0 | 1)) if matches!(node.root(), Root::Pointer(_)) => None,
            Shape::Array(_, length) => length,
            _ => is_lane.then_some(parent.ty.lanes() as u64),
        };
        if let Some(((variable, index), length)) = index.zip(length) {
            let value = self.program.value(index);
            located.indexes.push(Index { variable, whole: parent, length, value });
        }
        text
    }

    fn hold(&mut self, node: &'a Node, located: &mut Located<'a>) -> String {
        let name = format!("__nd_t{}", node.id);
        _ = write!(located.declarations, "{} {name}; ", self.type_of(node));
        _ = write!(located.assignments, "{name} = ({}); ", self.node(node));
        name
    }

    /// A literal must outlast the assignments, so it is made among the declarations.
    fn hold_temporary(&mut self, node: &'a Node, located: &mut Located<'a>) -> String {
        let (name, value) = (format!("__nd_t{}", node.id), self.node(node));
        located.declarations += &self.declare_if(node, &name, None, &value);
        name
    }

    fn builtin_access(&mut self, touch: Touch<'a>, usage: PointerUse) -> String {
        let node = touch.node;
        let mut text = String::from("({ ");
        let names = Vec::from_iter(node.children.iter().map(|it| self.evaluate(it, &mut text)));
        let pointer = &names[usage.argument];
        let is_as_it_is = |&at: &usize| node.children[at].ty.used_bytes() == usage.bytes;
        let mut stored = usage.stored.filter(is_as_it_is).map(|it| names[it].clone());
        if let Some((name, _)) =
            node.builtin().filter(|it| it.0.starts_with("vstore") && it.0.contains("_half"))
        {
            let halves = stored.insert(format!("__nd_s{}", node.id));
            _ = write!(
                text,
                "short {halves}[16] __attribute__((aligned(32))); {name}({}, 0, (__private half *){halves}); ",
                names[0]
            );
        }
        let access = Access {
            touch,
            object: pointer.clone(),
            shift: usage.steps.map_or("0".into(), |(at, step)| format!("{} * {step}L", names[at])),
            pointer: Some((pointer.clone(), usage.alignment.to_string())),
            step: None,
            indexes: Vec::new(),
            stored,
        };
        let Guard { before, condition } = self.guard(&access);
        let Notes { loaded, stored } = self.trace_builtin(&access, &names);
        let notes = noted_if(condition.as_deref().unwrap_or("1"), &(loaded + &stored));
        let (call, result) = self.call_and_result(node, condition.as_deref());
        format!("{text}{before}{call}{notes} {result}; }})")
    }

    /// Appends a statement that puts an argument into a variable, which then stands for it.
    pub fn evaluate(&mut self, argument: &'a Node, statements: &mut String) -> String {
        let (name, value) = (format!("__nd_a{}", argument.id), self.node(argument));
        // No variable can hold an image, and a constant's own type may matter.
        let is_held = match argument.ty.shape {
            Shape::Image(_) | Shape::Sampler => false,
            Shape::Number(_) => true,
            _ => !matches!(argument.bare().kind, Kind::Constant(_)),
        };
        if is_held {
            *statements += &self.declare_if(argument, &name, None, &value);
        }
        let text = if is_held { name } else { value };
        self.replaced.insert(argument.id, text.clone());
        text
    }

    /// The end of a statement expression, which calls a built-in function if `condition` holds.
    pub fn call_if(&mut self, call: &'a Node, condition: Option<&str>) -> String {
        let (statement, result) = self.call_and_result(call, condition);
        format!("{statement} {result};")
    }

    fn call_and_result(&mut self, call: &'a Node, condition: Option<&str>) -> (String, String) {
        let (text, name) = (self.copy(call), format!("__nd_v{}", call.id));
        match call.ty.shape {
            Shape::Void => {
                (format!(" if ({}) {text};", condition.unwrap_or("1")), "(void)0".into())
            }
            _ => (format!(" {}", self.declare_if(call, &name, condition, &text)), name),
        }
    }
}
