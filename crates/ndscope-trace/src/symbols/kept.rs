//! Source lines that were looked up where the program ran, for readers that lack its binaries.

use super::{Module, Place, Sites, Symbolizer};
use crate::folder::in_parallel;
use crate::stream::Stream;
use crate::{Error, ProcessFile, Trace, manifest, names};
use ndscope_format::xxh64::Xxh64;
use ndscope_model::Fold;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io;
use std::path::Path;

const PREFIX: &str = "ndscope-symbols.";

/// Such a file, or a draft of one.
pub fn is_symbols_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(PREFIX) && (name.ends_with(".json") || name.ends_with(".draft"))
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Kept {
    /// By a module's build id and path, and then by the address within it.
    modules: BTreeMap<String, BTreeMap<u64, Vec<Place>>>,
}

fn key(module: &Module) -> String {
    format!("{} {}", module.build_id_text(), module.path)
}

impl Kept {
    pub(super) fn places(&self, module: &Module, address: u64) -> Option<&Vec<Place>> {
        // Most traces have none, and need no key.
        Some(&self.modules).filter(|it| !it.is_empty())?.get(&key(module))?.get(&address)
    }

    pub fn add_file(&mut self, path: &Path) -> Result<(), Error> {
        let read = serde_json::from_slice(&manifest::read_json(path)?);
        self.absorb(read.map_err(|cause| Error::Damaged {
            path: path.to_owned(),
            problem: format!("is not a whole list of source lines: {cause}"),
        })?);
        Ok(())
    }

    fn absorb(&mut self, other: Self) {
        for (key, places) in other.modules {
            self.modules.entry(key).or_default().extend(places);
        }
    }

    /// Adds what this machine knows of `sites`, unless the trace has it already.
    fn look_up(&mut self, sites: &Sites, symbolizer: &Symbolizer) {
        let frames = sites.stacks.keys().filter_map(|&site| sites.own_frames(site)).flatten();
        for (module, address) in frames {
            if symbolizer.kept.places(module, address).or(self.places(module, address)).is_none()
                && let Ok(places) = symbolizer.read(module, address)
            {
                self.modules.entry(key(module)).or_default().insert(address, places);
            }
        }
    }
}

struct Nothing;

impl Fold for Nothing {}

impl Trace {
    /// Looks up every call site with this machine's binaries, and saves the result in the trace.
    pub fn keep_symbols(&self) -> io::Result<()> {
        self.keep_symbols_in(&self.folder)
    }

    pub(crate) fn keep_symbols_in(&self, folder: &Path) -> io::Result<()> {
        let read = |at: usize, symbolizer: &Symbolizer, found: &mut Kept| {
            if let Ok(file) = ProcessFile::open(&self.files[at].path) {
                let mut stream = Stream::new(file);
                stream.read(&mut Nothing);
                found.look_up(&stream.interpreter.sites, symbolizer);
            }
        };
        let mut all = Kept::default();
        let parts = in_parallel(self.files.len(), &self.kept_symbols, Kept::default, read);
        parts.into_iter().for_each(|part| all.absorb(part));
        if all.modules.is_empty() {
            return Ok(());
        }
        let json = manifest::within_limit(serde_json::to_vec(&all)?, "its source lines")?;
        // Named by its contents, so that the nodes of a job leave one file, and lose none.
        let path = folder.join(format!("{PREFIX}{:016x}.json", Xxh64::of(&json)));
        manifest::replace(&path, &folder.join(format!("{PREFIX}{}.draft", names::unique())), &json)
    }
}
