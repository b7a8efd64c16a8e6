//! One value of any scalar type, to and from its bytes.

use half::f16;
use ndscope_model::capsule::Scalar;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Number {
    Integer(i128),
    Float(f64),
}

impl From<&serde_json::Number> for Number {
    fn from(number: &serde_json::Number) -> Self {
        number.as_i128().map_or(Self::Float(number.as_f64().unwrap_or(f64::NAN)), Self::Integer)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, to: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(integer) => write!(to, "{integer}"),
            Self::Float(float) => write!(to, "{float:?}"),
        }
    }
}

/// The least and the greatest value of an integer type.
pub(crate) fn limits(scalar: Scalar) -> (i128, i128) {
    let values = 1_i128 << (8 * scalar.bytes());
    if scalar.is_unsigned() { (0, values - 1) } else { (-values / 2, values / 2 - 1) }
}

/// A scalar's bytes as an unsigned number.
pub(crate) fn bits(bytes: &[u8]) -> u64 {
    let mut word = [0; 8];
    word[..bytes.len()].copy_from_slice(bytes);
    u64::from_le_bytes(word)
}

impl Number {
    pub fn from_bits(scalar: Scalar, bits: u64) -> Self {
        let unused = 64 - 8 * scalar.bytes();
        match scalar {
            Scalar::Half => Self::Float(f16::from_bits(bits as u16).to_f64_const()),
            Scalar::Float => Self::Float(f32::from_bits(bits as u32).into()),
            Scalar::Double => Self::Float(f64::from_bits(bits)),
            _ if scalar.is_unsigned() => Self::Integer(bits.into()),
            _ => Self::Integer(((bits << unused) as i64 >> unused).into()),
        }
    }

    pub fn as_float(self) -> f64 {
        match self {
            Self::Integer(integer) => integer as f64,
            Self::Float(float) => float,
        }
    }

    pub fn as_integer(self) -> Result<i128, String> {
        match self {
            Self::Integer(integer) => Ok(integer),
            Self::Float(float) if float.fract() == 0.0 => Ok(float as i128),
            Self::Float(_) => Err(format!("{self} is not a whole number")),
        }
    }

    /// Floating-point types round; nothing else may be lost. The value is in the low bytes.
    pub fn to_bits(self, scalar: Scalar) -> Result<u64, String> {
        let float = self.as_float();
        let bits = match scalar {
            // The other conversion differs between processors. This one ignores a double's last
            // 32 bits, and capsules' computed values rely on that.
            Scalar::Half => f16::from_f64_const(float).to_bits().into(),
            Scalar::Float => (float as f32).to_bits().into(),
            Scalar::Double => float.to_bits(),
            _ => {
                let (name, (least, most)) = (scalar.name(), limits(scalar));
                let integer = self.as_integer().map_err(|why| format!("{why}, as {name} needs"))?;
                if !(least..=most).contains(&integer) {
                    return Err(format!("{self} is outside {name}'s range, {least} to {most}"));
                }
                return Ok(integer as u64);
            }
        };
        if float.is_finite() && Self::from_bits(scalar, bits).as_float().is_infinite() {
            return Err(format!("{self} is too large for {}", scalar.name()));
        }
        Ok(bits)
    }

    /// With as few digits as tell it from its neighbours in `scalar`.
    pub fn show(self, scalar: Scalar) -> String {
        match (self, scalar) {
            (Self::Float(float), Scalar::Half | Scalar::Float) => format!("{:?}", float as f32),
            _ => self.to_string(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Number::{Float, Integer};
    use super::*;

    #[test]
    fn each_integer_type_takes_its_range_and_no_more() {
        for scalar in Scalar::ALL.into_iter().filter(|it| !it.is_float()) {
            let (least, most) = limits(scalar);
            for end in [least, most].map(Integer) {
                let stored = end.to_bits(scalar).unwrap().to_le_bytes();
                assert_eq!(Number::from_bits(scalar, bits(&stored[..scalar.bytes()])), end);
            }
            for wrong in [Integer(least - 1), Integer(most + 1), Float(0.5), Float(f64::NAN)] {
                assert!(wrong.to_bits(scalar).is_err(), "{wrong} as {scalar:?}");
            }
        }
    }

    #[test]
    fn halves_round_as_in_the_first_format() {
        for bits in 0..0x7bff {
            let [below, above] =
                [bits, bits + 1].map(|it| Number::from_bits(Scalar::Half, it).as_float());
            let tie = ((below + above) / 2.0).to_bits();
            let rounded = [tie - 1, tie, tie + (1 << 32) - 1, tie + (1 << 32)]
                .map(|it| Float(f64::from_bits(it)).to_bits(Scalar::Half).unwrap());
            let even = bits + bits % 2;
            assert_eq!(rounded, [bits, even, even, bits + 1]);
        }
    }

    #[test]
    fn floats_round_but_do_not_overflow() {
        assert_eq!(Float(1.0001).to_bits(Scalar::Half), Ok(0x3c00));
        assert_eq!(Integer(65504).to_bits(Scalar::Half), Ok(0x7bff));
        assert!(Integer(70_000).to_bits(Scalar::Half).is_err());
        assert!(Float(1e39).to_bits(Scalar::Float).is_err());
        assert_eq!(Float(f64::INFINITY).to_bits(Scalar::Float), Ok(0x7f80_0000));
    }
}
