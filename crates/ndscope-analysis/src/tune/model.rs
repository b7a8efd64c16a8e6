//! A Gaussian process, which guesses a variant's score from those of similar variants.

/// The share of the scores' variance that is taken for noise, or for detail that no model sees.
const ROUGHNESS: f64 = 0.03;
/// Over what distance a feature changes the score, before any is known to matter more.
const USUAL_REACH: f64 = 1.2;
/// How firmly the reaches are held to the usual one.
const FIRMNESS: f64 = 0.8;

pub type Features = Vec<f64>;

#[derive(Default)]
pub struct Model {
    /// For each feature, one over its reach.
    scales: Vec<f64>,
    known: Vec<Features>,
    /// The rows of the covariances' Cholesky factor.
    factor: Vec<Vec<f64>>,
}

/// A point's covariances with the known ones, solved by the factor. It grows with the model.
#[derive(Clone, Default)]
pub struct Likeness(Vec<f64>);

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl Model {
    /// With the reaches that explain `scores` best, which have mean 0 and variance 1.
    pub fn fit(known: &[Features], scores: &[f64]) -> Self {
        let width = known.first().map_or(0, Vec::len);
        let mut best = Self::with(vec![1.0 / USUAL_REACH; width], known);
        let mut lowest = best.surprise(scores);
        let varies = |&at: &usize| known.iter().any(|it| it[at] != known[0][at]);
        for step in [2.0, 1.5] {
            for feature in (0..width).filter(varies) {
                for factor in [step, 1.0 / step] {
                    let mut scales = best.scales.clone();
                    scales[feature] *= factor;
                    let other = Self::with(scales, known);
                    let surprise = other.surprise(scores);
                    if surprise < lowest {
                        (best, lowest) = (other, surprise);
                        break;
                    }
                }
            }
        }
        best
    }

    fn with(scales: Vec<f64>, known: &[Features]) -> Self {
        let mut model = Self { scales, ..Self::default() };
        known.iter().for_each(|features| model.add(features));
        model
    }

    pub fn add(&mut self, features: &Features) {
        let mut row = Likeness::default();
        self.update(features, &mut row);
        let mut row = row.0;
        row.push((1.0 + ROUGHNESS - dot(&row, &row)).max(ROUGHNESS).sqrt());
        self.factor.push(row);
        self.known.push(features.clone());
    }

    /// Matérn's, with ν = 3/2: a kernel's time is not smooth in its parameters.
    fn covariance(&self, a: &[f64], b: &[f64]) -> f64 {
        let apart = a.iter().zip(b).zip(&self.scales).map(|((a, b), scale)| (a - b) * scale);
        let distance = (3.0 * apart.map(|it| it * it).sum::<f64>()).sqrt();
        (1.0 + distance) * (-distance).exp()
    }

    fn solve_next(&self, solved: &mut Vec<f64>, value: f64) {
        let row = &self.factor[solved.len()];
        solved.push((value - dot(row, solved)) / row[solved.len()]);
    }

    fn update(&self, features: &[f64], likeness: &mut Likeness) {
        for known in &self.known[likeness.0.len()..] {
            self.solve_next(&mut likeness.0, self.covariance(known, features));
        }
    }

    /// The known points' scores, in the form that [`Self::promise`] takes.
    pub fn weigh(&self, scores: &[f64]) -> Vec<f64> {
        let mut weights = Vec::with_capacity(scores.len());
        scores.iter().for_each(|&score| self.solve_next(&mut weights, score));
        weights
    }

    /// The negative logarithm of the reaches' probability, but for a constant.
    fn surprise(&self, scores: &[f64]) -> f64 {
        let (weights, count) = (self.weigh(scores), scores.len() as f64);
        let volume: f64 = self.factor.iter().flat_map(|row| row.last()).map(|it| it.ln()).sum();
        let unusual: f64 = self.scales.iter().map(|it| (it * USUAL_REACH).ln().powi(2)).sum();
        0.5 * count * (dot(&weights, &weights) / count + 1e-9).ln() + volume + FIRMNESS * unusual
    }

    /// By how much a point is expected to score below `best`.
    pub fn promise(
        &self,
        features: &[f64],
        likeness: &mut Likeness,
        weights: &[f64],
        best: f64,
    ) -> f64 {
        self.update(features, likeness);
        let spread = (1.0 + ROUGHNESS - dot(&likeness.0, &likeness.0)).max(ROUGHNESS).sqrt();
        let lead = (best - dot(&likeness.0, weights)) / spread;
        // The normal distribution's expected improvement, with a logistic curve in its place.
        spread * (1.7 * lead).min(700.0).exp().ln_1p() / 1.7
    }
}
