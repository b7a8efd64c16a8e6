//! Measures launches: as many passes as their metrics take, and one more for samples by line.

use crate::catalog::{Catalog, Description, Schedule};
use crate::launch::METRICS;
use crate::ranges::Ranges;
use crate::sweep::Sweep;
use crate::{Cupti, Launch, Outcome, driver, lines};
use ndscope_format::cuda::counters::{Measurement, Value, Wishes};
use std::time::Instant;

/// For a CUPTI that never calls a pass the last.
const EXTRA_PASSES: u64 = 16;
const NOTEWORTHY_DROPS: f64 = 0.01;

/// A launch that can be made again, in the current context.
pub trait Replay {
    fn launch(&mut self) -> Outcome<()>;
    /// Undoes a launch that has ended.
    fn restore(&mut self) -> Outcome<()>;
}

pub struct Profiler {
    cupti: &'static Cupti,
    wishes: Wishes,
    /// For the device of the last launch.
    plan: Option<(i32, Outcome<Plan>)>,
    /// Kept between launches, since taking the counters costs as much as a dozen passes.
    ranges: Option<Ranges>,
}

struct Plan {
    catalog: Catalog,
    /// One for each of the wishes' metrics.
    sources: Vec<Source>,
    /// `None` if the hardware has nothing to count.
    schedule: Option<Schedule>,
    names: Vec<String>,
}

enum Source {
    /// With its place in the schedule.
    Hardware(Description, usize),
    /// Into [`METRICS`].
    Launch(usize),
    Unknown,
}

impl Plan {
    fn new(cupti: &'static Cupti, device: i32, wishes: &Wishes) -> Outcome<Self> {
        let (catalog, mut counted) = (Catalog::of_launches(cupti, device)?, Vec::<String>::new());
        let source = |name: &String| {
            if let Some(at) = METRICS.iter().position(|it| it.0 == name) {
                return Source::Launch(at);
            }
            let Some(found) = catalog.describe(name) else { return Source::Unknown };
            // A suffix may be incomplete, as in `sm__throughput.avg`. Only a schedule tells.
            if wishes.wants_names && catalog.schedule(&[&found.name]).is_err() {
                return Source::Unknown;
            }
            let at = counted.iter().position(|it| *it == found.name).unwrap_or_else(|| {
                counted.push(found.name.clone());
                counted.len() - 1
            });
            Source::Hardware(found, at)
        };
        let sources = Vec::from_iter(wishes.metrics.iter().map(source));
        let counted = Vec::from_iter(counted.iter().map(String::as_str));
        let schedule = (!counted.is_empty()).then(|| catalog.schedule(&counted)).transpose()?;
        let has_unknown = sources.iter().any(|it| matches!(it, Source::Unknown));
        let names = if has_unknown && wishes.wants_names { catalog.names()? } else { Vec::new() };
        Ok(Self { catalog, sources, schedule, names })
    }

    /// `counted` are the values of the schedule, as far as there are any.
    fn values(&self, launch: &Launch, counted: &[Option<f64>]) -> Vec<Value> {
        let value = |source: &Source| match *source {
            Source::Hardware(Description { ref name, ref unit, .. }, at) => {
                let value = counted.get(at).copied().flatten();
                Value { name: Some(name.clone()), unit: unit.clone(), value }
            }
            Source::Launch(at) => {
                let (name, unit, _, figure) = METRICS[at];
                let value =
                    figure(launch, self.catalog.gpu.device).ok().filter(|it| it.is_finite());
                Value { name: Some(name.into()), unit: unit.into(), value }
            }
            Source::Unknown => Value { name: None, unit: String::new(), value: None },
        };
        self.sources.iter().map(value).collect()
    }
}

/// A measurement of the caller's own launch, which comes next.
pub struct Started {
    launch: Launch,
    pub measurement: Measurement,
    _sweep: Option<Sweep>,
}

impl Profiler {
    pub fn new(cupti: &'static Cupti, wishes: Wishes) -> Self {
        Self { cupti, wishes, plan: None, ranges: None }
    }

    /// The metrics that need no counters.
    pub fn own_metrics() -> impl Iterator<Item = Description> {
        let describe = |(name, unit, text, _): (&str, &str, &str, _)| Description {
            name: name.into(),
            unit: unit.into(),
            text: text.into(),
        };
        METRICS.into_iter().map(describe)
    }

    /// Lets other tools have the device's counters, until the next measurement.
    pub fn rest(&mut self) {
        self.ranges = None;
    }

    /// How often a launch in the current context must run. 0 if nothing can be measured.
    pub fn runs(&mut self) -> u64 {
        let lines = self.wishes.lines;
        let passes = |plan: &Plan| plan.schedule.as_ref().map_or(0, |it| it.passes);
        self.plan().map_or(0, |plan| passes(plan) + 2 * u64::from(lines))
    }

    fn plan(&mut self) -> Outcome<&Plan> {
        let device = driver::current_device()?;
        self.plan.take_if(|it| it.0 != device);
        let new = || (device, Plan::new(self.cupti, device, &self.wishes));
        self.plan.get_or_insert_with(new).1.as_ref().map_err(String::clone)
    }

    /// What is known without running the launch.
    pub fn describe(&mut self, launch: &Launch) -> Measurement {
        let device = driver::current_device().and_then(driver::device_name).unwrap_or_default();
        let (values, names, troubles) = match self.plan() {
            Ok(plan) => (plan.values(launch, &[]), plan.names.clone(), Vec::new()),
            Err(why) => (Vec::new(), Vec::new(), vec![why]),
        };
        let (Launch { grid, block, .. }, notes) = (*launch, Vec::new());
        Measurement {
            device,
            grid,
            block,
            passes: 0,
            values,
            names,
            samples: None,
            troubles,
            notes,
        }
    }

    /// The context must be current and idle. Each run of the launch is undone.
    pub fn measure(
        &mut self,
        context: usize,
        launch: &Launch,
        replay: &mut dyn Replay,
    ) -> Measurement {
        let mut measurement = self.describe(launch);
        let Ok(gpu) = self.plan().map(|plan| plan.catalog.gpu) else { return measurement };
        let sweep = sweep(gpu.device, &mut measurement);
        let mut runs = Runs { replay, sweep };
        let counted = self.count(context, launch, &mut runs, &mut measurement);
        let is_sound = self.settle(counted, &mut measurement);
        if self.wishes.lines && is_sound {
            self.rest();
            let sampled = runs.undone(timed).and_then(|duration| {
                runs.undone(|replay| {
                    lines::sample(gpu, context, duration, || timed(replay).map(drop))
                })
            });
            match sampled {
                Ok((samples, dropped)) => {
                    measurement.samples = Some(samples);
                    let note = || {
                        format!("the GPU dropped {:.0}% of the samples by line", 100.0 * dropped)
                    };
                    measurement.notes.extend((dropped > NOTEWORTHY_DROPS).then(note));
                }
                Err(why) => {
                    measurement.troubles.push(format!("there are no samples by line: {why}"))
                }
            }
        }
        measurement
    }

    fn count(
        &mut self,
        context: usize,
        launch: &Launch,
        runs: &mut Runs<'_>,
        measurement: &mut Measurement,
    ) -> Outcome<()> {
        let Some((plan, schedule, ranges)) = self.prepared(context, false)? else { return Ok(()) };
        let mut pass = |replay: &mut dyn Replay| {
            ranges.start()?;
            let launched = replay.launch();
            let is_last = ranges.stop();
            // A fault of the kernel explains an error of CUPTI's, so it comes first.
            launched.and(driver::synchronize().map_err(faulted)).and(is_last)
        };
        for done in 1..=schedule.passes + EXTRA_PASSES {
            if runs.undone(&mut pass)? {
                measurement.values = plan.values(launch, &ranges.values(&plan.catalog, schedule)?);
                measurement.passes = done;
                return Ok(());
            }
        }
        Err(format!("CUPTI wanted more than the {} passes that it announced", schedule.passes))
    }

    /// `None` if the hardware has nothing to count.
    fn prepared(
        &mut self,
        context: usize,
        replays: bool,
    ) -> Outcome<Option<(&Plan, &Schedule, &mut Ranges)>> {
        let Some((_, Ok(plan @ Plan { schedule: Some(schedule), .. }))) = &self.plan else {
            return Ok(None);
        };
        let ranges = match self.ranges.take().filter(|it| it.context == context) {
            Some(ranges) => ranges,
            None => Ranges::enable(plan.catalog.gpu, context)?,
        };
        let ranges = self.ranges.insert(ranges);
        ranges.prepare(schedule, replays)?;
        Ok(Some((plan, schedule, ranges)))
    }

    /// Whether there was no error. After one, CUPTI may be in the middle of its passes.
    fn settle(&mut self, outcome: Outcome<()>, measurement: &mut Measurement) -> bool {
        let Err(why) = outcome else { return true };
        measurement.troubles.push(why);
        self.rest();
        false
    }

    /// Counts the caller's next launch in the context, which must be current and idle. Where that
    /// takes several passes, CUPTI makes them, with whatever its restoring leaves in the caches.
    pub fn start(&mut self, context: usize, launch: &Launch) -> Started {
        let mut measurement = self.describe(launch);
        let plan = self.plan().ok();
        let passes = plan.and_then(|it| it.schedule.as_ref()).map_or(0, |it| it.passes);
        let device = plan.map(|it| it.catalog.gpu.device).filter(|_| passes == 1);
        let _sweep = device.and_then(|device| sweep(device, &mut measurement));
        let started = self.prepared(context, passes > 1).and_then(|prepared| {
            _sweep.iter().try_for_each(Sweep::run)?;
            prepared.map_or(Ok(()), |(_, _, ranges)| ranges.start())
        });
        if self.settle(started, &mut measurement) {
            measurement.passes = passes;
        }
        Started { launch: *launch, measurement, _sweep }
    }

    /// `launched` is what became of that launch.
    pub fn finish(&mut self, started: Started, launched: Outcome<()>) -> Measurement {
        let Started { launch, mut measurement, .. } = started;
        if let (Some((_, Ok(plan))), Some(ranges), 1..) =
            (&self.plan, &mut self.ranges, measurement.passes)
            && let Some(schedule) = &plan.schedule
        {
            let stopped = ranges.stop();
            let ended = launched.and(driver::synchronize().map_err(faulted)).and(stopped);
            let counted = ended.and_then(|_| ranges.values(&plan.catalog, schedule));
            let counted = counted.map(|it| measurement.values = plan.values(&launch, &it));
            self.settle(counted, &mut measurement);
        }
        measurement
    }
}

fn sweep(device: i32, measurement: &mut Measurement) -> Option<Sweep> {
    let note = |why| format!("the caches were not emptied before the launch, since {why}");
    Sweep::new(device).map_err(|why| measurement.notes.push(note(why))).ok()
}

fn faulted(error: driver::Error) -> String {
    format!(
        "the kernel failed: {error}\nmend that first; compute-sanitizer or `ndscope check` can say where"
    )
}

fn timed(replay: &mut dyn Replay) -> Outcome<std::time::Duration> {
    let started = Instant::now();
    replay.launch()?;
    driver::synchronize().map(|()| started.elapsed()).map_err(faulted)
}

struct Runs<'a> {
    replay: &'a mut dyn Replay,
    sweep: Option<Sweep>,
}

impl Runs<'_> {
    /// Lets `run` make the launch with empty caches, and undoes it however that went.
    fn undone<T>(&mut self, run: impl FnOnce(&mut dyn Replay) -> Outcome<T>) -> Outcome<T> {
        self.sweep.iter().try_for_each(Sweep::run)?;
        let outcome = run(self.replay);
        let restored = self.replay.restore().and_then(|()| Ok(driver::synchronize()?));
        outcome.and_then(|value| restored.map(|()| value))
    }
}
