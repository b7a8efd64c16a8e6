//! Recognises a header that is read only once.

use ndscope_format::includes::{Directive, leading_word, without_comments};

pub fn is_pragma_once(directive: &Directive) -> bool {
    directive.name == b"pragma" && directive.body == b"once"
}

/// The macro with whose `#ifndef` and `#define` the text begins, if that condition holds all of it.
pub fn guard(text: &[u8], directives: &[Directive]) -> Option<Vec<u8>> {
    let mut rest = directives.iter().filter(|it| !is_pragma_once(it));
    let (first, second, last) = (rest.next()?, rest.next()?, rest.next_back()?);
    let name = tested_for_absence(first)?;
    (second.name == b"define" && second.subject() == name && last.name == b"endif").then_some(())?;
    rest.try_fold(0_usize, |depth, directive| match &directive.name[..] {
        [b'i', b'f', ..] => Some(depth + 1),
        [b'e', b'l', ..] => (depth != 0).then_some(depth),
        b"endif" => depth.checked_sub(1),
        _ => Some(depth),
    })?;
    let is_blank = |text: &[u8]| {
        let code = without_comments(text);
        code.trim_ascii().is_empty() || code.trim_ascii() == b"#pragma once"
    };
    (is_blank(&text[..first.span.start]) && is_blank(&text[last.span.end..])).then(|| name.to_vec())
}

/// The `X` of `#ifndef X` or `#if !defined(X)`.
pub fn tested_for_absence(directive: &Directive) -> Option<&[u8]> {
    if directive.name == b"ifndef" {
        return Some(directive.subject());
    }
    let rest = directive.body.strip_prefix(b"!").filter(|_| directive.name == b"if")?;
    let rest = rest.trim_ascii().strip_prefix(b"defined")?.trim_ascii();
    let bare = rest.strip_prefix(b"(").and_then(|it| it.strip_suffix(b")")).unwrap_or(rest);
    Some(bare.trim_ascii()).filter(|&name| leading_word(name) == name)
}
