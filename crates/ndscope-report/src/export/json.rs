//! JSON's values, for output that is too long to be held whole.

use ndscope_model::text::is_unsafe;
use std::io::{self, Write};

/// As [`crate::json`], it also escapes all that could steer a terminal.
pub fn string(to: &mut impl Write, text: &str) -> io::Result<()> {
    to.write_all(b"\"")?;
    let is_plain = |byte: u8| matches!(byte, b' '..=b'~') & (byte != b'"') & (byte != b'\\');
    let mut written = 0;
    // Without an early exit, this test takes many bytes at a time.
    if !text.bytes().fold(true, |all, byte| all & is_plain(byte)) {
        for (at, found) in text.match_indices(|it| it == '"' || it == '\\' || is_unsafe(it)) {
            to.write_all(&text.as_bytes()[written..at])?;
            match found {
                "\"" | "\\" => write!(to, "\\{found}")?,
                "\n" => to.write_all(b"\\n")?,
                _ => found.encode_utf16().try_for_each(|unit| write!(to, "\\u{unit:04x}"))?,
            }
            written = at + found.len();
        }
    }
    to.write_all(&text.as_bytes()[written..])?;
    to.write_all(b"\"")
}

pub fn integer(to: &mut impl Write, number: impl itoa::Integer) -> io::Result<()> {
    to.write_all(itoa::Buffer::new().format(number).as_bytes())
}

/// JSON has no infinity.
pub fn real(to: &mut impl Write, number: f64) -> io::Result<()> {
    if number.is_finite() { write!(to, "{number:?}") } else { to.write_all(b"null") }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn text_reads_back_and_shows_no_control(text in "[a\"\\\\\n\x1b\x7f\u{9b}\u{202e}é😀]*") {
            let mut json = Vec::new();
            string(&mut json, &text).unwrap();
            assert_eq!(serde_json::from_slice::<String>(&json).unwrap(), text);
            assert!(!String::from_utf8(json).unwrap().contains(is_unsafe));
        }
    }
}
