//! Builds, runs and checks variants on the device, and recovers from those that do harm.

use crate::interrupt;
use crate::replaying::{Flags, lasting_variables, patience_beside};
use crate::terminal;
use anyhow::{anyhow, bail};
use ndscope_analysis::tune::{
    BuildLimits, Defines, DeviceLimits, Failure, Progress, Reason, Rig, Setting,
};
use ndscope_capsule::{Capsule, Edits};
use ndscope_device::replay::{self, Against, Built, Overrides, Reference, Replayer, Stage, Target};
use std::collections::BTreeSet;
use std::io::{IsTerminal, stderr};
use std::time::{Duration, Instant};

const KEPT_BUILDS: usize = 48;
/// The captured setting is run so often before the search, to see whether its output varies.
const PROOFS: usize = 3;

pub struct Device<'a> {
    capsule: &'a Capsule,
    flags: &'a Flags,
    replayer: Replayer,
    started: Instant,
    /// The captured setting's build.
    pub plain: Built,
    /// The one that was used last comes last.
    builds: Vec<(Defines, Built)>,
    /// In place of the capsule's output.
    reference: Option<Reference>,
    /// The memories that hold the result before the launch, and so start as zeros.
    cleared: BTreeSet<String>,
    /// The captured setting, and the patience with any other.
    proven: Option<(Setting, Duration)>,
    /// A wrong variant has run in this child, and may have overwritten anything there.
    is_tainted: bool,
    /// Why the device can no longer be used.
    lost: Option<replay::Failure>,
    /// Of the launches whose output was right, for when the device is lost.
    pub fastest: Option<(u64, Setting)>,
}

impl<'a> Device<'a> {
    pub fn open(capsule: &'a Capsule, flags: &'a Flags) -> anyhow::Result<Self> {
        let (started, mut replayer) = (Instant::now(), flags.start(capsule)?);
        let built = replayer.build(&flags.edits(), flags.build_timeout)?;
        Ok(Self {
            capsule,
            flags,
            replayer,
            started,
            plain: built.clone(),
            builds: vec![(Defines::new(), built)],
            reference: None,
            cleared: BTreeSet::new(),
            proven: None,
            is_tainted: false,
            lost: None,
            fastest: None,
        })
    }

    pub fn limits(&self) -> DeviceLimits {
        let Target { device, max_group_extents, .. } = self.replayer.target();
        DeviceLimits {
            group_items: device.max_group_size,
            group_extents: *max_group_extents,
            local_bytes: device.local_memory_bytes,
        }
    }

    /// Settles what output is expected, and gives the captured setting's fastest time.
    pub fn prove(
        &mut self,
        captured: &Setting,
        wants_own_output: bool,
        notes: &mut Vec<String>,
    ) -> anyhow::Result<u64> {
        let (origin, here) = (&self.capsule.manifest.captured, &self.replayer.target().device.name);
        let why_own = match origin.as_ref().map(|it| &it.device) {
            _ if !self.capsule.has_output() => Some("the capsule holds no output".into()),
            _ if wants_own_output => Some("--own-output asks for it".into()),
            Some(there) if there != here && !there.is_empty() => {
                Some(format!("the capsule is from {there}"))
            }
            _ => None,
        };
        let variables = lasting_variables(&self.plain).map(|it| format!("\n{it}"));
        let fails = |failure, varies| {
            anyhow!(captured_fails(&failure, varies) + variables.as_deref().unwrap_or(""))
        };
        let mut fastest = self.once(captured, why_own.is_none()).map_err(|it| fails(it, false))?;
        if let Some(why) = why_own {
            self.reference = Some(self.replayer.keep_reference()?);
            notes.push(format!("output was compared with the captured setting's own: {why}"));
        }
        for _ in 1..PROOFS {
            fastest = fastest.min(self.once(captured, true).map_err(|it| fails(it, true))?);
        }
        if self.capsule.manifest.memory.is_empty() {
            notes.push("the kernel is given no memory, so no variant can be found wrong".into());
        }
        if self.replayer.target().is_timed_by_host {
            notes.push("the driver tells no times, so these are the host's".into());
        }
        notes.extend_from_slice(self.replayer.notes());
        let usual = patience_beside(Duration::from_nanos(fastest));
        let patience = self.flags.timeout.unwrap_or(usual);
        notes.extend(self.clear_results(captured, patience)?);
        self.proven = Some((captured.clone(), patience));
        Ok(fastest)
    }

    /// If the last launch was idle, makes sure that a variant cannot pass by doing nothing.
    fn clear_results(
        &mut self,
        captured: &Setting,
        patience: Duration,
    ) -> Result<Option<String>, replay::Failure> {
        let (id, overrides) = (self.plain.id, self.overrides(captured));
        let against = self.reference.as_ref().map_or(Against::Capsule, Against::Reference);
        let (replayer, judge) = (&mut self.replayer, (against, self.flags.tolerance()));
        let Some(candidates) = replayer.compare(against, judge.1)?.idle else { return Ok(None) };
        self.cleared = replayer.overwritten(id, &overrides, &candidates, judge, patience)?;
        Ok(Some(replay::idle_note(&self.cleared)))
    }

    fn overrides(&self, setting: &Setting) -> Overrides {
        Overrides {
            global: Some(setting.global.clone()),
            local: Some(setting.local.clone().unwrap_or_default()),
            local_bytes: setting.local_bytes.iter().copied().collect(),
            cleared: self.cleared.clone(),
        }
    }

    pub fn close(self) -> anyhow::Result<Target> {
        show_line("");
        if let Some(failure) = self.lost {
            bail!("the device could not be opened again after a variant failed\n{failure}");
        }
        Ok(self.replayer.target().clone())
    }

    fn restart(&mut self) -> Result<(), Failure> {
        self.lost = self.lost.take().or_else(|| self.replayer.restart().err());
        self.is_tainted = false;
        self.lost.clone().map_or(Ok(()), |it| Err(reason(it)))
    }

    fn built(&mut self, defines: &Defines) -> Result<&Built, Failure> {
        if !self.replayer.is_alive() {
            self.restart()?;
        }
        let built = match self.builds.iter().position(|it| it.0 == *defines) {
            Some(at) => self.builds.remove(at).1,
            None => {
                if self.builds.len() >= KEPT_BUILDS {
                    self.replayer.release(self.builds.remove(0).1.id);
                }
                let edits = Edits { defines: defines.clone(), ..self.flags.edits() };
                self.replayer
                    .build(&edits, self.flags.build_timeout)
                    .map_err(|it| Failure { reason: Reason::DoesNotBuild, ..reason(it) })?
            }
        };
        self.builds.push((defines.clone(), built));
        Ok(&self.builds[self.builds.len() - 1].1)
    }

    fn once(&mut self, setting: &Setting, check: bool) -> Result<u64, Failure> {
        let id = self.built(&setting.defines)?.id;
        let overrides = self.overrides(setting);
        let patience = match &self.proven {
            Some((captured, patience)) if captured != setting => *patience,
            _ => self.flags.patience(self.capsule),
        };
        let ns = self.replayer.run(id, &overrides, 1, patience).map_err(reason)?[0];
        if !check {
            return Ok(ns);
        }
        let against = self.reference.as_ref().map_or(Against::Capsule, Against::Reference);
        let comparison = self.replayer.compare(against, self.flags.tolerance()).map_err(reason)?;
        let Some(failure) = Failure::of_output(&comparison) else { return Ok(ns) };
        self.is_tainted |= failure.rounding.is_none();
        Err(failure)
    }

    /// A failure in a tainted child counts only if that child is sound, or in a fresh one.
    fn fairly<T>(&mut self, step: impl Fn(&mut Self) -> Result<T, Failure>) -> Result<T, Failure> {
        let was_tainted = self.is_tainted && self.replayer.is_alive();
        let outcome = step(self);
        let is_doubtful = match (&outcome, self.proven.clone()) {
            (Err(_), _) if was_tainted && !self.replayer.is_alive() => true,
            (Err(it), Some((captured, _))) if was_tainted && it.reason == Reason::WrongOutput => {
                self.once(&captured, true).is_err()
            }
            _ => false,
        };
        if is_doubtful { self.restart().and_then(|()| step(self)) } else { outcome }
    }
}

impl Rig for Device<'_> {
    fn now_ns(&self) -> u64 {
        self.started.elapsed().as_nanos() as u64
    }

    fn build(&mut self, defines: &Defines) -> Result<BuildLimits, Failure> {
        self.fairly(|it| Ok(BuildLimits { required_group: it.built(defines)?.required_group }))
    }

    fn run(&mut self, setting: &Setting, check: bool) -> Result<u64, Failure> {
        let outcome = self.fairly(|it| it.once(setting, check));
        match outcome {
            Ok(ns) if check && self.fastest.as_ref().is_none_or(|it| ns < it.0) => {
                self.fastest = Some((ns, setting.clone()));
            }
            Err(_) if self.lost.is_none() => _ = self.fastest.take_if(|it| it.1 == *setting),
            _ => {}
        }
        outcome
    }

    fn is_interrupted(&self) -> bool {
        interrupt::has_come() || self.lost.is_some()
    }

    fn show(&mut self, progress: Progress) {
        show_line(&ndscope_report::tune::progress(progress, self.now_ns()));
    }
}

/// In place of the last one.
fn show_line(line: &str) {
    if stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|it| it != "dumb") {
        terminal::print_on_stderr(&format!("\r\x1b[K{line}"));
    }
}

fn reason(failure: replay::Failure) -> Failure {
    use replay::Failure::{Build, Crashed, Hung, Mismatch, Refused, Unusable};
    let reason = match &failure {
        Build { log } => {
            let mut lines = log.lines().filter(|line| !line.trim().is_empty());
            let line = lines.clone().find(|line| line.contains("error")).or(lines.next());
            return Failure::new(
                Reason::DoesNotBuild,
                line.unwrap_or("the compiler gave no reason"),
            );
        }
        Refused { why, .. } => return Failure::new(Reason::CannotLaunch, why),
        Crashed { stage: Stage::Compiler, .. } | Hung { stage: Stage::Compiler, .. } => {
            Reason::DoesNotBuild
        }
        Unusable(_) | Mismatch(_) => Reason::CannotLaunch,
        Crashed { .. } => Reason::Crashed,
        Hung { .. } => Reason::Hung,
    };
    Failure::new(reason, failure.to_string())
}

/// With `has_worked`, it gave the expected output before.
pub fn captured_fails(failure: &Failure, has_worked: bool) -> String {
    let tolerance = match failure.rounding {
        Some(it) => format!("it may be rounding: {} accepts it", ndscope_report::replay::flags(it)),
        None => "--rtol, --atol and --ulps allow a difference".into(),
    };
    let (what, advice) = match failure.reason {
        Reason::WrongOutput if has_worked => (
            "'s output varies from run to run",
            format!("{tolerance}; a race in the kernel must be mended first"),
        ),
        Reason::WrongOutput => (
            " does not give the capsule's output",
            format!("{tolerance}; or expect what it gives now, with --own-output"),
        ),
        Reason::Hung => (" hangs", "if it is only slow, give it longer with --timeout".into()),
        _ => {
            (" fails", "`ndscope replay` says more, and tries other sizes or another source".into())
        }
    };
    format!("no variant can be judged: the captured setting{what}\n{}\n{advice}", failure.message)
}
