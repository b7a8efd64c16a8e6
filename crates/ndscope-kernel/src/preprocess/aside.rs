//! Expands a text that is no part of the source, as if it stood there.

use super::joined::Joined;
use super::lexer::Lexer;
use super::{DeviceMacros, Halt, Kind, Preprocessor, Stop, Token};

/// The tokens of `text` as it is written. `None` if a comment in it never ends.
pub fn words(text: &str) -> Option<Vec<&str>> {
    let mut lexer = Lexer::new(text);
    let words = Vec::from_iter(lexer.by_ref().map(|it| &text[it.start..it.end]));
    lexer.open_comment.is_none().then_some(words)
}

/// With the macros as they are at the token that has `before` others before it. The origins of the
/// result lead nowhere.
pub fn expand_aside(
    source: &str,
    options: &str,
    device: &DeviceMacros,
    before: usize,
    text: &str,
) -> Result<Vec<Token>, Stop> {
    let source = Joined::new(source);
    let mut preprocessor = Preprocessor::new(&source, device);
    let outcome =
        preprocessor.obey_options(options).and_then(|()| preprocessor.aside(before, text));
    match outcome {
        Ok(()) => Ok(preprocessor.tokens),
        Err(Halt::Unknown(name)) => Err(Stop::Ask(preprocessor.questions(name))),
        Err(Halt::Fault(_, message)) => Err(Stop::Error { place: None, message }),
    }
}

impl Preprocessor<'_> {
    fn aside(&mut self, before: usize, text: &str) -> Result<(), Halt> {
        self.run_past(before)?;
        let origin = self.tokens.last().map(|it| it.origin).unwrap_or_default();
        self.tokens.clear();
        self.expansions.abandon();
        let at = self.made(Kind::Word, "", origin);
        let items = self.items_of(text, &at);
        self.expanded(&at, &items)?.into_iter().try_for_each(|it| self.emit(it))
    }
}
