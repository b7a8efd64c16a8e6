//! A capsule's manifest: one OpenCL launch, as JSON that a person can read and write.
//! `docs/capsule.md` is the reference. Every path is relative to the capsule's folder.

mod argument;
mod build;
mod comparison;
mod memory;
mod program;
mod types;

pub use argument::{Addressing, Argument, Filter, Given, Numbers, Sampler};
pub use build::{BuiltKernel, Diagnostic, Severity};
pub use comparison::{Compared, Comparison, Mismatch, Tolerance};
pub use memory::{Access, Contents, Image, ImageKind, Memory, Storage};
pub use program::{Bytes, Code, Program, Recipe};
pub use types::{Parameter, Scalar, Space, Type};

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

pub const MANIFEST: &str = "capsule.json";
pub const FORMAT: &str = "1.0";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub format: String,
    pub kernel: String,
    pub program: Program,
    pub global: Vec<u64>,
    /// `None` lets the driver choose.
    #[serde(default, skip_serializing_if = "is_default")]
    pub local: Option<Vec<u64>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub offset: Option<Vec<u64>>,
    #[serde(default)]
    pub arguments: Vec<Argument>,
    /// By the names that the arguments use.
    #[serde(default, skip_serializing_if = "is_default")]
    pub memory: BTreeMap<String, Memory>,
    /// For source files: where each came from. These paths are shown and compared, never opened.
    #[serde(default, skip_serializing_if = "is_default")]
    pub origins: BTreeMap<String, String>,
    /// `None` in a capsule that was written by hand.
    #[serde(default, skip_serializing_if = "is_default")]
    pub captured: Option<Captured>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Captured {
    pub command: Vec<String>,
    /// Among the launches of this kernel, from 1.
    pub launch: u64,
    pub device: String,
    pub platform: String,
    pub driver_version: String,
    /// Of this launch, on the device.
    #[serde(skip_serializing_if = "is_default")]
    pub duration_ns: Option<u64>,
    /// The median of the kernel's other launches with the same sizes, which capturing left alone.
    #[serde(skip_serializing_if = "is_default")]
    pub others_ns: Option<u64>,
    /// Why no memory has an `after`.
    #[serde(skip_serializing_if = "is_default")]
    pub unfinished: Option<String>,
    /// What may make a replay differ.
    #[serde(skip_serializing_if = "is_default")]
    pub notes: Vec<String>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Bytes as hexadecimal digits, in the order of memory.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Hex(pub Vec<u8>);

impl From<Hex> for String {
    fn from(hex: Hex) -> Self {
        hex.0.iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

impl TryFrom<String> for Hex {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let digits = text.chars().filter(|it| !it.is_whitespace()).map(|it| it.to_digit(16));
        let digits: Vec<u32> =
            digits.collect::<Option<_>>().ok_or("expected hexadecimal digits")?;
        let (pairs, []) = digits.as_chunks() else { return Err("expected two digits a byte") };
        Ok(Self(pairs.iter().map(|[high, low]| (high * 16 + low) as u8).collect()))
    }
}

/// Lets a list of one item be written as that item.
mod one_or_many {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected one value or a list of them")]
    enum Either<T> {
        One(T),
        Many(Vec<T>),
    }

    pub fn serialize<T: Serialize, S: Serializer>(list: &[T], to: S) -> Result<S::Ok, S::Error> {
        if let [one] = list { one.serialize(to) } else { list.serialize(to) }
    }

    pub fn deserialize<'a, T: Deserialize<'a>, D: Deserializer<'a>>(
        from: D,
    ) -> Result<Vec<T>, D::Error> {
        Ok(match Either::deserialize(from)? {
            Either::One(one) => vec![one],
            Either::Many(many) => many,
        })
    }
}
