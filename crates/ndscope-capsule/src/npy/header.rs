//! The header of a .npy file, which is a Python dictionary.

use super::{MAGIC, code};
use ndscope_model::capsule::Scalar;
use std::io::Read;

const MAX_BYTES: u32 = 1 << 20;
const MAX_DIMENSIONS: usize = 64;

#[derive(Debug, PartialEq)]
pub(super) struct Header {
    /// `None` for records.
    pub scalar: Option<Scalar>,
    pub is_big_endian: bool,
    pub is_fortran: bool,
    /// Each number is a pair of `scalar`.
    pub is_complex: bool,
    pub shape: Vec<u64>,
    /// Where the data begins.
    pub start: u64,
}

impl Header {
    pub fn read(mut file: impl Read) -> Result<Self, String> {
        let mut take = |count: usize| {
            let mut bytes = vec![0; count];
            file.read_exact(&mut bytes).map(|()| bytes).map_err(|_| "its header is cut short")
        };
        let start = take(MAGIC.len() + 2)?;
        let length_bytes = match start.strip_prefix(MAGIC) {
            Some([1, _]) => 2,
            Some([2 | 3, _]) => 4,
            Some(version) => return Err(format!(".npy version {} is not known", version[0])),
            None if start.starts_with(b"PK") => {
                return Err("it is a .npz archive; write one array with numpy.save".into());
            }
            None => return Err("it is not a .npy file; for bare bytes, use `raw`".into()),
        };
        let length = crate::number::bits(&take(length_bytes)?);
        if length > MAX_BYTES.into() {
            return Err(format!("its header claims {length} bytes"));
        }
        let text = String::from_utf8_lossy(&take(length as usize)?).replace('"', "'");
        let text: String = text.split_whitespace().collect();
        Self::parse(&text, (start.len() + length_bytes) as u64 + length)
    }

    fn parse(text: &str, start: u64) -> Result<Self, String> {
        let damaged = |key| format!("its header has no usable `{key}`");
        let after = |key| {
            let found = text.rsplit_once(&format!("'{key}':"));
            found.map(|(_, rest)| rest).ok_or_else(|| damaged(key))
        };
        let is_fortran = match after("fortran_order")? {
            rest if rest.starts_with("True") => true,
            rest if rest.starts_with("False") => false,
            _ => return Err(damaged("fortran_order")),
        };
        let shape = shape(after("shape")?).ok_or_else(|| damaged("shape"))?;
        let header = Self {
            scalar: None,
            is_big_endian: false,
            is_fortran,
            is_complex: false,
            shape,
            start,
        };
        let descr = after("descr")?;
        if descr.starts_with('[') {
            let is_plain = !is_fortran && !descr.contains("'>") && !descr.contains("'|O");
            let problem = "records must be little-endian, in C's order, and hold no objects";
            return if is_plain { Ok(header) } else { Err(problem.into()) };
        }
        let descr = descr.split('\'').nth(1).ok_or_else(|| damaged("descr"))?;
        let (name, is_complex) = match descr.trim_start_matches(['<', '>', '|', '=']) {
            "b1" => ("u1", false),
            "c8" => ("f4", true),
            "c16" => ("f8", true),
            other => (other, false),
        };
        let scalar = Scalar::ALL.into_iter().find(|&it| code(it) == name).ok_or_else(|| {
            format!("OpenCL has no type for the dtype `{descr:.20}`; convert it with astype")
        })?;
        let is_big_endian = descr.starts_with('>');
        Ok(Self { scalar: Some(scalar), is_big_endian, is_complex, ..header })
    }
}

fn shape(text: &str) -> Option<Vec<u64>> {
    let (sizes, _) = text.strip_prefix('(')?.split_once(')')?;
    // Python 2 wrote an L after a long.
    let sizes = sizes.split_terminator(',').map(|it| it.trim_end_matches('L').parse().ok());
    sizes.collect::<Option<Vec<_>>>().filter(|it| it.len() <= MAX_DIMENSIONS)
}
