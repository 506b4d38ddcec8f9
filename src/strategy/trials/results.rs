//! Finished trials as the models see them: settings and losses.

use std::hash::{Hash, Hasher};

use indexmap::IndexMap;

use crate::model::likelihood::Sample;
use crate::model::ranks::{ascending, average, normal_scores};
use crate::model::{Matrix, Vector};
use crate::space::{Point, Space};

/// Some finished trials of one task, in the order of their numbers.
#[derive(Clone, Default)]
pub(crate) struct Results<'a> {
    pub points: Vec<&'a Point>,
    pub losses: Vec<f64>,
}

impl Hash for Results<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.points.hash(state);
        self.losses.iter().for_each(|loss| state.write_u64(loss.to_bits()));
    }
}

impl<'a> Results<'a> {
    pub fn len(&self) -> usize {
        self.losses.len()
    }

    pub fn best(&self) -> Option<&'a Point> {
        let complete = self.losses.iter().zip(&self.points).filter(|(loss, _)| loss.is_finite());
        complete.reduce(|best, next| if next.0 < best.0 { next } else { best }).map(|best| *best.1)
    }

    pub fn first(mut self, count: usize) -> Self {
        self.points.truncate(count);
        self.losses.truncate(count);
        self
    }

    /// The first of them, up to the last count in 0, 1, 2, … that grows by an eighth each time.
    /// What is fitted to these has to be fitted less often.
    pub fn in_instalments(self) -> Self {
        let counts = std::iter::successors(Some(0), |at| Some(at + 1 + at / 8));
        let count = counts.take_while(|&at| at <= self.len()).last().unwrap_or(0);
        self.first(count)
    }

    /// Each setting once, with the mean of its finite losses.
    pub fn merged(self) -> Self {
        let mut runs = IndexMap::<&Point, Vec<f64>>::new();
        for (point, loss) in self.points.into_iter().zip(self.losses) {
            runs.entry(point).or_default().extend(loss.is_finite().then_some(loss));
        }
        let mean = |own: Vec<f64>| if own.is_empty() { f64::INFINITY } else { average(own) };
        let (points, losses) = runs.into_iter().map(|(point, own)| (point, mean(own))).unzip();
        Self { points, losses }
    }

    pub fn select(&self, indices: impl IntoIterator<Item = usize>) -> Self {
        let (points, losses) =
            indices.into_iter().map(|i| (self.points[i], self.losses[i])).unzip();
        Self { points, losses }
    }

    /// Whether some setting beat another.
    pub fn has_ranking(&self) -> bool {
        self.losses.iter().any(|loss| *loss != self.losses[0])
    }

    /// At most `most` of them: the best quarter of that, and the rest evenly spread over the ranks.
    pub fn thinned(self, most: usize) -> Self {
        if self.len() <= most {
            return self;
        }
        let (order, top) = (ascending(&self.losses), most / 4);
        let spread =
            (1..=most - top).map(|step| top + step * (self.len() - top) / (most - top) - 1);
        let mut kept: Vec<usize> = (0..top).chain(spread).map(|rank| order[rank]).collect();
        kept.sort_unstable();
        self.select(kept)
    }

    /// The encoded settings with the normal scores of their losses.
    pub fn scored(&self, space: &Space) -> Sample {
        Sample { points: self.encode(space), values: normal_scores(&self.losses) }
    }

    pub fn encode(&self, space: &Space) -> Matrix {
        space.encode(self.points.iter().copied())
    }

    /// The losses with each failure as the worst finite one, for the baselines that average them.
    pub fn finite_losses(&self) -> Vector {
        let finite = self.losses.iter().copied().filter(|loss| loss.is_finite());
        let worst = finite.reduce(f64::max).unwrap_or(0.0);
        Vector::from_iterator(self.len(), self.losses.iter().map(|loss| loss.min(worst)))
    }
}
