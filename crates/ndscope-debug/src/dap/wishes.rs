//! The two small languages of an editor's breakpoints: hit counts and log messages.

/// Which hits count, from 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hits {
    Between(u64, u64),
    Every(u64),
}

impl Hits {
    pub const ALL: Self = Self::Every(1);

    pub fn parse(text: &str) -> Result<Self, String> {
        let (operator, number) = text.split_at(text.find(char::is_numeric).unwrap_or(0));
        Ok(match (operator.trim(), number.trim().parse::<u64>()) {
            ("" | "=" | "==", Ok(it @ 1..)) => Self::Between(it, it),
            (">=", Ok(it)) => Self::Between(it, u64::MAX),
            (">", Ok(it)) => Self::Between(it.saturating_add(1), u64::MAX),
            ("<=", Ok(it @ 1..)) => Self::Between(1, it),
            ("<", Ok(it @ 2..)) => Self::Between(1, it - 1),
            ("%", Ok(it @ 1..)) => Self::Every(it),
            _ => {
                let forms = "5, >5, >=5, <5, <=5 or %5, and hits count from 1";
                return Err(format!("`{text}` is no hit count: it is written as {forms}"));
            }
        })
    }

    pub fn has(self, hit: u64) -> bool {
        match self {
            Self::Between(first, last) => (first..=last).contains(&hit),
            Self::Every(period) => hit.is_multiple_of(period),
        }
    }

    pub fn first(self) -> u64 {
        let (Self::Between(first, _) | Self::Every(first)) = self;
        first
    }

    pub fn has_any_after(self, hit: u64) -> bool {
        !matches!(self, Self::Between(_, last) if last <= hit)
    }
}

/// `printf`'s arguments for a message with `{expressions}`, in which `{{` and `}}` are braces.
/// The engine does not say which breakpoint printed, so the text starts with its `id`.
pub fn printf_arguments(id: u64, message: &str) -> Result<String, String> {
    let (mut format, mut values) = (format!("{id}:"), String::new());
    let mut rest = message;
    while let Some(character) = rest.chars().next() {
        rest = &rest[character.len_utf8()..];
        match character {
            '{' | '}' if rest.starts_with(character) => {
                format.push(character);
                rest = &rest[1..];
            }
            '{' => {
                let end = closing_brace(rest).ok_or("a `{` in the message has no `}`")?;
                if rest[..end].trim().is_empty() {
                    return Err("a `{}` in the message has no expression".into());
                }
                format += "%?";
                values += &format!(", ({})", &rest[..end]);
                rest = &rest[end + 1..];
            }
            '%' => format += "%%",
            '"' | '\\' => format.extend(['\\', character]),
            _ if character.is_ascii_control() => format += &format!("\\{:03o}", character as u8),
            _ => format.push(character),
        }
    }
    Ok(format!("\"{format}\"{values}"))
}

/// The breakpoint's id and its message, from what [`printf_arguments`] printed.
pub fn printed_message(text: &str) -> Option<(u64, &str)> {
    let (id, message) = text.split_once(':')?;
    Some((id.parse().ok()?, message))
}

fn closing_brace(text: &str) -> Option<usize> {
    let mut depth = 1;
    text.bytes().position(|it| {
        depth += i32::from(it == b'{') - i32::from(it == b'}');
        depth == 0
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hit_counts_choose_their_hits() {
        let chosen = |text| Vec::from_iter((1..7).filter(|&it| Hits::parse(text).unwrap().has(it)));
        assert_eq!(["3", "==3", " = 3 "].map(chosen), [[3], [3], [3]]);
        assert_eq!([">4", ">= 5"].map(chosen), [[5, 6], [5, 6]]);
        assert_eq!(["<3", "<=2"].map(chosen), [[1, 2], [1, 2]]);
        assert_eq!(chosen("%3"), [3, 6]);
        for text in ["0", "%0", "<1", "-1", "i > 2", "3 4", "three", "٣"] {
            assert!(Hits::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_message_stays_text_around_its_expressions() {
        let arguments = printf_arguments(4, "é {a[i], b} is 5% \"{{x}}\"\\\t{(S){1}.x}").unwrap();
        assert_eq!(arguments, r#""4:é %? is 5%% \"{x}\"\\\011%?", (a[i], b), ((S){1}.x)"#);
        assert_eq!(printed_message("4:a: 1"), Some((4, "a: 1")));
        assert!(printf_arguments(1, "{a").is_err() && printf_arguments(1, "{ }").is_err());
    }
}
