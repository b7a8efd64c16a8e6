//! Finds the headers of an OpenCL C source, without a compiler.
//!
//! Conditions are not evaluated, since they depend on the device. So every include that exists is
//! taken, and one that does not is passed over.

mod expand;
mod macros;
mod options;
mod scan;

pub use macros::{Macros, Reading};
pub use options::{Flag, FlagKind, flags};
pub use scan::{
    BOM, Directive, directives, disarm_includes, is_word_byte, leading_word, without_comments,
};

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Component, Path, PathBuf};

/// Of all headers together.
pub const MOST_BYTES: usize = 64 << 20;
pub const MOST_HEADERS: usize = 4096;
const MOST_LOOKUPS: usize = 100_000;
const MOST_COMPUTED: usize = 4096;
/// How often headers that macros name may define the macros that name further headers.
const MOST_ROUNDS: usize = 16;
const O_NONBLOCK: i32 = 0o4000;

#[derive(Clone, Debug, PartialEq)]
pub struct Header {
    /// As it is spelt, after macros are expanded. For an embedded header, the name it was given.
    pub name: Vec<u8>,
    /// Absolute. `None` for one of `clCompileProgram`'s embedded headers.
    pub path: Option<PathBuf>,
    /// Every file that includes it by this name finds it beside itself.
    pub is_beside: bool,
    pub text: Vec<u8>,
}

/// The headers that `source` includes, directly or not, once for each name and path.
///
/// They are looked for beside the file that includes them, among the `embedded` names and texts,
/// in the `-I` folders, and in the working folder. Those past the limits are left out.
pub fn collect(source: &[u8], options: &[u8], embedded: &[(&[u8], &[u8])]) -> Vec<Header> {
    let mentions = |text: &[u8]| text.windows(6).any(|it| it == b"includ" || it == b"import");
    let operands = |kind| flags(options).filter(move |it| it.kind == kind).map(|it| it.operand);
    if !mentions(source) && operands(FlagKind::File).next().is_none() {
        return Vec::new();
    }
    let folders = operands(FlagKind::Folder).map(|it| as_path(&it).to_owned());
    let mut search = Search {
        embedded: embedded.iter().map(|it| (tidy(as_path(it.0)), *it)).collect(),
        folders: folders.chain([".".into()]).collect(),
        macros: Macros::new(options),
        headers: Vec::new(),
        places: BTreeMap::new(),
        computed: BTreeSet::new(),
        asked: BTreeSet::new(),
        bytes_left: MOST_BYTES,
        lookups_left: MOST_LOOKUPS,
    };
    operands(FlagKind::File).for_each(|name| search.find(&name, &Beside::Disk(".".into())));
    search.scan(source, &Beside::Nothing);
    let (mut scanned, mut seen) = (0, BTreeSet::new());
    for _ in 0..MOST_ROUNDS {
        while let Some(header) = search.headers.get(scanned) {
            scanned += 1;
            let path = header.path.clone().unwrap_or_else(|| tidy(as_path(&header.name)));
            let folder = path.parent().unwrap_or(&path).to_owned();
            let beside = if header.path.is_some() { Beside::Disk } else { Beside::Embedded };
            if seen.insert(path) {
                search.scan(&header.text.clone(), &beside(folder));
            }
        }
        for (operand, beside) in search.computed.clone() {
            search.include(&operand, &beside);
        }
        if scanned == search.headers.len() {
            break;
        }
    }
    search.headers
}

/// The contents of a plain file of at most `limit` bytes. A pipe or a device is never opened.
pub fn read_plain(path: &Path, limit: usize) -> Option<Vec<u8>> {
    let length = path.metadata().ok().filter(|it| it.is_file())?.len();
    (length <= limit as u64).then_some(())?;
    let file = File::options().read(true).custom_flags(O_NONBLOCK).open(path).ok()?;
    let mut text = Vec::with_capacity(length as usize);
    file.take(length).read_to_end(&mut text).ok()?;
    Some(text)
}

/// Without `.`, and without `..` where a name comes before it.
pub fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if tidy.file_name().is_some() => _ = tidy.pop(),
            _ => tidy.push(part),
        }
    }
    tidy
}

pub fn as_path(name: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(name))
}

/// The folder of the file that has an `#include`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Beside {
    Nothing,
    Disk(PathBuf),
    Embedded(PathBuf),
}

struct Search<'a> {
    embedded: BTreeMap<PathBuf, (&'a [u8], &'a [u8])>,
    folders: Vec<PathBuf>,
    macros: Macros,
    headers: Vec<Header>,
    /// Each header's index, by its name and path.
    places: BTreeMap<(Vec<u8>, Option<PathBuf>), usize>,
    /// Operands with macros, which wait until the definitions are known.
    computed: BTreeSet<(Vec<u8>, Beside)>,
    asked: BTreeSet<u64>,
    bytes_left: usize,
    lookups_left: usize,
}

impl Search<'_> {
    fn scan(&mut self, text: &[u8], beside: &Beside) {
        for directive in directives(text) {
            self.macros.note(&directive, Macros::AT_START, |_| false);
            let probes = directive.probes().into_iter().map(|(_, operand)| operand);
            for operand in probes.chain(directive.is_include().then_some(&directive.body[..])) {
                if macros::literal(operand).is_some() {
                    self.include(operand, beside);
                } else if self.computed.len() < MOST_COMPUTED {
                    self.computed.insert((operand.to_vec(), beside.clone()));
                }
            }
        }
    }

    fn include(&mut self, operand: &[u8], beside: &Beside) {
        for reading in self.macros.readings(operand) {
            self.find(&reading.name, if reading.is_angled { &Beside::Nothing } else { beside });
        }
    }

    fn find(&mut self, name: &[u8], beside: &Beside) {
        if self.lookups_left == 0 || !self.asked.insert(hash(&(name, beside))) {
            return;
        }
        self.lookups_left -= 1;
        let path = as_path(name);
        let embedded = |path: &Path| self.embedded.get(&tidy(path)).copied();
        let (near, given) = match beside {
            Beside::Disk(folder) if path.is_relative() => (Some(folder.join(path)), embedded(path)),
            Beside::Embedded(folder) => (None, embedded(&folder.join(path)).or(embedded(path))),
            _ => (None, embedded(path)),
        };
        if let Some(path) = near.and_then(|it| locate(&it)) {
            // The working folder, in which `-include` looks first, is beside no file.
            let is_beside = matches!(beside, Beside::Disk(folder) if folder.is_absolute());
            return self.add(name, Some(path), is_beside, &[]);
        }
        if let Some((name, text)) = given {
            return self.add(name, None, false, text);
        }
        let found = self.folders.iter().find_map(|folder| {
            self.lookups_left = self.lookups_left.saturating_sub(1);
            locate(&folder.join(path))
        });
        if found.is_some() {
            self.add(name, found, false, &[]);
        }
    }

    fn add(&mut self, name: &[u8], path: Option<PathBuf>, is_beside: bool, embedded: &[u8]) {
        let key = (name.to_vec(), path);
        if let Some(&index) = self.places.get(&key) {
            self.headers[index].is_beside &= is_beside;
            return;
        }
        let text = match &key.1 {
            _ if self.headers.len() == MOST_HEADERS => None,
            Some(path) => read_plain(path, self.bytes_left),
            None => (embedded.len() <= self.bytes_left).then(|| embedded.to_vec()),
        };
        let Some(text) = text else { return };
        self.bytes_left -= text.len();
        self.headers.push(Header { name: key.0.clone(), path: key.1.clone(), is_beside, text });
        self.places.insert(key, self.headers.len() - 1);
    }
}

/// A plain file's path with its folder's links resolved. A link to a file keeps its own place,
/// because compilers look beside the link.
pub fn locate(path: &Path) -> Option<PathBuf> {
    let folder = path.parent().filter(|_| path.is_file())?;
    Some(Path::new(".").join(folder).canonicalize().ok()?.join(path.file_name()?))
}

fn hash(value: &impl std::hash::Hash) -> u64 {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}
