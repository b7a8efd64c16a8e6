//! Writes a result so that its path never holds half of it.

mod draft;
mod folder;
mod interrupts;
mod tree;

use anyhow::{Context, ensure};
use draft::Draft;
pub use folder::Folder;
pub use interrupts::held_back;
use std::fs::{self, File};
use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};
pub use tree::Tree;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// A file that takes its path only once it is whole. A pipe or a device is written as it is, and
/// `-` is stdout.
pub struct Output {
    path: PathBuf,
    target: Target,
}

enum Target {
    /// The path without links.
    File(PathBuf),
    Open(File),
    /// Opened late, since that waits for a reader.
    Pipe,
}

impl Output {
    /// Fails at once on a path that cannot be written. Nothing is left there until the writing.
    pub fn create(path: &Path) -> anyhow::Result<Self> {
        let target = target(path).with_context(|| cannot_write(path))?;
        Ok(Self { path: path.to_owned(), target })
    }

    pub fn is_terminal(&self) -> bool {
        matches!(&self.target, Target::Open(file) if file.is_terminal())
    }

    pub fn write(self, fill: impl FnOnce(&File) -> io::Result<()>) -> anyhow::Result<()> {
        let written = match &self.target {
            Target::File(path) => Draft::of(path).and_then(|draft| {
                fill(draft.file())?;
                draft.keep()
            }),
            Target::Open(file) => fill(file),
            Target::Pipe => File::options().write(true).open(&self.path).and_then(|it| fill(&it)),
        };
        match written {
            // A reader that has seen enough, such as `head`.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => written.with_context(|| cannot_write(&self.path)),
        }
    }

    /// For a writer that opens an empty file itself, and moves about in it.
    pub fn write_by_name(self, fill: impl FnOnce(&Path) -> io::Result<()>) -> anyhow::Result<()> {
        if let Target::File(path) = &self.target {
            let write = |draft: Draft| fill(draft.path()).and_then(|()| draft.keep());
            return Draft::of(path).and_then(write).with_context(|| cannot_write(&self.path));
        }
        let folder = std::env::temp_dir();
        let draft = Draft::scratch(&folder).and_then(|draft| fill(draft.path()).map(|()| draft));
        let draft = draft.with_context(|| format!("cannot write in {}", folder.display()))?;
        self.write(|mut file| io::copy(&mut draft.file(), &mut file).map(drop))
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

fn target(path: &Path) -> anyhow::Result<Target> {
    let stdout = || io::stdout().as_fd().try_clone_to_owned().map(File::from);
    if path == Path::new("-") {
        return Ok(Target::Open(stdout()?));
    }
    ensure!(!path.is_dir(), "it is a folder");
    ensure!(!path.as_os_str().as_encoded_bytes().ends_with(b"/"), "it is the name of a folder");
    if !is_stream(path) {
        let file = resolve(path)?;
        let is_recorded = file.exists() && ndscope_trace::is_part_of_trace(&file);
        ensure!(!is_recorded, "it is part of a trace");
        Draft::of(&file)?;
        return Ok(Target::File(file));
    }
    let found = fs::metadata(path)?;
    let is_same = |file: &File| {
        file.metadata().is_ok_and(|it| (it.dev(), it.ino()) == (found.dev(), found.ino()))
    };
    Ok(match stdout().ok().filter(is_same) {
        // Opened again, it would have a position of its own.
        Some(stdout) => Target::Open(stdout),
        None if found.file_type().is_fifo() => Target::Pipe,
        None => Target::Open(File::options().append(true).open(path)?),
    })
}

/// Whether `path` names stdout, a pipe, a device or a descriptor, none of which can be replaced.
pub fn is_stream(path: &Path) -> bool {
    path == Path::new("-")
        || fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
        || resolve(path).is_ok_and(|path| path.starts_with("/proc") && path.is_file())
}

/// Follows links, even to what does not exist yet, but not those in /proc that stand for
/// descriptors.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
            return path.canonicalize();
        };
        let folder = folder.canonicalize()?;
        let plain = folder.join(name);
        match fs::read_link(&plain) {
            Ok(next) if !folder.starts_with("/proc") => path = folder.join(next),
            _ => return Ok(plain),
        }
    }
    Err(io::Error::other("its links lead in a circle"))
}

/// Refuses a path that is the trace's folder or lies in it.
pub fn ensure_outside(path: &Path, trace: &Path) -> anyhow::Result<()> {
    let both = resolve(path).ok().zip(trace.canonicalize().ok());
    let is_inside = !is_stream(path) && both.is_some_and(|(path, trace)| path.starts_with(trace));
    ensure!(!is_inside, "{}: it is part of the trace; choose a path outside", cannot_write(path));
    Ok(())
}
