//! Where results go on this machine. A result takes its place only once it is verified, and the
//! host has no say in where that is.

use super::inputs::strings;
use crate::commands::report::check_path;
use crate::output::Output;
use anyhow::{Context, bail, ensure};
use ndscope_capsule::Folder;
use ndscope_model::capsule::MANIFEST;
use ndscope_remote::{Connection, Name, Offer};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

/// Inside a result's folder: what has been copied so far.
const PARTIAL: &str = ".ndscope-partial";
/// Where a capture puts a capsule's files.
const CAPTURED: [&str; 3] = ["memory", "binary", "source"];

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Trace,
    Capsule,
    /// `.npy` files, in a folder that may hold anything.
    Arrays,
    File,
}

#[derive(Clone)]
pub struct Target {
    pub path: PathBuf,
    pub kind: Kind,
    /// A trace or a capsule that is there is replaced.
    pub replaces: bool,
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

impl Target {
    /// Refuses what a local run would, and gives the files that must go.
    pub fn check(&self) -> anyhow::Result<Vec<PathBuf>> {
        let path = &self.path;
        let is_partial =
            |it: io::Result<fs::DirEntry>| it.is_ok_and(|it| it.file_name() == PARTIAL);
        let is_vacant = !path.exists() || path.read_dir().is_ok_and(|mut it| it.all(is_partial));
        match self.kind {
            Kind::File => check_path(path)?,
            _ if is_vacant => {}
            Kind::Arrays => ensure!(path.is_dir(), "{}: it is not a folder", cannot_write(path)),
            Kind::Trace => return Ok(ndscope_launch::replaced_files(path, self.replaces)?),
            Kind::Capsule if !path.join(MANIFEST).exists() => {
                bail!(ndscope_capsule::Error::Occupied(path.into()))
            }
            Kind::Capsule if !self.replaces => bail!(ndscope_capsule::Error::Exists(path.into())),
            Kind::Capsule => return Ok(captured_files(path)),
        }
        Ok(Vec::new())
    }

    /// Whether it has made the folder.
    pub fn make_folder(&self) -> anyhow::Result<bool> {
        let is_new = self.kind != Kind::File && !self.path.exists();
        // Memory may be confidential.
        let mode = if self.kind == Kind::Trace { 0o777 } else { 0o700 };
        let made =
            is_new.then(|| fs::DirBuilder::new().recursive(true).mode(mode).create(&self.path));
        made.transpose().with_context(|| cannot_write(&self.path))?;
        Ok(is_new)
    }

    /// `inside` is a file's path within the result.
    fn takes(&self, inside: &Path) -> bool {
        match (self.kind, inside.iter().count()) {
            (Kind::File, depth) => depth == 0,
            (Kind::Arrays, depth) => depth == 1 && inside.extension().is_some_and(|it| it == "npy"),
            (_, depth) => depth != 0 && !inside.starts_with(PARTIAL),
        }
    }

    /// Keeps a second `fetch` out while the result is open.
    fn open_partial(&self) -> anyhow::Result<File> {
        let partial = self.path.join(PARTIAL);
        self.make_folder()?;
        let lock = fs::create_dir_all(&partial).and_then(|()| File::open(&partial));
        let lock = lock.with_context(|| cannot_write(&self.path))?;
        let is_taken = matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock));
        ensure!(!is_taken, "another ndscope is copying into {}", self.path.display());
        Ok(lock)
    }

    /// Each file is given by its path within the result, and that of its copy.
    fn install(&self, mut files: Vec<(&Path, &PathBuf)>) -> anyhow::Result<()> {
        if self.kind == Kind::File {
            Output::create(&self.path)?.write(|mut file| {
                io::copy(&mut File::open(files[0].1)?, &mut file)?;
                if file.metadata()?.is_file() { file.sync_all() } else { Ok(()) }
            })?;
            sync_folder(&self.path.with_file_name("."));
            return Ok(());
        }
        // The manifest goes first and comes last, so that no folder has one without its files.
        files.sort_by_key(|it| it.0 == Path::new(MANIFEST));
        let replaced = self.check()?;
        let mut folders = BTreeSet::from([self.path.join("..")]);
        let install = || {
            ndscope_launch::remove_replaced(replaced)?;
            for (inside, copy) in files {
                let above = Vec::from_iter(inside.ancestors().skip(1).map(|it| self.path.join(it)));
                if above.iter().rev().skip(1).any(|it| it.is_symlink()) {
                    return Err(io::Error::other(format!(
                        "a link is in the way of {}",
                        inside.display()
                    )));
                }
                fs::create_dir_all(&above[0])?;
                fs::rename(copy, self.path.join(inside))?;
                folders.extend(above);
            }
            fs::remove_dir_all(self.path.join(PARTIAL))
        };
        install().with_context(|| cannot_write(&self.path))?;
        folders.iter().for_each(|it| sync_folder(it));
        Ok(())
    }
}

/// Some file systems cannot.
fn sync_folder(folder: &Path) {
    _ = File::open(folder).and_then(|it| it.sync_all());
}

/// The manifest, and those of its files that a capture has made.
fn captured_files(capsule: &Path) -> Vec<PathBuf> {
    let manifest = capsule.join(MANIFEST);
    let json = serde_json::from_slice(&fs::read(&manifest).unwrap_or_default()).unwrap_or_default();
    let names = strings(&json)
        .into_iter()
        .filter(|name| CAPTURED.iter().any(|it| Path::new(name).starts_with(it)));
    let folder = Folder::open(capsule).ok();
    let files = BTreeSet::from_iter(names.filter_map(|name| folder.as_ref()?.file(name).ok()));
    [manifest].into_iter().chain(files).collect()
}

fn inside(name: &Name) -> &Path {
    name.path().strip_prefix(name.first()).unwrap_or(name.path())
}

/// What a result seems to be, by its files.
pub fn kind_of(offer: &Offer, result: &OsStr) -> Kind {
    let mut files = offer.files.iter().filter(|it| it.0.first() == result).map(|it| inside(&it.0));
    match files.clone().any(|it| it.as_os_str().is_empty()) {
        true => Kind::File,
        false if files.any(|it| it == Path::new(MANIFEST)) => Kind::Capsule,
        false => Kind::Trace,
    }
}

pub struct Brought {
    pub targets: Vec<Target>,
    /// What an earlier attempt had copied.
    pub resumed_bytes: u64,
}

/// `target_of` gets the name that the host gives to each result.
pub fn bring(
    connection: &Connection<'_>,
    offer: &Offer,
    target_of: impl Fn(&OsStr) -> anyhow::Result<Target>,
) -> anyhow::Result<Brought> {
    let results = BTreeSet::from_iter(offer.files.iter().map(|it| it.0.first()));
    let targets = results.into_iter().map(|it| Ok((it, target_of(it)?)));
    let targets = targets.collect::<anyhow::Result<BTreeMap<_, _>>>()?;
    let stray =
        offer.files.iter().map(|it| &it.0).find(|it| !targets[it.first()].takes(inside(it)));
    if let Some(name) = stray {
        bail!(unasked(name.path().as_os_str()));
    }
    let (mut locks, mut scratch) = (Vec::new(), None);
    for target in targets.values() {
        target.check()?;
        match target.kind {
            Kind::File if scratch.is_some() => {}
            Kind::File => {
                scratch = Some(tempfile::tempdir().context("cannot make a folder in TMPDIR")?)
            }
            _ => locks.push(target.open_partial()?),
        }
    }
    let copy = |(name, _): &(Name, u64)| match (&targets[name.first()], &scratch) {
        (Target { kind: Kind::File, .. }, Some(scratch)) => scratch.path().join(name.path()),
        (Target { path, .. }, _) => path.join(PARTIAL).join(inside(name)),
    };
    let copies = Vec::from_iter(offer.files.iter().map(copy));
    let resumed_bytes = if copies.is_empty() { 0 } else { connection.download(offer, &copies)? };
    for (result, target) in &targets {
        let own = offer.files.iter().zip(&copies).filter(|it| it.0.0.first() == *result);
        target.install(own.map(|((name, _), copy)| (inside(name), copy)).collect())?;
    }
    Ok(Brought { targets: targets.into_values().collect(), resumed_bytes })
}

pub fn unasked(name: &OsStr) -> String {
    format!("the host offers {}, which is no result of this command", name.display())
}
