//! How one editor counts and names things, and what it can show.

use crate::{Error, mirror};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::Deserialize;

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// The arguments of `initialize`.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Client {
    lines_start_at1: Option<bool>,
    columns_start_at1: Option<bool>,
    path_format: Option<PathFormat>,
    supports_progress_reporting: Option<bool>,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
enum PathFormat {
    Path,
    Uri,
}

impl Client {
    pub fn shows_progress(self) -> bool {
        self.supports_progress_reporting == Some(true)
    }

    /// The editor's number for a line that is counted from 1.
    pub fn line(self, line: u64) -> u64 {
        line.saturating_sub(u64::from(self.lines_start_at1 == Some(false)))
    }

    pub fn line_from_1(self, line: u32) -> u64 {
        u64::from(line) + u64::from(self.lines_start_at1 == Some(false))
    }

    pub fn first_column(self) -> usize {
        usize::from(self.columns_start_at1 != Some(false))
    }

    /// Editors count UTF-16 units, and the engine bytes from 1.
    pub fn column(self, line: &str, column: u64) -> usize {
        let before = line.char_indices().take_while(|it| it.0 as u64 + 1 < column);
        self.first_column() + before.map(|it| it.1.len_utf16()).sum::<usize>()
    }

    pub fn path(self, path: &str) -> String {
        let path = mirror::original(path);
        match self.path_format {
            Some(PathFormat::Uri) => format!("file://{}", utf8_percent_encode(path, ESCAPED)),
            _ => path.to_owned(),
        }
    }

    pub fn native_path(self, text: &str) -> Result<String, Error> {
        if self.path_format != Some(PathFormat::Uri) {
            return Ok(mirror::copy_of(text));
        }
        let path = path_of_uri(text).map(|it| mirror::copy_of(&it));
        path.ok_or_else(|| Error::Request(format!("{text} is not a file's URI")))
    }
}

pub fn path_of_uri(text: &str) -> Option<String> {
    let rest = text.strip_prefix("file:")?;
    let path = match rest.strip_prefix("//") {
        Some(from_host) => &from_host[from_host.find('/')?..],
        None => rest,
    };
    Some(percent_decode_str(path).decode_utf8_lossy().into_owned())
}
