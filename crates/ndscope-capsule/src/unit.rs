//! A program that is compiled or loaded by itself: all of a capsule's, or one part of a link.

use crate::replace::{self, Replacements};
use crate::source::{File, Job, Lookup, Options, inline, stays_inside};
use crate::{Edits, Error, Folder};
use ndscope_model::capsule::{Code, Program, Recipe};
use std::path::{Path, PathBuf};

/// The file of an `-include` that the user gave.
pub fn forced(lookup: &Lookup<'_>, name: &str) -> Result<File, Error> {
    let mut places = lookup.users_folders.iter().map(|folder| folder.join(name));
    let found = places.find(|path| path.is_file()).filter(|_| !Path::new(name).is_file());
    File::users(&found.unwrap_or(name.into())).or_else(|error| lookup.file(name).or(Err(error)))
}

pub struct Unit<'a>(pub &'a Folder, pub &'a Program);

impl Unit<'_> {
    /// As it was captured. A unit that cannot be read is empty, since an edit may mend it.
    pub fn read(&self) -> replace::Captured {
        let Self(_, program) = self;
        let prepared = self.prepare(&Edits::default(), Replacements::default());
        let (text, files) = match prepared.map(|(recipe, files)| (recipe.code, files)) {
            Ok((
                Code::Source(text) | Code::Binary(text) | Code::Spirv { module: text, .. },
                files,
            )) => (text, files),
            _ => Default::default(),
        };
        replace::Captured { parts: program.source.clone(), text, files }
    }

    pub fn prepare(
        &self,
        edits: &Edits,
        replacements: Replacements,
    ) -> Result<(Recipe, Vec<File>), Error> {
        let Self(folder, program) = *self;
        let captured = Options::split(&program.options, &edits.defines);
        let edited = edits.options.as_ref().map(|it| Options::split(it, &edits.defines));
        let leaves = |name: &&String| !stays_inside(Path::new(name));
        let outside = captured.folders.iter().chain(&captured.files).find(leaves).cloned();
        if let Some(path) = outside.or_else(|| captured.opening_a_file()) {
            return Err(Error::Outside(path));
        }
        let users_folders = edited.iter().flat_map(|it| &it.folders).map(PathBuf::from);
        let lookup = Lookup {
            folder: Some(folder),
            includes: program.includes.clone(),
            folders: captured.folders.clone(),
            users_folders: users_folders.chain(edits.folders.clone()).collect(),
            replaced: replacements.by_name,
            origins: replacements.origins,
            naming: edits.naming,
        };
        let options = edited.as_ref().unwrap_or(&captured).rest.clone();
        let mut parts = replacements.whole;
        if parts.is_empty() {
            if let Some(name) = program.binary.as_ref().or(program.spirv.as_ref()) {
                let (module, constants) = (folder.read(name)?, program.constants.clone());
                let code = match program.binary {
                    Some(_) => Code::Binary(module),
                    None => Code::Spirv { module, constants },
                };
                let file = File { path: folder.file(name)?, name: None, is_users: false };
                return Ok((Recipe { code, options }, vec![file]));
            }
            parts = program.source.iter().map(|it| lookup.file(it)).collect::<Result<_, _>>()?;
        }
        let in_capsule = |name: &String| {
            let mut places = captured.folders.iter().map(|folder| format!("{folder}/{name}"));
            lookup
                .file(name)
                .or_else(|error| places.find_map(|it| lookup.file(&it).ok()).ok_or(error))
        };
        let forced: Vec<File> = match &edited {
            Some(edited) => edited.files.iter().map(|it| forced(&lookup, it)).collect(),
            None => captured.files.iter().map(in_capsule).collect::<Result<_, _>>(),
        }?;
        let (forced, parts, defines) = (&forced, &parts, &edits.defines);
        let inlined = inline(&Job { lookup: &lookup, forced, parts, options: &options, defines })?;
        Ok((Recipe { code: Code::Source(inlined.text), options }, inlined.files))
    }
}
