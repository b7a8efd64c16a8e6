//! Builds rewritten kernels, and launches them on the capsule's inputs.

use crate::front::{Subject, blame};
use crate::rewrite::Probe;
use crate::{Error, Job};
use ndscope_device::replay::{Against, Extra, Failure, ProbeId, Stage};
use ndscope_model::capsule::{Code, Recipe, Tolerance};
use ndscope_model::kernel::Omission;
use std::collections::BTreeMap;

/// Builds that are kept for a kernel's later launches.
const KEPT: usize = 32;

/// An NVIDIA group has this many registers, and a work-item at most 255 of them.
const GROUP_REGISTERS: u64 = 65536;

/// A longer launch might run out of time without optimisation.
const LONGEST_REPEATED_NS: u64 = 100_000_000;

/// The latest last.
#[derive(Default)]
pub struct Builds(Vec<(Recipe, ProbeId)>);

pub struct Runner<'a, 'job> {
    pub subject: &'a Subject,
    pub job: &'a mut Job<'job>,
    pub builds: &'a mut Builds,
    /// The probes are built without optimisation.
    pub is_cautious: bool,
}

pub struct Outcome {
    pub ns: u64,
    buffers: BTreeMap<String, Vec<u64>>,
}

impl Outcome {
    /// What came back of one of the probe's buffers, if it has that one.
    pub fn words(&self, name: &str) -> &[u64] {
        self.buffers.get(name).map_or(&[], |it| it)
    }
}

impl Runner<'_, '_> {
    pub fn run(&mut self, probe: &Probe) -> Result<Outcome, Error> {
        keep_for_inspection(&probe.sources);
        match self.launch(probe) {
            Err(Error::Replay(failure))
                if self.may_become_cautious() && self.may_be_the_compilers(&failure) =>
            {
                self.run_cautiously(probe)
            }
            outcome => outcome,
        }
    }

    /// For a launch that has found nothing: makes it again if the compiler may have spoilt it.
    pub fn confirm(&mut self, probe: &Probe, outcome: Outcome) -> Result<Outcome, Error> {
        if !self.may_become_cautious() || outcome.ns > LONGEST_REPEATED_NS {
            return Ok(outcome);
        }
        let comparison = self.job.replayer.compare(Against::Capsule, Tolerance::default())?;
        if comparison.difference().is_some() { self.run_cautiously(probe) } else { Ok(outcome) }
    }

    /// PoCL crashes on some optimised kernels with barriers, and compiles others wrongly.
    fn may_become_cautious(&self) -> bool {
        self.subject.target.platform == ndscope_device::POCL && !self.is_cautious
    }

    fn may_be_the_compilers(&self, failure: &Failure) -> bool {
        match failure {
            _ if self.job.replayer.is_interrupted() => false,
            Failure::Crashed { .. } | Failure::Hung { stage: Stage::Compiler, .. } => true,
            // A second wait is worth it only if this same code ended quickly in the program.
            Failure::Hung { stage: Stage::Kernel, .. } => {
                let Job { capsule, edits, .. } = &self.job;
                let plain_ns = capsule.manifest.captured.as_ref().and_then(|it| it.duration_ns);
                edits.is_empty() && plain_ns.is_some_and(|ns| ns <= LONGEST_REPEATED_NS)
            }
            _ => false,
        }
    }

    fn run_cautiously(&mut self, probe: &Probe) -> Result<Outcome, Error> {
        self.is_cautious = true;
        self.job.replayer.restart()?;
        self.launch(probe)
    }

    pub fn is_built(&self, probe: &Probe) -> bool {
        let recipe = self.recipe_of(probe);
        self.builds.0.iter().any(|it| it.0 == recipe)
    }

    fn recipe_of(&self, probe: &Probe) -> Recipe {
        let units = self.subject.program.units.iter().map(|it| it.options.as_str());
        self.recipe(&self.subject.recipe, &mut probe.sources.iter().zip(units))
    }

    fn launch(&mut self, probe: &Probe) -> Result<Outcome, Error> {
        let id = self.build(self.recipe_of(probe))?;
        let extras = Vec::from_iter(probe.given.iter().map(|it| it.extra.clone()));
        let Job { replayer, run_patience, .. } = self.job;
        let Subject { parameters, local, .. } = self.subject;
        let probed =
            replayer.probe_in_groups(id, parameters, local.clone(), &extras, *run_patience)?;
        let names = probe.given.iter().filter(|it| matches!(it.extra, Extra::Buffer { .. }));
        let words =
            |bytes: Vec<u8>| bytes.as_chunks().0.iter().map(|it| u64::from_le_bytes(*it)).collect();
        let buffers = names.map(|it| it.name.clone()).zip(probed.buffers.into_iter().map(words));
        Ok(Outcome { ns: probed.ns, buffers: buffers.collect() })
    }

    fn build(&mut self, recipe: Recipe) -> Result<ProbeId, Error> {
        let builds = &mut self.builds.0;
        let id = match builds.iter().position(|it| it.0 == recipe) {
            Some(at) => builds.remove(at).1,
            None => {
                match self.job.replayer.compile(&recipe, Probe::KERNEL, self.job.build_patience) {
                    Ok(compiled) => compiled.id,
                    Err(Failure::Build { log }) => return Err(blame(self.job, rejected(&log))),
                    Err(failure) => return Err(failure.into()),
                }
            }
        };
        builds.push((recipe, id));
        if builds.len() > KEPT {
            self.job.replayer.release_probe(builds.remove(0).1);
        }
        Ok(id)
    }

    /// `plain`, with each source in turn replaced.
    fn recipe<'s>(
        &self,
        plain: &Recipe,
        units: &mut impl Iterator<Item = (&'s String, &'s str)>,
    ) -> Recipe {
        match &plain.code {
            Code::Link(parts) => Recipe {
                code: Code::Link(parts.iter().map(|it| self.recipe(it, units)).collect()),
                options: plain.options.clone(),
            },
            Code::Source(_) => {
                let (source, options) = units.next().expect("each source is a unit");
                Recipe { code: Code::Source(source.clone().into()), options: self.options(options) }
            }
            _ => plain.clone(),
        }
    }

    fn options(&self, plain: &str) -> String {
        let mut options = Vec::from_iter(plain.split(' ').filter(|it| !it.starts_with("-Werror")))
            .join(" ")
            + " -w";
        if self.is_cautious {
            options += " -cl-opt-disable";
        }
        let items = self.subject.group_items.unwrap_or(1).next_multiple_of(128);
        // The probe needs more registers than the kernel, and must still run groups as large.
        if self.subject.target.compute_capability.is_some()
            && items > 256
            && !plain.contains("maxrregcount")
        {
            options += &format!(" -cl-nv-maxrregcount={}", GROUP_REGISTERS / items / 8 * 8);
        }
        options
    }
}

fn rejected(log: &str) -> Error {
    let first = log.lines().find_map(|it| it.split_once("error").map(|(_, rest)| rest));
    let first = first.unwrap_or(log).trim_start_matches([':', ' ']);
    let reason = format!("the device's compiler rejects the instrumented kernel: {first}");
    Error::Unsupported(Omission { place: None, reason })
}

/// For those who work on the rewriter, or report a kernel that it gets wrong.
fn keep_for_inspection(sources: &[String]) {
    use std::hash::BuildHasher;
    let Some(folder) = std::env::var_os("NDSCOPE_KEEP_PROBES") else { return };
    for source in sources {
        let name = format!("{:016x}.cl", rustc_hash::FxBuildHasher.hash_one(source));
        _ = std::fs::write(std::path::Path::new(&folder).join(name), source);
    }
}
