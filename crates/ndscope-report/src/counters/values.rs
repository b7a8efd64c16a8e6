//! A counter's value as text.

use crate::lines::figures::{prefixed, short, significant};
use ndscope_model::text::{bandwidth, bytes, count, duration};

/// Up to here, a float holds every integer.
const MOST_EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

pub fn whole(value: f64) -> Option<u64> {
    (value.fract() == 0.0 && (0.0..=MOST_EXACT).contains(&value)).then_some(value as u64)
}

/// With every digit of a count.
pub fn exact(value: f64) -> String {
    match (whole(value), value) {
        (Some(number), _) => count(number),
        (_, ..0.0) => format!("-{}", exact(-value)),
        (_, ..1.0) => significant(value),
        (_, ..1000.0) => format!("{value:.2}"),
        (_, ..MOST_EXACT) => count(value.round() as u64),
        _ => format!("{value:.3e}"),
    }
}

/// With three significant digits, and its unit.
pub fn rounded(value: f64, unit: &str) -> String {
    let text = match (unit, whole(value)) {
        _ if value < 0.0 => return format!("-{}", rounded(-value, unit)),
        _ if value > MOST_EXACT || value.is_nan() => format!("{} {unit}", exact(value)),
        ("%", _) if value > 0.0 && value < 0.05 => "<0.1%".into(),
        ("%", _) if value > 0.0 && value < 99.95 => format!("{value:.1}%"),
        ("%", _) => format!("{value:.0}%"),
        ("byte", _) if value >= 1000.0 => bytes(value as u64),
        ("byte/second", _) => bandwidth(value as u64),
        ("ns" | "nanosecond" | "nsecond", _) => duration(value as u64),
        ("second", _) => duration((value * 1e9) as u64),
        ("hertz" | "cycle/second", _) => {
            let (digits, prefix) = prefixed(value);
            format!("{digits} {prefix}Hz")
        }
        _ if value >= 1000.0 => format!("{} {unit}", short(value.round() as u64)),
        (_, Some(number)) => format!("{number} {unit}"),
        _ => format!("{} {unit}", significant(value)),
    };
    text.trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_keep_every_digit_and_figures_three() {
        let shown = [12_345_678_901.0, 0.0, 0.012345, 31.256, 1234.5, -2.0, 1e300].map(exact);
        assert_eq!(shown, ["12,345,678,901", "0", "0.0123", "31.26", "1,235", "-2", "1.000e300"]);
        let figures = [(91.24, "%"), (0.001, "%"), (2.9e12, "byte/second"), (1.98e9, "hertz")];
        let shown = figures.map(|(value, unit)| rounded(value, unit));
        assert_eq!(shown, ["91.2%", "<0.1%", "2.90 TB/s", "1.98 GHz"]);
        assert_eq!([rounded(4.0, ""), rounded(1_234_567.0, "sector")], ["4", "1.23 M sector"]);
    }
}
