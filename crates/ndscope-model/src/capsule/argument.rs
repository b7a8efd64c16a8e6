//! What a launch passes for each of its kernel's parameters.

use super::{Hex, is_default, one_or_many};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Keys", into = "Keys")]
pub struct Argument {
    pub name: Option<String>,
    /// As in OpenCL C, such as `float4` or `uint*`, with typedefs of built-in types resolved.
    pub type_name: Option<String>,
    pub given: Given,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Given {
    /// A scalar, or a vector's lanes, of the argument's type.
    Value(Numbers),
    /// Any value, such as a struct.
    Bytes(Hex),
    Null,
    Local {
        bytes: u64,
    },
    /// With an offset or a size, a sub-buffer. In SVM, a pointer to the offset.
    Memory {
        name: String,
        offset: u64,
        bytes: Option<u64>,
    },
    Sampler(Sampler),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Numbers(#[serde(with = "one_or_many")] pub Vec<serde_json::Number>);

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sampler {
    pub normalized: bool,
    pub addressing: Addressing,
    pub filter: Filter,
}

/// With OpenCL's numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Addressing {
    None = 0x1130,
    #[default]
    ClampToEdge,
    Clamp,
    Repeat,
    MirroredRepeat,
}

/// With OpenCL's numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Filter {
    #[default]
    Nearest = 0x1140,
    Linear,
}

/// An argument as JSON has it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Keys {
    #[serde(skip_serializing_if = "is_default")]
    name: Option<String>,
    #[serde(rename = "type", skip_serializing_if = "is_default")]
    type_name: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    value: Option<Numbers>,
    #[serde(skip_serializing_if = "is_default")]
    hex: Option<Hex>,
    #[serde(skip_serializing_if = "is_default")]
    null: bool,
    #[serde(skip_serializing_if = "is_default")]
    local_bytes: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    memory: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    offset: u64,
    #[serde(skip_serializing_if = "is_default")]
    bytes: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    sampler: Option<Sampler>,
}

impl TryFrom<Keys> for Argument {
    type Error = &'static str;

    fn try_from(keys: Keys) -> Result<Self, Self::Error> {
        let Keys { name, type_name, offset, bytes, .. } = keys;
        if keys.memory.is_none() && (offset != 0 || bytes.is_some()) {
            return Err("`offset` and `bytes` belong to an argument with `memory`");
        }
        let forms = [
            keys.value.map(Given::Value),
            keys.hex.map(Given::Bytes),
            keys.null.then_some(Given::Null),
            keys.local_bytes.map(|bytes| Given::Local { bytes }),
            keys.memory.map(|name| Given::Memory { name, offset, bytes }),
            keys.sampler.map(Given::Sampler),
        ];
        let mut forms = forms.into_iter().flatten();
        match (forms.next(), forms.next()) {
            (Some(given), None) => Ok(Self { name, type_name, given }),
            _ => Err("an argument needs exactly one of \
                      `value`, `hex`, `null`, `local_bytes`, `memory` and `sampler`"),
        }
    }
}

impl From<Argument> for Keys {
    fn from(Argument { name, type_name, given }: Argument) -> Self {
        let keys = Self { name, type_name, ..Self::default() };
        match given {
            Given::Value(value) => Self { value: Some(value), ..keys },
            Given::Bytes(hex) => Self { hex: Some(hex), ..keys },
            Given::Null => Self { null: true, ..keys },
            Given::Local { bytes } => Self { local_bytes: Some(bytes), ..keys },
            Given::Memory { name, offset, bytes } => {
                Self { memory: Some(name), offset, bytes, ..keys }
            }
            Given::Sampler(sampler) => Self { sampler: Some(sampler), ..keys },
        }
    }
}
