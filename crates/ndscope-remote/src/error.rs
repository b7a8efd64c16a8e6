use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The agent was not started, for this reason and with this way out.
    #[error("{0}")]
    Unreachable(String),

    #[error("the connection to {0} was lost")]
    Lost(String),

    #[error("interrupted")]
    Interrupted(i32),

    #[error("on {host}: {why}")]
    Refused { host: String, why: String },

    #[error("the other side sent what ndscope cannot accept: {0}")]
    Garbled(String),

    #[error("{} changed on its way: its hash is not that of the original", .0.display())]
    Damaged(PathBuf),

    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },

    #[error("cannot write {}: {cause}", path.display())]
    Unwritable { path: PathBuf, cause: io::Error },

    #[error("{0}")]
    Other(String),
}

impl Error {
    pub(crate) fn is_lack_of_room(&self) -> bool {
        use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
        matches!(self, Self::Unwritable { cause, .. }
            if matches!(cause.kind(), StorageFull | QuotaExceeded | FileTooLarge))
    }
}

pub fn unreadable(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::Unreadable { path: path.to_owned(), cause }
}

pub fn unwritable(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::Unwritable { path: path.to_owned(), cause }
}

pub fn cannot(action: &str) -> impl Fn(io::Error) -> Error {
    move |cause| Error::Other(format!("cannot {action}: {cause}"))
}

pub fn out_of_turn() -> Error {
    Error::Garbled("a message out of its turn".into())
}
