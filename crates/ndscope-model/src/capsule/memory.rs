//! A capsule's buffers, images and shared virtual memory.

use super::{Numbers, is_default};
use serde::{Deserialize, Serialize};
use serde_json::Number;

/// Its size is given by `bytes`, by `count` and `type`, by `image`, or by the file in `before`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Memory {
    /// Of its elements. Without it, that to which its first argument points.
    #[serde(rename = "type", skip_serializing_if = "is_default")]
    pub type_name: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub count: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    pub bytes: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    pub image: Option<Image>,
    #[serde(skip_serializing_if = "is_default")]
    pub storage: Storage,
    #[serde(skip_serializing_if = "is_default")]
    pub access: Access,
    /// `None` for zeros that count as never written.
    #[serde(skip_serializing_if = "is_default")]
    pub before: Option<Contents>,
    /// `None` where there is nothing to compare with. If unchanged, it names the file of `before`.
    #[serde(skip_serializing_if = "is_default")]
    pub after: Option<Contents>,
    /// The byte ranges, from and to, that anything may have written before the launch. `None` for
    /// all of them, if there is a `before`.
    #[serde(skip_serializing_if = "is_default")]
    pub written: Option<Vec<[u64; 2]>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Storage {
    #[default]
    Device,
    /// Made with `CL_MEM_ALLOC_HOST_PTR`.
    Pinned,
    /// Made with `CL_MEM_USE_HOST_PTR`.
    Host,
    /// Also Intel's unified shared memory.
    Svm,
}

/// What the kernel may do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Access {
    #[default]
    ReadWrite,
    ReadOnly,
    WriteOnly,
}

/// Its pixels are stored row after row, with no padding.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Image {
    pub kind: ImageKind,
    /// The width, then the height, then the depth or the layers, as far as the kind has them.
    pub size: Vec<u64>,
    /// Such as `CL_RGBA`.
    pub order: String,
    /// Such as `CL_UNORM_INT8`.
    pub channel: String,
}

/// With OpenCL's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum ImageKind {
    #[serde(rename = "2d")]
    Plane = 0x10f1,
    #[serde(rename = "3d")]
    Volume,
    #[serde(rename = "2d-array")]
    Planes,
    #[serde(rename = "1d")]
    Line,
    #[serde(rename = "1d-array")]
    Lines,
    #[serde(rename = "1d-buffer")]
    LineInBuffer,
}

impl ImageKind {
    pub const ALL: [Self; 6] =
        [Self::Plane, Self::Volume, Self::Planes, Self::Line, Self::Lines, Self::LineInBuffer];

    /// How many numbers its size has.
    pub fn extents(self) -> usize {
        match self {
            Self::Line | Self::LineInBuffer => 1,
            Self::Plane | Self::Lines => 2,
            Self::Volume | Self::Planes => 3,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Contents {
    /// Bytes as they lie in memory, with their XXH64 in hexadecimal to show damage.
    Raw {
        file: String,
        #[serde(default, skip_serializing_if = "is_default")]
        xxh64: Option<String>,
    },
    Npy(String),
    /// Repeated to the end.
    Constant(Numbers),
    Range {
        #[serde(default, skip_serializing_if = "is_default")]
        start: Option<Number>,
        #[serde(default, skip_serializing_if = "is_default")]
        step: Option<Number>,
    },
    Random {
        seed: u64,
        #[serde(default, skip_serializing_if = "is_default")]
        min: Option<Number>,
        #[serde(default, skip_serializing_if = "is_default")]
        max: Option<Number>,
    },
}
