//! A program's source files, by the names that its compiler would know them by.

use crate::source::{File, Lookup};
use crate::{Edits, Error, Folder, LineMap, Naming, prepare, sources_of};
use ndscope_model::capsule::Manifest;
use ndscope_model::kernel::SourceFile;

/// As under [`Naming::Shared`]. A name that only a `#line` of the user's gives has no lines.
pub fn named_files(folder: &Folder, manifest: &Manifest) -> Result<Vec<SourceFile>, Error> {
    let naming = Naming::Shared;
    let mut prepared = prepare(folder, manifest, &Edits { naming, ..Edits::default() })?;
    let mut files = Vec::<SourceFile>::new();
    for (text, _) in sources_of(&mut prepared.recipe, "") {
        for name in LineMap::of(text).names() {
            if files.iter().all(|it| it.name != name) {
                files.push(SourceFile { name, lines: Vec::new() });
            }
        }
    }
    let lookup = Lookup { origins: manifest.origins.clone(), naming, ..Lookup::default() };
    for path in prepared.files {
        let name = path.strip_prefix(folder.path()).ok().map(|it| it.to_string_lossy().into());
        let file = File { path, name, is_users: false };
        let name = lookup.name(&file);
        if let Some(named) = files.iter_mut().find(|it| it.name == name) {
            named.lines = String::from_utf8_lossy(&file.text()?).lines().map(Into::into).collect();
        }
    }
    Ok(files)
}
