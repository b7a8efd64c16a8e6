//! A result of several files.

use super::draft::Draft;
use super::interrupts::{self, Leftover};
use super::{cannot_write, is_stream, resolve};
use anyhow::{Context, ensure};
use ndscope_report::export::CreateFile;
use std::io;
use std::path::Path;

/// A folder whose new files take their names once all are whole. Its other files stay.
pub struct Folder<'a>(pub &'a Path);

impl Folder<'_> {
    pub fn write(self, fill: impl FnOnce(CreateFile<'_>) -> io::Result<()>) -> anyhow::Result<()> {
        let write = || {
            let folder = resolve(self.0)?;
            ensure!(folder.is_dir() || !folder.exists(), "it is a file, and a folder is needed");
            let make = || std::fs::create_dir(&folder).map(|()| ((), folder.clone()));
            let new_folder = (!folder.exists()).then(|| Leftover::create(make)).transpose()?;
            let mut drafts = Vec::new();
            fill(&mut |name| {
                let draft = draft(&folder.join(name))
                    .map_err(|error| io::Error::other(format!("{name}: {error}")))?;
                let file = draft.file().try_clone();
                drafts.push(draft);
                file
            })?;
            interrupts::held_back(|| drafts.into_iter().try_for_each(Draft::keep))?;
            new_folder.into_iter().for_each(|((), folder)| folder.keep());
            Ok(())
        };
        write().with_context(|| cannot_write(self.0))
    }
}

/// A link in the folder is replaced, since it may lead to any file of the user's.
fn draft(path: &Path) -> io::Result<Draft> {
    if is_stream(path) {
        return Err(io::Error::other("it is not a plain file"));
    }
    Draft::of(path)
}
