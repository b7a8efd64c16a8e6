//! Keeps text from a trace text. `askama.toml` applies this to every value in a template.

use askama::filters::Escaper;
use ndscope_model::text::is_unsafe;
use std::fmt;

/// Escapes markup, and spells out the characters that would hide or reorder what follows them.
#[derive(Clone, Copy)]
pub struct Printable;

impl Escaper for Printable {
    fn write_escaped_str<W: fmt::Write>(&self, mut to: W, text: &str) -> fmt::Result {
        text.chars().try_for_each(|character| match character {
            '&' => to.write_str("&amp;"),
            '<' => to.write_str("&lt;"),
            '>' => to.write_str("&gt;"),
            '"' => to.write_str("&#34;"),
            '\'' => to.write_str("&#39;"),
            '\n' | '\t' => to.write_char(character),
            _ if is_unsafe(character) => write!(to, "{}", character.escape_default()),
            _ => to.write_char(character),
        })
    }
}

#[cfg(test)]
mod tests {
    use askama::Template;

    #[derive(Template)]
    #[template(source = "{{ self.0 }}", ext = "html")]
    struct Text(&'static str);

    #[test]
    fn templates_escape_markup_and_controls() {
        assert_eq!(
            Text("</script>\"'&\x1b\u{202e}\0\n").to_string(),
            "&lt;/script&gt;&#34;&#39;&amp;\\u{1b}\\u{202e}\\u{0}\n"
        );
    }
}
