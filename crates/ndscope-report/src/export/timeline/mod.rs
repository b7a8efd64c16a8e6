//! Lays a trace out as slices on tracks, with flows between them, for a viewer's format to draw.

mod details;
mod flows;
mod fold;
mod gpus;
mod lanes;
mod tracks;

pub use fold::draw;
use ndscope_model::Process;
pub use ndscope_model::sampling::Unit;
use std::io;

/// A format of timelines. A track is declared before its first use, and times count from the
/// trace's origin. Slices come in any order, but for those of one track that touch.
pub trait Canvas {
    fn process(&mut self, track: Track, name: &str, process: &Process) -> io::Result<()>;
    /// Comes again once its name is known.
    fn thread(&mut self, track: Track, name: &str) -> io::Result<()>;
    /// Those of one owner that have the same name belong together.
    fn lane(&mut self, track: Track, owner: Owner, name: &str) -> io::Result<()>;
    fn counter(&mut self, track: Track, owner: Owner, name: &str, unit: Unit) -> io::Result<()>;
    fn slice(&mut self, slice: &Slice<'_>) -> io::Result<()>;
    /// The counter has this value from then on.
    fn value(&mut self, track: Track, at_ns: u64, value: f64) -> io::Result<()>;
}

/// No two processes of a timeline have one `pid`, and no two tracks one `id`. A thread's `id` is
/// its `tid`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Track {
    pub pid: u32,
    pub id: u32,
}

#[derive(Clone, Copy)]
pub enum Owner {
    Process(Track),
    /// With the id that it really had.
    Thread(Track, u32),
}

/// Viewers get a share as a percentage.
fn scaled(value: f64, unit: Unit) -> f64 {
    if unit == Unit::Share { 100.0 * value } else { value }
}

pub struct Slice<'a> {
    pub track: Track,
    pub category: Category,
    pub name: &'a str,
    pub start_ns: u64,
    pub length: Length,
    pub details: &'a [(&'static str, Detail<'a>)],
    /// The flows that begin here, and those that end here.
    pub flows_out: &'a [u64],
    pub flows_in: &'a [u64],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Category {
    Call,
    Kernel,
    Transfer,
    /// Any other command.
    Command,
    Range,
    Process,
    /// The time in which a source gave samples.
    Sampling,
}

impl Category {
    pub fn name(self) -> &'static str {
        match self {
            Self::Call => "call",
            Self::Kernel => "kernel",
            Self::Transfer => "transfer",
            Self::Command => "command",
            Self::Range => "range",
            Self::Process => "process",
            Self::Sampling => "sampling",
        }
    }
}

#[derive(Clone, Copy)]
pub enum Length {
    Ns(u64),
    Instant,
    /// It had not ended when the trace does.
    Open,
}

pub enum Detail<'a> {
    Number(u64),
    Text(std::borrow::Cow<'a, str>),
}
