//! Puts a program's source and headers into a capsule.

use super::matching::{Piece, pieces};
use super::options::{Options, quoted};
use super::search::{Listing, Places};
use super::text::read_users;
use crate::recipe::inline_file;
use crate::{Error, Writer};
use ndscope_format::includes::{Header, as_path, tidy};
use ndscope_model::capsule::Program;
use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

const FOLDER: &str = "source";

/// Writes files under `source/`. Those from the disk keep their names and their places relative
/// to each other, so that `#include "../x.h"` still finds its file.
pub struct Sources<'a> {
    writer: &'a Writer,
    places: Places,
    /// The text of each file, by its name in the capsule.
    written: BTreeMap<PathBuf, Vec<u8>>,
    origins: BTreeMap<String, String>,
    /// Folders of the disk, each with the one that stands for it in the capsule.
    roots: Vec<(PathBuf, PathBuf)>,
}

impl<'a> Sources<'a> {
    pub fn new(writer: &'a Writer, places: Places) -> Self {
        let (written, origins, roots) = Default::default();
        Self { writer, places, written, origins, roots }
    }

    /// Stores one text as the driver got it: a whole program, or one compiled part of a link.
    ///
    /// `headers` are those of `ndscope_format::includes::collect`. The text is split where it
    /// matches files on disk; joined, the result's `source` gives it back byte for byte. The
    /// result's options have no `-I`.
    pub fn add(
        &mut self,
        source: &[u8],
        options: &str,
        headers: &[Header],
        kernel: &str,
    ) -> Result<Program, Error> {
        let options = Options::split(options, &[]);
        let of_headers = headers.iter().filter_map(|it| Some(it.path.as_ref()?.parent()?.into()));
        let folders = Vec::from_iter(options.folders.iter().map(PathBuf::from).chain(of_headers));
        let listing = Listing::of(&self.places, &folders, self.writer.folder());
        self.store(source, &pieces(source, kernel, &listing.files), &options, headers)
    }

    /// Stores a file of the user's with its headers, as `prepare_file` finds them.
    pub fn add_file(
        &mut self,
        path: &Path,
        options: &str,
        folders: &[PathBuf],
    ) -> Result<Program, Error> {
        let (inlined, options) = inline_file(path, options, folders)?;
        let header = |name: &[u8], path: &PathBuf, is_beside| {
            let text = read_users(path)?;
            Ok(Header { name: name.to_vec(), path: Some(path.clone()), is_beside, text })
        };
        let included = inlined.found.iter().map(|(name, from, path)| {
            header(name, path, tidy(&from.with_file_name("").join(as_path(name))) == *path)
        });
        let forced = options.files.iter().zip(&inlined.forced);
        let forced = forced.map(|(name, path)| header(name.as_bytes(), path, false));
        let headers: Vec<Header> = included.chain(forced).collect::<Result<_, Error>>()?;
        let (source, path) = (read_users(path)?, super::File::users(path)?.path);
        self.store(&source, &[(0..source.len(), Some(path))], &options, &headers)
    }

    /// The options of a program without source, which must not name files either.
    pub fn without_paths(options: &str) -> String {
        Options::split(options, &[]).rest
    }

    /// For `Manifest::origins`.
    pub fn finish(self) -> BTreeMap<String, String> {
        self.origins
    }

    fn store(
        &mut self,
        source: &[u8],
        pieces: &[Piece],
        options: &Options,
        headers: &[Header],
    ) -> Result<Program, Error> {
        let of_headers = headers.iter().filter_map(|it| Some((it.path.as_deref()?, &it.text[..])));
        let of_pieces =
            pieces.iter().filter_map(|it| Some((it.1.as_deref()?, &source[it.0.clone()])));
        let from_disk = Vec::from_iter(of_headers.chain(of_pieces));
        let (root, folder) = self.root(&from_disk);
        let mut names = BTreeMap::new();
        for &(path, text) in &from_disk {
            let name = self.write(folder.join(path.strip_prefix(&root).unwrap_or(path)), text)?;
            self.origins.insert(name.clone(), path.to_string_lossy().into_owned());
            names.insert((path, text), name);
        }

        let mut program = Program { options: options.rest.clone(), ..Program::default() };
        for (index, (range, path)) in pieces.iter().enumerate() {
            let text = &source[range.clone()];
            let made = match index {
                _ if pieces.len() == 1 => "program.cl",
                0 => "prefix.cl",
                _ if index + 1 == pieces.len() => "suffix.cl",
                _ => "between.cl",
            };
            program.source.push(match path {
                Some(path) => names[&(path.as_path(), text)].clone(),
                None => self.write(Path::new(FOLDER).join(made), text)?,
            });
        }

        let is_taken = |name: &Path| self.written.keys().any(|it| it.starts_with(name));
        let embedded = unused(Path::new(FOLDER).join("embedded"), is_taken);
        for header in headers {
            let spelling = as_path(&header.name);
            let file = match header.path.as_deref() {
                Some(path) => names[&(path, &header.text[..])].clone(),
                None => self.write(embedded.join(confined(spelling)), &header.text)?,
            };
            // By way of a link to a folder, a header lies elsewhere than its name says.
            let leads_to_it =
                |from: &&Path| Some(tidy(&from.with_file_name("").join(spelling))) == header.path;
            let name = String::from_utf8_lossy(&header.name).into_owned();
            if !header.is_beside {
                program.includes.insert(name, file);
            } else if !from_disk.iter().map(|it| &it.0).any(leads_to_it) {
                program.includes.entry(name).or_insert(file);
            }
        }
        for file in options.files.iter().filter_map(|name| program.includes.get(name)) {
            program.options = format!("{} -include {}", program.options, quoted(file));
        }
        program.options = program.options.trim().to_owned();
        Ok(program)
    }

    /// The folder that holds all of `files`, and its place in the capsule.
    fn root(&mut self, files: &[(&Path, &[u8])]) -> (PathBuf, PathBuf) {
        let fits = |(root, folder): &(PathBuf, PathBuf)| {
            files.iter().all(|(path, text)| {
                path.strip_prefix(root).is_ok_and(|it| !self.clashes(&folder.join(it), text))
            })
        };
        if let Some(known) = self.roots.iter().find(|it| fits(it)) {
            return known.clone();
        }
        let mut ancestors = files.first().into_iter().flat_map(|it| it.0.ancestors().skip(1));
        let shared = ancestors.find(|root| files.iter().all(|it| it.0.starts_with(root)));
        let root = shared.unwrap_or(Path::new("/")).to_owned();
        let folders = (2..).map(|number| Path::new(FOLDER).join(number.to_string()));
        let mut choices = [FOLDER.into()].into_iter().chain(folders).map(|it| (root.clone(), it));
        let is_free = |folder: &Path| !self.written.keys().any(|it| it.starts_with(folder));
        let chosen = choices.find(|it| is_free(&it.1)).expect("the numbers do not end");
        self.roots.push(chosen.clone());
        chosen
    }

    fn clashes(&self, name: &Path, text: &[u8]) -> bool {
        self.written.iter().any(|(other, known)| match other == name {
            true => known != text,
            false => other.starts_with(name) || name.starts_with(other),
        })
    }

    /// Gives the name, which is another if `name` holds other text.
    fn write(&mut self, name: PathBuf, text: &[u8]) -> Result<String, Error> {
        let mut name = PathBuf::from(name.to_string_lossy().into_owned());
        if name.ancestors().skip(1).any(|folder| self.written.contains_key(folder)) {
            name = Path::new(FOLDER).join(name.file_name().unwrap_or_default());
        }
        let name = unused(name, |name| self.clashes(name, text));
        let spelt = name.to_string_lossy().into_owned();
        self.writer.write(&spelt, text)?;
        self.written.insert(name, text.to_vec());
        Ok(spelt)
    }
}

/// `x.cl`, or else `x-2.cl` and so on.
fn unused(name: PathBuf, is_taken: impl Fn(&Path) -> bool) -> PathBuf {
    let stem = name.file_stem().unwrap_or_default().to_string_lossy();
    let ending = name.extension().map_or(String::new(), |it| format!(".{}", it.display()));
    let others = (2..).map(|number| name.with_file_name(format!("{stem}-{number}{ending}")));
    [name.clone()].into_iter().chain(others).find(|it| !is_taken(it)).unwrap_or_default()
}

/// A program may give an embedded header any name.
fn confined(name: &Path) -> PathBuf {
    let parts = tidy(name);
    let parts =
        PathBuf::from_iter(parts.components().filter(|it| matches!(it, Component::Normal(_))));
    if parts.as_os_str().is_empty() { "header.h".into() } else { parts }
}
