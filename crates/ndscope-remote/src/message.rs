//! What the two sides say to each other. Paths and arguments travel as bytes.

use crate::Name;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;

/// The agent's first line. Both sides must have the same.
pub const GREETING: &str = concat!("agent ", env!("CARGO_PKG_VERSION"), " (protocol 1)");

pub type Hash = [u8; 32];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stream {
    Stdin,
    Stdout,
    Stderr,
    /// All that the worker writes to its terminal.
    Terminal,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Message {
    /// Makes a job. Answered by `Opened`.
    Open(Plan),
    Opened(Site),
    /// Puts something into the mirror. A file's blocks and its `End` follow.
    Put(Name, Entry),
    /// Answered by `Stored`, once all before it is in the mirror.
    Store,
    Stored,

    /// Starts the worker. Answered in the end by an offer.
    Start(Order),
    Signal(i32),
    Resize(Size),
    EndOfInput,
    /// So many bytes of a stream have been passed on, and as many more may be sent.
    Taken(Stream, usize),
    /// The stream's reader has gone.
    Closed(Stream),

    /// Answered by `Jobs`.
    List,
    Jobs(Vec<Waiting>),
    /// A job's id, or a folder. Answered by `Found`.
    Find(OsString),
    Found(Found),
    /// Answered by the output that was kept, and an offer.
    Await(Patience),

    /// One file of an offer, with its size.
    Listed(Name, u64),
    /// Ends an offer.
    Offered {
        status: Option<u8>,
        is_final: bool,
    },
    /// The file of this number is here up to this length, which has this hash.
    Have(usize, u64, Hash),
    /// Asks for all offered files. Each comes as `Begin`, blocks and `End`.
    Send,
    /// With the offset of the first block.
    Begin(u64),
    /// With the hash of the whole file.
    End(Hash),
    /// Removes the job. Answered by `Removed`.
    Remove,
    Removed,

    /// For the user.
    Note(String),
    /// The agent's last word.
    Failed(String),
    Bye,
}

/// What the host must know of a job, also when another connection asks for its results.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// As the user would recognise it.
    pub command: String,
    pub results: Vec<Delivery>,
    /// Its only result is a trace or a capsule, whose place the user may choose.
    pub is_one_folder: bool,
    /// The worker's folder in the mirror; `None` for its root.
    pub folder: Option<Name>,
    /// Any new `NAME.capsule` in that folder is a result too.
    pub may_capture: bool,
    /// Text files of the results that may name paths in the mirror.
    pub texts: Vec<Name>,
    /// It is of no use without its user, so it ends with the connection.
    pub is_attended: bool,
}

/// A file or folder that the worker may write.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Delivery {
    /// The first part of its files' names in an offer.
    pub name: Name,
    /// In the mirror; `None` for its root.
    pub place: Option<Name>,
}

/// Where things are on the host.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Site {
    pub job: String,
    pub mirror: OsString,
    /// Where `ssh HOST COMMAND` runs.
    pub login_folder: OsString,
    pub home: OsString,
    /// The agent's own binary.
    pub ndscope: OsString,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Entry {
    Folder,
    /// To this place in the mirror; `None` for its root.
    Link(Option<Name>),
    File,
    Gone,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Order {
    /// Of the worker, which is the agent's own binary.
    pub arguments: Vec<OsString>,
    pub environment: Vec<(OsString, OsString)>,
    /// What the worker's descriptors 0, 1 and 2 are.
    pub streams: [Stream; 3],
    pub size: Size,
    /// The streams whose bytes stay as they are. The others lose the mirror's path.
    pub exact: Vec<Stream>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Size {
    pub rows: u16,
    pub columns: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Running,
    /// With the exit status, if the agent lived to write it down.
    Ended(Option<u8>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Waiting {
    pub job: String,
    pub command: String,
    pub age_secs: u64,
    pub state: State,
    pub bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Found {
    /// Otherwise it is a folder of the user's, which is never removed.
    pub is_job: bool,
    pub is_running: bool,
    /// The name of its result, if that is one trace or capsule.
    pub one_folder: Option<Name>,
}

/// What to do about a run that still goes on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Patience {
    Wait,
    Stop,
    /// Take what is there.
    Now,
}
