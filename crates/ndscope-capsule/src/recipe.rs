//! Reads a program, with the user's edits, into a recipe that needs no file.

use crate::replace::{self, Replacements};
use crate::source::{
    File, Inlined, Job, Lookup, Options, claim, decode, inline, read_users, value_in,
};
use crate::unit::{Unit, forced};
use crate::{Error, Folder};
use ndscope_format::includes::is_word_byte;
use ndscope_model::capsule::{Code, Diagnostic, Manifest, Program, Recipe};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

const SPIRV_MAGIC: [u8; 4] = 0x0723_0203_u32.to_le_bytes();

/// What the user changes in a capsule's program, for one build.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Edits {
    /// The user's own files. Each replaces the capsule's file with the same origin, or else the one
    /// with the same name, or else the one that defines the kernel.
    pub sources: Vec<PathBuf>,
    /// The user's folders, in which headers are looked for before the capsule.
    pub folders: Vec<PathBuf>,
    /// In place of the options with which the kernel's source is compiled.
    pub options: Option<String>,
    /// Macros, each in place of any `-D` or `#define` of its name.
    pub defines: Vec<(String, String)>,
    pub naming: Naming,
}

impl Edits {
    /// Whether the code stays as it was captured.
    pub fn is_empty(&self) -> bool {
        *self == Self { naming: self.naming, ..Self::default() }
    }
}

/// What the compiler is told that the capsule's files are called.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Naming {
    #[default]
    Paths,
    /// By the files that they came from, and the others by their paths.
    Origins,
    /// Likewise, but the others by their names inside the capsule, so that all capsules of one
    /// program give the same text.
    Shared,
}

#[derive(Clone, Debug)]
pub struct Prepared {
    pub recipe: Recipe,
    /// Every file that was read.
    pub files: Vec<PathBuf>,
}

impl Prepared {
    /// Gives each message about one of the files the text of its line.
    pub fn quote(&self, diagnostics: &mut [Diagnostic]) {
        let mut texts = BTreeMap::new();
        for diagnostic in diagnostics {
            let Some((file, line)) = diagnostic.file.clone().zip(diagnostic.line) else { continue };
            let text = texts.entry(file).or_insert_with_key(|file| {
                let path = std::path::absolute(file).ok().filter(|it| self.files.contains(it))?;
                Some(String::from_utf8_lossy(&decode(read_users(&path).ok()?)).into_owned())
            });
            let index = (line as usize).wrapping_sub(1);
            diagnostic.source = text.as_ref().and_then(|it| Some(it.lines().nth(index)?.into()));
        }
    }
}

pub fn prepare(folder: &Folder, manifest: &Manifest, edits: &Edits) -> Result<Prepared, Error> {
    edits.defines.iter().try_for_each(check_define)?;
    let units = Vec::from_iter(units(&manifest.program).into_iter().map(|it| Unit(folder, it)));
    // Which unit and which file an edit is for shows only in the program as it was captured.
    let is_plain = units.len() == 1 && edits.sources.is_empty() || *edits == Edits::default();
    let captured = if is_plain { Vec::new() } else { Vec::from_iter(units.iter().map(Unit::read)) };
    let main = replace::main_unit(&captured, &manifest.kernel);
    let replacements = replace::choose(&edits.sources, &captured, main, manifest)?;
    if !edits.defines.is_empty() && units[main].1.source.is_empty() && replacements.whole.is_empty()
    {
        return Err(Error::Program(format!(
            "the macro {} cannot be changed: the capsule holds its kernel compiled, without source\n\
             give the source with --source",
            edits.defines[0].0
        )));
    }

    let mut files = Vec::new();
    let mut recipes = Vec::new();
    for (index, unit) in units.iter().enumerate() {
        let value = |index: usize, name| {
            let text = captured.get(index).map_or(&[][..], |it| &it.text);
            value_in(text, &units[index].1.options, name)
        };
        // A unit that was given another value than the kernel's means something else by the name.
        let shares = |name| value(index, name).zip(value(main, name)).is_none_or(|(a, b)| a == b);
        let edits = Edits {
            sources: Vec::new(),
            folders: edits.folders.clone(),
            options: edits.options.clone().filter(|_| index == main),
            defines: edits.defines.iter().filter(|it| shares(&it.0)).cloned().collect(),
            naming: edits.naming,
        };
        let whole = if index == main { replacements.whole.clone() } else { Vec::new() };
        let replacements = Replacements { whole, ..replacements.clone() };
        let (recipe, read) = unit.prepare(&edits, replacements)?;
        recipes.push(recipe);
        files.extend(read.into_iter().map(|file| file.path));
    }
    files.sort();
    files.dedup();
    Ok(Prepared { recipe: assemble(&manifest.program, &mut recipes.into_iter()), files })
}

/// For OpenCL C or SPIR-V outside any capsule. `folders` come after the `-I` in `options`.
pub fn prepare_file(path: &Path, options: &str, folders: &[PathBuf]) -> Result<Prepared, Error> {
    let module = read_users(path)?;
    if module.starts_with(&SPIRV_MAGIC) {
        let code = Code::Spirv { module, constants: BTreeMap::new() };
        return Ok(Prepared {
            recipe: Recipe { code, options: options.into() },
            files: vec![path.into()],
        });
    }
    let (inlined, options) = inline_file(path, options, folders)?;
    let files = inlined.files.into_iter().map(|file| file.path).collect();
    Ok(Prepared {
        recipe: Recipe { code: Code::Source(inlined.text), options: options.rest },
        files,
    })
}

pub(crate) fn inline_file(
    path: &Path,
    options: &str,
    folders: &[PathBuf],
) -> Result<(Inlined, Options), Error> {
    let options = Options::split(options, &[]);
    let users_folders = options.folders.iter().map(PathBuf::from).chain(folders.to_vec()).collect();
    let lookup = Lookup { users_folders, ..Lookup::default() };
    let forced: Result<Vec<_>, _> = options.files.iter().map(|it| forced(&lookup, it)).collect();
    let (forced, parts) = (&forced?, &[File::users(path)?]);
    let job = Job { lookup: &lookup, forced, parts, options: &options.rest, defines: &[] };
    Ok((inline(&job)?, options))
}

/// The value with which `kernel` is built, if `name` has one: from a `-D`, from a `#define` outside
/// any condition, or from the default under an `#ifndef` of that name.
pub fn macro_value(recipe: &Recipe, kernel: &str, name: &str) -> Option<String> {
    let mut recipe = recipe.clone();
    let units = sources_of(&mut recipe, kernel);
    units.into_iter().find_map(|(text, options)| value_in(text, options, name))
}

/// The text and the options of each source in `recipe`, first the one that defines `kernel`.
pub fn sources_of<'a>(recipe: &'a mut Recipe, kernel: &str) -> Vec<(&'a mut Vec<u8>, &'a str)> {
    match &mut recipe.code {
        Code::Source(text) => vec![(text, &recipe.options)],
        Code::Link(parts) => {
            let mut all = Vec::from_iter(parts.iter_mut().flat_map(|it| sources_of(it, kernel)));
            all.sort_by_cached_key(|(text, _)| std::cmp::Reverse(claim(text, kernel)));
            all
        }
        Code::Binary(_) | Code::Spirv { .. } => Vec::new(),
    }
}

fn check_define((name, value): &(String, String)) -> Result<(), Error> {
    let is_name =
        name.bytes().all(is_word_byte) && name.starts_with(|it: char| !it.is_ascii_digit());
    match is_name && !value.contains(['\n', '\r', '\0']) && !value.trim_end().ends_with('\\') {
        true => Ok(()),
        false => {
            Err(Error::Program(format!("`{name}={value}` is not a macro with a one-line value")))
        }
    }
}

/// The programs that are compiled or loaded by themselves, in order.
fn units(program: &Program) -> Vec<&Program> {
    if program.link.is_empty() {
        vec![program]
    } else {
        program.link.iter().flat_map(units).collect()
    }
}

fn assemble(program: &Program, units: &mut impl Iterator<Item = Recipe>) -> Recipe {
    if program.link.is_empty() {
        return units.next().expect("each unit has a recipe");
    }
    let parts = program.link.iter().map(|part| assemble(part, units)).collect();
    Recipe { code: Code::Link(parts), options: Options::split(&program.options, &[]).rest }
}
