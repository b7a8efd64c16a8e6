//! The local files that a command reads, and no others.

use super::line::Line;
use super::roles::Role;
use super::route::{Route, in_mirror};
use crate::commands::check::subjects::capsules_at;
use anyhow::{Context, ensure};
use ndscope_capsule::{Capsule, Edits, prepare, prepare_file, quoted};
use ndscope_format::includes::{FlagKind, as_path, directives, flags, locate};
use ndscope_model::capsule::MANIFEST;
use ndscope_remote::{Content, Name, Parcel};
use serde_json::Value;
use std::fs;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

fn is_capsule(path: &Path) -> bool {
    path.is_dir() || path.extension().is_some_and(|it| it == "json")
}

fn capsule_paths(line: &Line) -> impl Iterator<Item = &Path> {
    line.paths(Role::Capsules).chain(line.paths(Role::Built).filter(|it| is_capsule(it)))
}

/// Refuses, before any login, what cannot be sent.
pub fn check(line: &Line) -> anyhow::Result<()> {
    for path in [Role::Built, Role::Source, Role::File].into_iter().flat_map(|it| line.paths(it)) {
        let kind = path.metadata().map(|it| it.file_type());
        let kind =
            kind.with_context(|| format!("cannot read {} on this machine", path.display()))?;
        ensure!(
            !kind.is_char_device() && !kind.is_block_device() || path == Path::new("/dev/null"),
            "{} is a device, and --on sends a file whole before the command starts\ngive a file or a pipe",
            path.display()
        );
    }
    capsule_paths(line).try_for_each(|it| capsules_at(it).map(drop))
}

/// What cannot be read is left out, so that the host says what a local run would.
pub fn gather(line: &Line, mirror: &Path) -> Parcel {
    let define = |text: String| {
        let (name, value) = text.split_once('=').unwrap_or((&text, "1"));
        (name.to_owned(), value.to_owned())
    };
    let edits = Edits {
        // A pipe can be read only once.
        sources: line.paths(Role::Source).filter(|it| it.is_file()).map(Into::into).collect(),
        folders: line.paths(Role::Headers).map(Into::into).collect(),
        options: line.texts("options").last(),
        defines: line.texts("defines").map(define).collect(),
        ..Edits::default()
    };
    let mut packer = Packer { parcel: Parcel::new(), folders: edits.folders.clone(), mirror };
    let options = edits.options.clone().unwrap_or_default();
    for flag in flags(options.as_bytes()) {
        match flag.kind {
            FlagKind::Folder => packer.folders.push(as_path(&flag.operand).into()),
            FlagKind::File => packer.add(as_path(&flag.operand)),
            _ => {}
        }
    }
    let plain = [Role::Built, Role::Source, Role::File, Role::Capsules].into_iter();
    let named =
        plain.flat_map(|it| line.paths(it)).map(PathBuf::from).chain(packer.folders.clone());
    named.for_each(|it| packer.add(&it));

    for path in line.paths(Role::Built).filter(|it| !is_capsule(it) && it.is_file()) {
        let defines =
            edits.defines.iter().map(|(name, value)| format!(" -D{name}={}", quoted(value)));
        let prepared =
            prepare_file(path, &(options.clone() + &String::from_iter(defines)), &edits.folders);
        packer.add_sources(&prepared.map(|it| it.files).unwrap_or_default(), None);
    }
    for path in capsule_paths(line) {
        packer.add(&path.join(MANIFEST));
        for (_, capsule) in capsules_at(path).unwrap_or_default() {
            packer.add_capsule(&capsule, &edits);
        }
    }
    packer.parcel
}

/// With the way to it.
pub fn one_file(path: &Path) -> Parcel {
    let Route { end, mut passed, .. } = Route::of(path);
    if end.metadata().is_ok_and(|it| !it.is_dir()) {
        passed.extend(Name::of_absolute(&end).map(|name| (name, Content::File(end))));
    }
    passed
}

/// Each string of a manifest, of which some name its files.
pub fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

struct Packer<'a> {
    parcel: Parcel,
    /// Where headers are looked for.
    folders: Vec<PathBuf>,
    mirror: &'a Path,
}

impl Packer<'_> {
    fn add(&mut self, path: &Path) {
        for (name, content) in one_file(path) {
            self.parcel.entry(name).or_insert(content);
        }
    }

    fn add_capsule(&mut self, capsule: &Capsule, edits: &Edits) {
        let Capsule { folder, manifest, path } = capsule;
        self.add(path);
        let text = ndscope_capsule::decode(fs::read(path).unwrap_or_default());
        let mut json: Value = serde_json::from_slice(&text).unwrap_or_default();
        for name in strings(&json).into_iter().filter(|it| folder.file(it).is_ok()) {
            self.add(&folder.path().join(name));
        }
        for edits in [edits, &Edits::default()] {
            let files = prepare(folder, manifest, edits).map(|it| it.files).unwrap_or_default();
            self.add_sources(&files, Some(folder.path()));
        }

        // Where a source came from a file of this machine, the host is to name it as this one would.
        let origins = manifest.origins.iter().map(|(name, origin)| (name, Path::new(origin)));
        let origins = Vec::from_iter(origins.filter(|it| it.1.is_absolute() && it.1.is_file()));
        for &(name, origin) in &origins {
            json["origins"][name] = in_mirror(origin, self.mirror).to_string_lossy().into();
            // A capsule may name any file, so only one that it holds anyway is sent.
            let size = origin.metadata().map_or(0, |it| it.len());
            if folder
                .read(name)
                .is_ok_and(|it| it.len() as u64 == size && fs::read(origin).ok() == Some(it))
            {
                self.add(origin);
            }
        }
        if let Some(name) = Name::of_absolute(&Route::of(path).end).filter(|_| !origins.is_empty())
        {
            self.parcel.insert(name, Content::Bytes(format!("{json:#}").into()));
        }
    }

    /// With the ways by which they include each other, which may pass through links.
    fn add_sources(&mut self, files: &[PathBuf], capsule: Option<&Path>) {
        for file in files {
            self.add(file);
            let is_users = capsule.is_none_or(|it| !file.starts_with(it));
            let bases = [file.parent(), capsule, Some(Path::new("."))].into_iter().flatten();
            let bases = Vec::from_iter(bases.map(PathBuf::from).chain(self.folders.clone()));
            for directive in directives(&fs::read(file).unwrap_or_default()) {
                let included = directive.is_include().then_some((&directive.body[..], false));
                let probed = directive.probes().into_iter().map(|it| (it.1, is_users));
                for (spelling, is_any_wanted) in included.into_iter().chain(probed) {
                    let [_, name @ .., _] = spelling.trim_ascii() else { continue };
                    let is_wanted = |it: &PathBuf| {
                        locate(it).is_some_and(|it| is_any_wanted || files.contains(&it))
                    };
                    let ways = bases.iter().map(|it| it.join(as_path(name))).filter(is_wanted);
                    ways.for_each(|it| self.add(&it));
                }
            }
        }
    }
}
