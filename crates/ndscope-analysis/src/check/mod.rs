//! The result of checking any number of launches, with their repeats folded.

mod suppress;
#[cfg(test)]
mod tests;

pub use suppress::{Suppression, Suppressions};

use crate::instrumented::Output;
use ndscope_model::kernel::{Check, Checked, Finding, Omission, Place, Printed};
use serde::Serialize;

/// Calls of `printf`, over all launches.
const MAX_PRINTED: usize = 1_000_000;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    pub checks: Vec<Check>,
    /// By kernel, in the order in which they were met.
    pub findings: Vec<Folded<Finding>>,
    /// How many findings and omissions were left out.
    pub suppressed: usize,
    pub unused_suppressions: Vec<String>,
    pub omissions: Vec<Folded<Omission>>,
    pub printed: Vec<Spoken>,
    /// Calls of `printf` for which there was no room.
    pub unprinted: u64,
    pub kernels: Vec<Kernel>,
    /// The program that was run. Empty for capsules.
    pub command: Vec<String>,
    /// How it ended.
    pub ending: Option<String>,
    /// Why it may have made launches that `kernels` does not count.
    pub gaps: Vec<String>,
    /// Ctrl-C ended it early.
    pub interrupted: bool,
}

/// One launch among those of its kernel.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Launch {
    pub kernel: String,
    /// From 1.
    pub launch: u64,
    /// `None` if it was not kept.
    pub capsule: Option<String>,
}

/// As the first launch that had it showed it.
#[derive(Clone, Debug, Serialize)]
pub struct Folded<T> {
    #[serde(flatten)]
    pub first: T,
    #[serde(flatten)]
    pub seen_in: Launch,
    /// How many of the kernel's checked launches had it.
    pub launches: u64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Spoken {
    #[serde(flatten)]
    pub printed: Printed,
    #[serde(flatten)]
    pub seen_in: Launch,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Kernel {
    pub name: String,
    pub device: Option<String>,
    /// That of its first checked launch, if it was kept.
    pub capsule: Option<String>,
    pub launches: u64,
    pub checked: u64,
    /// The instrumented kernel's time, over the checked launches.
    pub kernel_ns: u64,
    /// Of the launch that agrees least with its capsule.
    #[serde(flatten)]
    pub output: Output,
    /// Why the first launch that was to be checked, and was not, was not.
    pub skipped: Option<String>,
}

/// The places of a finding, whichever of them was met first.
fn places(finding: &Finding) -> Vec<&Place> {
    let related = finding.related.iter().map(|it| &it.place);
    let mut places = Vec::from_iter(related.chain([&finding.place]));
    places.sort();
    places
}

fn is_repeat(one: &Finding, other: &Finding) -> bool {
    (one.id, &one.argument) == (other.id, &other.argument) && places(one) == places(other)
}

/// Adds what one launch has to what earlier ones had.
fn fold<T>(
    all: &mut Vec<Folded<T>>,
    (news, launch): (Vec<T>, &Launch),
    is_same: impl Fn(&T, &T) -> bool,
    merge: impl Fn(&mut T, T),
) {
    let mut earlier =
        Vec::from_iter((0..all.len()).filter(|&at| all[at].seen_in.kernel == launch.kernel));
    for new in news {
        match earlier.iter().position(|&at| is_same(&all[at].first, &new)) {
            Some(found) => {
                let known = &mut all[earlier.remove(found)];
                known.launches += 1;
                merge(&mut known.first, new);
            }
            None => all.push(Folded { first: new, seen_in: launch.clone(), launches: 1 }),
        }
    }
}

impl Report {
    pub fn kernel(&mut self, name: &str) -> &mut Kernel {
        let at = self.kernels.iter().position(|it| it.name == name).unwrap_or_else(|| {
            self.kernels.push(Kernel { name: name.to_owned(), ..Kernel::default() });
            self.kernels.len() - 1
        });
        &mut self.kernels[at]
    }

    pub fn add(&mut self, launch: &Launch, device: &str, checked: Checked, output: Output) {
        let Checked { findings, omissions, printed, unprinted, kernel_ns } = checked;
        let kernel = self.kernel(&launch.kernel);
        kernel.device.get_or_insert_with(|| device.to_owned());
        kernel.capsule = kernel.capsule.take().or(launch.capsule.clone());
        kernel.checked += 1;
        crate::add(&mut kernel.kernel_ns, kernel_ns);
        if output.concern() > kernel.output.concern() {
            kernel.output = output;
        }
        fold(&mut self.findings, (findings, launch), is_repeat, |known, new| {
            known.count = known.count.zip(new.count).map(|(a, b)| a.saturating_add(b));
        });
        fold(&mut self.omissions, (omissions, launch), PartialEq::eq, |_, _| {});
        let spoken = |printed| Spoken { printed, seen_in: launch.clone() };
        let left_out = printed.len().saturating_sub(MAX_PRINTED - self.printed.len());
        let kept = printed.len() - left_out;
        self.printed.extend(printed.into_iter().take(kept).map(spoken));
        crate::add(&mut self.unprinted, unprinted.saturating_add(left_out as u64));
    }

    pub fn skip(&mut self, kernel: &str, cause: String) {
        self.kernel(kernel).skipped.get_or_insert(cause);
    }

    /// The launch is not checked, since its kernel cannot be instrumented.
    pub fn refuse(&mut self, launch: &Launch, omission: Omission) {
        let place = omission.place.as_ref().map(|it| format!("{}:{}: ", it.file, it.line));
        self.skip(&launch.kernel, format!("{}{}", place.unwrap_or_default(), omission.reason));
        fold(&mut self.omissions, (vec![omission], launch), PartialEq::eq, |_, _| {});
    }

    pub fn suppress(&mut self, suppressions: &Suppressions) {
        let mut is_used = vec![false; suppressions.0.len()];
        let mut stays = |applies: &dyn Fn(&Suppression) -> bool| {
            let applying = suppressions.0.iter().zip(&mut is_used).filter(|(it, _)| applies(it));
            applying.map(|(_, is_used)| *is_used = true).count() == 0
        };
        let before = self.findings.len() + self.omissions.len();
        self.findings.retain(|found| stays(&|it| it.covers_finding(&found.first)));
        self.omissions.retain(|omitted| stays(&|it| it.covers_omission(&omitted.first)));
        self.suppressed += before - self.findings.len() - self.omissions.len();
        let unused = suppressions.0.iter().zip(is_used).filter(|(_, is_used)| !is_used);
        self.unused_suppressions = unused.map(|(it, _)| it.to_string()).collect();
    }

    /// Whether all that was to be checked was.
    pub fn is_complete(&self) -> bool {
        !self.interrupted
            && self.gaps.is_empty()
            && self.omissions.is_empty()
            && !self.kernels.is_empty()
            && self.kernels.iter().all(|it| it.skipped.is_none() && it.checked != 0)
    }
}
