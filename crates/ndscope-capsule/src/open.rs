//! Opens a capsule, trusting nothing in it.

use crate::{Error, Folder, validate};
use ndscope_model::capsule::{FORMAT, MANIFEST, Manifest};
use ndscope_model::text;
use serde_json::Value;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

const MAX_MANIFEST_BYTES: u64 = 32 << 20;

/// A capsule whose manifest is consistent, and whose files are inside it and of the right size.
/// Checksums are checked as the files are read, by [`Source`](crate::Source).
#[derive(Clone, Debug)]
pub struct Capsule {
    pub folder: Folder,
    pub manifest: Manifest,
    /// Of the manifest, beginning as the user spelt it.
    pub path: PathBuf,
}

impl Capsule {
    /// `path` is a capsule's folder, or its manifest.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let path = manifest_path(path)?;
        let parent = path.parent().filter(|it| !it.as_os_str().is_empty());
        let folder = Folder::open(parent.unwrap_or(Path::new(".")))?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let manifest = parse(&read(&folder.file(&name)?)?, &path)?;
        let capsule = Self { folder, manifest, path };
        validate::capsule(&capsule).map_err(|flaw| flaw.within(&capsule.path))?;
        Ok(capsule)
    }

    /// Whether any memory has contents to compare with after the launch.
    pub fn has_output(&self) -> bool {
        self.manifest.memory.values().any(|memory| memory.after.is_some())
    }

    /// The files that hold the memory's contents.
    pub fn data_files(&self) -> Vec<PathBuf> {
        let contents = self.manifest.memory.values().flat_map(|it| [&it.before, &it.after]);
        let names = contents.flatten().filter_map(crate::contents::file_name);
        names.filter_map(|name| self.folder.file(name).ok()).collect()
    }
}

fn manifest_path(path: &Path) -> Result<PathBuf, Error> {
    let found = path.metadata().map_err(|cause| Error::Unreadable { path: path.into(), cause })?;
    let why = match path.extension().and_then(|it| it.to_str()) {
        _ if found.is_dir() && path.join(MANIFEST).symlink_metadata().is_ok() => {
            return Ok(path.join(MANIFEST));
        }
        Some("ndscope") if found.is_dir() => {
            "it has no capsule.json, and is named like a trace\n\
             `ndscope capture` saves one launch of a program as a capsule"
        }
        _ if found.is_dir() => "it has no capsule.json\n`ndscope capture` makes a capsule",
        Some("json") => return Ok(path.to_owned()),
        Some("cl") => {
            "a kernel's source says nothing of sizes and arguments\n\
             `ndscope build --init-capsule` writes a capsule for it"
        }
        _ => "give a capsule's folder, or its capsule.json",
    };
    Err(Error::NoCapsule { path: path.to_owned(), why })
}

fn read(path: &Path) -> Result<String, Error> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_MANIFEST_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::Unreadable { path: path.to_owned(), cause })?;
    if bytes.len() as u64 > MAX_MANIFEST_BYTES {
        let problem = format!("a manifest may have {} at most", text::bytes(MAX_MANIFEST_BYTES));
        return Err(Error::Invalid { place: path.display().to_string(), problem });
    }
    Ok(String::from_utf8_lossy(&crate::source::decode(bytes)).into_owned())
}

fn version(format: &str) -> Option<(u64, u64)> {
    let (major, minor) = format.split_once('.')?;
    major.parse().ok().zip(minor.parse().ok())
}

fn parse(text: &str, path: &Path) -> Result<Manifest, Error> {
    #[derive(serde::Deserialize)]
    #[serde(expecting = "a capsule's manifest, which is a JSON object")]
    struct Head {
        format: Option<Value>,
    }
    let invalid = |problem| Error::Invalid { place: path.display().to_string(), problem };
    let head: Head = serde_json::from_str(text).map_err(|error| at(path, &error, "", ""))?;
    let format = head.format.as_ref().and_then(Value::as_str).unwrap_or_default();
    let (Some(theirs), Some(ours)) = (version(format), version(FORMAT)) else {
        return Err(invalid(format!("`format` must be a version in quotes, such as \"{FORMAT}\"")));
    };
    let versions = format!("the capsule has format {format}, and this ndscope knows {FORMAT}");
    if theirs.0 != ours.0 {
        let advice = if theirs > ours { "use a newer ndscope" } else { "no ndscope wrote that" };
        return Err(invalid(format!("`format`: {versions}\n{advice}")));
    }
    let mut json = serde_json::Deserializer::from_str(text);
    serde_path_to_error::deserialize(&mut json).map_err(|error| {
        let is_new = theirs > ours && error.inner().to_string().starts_with("unknown ");
        let advice = if is_new { format!("\n{versions}: use a newer ndscope") } else { "".into() };
        at(path, error.inner(), &error.path().to_string(), &advice)
    })
}

/// In the form that editors jump to.
fn at(path: &Path, error: &serde_json::Error, key: &str, advice: &str) -> Error {
    let (line, column, message) = (error.line(), error.column(), error.to_string());
    let message = message.trim_end_matches(&format!(" at line {line} column {column}"));
    let message = match message {
        _ if error.is_eof() => "it ends too early: it is cut short, or a bracket is not closed",
        "recursion limit exceeded" => "it is nested too deeply",
        "expected value" | "key must be a string" => {
            &format!("{message}\nJSON has only double quotes, and no comments, NaN or Infinity")
        }
        other => &in_plain_words(other),
    };
    let shorten = |text: &str, most| match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    };
    let key = if matches!(key, "" | ".") { "".into() } else { format!("`{}`: ", shorten(key, 80)) };
    let problem = format!("{key}{}{advice}", shorten(message, 300));
    Error::Invalid { place: format!("{}:{line}:{}", path.display(), column.max(1)), problem }
}

/// Without the names of Rust's types.
fn in_plain_words(message: &str) -> String {
    let Some((found, wanted)) = message.rsplit_once(", expected ") else { return message.into() };
    let wanted = match wanted.split(' ').next().unwrap_or_default() {
        "u8" | "u32" | "u64" | "usize" => "a whole number from 0",
        "f64" => "a number",
        "struct" => "an object in braces",
        "enum" | "variant" => "a name in quotes, or an object with one key",
        _ => wanted,
    };
    let wanted = wanted.replace("a sequence", "a list").replace("a map", "an object in braces");
    let found = found.replace("type: sequence", "type: list").replace("type: map", "type: object");
    format!(
        "{}, expected {wanted}",
        found.replace("unknown field", "unknown key").replace("unknown variant", "unknown name")
    )
}
