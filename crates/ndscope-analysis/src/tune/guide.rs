//! Chooses the next variant: the one that promises most for the time that it will take.

use super::expression::Value;
use super::groups::{Groups, padded};
use super::model::{Features, Likeness, Model};
use super::result::Reason;
use super::space::{Point, Space};
use super::walk::Walk;
use fastrand::Rng;
use ndscope_model::sizes::product;
use rustc_hash::FxHashSet;

/// So many variants are chosen at random before the model is asked.
pub const OPENING: usize = 8;
/// Every so often one is chosen at random again, should the model be misled.
const RESTART_EVERY: usize = 12;
/// Cost counts by this power. In full, the search would stay with the builds that it has.
const THRIFT: f64 = 0.25;
/// These two bound the time that a choice takes.
const MOST_CANDIDATES: usize = 4000;
const MOST_KNOWN: usize = 160;
/// A huge space's candidates are samples, and the neighbours of its best variants.
const SAMPLES: usize = 600;
const LEADERS: usize = 5;

struct Candidate {
    point: Point,
    features: Features,
    likeness: Likeness,
}

struct Known {
    point: Point,
    features: Features,
    ns: Result<u64, Reason>,
}

pub struct Guide<'a> {
    space: &'a Space,
    listed: Option<&'a [Point]>,
    random: Rng,
    candidates: Vec<Candidate>,
    /// The points that were tried or are candidates.
    seen: FxHashSet<Point>,
    /// In the model's order.
    known: Vec<Known>,
    model: Model,
    chosen: usize,
    until_refit: usize,
}

impl<'a> Guide<'a> {
    pub fn new(space: &'a Space, listed: Option<&'a [Point]>, seed: u64) -> Self {
        Self {
            space,
            listed,
            random: Rng::with_seed(seed),
            candidates: Vec::new(),
            seen: FxHashSet::default(),
            known: Vec::new(),
            model: Model::default(),
            chosen: 0,
            until_refit: 0,
        }
    }

    pub fn learn(&mut self, point: &Point, ns: Result<u64, Reason>) {
        self.seen.insert(point.clone());
        let features = features(self.space, point);
        if self.until_refit != 0 {
            self.model.add(&features);
            self.until_refit -= 1;
        }
        if ns.is_ok() && self.known.iter().all(|it| ns < it.ns) {
            self.offer_neighbours(point);
        }
        self.known.push(Known { point: point.clone(), features, ns });
    }

    /// `cost` is relative, and `None` for a point that is not worth trying.
    pub fn next(&mut self, cost: impl Fn(&Point) -> Option<f64>) -> Option<Point> {
        self.chosen += 1;
        if self.until_refit == 0 {
            self.refit();
        }
        self.choose(&cost).or_else(|| {
            self.refit();
            self.choose(&cost)
        })
    }

    fn choose(&mut self, cost: &impl Fn(&Point) -> Option<f64>) -> Option<Point> {
        let is_random = self.chosen <= OPENING || self.chosen.is_multiple_of(RESTART_EVERY);
        let scores = scores(&self.known);
        let (weights, best) = (self.model.weigh(&scores), scores.into_iter().fold(0.0, f64::min));
        let worth = |(index, it): (usize, &mut Candidate)| {
            let cost = cost(&it.point)?;
            if is_random {
                return Some((index, self.random.f64()));
            }
            let promise = self.model.promise(&it.features, &mut it.likeness, &weights, best);
            Some((index, promise / cost.powf(THRIFT)))
        };
        let worths = self.candidates.iter_mut().enumerate().filter_map(worth);
        let (index, _) = worths.max_by(|a, b| a.1.total_cmp(&b.1))?;
        Some(self.candidates.swap_remove(index).point)
    }

    fn refit(&mut self) {
        self.known.sort_by_key(|it| it.ns);
        if self.known.len() > MOST_KNOWN {
            self.random.shuffle(&mut self.known[MOST_KNOWN / 2..]);
            self.known.truncate(MOST_KNOWN);
        }
        let features = Vec::from_iter(self.known.iter().map(|it| it.features.clone()));
        self.model = Model::fit(&features, &scores(&self.known));
        self.until_refit = 1 + self.known.len() / 4;

        for old in std::mem::take(&mut self.candidates) {
            self.seen.remove(&old.point);
        }
        for leader in Vec::from_iter(self.known.iter().take(LEADERS).map(|it| it.point.clone())) {
            self.offer_neighbours(&leader);
        }
        let fresh = match self.listed {
            Some(all) => {
                let untried = all.iter().filter(|point| !self.seen.contains(*point));
                self.random.choose_multiple(untried, MOST_CANDIDATES).into_iter().cloned().collect()
            }
            None => {
                let mut walk = Walk::new(self.space);
                Vec::from_iter((0..SAMPLES).filter_map(|_| walk.sample(&mut self.random)))
            }
        };
        fresh.into_iter().for_each(|point| self.offer(point));
    }

    fn offer(&mut self, point: Point) {
        if self.seen.insert(point.clone()) {
            let features = features(self.space, &point);
            self.candidates.push(Candidate { point, features, likeness: Likeness::default() });
        }
    }

    /// Points that differ in up to three places, because constraints often tie places together.
    fn offer_neighbours(&mut self, of: &Point) {
        if self.listed.is_some_and(|all| all.len() <= MOST_CANDIDATES) {
            return;
        }
        let lengths = self.space.lengths();
        for _ in 0..SAMPLES {
            let mut point = of.clone();
            for _ in 0..self.random.usize(1..=3) {
                let place = self.random.usize(..point.len());
                let (now, last) = (point[place], lengths[place] as u32 - 1);
                let reach = if self.random.bool() { 1 } else { 1 << self.random.u32(1..12) };
                point[place] = self.random.u32(now.saturating_sub(reach)..=last.min(now + reach));
            }
            if self.space.admits(&point).is_ok() {
                self.offer(point);
            }
        }
    }
}

/// Lower is better, and differences among the fast count most. A hang counts as very slow, since it
/// is dear. Other failures count as middling, since the best variants often border on them.
fn scores(known: &[Known]) -> Vec<f64> {
    let logarithm = |ns: u64| (ns.max(1) as f64).ln();
    let times = Vec::from_iter(known.iter().filter_map(|it| it.ns.ok()).map(logarithm));
    let best = times.iter().copied().reduce(f64::min).unwrap_or(0.0);
    let worst = times.iter().copied().fold(best, f64::max);
    let usual = times.iter().sum::<f64>() / times.len().max(1) as f64;
    let scores = known.iter().map(|it| match it.ns {
        Ok(ns) => logarithm(ns),
        Err(Reason::Hung) => worst + 1.0,
        Err(_) => usual.max(best + 0.4),
    });
    let scores = scores.map(|it| (it - best + 0.5).ln());
    let (scores, count) = (Vec::from_iter(scores), known.len() as f64);
    let mean = scores.iter().sum::<f64>() / count;
    let spread = (scores.iter().map(|it| (it - mean).powi(2)).sum::<f64>() / count).sqrt();
    scores.into_iter().map(|it| (it - mean) / spread.max(1e-6)).collect()
}

/// Numbers that span about 1 each: the macros' values, and the sizes that follow from them.
fn features(space: &Space, point: &Point) -> Features {
    let mut features = Vec::new();
    for (it, &at) in space.macros.iter().zip(point).filter(|(it, _)| it.choices.len() > 1) {
        let (at, length) = (at as usize, it.choices.len());
        let has_words = matches!(it.choices[length - 1].value, Value::Word(_));
        if has_words && (3..=8).contains(&length) {
            features.extend((0..length).map(|index| if index == at { 0.7 } else { 0.0 }));
        } else {
            features.push(at as f64 / (length - 1) as f64);
        }
    }
    let is_known = !matches!(space.groups, Groups::Required);
    let group = space.group(point, None).ok().flatten().filter(|_| is_known);
    let global = space.global(point, group).map_or([1; 3], |it| padded(&it));
    // Drivers choose something of about this size.
    let [x, y, z] = group.unwrap_or([64, 1, 1]);
    let sizes = [x, y, z, product([x, y, z]), product(global)];
    features.extend(sizes.map(|size| (size.max(1) as f64).log2() / 5.0));
    features.push(if group.is_none() { 1.0 } else { 0.0 });
    features
}
