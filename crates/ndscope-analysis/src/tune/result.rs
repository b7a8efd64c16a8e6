//! What tuning found, as `--json` has it.

use super::space::Setting;
use crate::Median;
use crate::replay::passing_tolerance;
use ndscope_model::capsule::{Compared, Comparison, Tolerance};
use serde::{Serialize, Serializer};

/// A difference below this is put down to rounding.
const SLIGHT: f64 = 1e-3;

#[derive(Clone, Debug, Serialize)]
pub struct Tuning {
    pub verdict: Verdict,
    /// The fastest variant if its gain is beyond the noise, or else the captured setting.
    pub winner: Variant,
    pub captured: Variant,
    /// Of the first finalist over the captured setting.
    pub gain: Option<Gain>,
    /// The best variant, as chosen before these measurements; the runners-up; the captured setting.
    pub finalists: Vec<Finalist>,
    pub ending: Ending,
    /// How many variants there are. `None` if they are too many to count.
    pub space: Option<usize>,
    pub builds: usize,
    pub elapsed_ns: u64,
    pub dropped: Vec<Dropped>,
    /// A tolerance that would accept the variants that are wrong only by rounding.
    pub rounding: Option<Rounding>,
    pub notes: Vec<String>,
    /// In the order in which they were tried.
    pub variants: Vec<Variant>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Faster,
    Noise,
    /// The best other variant is slower than the captured setting.
    Slower,
    /// No other variant gave the right output.
    Unrivalled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    Complete,
    Settled,
    Share,
    Budget,
    Interrupted,
}

/// The captured setting's time over the variant's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Gain {
    pub speedup: f64,
    /// With a confidence of 99%.
    pub interval: [f64; 2],
    pub rounds: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct Finalist {
    pub variant: Variant,
    pub time: Median,
    /// `None` for the captured setting.
    pub gain: Option<Gain>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Variant {
    /// Each macro of `-D`, with `None` where it is undefined.
    #[serde(serialize_with = "as_map")]
    pub macros: Vec<(String, Option<String>)>,
    /// Empty if the variant failed before its sizes were known.
    pub global: Vec<u64>,
    /// `None` lets the driver choose.
    pub local: Option<Vec<u64>>,
    #[serde(serialize_with = "as_map")]
    pub local_bytes: Vec<(String, u64)>,
    pub is_captured: bool,
    pub failure: Option<Failure>,
    /// Of its runs in the search.
    pub fastest_ns: Option<u64>,
    pub runs: usize,
    /// What trying it took, with its build.
    pub cost_ns: u64,
    #[serde(skip)]
    pub setting: Option<Setting>,
}

fn as_map<S: Serializer>(pairs: &[(String, impl Serialize)], to: S) -> Result<S::Ok, S::Error> {
    to.collect_map(pairs.iter().map(|(name, value)| (name, value)))
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Failure {
    pub reason: Reason,
    pub message: String,
    /// What would accept output that is wrong by little.
    #[serde(skip)]
    pub rounding: Option<Tolerance>,
}

impl Failure {
    pub fn new(reason: Reason, message: impl Into<String>) -> Self {
        Self { reason, message: message.into(), rounding: None }
    }

    /// `None` if the output is right.
    pub fn of_output(comparison: &Comparison) -> Option<Self> {
        let first = comparison.difference()?.first.as_ref()?;
        // Near zero, a sum's rounding is large beside its value.
        let is_slight = |it: &Compared| {
            let is_below = |gap: Option<f64>| gap.is_some_and(|gap| gap < SLIGHT);
            it.max_ulps.is_some() && (is_below(it.max_relative) || is_below(it.max_absolute))
        };
        let is_rounding = comparison.compared.iter().all(|it| it.differing == 0 || is_slight(it));
        let rounding = passing_tolerance(&comparison.compared).filter(|_| is_rounding);
        Some(Self { rounding, ..Self::new(Reason::WrongOutput, first.to_string()) })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    WrongOutput,
    DoesNotBuild,
    CannotLaunch,
    Crashed,
    Hung,
    /// By a constraint on a group size that only the build could tell.
    Excluded,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Rounding {
    pub tolerance: Tolerance,
    pub variants: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct Dropped {
    pub reason: Reason,
    pub count: usize,
    pub example: Variant,
}

pub fn dropped(variants: &[Variant]) -> Vec<Dropped> {
    let mut dropped = std::collections::BTreeMap::new();
    for variant in variants {
        let Some(Failure { reason, .. }) = variant.failure else { continue };
        let first = || Dropped { reason, count: 0, example: variant.clone() };
        dropped.entry(reason).or_insert_with(first).count += 1;
    }
    dropped.into_values().collect()
}

pub fn rounding(variants: &[Variant]) -> Option<Rounding> {
    let each = || variants.iter().filter_map(|it| it.failure.as_ref()?.rounding);
    let tolerance = each().reduce(|a, b| Tolerance {
        relative: a.relative.max(b.relative),
        absolute: a.absolute.max(b.absolute),
        ulps: a.ulps.max(b.ulps),
    })?;
    Some(Rounding { tolerance, variants: each().count() })
}
