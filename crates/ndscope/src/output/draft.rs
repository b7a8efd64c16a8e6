//! A temporary file, which neither an error nor Ctrl-C leaves behind.

use super::interrupts::Leftover;
use std::fs::File;
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

pub struct Draft {
    file: File,
    name: Leftover,
    target: PathBuf,
}

impl Draft {
    /// It lies beside `target`, and has the permissions of what it will replace.
    pub fn of(target: &Path) -> io::Result<Self> {
        // Renaming would also replace a file that the user has protected.
        let replaced = match File::options().write(true).open(target) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            opened => Some(opened?.metadata()?.permissions()),
        };
        let (file, name) = create(target.parent().unwrap_or(target), 0o666)?;
        // Some file systems have no permissions.
        _ = replaced.map(|permissions| file.set_permissions(permissions));
        Ok(Self { file, name, target: target.to_owned() })
    }

    /// One that only this user can read, and that is not to be kept.
    pub fn scratch(folder: &Path) -> io::Result<Self> {
        let (file, name) = create(folder, 0o600)?;
        Ok(Self { file, target: name.path().to_owned(), name })
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    pub fn path(&self) -> &Path {
        self.name.path()
    }

    pub fn keep(self) -> io::Result<()> {
        std::fs::rename(self.name.path(), &self.target)?;
        self.name.keep();
        Ok(())
    }
}

fn create(folder: &Path, mode: u32) -> io::Result<(File, Leftover)> {
    Leftover::create(|| {
        // `tempfile` would add the draft's name to an error.
        let open = |path: &Path| {
            File::options().read(true).write(true).create_new(true).mode(mode).open(path)
        };
        Ok(tempfile::Builder::new().prefix(".ndscope-").make_in(folder, open)?.keep()?)
    })
}
