//! How a capsule's kernel is built.

use super::{Hex, is_default, one_or_many};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// It has exactly one of `source`, `binary`, `spirv` and `link`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Program {
    /// Files that are joined into one text.
    #[serde(with = "one_or_many", skip_serializing_if = "is_default")]
    pub source: Vec<String>,
    /// One driver's own form. NVIDIA's is PTX.
    #[serde(skip_serializing_if = "is_default")]
    pub binary: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub spirv: Option<String>,
    /// Programs that are compiled apart, each with its own options, and then linked.
    #[serde(skip_serializing_if = "is_default")]
    pub link: Vec<Program>,
    #[serde(skip_serializing_if = "is_default")]
    pub options: String,
    /// The file for each name in an `#include` that is not found beside the file that has it.
    #[serde(skip_serializing_if = "is_default")]
    pub includes: BTreeMap<String, String>,
    /// SPIR-V's specialization constants, by id.
    #[serde(skip_serializing_if = "is_default")]
    pub constants: BTreeMap<u32, Hex>,
}

/// A [`Program`] with its files read: all that a driver needs to build it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    pub code: Code,
    pub options: String,
}

impl Recipe {
    /// With one more option for each source that is compiled.
    pub fn with_option(&self, option: &str) -> Self {
        match &self.code {
            Code::Link(parts) => {
                let parts = parts.iter().map(|part| part.with_option(option)).collect();
                Self { code: Code::Link(parts), options: self.options.clone() }
            }
            Code::Binary(_) => self.clone(),
            code => Self { code: code.clone(), options: format!("{} {option}", self.options) },
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Code {
    /// With its includes in place, so that the driver opens no file.
    Source(#[serde(with = "as_text")] Vec<u8>),
    Binary(#[serde(with = "as_text")] Vec<u8>),
    Spirv {
        #[serde(with = "as_text")]
        module: Vec<u8>,
        constants: BTreeMap<u32, Hex>,
    },
    Link(Vec<Recipe>),
}

/// Many bytes on their way between two of ndscope's processes.
#[derive(Serialize, Deserialize)]
pub struct Bytes(#[serde(with = "as_text")] pub Vec<u8>);

/// A character for each byte, which is much shorter in JSON than a number.
mod as_text {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(bytes: &[u8], to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&String::from_iter(bytes.iter().map(|&byte| char::from(byte))))
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Vec<u8>, D::Error> {
        Ok(String::deserialize(from)?.chars().map(|character| character as u8).collect())
    }
}
