//! Finds the parts of a function's prototype or definition among the tokens.

use super::Declaration;
use super::cursor::Cursor;
use super::layout::Layout;
use crate::preprocess::{Kind, Token};

/// `floor` is where the previous function ended.
pub fn declaration(
    cursor: Cursor<'_>,
    layout: &Layout,
    tokens: &[Token],
    floor: usize,
) -> Option<Declaration> {
    let text = |at: usize| tokens.get(at).map(|it| &*it.text);
    let name = layout.token(cursor.offset());
    // libclang's extent leaves out attributes and some keywords.
    let mut start = name;
    while start > floor
        && tokens[start - 1].kind != Kind::Directive
        && !matches!(text(start - 1), Some(";" | "}"))
    {
        start -= 1;
    }
    let open =
        (name + 1..).find(|&at| text(at) != Some(")")).filter(|&at| text(at) == Some("("))?;
    let close = layout.partner(open);
    let mut stop = close + 1;
    while !matches!(text(stop)?, ";" | "{" | ",") {
        stop = layout.partner(stop).max(stop) + 1;
    }
    let stands_alone = text(stop) != Some(",") && text(name.checked_sub(1)?) != Some(",");
    (stands_alone && start >= floor).then(|| Declaration {
        head: start..stop,
        name,
        parameters: open + 1..close,
        end: layout.partner(stop) + 1,
        is_definition: text(stop) == Some("{"),
        function: None,
    })
}
