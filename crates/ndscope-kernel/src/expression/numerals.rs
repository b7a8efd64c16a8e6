//! Spells one number.

use super::Format;
use super::numbers::Lane;
use ndscope_model::capsule::Scalar;

pub fn numeral(lane: Lane, format: Format) -> String {
    let bits = lane.bits;
    match format {
        Format::Hexadecimal => format!("{bits:#x}"),
        Format::Binary => format!("{bits:b}"),
        Format::Octal if bits == 0 => "0".into(),
        Format::Octal => format!("0{bits:o}"),
        _ if lane.scalar.is_float() => match lane.converted(Scalar::Long) {
            Some(whole) if format != Format::Natural => numeral(whole, format),
            _ => float(lane),
        },
        Format::Natural => lane.integer().to_string(),
        Format::Signed => lane.signed().to_string(),
        Format::Unsigned => bits.to_string(),
        Format::Character => {
            let byte = if lane.scalar.is_unsigned() { Scalar::Uchar } else { Scalar::Char };
            let value = Lane::of_integer(byte, lane.integer()).integer();
            format!("{value} '{}'", character(bits as u8))
        }
    }
}

fn character(byte: u8) -> String {
    match b"\x07\x08\t\n\x0b\x0c\r'\\".iter().position(|&it| it == byte) {
        Some(at) => format!("\\{}", char::from(b"abtnvfr'\\"[at])),
        None if (b' '..=b'~').contains(&byte) => char::from(byte).into(),
        None => format!("\\{byte:03o}"),
    }
}

/// With the fewest digits that lead back to it, laid out as by `%g`.
fn float(lane: Lane) -> String {
    let value = lane.float();
    if !value.is_finite() {
        return value.to_string().to_lowercase();
    }
    let leads_back =
        |text: &String| text.parse().is_ok_and(|it| Lane::of_float(lane.scalar, it) == lane);
    let (shortest, most_digits) = match lane.scalar {
        Scalar::Half => {
            let found = (0..4).map(|places| format!("{value:.places$e}")).find(leads_back);
            (found.unwrap_or_else(|| format!("{value:.4e}")), 5)
        }
        Scalar::Float => (format!("{:e}", value as f32), 9),
        _ => (format!("{value:e}"), 17),
    };
    let (digits, exponent) = shortest.split_once('e').unwrap_or((&shortest, "0"));
    match exponent.parse().unwrap_or(0) {
        exponent if !(-4..most_digits).contains(&exponent) => format!("{digits}e{exponent:+03}"),
        // Zeros in place of its last digits would be no shorter.
        _ if value.fract() == 0.0 => format!("{value:.0}"),
        _ => shortest.parse().unwrap_or(value).to_string(),
    }
}
