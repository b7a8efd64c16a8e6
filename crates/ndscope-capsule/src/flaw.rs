//! What is wrong with one key of a manifest.

use crate::Error;
use std::fmt::Display;
use std::path::Path;

#[derive(Debug)]
pub(crate) struct Flaw {
    /// Such as `arguments[2].value`.
    key: String,
    problem: String,
    /// The kernel's signature may yet tell what the manifest does not.
    lacks_type: bool,
}

impl Flaw {
    pub fn new(key: impl Display, problem: impl Display) -> Self {
        Self { key: key.to_string(), problem: problem.to_string(), lacks_type: false }
    }

    pub fn untyped(key: impl Display, problem: impl Display) -> Self {
        Self { lacks_type: true, ..Self::new(key, problem) }
    }

    pub fn unless_untyped<T>(outcome: Result<T, Self>) -> Result<Option<T>, Self> {
        outcome.map(Some).or_else(|flaw| if flaw.lacks_type { Ok(None) } else { Err(flaw) })
    }

    /// For a kernel whose signature could have told the type.
    pub fn without_signature(mut self) -> Self {
        if self.lacks_type {
            self.problem += "\nthe driver does not tell this program's parameters";
        }
        self
    }

    pub fn within(self, manifest: &Path) -> Error {
        let problem = format!("`{}`: {}", self.key, self.problem);
        Error::Invalid { place: manifest.display().to_string(), problem }
    }
}

/// Returns a [`Flaw`] from the function unless the condition holds.
macro_rules! require {
    ($condition:expr, $key:expr, $($problem:tt)+) => {
        if !$condition {
            return Err($crate::flaw::Flaw::new($key, format!($($problem)+)));
        }
    };
}
pub(crate) use require;
