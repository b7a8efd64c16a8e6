//! Lays a unit's tokens out as the text that libclang parses, and leads from that text back to them.

use super::Span;
use crate::preprocess::{Kind, Token};

pub struct Layout {
    pub text: String,
    /// The unit's first token among all the program's.
    first: usize,
    /// Where each token starts in the text, and which it is.
    offsets: Vec<(usize, usize)>,
    /// For a bracket, the one that matches it. For any other token, itself.
    partners: Vec<usize>,
}

impl Layout {
    /// `spans` come in the order of the text, and the first has the unit's first token.
    pub fn new(header: &str, tokens: &[Token], spans: &[Span]) -> Self {
        let mut text = String::from(header);
        let first = spans.first().map_or(0, |it| it.start);
        let mut partners = Vec::from_iter(first..spans.iter().map(|it| it.end).max().unwrap_or(0));
        let (mut offsets, mut open) = (Vec::new(), Vec::new());
        for at in spans.iter().cloned().flatten() {
            let token = &tokens[at];
            let is_directive = token.kind == Kind::Directive;
            text.push(if is_directive { '\n' } else { ' ' });
            offsets.push((text.len(), at));
            // The header's macros must stay, and its extensions must stay on.
            if !is_directive || !token.text.contains("undef") && !token.text.contains("EXTENSION") {
                text += &token.text;
            }
            if is_directive || &*token.text == ";" {
                text.push('\n');
            }
            match &*token.text {
                "(" | "[" | "{" => open.push(at - first),
                ")" | "]" | "}" => {
                    open.pop().into_iter().for_each(|it| partners.swap(it, at - first))
                }
                _ => {}
            }
        }
        text.push('\n');
        Self { text, first, offsets, partners }
    }

    pub fn is_in_header(&self, offset: usize) -> bool {
        self.offsets.first().is_none_or(|first| offset < first.0)
    }

    pub fn token(&self, offset: usize) -> usize {
        let at = self.offsets.partition_point(|it| it.0 <= offset).saturating_sub(1);
        self.offsets.get(at).map_or(self.first, |it| it.1)
    }

    pub fn span(&self, (start, end): (usize, usize)) -> Span {
        self.token(start)..self.token(end.saturating_sub(1).max(start)) + 1
    }

    pub fn partner(&self, token: usize) -> usize {
        self.partners.get(token - self.first).copied().unwrap_or(token)
    }
}
