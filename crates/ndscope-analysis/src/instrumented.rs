//! Whether an instrumented launch gave the output that its capsule holds, and why not.

use ndscope_model::capsule::Comparison;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Output {
    /// `None` if the capsule holds no output.
    pub output: Option<Agreement>,
    pub difference: Option<Difference>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Agreement {
    Identical,
    Differs,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    /// The first value that differs.
    pub first: String,
    pub cause: Cause,
}

/// From the one that says least against the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Cause {
    /// A bad access is not carried out, and a race has no one result.
    Findings,
    /// The plain kernel does not give the recorded output here either.
    Replay,
    /// The plain kernel's output changes from run to run.
    Varies,
    /// The plain kernel could not be run.
    Unknown,
    /// The plain kernel gave another output than the instrumented one, and always the same.
    Instrumentation,
}

impl Cause {
    /// From the comparisons of the instrumented launch, and of plain ones.
    pub fn of(instrumented: &Comparison, plain: &[Comparison]) -> Self {
        match plain {
            [] => Self::Unknown,
            [first, others @ ..] if others.iter().any(|it| it.hashes != first.hashes) => {
                Self::Varies
            }
            [first, ..] if first.hashes == instrumented.hashes => Self::Replay,
            _ => Self::Instrumentation,
        }
    }
}

impl Output {
    /// `cause` is asked only if the output differs.
    pub fn of(comparison: &Comparison, cause: impl FnOnce() -> Cause) -> Self {
        let first = comparison.difference().and_then(|it| it.first.as_ref());
        let agreement = if first.is_some() { Agreement::Differs } else { Agreement::Identical };
        Self {
            output: Some(agreement).filter(|_| !comparison.compared.is_empty()),
            difference: first.map(|it| Difference { first: it.to_string(), cause: cause() }),
        }
    }

    pub(crate) fn concern(&self) -> (bool, Option<Cause>) {
        (self.output.is_some(), self.difference.as_ref().map(|it| it.cause))
    }
}
