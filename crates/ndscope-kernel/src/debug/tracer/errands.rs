//! What a search does at a step: tests a condition, prints, or answers a question.

use super::Errand;
use crate::debug::outline::SiteId;
use crate::expression::Question;
use crate::rewrite::{Mode, Rewriter, lanes};
use crate::syntax::{Kind, Node};
use ndscope_model::capsule::{Scalar, Type as Number};
use std::fmt::Write;
use std::rc::Rc;

impl<'a, M: Mode<'a>> Rewriter<'a, M> {
    /// An expression that counts a step, and does the errands of its site.
    pub(super) fn step(&mut self, at: SiteId) -> String {
        let mut text = format!("__nd_step({at})");
        for errand in self.tracer().errands() {
            let action = match errand {
                Errand::Hit { site, condition, trap } if *site == at => {
                    format!("{} && __nd_hit({trap})", self.sought_if(condition))
                }
                Errand::Print { site, call, condition } if *site == at => {
                    for argument in &call.node.children {
                        self.replaced.insert(argument.id, self.tokens(&argument.span));
                    }
                    format!("{} && {}", self.sought_if(condition), self.printf(&call.node))
                }
                Errand::Answer { site, question, bytes } if *site == at => {
                    format!("__nd_is_asked && ({{ {} 0; }})", self.answer(question, *bytes))
                }
                _ => continue,
            };
            _ = write!(text, ", (void)({action})");
        }
        text
    }

    fn sought_if(&self, condition: &Option<Rc<Question>>) -> String {
        let Some(Question { node, .. }) = condition.as_deref() else {
            return "__nd_is_sought".into();
        };
        let lanes = lanes(node, &format!("({})", self.strictly(node)));
        format!("__nd_is_sought && ({} != 0)", lanes.join(" != 0 || "))
    }

    /// A condition, whose tests for NaN and infinity go by bits: relaxed mathematics lets the
    /// compiler take it that there are none.
    fn strictly(&self, node: &Node) -> String {
        let is_twice =
            |one: &Node, other: &Node| self.tokens(&one.span) == self.tokens(&other.span);
        let comparison = match (&node.kind, &node.children[..]) {
            (Kind::Builtin(name), [_]) if &**name == "isnan" => Some(">"),
            (Kind::Builtin(name), [_]) if &**name == "isinf" => Some("=="),
            (Kind::Builtin(name), [_]) if &**name == "isfinite" => Some("<"),
            (Kind::Binary(it), [one, other]) if &**it == "!=" && is_twice(one, other) => Some(">"),
            (Kind::Binary(it), [one, other]) if &**it == "==" && is_twice(one, other) => Some("<="),
            _ => None,
        };
        let tested = comparison.and_then(|it| Some((it, node.children[0].ty.number()?)));
        let Some((comparison, number)) = tested.filter(|it| it.1.scalar.is_float()) else {
            let (mut text, mut at) = (String::new(), node.span.start);
            for child in &node.children {
                text += &(self.tokens(&(at..child.span.start)) + &self.strictly(child));
                at = child.span.end;
            }
            return text + &self.tokens(&(at..node.span.end));
        };
        let (scalar, magnitude, infinity) = match number.scalar {
            Scalar::Half => (Scalar::Short, "(short)0x7fff", "(short)0x7c00"),
            Scalar::Double => (Scalar::Long, "0x7fffffffffffffffL", "0x7ff0000000000000L"),
            _ => (Scalar::Int, "0x7fffffff", "0x7f800000"),
        };
        let (bits, operand) = (Number { scalar, ..number }, self.strictly(&node.children[0]));
        let held = format!(
            "volatile __typeof__(as_{bits}({operand})) __nd_bits{} = as_{bits}({operand});",
            node.id
        );
        format!("({{ {held} (__nd_bits{} & {magnitude}) {comparison} {infinity}; }})", node.id)
    }

    fn answer(&self, Question { node, count, .. }: &Question, bytes: u64) -> String {
        let text = self.tokens(&node.span);
        let (held, (space, from)) = match node.ty.is_array() || count.is_some() {
            true => (String::new(), self.in_realm(&format!("&({text})"), self.program.space(node))),
            false => (
                self.declare_if(node, "__nd_answered", None, &format!("({text})")),
                (0, "(__nd_ulong)&__nd_answered".into()),
            ),
        };
        format!("{held} __nd_answer(__nd->quest, __nd->member, {space}, {from}, {bytes});")
    }
}
