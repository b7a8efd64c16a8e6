//! Makes a capsule of each of many launches, while their program runs.

use std::path::PathBuf;

/// The launches to capture. A distinct kernel is a name with its source and its build options.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// `None` for every kernel.
    pub kernel: Option<String>,
    /// The first so many launches of each distinct kernel. `None` for all.
    pub each: Option<u64>,
    pub rank: Option<u32>,
    pub source_dirs: Vec<PathBuf>,
    /// For the program, with the time in which it is held back.
    pub timeout_ns: Option<u64>,
}

/// What became of the launches of the kernels that have one name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tally {
    pub name: String,
    /// All that the program made.
    pub launches: u64,
    /// Those that were selected.
    pub wanted: u64,
    pub saved: u64,
    /// Why `saved` is less than `wanted`, each cause once.
    pub failures: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Harvest {
    /// By name. Never empty.
    pub kernels: Vec<Tally>,
    /// How the program ended, such as "exit status 0".
    pub ending: String,
}
