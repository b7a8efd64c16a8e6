//! Where a user's edits may not do what was meant.

use crate::replaying::words;
use ndscope_capsule::{Capsule, Edits, prepare};
use ndscope_model::text::shell_word;
use std::path::Path;

const MOST_NAMES: usize = 4;

pub fn notes(capsule: &Capsule, edits: &Edits) -> Vec<String> {
    if edits.sources.is_empty() && edits.defines.is_empty() {
        return Vec::new();
    }
    // The macros' own definitions would count as mentions.
    let undefined = Edits { defines: Vec::new(), ..edits.clone() };
    let Ok(prepared) = prepare(&capsule.folder, &capsule.manifest, &undefined) else {
        return Vec::new();
    };
    let mut notes = Vec::from_iter(stale_copies(capsule, edits, &prepared.files));
    if !edits.defines.is_empty() {
        let words = words(prepared.recipe, &capsule.manifest.kernel);
        let is_used = |name: &String| {
            words.contains(name) || edits.defines.iter().any(|(_, value)| value.contains(name))
        };
        let unused = edits.defines.iter().filter(|(name, _)| !is_used(name));
        notes.extend(unused.map(|(name, _)| format!("the source never mentions the macro {name}")));
    }
    notes
}

/// Beside the user's own files, those that were read from the capsule although they have an origin.
fn stale_copies(capsule: &Capsule, edits: &Edits, read: &[std::path::PathBuf]) -> Option<String> {
    let is_read = |name: &str| capsule.folder.file(name).is_ok_and(|it| read.contains(&it));
    let copies = capsule.manifest.origins.iter().filter(|(name, _)| is_read(name));
    let origins = Vec::from_iter(copies.map(|(_, origin)| Path::new(origin)));
    let folder = origins.first().filter(|_| !edits.sources.is_empty())?.parent()?;
    let names = origins.iter().take(MOST_NAMES).filter_map(|it| it.file_name()?.to_str());
    Some(format!(
        "these are the capsule's copies: {}{}\nto use your own, add --source for each, or -I {}",
        Vec::from_iter(names).join(", "),
        if origins.len() > MOST_NAMES { ", and more" } else { "" },
        shell_word(&folder.to_string_lossy())
    ))
}
