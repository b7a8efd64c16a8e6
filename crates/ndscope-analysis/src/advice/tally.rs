//! What a rule has found: for each kernel or other subject, how often, and at what cost.

use super::step::Step;
use crate::{add, sum};
use ndscope_model::{Locate, SiteId};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

#[derive(Clone, Default)]
pub struct Case {
    pub count: u64,
    pub saving_ns: u64,
    /// The time and the bytes that the rule's evidence speaks of.
    pub time_ns: u64,
    pub bytes: u64,
    /// Whatever else the rule has to say of the costliest instance, and that instance's saving.
    pub detail: (u64, String),
    /// The place that was seen to cost the most, and that cost.
    pub site: Option<(u64, String)>,
}

impl Case {
    fn merge(&mut self, other: Self) {
        self.count += other.count;
        add(&mut self.saving_ns, other.saving_ns);
        add(&mut self.time_ns, other.time_ns);
        add(&mut self.bytes, other.bytes);
        self.detail = std::mem::take(&mut self.detail).max(other.detail);
        self.site = self.site.take().max(other.site);
    }

    pub fn mean_ns(&self) -> u64 {
        self.time_ns / self.count.max(1)
    }
}

/// A case of the process being read, whose sites have no names yet.
#[derive(Default)]
pub struct Open {
    subject: String,
    pub case: Case,
    sites: FxHashMap<SiteId, u64>,
}

impl Open {
    pub fn count(&mut self, saving_ns: u64, time_ns: u64, site: SiteId) -> &mut Self {
        self.case.count += 1;
        add(&mut self.case.saving_ns, saving_ns);
        add(&mut self.case.time_ns, time_ns);
        if site.is_known() {
            add(self.sites.entry(site).or_default(), saving_ns);
        }
        self
    }

    pub fn with_bytes(&mut self, bytes: u64) {
        add(&mut self.case.bytes, bytes);
    }

    /// Keeps the detail of the instance that saves the most.
    pub fn with_detail(&mut self, saving_ns: u64, detail: impl FnOnce() -> String) {
        if saving_ns > self.case.detail.0 {
            self.case.detail = (saving_ns, detail());
        }
    }
}

#[derive(Default)]
pub struct Tally(FxHashMap<u64, Open>);

impl Tally {
    pub fn case(&mut self, key: u64, subject: &str) -> &mut Open {
        self.0.entry(key).or_insert_with(|| Open { subject: subject.into(), ..Open::default() })
    }

    /// Counts an instance for the step's kernel or kind of command, at its site.
    pub fn count(&mut self, step: &Step<'_>, saving_ns: u64, time_ns: u64) -> &mut Open {
        self.case(step.key(), step.command.name()).count(saving_ns, time_ns, step.site)
    }

    pub fn retain(&mut self, keep: impl Fn(u64, &Case) -> bool) {
        self.0.retain(|&key, open| keep(key, &open.case));
    }

    pub fn saving_ns(&self) -> u64 {
        sum(self.0.values().map(|open| open.case.saving_ns))
    }

    /// Scales the savings so that they add up to `saving_ns`.
    pub fn share_out(&mut self, saving_ns: u64) {
        let before_ns = u128::from(self.saving_ns().max(1));
        for Open { case, .. } in self.0.values_mut() {
            case.saving_ns =
                (u128::from(case.saving_ns) * u128::from(saving_ns) / before_ns) as u64;
        }
    }

    /// With `sites`, the costliest subject gets its site.
    pub fn close(self, sites: Option<&dyn Locate>) -> Cases {
        let (mut cases, mut seen) = (Cases::default(), Vec::new());
        for Open { subject, case, sites } in self.0.into_values() {
            let site = sites.into_iter().map(|(site, weight)| (weight, site)).max();
            seen.extend(site.map(|site| (subject.clone(), (case.saving_ns, site.1))));
            cases.0.entry(subject).or_default().merge(case);
        }
        if let Some((subject, top)) = cases.0.iter_mut().max_by_key(|(_, case)| case.saving_ns) {
            let site = seen.into_iter().filter(|it| it.0 == *subject).map(|it| it.1).max();
            top.site = site.zip(sites).map(|((weight, site), sites)| (weight, sites.locate(site)));
        }
        cases
    }
}

/// The cases of the processes that have been read, by subject.
#[derive(Default)]
pub struct Cases(BTreeMap<String, Case>);

impl Cases {
    pub fn merge(&mut self, other: Self) {
        other
            .0
            .into_iter()
            .for_each(|(subject, case)| self.0.entry(subject).or_default().merge(case));
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn top(&self) -> Option<(&str, &Case)> {
        self.0.iter().max_by_key(|(_, case)| case.saving_ns).map(|(it, case)| (it.as_str(), case))
    }

    pub fn total(&self) -> Case {
        let mut total = Case::default();
        self.0.values().for_each(|case| total.merge(case.clone()));
        total
    }
}
