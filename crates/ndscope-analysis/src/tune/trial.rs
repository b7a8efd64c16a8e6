//! Tries one variant, with as few runs as it takes to know whether it might win.

use super::groups::padded;
use super::result::{Failure, Reason, Variant};
use super::space::{Excluded, Point, Setting, Space};
use super::{BuildLimits, Rig};
use ndscope_model::text::extents;
use rustc_hash::FxHashMap;

/// A variant gets up to so many runs while its fastest is within such a factor of the best.
const RUNS: [(usize, f64); 2] = [(3, 1.6), (6, 1.15)];
/// The first launch of a short kernel can take several times as long as the next.
const COLD_START_NS: u64 = 200_000;
/// A build whose variants did nothing but hang so often is given up.
const HANGS_FOR_A_BUILD: usize = 2;

struct Build {
    outcome: Result<BuildLimits, Failure>,
    hangs: usize,
    has_worked: bool,
}

pub struct Trials<'a> {
    space: &'a Space,
    builds: FxHashMap<Point, Build>,
    pub variants: Vec<Variant>,
    pub best_ns: u64,
    building_ns: u64,
    running_ns: u64,
}

impl<'a> Trials<'a> {
    pub fn new(space: &'a Space, captured_ns: u64) -> Self {
        let (builds, variants) = (FxHashMap::default(), Vec::new());
        Self { space, builds, variants, best_ns: captured_ns, building_ns: 0, running_ns: 0 }
    }

    pub fn builds(&self) -> usize {
        self.builds.len()
    }

    /// The mean times of a build, and of the rest of a trial.
    pub fn costs_ns(&self) -> [f64; 2] {
        let mean = |total: u64, count: usize| total.max(1) as f64 / count.max(1) as f64;
        [mean(self.building_ns, self.builds.len()), mean(self.running_ns, self.variants.len())]
    }

    /// What trying `point` should take. `None` if its build is hopeless.
    pub fn cost_ns(&self, point: &Point) -> Option<f64> {
        let [building, running] = self.costs_ns();
        match self.builds.get(&self.space.build_key(point)) {
            None => Some(building + running),
            Some(Build { outcome: Err(_), .. }) => None,
            Some(Build { hangs: HANGS_FOR_A_BUILD.., has_worked: false, .. }) => None,
            Some(_) => Some(running),
        }
    }

    /// The variant's time, if its output is right.
    pub fn attempt(&mut self, rig: &mut impl Rig, point: &Point) -> Result<u64, Reason> {
        let (space, started) = (self.space, rig.now_ns());
        let defines = space.defines(point);
        let build = self.builds.entry(space.build_key(point)).or_insert_with(|| Build {
            outcome: rig.build(&defines),
            hangs: 0,
            has_worked: false,
        });
        let built = rig.now_ns();
        let mut variant = space.variant(point);
        let outcome = build.outcome.clone().and_then(|limits| {
            let launch = space.launch_of(point, limits.required_group)?;
            let setting = Setting { defines, ..launch };
            space.describe(&setting, &mut variant);
            fits(&setting, limits.required_group)?;
            measure(rig, &setting, self.best_ns, &mut variant.runs)
        });
        build.has_worked |= outcome.is_ok();
        build.hangs += usize::from(outcome.as_ref().is_err_and(|it| it.reason == Reason::Hung));
        let fastest_ns = outcome.as_ref().ok().copied();
        self.best_ns = self.best_ns.min(fastest_ns.unwrap_or(u64::MAX));
        let ended = rig.now_ns();
        self.building_ns += built - started;
        self.running_ns += ended - built;
        let (failure, cost_ns) = (outcome.clone().err(), ended - started);
        self.variants.push(Variant { failure, fastest_ns, cost_ns, ..variant });
        outcome.map_err(|it| it.reason)
    }
}

/// The kernel's largest group is left to the driver: NVIDIA's reports 256, and launches 1,024.
fn fits(setting: &Setting, required: Option<[u64; 3]>) -> Result<(), Failure> {
    let differs = |required: &_| setting.local.as_deref().is_some_and(|it| padded(it) != *required);
    let Some(required) = required.filter(differs) else { return Ok(()) };
    let message = format!("the kernel's reqd_work_group_size is {}", extents(required));
    Err(Failure::new(Reason::CannotLaunch, message))
}

fn measure(
    rig: &mut impl Rig,
    setting: &Setting,
    best_ns: u64,
    runs: &mut usize,
) -> Result<u64, Failure> {
    let mut fastest = u64::MAX;
    loop {
        *runs += 1;
        fastest = fastest.min(rig.run(setting, *runs == 1)?);
        let at_best = fastest.saturating_sub(if *runs == 1 { COLD_START_NS } else { 0 }) as f64;
        let is_due =
            |(most, factor): (usize, f64)| *runs < most && at_best <= factor * best_ns as f64;
        if !RUNS.into_iter().any(is_due) || rig.is_interrupted() {
            return Ok(fastest);
        }
    }
}

impl Space {
    fn launch_of(&self, point: &Point, required: Option<[u64; 3]>) -> Result<Setting, Failure> {
        let launch = self.group(point, required).and_then(|group| self.launch(point, group));
        launch.map_err(|excluded| match excluded {
            Excluded::Constraint(_) => Failure::new(Reason::Excluded, excluded.message()),
            _ => Failure::new(Reason::CannotLaunch, excluded.message()),
        })
    }

    /// With its macros, and nothing else yet.
    fn variant(&self, point: &[u32]) -> Variant {
        let macros = self.choices(point).map(|(it, choice)| (it.name.clone(), choice.text.clone()));
        Variant {
            macros: macros.collect(),
            global: Vec::new(),
            local: None,
            local_bytes: Vec::new(),
            is_captured: false,
            failure: None,
            fastest_ns: None,
            runs: 0,
            cost_ns: 0,
            setting: None,
        }
    }

    fn describe(&self, setting: &Setting, variant: &mut Variant) {
        let locals = self.locals.iter().zip(&setting.local_bytes);
        variant.local_bytes = locals.map(|(it, (_, bytes))| (it.name.clone(), *bytes)).collect();
        (variant.global, variant.local) = (setting.global.clone(), setting.local.clone());
        variant.is_captured = *setting == self.captured;
        variant.setting = Some(setting.clone());
    }

    pub(super) fn captured_variant(&self, fastest_ns: u64) -> Variant {
        let macros = self.macros.iter().map(|it| (it.name.clone(), it.captured.clone())).collect();
        let mut variant = Variant { macros, fastest_ns: Some(fastest_ns), ..self.variant(&[]) };
        self.describe(&self.captured, &mut variant);
        variant
    }
}
