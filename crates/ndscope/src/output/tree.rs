//! A result of many files in folders, to which other hosts may be adding at the same time.

use super::interrupts::{self, Leftover};
use super::{cannot_write, resolve};
use anyhow::{Context, ensure};
use ndscope_report::export::parquet::parts::CreatePart;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// Its new files wait in a hidden folder, and take their paths once all are whole. Others stay.
pub struct Tree<'a>(pub &'a Path);

impl Tree<'_> {
    pub fn write(self, fill: impl FnOnce(CreatePart<'_>) -> io::Result<()>) -> anyhow::Result<()> {
        let write = || {
            let folder = resolve(self.0)?;
            ensure!(folder.is_dir() || !folder.exists(), "it is a file, and a folder is needed");
            let new_folder =
                match Leftover::create(|| Ok((fs::create_dir(&folder)?, folder.clone()))) {
                    Err(error) if error.kind() == io::ErrorKind::AlreadyExists => None,
                    made => Some(made?.1),
                };
            let ((), hidden) = Leftover::create(|| {
                let make = |path: &Path| fs::create_dir(path);
                Ok(tempfile::Builder::new().prefix(".ndscope-").make_in(&folder, make)?.keep()?)
            })?;
            let drafts = Mutex::new(Vec::new());
            fill(&|name| {
                let mut drafts = drafts.lock().unwrap_or_else(PoisonError::into_inner);
                let path = hidden.path().join(drafts.len().to_string());
                let (file, draft) = Leftover::create(|| Ok((File::create_new(&path)?, path)))?;
                drafts.push((draft, folder.join(name)));
                Ok(file)
            })?;
            let drafts = drafts.into_inner().unwrap_or_else(PoisonError::into_inner);
            interrupts::held_back(|| keep(drafts))?;
            new_folder.into_iter().for_each(Leftover::keep);
            Ok(())
        };
        write().with_context(|| cannot_write(self.0))
    }
}

/// What can fail comes first. Leftovers are forgotten fastest from the newest back.
fn keep(drafts: Vec<(Leftover, PathBuf)>) -> anyhow::Result<()> {
    for (_, path) in &drafts {
        ensure!(!path.is_dir(), "{} is a folder", path.display());
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder).with_context(|| folder.display().to_string())?;
    }
    for (draft, path) in drafts.into_iter().rev() {
        fs::rename(draft.path(), &path).with_context(|| path.display().to_string())?;
        draft.keep();
    }
    Ok(())
}
