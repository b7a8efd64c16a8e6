//! Which of a capsule's files each of the user's files takes the place of.

use crate::Error;
use crate::source::{Claim, File, claim};
use ndscope_format::includes::{directives, tidy};
use ndscope_model::capsule::Manifest;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// One unit of a program, without edits.
pub struct Captured {
    /// Empty for a binary or SPIR-V.
    pub parts: Vec<String>,
    /// With its headers, or the binary.
    pub text: Vec<u8>,
    pub files: Vec<File>,
}

#[derive(Clone, Default)]
pub struct Replacements {
    /// The manifest's.
    pub origins: BTreeMap<String, String>,
    pub by_name: BTreeMap<String, File>,
    /// In place of the binary or SPIR-V that holds the kernel.
    pub whole: Vec<File>,
}

/// The index of the unit that holds the kernel.
pub fn main_unit(units: &[Captured], kernel: &str) -> usize {
    let rank = |unit: &Captured| match unit.parts.is_empty() {
        true => 2 * u8::from(memchr::memmem::find(&unit.text, kernel.as_bytes()).is_some()),
        false => [0, 1, 3][claim(&unit.text, kernel) as usize],
    };
    let ranked = units.iter().enumerate().max_by_key(|&(index, unit)| (rank(unit), Reverse(index)));
    ranked.map_or(0, |(index, _)| index)
}

pub fn choose(
    sources: &[PathBuf],
    units: &[Captured],
    main: usize,
    manifest: &Manifest,
) -> Result<Replacements, Error> {
    let names = BTreeSet::from_iter(units.iter().flat_map(names));
    let mut chosen = Replacements { origins: manifest.origins.clone(), ..Replacements::default() };
    for path in sources {
        let file = File::users(path)?;
        let name = match namesake(&file.path, &names, manifest) {
            Some(name) => name.clone(),
            None if units[main].parts.is_empty() => {
                chosen.whole.push(file);
                continue;
            }
            None if !may_define(&file, &manifest.kernel)? => {
                let (path, kernel) = (path.display(), &manifest.kernel);
                let problem = format!("{path} is not in the capsule, and does not define {kernel}");
                return Err(unplaced(&problem, &names));
            }
            None => defining(&units[main], manifest),
        };
        if let Some(other) = chosen.by_name.insert(name.clone(), file.clone())
            && other != file
        {
            let (first, second) = (other.shown(), file.shown());
            return Err(unplaced(
                &format!("{first} and {second} would both replace {name}"),
                &names,
            ));
        }
    }
    Ok(chosen)
}

fn tidied(name: &str) -> String {
    tidy(Path::new(name)).to_string_lossy().into_owned()
}

fn names(unit: &Captured) -> impl Iterator<Item = String> {
    let read = unit.files.iter().filter_map(|file| file.name.clone());
    unit.parts.iter().map(|it| tidied(it)).chain(read)
}

/// A macro or a header may make the kernel, unless the file is a header itself.
fn may_define(file: &File, kernel: &str) -> Result<bool, Error> {
    let (text, ending) = (file.text()?, file.path.extension().unwrap_or_default());
    let has_macros = || directives(&text).any(|it| it.is_include() || it.body.contains(&b'#'));
    Ok(match claim(&text, kernel) {
        Claim::Defines => true,
        _ if ["h", "clh", "hpp"].iter().any(|known| ending == *known) => false,
        claim => claim == Claim::Mentions || has_macros(),
    })
}

/// The file that came from `path`, or else the one whose own path ends most like it.
fn namesake<'a>(
    path: &Path,
    names: &'a BTreeSet<String>,
    manifest: &Manifest,
) -> Option<&'a String> {
    let shared = |other: &str| {
        let pairs = path.iter().rev().zip(Path::new(other).iter().rev());
        pairs.take_while(|(ours, theirs)| ours == theirs).count()
    };
    let likeness = |name: &String| match manifest.origins.get(name) {
        Some(origin) if Path::new(origin) == path => usize::MAX,
        origin => shared(name).max(origin.map_or(0, |it| shared(it))),
    };
    names.iter().rev().filter(|name| likeness(name) != 0).max_by_key(|name| likeness(name))
}

fn defining(unit: &Captured, manifest: &Manifest) -> String {
    let rank = |name: &String| {
        let file = unit.files.iter().find(|file| file.name.as_ref() == Some(name));
        let text = file.and_then(|file| file.text().ok()).unwrap_or_default();
        let is_part = unit.parts.iter().any(|part| tidied(part) == *name);
        let claim = claim(&text, &manifest.kernel);
        (claim == Claim::Defines, is_part, manifest.origins.contains_key(name), claim, text.len())
    };
    names(unit).max_by_key(rank).unwrap_or_default()
}

fn unplaced(what: &str, names: &BTreeSet<String>) -> Error {
    let names = Vec::from_iter(names.iter().map(String::as_str)).join(", ");
    Error::Program(format!("{what}\nname each file as the one that it replaces: {names}"))
}
