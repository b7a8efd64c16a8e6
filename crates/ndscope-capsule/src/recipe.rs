//! Reads a capsule's program.

use crate::{Error, Folder};
use ndscope_model::capsule::{Code, Manifest, Program, Recipe};
use std::path::PathBuf;

/// What the user changes in a capsule's program, for one build.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Edits {
    /// The user's own files, each in place of one of the capsule's.
    pub sources: Vec<PathBuf>,
    /// In place of the options with which the kernel's source is compiled.
    pub options: Option<String>,
    /// Macros, each in place of any `-D` of its name.
    pub defines: Vec<(String, String)>,
}

#[derive(Clone, Debug)]
pub struct Prepared {
    pub recipe: Recipe,
    /// Every file that was read.
    pub files: Vec<PathBuf>,
}

pub fn prepare(folder: &Folder, manifest: &Manifest, edits: &Edits) -> Result<Prepared, Error> {
    let mut recipe = read(folder, &manifest.program)?;
    recipe.options = edits.options.clone().unwrap_or(recipe.options);
    for (name, value) in &edits.defines {
        recipe.options += &format!(" -D{name}={value}");
    }
    if let Some(path) = edits.sources.first() {
        let text = std::fs::read(path);
        recipe.code =
            Code::Source(text.map_err(|cause| Error::Unreadable { path: path.clone(), cause })?);
    }
    Ok(Prepared { recipe, files: edits.sources.clone() })
}

fn read(folder: &Folder, program: &Program) -> Result<Recipe, Error> {
    let code = if let Some(binary) = &program.binary {
        Code::Binary(folder.read(binary)?)
    } else if let Some(spirv) = &program.spirv {
        Code::Spirv { module: folder.read(spirv)?, constants: program.constants.clone() }
    } else if !program.link.is_empty() {
        Code::Link(program.link.iter().map(|part| read(folder, part)).collect::<Result<_, _>>()?)
    } else {
        let parts = program.source.iter().map(|name| folder.read(name));
        Code::Source(parts.collect::<Result<Vec<_>, _>>()?.concat())
    };
    Ok(Recipe { code, options: program.options.clone() })
}
