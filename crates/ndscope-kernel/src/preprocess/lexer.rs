//! Splits a text whose lines are already joined into preprocessing tokens.

use super::Kind;

#[derive(Clone, Copy)]
pub struct Lexeme {
    pub kind: Kind,
    pub start: usize,
    pub end: usize,
    pub follows_space: bool,
    /// It is the `#` that starts a directive.
    pub starts_directive: bool,
}

#[derive(Clone, Copy)]
pub struct Lexer<'a> {
    text: &'a str,
    at: usize,
    is_line_start: bool,
    /// Where a comment begins that never ends.
    pub open_comment: Option<usize>,
}

impl Iterator for Lexer<'_> {
    type Item = Lexeme;

    fn next(&mut self) -> Option<Lexeme> {
        let mut follows_break = false;
        loop {
            if let Some(lexeme) = self.next_in_line() {
                return Some(Lexeme {
                    follows_space: lexeme.follows_space || follows_break,
                    ..lexeme
                });
            }
            if self.at == self.text.len() {
                return None;
            }
            self.at += 1;
            (self.is_line_start, follows_break) = (true, true);
        }
    }
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0, is_line_start: true, open_comment: None }
    }

    pub fn at(&self) -> usize {
        self.at
    }

    pub fn text_of(&self, lexeme: &Lexeme) -> &'a str {
        &self.text[lexeme.start..lexeme.end]
    }

    /// `None` at the end of the line, where it stays.
    pub fn next_in_line(&mut self) -> Option<Lexeme> {
        let before = self.at;
        self.skip_blanks();
        let (start, bytes) = (self.at, self.text.as_bytes());
        let (kind, end) = match &bytes[start..] {
            [] | [b'\n', ..] => return None,
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Number, self.number_end(start)),
            [b'"' | b'\'', ..] => self.quoted(start),
            [b'L', b'"' | b'\'', ..] => self.quoted(start + 1),
            rest => match self.word_end(start) {
                end if end > start => (Kind::Word, end),
                _ => (Kind::Punctuation, start + punctuation_length(rest)),
            },
        };
        let starts_directive = self.is_line_start && matches!(&bytes[start..end], b"#" | b"%:");
        (self.at, self.is_line_start) = (end, false);
        Some(Lexeme { kind, start, end, follows_space: start > before, starts_directive })
    }

    pub fn skip_line(&mut self) {
        // Only a comment can carry the line past its break.
        let end = self.line_end(self.at);
        if self.text.as_bytes()[self.at..end].contains(&b'/') {
            while self.next_in_line().is_some() {}
        } else {
            (self.at, self.is_line_start) = (end, false);
        }
    }

    /// Skips code up to the next directive, and gives its `#`.
    pub fn next_directive(&mut self) -> Option<Lexeme> {
        loop {
            let first = self.next()?;
            if first.starts_directive {
                return Some(first);
            }
            self.skip_line();
        }
    }

    /// The rest of the line as it is, as `#error` reads it.
    pub fn rest_of_line(&mut self) -> &'a str {
        let start = self.at;
        self.at = self.line_end(start);
        self.text[start..self.at].trim()
    }

    fn line_end(&self, from: usize) -> usize {
        self.text[from..].find('\n').map_or(self.text.len(), |at| from + at)
    }

    fn skip_blanks(&mut self) {
        let bytes = self.text.as_bytes();
        while self.at < bytes.len() {
            self.at = match bytes[self.at] {
                b' ' | b'\t' | b'\r' | 0 | 0x0b | 0x0c => self.at + 1,
                b'/' => match bytes.get(self.at + 1) {
                    Some(b'/') => self.line_end(self.at),
                    Some(b'*') => self.comment_end(),
                    _ => return,
                },
                0x80.. => match self.text[self.at..].chars().next() {
                    Some(blank) if is_blank(blank) => self.at + blank.len_utf8(),
                    _ => return,
                },
                _ => return,
            };
        }
    }

    fn comment_end(&mut self) -> usize {
        let inside = self.at + 2;
        self.text[inside..].find("*/").map(|at| inside + at + 2).unwrap_or_else(|| {
            self.open_comment = Some(self.at);
            self.text.len()
        })
    }

    fn word_end(&self, mut at: usize) -> usize {
        let bytes = self.text.as_bytes();
        while at < bytes.len() {
            at += match bytes[at] {
                b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' => 1,
                b'\\' if matches!(bytes.get(at + 1), Some(b'u' | b'U')) => 2,
                0x80.. => match self.text[at..].chars().next() {
                    Some(letter) if !is_blank(letter) => letter.len_utf8(),
                    _ => break,
                },
                _ => break,
            };
        }
        at
    }

    fn number_end(&self, mut at: usize) -> usize {
        let bytes = self.text.as_bytes();
        loop {
            at = self.word_end(at + 1);
            match &bytes[at - 1..] {
                [_, b'.', ..] | [b'e' | b'E' | b'p' | b'P', b'+' | b'-', ..] => {}
                _ => return at,
            }
        }
    }

    /// As in clang, a quote that is not closed takes the rest of the line, as one stray token.
    fn quoted(&self, start: usize) -> (Kind, usize) {
        let (bytes, mut at) = (self.text.as_bytes(), start + 1);
        while at < bytes.len() && bytes[at] != b'\n' {
            if bytes[at] == bytes[start] {
                return (if bytes[at] == b'"' { Kind::Text } else { Kind::Character }, at + 1);
            }
            at += if bytes[at] == b'\\' { 2 } else { 1 };
        }
        (Kind::Punctuation, self.line_end(start))
    }
}

fn is_blank(character: char) -> bool {
    character.is_whitespace() || character == '\u{feff}'
}

fn punctuation_length(text: &[u8]) -> usize {
    match text {
        [b'%', b':', b'%', b':', ..] => 4,
        [b'.', b'.', b'.', ..] | [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] => 3,
        [b'<' | b'>' | b'=' | b'!' | b'*' | b'/' | b'%' | b'+' | b'-', b'=', ..]
        | [b'&' | b'^' | b'|', b'=', ..]
        | [b'-' | b':' | b'%', b'>', ..]
        | [b'<' | b'%', b':', ..]
        | [b'<', b'%', ..] => 2,
        [first @ (b'+' | b'-' | b'<' | b'>' | b'&' | b'|' | b'#' | b':'), second, ..]
            if first == second =>
        {
            2
        }
        _ => 1,
    }
}
