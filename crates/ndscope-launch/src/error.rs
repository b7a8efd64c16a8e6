use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "{} already holds a trace\nchoose another folder with -o, or replace the trace with --force",
        .0.display()
    )]
    TraceExists(PathBuf),

    #[error("{} exists and is not a trace, so it is left as it is\nchoose another folder with -o", .0.display())]
    NotATrace(PathBuf),

    #[error("another `ndscope run` is still writing {}\nchoose another folder with -o", .0.display())]
    TraceInUse(PathBuf),

    #[error("cannot write the trace to {}: {cause}\nchoose another folder with -o", path.display())]
    Unwritable { path: PathBuf, cause: io::Error },

    #[error("cannot run the program in {}: {cause}", path.display())]
    NoDirectory { path: PathBuf, cause: io::Error },

    #[error(
        "cannot unpack ndscope's library into {}: {cause}\n\
         set XDG_CACHE_HOME to a folder of yours from which programs may run",
        path.display()
    )]
    NoCache { path: PathBuf, cause: io::Error },

    #[error("cannot watch the program: {0}")]
    Watch(io::Error),
}

impl Error {
    /// Whether a full disk or a file size limit is to blame, and not the user's choices.
    pub fn is_lack_of_room(&self) -> bool {
        use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
        let (Self::Unwritable { cause, .. } | Self::NoCache { cause, .. }) = self else {
            return false;
        };
        matches!(cause.kind(), StorageFull | QuotaExceeded | FileTooLarge)
    }
}
