//! What the library has left of one attempt at the wanted launch.

use ndscope_format::capture::{self, Failure, Launch, Outcome, Rejection, Trouble};
use ndscope_format::wire::Field;
use ndscope_trace::error_name;
use std::io;
use std::path::{Path, PathBuf};

pub struct Attempt {
    pub folder: PathBuf,
    pub launch: Launch,
}

fn read<T: for<'a> Field<'a>>(folder: &Path, name: &str) -> Option<T> {
    capture::decode(&std::fs::read(folder.join(name)).ok()?)
}

fn folders(recording: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = std::fs::read_dir(recording).into_iter().flatten().flatten();
    let prefix = capture::ATTEMPT_PREFIX.as_bytes();
    entries.filter(|it| it.file_name().as_encoded_bytes().starts_with(prefix)).map(|it| it.path())
}

/// The error of an attempt that the driver turned down.
pub fn rejection(recording: &Path) -> Option<String> {
    folders(recording).find_map(|folder| rejection_of(&folder))
}

/// Where launches are held: the kernel and the error, if the attempt tells only of a rejection.
pub fn late_rejection(folder: &Path) -> Option<(String, String)> {
    let Rejection { kernel, error } = read(folder, capture::REJECTION)?;
    Some((super::manifest::text(&kernel), error_name(error)))
}

pub fn rejection_of(folder: &Path) -> Option<String> {
    read(folder, capture::REJECTED).map(error_name)
}

impl Attempt {
    /// One that the driver has not turned down so far.
    pub fn find(recording: &Path) -> Option<Self> {
        let mut open = folders(recording).filter(|folder| !folder.join(capture::REJECTED).exists());
        open.find_map(Self::open)
    }

    pub fn open(folder: PathBuf) -> Option<Self> {
        Some(Self { launch: read(&folder, capture::LAUNCH)?, folder })
    }

    pub fn is_rejected(&self) -> bool {
        self.folder.join(capture::REJECTED).exists()
    }

    /// The regions' hashes, once their files are whole.
    pub fn inputs(&self) -> Option<Vec<u64>> {
        read(&self.folder, capture::INPUTS)
    }

    pub fn outcome(&self) -> Option<Outcome> {
        read(&self.folder, capture::OUTCOME)
    }
}

pub fn explain(failure: &Failure) -> String {
    let error = error_name(failure.error);
    match failure.trouble {
        Trouble::Dependency => {
            format!("the launch never ran: an event that it waited for ended with {error}")
        }
        Trouble::Kernel => format!("the kernel failed with {error}"),
        Trouble::Read => format!("the driver answered a read of its memory with {error}"),
        Trouble::Host => format!(
            "its memory could not be saved: {}",
            io::Error::from_raw_os_error(failure.error)
        ),
    }
}
