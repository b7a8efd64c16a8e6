//! The bytes that string literals stand for.

/// Of adjacent literals with their quotes and escapes, without the zero that ends them.
pub fn unquote<'a>(literals: impl IntoIterator<Item = &'a str>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for literal in literals {
        let inside = literal.split_once(['"', '\'']).map_or(literal, |it| it.1);
        let mut rest = inside.strip_suffix(['"', '\'']).unwrap_or(inside).as_bytes();
        while let Some((&byte, after)) = rest.split_first() {
            rest = after;
            match byte {
                b'\\' if !rest.is_empty() => rest = unescape(rest, &mut bytes),
                _ => bytes.push(byte),
            }
        }
    }
    bytes
}

/// `text` follows a backslash. Gives what follows the escape.
fn unescape<'a>(text: &'a [u8], bytes: &mut Vec<u8>) -> &'a [u8] {
    let (value, rest) = match text[0] {
        b'0'..=b'7' => digits(text, 8, 3),
        b'x' => digits(&text[1..], 16, usize::MAX),
        letter @ (b'u' | b'U') => {
            let (value, rest) = digits(&text[1..], 16, if letter == b'u' { 4 } else { 8 });
            let character = char::from_u32(value).unwrap_or(char::REPLACEMENT_CHARACTER);
            bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes());
            return rest;
        }
        letter => {
            let index = b"abeEfnrtv".iter().position(|&it| it == letter);
            (index.map_or(letter, |it| b"\x07\x08\x1b\x1b\x0c\n\r\t\x0b"[it]).into(), &text[1..])
        }
    };
    bytes.push(value as u8);
    rest
}

fn digits(text: &[u8], radix: u32, most: usize) -> (u32, &[u8]) {
    let digits = text.iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
    let (value, count) =
        digits.fold((0_u32, 0), |(value, count), it| (value.wrapping_mul(radix) | it, count + 1));
    (value, &text[count..])
}
