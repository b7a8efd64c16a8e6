//! What a device's compiler makes of a program.

use crate::Usage;
use serde::{Deserialize, Serialize};
use std::fmt;

/// One message of a compiler.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    /// `None` for a message about the whole program, such as the linker's.
    pub file: Option<String>,
    pub line: Option<u64>,
    /// In bytes, from 1.
    pub column: Option<u64>,
    pub message: String,
    /// The text of that line, where it has been looked up.
    pub source: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    /// It belongs to the error or warning before it.
    Note,
}

impl Diagnostic {
    pub fn unplaced(severity: Severity, message: &str) -> Self {
        let message = message.to_owned();
        Self { severity, file: None, line: None, column: None, message, source: None }
    }
}

/// `file:line:column: error: message`, as editors read it.
impl fmt::Display for Diagnostic {
    fn fmt(&self, to: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            to.write_str(file)?;
            self.line.iter().chain(&self.column).try_for_each(|number| write!(to, ":{number}"))?;
            to.write_str(": ")?;
        }
        let severity = ["error", "warning", "note"][self.severity as usize];
        write!(to, "{severity}: {}", self.message)
    }
}

/// What the driver says of a kernel that it has built. `None` where it refuses the question.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BuiltKernel {
    pub name: String,
    /// Of its `reqd_work_group_size`.
    pub required_group: Option<[u64; 3]>,
    pub max_group_size: Option<u64>,
    pub group_multiple: Option<u64>,
    /// Without what its `__local` parameters are given.
    pub local_bytes: Option<u64>,
    pub private_bytes: Option<u64>,
    pub usage: Option<Usage>,
}
