//! Puts a macro's arguments into its body, with `#` and `##`.

use super::lexer::Lexer;
use super::macros::{Content, Macro, Meaning, Part};
use super::symbols::Symbol;
use super::{Halt, Item, Kind, MOST_TOKENS, Preprocessor, fault, too_many};

/// How the names of the constants begin that OpenCL C defines as macros.
const CONSTANTS: [&str; 17] = [
    "__OPENCL_",
    "__ENDIAN_",
    "__IMAGE_",
    "__FAST_",
    "__clang_",
    "CL_VERSION_",
    "FLT_",
    "DBL_",
    "HALF_",
    "CHAR_",
    "SCHAR_M",
    "UCHAR_M",
    "SHRT_M",
    "USHRT_M",
    "INT_M",
    "UINT_M",
    "LONG_M",
];

struct Call<'a> {
    site: &'a Item,
    definition: &'a Macro,
    written: Vec<Vec<Item>>,
    /// Each once it is needed.
    expanded: Vec<Option<Vec<Item>>>,
}

impl Call<'_> {
    fn variable(&self) -> Option<usize> {
        self.definition.is_variadic.then(|| self.expanded.len() - 1)
    }
}

impl Preprocessor<'_> {
    pub(super) fn substitute(
        &mut self,
        site: &Item,
        definition: &Macro,
        written: Vec<Vec<Item>>,
    ) -> Result<Vec<Item>, Halt> {
        let expanded = vec![None; definition.parameters.as_ref().map_or(0, Vec::len)];
        let mut items = Vec::with_capacity(definition.body.len());
        self.fill(&mut Call { site, definition, written, expanded }, &definition.body, &mut items)?;
        Ok(items)
    }

    fn fill(&mut self, call: &mut Call, parts: &[Part], out: &mut Vec<Item>) -> Result<(), Halt> {
        let site = call.site;
        // Where the chain of pasted parts begins.
        let (mut chain, mut owes_space) = (out.len(), false);
        for (index, part) in parts.iter().enumerate() {
            let start = out.len();
            let mut is_pasted = part.is_pasted;
            match &part.content {
                Content::Itself => {
                    out.push(Item { origin: site.origin, line: site.line, ..part.first });
                }
                &Content::Parameter(number) => {
                    let is_raw = part.is_quoted
                        || is_pasted
                        || parts.get(index + 1).is_some_and(|next| next.is_pasted);
                    match call.written.get(number) {
                        Some(written) if is_raw => out.extend_from_slice(written),
                        _ => out.extend_from_slice(self.argument(call, number)?),
                    }
                    // GNU's `, ## __VA_ARGS__`.
                    if is_pasted
                        && !part.is_quoted
                        && call.variable() == Some(number)
                        && start > chain
                        && out[start - 1].symbol == Symbol::COMMA
                    {
                        is_pasted = false;
                        if number == call.written.len() {
                            out.pop();
                        }
                    }
                }
                Content::Optional(inner) => {
                    if let Some(number) = call.variable()
                        && !self.argument(call, number)?.is_empty()
                    {
                        self.fill(call, inner, out)?;
                    }
                }
            }
            if part.is_quoted {
                let quoted = self.quote(site, &out.split_off(start))?;
                out.push(quoted);
            }
            if !part.is_pasted {
                chain = start;
                owes_space |= part.first.follows_space;
            }
            self.expansions.spend(site, out.len().saturating_sub(start) + 1)?;
            if out.len() > MOST_TOKENS {
                return fault(site, too_many(MOST_TOKENS));
            }
            if out.len() <= start {
                continue;
            }
            if is_pasted && start > chain {
                let right = out.remove(start);
                out[start - 1] = self.paste(site, &out[start - 1], &right)?;
            } else if start == chain {
                out[start].follows_space = std::mem::take(&mut owes_space);
            }
        }
        Ok(())
    }

    fn argument<'c>(&mut self, call: &'c mut Call, number: usize) -> Result<&'c [Item], Halt> {
        if call.expanded[number].is_none() {
            let written = call.written.get(number).map_or(&[][..], |it| it);
            call.expanded[number] = Some(self.expanded(call.site, written)?);
        }
        Ok(call.expanded[number].as_deref().unwrap_or_default())
    }

    /// The text that `#` and `##` get. A constant of the device has by then become its value if it
    /// went through another macro's argument, and the compiler could no longer expand it.
    fn operand(&self, item: &Item) -> Result<&str, Halt> {
        let name = &self.symbols[item.symbol];
        if item.is_scanned
            && matches!(self.macros.get(item.symbol), Meaning::Device)
            && CONSTANTS.iter().any(|start| name.starts_with(start))
        {
            return Ok(self.on_device(name)?.unwrap_or(name));
        }
        Ok(name)
    }

    fn quote(&mut self, site: &Item, items: &[Item]) -> Result<Item, Halt> {
        let mut text = String::from('"');
        for (index, item) in items.iter().enumerate() {
            if item.follows_space && index != 0 {
                text.push(' ');
            }
            let before = text.len();
            match (item.kind, self.operand(item)?) {
                (Kind::Text | Kind::Character, literal) => {
                    text += &literal.replace('\\', "\\\\").replace('"', "\\\"");
                }
                (_, other) => text += other,
            }
            self.expansions.spend(site, text.len() - before)?;
        }
        // As in clang, a stray backslash at the end is dropped.
        if (text.len() - text.trim_end_matches('\\').len()) % 2 == 1 {
            text.pop();
        }
        text.push('"');
        Ok(Item { line: site.line, ..self.made(Kind::Text, &text, site.origin) })
    }

    fn paste(&mut self, site: &Item, left: &Item, right: &Item) -> Result<Item, Halt> {
        let text = [self.operand(left)?, self.operand(right)?].concat();
        self.expansions.spend(site, text.len())?;
        let whole = Lexer::new(&text).next().filter(|it| it.end - it.start == text.len());
        let Some(lexeme) = whole else {
            return fault(site, format!("`##` gives `{text}`, which is not one token"));
        };
        let made = self.made(lexeme.kind, &text, site.origin);
        Ok(Item { line: site.line, follows_space: left.follows_space, ..made })
    }
}
