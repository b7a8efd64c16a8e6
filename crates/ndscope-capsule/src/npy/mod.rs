//! NumPy's .npy files.

mod header;
mod read;
mod write;

pub(crate) use read::Array;
pub use write::NpyWriter;

use ndscope_model::capsule::Scalar;

const MAGIC: &[u8] = b"\x93NUMPY";

/// NumPy's name for the type, without the byte order: `f4`.
fn code(scalar: Scalar) -> String {
    let kind = match scalar {
        _ if scalar.is_float() => 'f',
        _ if scalar.is_unsigned() => 'u',
        _ => 'i',
    };
    format!("{kind}{}", scalar.bytes())
}
