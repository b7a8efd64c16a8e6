//! Splits build options as drivers do.

use super::scan::leading_word;
use std::ops::Range;

#[derive(Clone, Debug, PartialEq)]
pub struct Flag {
    /// In the options, with its operand.
    pub span: Range<usize>,
    pub kind: FlagKind,
    /// Without quotes: `N=4` for `-D "N=4"`. For [`FlagKind::Other`], the whole word.
    pub operand: Vec<u8>,
    /// With its quotes, which some drivers leave in a macro's value.
    pub spelling: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlagKind {
    /// `-I` and its like.
    Folder,
    /// `-include`.
    File,
    Define,
    Undefine,
    Other,
}

impl Flag {
    /// The macro of a `-D` or a `-U`.
    pub fn subject(&self) -> Option<&[u8]> {
        matches!(self.kind, FlagKind::Define | FlagKind::Undefine)
            .then(|| leading_word(&self.operand))
    }
}

const WITH_OPERAND: [(&str, FlagKind); 8] = [
    ("-I", FlagKind::Folder),
    ("-isystem", FlagKind::Folder),
    ("-iquote", FlagKind::Folder),
    ("-idirafter", FlagKind::Folder),
    ("-include", FlagKind::File),
    ("-imacros", FlagKind::File),
    ("-D", FlagKind::Define),
    ("-U", FlagKind::Undefine),
];

pub fn flags(options: &[u8]) -> impl Iterator<Item = Flag> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let (span, word) = next_word(options, &mut at)?;
        let known = WITH_OPERAND.iter().find(|(start, _)| word.starts_with(start.as_bytes()));
        let (start, kind) = known.map_or((&b""[..], FlagKind::Other), |it| (it.0.as_bytes(), it.1));
        if word == start
            && kind != FlagKind::Other
            && let Some((last, operand)) = next_word(options, &mut at)
        {
            let spelling = options[last.clone()].to_vec();
            return Some(Flag { span: span.start..last.end, kind, operand, spelling });
        }
        let operand = word[start.len()..].to_vec();
        let spelling = options[span.clone()].strip_prefix(start).unwrap_or(&operand).to_vec();
        Some(Flag { span, kind, operand, spelling })
    })
}

fn next_word(options: &[u8], at: &mut usize) -> Option<(Range<usize>, Vec<u8>)> {
    let is_space = |byte: &u8| byte.is_ascii_whitespace() || *byte == 0;
    *at += options[*at..].iter().position(|byte| !is_space(byte))?;
    let (start, mut word, mut quote) = (*at, Vec::new(), None);
    while let [byte, rest @ ..] = &options[*at..] {
        match (quote, *byte, rest.first()) {
            (None, _, _) if is_space(byte) => break,
            (_, b'\\', Some(escaped @ (b'"' | b'\'' | b' '))) => {
                word.push(*escaped);
                *at += 1;
            }
            (Some(open), _, _) if open == *byte => quote = None,
            // One that is never closed is a letter, as in /home/o'neil.
            (None, b'"', _) if rest.contains(byte) => quote = Some(*byte),
            (None, b'\'', _) if opens(&word) && rest.contains(byte) => quote = Some(*byte),
            _ => word.push(*byte),
        }
        *at += 1;
    }
    Some((start..*at, word))
}

/// Whether an apostrophe after `word` begins an operand or a value.
fn opens(word: &[u8]) -> bool {
    matches!(word, [] | [b'-', _] | [.., b'='])
}
