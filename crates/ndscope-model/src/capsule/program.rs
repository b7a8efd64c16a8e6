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
#[derive(Clone, Debug, PartialEq)]
pub struct Recipe {
    pub code: Code,
    pub options: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Code {
    /// With its includes in place, so that the driver opens no file.
    Source(Vec<u8>),
    Binary(Vec<u8>),
    Spirv {
        module: Vec<u8>,
        constants: BTreeMap<u32, Hex>,
    },
    Link(Vec<Recipe>),
}
