//! The digits of a finite number that is not negative, in lower case.

const FRACTION_DIGITS: usize = 13;

pub fn digits(value: f64, conversion: u8, precision: Option<usize>, alternate: bool) -> String {
    let places = precision.unwrap_or(6);
    let (mut number, exponent) = match conversion {
        b'f' => (format!("{value:.places$}"), String::new()),
        b'e' => {
            let (number, exponent) = scientific(value, places);
            (number, format!("e{exponent:+03}"))
        }
        b'g' => general(value, places.max(1), alternate),
        _ => hexadecimal(value, precision),
    };
    if alternate && !number.contains('.') {
        number.push('.');
    }
    number + &exponent
}

fn scientific(value: f64, places: usize) -> (String, i32) {
    let text = format!("{value:.places$e}");
    let (number, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (number.into(), exponent.parse().unwrap_or(0))
}

fn general(value: f64, significant: usize, keeps_zeros: bool) -> (String, String) {
    let (number, exponent) = scientific(value, significant - 1);
    let (number, exponent) = match (significant - 1).checked_add_signed(-exponent as isize) {
        Some(places) if exponent >= -4 => (format!("{value:.places$}"), String::new()),
        _ => (number, format!("e{exponent:+03}")),
    };
    (if keeps_zeros { number } else { without_trailing_zeros(&number) }, exponent)
}

fn without_trailing_zeros(number: &str) -> String {
    match number.contains('.') {
        true => number.trim_end_matches('0').trim_end_matches('.').into(),
        false => number.into(),
    }
}

/// Without its `0x`. As in glibc, a subnormal number starts with 0, and rounding may give a 2.
fn hexadecimal(value: f64, precision: Option<usize>) -> (String, String) {
    let (biased, fraction) = (value.to_bits() >> 52, value.to_bits() & ((1 << 52) - 1));
    let exponent = if value == 0.0 { 0 } else { biased.max(1) as i32 - 1023 };
    let mut mantissa = u64::from(biased != 0) << 52 | fraction;
    let places = precision.unwrap_or(FRACTION_DIGITS);
    let kept = places.min(FRACTION_DIGITS);
    let dropped = 4 * (FRACTION_DIGITS - kept);
    if dropped != 0 {
        // To nearest, and ties to even.
        mantissa = (mantissa + (1 << (dropped - 1)) - 1 + (mantissa >> dropped & 1)) >> dropped;
    }
    let mut number = format!("{mantissa:00$x}", kept + 1) + &"0".repeat(places - kept);
    if places != 0 {
        number.insert(1, '.');
    }
    let number = if precision.is_some() { number } else { without_trailing_zeros(&number) };
    (number, format!("p{exponent:+}"))
}
