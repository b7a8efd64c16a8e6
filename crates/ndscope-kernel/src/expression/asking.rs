//! From the user's text to a tree over the program.

use super::{Form, Question, Refusal, Spot, effects, printing, screening, slices};
use crate::front::{Device, Front};
use crate::preprocess::{Kind as TokenKind, Token};
use crate::syntax::{self, Insertion, Kind, Node, Program, Shape, Ungrafted};
use crate::{Error, STACK_BYTES};
use ndscope_model::capsule::Recipe;

pub struct Asker<'a> {
    pub front: &'a mut Front,
    pub device: &'a mut dyn Device,
    pub recipe: &'a Recipe,
    pub program: &'a Program,
    pub spot: Spot,
}

impl Asker<'_> {
    pub fn ask(&mut self, text: &str) -> Result<Question, Refusal> {
        stacker::grow(STACK_BYTES, || {
            let mut tokens = self.tokens(text)?;
            if let Some((whole, first)) = slices::subscripted(&tokens) {
                let first = self.first_element(&tokens[first])?;
                tokens.splice(whole, [self.made("( & ("), first, self.made(") )")].concat());
            }
            let (program, nodes) = match slices::split(&tokens)? {
                (first, Some(count)) => {
                    let first = self.first_element(first)?;
                    self.parse(&[&first, count])?
                }
                (whole, None) => self.parse(&[whole])?,
            };
            nodes.iter().try_for_each(|it| effects::forbid(&program, it))?;
            let mut nodes = nodes.into_iter();
            let node = nodes.next().filter(|it| it.ty.shape != Shape::Void);
            let (node, count) = (node.ok_or(wrong("the expression has no value"))?, nodes.next());
            count.iter().try_for_each(|it| slices::check(&node, it))?;
            Ok(Question { program: program.into(), node, count })
        })
    }

    pub fn ask_to_print(&mut self, arguments: &str) -> Result<Question, Refusal> {
        stacker::grow(STACK_BYTES, || {
            let arguments = self.tokens(arguments)?;
            if arguments.first().is_none_or(|it| it.kind != TokenKind::Text) {
                return Err(wrong(printing::NO_FORMAT));
            }
            let call = [self.made("printf ("), arguments, self.made(")")].concat();
            let (program, nodes) = self.parse(&[&call])?;
            let node = nodes.into_iter().find_map(|mut it| it.children.pop());
            let node = node.ok_or(wrong(printing::NO_FORMAT))?;
            node.children.iter().try_for_each(|it| effects::forbid(&program, it))?;
            printing::check(&program, &node)?;
            Ok(Question { program: program.into(), node, count: None })
        })
    }

    /// Before `@`, a pointer or an array stands for its elements, unless it is an element itself.
    fn first_element(&mut self, first: &[Token]) -> Result<Vec<Token>, Refusal> {
        let is_element = self.parse(&[first])?.1.iter().all(|it| {
            it.ty.target().is_none()
                || matches!(it.bare().kind, Kind::Subscript | Kind::Dereference)
        });
        Ok(if is_element {
            first.into()
        } else {
            [&self.made("* ("), first, &self.made(")")].concat()
        })
    }

    /// With the user's macros expanded.
    fn tokens(&mut self, text: &str) -> Result<Vec<Token>, Refusal> {
        screening::check_text(text).map_err(Refusal::Wrong)?;
        let source = (self.recipe, self.program);
        let expanded = self.front.expand(self.device, source, self.spot.token, text);
        let mut tokens = expanded.map_err(Refusal::Failed)?.map_err(Refusal::Wrong)?;
        screening::check_expansion(&tokens).map_err(Refusal::Wrong)?;
        tokens.iter_mut().for_each(|it| it.origin = self.program.tokens[self.spot.token].origin);
        Ok(tokens)
    }

    /// `text` has a space between its tokens.
    fn made(&self, text: &str) -> Vec<Token> {
        let origin = self.program.tokens[self.spot.token].origin;
        Vec::from_iter(text.split_whitespace().map(|text| {
            let is_word = text.starts_with(char::is_alphabetic);
            let kind = if is_word { TokenKind::Word } else { TokenKind::Punctuation };
            Token { kind, text: text.into(), origin }
        }))
    }

    fn insertion(&self, expressions: &[&[Token]]) -> Insertion {
        let before = self.program.tokens[..self.spot.token].last().map_or("", |it| &it.text);
        let (open, close) = match self.spot.form {
            Form::Statement if !matches!(before, ";" | "{" | "}") => ("if (", "false ) { } else"),
            // The last statement of a statement expression must stay an expression.
            Form::Statement | Form::InBlock => ("", "false ;"),
            Form::Operand => ("", ""),
        };
        let (mut tokens, mut roots) = (self.made(open), Vec::new());
        for expression in expressions {
            tokens.extend(self.made("( void ) ("));
            roots.push(tokens.len() - 1);
            tokens.extend_from_slice(expression);
            tokens.extend(self.made(") ,"));
        }
        tokens.extend(self.made(close));
        Insertion { before: self.spot.token, tokens, roots, definitions: String::new() }
    }

    fn parse(&mut self, expressions: &[&[Token]]) -> Result<(Program, Vec<Node>), Refusal> {
        let (mut insertion, mut asked) = (self.insertion(expressions), Vec::new());
        let unit = self.program.unit_at(self.spot.token).map(|it| &self.program.units[it]);
        let options = unit.map_or("", |it| &it.options);
        loop {
            let (message, names) = match syntax::graft(self.program, &insertion) {
                Ok(grafted) => return Ok(grafted),
                Err(Ungrafted::Rejected(message, names)) => (message, names),
                Err(Ungrafted::Failed(Error::Unsupported(it))) => return Err(wrong(&it.reason)),
                Err(Ungrafted::Failed(error)) => return Err(Refusal::Failed(error)),
            };
            asked.extend(names.iter().filter(|it| may_be_macro(it)).cloned());
            asked.sort();
            asked.dedup();
            let definitions = self.front.definitions(self.device, options, &asked);
            let definitions = definitions.map_err(Refusal::Failed)?;
            if definitions == insertion.definitions {
                let name =
                    names.into_iter().next().filter(|it| message.contains(&format!("'{it}'")));
                return Err(name.map_or(Refusal::Wrong(message), Refusal::Undeclared));
            }
            insertion.definitions = definitions;
        }
    }
}

pub fn wrong(message: &str) -> Refusal {
    Refusal::Wrong(message.into())
}

/// Asking the device takes a build, which a mistyped variable should not cost.
fn may_be_macro(name: &str) -> bool {
    let is_capitals = name.len() > 2 && !name.contains(char::is_lowercase);
    is_capitals || ["_", "cl_", "cles_", "CL"].iter().any(|it| name.starts_with(it))
}
