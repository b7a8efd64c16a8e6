//! OpenCL C's built-in types, and a kernel's parameters.

use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scalar {
    Char,
    Uchar,
    Short,
    Ushort,
    Int,
    Uint,
    Long,
    Ulong,
    Half,
    Float,
    Double,
}

impl Scalar {
    pub const ALL: [Self; 11] = {
        use Scalar::*;
        [Char, Uchar, Short, Ushort, Int, Uint, Long, Ulong, Half, Float, Double]
    };

    pub fn name(self) -> &'static str {
        const NAMES: [&str; 11] = [
            "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float",
            "double",
        ];
        NAMES[self as usize]
    }

    pub fn bytes(self) -> usize {
        match self {
            Self::Char | Self::Uchar => 1,
            Self::Short | Self::Ushort | Self::Half => 2,
            Self::Int | Self::Uint | Self::Float => 4,
            Self::Long | Self::Ulong | Self::Double => 8,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Half | Self::Float | Self::Double)
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Self::Uchar | Self::Ushort | Self::Uint | Self::Ulong)
    }
}

/// A scalar or a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Type {
    pub scalar: Scalar,
    pub lanes: usize,
}

impl Type {
    pub const LANES: [usize; 6] = [1, 2, 3, 4, 8, 16];

    /// `None` for any other type, such as a struct or a pointer.
    pub fn parse(name: &str) -> Option<Self> {
        let name = match Vec::from_iter(name.split_whitespace())[..] {
            ["unsigned"] => "uint".to_owned(),
            ["unsigned", rest] => format!("u{rest}"),
            ["signed", rest] | [rest] => rest.to_owned(),
            _ => return None,
        };
        let every = |scalar| Self::LANES.map(|lanes| Self { scalar, lanes });
        Scalar::ALL.into_iter().flat_map(every).find(|it| it.to_string() == name)
    }

    /// A vector of three takes the room of four.
    pub fn stored_lanes(self) -> usize {
        self.lanes.next_power_of_two()
    }

    pub fn bytes(self) -> usize {
        self.scalar.bytes() * self.stored_lanes()
    }
}

impl fmt::Display for Type {
    fn fmt(&self, to: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.lanes {
            1 => to.write_str(self.scalar.name()),
            lanes => write!(to, "{}{lanes}", self.scalar.name()),
        }
    }
}

/// As the driver's compiler describes it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    /// Such as `float4*`, `Particle` or `image2d_t`, with typedefs of built-in types resolved.
    pub type_name: String,
    /// Of the value, or of what a pointer points to.
    pub element_bytes: Option<u64>,
    pub space: Space,
    /// The kernel only reads the memory or the image.
    pub is_const: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Space {
    Global,
    Constant,
    Local,
    Private,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn built_in_types_are_parsed_and_others_are_not() {
        let sizes = ["float", "unsigned int", "uchar16", "double3", "unsigned"]
            .map(|name| Type::parse(name).map(Type::bytes));
        assert_eq!(sizes, [4, 4, 16, 32, 4].map(Some));
        for other in ["", "float5", "float1", "float*", "struct point", "unsigned float"] {
            assert_eq!(Type::parse(other), None, "{other}");
        }
    }
}
