//! Puts the rewritten functions back among the program's other tokens.

use super::{Mode, Rewriter};
use crate::front::Subject;
use crate::preprocess::Kind as TokenKind;
use crate::syntax::{Declaration, FunctionId, KERNEL, Span, Unit};
use ndscope_device::replay::Extra;
use std::fmt::Write;

/// What a mode puts around the functions.
#[derive(Default)]
pub struct Frame {
    /// The macros that tell the kind of device.
    device: String,
    /// Macros and types, before the context.
    pub definitions: String,
    /// The context's members.
    pub members: String,
    /// Functions, after the context.
    pub functions: String,
    pub given: Vec<Given>,
    /// The kernel's first and last statements.
    pub entry: String,
    pub exit: String,
}

/// An argument that the probe takes after the kernel's own.
#[derive(Clone)]
pub struct Given {
    pub name: String,
    pub extra: Extra,
}

pub struct Probe {
    /// One for each unit.
    pub sources: Vec<String>,
    pub given: Vec<Given>,
}

impl Probe {
    pub const KERNEL: &str = "ndscope_probe";

    /// Changes an argument for the next launch.
    pub fn give(&mut self, given: Given) {
        self.given.iter_mut().filter(|it| it.name == given.name).for_each(|it| *it = given.clone());
    }
}

impl Given {
    pub fn number(name: impl Into<String>, number: u64) -> Self {
        Self { name: name.into(), extra: Extra::Number(number) }
    }

    /// A `__global ulong *` to `words`, which hold `start` and then zeros.
    pub fn buffer(name: &str, words: u64, start: &[u64], comes_back: bool) -> Self {
        let bytes = words.max(1).saturating_mul(8);
        let start = start.iter().flat_map(|it| it.to_le_bytes()).collect();
        Self {
            name: name.into(),
            extra: Extra::Buffer { bytes, start, read: bytes * u64::from(comes_back) },
        }
    }

    /// A `__local ulong *`.
    pub fn local(name: &str, words: u64) -> Self {
        Self { name: name.into(), extra: Extra::Local(words.max(1) * 8) }
    }

    fn parameter(&self) -> String {
        match self.extra {
            Extra::Buffer { .. } => format!("__global __nd_ulong *restrict {}", self.name),
            Extra::Local(_) => format!("__local __nd_ulong *restrict {}", self.name),
            Extra::Number(_) => format!("__nd_ulong {}", self.name),
        }
    }
}

impl Frame {
    pub fn new(subject: &Subject) -> Self {
        let mut frame = Self::default();
        let (major, minor) = subject.target.compute_capability.unwrap_or_default();
        frame.define("NVIDIA", 10 * major + minor);
        frame.define("IS_CPU", u8::from(subject.is_cpu()));
        frame.device = std::mem::take(&mut frame.definitions);
        frame
    }

    pub fn define(&mut self, name: &str, value: impl std::fmt::Display) {
        _ = writeln!(self.definitions, "#define __nd_{name} {value}");
    }

    /// Makes an argument a member of the context too, as `name` without its prefix.
    pub fn keep(&mut self, given: Given) {
        let member = given.name.trim_start_matches("__nd_");
        _ = writeln!(
            self.members,
            "{};",
            given.parameter().replace("restrict ", "").replace(&given.name, member)
        );
        _ = writeln!(self.entry, "__nd->{member} = {};", given.name);
        self.given.push(given);
    }
}

/// Attributes that no longer hold for a function, and then those that are only for kernels.
const DROPPED: [&str; 6] = [
    "pure",
    "const",
    "reqd_work_group_size",
    "work_group_size_hint",
    "vec_type_hint",
    "intel_reqd_sub_group_size",
];
const FOR_KERNELS: &[&str] = DROPPED.split_at(2).1;

impl<'a, M: Mode<'a>> Rewriter<'a, M> {
    pub fn assemble(&self, mut frame: Frame) -> Probe {
        self.printing.frame(&mut frame);
        let Frame { definitions, members, functions, .. } = &frame;
        let prelude = format!(
            "{}{}{definitions}\ntypedef struct {{ bool is_item; {members} }} __nd_Context;\n\
             #define __nd_CONTEXT __private __nd_Context *__nd\n{functions}\n",
            frame.device,
            include_str!("prelude.cl")
        );
        let sources = self.program.units.iter().map(|it| prelude.clone() + &self.unit(it, &frame));
        Probe { sources: sources.collect(), given: frame.given }
    }

    /// The functions keep their prototypes, for `__typeof__` and `sizeof`.
    fn unit(&self, unit: &Unit, frame: &Frame) -> String {
        let (mut text, mut at) = (String::new(), unit.span.start);
        for declaration in &unit.declarations {
            let Declaration { head, end, function, is_definition, .. } = declaration;
            text += &self.tokens(&(at..head.start));
            _ = writeln!(text, "{};", self.without(head, FOR_KERNELS));
            if *is_definition && function.is_some_and(|it| self.is_asked_for(it)) {
                let body = self.tokens(&(head.end..*end));
                _ = writeln!(text, "{}{body}", self.without(head, FOR_KERNELS));
            }
            match (*function, is_definition) {
                (Some(KERNEL), true) => text += &self.kernel(declaration, frame),
                (Some(KERNEL) | None, _) => {}
                (Some(id), true) => {
                    // A parameter may hide the function's own name.
                    let [before, after] =
                        [head.start..declaration.name, declaration.name + 1..head.end]
                            .map(|it| self.without(&it, &DROPPED));
                    _ = writeln!(text, "{before}__nd_plain_{id} {after};");
                    let (top, statements) = &self.bodies[id];
                    let (head, pragmas) =
                        (self.helper_head(declaration, id), self.first_pragmas(id));
                    _ = writeln!(text, "{head} {{ {pragmas}{top}\n{statements}}}");
                }
                (Some(id), false) => _ = writeln!(text, "{};", self.helper_head(declaration, id)),
            }
            // Other pragmas hold for the rest of the unit, wherever they stand.
            let directives = self.program.tokens[head.end..*end]
                .iter()
                .filter(|it| it.kind == TokenKind::Directive);
            for token in directives
                .filter(|it| it.text.contains("EXTENSION") || it.text.starts_with("#undef"))
            {
                _ = writeln!(text, "{}", token.text);
            }
            at = *end;
        }
        text + &self.tokens(&(at..unit.span.end)) + "\n"
    }

    fn kernel(&self, declaration: &Declaration, frame: &Frame) -> String {
        let Declaration { head, name, parameters, .. } = declaration;
        let own =
            Some(self.tokens(parameters)).filter(|_| !self.program.kernel().parameters.is_empty());
        let all = Vec::from_iter(own.into_iter().chain(frame.given.iter().map(Given::parameter)));
        let (Frame { entry, exit, .. }, (top, statements)) = (frame, &self.bodies[KERNEL]);
        format!(
            "{}{}{}{}{} {{ {}__nd_Context __nd_context; __nd_CONTEXT = &__nd_context;\n\
             __nd->is_item = __nd_ask_is_item();\n\
             {top}\n{entry}\n{statements}__nd_exit:;\n{exit}}}\n",
            self.tokens(&(head.start..*name)),
            Probe::KERNEL,
            self.tokens(&(name + 1..parameters.start)),
            all.join(", "),
            self.tokens(&(parameters.end..head.end)),
            self.first_pragmas(KERNEL),
        )
    }

    fn helper_head(&self, declaration: &Declaration, id: FunctionId) -> String {
        let Declaration { head, name, parameters, .. } = declaration;
        let has_own = !self.program.functions[id].parameters.is_empty();
        format!(
            "{}{}{}{}{}__nd_CONTEXT{}{}",
            if self.program.units.len() == 1 { "__nd_helper " } else { "" },
            self.without(&(head.start..*name), &DROPPED),
            self.name(id),
            self.tokens(&(name + 1..parameters.start)),
            if has_own { self.tokens(parameters) + ", " } else { String::new() },
            self.mode.parameters(id) + self.trace_parameter(),
            self.without(&(parameters.end..head.end), &DROPPED),
        )
    }

    /// Those at the start of a function's body, which must stay there.
    fn first_pragmas(&self, function: FunctionId) -> String {
        let body = &self.program.functions[function].body;
        self.tokens(
            &(body.span.start + 1
                ..body.children.first().map_or(body.span.end - 1, |it| it.span.start)),
        )
    }

    /// A part of a function's head, without its linkage, its being a kernel, and `attributes`.
    fn without(&self, span: &Span, attributes: &[&str]) -> String {
        let tokens = &self.program.tokens[span.clone()];
        let (mut text, mut depth, mut is_in_attribute) = (String::new(), 0, false);
        // The depth at which a dropped word stands, whose arguments go with it.
        let mut dropped = None;
        for (at, token) in tokens.iter().enumerate() {
            let word =
                token.text.strip_prefix("__").map_or(&*token.text, |it| it.trim_end_matches("__"));
            if depth == 0 && word != "(" {
                is_in_attribute = word == "attribute";
            }
            let is_dropped = match depth {
                0 => matches!(word, "kernel" | "kernel_exec" | "inline" | "extern" | "static"),
                2 => is_in_attribute && attributes.contains(&word),
                _ => false,
            };
            let has_arguments = tokens.get(at + 1).is_some_and(|it| &*it.text == "(");
            if dropped.is_none() && !is_dropped {
                text += &self.tokens(&(span.start + at..span.start + at + 1));
            }
            depth += i32::from(word == "(") - i32::from(word == ")");
            if is_dropped && has_arguments {
                dropped = Some(depth);
            } else if word == ")" && dropped == Some(depth) {
                dropped = None;
            }
        }
        text
    }
}
