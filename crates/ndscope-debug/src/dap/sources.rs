//! The engine's sources as an editor knows them: by a path, or else by a reference.

use super::client::Client;
use super::requests::SourceName;
use crate::engine::has_text;
use crate::{Error, Source, mirror};
use ndscope_model::text::file_name;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::path::{self, Path, PathBuf};

pub struct Sources {
    client: Client,
    /// Their places, from 1, are their references. These outlast a restart.
    seen: Vec<Source>,
    /// The editor's paths by their real ones, so that a link does not open a file a second time.
    spellings: HashMap<PathBuf, PathBuf>,
}

impl Sources {
    pub fn new(client: Client) -> Self {
        Self { client, seen: Vec::new(), spellings: HashMap::new() }
    }

    /// Gives the bodies of `loadedSource` events.
    pub fn update<'a>(&mut self, sources: impl Iterator<Item = &'a Source>) -> Vec<Value> {
        let mut events = Vec::new();
        for source in sources {
            let reason = match self.seen.iter_mut().find(|it| it.name == source.name) {
                Some(known) if known == source => continue,
                Some(known) => {
                    *known = source.clone();
                    "changed"
                }
                None => {
                    self.seen.push(source.clone());
                    "new"
                }
            };
            events.push(json!({"reason": reason, "source": self.describe(&source.name)}));
        }
        events
    }

    pub fn all(&self) -> Vec<Value> {
        self.seen.iter().filter_map(|it| self.describe(&it.name)).collect()
    }

    pub fn describe(&self, name: &str) -> Option<Value> {
        let at = self.seen.iter().position(|it| it.name == name)?;
        let path = self.seen[at].path.as_deref().and_then(|it| self.spelling(it));
        let path = path.or_else(|| self.editors_twin(&self.seen[at]));
        let text = path.as_deref().and_then(Path::to_str);
        Some(match text {
            Some(text) => json!({"name": file_name(text), "path": self.client.path(text)}),
            None => json!({"name": name, "sourceReference": at + 1, "origin": "as it was built"}),
        })
    }

    /// What the engine takes for this source.
    pub fn file(&mut self, asked: &SourceName) -> Result<String, Error> {
        let name = asked.name.as_deref();
        if let Some(reference @ 1..) = asked.source_reference {
            // Editors keep breakpoints from earlier sessions, in which references were others.
            let known = self.seen.get(reference - 1).map(|it| &*it.name);
            let known = known.filter(|it| it.ends_with(name.unwrap_or_default()));
            let unknown = || Error::Request(format!("no source has the reference {reference}"));
            return known.or(name).map(str::to_owned).ok_or_else(unknown);
        }
        let Some(path) = &asked.path else {
            let nameless = || Error::Request("the source has no path, reference or name".into());
            return name.map(str::to_owned).ok_or_else(nameless);
        };
        let path = self.client.native_path(path)?;
        if let (Ok(real), Ok(spelled)) = (Path::new(&path).canonicalize(), path::absolute(&path)) {
            self.spellings.insert(real, spelled);
        }
        Ok(path)
    }

    pub fn text(&mut self, asked: &SourceName) -> Result<String, Error> {
        let file = self.file(asked)?;
        let path = Path::new(&file);
        let is_at_path = |it: &Path| self.spelling(it).is_some_and(|it| it == path);
        let is_it = |it: &&Source| it.name == file || it.path.as_deref().is_some_and(is_at_path);
        let unknown = || Error::Request(format!("{file} is in no kernel that has been seen"));
        let source = self.seen.iter().find(is_it).ok_or_else(unknown)?;
        Ok(source.lines.iter().flat_map(|it| [it, "\n"]).collect())
    }

    /// A program on a host has its own copy of a file that the editor has open.
    fn editors_twin(&self, source: &Source) -> Option<PathBuf> {
        let is_twin = |it: &&PathBuf| has_text(&it.to_string_lossy(), &source.lines);
        self.spellings.values().filter(|_| mirror::is_entered()).filter(is_twin).min().cloned()
    }

    fn spelling(&self, path: &Path) -> Option<PathBuf> {
        let real = path.canonicalize().ok()?;
        Some(self.spellings.get(&real).cloned().unwrap_or(real))
    }
}
