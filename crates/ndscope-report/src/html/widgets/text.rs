//! Text of any length, made fit for a page.

use askama::Template;
use askama::filters::HtmlSafe;
use ndscope_model::text::{is_unsafe, printable};
use std::fmt;

const MAX_PROSE_CHARACTERS: usize = 3000;
const MAX_FACT_CHARACTERS: usize = 2000;

/// What a template has rendered.
#[derive(Clone)]
pub struct Html(String);

impl HtmlSafe for Html {}

impl Html {
    /// The template escapes markup, and this spells out what could hide or reorder text.
    pub fn of(template: &impl Template) -> Self {
        let mut html = String::new();
        for character in template.to_string().chars() {
            match is_unsafe(character) && !matches!(character, '\n' | '\t') {
                true => html.extend(character.escape_default()),
                false => html.push(character),
            }
        }
        Self(html)
    }

    /// For a view that does its own escaping.
    pub fn trusted(html: String) -> Self {
        Self(html)
    }

    pub fn bytes(&self) -> usize {
        self.0.len()
    }
}

impl fmt::Display for Html {
    fn fmt(&self, to: &mut fmt::Formatter<'_>) -> fmt::Result {
        to.write_str(&self.0)
    }
}

/// Renders `items` until they fill `budget` bytes.
pub fn within<T: Template>(budget: usize, items: impl IntoIterator<Item = T>) -> Vec<Html> {
    let mut used = 0;
    let has_room = |html: &Html| {
        let before = used;
        used += html.bytes();
        before < budget
    };
    items.into_iter().map(|item| Html::of(&item)).take_while(has_room).collect()
}

/// At most `limit` characters of `text`, on one line.
pub fn clip(text: &str, limit: usize) -> String {
    printable(&cut(text, limit))
}

fn cut(text: &str, limit: usize) -> String {
    text.char_indices().nth(limit).map_or(text.into(), |(at, _)| format!("{}…", &text[..at]))
}

/// Lines of a message, in which `backticks` mark code.
#[derive(Template)]
#[template(path = "widgets/prose.html")]
pub struct Prose(String);

impl HtmlSafe for Prose {}

impl Prose {
    pub fn new(text: &str) -> Self {
        Self(cut(text, MAX_PROSE_CHARACTERS))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each piece, and whether it is code. A backtick without a partner stays as it is.
    fn pieces(&self) -> Vec<(&str, bool)> {
        let (mut pieces, mut rest) = (Vec::new(), self.0.as_str());
        while let Some((plain, after)) = rest.split_once('`')
            && let Some((code, after)) = after.split_once('`')
        {
            pieces.extend([(plain, false), (code, true)]);
            rest = after;
        }
        pieces.push((rest, false));
        pieces
    }
}

pub struct Fact {
    label: &'static str,
    value: String,
    note: String,
}

impl Fact {
    pub fn new(label: &'static str, value: impl AsRef<str>) -> Self {
        Self { label, value: clip(value.as_ref(), MAX_FACT_CHARACTERS), note: String::new() }
    }

    /// `value`, or else a question mark and `why` it is unknown.
    pub fn or_unknown(label: &'static str, value: Option<String>, why: &str) -> Self {
        value.map_or_else(|| Self::new(label, "?").note(why), |value| Self::new(label, value))
    }

    pub fn note(self, note: impl AsRef<str>) -> Self {
        Self { note: clip(note.as_ref(), MAX_FACT_CHARACTERS), ..self }
    }
}

#[derive(Template)]
#[template(path = "widgets/facts.html")]
pub struct Facts {
    class: &'static str,
    facts: Vec<Fact>,
}

impl HtmlSafe for Facts {}

impl Facts {
    /// One below the other. Those without a value are left out.
    pub fn list(facts: impl IntoIterator<Item = Fact>) -> Self {
        let facts = facts.into_iter().filter(|fact| !fact.value.is_empty()).collect();
        Self { class: "facts", facts }
    }

    /// Large, and side by side.
    pub fn figures(facts: impl IntoIterator<Item = Fact>) -> Self {
        Self { class: "figures", ..Self::list(facts) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backticks_mark_code_in_pairs() {
        assert_eq!(
            Prose::new("use `<b>` or ` alone").to_string(),
            "<span class=\"prose\">use <code>&#60;b&#62;</code> or ` alone</span>"
        );
    }

    #[test]
    fn markup_and_controls_stay_text() {
        let html = Html::of(&Prose::new("</script>\"'&\x1b\u{202e}\0\n")).to_string();
        let text = "&#60;/script&#62;&#34;&#39;&#38;\\u{1b}\\u{202e}\\u{0}\n";
        assert_eq!(html, format!("<span class=\"prose\">{text}</span>"));
    }

    #[test]
    fn clipping_keeps_whole_characters() {
        assert_eq!([clip("µµµ", 2), clip("µ\n", 2)], ["µµ…", "µ\\n"]);
    }
}
