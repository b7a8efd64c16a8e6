//! Finds the preprocessor's directives in OpenCL C.

use std::ops::Range;

pub const BOM: &[u8] = b"\xef\xbb\xbf";

#[derive(Clone, Debug, PartialEq)]
pub struct Directive {
    /// From its `#` to the end of its last line, with that line's break.
    pub span: Range<usize>,
    /// Such as `include`.
    pub name: Vec<u8>,
    /// What follows the name, on one line, with a space for each comment.
    pub body: Vec<u8>,
}

impl Directive {
    pub fn is_include(&self) -> bool {
        matches!(&self.name[..], b"include" | b"include_next" | b"import")
    }

    /// The macro that a `#define`, an `#undef` or an `#ifdef` is about.
    pub fn subject(&self) -> &[u8] {
        leading_word(&self.body)
    }

    /// Each `__has_include(…)` in a condition: where it is in the body, and its operand.
    pub fn probes(&self) -> Vec<(Range<usize>, &[u8])> {
        let (body, mut at, mut found) = (&self.body[..], 0, Vec::new());
        while matches!(&self.name[..], b"if" | b"elif") && at < body.len() {
            let (start, word) = (at, leading_word(&body[at..]));
            at += word.len().max(1);
            if let b"__has_include" | b"__has_include_next" = word
                && let Some(rest) = body[at..].trim_ascii_start().strip_prefix(b"(")
            {
                let mut depth = 1_usize;
                let close = rest.iter().position(|&byte| {
                    depth = depth + usize::from(byte == b'(') - usize::from(byte == b')');
                    depth == 0
                });
                let Some(close) = close else { break };
                at = body.len() - rest.len() + close + 1;
                found.push((start..at, rest[..close].trim_ascii()));
            }
        }
        found
    }
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

pub fn leading_word(text: &[u8]) -> &[u8] {
    &text[..text.iter().take_while(|&&byte| is_word_byte(byte)).count()]
}

/// All of them, whether or not a condition hides them.
pub fn directives(text: &[u8]) -> impl Iterator<Item = Directive> {
    let mut cursor = Cursor::new(text);
    std::iter::from_fn(move || {
        while cursor.at < text.len() {
            match cursor.directive() {
                Some(directive) => return Some(directive),
                None => cursor.rest_of_line(|_| ()),
            }
        }
        None
    })
}

/// Spoils whatever a compiler could take for an include, also in what looks like a comment.
/// Compilers disagree on where one begins, as after `#warning`.
pub fn disarm_includes(text: &mut [u8]) {
    let mut may_begin = true;
    for at in 0..text.len() {
        let byte = text[at];
        if may_begin && matches!(byte, b'#' | b'%' | b'?') {
            let name = Cursor { text, at }.directive_name().unwrap_or_default();
            if matches!(&name[..], b"include" | b"include_next" | b"import" | b"embed") {
                text[at] = b'@';
            }
        }
        may_begin = matches!(byte, b'\n' | b'\r' | b'/') || may_begin && is_blank(byte);
    }
}

/// The text with no comments and with continued lines joined.
pub fn without_comments(text: &[u8]) -> Vec<u8> {
    let (mut cursor, mut plain) = (Cursor::new(text), Vec::with_capacity(text.len()));
    while cursor.at < text.len() {
        cursor.rest_of_line(|byte| plain.push(byte));
        plain.push(b'\n');
    }
    plain
}

/// Reads as a compiler does: continued lines are joined, and every line break is `\n`.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    text: &'a [u8],
    at: usize,
}

impl<'a> Cursor<'a> {
    fn new(text: &'a [u8]) -> Self {
        Self { text, at: if text.starts_with(BOM) { BOM.len() } else { 0 } }
    }

    fn next(&mut self) -> Option<u8> {
        loop {
            let (byte, length) = match &self.text[self.at..] {
                [b'\r', b'\n', ..] => (b'\n', 2),
                [b'\r', ..] => (b'\n', 1),
                [b'?', b'?', b'=', ..] => (b'#', 3),
                [b'?', b'?', b'/', ..] => (b'\\', 3),
                [byte, ..] => (*byte, 1),
                [] => return None,
            };
            self.at += length;
            if byte != b'\\' {
                return Some(byte);
            }
            let rest = &self.text[self.at..];
            let blanks = rest.iter().take_while(|&&byte| is_blank(byte)).count();
            match rest[blanks..] {
                [b'\r', b'\n', ..] => self.at += blanks + 2,
                [b'\r' | b'\n', ..] => self.at += blanks + 1,
                _ => return Some(byte),
            }
        }
    }

    fn next_if(&mut self, wanted: impl Fn(u8) -> bool) -> Option<u8> {
        let mut ahead = *self;
        let byte = ahead.next().filter(|&byte| wanted(byte))?;
        *self = ahead;
        Some(byte)
    }

    fn take(&mut self, wanted: &[u8]) -> bool {
        let mut ahead = *self;
        let found = wanted.iter().all(|&byte| ahead.next() == Some(byte));
        if found {
            *self = ahead;
        }
        found
    }

    fn rest_of_comment(&mut self) {
        while self.next().is_some_and(|byte| !(byte == b'*' && self.take(b"/"))) {}
    }

    fn skip_blanks(&mut self) {
        loop {
            while self.next_if(is_blank).is_some() {}
            if !self.take(b"/*") {
                return;
            }
            self.rest_of_comment();
        }
    }

    fn directive_name(&mut self) -> Option<Vec<u8>> {
        if !self.take(b"#") && !self.take(b"%:") {
            return None;
        }
        self.skip_blanks();
        Some(Vec::from_iter(std::iter::from_fn(|| self.next_if(is_word_byte))))
    }

    /// At the start of a line.
    fn directive(&mut self) -> Option<Directive> {
        self.skip_blanks();
        let start = self.at;
        let name = self.directive_name()?;
        let mut directive = Directive { span: start..start, name, body: Vec::new() };
        self.skip_blanks();
        // A file's name has neither comments nor escapes.
        if directive.is_include()
            && let Some(open) = self.next_if(|byte| matches!(byte, b'<' | b'"'))
        {
            let close = if open == b'<' { b'>' } else { open };
            let name = std::iter::from_fn(|| self.next_if(|byte| byte != close && byte != b'\n'));
            directive.body.extend([open].into_iter().chain(name));
            directive.body.extend(self.next_if(|byte| byte == close));
        }
        self.rest_of_line(|byte| directive.body.push(byte));
        directive.body.truncate(directive.body.trim_ascii_end().len());
        directive.span.end = self.at;
        Some(directive)
    }

    fn rest_of_line(&mut self, mut keep: impl FnMut(u8)) {
        let (mut quote, mut is_escaped) = (None, false);
        while let Some(byte) = self.next().filter(|&byte| byte != b'\n') {
            match (quote, byte) {
                (Some(open), _) if byte == open && !is_escaped => quote = None,
                (None, b'"' | b'\'') => quote = Some(byte),
                (None, b'/') if self.take(b"/") => {
                    while self.next_if(|byte| byte != b'\n').is_some() {}
                    continue;
                }
                (None, b'/') if self.take(b"*") => {
                    self.rest_of_comment();
                    keep(b' ');
                    continue;
                }
                _ => {}
            }
            is_escaped = byte == b'\\' && !is_escaped;
            keep(byte);
        }
    }
}

fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | 0 | 0x0b | 0x0c)
}
