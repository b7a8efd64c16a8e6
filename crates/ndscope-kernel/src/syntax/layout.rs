//! Lays a unit's tokens out as the text that libclang parses, and leads from that text back to them.

use super::Span;
use crate::preprocess::{Kind, Token};

pub struct Layout {
    pub text: String,
    /// The unit's first token among all the program's.
    first: usize,
    offsets: Vec<usize>,
    /// For a bracket, the one that matches it. For any other token, itself.
    partners: Vec<usize>,
}

impl Layout {
    pub fn new(header: &str, tokens: &[Token], unit: &Span) -> Self {
        let mut text = String::from(header);
        let (mut offsets, mut partners, mut open) = (Vec::new(), Vec::new(), Vec::new());
        for (at, token) in tokens[unit.clone()].iter().enumerate() {
            let is_directive = token.kind == Kind::Directive;
            text.push(if is_directive { '\n' } else { ' ' });
            offsets.push(text.len());
            // The header's macros must stay, and its extensions must stay on.
            if !is_directive || !token.text.contains("undef") && !token.text.contains("EXTENSION") {
                text += &token.text;
            }
            if is_directive || &*token.text == ";" {
                text.push('\n');
            }
            partners.push(at);
            match &*token.text {
                "(" | "[" | "{" => open.push(at),
                ")" | "]" | "}" => open.pop().into_iter().for_each(|it| partners.swap(it, at)),
                _ => {}
            }
        }
        text.push('\n');
        Self { text, first: unit.start, offsets, partners }
    }

    pub fn is_in_header(&self, offset: usize) -> bool {
        self.offsets.first().is_none_or(|&first| offset < first)
    }

    pub fn token(&self, offset: usize) -> usize {
        self.first + self.offsets.partition_point(|&it| it <= offset).saturating_sub(1)
    }

    pub fn span(&self, (start, end): (usize, usize)) -> Span {
        self.token(start)..self.token(end.saturating_sub(1).max(start)) + 1
    }

    pub fn partner(&self, token: usize) -> usize {
        self.partners.get(token - self.first).map_or(token, |it| it + self.first)
    }
}
