//! The source files that have been seen, and the names by which the user calls them.

use super::Debugger;
use crate::{Error, Function, Source, mirror};
use ndscope_model::kernel::SourceFile;
use std::path::{Path, PathBuf};

/// The most that a program's source may have.
const MOST_BYTES: u64 = 64 << 20;
const MOST_NAMED: usize = 8;

#[derive(Default)]
pub struct Sources(Vec<(SourceFile, Source)>);

fn read_lines(path: &Path) -> Option<Vec<String>> {
    path.metadata().ok().filter(|it| it.is_file() && it.len() <= MOST_BYTES)?;
    let bytes = ndscope_capsule::decode(std::fs::read(path).ok()?);
    Some(String::from_utf8_lossy(&bytes).lines().map(str::to_owned).collect())
}

/// The compiler is not given some lines, such as an `#include`, and gets others changed.
fn agrees(compiled: &[String], lines: &[String]) -> bool {
    let is_code = |it: &&str| !it.is_empty() && !it.starts_with('#');
    let mut code =
        compiled.iter().map(|it| it.trim()).enumerate().filter(|it| is_code(&it.1)).peekable();
    code.peek().is_some()
        && code.all(|(at, line)| lines.get(at).is_some_and(|it| it.trim() == line))
}

fn resolved(path: &str) -> PathBuf {
    std::fs::canonicalize(path)
        .or_else(|_| std::path::absolute(path))
        .unwrap_or_else(|_| path.into())
}

/// Whether the user's `wanted` names a file by its path, or by the last parts of that.
pub fn is_named(name: &str, wanted: &str) -> bool {
    let own = resolved(name);
    let is_same = || own == resolved(wanted) || own == resolved(&mirror::copy_of(wanted));
    !wanted.is_empty() && (Path::new(name).ends_with(wanted) || own.ends_with(wanted) || is_same())
}

/// Whether the user's `wanted` has the text of a source that the program only had as a string.
pub fn has_text(wanted: &str, lines: &[String]) -> bool {
    read_lines(Path::new(wanted)).is_some_and(|it| agrees(lines, &it))
}

impl Sources {
    /// Gives its name, and whether that is the name of a file which now has another text.
    pub fn enter(&mut self, file: &SourceFile) -> (String, bool) {
        if let Some((_, known)) = self.0.iter().find(|it| it.0 == *file) {
            return (known.name.clone(), false);
        }
        let mut source = Source { name: file.name.clone(), path: None, lines: file.lines.clone() };
        let on_disk = read_lines(Path::new(&file.name));
        let has_no_code =
            file.lines.iter().all(|it| it.trim().is_empty() || it.trim().starts_with('#'));
        let has_changed =
            on_disk.as_ref().is_some_and(|it| !has_no_code && !agrees(&file.lines, it));
        match on_disk {
            Some(lines) => {
                self.0.retain(|it| it.1.name != file.name);
                if !has_changed {
                    let path = Some(resolved(&file.name)).filter(|it| mirror::is_users(it));
                    (source.path, source.lines) = (path, lines);
                }
            }
            None => {
                let (stem, extension) = file.name.rsplit_once('.').unwrap_or((&file.name, "cl"));
                let mut names = (2..).map(|number| format!("{stem}-{number}.{extension}"));
                while self.named(&source.name).is_some() {
                    source.name = names.next().unwrap_or_default();
                }
            }
        }
        let name = source.name.clone();
        self.0.push((file.clone(), source));
        (name, has_changed)
    }

    pub fn named(&self, name: &str) -> Option<&Source> {
        self.all().find(|it| it.name == name)
    }

    pub fn all(&self) -> impl Iterator<Item = &Source> {
        self.0.iter().map(|it| &it.1)
    }

    /// A source's own name comes before the last parts of others'.
    pub fn matching(&self, wanted: &str) -> Vec<&Source> {
        let tests: [&dyn Fn(&Source) -> bool; 3] =
            [&|it| it.name == wanted, &|it| is_named(&it.name, wanted), &|it| {
                it.path.is_none() && has_text(wanted, &it.lines)
            }];
        let mut found = tests.iter().map(|test| Vec::from_iter(self.all().filter(|it| test(it))));
        found.find(|it| !it.is_empty()).unwrap_or_default()
    }

    /// For a message.
    pub fn listed(&self) -> String {
        let names = Vec::from_iter(self.all().map(|it| it.name.as_str()).take(MOST_NAMED));
        names.join(", ") + if self.0.len() > MOST_NAMED { ", …" } else { "" }
    }
}

impl Debugger {
    /// Those of every kernel that has been seen. For capsules that is so before `run`.
    pub fn sources(&mut self) -> impl Iterator<Item = &Source> {
        _ = self.preview();
        self.sources.all()
    }

    /// `file` is as in a [`Location`](crate::Location). Without it, the file in which the present
    /// kernel is defined, or else the first.
    pub fn source(&mut self, file: Option<&str>) -> Result<Source, Error> {
        self.preview()?;
        let kernel = self.launch.as_ref().map(|it| &it.kernel).or(self.kernels.first());
        let wanted = file.or(kernel.map(|it| it.functions[0].file.as_str()));
        if let Some(&found) = wanted.map(|it| self.sources.matching(it)).unwrap_or_default().first()
        {
            return Ok(found.clone());
        }
        // Before a program has built it, the user's own file is the best that there is.
        if let Some((name, lines)) = file.and_then(|it| Some((it, read_lines(Path::new(it))?))) {
            return Ok(Source { name: name.into(), path: Some(resolved(name)), lines });
        }
        Err(Error::Request(match (file, self.lost.first()) {
            (Some(file), _) if !self.kernels.is_empty() => {
                format!("no kernel so far has a file `{file}`; they have {}", self.sources.listed())
            }
            (_, Some(lost)) => lost.explain(),
            _ => {
                "no kernel has been launched yet, so no source is known; `start` stops in the first"
                    .into()
            }
        }))
    }

    /// The kernels that have been seen, each before the functions that it calls.
    pub fn functions(&mut self) -> Vec<Function> {
        _ = self.preview();
        let mut seen = std::collections::HashSet::new();
        let all = self
            .kernels
            .iter()
            .flat_map(|it| &it.functions)
            .filter(|it| seen.insert((&it.name, &it.file, it.line)));
        all.map(|it| Function { name: it.name.clone(), file: it.file.clone(), line: it.line })
            .collect()
    }
}
