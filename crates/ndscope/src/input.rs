//! Reads a text file that the user named, which may be a pipe.

use anyhow::{Context, ensure};
use ndscope_model::text::bytes;
use std::fs::File;
use std::io::Read;
use std::path::Path;

pub fn text(path: &Path, most_bytes: u64) -> anyhow::Result<String> {
    let read = || {
        let mut content = Vec::new();
        File::open(path)?.take(most_bytes + 1).read_to_end(&mut content)?;
        ensure!(content.len() as u64 <= most_bytes, "it is over {}", bytes(most_bytes));
        Ok(String::from_utf8_lossy(&ndscope_capsule::decode(content)).into_owned())
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}
