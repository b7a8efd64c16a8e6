//! One capsule on its device, and the steps of a replay.

use super::{Arguments, edits, timing};
use crate::replaying::{lasting_variables, name_arguments, patience_beside};
use crate::terminal;
use anyhow::Context;
use ndscope_analysis::Median;
use ndscope_analysis::replay::{InProgram, Replay, Verdict};
use ndscope_capsule::{Capsule, Edits};
use ndscope_device::replay::{
    Against, BuildId, Built, Failure, Overrides, Printed, Replayer, Stage, Target, idle_note,
};
use ndscope_model::capsule::{Given, Manifest};
use ndscope_model::text::{self, printable};
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

/// The first and the last timed launch are always checked. More are, up to this many, while that
/// is quick: a race does not show every time.
const MOST_CHECKS: usize = 8;
const TIME_FOR_CHECKS: Duration = Duration::from_millis(200);

pub struct Session<'a> {
    arguments: &'a Arguments,
    pub capsule: Capsule,
    replayer: Replayer,
    overrides: Overrides,
    /// Once known: the memories that hold the result before the launch, and that it overwrites.
    overwritten: Option<BTreeSet<String>>,
}

fn overrides(arguments: &Arguments, manifest: &Manifest) -> anyhow::Result<Overrides> {
    let locals = manifest.arguments.iter().enumerate();
    let locals = locals.filter(|(_, it)| matches!(it.given, Given::Local { .. }));
    let locals =
        Vec::from_iter(locals.map(|(at, it)| (at, it.name.clone().unwrap_or(at.to_string()))));
    let local_bytes = arguments.local_bytes.iter().map(|(wanted, bytes)| {
        let found = locals.iter().find(|(at, name)| name == wanted || at.to_string() == *wanted);
        found.map(|&(at, _)| (at, *bytes)).with_context(|| {
            let names = Vec::from_iter(locals.iter().map(|(_, name)| name.as_str())).join(", ");
            let names = if names.is_empty() { "none" } else { &names };
            format!("--local-bytes: `{wanted}` is no __local argument; the capsule has {names}")
        })
    });
    Ok(Overrides {
        global: arguments.global.clone().map(|it| it.0),
        local: arguments.local.clone().map(|it| it.0),
        local_bytes: local_bytes.collect::<Result<_, _>>()?,
        cleared: BTreeSet::new(),
    })
}

/// Keeps the lines and tabs of text that a kernel or a driver printed, and no other control.
fn show(text: &str) {
    let line = |line: &str| Vec::from_iter(line.split('\t').map(printable)).join("\t") + "\n";
    terminal::print_on_stderr(&String::from_iter(text.lines().map(line)));
}

/// Each on a line of its own, where editors look for them.
fn show_diagnostics(log: &str, failed: bool) {
    let lines = ndscope_device::diagnostics(log, failed).into_iter();
    show(&String::from_iter(lines.map(|it| format!("{it}\n"))));
}

impl<'a> Session<'a> {
    pub fn open(arguments: &'a Arguments) -> anyhow::Result<Self> {
        let capsule = Capsule::open(&arguments.capsule)?;
        let replayer = arguments.flags.start(&capsule)?;
        Ok(Self {
            arguments,
            capsule,
            replayer,
            overrides: Overrides::default(),
            overwritten: None,
        })
    }

    pub fn is_on_gpu(&self) -> bool {
        self.replayer.target().device.kind == "GPU"
    }

    /// A kernel that crashes or hangs is a result, not an error.
    pub fn replay(&mut self) -> anyhow::Result<Replay> {
        if !self.replayer.is_alive() {
            self.replayer.restart()?;
        }
        let built =
            self.replayer.build(&self.arguments.edits(), self.arguments.flags.build_timeout);
        let built = built.map_err(|failure| self.error(failure))?;
        // A captured program's own warnings are no news.
        if self.capsule.manifest.captured.is_none() || !self.arguments.flags.source.is_empty() {
            show_diagnostics(&built.log, false);
        }
        let mut named = self.capsule.manifest.clone();
        name_arguments(&mut named, &built);
        self.overrides = overrides(self.arguments, &named)?;
        let mut replay = self.blank();
        replay.notes.extend(edits::notes(&self.capsule, &self.arguments.edits()));
        let required = built.required_group.map(|it| it[..replay.global.len()].to_vec());
        replay.local = replay.local.or(required);
        let outcome = self.launch(&built, &mut replay);
        self.replayer.release(built.id);
        replay.notes.extend_from_slice(self.replayer.notes());
        let Err(failure) = outcome else { return Ok(replay) };
        let (verdict, advice) = match failure {
            Failure::Hung { stage: Stage::Kernel, .. } => {
                (Verdict::Hung, "if it is only slow, give it longer with --timeout")
            }
            // A driver falls over what a kernel has overwritten only when it next looks there.
            Failure::Crashed { stage, .. } if stage == Stage::Kernel || replay.time.is_some() => (
                Verdict::Crashed,
                "the usual cause is an access outside its memory: check the sizes against its indices",
            ),
            other => return Err(self.error(other)),
        };
        show(&self.replayer.take_printed().stderr);
        let unfinished =
            self.capsule.manifest.captured.as_ref().and_then(|it| it.unfinished.as_ref());
        let then = unfinished.map_or(String::new(), |why| format!("\nwhen it was captured, {why}"));
        Ok(Replay {
            verdict,
            cause: Some(format!("{failure}{then}\n{advice}")),
            time: None,
            ..replay
        })
    }

    fn error(&mut self, failure: Failure) -> anyhow::Error {
        if !self.replayer.is_alive() {
            show(&self.replayer.take_printed().stderr);
        }
        if let Failure::Build { log } = &failure {
            show_diagnostics(log, true);
            return anyhow::anyhow!("{} did not build", self.capsule.manifest.kernel);
        }
        let advice = match failure {
            Failure::Hung { stage: Stage::Compiler, .. } => "\ngive it longer with --build-timeout",
            Failure::Refused { .. } => "\n--local, --global and --local-bytes choose other sizes",
            _ => "",
        };
        anyhow::anyhow!("{}{advice}", failure.to_string().trim_end())
    }

    /// What is known before the first launch.
    fn blank(&self) -> Replay {
        let Manifest { kernel, global, local, captured, .. } = &self.capsule.manifest;
        let Target { device, platform, is_timed_by_host, .. } = self.replayer.target();
        let mut notes = captured.as_ref().map(|it| it.notes.clone()).unwrap_or_default();
        if let Some(it) = captured.as_ref().filter(|it| !it.device.is_empty()) {
            if it.device != device.name {
                notes.push(format!("it was captured on another device, {}", it.device));
            } else if it.driver_version != device.driver_version {
                notes.push(format!("it was captured with another driver, {}", it.driver_version));
            }
        }
        let here = captured.as_ref().filter(|it| it.device == device.name && !is_timed_by_host);
        let timed = here.filter(|it| it.duration_ns.or(it.others_ns).is_some());
        Replay {
            kernel: kernel.clone(),
            device: device.name.clone(),
            platform: platform.clone(),
            driver_version: device.driver_version.clone(),
            global: self.overrides.global.as_ref().unwrap_or(global).clone(),
            local: self.overrides.local.clone().or(local.clone()).filter(|it| !it.is_empty()),
            timed_by_host: *is_timed_by_host,
            in_program: timed
                .map(|it| InProgram { duration_ns: it.duration_ns, others_ns: it.others_ns }),
            tolerance: self.arguments.flags.tolerance(),
            notes,
            ..Replay::default()
        }
    }

    /// Asks the capsule's own kernel and sizes, since an edit is yet to be judged.
    fn overwritten(
        &mut self,
        edited: BuildId,
        candidates: &[String],
        patience: Duration,
    ) -> Result<BTreeSet<String>, Failure> {
        let Self { arguments, replayer, .. } = self;
        let own = match arguments.edits() == Edits::default() {
            true => Ok(edited),
            false => {
                replayer.build(&Edits::default(), arguments.flags.build_timeout).map(|it| it.id)
            }
        };
        if !replayer.is_alive() {
            replayer.restart()?;
        }
        let id = own.unwrap_or(edited);
        let judge = (Against::Capsule, arguments.flags.tolerance());
        let found = replayer.overwritten(id, &Overrides::default(), candidates, judge, patience);
        if id != edited {
            replayer.release(id);
        }
        match found {
            Err(Failure::Refused { .. }) => Ok(BTreeSet::new()),
            found => found,
        }
    }

    /// Reads the last launch's output, and gives [`Comparison::idle`](ndscope_model::capsule::Comparison::idle).
    fn check(&mut self, replay: &mut Replay) -> Result<Option<Vec<String>>, Failure> {
        let before = replay.verdict;
        let mut comparison = self.replayer.compare(Against::Capsule, replay.tolerance)?;
        let idle = comparison.idle.take();
        replay.add(comparison);
        // The files show the first launch, unless only a later one is wrong.
        let is_news =
            replay.checked_launches == 1 || replay.is_finding() && before != replay.verdict;
        if let Some(folder) = self.arguments.save.as_ref().filter(|_| is_news) {
            replay.saved = self.replayer.save(folder)?;
        }
        Ok(idle)
    }

    /// Checks a launch that left its memory as it was once more, with the result taken away.
    fn check_from_zeros(
        &mut self,
        id: BuildId,
        candidates: &[String],
        replay: &mut Replay,
    ) -> Result<(), Failure> {
        let limit = self.arguments.flags.patience(&self.capsule);
        let usual = Duration::from_nanos(replay.time.map_or(0, |it| it.median_ns));
        let cleared = match self.overwritten.take() {
            Some(known) => known,
            None => self.overwritten(id, candidates, limit.min(patience_beside(usual)))?,
        };
        replay.notes.push(idle_note(&cleared));
        self.overwritten = Some(cleared.clone());
        if !cleared.is_empty() {
            self.replayer.run(id, &Overrides { cleared, ..self.overrides.clone() }, 1, limit)?;
            // Its input is another, so another output is no sign of a race.
            let varying = replay.varying.clone();
            self.check(replay)?;
            replay.varying = varying;
        }
        Ok(())
    }

    fn launch(&mut self, built: &Built, replay: &mut Replay) -> Result<(), Failure> {
        let (id, overrides) = (built.id, &self.overrides.clone());
        let Self { arguments, capsule, replayer, .. } = self;
        let (limit, repeats) = (arguments.flags.patience(capsule), arguments.repeats);
        let first = replayer.run_aloud(id, overrides, limit);
        let Printed { stdout, stderr } = replayer.take_printed();
        show(&stderr);
        show(&stdout);
        replay.printf = stdout;
        let first = first?;
        // Until there is a better one, this shows that the kernel has run.
        replay.time = Median::of(&first);
        let first = Duration::from_nanos(first[0]);

        let idle = self.check(replay)?;
        let run = |count, patience| self.replayer.run(id, overrides, count, patience);
        let times = timing::measure(run, first, limit, repeats.map(|it| it as usize))?;
        replay.time = Median::of(&times);
        if let Some(why) = lasting_variables(built) {
            replay.notes.push(format!("{why}; only the first is checked"));
        } else {
            let started = Instant::now();
            self.check(replay)?;
            for _ in (2..MOST_CHECKS).take_while(|_| started.elapsed() + first < TIME_FOR_CHECKS) {
                self.replayer.run(id, overrides, 1, limit)?;
                self.check(replay)?;
            }
        }
        if replay.verdict == Verdict::NotCompared {
            replay.cause = Some(why_not_compared(&self.capsule.manifest));
        } else if let Some(candidates) = idle.filter(|_| !replay.is_finding()) {
            self.check_from_zeros(id, &candidates, replay)?;
        }
        if let Some(folder) = &self.arguments.save {
            let files = text::counted(replay.saved.len() as u64, "file");
            terminal::say(&format!("wrote {files} into {}", folder.display()));
        }
        Ok(())
    }
}

fn why_not_compared(manifest: &Manifest) -> String {
    let has_memory = manifest.arguments.iter().any(|it| matches!(it.given, Given::Memory { .. }));
    match manifest.captured.as_ref().and_then(|it| it.unfinished.as_ref()) {
        Some(why) => format!("the capsule holds no output: when it was captured, {why}"),
        None if !has_memory => "the kernel is given no memory, so it has no output".into(),
        None => "the capsule holds no output: no memory has an `after`\n\
                 to expect this one, --save it into the capsule, and add \
                 \"after\": {\"npy\": \"FOLDER/NAME.after.npy\"}"
            .into(),
    }
}
