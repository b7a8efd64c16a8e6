//! The hashes of a launch's memory.

use super::display::error_name;
use crate::text;
use ndscope_format::records as r;
use ndscope_model::{HashedArgument, Hashes};

pub fn hashes(record: r::Hashes<'_>) -> Hashes {
    let argument = |r::HashedArgument { name, is_memory, bytes, before, after }| HashedArgument {
        name: text(name),
        is_memory,
        bytes,
        before,
        after,
    };
    Hashes {
        command: record.command,
        kernel: text(record.kernel).into(),
        number: record.number,
        sizes: record.sizes,
        follows_pointers: record.follows_pointers,
        error: match record.error {
            0 => None,
            code @ ..0 => Some(error_name(code)),
            code => Some(std::io::Error::from_raw_os_error(code).to_string()),
        },
        arguments: record.arguments.into_iter().map(argument).collect(),
    }
}
