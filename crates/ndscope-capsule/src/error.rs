use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },

    #[error("{} is not a capsule: {why}", path.display())]
    NoCapsule { path: PathBuf, why: &'static str },

    /// `place` is the manifest's path, with a line and column where they are known.
    #[error("{place}: {problem}")]
    Invalid { place: String, problem: String },

    #[error("{} is damaged: {problem}", path.display())]
    Damaged { path: PathBuf, problem: String },

    #[error("cannot write {}: {cause}", path.display())]
    Unwritable { path: PathBuf, cause: io::Error },

    #[error(
        "the path `{0}` leads outside the capsule\ncopy the file into it, and name it from there"
    )]
    Outside(String),

    /// Its source cannot be put together, or an edit does not fit it.
    #[error("{0}")]
    Program(String),

    #[error(
        "{} already holds a capsule\nchoose another folder, or replace the capsule with --force",
        .0.display()
    )]
    Exists(PathBuf),

    #[error("{} exists and is not a capsule, so it is left as it is\nchoose another folder", .0.display())]
    Occupied(PathBuf),
}
