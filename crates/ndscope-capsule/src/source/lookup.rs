//! Which file an `#include` means. A capsule's text never leads to a file outside the capsule,
//! except within the folders that the user has named.

use super::text::{decode, read_users};
use crate::{Error, Folder, Naming};
use ndscope_format::includes::{Reading, locate, tidy};
use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

#[derive(Clone, Debug, PartialEq)]
pub struct File {
    /// Absolute.
    pub path: PathBuf,
    /// In the capsule: its own name, or that of the file which it replaces.
    pub name: Option<String>,
    /// It is the user's own, so it may include any file.
    pub is_users: bool,
}

impl File {
    pub fn users(path: &Path) -> Result<Self, Error> {
        // Where it cannot be located, reading it tells why.
        let found = locate(path).map_or_else(|| read_users(path).map(|_| path.into()), Ok)?;
        Ok(Self { path: found, name: None, is_users: true })
    }

    pub fn text(&self) -> Result<Vec<u8>, Error> {
        let mut text = decode(read_users(&self.path)?);
        let end = memchr::memchr(0, &text).unwrap_or(text.len());
        // A program may hand over more than its string, and drivers stop at the NUL.
        if self.is_users && text[end..].iter().any(|it| *it != 0 && !it.is_ascii_whitespace()) {
            return Err(Error::Program(format!(
                "{} is not OpenCL C source: it has a NUL at byte {end}",
                self.shown()
            )));
        }
        text.truncate(end);
        Ok(text)
    }

    pub fn shown(&self) -> String {
        shown(&self.path)
    }
}

/// As editors can open it: from the working folder, if it lies there.
fn shown(path: &Path) -> String {
    let here = std::env::current_dir().ok().filter(|it| it.parent().is_some());
    let near = here.and_then(|here| path.strip_prefix(here).ok());
    near.unwrap_or(path).to_string_lossy().into_owned()
}

#[derive(Clone, Debug, Default)]
pub struct Lookup<'a> {
    pub folder: Option<&'a Folder>,
    pub includes: BTreeMap<String, String>,
    /// The capsule's `-I`.
    pub folders: Vec<String>,
    pub users_folders: Vec<PathBuf>,
    /// The user's files, by the tidy names of those that they replace.
    pub replaced: BTreeMap<String, File>,
    /// Where the capsule's files came from. They are compared, and never opened.
    pub origins: BTreeMap<String, String>,
    pub naming: Naming,
}

impl Lookup<'_> {
    /// For a `#line`.
    pub fn name(&self, file: &File) -> String {
        let name = file.name.as_ref().filter(|_| !file.is_users && self.naming != Naming::Paths);
        match (name, name.and_then(|it| self.origins.get(it))) {
            (_, Some(origin)) => shown(Path::new(origin)),
            (Some(name), None) if self.naming == Naming::Shared => name.clone(),
            _ => file.shown(),
        }
    }

    /// The capsule's file, or the user's in its place.
    pub fn file(&self, name: &str) -> Result<File, Error> {
        let tidied = tidy(Path::new(name)).to_string_lossy().into_owned();
        let (path, is_users) = match (self.replaced.get(&tidied), self.folder) {
            (Some(file), _) => (file.path.clone(), true),
            (None, Some(folder)) => (folder.file(&tidied)?, false),
            (None, None) => return Err(Error::Outside(name.to_owned())),
        };
        Ok(File { path, name: Some(tidied), is_users })
    }

    /// The files that `from` may mean, best first. `is_main` says that nothing includes `from`.
    pub fn candidates(&self, from: &File, is_main: bool, reading: &Reading) -> Vec<File> {
        let name = String::from_utf8_lossy(&reading.name);
        let path = ndscope_format::includes::as_path(&reading.name);
        let on_disk =
            |path: PathBuf| Some(File { path: locate(&path)?, name: None, is_users: true });
        let inside = |path: &Path| self.file(path.to_str()?).ok();
        let in_users_folder = |folder: &PathBuf| {
            (from.is_users || stays_inside(path)).then(|| on_disk(folder.join(path)))?
        };
        let in_users_folders = self.users_folders.iter().map(in_users_folder);
        let beside_on_disk =
            from.is_users.then(|| on_disk(from.path.with_file_name("").join(path)));
        let beside = from.name.as_ref().and_then(|it| inside(&Path::new(it).parent()?.join(path)));
        let listed = [&name[..], &tidy(path).to_string_lossy()]
            .map(|name| self.includes.get(name).and_then(|it| inside(Path::new(it))));
        let in_folders = self.folders.iter().map(|it| inside(&Path::new(it).join(path)));

        let is_near = !reading.is_angled;
        // Where the program took another header than the one beside this very file, so does an edit.
        let origin = |file: &File| self.origins.get(file.name.as_ref()?).map(PathBuf::from);
        let was_passed_over = |near: &File| {
            let taken = listed.iter().flatten().find_map(origin);
            is_main
                && origin(from).is_some_and(|it| it == from.path)
                && taken.is_some_and(|it| it != near.path)
        };
        let near = beside_on_disk.clone().flatten().filter(|it| is_near && !was_passed_over(it));
        let mut order = vec![near];
        // A driver gets the main source as a text, with nothing beside it.
        order.push(beside.clone().filter(|_| is_near && !is_main && !from.is_users));
        order.extend(in_users_folders);
        order.push(beside.clone().filter(|_| is_near && !is_main));
        order.extend(listed);
        order.push(beside.clone().filter(|_| is_near));
        order.extend(in_folders);
        order.extend([beside_on_disk.flatten(), beside, inside(path)]);
        order.push(from.is_users.then(|| on_disk(path.to_owned())).flatten());
        order.into_iter().flatten().collect()
    }
}

/// Whether `path`, by its spelling, lies within the folder that it starts from.
pub fn stays_inside(path: &Path) -> bool {
    tidy(path).components().all(|part| matches!(part, Component::Normal(_)))
}
