//! One source is built with the same options more often than there are devices.

use super::{Basis, Facts, Found, Rule, Tally, Watcher};
use ndscope_model::text::{counted, duration};
use ndscope_model::{Build, Device, ProgramText, TextKind};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;

pub const RULE: Rule = Rule {
    id: "repeated-build",
    title: "the same program is built again",
    basis: Basis::Builds,
    least_count: 1,
    least_percent: 10,
    watcher: || Box::new(Builds::default()),
    words,
};

#[derive(Default)]
struct Builds {
    /// The hash of each program's source or binary.
    sources: FxHashMap<u64, u64>,
    /// By the hash of source, call and options.
    counts: FxHashMap<u64, u64>,
    devices: u64,
}

impl Watcher for Builds {
    fn device(&mut self, _: &Device) {
        self.devices += 1;
    }

    fn text(&mut self, text: &ProgramText<'_>) {
        if matches!(text.kind, TextKind::Source | TextKind::Digest) {
            self.sources.insert(text.program, FxBuildHasher.hash_one(text.text));
        }
    }

    fn build(&mut self, build: &Build, tally: &mut Tally) {
        let source = self.sources.get(&build.program).filter(|_| build.error.is_none());
        let Some(source) = source else { return };
        let key = FxBuildHasher.hash_one((source, build.call, &build.options));
        let count = self.counts.entry(key).or_default();
        *count += 1;
        if *count > self.devices.max(1) {
            let time_ns = build.end_ns.saturating_sub(build.start_ns);
            tally.case(key, "a build").count(time_ns, time_ns, build.site);
        }
    }
}

fn words(found: &Found<'_>, _: &Facts<'_>) -> Option<[String; 2]> {
    let evidence = format!(
        "{} had the code and the options of an earlier one, and took {}",
        counted(found.all.count, "build"),
        duration(found.all.time_ns)
    );
    Some([evidence, "build once and keep the `cl_program`, and with it its context".into()])
}
