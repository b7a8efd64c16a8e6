//! The value that a program gives a macro.

use super::guard::tested_for_absence;
use ndscope_format::includes::{Directive, FlagKind, directives, flags};

/// From the options, from a `#define` outside any condition, or from `#ifndef NAME`'s default.
pub fn value_in(source: &[u8], options: &str, name: &str) -> Option<String> {
    let name = name.as_bytes();
    let flag = flags(options.as_bytes()).filter(|flag| flag.subject() == Some(name)).last();
    let mut value = flag
        .filter(|flag| flag.kind == FlagKind::Define)
        .map(|flag| flag.operand[name.len()..].strip_prefix(b"=").unwrap_or(b"1").to_vec());
    // For each open condition, whether it is more than a guard or a default.
    let mut open: Vec<bool> = Vec::new();
    let mut all = directives(source).filter(|it| it.name != b"line").peekable();
    let mut is_default = false;
    while let Some(directive) = all.next() {
        let is_sure = !open.contains(&true) && directive.subject() == name;
        match &directive.name[..] {
            [b'i', b'f', ..] => {
                let absent = tested_for_absence(&directive);
                let defines =
                    |next: &Directive| next.name == b"define" && Some(next.subject()) == absent;
                open.push(!all.peek().is_some_and(defines));
                is_default = absent == Some(name);
                continue;
            }
            [b'e', b'l', ..] => open.last_mut().into_iter().for_each(|it| *it = true),
            b"endif" => _ = open.pop(),
            b"undef" if is_sure => value = None,
            b"define" if is_sure && !(is_default && value.is_some()) => {
                let rest = &directive.body[name.len()..];
                value = (!rest.starts_with(b"(")).then(|| rest.trim_ascii().to_vec());
            }
            _ => {}
        }
        is_default = false;
    }
    value.map(|value| String::from_utf8_lossy(&value).into_owned())
}
