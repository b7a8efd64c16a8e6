//! Lists the files from which a program may have read its source.

use ndscope_format::includes::locate;
use ndscope_model::capsule::MANIFEST;
use std::collections::{BTreeSet, VecDeque};
use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// How far a search goes in the folders that are guessed, and in those that the user names.
const GUESSED: Reach = Reach { levels: 4, entries: 50_000, time: Duration::from_secs(2) };
const NAMED: Reach = Reach { levels: 32, entries: 1_000_000, time: Duration::from_secs(20) };
const SYSTEM_FOLDERS: [&str; 3] = ["/proc", "/sys", "/dev"];

/// Where to look for the files that a program's source came from.
#[derive(Clone, Debug, Default)]
pub struct Places {
    /// The program's. Any may name a file or a folder, also as `--flag=PATH`.
    pub arguments: Vec<OsString>,
    /// Absolute. Relative arguments and `-I` folders start from it.
    pub working_folder: PathBuf,
    /// The folder of the program's executable.
    pub program_folder: Option<PathBuf>,
    /// Those of `--source-dir`.
    pub source_dirs: Vec<PathBuf>,
}

struct Reach {
    levels: usize,
    entries: usize,
    time: Duration,
}

#[derive(Default)]
pub struct Listing {
    /// Absolute paths with their sizes, the likelier first.
    pub files: Vec<(PathBuf, u64)>,
    walked: BTreeSet<PathBuf>,
}

impl Listing {
    /// `folders` are those of the program's headers. `capsule` is the one being written.
    pub fn of(places: &Places, folders: &[PathBuf], capsule: &Path) -> Self {
        let mut listing = Self::default();
        listing.walked.extend(capsule.canonicalize());
        let values = places.arguments.iter().flat_map(|argument| {
            let value = argument.as_bytes().splitn(2, |&byte| byte == b'=').nth(1);
            [Some(&argument[..]), value.map(OsStrExt::from_bytes)]
        });
        let named = values.flatten().take(GUESSED.entries).map(|it| places.working_folder.join(it));
        let (argument_folders, files): (Vec<_>, Vec<_>) = named.partition(|path| path.is_dir());
        listing.files.extend(files.iter().filter_map(|path| sized(locate(path)?)));
        // A script's kernels usually lie beside it.
        let beside = Vec::from_iter(listing.files.iter().map(|it| it.0.with_file_name("")));
        listing.walk(places.source_dirs.clone(), &NAMED);
        let guessed = (folders.iter().map(|it| places.working_folder.join(it)))
            .chain([places.working_folder.clone()])
            .chain(argument_folders)
            .chain(beside)
            .chain(places.program_folder.clone());
        listing.walk(guessed.collect(), &GUESSED);
        listing
    }

    /// Level by level over all roots, so that one large tree cannot hide another's top.
    fn walk(&mut self, roots: Vec<PathBuf>, reach: &Reach) {
        let roots = roots.iter().filter_map(|root| root.canonicalize().ok());
        let mut waiting = VecDeque::from_iter(roots.map(|root| (root, 0)));
        let (started, mut entries_left) = (Instant::now(), reach.entries);
        while let Some((folder, level)) = waiting.pop_front()
            && entries_left != 0
            && started.elapsed() < reach.time
        {
            let is_foreign = SYSTEM_FOLDERS.iter().any(|it| folder == Path::new(it))
                || level != 0 && folder.join(MANIFEST).exists();
            if is_foreign || !self.walked.insert(folder.clone()) {
                continue;
            }
            // A folder of data files must leave some of the count to the others.
            let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
            let entries = entries.take(entries_left.min(reach.entries / 4));
            let mut entries = Vec::from_iter(entries);
            entries_left -= entries.len();
            entries.sort_by_cached_key(fs::DirEntry::file_name);
            for entry in entries.iter().take_while(|_| started.elapsed() < reach.time) {
                if !entry.file_type().is_ok_and(|it| it.is_dir()) {
                    self.files.extend(sized(entry.path()));
                } else if level < reach.levels && !entry.file_name().as_bytes().starts_with(b".") {
                    waiting.push_back((entry.path(), level + 1));
                }
            }
        }
    }
}

fn sized(path: PathBuf) -> Option<(PathBuf, u64)> {
    let found = path.metadata().ok().filter(|it| it.is_file() && it.len() != 0)?;
    Some((path, found.len()))
}
