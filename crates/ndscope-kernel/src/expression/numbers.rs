//! Scalars and vectors as bits, and the conversions between their types.

use super::Bytes;
use crate::syntax::{Shape, Type};
use half::f16;
use ndscope_model::capsule::{Scalar, Type as Number};

/// clang has longer vectors than OpenCL C.
const MOST_LANES: usize = 16;

pub fn scalar(scalar: Scalar) -> Number {
    Number { scalar, lanes: 1 }
}

/// The type as which it is stored and takes part in arithmetic.
pub fn number_of(ty: &Type) -> Option<Number> {
    match ty.shape {
        Shape::Bool => Some(scalar(Scalar::Uchar)),
        Shape::Number(_) if ty.is_enum && ty.enumerators().iter().all(|it| it.1 >= 0) => {
            Some(scalar(Scalar::Uint))
        }
        Shape::Number(number) if number.lanes <= MOST_LANES => Some(number),
        _ => None,
    }
}

pub fn width(scalar: Scalar) -> u32 {
    8 * scalar.bytes() as u32
}

/// One number. The bits above its width are zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lane {
    pub scalar: Scalar,
    pub bits: u64,
}

impl Lane {
    /// It wraps.
    pub fn of_integer(scalar: Scalar, value: i128) -> Self {
        match scalar {
            // Straight to its type, so that it is rounded once.
            Scalar::Float => Self { scalar, bits: (value as f32).to_bits().into() },
            Scalar::Half | Scalar::Double => Self::of_float(scalar, value as f64),
            _ => Self { scalar, bits: value as u64 & u64::MAX >> (64 - width(scalar)) },
        }
    }

    /// Rounded to the nearest. `scalar` is a floating-point type.
    pub fn of_float(scalar: Scalar, value: f64) -> Self {
        let bits = match scalar {
            Scalar::Half => nearest_half(value).to_bits().into(),
            Scalar::Float => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        };
        Self { scalar, bits }
    }

    pub fn signed(self) -> i64 {
        let spare = 64 - width(self.scalar);
        ((self.bits << spare) as i64) >> spare
    }

    pub fn integer(self) -> i128 {
        if self.scalar.is_unsigned() { self.bits.into() } else { self.signed().into() }
    }

    pub fn float(self) -> f64 {
        match self.scalar {
            Scalar::Half => f16::from_bits(self.bits as u16).to_f64(),
            Scalar::Float => f32::from_bits(self.bits as u32).into(),
            Scalar::Double => f64::from_bits(self.bits),
            _ => self.integer() as f64,
        }
    }

    pub fn is_set(self) -> bool {
        if self.scalar.is_float() { self.float() != 0.0 } else { self.bits != 0 }
    }

    /// `None` if it is out of an integer's range, where each device has its own result.
    pub fn converted(self, to: Scalar) -> Option<Self> {
        match (self.scalar.is_float(), to.is_float()) {
            _ if self.scalar == to => Some(self),
            (false, _) => Some(Self::of_integer(to, self.integer())),
            (true, true) => Some(Self::of_float(to, self.float())),
            (true, false) => {
                let whole = Some(self.float()).filter(|it| !it.is_nan())? as i128;
                Some(Self::of_integer(to, whole)).filter(|it| it.integer() == whole)
            }
        }
    }
}

/// The way leads through `f32`. An odd last bit there keeps the second rounding right.
fn nearest_half(value: f64) -> f16 {
    let single = value as f32;
    if !single.is_finite() || f64::from(single) == value {
        return f16::from_f32(single);
    }
    let truncated = single.to_bits() - u32::from(f64::from(single).abs() > value.abs());
    f16::from_f32(f32::from_bits(truncated | 1))
}

#[derive(Clone, Copy, Debug)]
pub struct Lanes {
    pub number: Number,
    bits: [u64; MOST_LANES],
}

impl Lanes {
    /// `lane` gives the bits of each.
    pub fn try_new<E>(
        number: Number,
        mut lane: impl FnMut(usize) -> Result<u64, E>,
    ) -> Result<Self, E> {
        let mut bits = [0; MOST_LANES];
        for (at, bits) in bits.iter_mut().enumerate().take(number.lanes) {
            *bits = lane(at)?;
        }
        Ok(Self { number, bits })
    }

    pub fn new(number: Number, mut lane: impl FnMut(usize) -> u64) -> Self {
        let Ok(lanes) = Self::try_new::<std::convert::Infallible>(number, |at| Ok(lane(at)));
        lanes
    }

    /// `None` if a byte is missing or has not been assigned.
    pub fn read(number: Number, bytes: &[Option<u8>]) -> Option<Self> {
        let size = number.scalar.bytes();
        let lane = |at| {
            let mut own = bytes.get(at * size..(at + 1) * size)?.iter().rev();
            own.try_fold(0, |all, it| Some(all << 8 | u64::from((*it)?)))
        };
        Self::try_new(number, |at| lane(at).ok_or(())).ok()
    }

    /// A scalar stands for each lane.
    pub fn lane(&self, at: usize) -> Lane {
        let at = if self.number.lanes == 1 { 0 } else { at % MOST_LANES };
        Lane { scalar: self.number.scalar, bits: self.bits[at] }
    }

    pub fn each(&self) -> impl Iterator<Item = Lane> {
        (0..self.number.lanes).map(|at| self.lane(at))
    }

    pub fn is_set(&self, at: usize) -> bool {
        self.lane(at).is_set()
    }

    pub fn bytes(&self) -> Bytes {
        let size = self.number.scalar.bytes();
        let mut bytes = Vec::with_capacity(size * self.number.lanes);
        self.each().for_each(|it| bytes.extend(&it.bits.to_le_bytes().map(Some)[..size]));
        bytes
    }
}
