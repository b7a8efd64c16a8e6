use ndscope_model::text::is_unsafe;
use serde::Serialize;
use std::fmt::Write;

/// Indented JSON and a newline. Unlike plain JSON, it also escapes DEL and the C1 controls.
pub fn json(value: &impl Serialize) -> serde_json::Result<String> {
    let mut escaped = String::new();
    for character in serde_json::to_string_pretty(value)?.chars().chain(['\n']) {
        if character != '\n' && is_unsafe(character) {
            _ = write!(escaped, "\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    Ok(escaped)
}

#[cfg(test)]
mod tests {
    #[test]
    fn controls_are_escaped_and_read_back_unchanged() {
        let text = "a\x1b\x7f\u{9b}\u{202e}\né";
        let json = super::json(&text).unwrap();
        assert_eq!(json, "\"a\\u001b\\u007f\\u009b\\u202e\\né\"\n");
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
    }
}
