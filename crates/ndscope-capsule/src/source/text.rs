//! A source file's bytes, and whether they define a kernel.

use crate::Error;
use memchr::memmem;
use ndscope_format::includes::{BOM, MOST_BYTES, is_word_byte, without_comments};
use std::io::{self, Read};
use std::path::Path;

/// The bytes of a file that the user named. It must be a plain one, since it is read repeatedly.
pub fn read_users(path: &Path) -> Result<Vec<u8>, Error> {
    let read = || {
        let found = path.metadata()?;
        if !found.is_file() {
            return Err(io::Error::other("it is not a plain file"));
        }
        if found.len() > MOST_BYTES as u64 {
            return Err(io::Error::other(format!("it is over {} MiB", MOST_BYTES >> 20)));
        }
        let mut bytes = Vec::new();
        std::fs::File::open(path)?.take(found.len()).read_to_end(&mut bytes).map(|_| bytes)
    };
    read().map_err(|cause| Error::Unreadable { path: path.to_owned(), cause })
}

/// UTF-16 as UTF-8, and any other text as it is, without its byte order mark.
pub fn decode(bytes: Vec<u8>) -> Vec<u8> {
    let (unit, rest): (fn([u8; 2]) -> u16, _) = match &bytes[..] {
        [0xff, 0xfe, rest @ ..] => (u16::from_le_bytes, rest),
        [0xfe, 0xff, rest @ ..] => (u16::from_be_bytes, rest),
        [1..=127, 0, 1..=127, 0, ..] => (u16::from_le_bytes, &bytes[..]),
        [0, 1..=127, 0, 1..=127, ..] => (u16::from_be_bytes, &bytes[..]),
        _ => return bytes.strip_prefix(BOM).map(<[u8]>::to_vec).unwrap_or(bytes),
    };
    let characters = char::decode_utf16(rest.as_chunks().0.iter().map(|&pair| unit(pair)));
    String::from_iter(characters.map(|it| it.unwrap_or(char::REPLACEMENT_CHARACTER))).into()
}

pub fn line_breaks(text: &[u8]) -> u64 {
    let is_break = |&at: &usize| !text[at..].starts_with(b"\r\n");
    memchr::memchr2_iter(b'\r', b'\n', text).filter(is_break).count() as u64
}

/// How surely a text is the one that defines a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    None,
    /// A macro may make the kernel from the name.
    Mentions,
    Defines,
}

pub fn claim(text: &[u8], kernel: &str) -> Claim {
    if kernel.is_empty() || memmem::find(text, kernel.as_bytes()).is_none() {
        return Claim::None;
    }
    let code = without_comments(text);
    match definition(&code, kernel) {
        Some(_) => Claim::Defines,
        None if mentions(&code, kernel).next().is_some() => Claim::Mentions,
        None => Claim::None,
    }
}

/// Where the function's body opens, in a text without comments.
pub fn definition(code: &[u8], name: &str) -> Option<usize> {
    mentions(code, name).find_map(|at| {
        let (before, after) = (code[..at].trim_ascii_end(), &code[at + name.len()..]);
        let is_declared = (before.ends_with(b"void") || before.ends_with(b"))"))
            && after.trim_ascii_start().starts_with(b"(");
        let end = is_declared.then(|| memchr::memchr2(b'{', b';', after))??;
        (after[end] == b'{').then_some(at + name.len() + end)
    })
}

fn mentions<'a>(code: &'a [u8], name: &'a str) -> impl Iterator<Item = usize> + 'a {
    memmem::find_iter(code, name).filter(|&at| {
        let neighbours = code[..at].last().into_iter().chain(code.get(at + name.len()));
        !neighbours.copied().any(is_word_byte)
    })
}
