//! Writes a result so that its path never holds half of it.

use anyhow::Context;
use std::fs::File;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// A file that takes its path only once it is whole.
pub struct Output {
    path: PathBuf,
    draft: NamedTempFile,
}

impl Output {
    /// Fails at once on a path that cannot be written.
    pub fn create(path: &Path) -> anyhow::Result<Self> {
        anyhow::ensure!(!path.is_dir(), "cannot write {}: it is a folder", path.display());
        let folder = path.parent().filter(|it| !it.as_os_str().is_empty());
        let draft = tempfile::Builder::new()
            .permissions(std::fs::Permissions::from_mode(0o666))
            .tempfile_in(folder.unwrap_or(Path::new(".")))
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self { path: path.to_owned(), draft })
    }

    pub fn write(self, fill: impl FnOnce(&File) -> std::io::Result<()>) -> anyhow::Result<()> {
        let written = fill(self.draft.as_file());
        let kept = written.and_then(|()| Ok(self.draft.persist(&self.path).map(drop)?));
        kept.with_context(|| format!("cannot write {}", self.path.display()))
    }
}
