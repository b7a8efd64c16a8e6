//! Expands macros, as far as the operand of an `#include` needs it.

use super::scan::{is_word_byte, leading_word};

/// Of arguments within arguments. It may run on a small stack.
const DEEPEST: usize = 16;

#[derive(Clone, Default)]
pub struct Token {
    text: Vec<u8>,
    follows_space: bool,
    /// The macros that made it, which do not expand in it again.
    makers: Vec<Vec<u8>>,
}

pub fn tokens(mut text: &[u8]) -> Vec<Token> {
    let mut tokens = Vec::new();
    while let rest @ [first, ..] = text.trim_ascii_start() {
        let length = match first {
            b'"' => rest[1..].iter().position(|it| it == first).map_or(1, |end| end + 2),
            _ if is_word_byte(*first) => leading_word(rest).len(),
            _ if rest.starts_with(b"##") => 2,
            _ => 1,
        };
        let follows_space = rest.len() < text.len();
        tokens.push(Token { text: rest[..length].to_vec(), follows_space, makers: Vec::new() });
        text = &rest[length..];
    }
    tokens
}

pub fn spelt(tokens: &[Token]) -> Vec<u8> {
    let mut text = Vec::new();
    for token in tokens {
        text.extend((token.follows_space && !text.is_empty()).then_some(b' '));
        text.extend(&token.text);
    }
    text
}

/// Its methods give `None` when the fuel is spent or the text is not valid.
pub struct Expander<'a, F> {
    /// Gives what follows a macro's name in its `#define`.
    pub definition: F,
    /// Roughly, the bytes that may still be copied.
    pub fuel: &'a mut usize,
}

impl<'d, F: FnMut(&[u8]) -> Option<&'d [u8]>> Expander<'_, F> {
    pub fn expand(&mut self, mut input: Vec<Token>, depth: usize) -> Option<Vec<Token>> {
        (depth < DEEPEST).then_some(())?;
        input.reverse();
        let mut output = Vec::new();
        while let Some(token) = input.pop() {
            self.spend(&token)?;
            let is_called = input.last().is_some_and(|next| next.text == b"(");
            let definition = match token.makers.contains(&token.text) {
                true => None,
                false => (self.definition)(&token.text),
            };
            let Some(definition) = definition.filter(|it| is_called || !it.starts_with(b"("))
            else {
                output.push(token);
                continue;
            };
            *self.fuel = self.fuel.checked_sub(definition.len() * size_of::<Token>())?;
            let (bound, body) = match definition.strip_prefix(b"(") {
                Some(rest) => {
                    let close = rest.iter().position(|&byte| byte == b')')?;
                    (bind(&rest[..close], &mut input)?, &rest[close + 1..])
                }
                None => (Vec::new(), definition),
            };
            let made = self.substitute(tokens(body), &bound, depth)?;
            for (index, mut new) in made.into_iter().enumerate().rev() {
                new.follows_space =
                    if index == 0 { token.follows_space } else { new.follows_space };
                new.makers.extend(token.makers.iter().chain([&token.text]).cloned());
                self.spend(&new)?;
                input.push(new);
            }
        }
        Some(output)
    }

    fn substitute(
        &mut self,
        body: Vec<Token>,
        bound: &[(&[u8], Vec<Token>)],
        depth: usize,
    ) -> Option<Vec<Token>> {
        let argument = |token: &Token| bound.iter().find(|it| it.0 == token.text).map(|it| &it.1);
        let (mut made, mut body) = (Vec::<Token>::new(), body.into_iter().peekable());
        let (mut pastes, mut was_empty) = (false, true);
        while let Some(token) = body.next() {
            *self.fuel = self.fuel.checked_sub(bound.len())?;
            if token.text == b"##" {
                pastes = true;
                continue;
            }
            let (follows_space, is_hash) = (token.follows_space, token.text == b"#");
            let quoted = body.next_if(|next| is_hash && argument(next).is_some());
            let is_pasted = pastes || body.peek().is_some_and(|next| next.text == b"##");
            let given = argument(quoted.as_ref().unwrap_or(&token));
            given.into_iter().flatten().try_for_each(|token| self.spend(token))?;
            let mut piece = match given {
                Some(given) if quoted.is_some() => {
                    let text = [b"\"", &spelt(given)[..], b"\""].concat();
                    vec![Token { text, ..Token::default() }]
                }
                Some(given) if is_pasted => given.clone(),
                Some(given) => self.expand(given.clone(), depth + 1)?,
                None => vec![token],
            };
            let is_empty = piece.is_empty();
            match made.last_mut() {
                _ if is_empty => {}
                Some(last) if pastes && !was_empty => last.text.extend(piece.remove(0).text),
                _ => piece[0].follows_space = follows_space,
            }
            made.extend(piece);
            (pastes, was_empty) = (false, is_empty && (was_empty || !pastes));
        }
        Some(made)
    }

    fn spend(&mut self, token: &Token) -> Option<()> {
        let texts = token.makers.iter().chain([&token.text]);
        let cost = texts.map(|text| text.len() + size_of::<Token>()).sum();
        *self.fuel = self.fuel.checked_sub(cost)?;
        Some(())
    }
}

/// Takes a call's arguments from `input`, which is reversed, and pairs them with the parameters.
fn bind<'a>(parameters: &'a [u8], input: &mut Vec<Token>) -> Option<Vec<(&'a [u8], Vec<Token>)>> {
    let name =
        |it: &'a [u8]| if it.trim_ascii() == b"..." { b"__VA_ARGS__" } else { it.trim_ascii() };
    let names = parameters.split(|&byte| byte == b',').map(name);
    let mut bound = Vec::from_iter(names.map(|name| (name, Vec::new())));
    let (mut index, mut depth) = (0, 0_usize);
    input.pop();
    loop {
        let token = input.pop()?;
        match &token.text[..] {
            b")" if depth == 0 => return Some(bound),
            b"," if depth == 0 && index + 1 < bound.len() => {
                index += 1;
                continue;
            }
            b"(" => depth += 1,
            b")" => depth -= 1,
            _ => {}
        }
        bound[index].1.push(token);
    }
}
