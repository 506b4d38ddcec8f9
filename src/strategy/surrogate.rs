//! The Gaussian process on one output of the target, whose mean comes from the past tasks.

use std::borrow::Cow;

use super::prior::{Prior, Scores};
use super::results::Results;
use crate::error::Result;
use crate::model::gp::{Forecast, Posterior};
use crate::model::kernel::{Kernel, Scaled};
use crate::model::latent::Latent;
use crate::model::ranks::{normal_scores, standardise};
use crate::model::tiles::add_product;
use crate::model::{Matrix, Vector};
use crate::space::{Point, Space};

/// The variance of a constant offset, about which ranks say nothing.
const OFFSET_VARIANCE: f64 = 10.0;
/// The depth of the bowl that a [centred](Belief::centred) belief adds to its mean.
const CENTRE_PULL: f64 = 0.25;
/// A setting that the past tasks find poor is poor for a reason, so it has less room to surprise.
/// The borrowed model's Matérn terms have the deviation exp(−this × (μ + 1)).
const TAPER: f64 = 0.15;
/// The trust after an agreement of two standard errors.
const CONFIRMED: f64 = 0.999997;

/// What is believed of the target before its results. With μ = Σ wₜ gₜ, the mean is `reliance`·μ
/// and the covariance is
///
/// `doubt`·(Σ wₜ (gₜ − μ)(gₜ − μ)ᵀ or μμᵀ) + `broad`·Matérn(ℓ) + `fine`·Matérn(ℓ/4) + 10.
pub(super) struct Belief {
    pub kernel: Kernel,
    /// Whether the target is taken for one more past task, or for a task of its own.
    pub is_borrowed: bool,
    /// Whether the results leave no doubt that the past tasks point the right way.
    pub is_confirmed: bool,
    weights: Vector,
    reliance: f64,
    doubt: f64,
    broad: f64,
    fine: f64,
    noise: f64,
    is_centred: bool,
}

/// Some points as a belief sees them.
struct Placed<'a> {
    points: Scaled,
    means: Vector,
    /// The gₜ, or μ alone. The first term of the covariance is a product of these and `loadings`.
    scores: Cow<'a, Matrix>,
    /// μ.
    centres: Vector,
    /// That term's diagonal.
    spreads: Vector,
    /// The deviation of the Matérn terms, if they are tapered.
    tapers: Option<Vector>,
}

/// The tried points, which are on the right of every covariance.
struct Tried {
    points: Scaled,
    loadings: Matrix,
    tapers: Option<Vector>,
}

impl Belief {
    /// The target differs from the past tasks' mean as they do, and a little more.
    pub fn borrowed(prior: &Prior, weights: Vector, trust: f64) -> Self {
        let kernel = prior.kernel.clone();
        // The fewer the past tasks, the more of the target they leave unexplained.
        let (broad, noise) = (0.45 + 0.7 / weights.len() as f64, 0.4 * kernel.noise);
        Self {
            kernel,
            is_borrowed: true,
            is_confirmed: trust > CONFIRMED,
            weights,
            reliance: 1.0,
            doubt: 1.5,
            broad,
            fine: 0.2,
            noise,
            is_centred: false,
        }
    }

    /// The target has a kernel of its own, and the past tasks' mean is only a hint. `trust` is the
    /// chance that the hint points the right way.
    pub fn own(kernel: Kernel, weights: Vector, trust: f64) -> Self {
        // What looks like noise may be detail.
        let (fine, noise) = (kernel.noise, kernel.noise);
        let (reliance, doubt) = (0.9 * (2.0 * trust - 1.0), 0.7);
        Self {
            kernel,
            is_borrowed: false,
            is_confirmed: trust > CONFIRMED,
            weights,
            reliance,
            doubt,
            broad: 1.0,
            fine,
            noise,
            is_centred: false,
        }
    }

    /// The same with a slight preference for the middle of each range, unless past tasks know better.
    /// Several objectives need it: an extreme of one is a gain whatever the others are, so variance
    /// alone would send the search into the corners.
    pub fn centred(self, is_centred: bool) -> Self {
        Self { is_centred: is_centred && !self.is_borrowed, ..self }
    }

    /// The same with at least this much noise.
    #[cfg(feature = "report")]
    pub fn blurred(self, noise: f64) -> Self {
        Self { noise: self.noise.max(noise), ..self }
    }

    fn place<'a>(&self, scores: &'a Scores) -> Placed<'a> {
        let count = scores.encoded.nrows();
        let (mut centres, mut squares) = (vec![0.0; count], vec![0.0; count]);
        for (column, weight) in scores.by_source.column_iter().zip(&self.weights) {
            for ((centre, square), g) in centres.iter_mut().zip(&mut squares).zip(column.as_slice())
            {
                (*centre, *square) = (*centre + weight * g, *square + weight * g * g);
            }
        }
        let centres = Vector::from(centres);
        let mut spreads = centres.component_mul(&centres);
        let own = if self.is_borrowed {
            spreads = Vector::from(squares) - spreads;
            Cow::Borrowed(&scores.by_source)
        } else {
            Cow::Owned(Matrix::from_column_slice(count, 1, centres.as_slice()))
        };
        spreads *= self.doubt;
        let tapers = self.is_borrowed.then(|| centres.map(|mean| (-TAPER * (mean + 1.0)).exp()));
        let mut means = &centres * self.reliance;
        let pull = CENTRE_PULL / (scores.encoded.ncols() as f64).sqrt();
        for column in scores.encoded.column_iter().filter(|_| self.is_centred) {
            for (mean, x) in means.as_mut_slice().iter_mut().zip(column.as_slice()) {
                *mean += pull * ((x.clamp(0.0, 1.0) - 0.5).powi(2) - 1.0 / 12.0);
            }
        }
        let points = self.kernel.scale(&scores.encoded);
        Placed { points, means, scores: own, centres, spreads, tapers }
    }

    /// Since Σ wₜ (gₜ − μ) is 0, μ need only be taken from one side of the first term.
    fn tried(&self, placed: &Placed) -> Tried {
        let mut loadings = placed.scores.clone().into_owned();
        if self.is_borrowed {
            for (mut column, &weight) in loadings.column_iter_mut().zip(&self.weights) {
                column.axpy(-weight, &placed.centres, weight);
            }
        }
        loadings *= self.doubt;
        Tried { points: placed.points.clone(), loadings, tapers: placed.tapers.clone() }
    }

    fn between(&self, left: &Placed, right: &Tried) -> Matrix {
        let mut matrix =
            left.points.two_scales(&right.points, OFFSET_VARIANCE, self.broad, self.fine);
        if let Some((ours, theirs)) = left.tapers.as_ref().zip(right.tapers.as_ref()) {
            for (mut column, taper) in matrix.column_iter_mut().zip(theirs) {
                for (entry, own) in column.as_mut_slice().iter_mut().zip(ours.as_slice()) {
                    *entry = (*entry - OFFSET_VARIANCE) * (own * taper) + OFFSET_VARIANCE;
                }
            }
        }
        add_product(&mut matrix, &left.scores, &right.loadings);
        matrix
    }

    fn forecast(&self, points: &Placed) -> Forecast {
        // Counting on luck with the noise would keep the own model beside the best trial.
        let luck = if self.is_borrowed { self.noise } else { 0.0 };
        let taper = |row: usize| points.tapers.as_ref().map_or(1.0, |tapers| tapers[row]);
        let variances = points.spreads.map_with_location(|row, _, spread| {
            spread + (self.broad + self.fine) * taper(row).powi(2) + OFFSET_VARIANCE + luck
        });
        Forecast { means: points.means.clone(), variances }
    }
}

pub(super) struct Surrogate<'a> {
    pub prior: &'a Prior,
    pub belief: Belief,
    tried: Tried,
    posterior: Posterior,
    /// What stands for each result's loss, and then what is expected of each pending setting.
    pub values: Vector,
}

impl<'a> Surrogate<'a> {
    /// `pending` are settings that have been tried and have no loss.
    pub fn fit(
        space: &Space,
        prior: &'a Prior,
        belief: Belief,
        results: &Results,
        pending: &[&Point],
    ) -> Result<Self> {
        let scores = prior.scores_of_tried(space, &[&results.points, pending].concat());
        let placed = belief.place(&scores);
        let tried = belief.tried(&placed);
        let mut matrix = belief.between(&placed, &tried);
        (0..matrix.nrows()).for_each(|index| matrix[(index, index)] += belief.noise);

        let (finished, losses) = (results.len(), &results.losses);
        let among_finished = matrix.view((0, 0), (finished, finished)).into_owned();
        let means = placed.means.rows(0, finished).into_owned();
        let values = if belief.is_borrowed || finished < 2 {
            scaled_scores(losses, &means, &among_finished)
        } else {
            Latent::values(losses, &means, &among_finished.add_scalar(-OFFSET_VARIANCE))?
        };
        let mut residuals = values - means;
        let mut posterior = Posterior::fit(&among_finished, &residuals)?;
        if !pending.is_empty() {
            // Each is believed to score its posterior mean, which leaves the mean as it is and
            // takes the promise out of its surroundings.
            let cross = matrix.view((finished, 0), (pending.len(), finished)).into_owned();
            residuals.extend(posterior.shifts(&cross).iter().copied());
            posterior = Posterior::fit(&matrix, &residuals)?;
        }
        Ok(Self { values: residuals + &placed.means, prior, belief, tried, posterior })
    }

    pub fn forecast(&self, scores: &Scores) -> Forecast {
        let points = self.belief.place(scores);
        let mut prior = self.belief.forecast(&points);
        if self.values.is_empty() {
            // The first result will say where the level is, so the offset promises nothing.
            prior.variances.add_scalar_mut(-OFFSET_VARIANCE);
        }
        self.posterior.update(prior, &self.belief.between(&points, &self.tried))
    }
}

/// The losses' normal scores, given the level and spread that the prior expects of these points:
/// mean μ + z·√(var μ + tr K/n − mean K).
fn scaled_scores(losses: &[f64], means: &Vector, covariance: &Matrix) -> Vector {
    let spread = means.variance() + covariance.trace() / losses.len() as f64 - covariance.mean();
    (standardise(&normal_scores(losses)) * spread.max(0.0).sqrt()).add_scalar(means.mean())
}
