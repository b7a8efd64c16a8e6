//! Contents that are computed: constants, ranges and seeded random values.
//!
//! Capsules rely on these values, so they may never change within a major version of the format.

use crate::Element;
use crate::flaw::{Flaw, require};
use crate::number::{Number, limits};
use ndscope_model::capsule::{Contents, Scalar};

/// Random integers run from 0 to this, unless the capsule says otherwise.
const USUAL_MAX: i128 = 255;

pub(crate) struct Sequence {
    pub element: Element,
    rule: Rule,
}

enum Rule {
    /// The values' bits.
    Repeated(Vec<u64>),
    Integers {
        start: i128,
        step: i128,
    },
    Floats {
        start: f64,
        step: f64,
    },
    RandomIntegers {
        seed: u64,
        min: i128,
        choices: u128,
    },
    RandomFloats {
        seed: u64,
        min: f64,
        max: f64,
    },
}

/// The output number `index`, from 0, of SplitMix64 with the state `seed`.
fn splitmix64(seed: u64, index: u64) -> u64 {
    let state = seed.wrapping_add(0x9e37_79b9_7f4a_7c15_u64.wrapping_mul(index + 1));
    let mixed = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ mixed >> 31
}

impl Sequence {
    /// Checks that every value for a memory of `bytes` fits the type.
    pub fn new(
        contents: &Contents,
        element: Option<Element>,
        bytes: u64,
        key: &str,
    ) -> Result<Self, Flaw> {
        let is_zero = matches!(contents, Contents::Constant(numbers)
            if numbers.0.iter().all(|it| it.as_f64().map(f64::to_bits) == Some(0)));
        let advice = "numbers need a built-in type: give the memory a `type`, such as float";
        let element = element.or(is_zero.then_some(Element::BYTE));
        let element = element.ok_or_else(|| Flaw::untyped(key, advice))?;
        let is_whole = bytes.is_multiple_of(element.bytes());
        require!(is_whole, key, "{bytes} bytes are not a whole number of {}", element.name());
        let values = bytes / element.bytes() * element.lanes as u64;
        let rule = Rule::new(contents, element.scalar, values);
        Ok(Self { element, rule: rule.map_err(|problem| Flaw::new(key, problem))? })
    }

    /// The bits of the value number `index`, which counts no padding.
    pub fn value(&self, index: u64) -> u64 {
        let float = match self.rule {
            Rule::Repeated(ref values) => return values[(index % values.len() as u64) as usize],
            Rule::Integers { start, step } => return (start + step * i128::from(index)) as u64,
            Rule::RandomIntegers { seed, min, choices } => {
                let choice = (u128::from(splitmix64(seed, index)) * choices) >> 64;
                return (min + choice as i128) as u64;
            }
            Rule::Floats { start, step } => start + step * index as f64,
            Rule::RandomFloats { seed, min, max } => {
                let share = (splitmix64(seed, index) >> 11) as f64 / (1_u64 << 53) as f64;
                (min + (max - min) * share).min(max)
            }
        };
        // Both ends were found to fit.
        Number::Float(float).to_bits(self.element.scalar).unwrap_or_default()
    }
}

impl Rule {
    fn new(contents: &Contents, scalar: Scalar, values: u64) -> Result<Self, String> {
        let or = |given: &Option<serde_json::Number>, usual| {
            given.as_ref().map_or(Number::Integer(usual), Number::from)
        };
        match contents {
            Contents::Constant(numbers) if !(1..=values).contains(&(numbers.0.len() as u64)) => {
                Err(format!("it has {} values, and the memory holds {values}", numbers.0.len()))
            }
            Contents::Constant(numbers) => {
                let bits = numbers.0.iter().map(|it| Number::from(it).to_bits(scalar));
                bits.collect::<Result<_, _>>().map(Self::Repeated)
            }
            Contents::Range { start, step } => {
                Self::range(or(start, 0), or(step, 1), scalar, values - 1)
            }
            Contents::Random { seed, min, max } => {
                let usual = if scalar.is_float() { 1 } else { USUAL_MAX.min(limits(scalar).1) };
                Self::random(*seed, or(min, 0), or(max, usual), scalar)
            }
            Contents::Raw { .. } | Contents::Npy(_) => unreachable!("files are not computed"),
        }
    }

    fn range(start: Number, step: Number, scalar: Scalar, steps: u64) -> Result<Self, String> {
        start.to_bits(scalar)?;
        let (last, rule) = if scalar.is_float() {
            let (start, step) = (start.as_float(), step.as_float());
            (Number::Float(start + step * steps as f64), Self::Floats { start, step })
        } else {
            let (start, step) = (start.as_integer()?, step.as_integer()?);
            let last = start.saturating_add(step.saturating_mul(steps.into()));
            (Number::Integer(last), Self::Integers { start, step })
        };
        if last.as_float().is_infinite() {
            return Err("the range overflows".into());
        }
        last.to_bits(scalar).map_err(|why| format!("the range does not fit: at its end, {why}"))?;
        Ok(rule)
    }

    fn random(seed: u64, min: Number, max: Number, scalar: Scalar) -> Result<Self, String> {
        min.to_bits(scalar).and(max.to_bits(scalar))?;
        let reversed = || Err(format!("`min` is {min}, which is more than `max`, {max}"));
        if scalar.is_float() {
            let (min, max) = (min.as_float(), max.as_float());
            return match max - min {
                ..0.0 => reversed(),
                f64::INFINITY => Err("`min` and `max` are too far apart for a double".into()),
                _ => Ok(Self::RandomFloats { seed, min, max }),
            };
        }
        let (min, max) = (min.as_integer()?, max.as_integer()?);
        if min > max {
            return reversed();
        }
        Ok(Self::RandomIntegers { seed, min, choices: (max - min) as u128 + 1 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_generator_is_splitmix64() {
        let outputs = [0xe220_a839_7b1d_cdaf, 0x6e78_9e6a_a1b9_65f4, 0x06c4_5d18_8009_454f];
        assert_eq!([0, 1, 2].map(|index| splitmix64(0, index)), outputs);
    }
}
