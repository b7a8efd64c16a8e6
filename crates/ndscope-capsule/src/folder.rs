//! The only way from a path in a manifest to a file.

use crate::Error;
use std::io;
use std::path::{Component, Path, PathBuf};

/// A capsule's folder, by its path without links.
#[derive(Clone, Debug)]
pub struct Folder(PathBuf);

impl Folder {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let found = path.canonicalize();
        found.map(Self).map_err(|cause| Error::Unreadable { path: path.to_owned(), cause })
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The plain file that `name` stands for. Neither `..` nor a link may lead out of the folder.
    pub fn file(&self, name: &str) -> Result<PathBuf, Error> {
        // Judged by its spelling first, so that an error tells nothing of what lies outside.
        let depth = Path::new(name).components().try_fold(0_usize, |depth, part| match part {
            Component::Normal(_) => Some(depth + 1),
            Component::CurDir => Some(depth),
            Component::ParentDir => depth.checked_sub(1),
            Component::RootDir | Component::Prefix(_) => None,
        });
        depth.ok_or_else(|| Error::Outside(name.to_owned()))?;
        let unreadable = |cause| Error::Unreadable { path: self.0.join(name), cause };
        match self.0.join(name).canonicalize().map_err(unreadable)? {
            path if !path.starts_with(&self.0) => Err(Error::Outside(name.to_owned())),
            path if !path.is_file() => Err(unreadable(io::Error::other("it is not a plain file"))),
            path => Ok(path),
        }
    }

    pub fn read(&self, name: &str) -> Result<Vec<u8>, Error> {
        let path = self.file(name)?;
        std::fs::read(&path).map_err(|cause| Error::Unreadable { path, cause })
    }
}
