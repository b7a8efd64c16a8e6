//! What instrumenting a kernel's source tells: findings, and figures for each line.

mod check;
mod lines;

pub use check::{Check, Checked, Finding, FindingId, Printed, Related};
pub use lines::{
    Advice, AdviceId, Clock, Latency, Line, Lines, Modelled, Peaks, Requests, Roofline, Warp,
};

use serde::{Deserialize, Serialize};

/// A part of one line of the user's source. Code from a macro lies where the macro is used.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    pub line: u64,
    /// In bytes, from 1.
    pub column: u64,
    /// Just past the part.
    pub end_column: u64,
    /// The whole line.
    pub source: String,
}

/// Something that could not be instrumented, so that the result says nothing about it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Omission {
    /// `None` if it concerns the whole launch.
    #[serde(flatten)]
    pub place: Option<Place>,
    pub reason: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SourceFile {
    pub name: String,
    /// From line 1. Lines that the compiler is not given, such as an `#include`, may be empty.
    pub lines: Vec<String>,
}
