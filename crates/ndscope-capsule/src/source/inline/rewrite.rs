//! The directives that do not reach the driver as they are.

use super::{Inliner, Stop, include};
use crate::source::File;
use crate::source::guard::is_pragma_once;
use crate::source::lines::Position;
use ndscope_format::includes::{Directive, Reading, directives};

impl Inliner<'_> {
    /// Writes something else for `directive`, if it needs that.
    pub(super) fn rewrite(
        &mut self,
        directive: &Directive,
        file: &File,
        is_main: bool,
        position: &Position,
    ) -> Result<bool, Stop> {
        let name = directive.subject();
        let edit = self.job.defines.iter().find(|it| it.0.as_bytes() == name);
        match (&directive.name[..], edit) {
            _ if directive.is_include() => self.include(directive, file, is_main, position)?,
            _ if is_pragma_once(directive) => self.write("\n"),
            (b"embed", _) => self.write("#error \"#embed is not supported by ndscope\"\n"),
            (b"define", Some((edited, value)))
                if !directive.body[name.len()..].starts_with(b"(")
                    && !self.branches.has_undefined(name) =>
            {
                self.define(edited, value);
            }
            (b"if" | b"elif", _) if !directive.probes().is_empty() => {
                let mut body = directive.body.clone();
                for (span, operand) in directive.probes().into_iter().rev() {
                    let readings = self.macros.readings(operand);
                    let find = |it: &Reading| self.find(directive, file, is_main, it).is_some();
                    body.splice(span, [b'0' + u8::from(readings.iter().any(find))]);
                }
                self.done.text.extend([b"#", &directive.name[..], b" ", &body, b"\n"].concat());
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(super) fn define(&mut self, name: &str, value: &str) {
        let line = format!("#define {name} {value}\n");
        self.write(&line);
        directives(line.as_bytes()).for_each(|it| self.note(&it));
    }

    /// Keeps track of a `#define` or an `#undef` that has just been written.
    pub(super) fn note(&mut self, directive: &Directive) {
        if !matches!(&directive.name[..], b"define" | b"undef") {
            return;
        }
        let number = self.branches.count();
        self.macros.note(directive, number, |earlier| self.branches.holds(earlier));
        if self.known.chosen.contains(directive.subject()) {
            let witness = include::witness(directive.subject());
            self.write(&format!("#undef {witness}\n#define {witness} {number}\n"));
            self.is_astray = true;
        }
    }
}
