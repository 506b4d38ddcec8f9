//! SCoT as published (Bardenet, Brendel, Kégl and Sebag, 2013): one RankSVM over the trials of all
//! tasks, one Gaussian process on its values, and expected improvement at the target's descriptors.

use crate::error::Result;
use crate::model::acquisition::log_expected_improvements;
use crate::model::kernel::Kernel;
use crate::model::likelihood::fit_kernel;
use crate::model::ranks::standardise;
use crate::model::reference_gp::ReferenceGp;
use crate::model::{Matrix, Vector, rank_svm};
use crate::space::{Point, Space};
use crate::strategy::cache::Cache;
use crate::strategy::search::Search;
use crate::strategy::search::pool::Pool;
use crate::strategy::transfer::nearness::{SourceTask, sources};
use crate::strategy::transfer::ranker::kernel_results;
use crate::strategy::trials::results::Results;
use crate::strategy::{Choice, Method, Snapshot};
use crate::task::Task;
use crate::trial::Origin;

/// The cost is cubic in all points together, so only this many past ones are kept, from the
/// nearest few tasks.
const PAST_POINTS: usize = 160;
const PAST_TASKS: usize = 10;
const TARGET_POINTS: usize = 80;
/// The length scale of each standardised descriptor, per square root of their number.
const DESCRIPTOR_LENGTH: f64 = 0.7;
const RANKING_COST: f64 = 1.0;
const NOISE: f64 = 0.01;

#[derive(Default)]
pub(in crate::strategy) struct Classic {
    /// Whether it learns from the target; without that it is the collaborative default.
    feedback: bool,
    study: Cache<Study>,
    /// The pool's posterior means under the past tasks alone.
    default_scores: Cache<Vec<f64>>,
}

struct Study {
    sources: Vec<SourceTask>,
    /// A row for each source, and the target's last.
    descriptors: Matrix,
    kernel: Kernel,
}

impl Method for Classic {
    fn suggest(&mut self, search: &mut Search, snapshot: Snapshot) -> Result<Choice> {
        if !self.feedback {
            return self.collaborative_default(search, snapshot);
        }
        let (pool, finished) = (search.pool, snapshot.target.finished().thinned(TARGET_POINTS));
        let study = Study::cached(&mut self.study, pool, snapshot)?;
        if study.sources.is_empty() && !snapshot.target.has_ranking() {
            return Ok((search.random(), Origin::Exploration));
        }
        if finished.len() == 0 {
            return self.collaborative_default(search, snapshot);
        }
        let process = study.fit(&pool.space, &finished)?;
        let forecast = |settings: &Matrix| process.forecast(&study.at_target(settings));
        let best = forecast(&finished.encode(&pool.space)).means.min();
        let score = |settings: &Matrix| log_expected_improvements(&forecast(settings), best);
        let of_moves = |moves: &[Point]| score(&pool.space.encode(moves));
        let start = finished.best();
        let point = search.maximise(&pool.points, &score(&pool.encoded), start, of_moves);
        Ok((point, Origin::Model))
    }

    fn sources(&mut self, pool: &Pool, snapshot: Snapshot) -> Result<Vec<SourceTask>> {
        Ok(Study::cached(&mut self.study, pool, snapshot)?.sources.clone())
    }
}

impl Classic {
    pub fn new(feedback: bool) -> Self {
        Self { feedback, ..Self::default() }
    }

    /// The joint model's settings from its best mean down, with no feedback from the target.
    fn collaborative_default(&mut self, search: &mut Search, snapshot: Snapshot) -> Result<Choice> {
        let (pool, none) = (search.pool, Results::default());
        let study = Study::cached(&mut self.study, pool, snapshot)?;
        if study.sources.is_empty() {
            return Ok((search.random(), Origin::Exploration));
        }
        let scores = self.default_scores.get(snapshot.past, &none, || {
            let forecast = study.fit(&pool.space, &none)?.forecast(&study.at_target(&pool.encoded));
            Ok((-forecast.means).data.into())
        })?;
        Ok((search.best_of(&pool.points, scores), Origin::WarmStart))
    }
}

impl Study {
    fn cached<'a>(cache: &'a mut Cache<Self>, pool: &Pool, snapshot: Snapshot) -> Result<&'a Self> {
        cache.get(snapshot.past, (), || {
            let (space, target) = (&pool.space, &snapshot.target.task);
            let mut sources = sources(space, target, snapshot.unframed(), &Results::default());
            let results = kernel_results(None, &sources);
            let samples: Vec<_> = results.iter().map(|results| results.scored(space)).collect();
            let mut kernel = fit_kernel(space.width(), &samples, 0.0);
            sources.truncate(PAST_TASKS);
            let weight = (sources.len() as f64).recip();
            sources.iter_mut().for_each(|source| source.weight = weight);

            let descriptors = descriptors(target, &sources);
            let length = DESCRIPTOR_LENGTH * (descriptors.ncols() as f64).sqrt();
            kernel.lengths.extend(vec![length; descriptors.ncols()]);
            (kernel.amplitude, kernel.noise) = (1.0, NOISE);
            Ok(Self { sources, descriptors, kernel })
        })
    }

    fn at_target(&self, settings: &Matrix) -> Matrix {
        self.joined(settings, &vec![self.sources.len(); settings.nrows()])
    }

    /// Each setting followed by the descriptors of its task.
    fn joined(&self, settings: &Matrix, tasks: &[usize]) -> Matrix {
        let width = settings.ncols();
        Matrix::from_fn(tasks.len(), width + self.descriptors.ncols(), |row, column| {
            match column.checked_sub(width) {
                None => settings[(row, column)],
                Some(descriptor) => self.descriptors[(tasks[row], descriptor)],
            }
        })
    }

    fn fit(&self, space: &Space, target: &Results) -> Result<ReferenceGp> {
        let each = PAST_POINTS / self.sources.len().max(1);
        let past = self.sources.iter().map(|source| source.observations.finished().thinned(each));
        let all: Vec<Results> = past.chain([target.clone()]).collect();
        let tasks: Vec<usize> =
            (0..all.len()).flat_map(|task| vec![task; all[task].len()]).collect();
        let settings = space.encode(all.iter().flat_map(|results| results.points.iter().copied()));
        let points = self.joined(&settings, &tasks);

        let scaled = self.kernel.scale(&points);
        let covariance = scaled.correlations(&scaled);
        let groups: Vec<&[f64]> = all.iter().map(|results| results.losses.as_slice()).collect();
        let values = &covariance * rank_svm::fit(covariance.clone(), &groups, RANKING_COST)?;
        Ok(ReferenceGp::fit(&self.kernel, &points, &standardise(&values)))
    }
}

/// The four descriptors if every task has a profile, and the supplied meta-features if all have them;
/// standardised. With neither, one column puts the target half a length scale from the rest.
fn descriptors(target: &Task, sources: &[SourceTask]) -> Matrix {
    let tasks = || sources.iter().map(|source| &source.observations.task).chain([target]);
    let four = tasks().map(|task| Some(task.profile()?.descriptors().to_vec()));
    let supplied = tasks().map(|task| Some(target.shared_features(task)?.to_vec()));
    let parts: [Option<Vec<Vec<f64>>>; 2] = [four.collect(), supplied.collect()];
    let side_by_side = |left: Vec<Vec<f64>>, right| {
        std::iter::zip(left, right).map(|(left, right)| [left, right].concat()).collect()
    };
    let Some(rows) = parts.into_iter().flatten().reduce(side_by_side) else {
        let apart = |row, _| if row == sources.len() { 0.5 * DESCRIPTOR_LENGTH } else { 0.0 };
        return Matrix::from_fn(sources.len() + 1, 1, apart);
    };
    let column =
        |index: usize| standardise(&Vector::from_fn(rows.len(), |row, _| rows[row][index]));
    Matrix::from_columns(&(0..rows[0].len()).map(column).collect::<Vec<_>>())
}
