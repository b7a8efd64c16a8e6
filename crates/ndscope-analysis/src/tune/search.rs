//! The search, and when it stops.

use super::contest;
use super::guide::{Guide, OPENING};
use super::result::{self, Ending, Failure, Tuning, Verdict};
use super::space::{Point, Space};
use super::trial::Trials;
use super::walk::Survey;
use super::{Progress, Rig};

/// A space is tried whole if it has so few variants, or if that takes so little time.
const FEW_VARIANTS: usize = 40;
const LITTLE_TIME_NS: f64 = 5e9;
/// Otherwise the search takes at most this share of the time that all variants would take.
const SHARE: f64 = 0.18;
const FEWEST_TRIALS: usize = 24;
/// It has settled when the time of so many new builds and trials has brought no real gain.
const FRUITLESS_TRIALS: f64 = 80.0;
const REAL_GAIN: f64 = 1.01;

#[derive(Clone, Copy, Debug, Default)]
pub struct Effort {
    pub is_exhaustive: bool,
    /// By the rig's clock. It takes the place of the stopping rule.
    pub budget_ns: Option<u64>,
    pub seed: u64,
}

/// `captured_ns` is the captured setting's fastest run. It fails only if that setting does.
pub fn tune(
    rig: &mut impl Rig,
    space: &Space,
    survey: &Survey,
    effort: Effort,
    captured_ns: u64,
) -> Result<Tuning, Failure> {
    let mut trials = Trials::new(space, captured_ns);
    let ending = search(rig, space, survey, effort, &mut trials);
    let (size, builds) = (survey.variants.as_ref().map(Vec::len), trials.builds());
    let (tried, best_ns) = (trials.variants.len(), trials.best_ns);
    rig.show(Progress { tried, of: size, best_ns, is_in_final: true });

    let (mut variants, captured) = (trials.variants, space.captured_variant(captured_ns));
    let finalists = contest::hold(rig, &mut variants, &captured, effort.seed)?;
    let gain = finalists[0].gain;
    let verdict = gain.map_or(Verdict::Unrivalled, contest::verdict);
    let fault = survey.fault.iter().map(|it| format!("some variants were left out: {it}"));
    Ok(Tuning {
        verdict,
        winner: if verdict == Verdict::Faster { &finalists[0].variant } else { &captured }.clone(),
        captured,
        gain,
        finalists,
        ending,
        space: size,
        builds,
        elapsed_ns: rig.now_ns(),
        dropped: result::dropped(&variants),
        rounding: result::rounding(&variants),
        notes: space.notes.iter().cloned().chain(fault).collect(),
        variants,
    })
}

fn search(
    rig: &mut impl Rig,
    space: &Space,
    survey: &Survey,
    effort: Effort,
    trials: &mut Trials<'_>,
) -> Ending {
    let listed = survey.variants.as_deref();
    let mut in_order = listed.filter(|_| effort.is_exhaustive).map(<[Point]>::iter);
    let mut guide = Guide::new(space, listed, effort.seed);
    // It is built already, and tells the model where the search starts from.
    let mut first = space.captured_point().filter(|_| in_order.is_none());
    let mut rule = Rule::new(space, listed, rig.now_ns());
    loop {
        let (now, tried, best_ns) = (rig.now_ns(), trials.variants.len(), trials.best_ns);
        rig.show(Progress { tried, of: listed.map(<[_]>::len), best_ns, is_in_final: false });
        let ending = match effort.budget_ns {
            _ if listed.is_some_and(|all| all.len() == tried) => Some(Ending::Complete),
            _ if rig.is_interrupted() => Some(Ending::Interrupted),
            Some(budget) => {
                let needed = now.saturating_add(contest::expected_ns(now, best_ns));
                (needed >= budget && tried > 1).then_some(Ending::Budget)
            }
            None if effort.is_exhaustive => None,
            None => rule.ending(now, trials),
        };
        if let Some(ending) = ending {
            return ending;
        }
        let point = match &mut in_order {
            Some(rest) => rest.next().cloned(),
            None => first.take().or_else(|| guide.next(|point| trials.cost_ns(point))),
        };
        let Some(point) = point else {
            return if listed.is_some() { Ending::Complete } else { Ending::Settled };
        };
        let ns = trials.attempt(rig, &point);
        if in_order.is_none() {
            guide.learn(&point, ns);
        }
    }
}

struct Rule {
    /// How many builds and variants a listed space has.
    counts: Option<[usize; 2]>,
    started_ns: u64,
    /// The costs of the opening's random variants. Those that the model likes are often dearer.
    usual_costs_ns: [f64; 2],
    /// The best time at the last real gain, and when that came.
    record: (u64, u64),
}

impl Rule {
    fn new(space: &Space, listed: Option<&[Point]>, now_ns: u64) -> Self {
        let is_same_build = |a: &Point, b: &Point| space.build_key(a) == space.build_key(b);
        let counts = listed.map(|all| [all.chunk_by(is_same_build).count(), all.len()]);
        Self { counts, started_ns: now_ns, usual_costs_ns: [0.0; 2], record: (u64::MAX, now_ns) }
    }

    fn ending(&mut self, now_ns: u64, trials: &Trials<'_>) -> Option<Ending> {
        if trials.best_ns as f64 * REAL_GAIN < self.record.0 as f64 {
            self.record = (trials.best_ns, now_ns);
        }
        let [building, running] = trials.costs_ns();
        if trials.variants.len() <= OPENING + 1 {
            self.usual_costs_ns = [building, running];
        }
        if trials.variants.len() < FEWEST_TRIALS {
            return None;
        }
        if let Some([builds, variants]) = self.counts {
            let whole = |[build, run]: [f64; 2]| builds as f64 * build + variants as f64 * run;
            let whole = whole([building, running]).min(whole(self.usual_costs_ns));
            if variants <= FEW_VARIANTS || whole <= LITTLE_TIME_NS {
                return None;
            } else if (now_ns - self.started_ns) as f64 >= SHARE * whole {
                return Some(Ending::Share);
            }
        }
        let fruitless = (now_ns - self.record.1) as f64;
        (fruitless >= FRUITLESS_TRIALS * (building + running)).then_some(Ending::Settled)
    }
}
