//! Findings and omissions that the user has looked at, by file and line.

use ndscope_model::kernel::{Finding, FindingId, Omission, Place};
use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};
use std::fmt;
use std::path::{Component, Path, PathBuf};
use std::str::FromStr;

const FORM: &str = "write FILE:LINE or FILE:LINE:ID, as in blur.cl:12:data-race";
/// The id that stands for omissions.
const OMISSION: &str = "omission";
const MAX_QUOTED_CHARACTERS: usize = 100;

#[derive(Clone, Debug, PartialEq)]
pub struct Suppression {
    file: String,
    line: u64,
    scope: Scope,
    /// As it was written, and where.
    shown: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Scope {
    Everything,
    Findings(FindingId),
    Omissions,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Suppressions(pub Vec<Suppression>);

fn scope(id: &str) -> Result<Scope, String> {
    if id == OMISSION {
        return Ok(Scope::Omissions);
    }
    FindingId::deserialize(StrDeserializer::<Error>::new(id)).map(Scope::Findings).map_err(
        |error| {
            let error = error.to_string();
            let known =
                error.rsplit("expected one of ").next().unwrap_or_default().replace('`', "");
            format!("`{id}` is no id; the ids are {known} and {OMISSION}")
        },
    )
}

impl FromStr for Suppression {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_number = |it: &str| !it.is_empty() && it.bytes().all(|it| it.is_ascii_digit());
        let split = |text| str::rsplit_once(text, ':').map(|(a, b)| (a.trim(), b.trim()));
        let (file, line, id) = match split(text).ok_or(FORM)? {
            (file, line) if is_number(line) => (file, line, None),
            (place, id) => {
                let (file, line) = split(place).filter(|it| is_number(it.1)).ok_or(FORM)?;
                (file, line, Some(id))
            }
        };
        if split(file).is_some_and(|it| is_number(it.1)) {
            return Err(format!("leave out the column: {FORM}"));
        }
        let line = line.parse().ok().filter(|&it| it != 0 && !file.is_empty()).ok_or(FORM)?;
        let scope = id.map_or(Ok(Scope::Everything), scope)?;
        Ok(Self { file: file.to_owned(), line, scope, shown: text.trim().to_owned() })
    }
}

impl fmt::Display for Suppression {
    fn fmt(&self, to: &mut fmt::Formatter<'_>) -> fmt::Result {
        to.write_str(&self.shown)
    }
}

impl Suppression {
    /// The file may be given by the end of its path.
    fn is_at(&self, place: &Place) -> bool {
        let parts = Path::new(&self.file).components();
        let end = parts.skip_while(|it| matches!(it, Component::CurDir | Component::ParentDir));
        let end = PathBuf::from_iter(end);
        place.line == self.line
            && end.file_name().is_some()
            && Path::new(&place.file).ends_with(end)
    }

    pub(super) fn covers_finding(&self, finding: &Finding) -> bool {
        let others = finding.related.iter().filter(|_| finding.id == FindingId::DataRace);
        [Scope::Everything, Scope::Findings(finding.id)].contains(&self.scope)
            && others.map(|it| &it.place).chain([&finding.place]).any(|it| self.is_at(it))
    }

    pub(super) fn covers_omission(&self, omission: &Omission) -> bool {
        matches!(self.scope, Scope::Everything | Scope::Omissions)
            && omission.place.as_ref().is_some_and(|it| self.is_at(it))
    }
}

impl Suppressions {
    /// Adds those of the file `name`: one a line, where `#` starts a comment.
    pub fn read(&mut self, name: &str, text: &str) -> Result<(), String> {
        for (number, line) in (1..).zip(text.lines().flat_map(|it| it.split('\r'))) {
            let line = without_comment(line).trim();
            if !line.is_empty() {
                let parsed = line.parse().map_err(|why| {
                    let start = String::from_iter(line.chars().take(MAX_QUOTED_CHARACTERS));
                    format!("{name}:{number}: {why}\nthe line has {start:?}")
                })?;
                self.0.push(Suppression { shown: format!("{line} ({name}:{number})"), ..parsed });
            }
        }
        Ok(())
    }
}

/// A `#` inside a file's name starts none.
fn without_comment(line: &str) -> &str {
    let starts_comment = |&(at, _): &(usize, &str)| {
        line[..at].chars().next_back().is_none_or(char::is_whitespace)
            || line[..at].parse::<Suppression>().is_ok()
    };
    line.match_indices('#').find(starts_comment).map_or(line, |(at, _)| &line[..at])
}
