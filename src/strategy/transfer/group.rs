//! The past tasks that share a space, fitted: the study's own, or those of one memory.

use std::f64::consts::SQRT_2;
use std::sync::Arc;

use super::nearness::{SourceTask, learnt_weights};
use super::ranker::{Ranker, StudyKernel, kernel_results, rank};
use crate::error::Result;
use crate::model::Vector;
use crate::model::expansion::Sums;
use crate::model::kernel::{Kernel, Scaled};
use crate::space::{Point, Space};
use crate::strategy::cache::memoised;
use crate::strategy::constants::CONSTANTS;
use crate::strategy::search::pool::Pool;
use crate::strategy::trials::frame::Frame;
use crate::strategy::trials::observations::Observations;

/// Each result of a task that is still being tuned means scoring all the candidates again, so only
/// the nearest so many of those tasks are used. In replays of 35 to 62 tasks, more were no help.
const MOST_RUNNING: usize = 16;

/// About this many of their own settings show which tasks rank alike.
const COMPARED_SETTINGS: usize = 256;

/// Some past tasks' rankers, and the way from the target's settings to their space.
#[derive(Clone)]
pub(crate) struct Group {
    /// The frame and the index of a projection, or `None` in the target's own space.
    reading: Option<(Arc<Frame>, usize)>,
    kernel: Arc<StudyKernel>,
    pub sources: Vec<SourceTask>,
    rankers: Vec<Arc<Ranker>>,
    /// Whether each source is part of `pooled`. One that is still being tuned is not, since each
    /// of its results would mean fitting that again.
    settled: Vec<bool>,
    /// Takes the place of the mean of the settled sources' rankers.
    pooled: Option<(Arc<Ranker>, f64)>,
}

impl Group {
    /// One group for each frame among `sources`. The weights of each add up to its size.
    pub fn fit_all(
        space: &Space,
        target: &Observations,
        mut sources: Vec<SourceTask>,
    ) -> Result<Vec<Self>> {
        let frame = |source: &SourceTask| source.observations.frame.as_ref().map(Arc::as_ptr);
        let mut groups = Vec::new();
        while let Some(first) = sources.first().map(frame) {
            let members = sources.extract_if(.., |source| frame(source) == first);
            groups.push(Self::fit(space, target, members.collect())?);
        }
        groups.sort_by_key(|group| group.reading.is_some());
        Ok(groups)
    }

    fn fit(space: &Space, target: &Observations, mut sources: Vec<SourceTask>) -> Result<Self> {
        let frame = sources.first().and_then(|source| source.observations.frame.clone());
        let space = frame.as_ref().map_or(space, |frame| &frame.space);
        let kernel = StudyKernel::fit(space, &kernel_results(Some(target), &sources))?;
        // Only now, or each target's own choice of tasks would give it a kernel of its own.
        let mut running = 0;
        sources.retain(|source| {
            let is_settled = source.observations.is_settled_for(target);
            running += usize::from(!is_settled);
            is_settled || running <= MOST_RUNNING
        });
        let fit = |source: &SourceTask| kernel.ranker(space, &source.observations);
        let rankers: Vec<_> = sources.iter().map(fit).collect::<Result<_>>()?;
        let weights = weigh(space, target, &sources, &kernel, &rankers)?;
        for (source, weight) in sources.iter_mut().zip(weights.iter()) {
            source.weight = weight * weights.len() as f64;
        }
        let tasks = || sources.iter().map(|source| source.observations.as_ref());
        let settled: Vec<bool> = tasks().map(|task| task.is_settled_for(target)).collect();
        let members: Vec<_> = tasks()
            .zip(rankers.iter().cloned())
            .filter(|(task, _)| task.is_settled_for(target))
            .collect();
        let count = members.len() as f64;
        let trials = members.iter().map(|(task, _)| task.usable()).sum::<usize>() as f64 / count;
        let share = count / (count + trials / CONSTANTS.half_pooled);
        let pooled = (members.len() > 1).then(|| kernel.pooled(space, &members)).transpose()?;
        let pooled = pooled.map(|pooled| (pooled, share));
        let reading = frame.map(|frame| (frame, 0));
        Ok(Self { reading, kernel, sources, rankers, settled, pooled })
    }

    /// One group for each projection. A task is read through several of them only if it has the
    /// weight of that many out of `places`; otherwise the tasks take turns.
    pub fn by_projection(self, places: usize) -> Vec<Self> {
        let Some((frame, _)) = &self.reading else { return vec![self] };
        let count = frame.projections.len();
        let empty = Self { sources: vec![], rankers: vec![], settled: vec![], ..self.clone() };
        let read_by = |index| Self { reading: Some((frame.clone(), index)), ..empty.clone() };
        let mut groups: Vec<Self> = (0..count).map(read_by).collect();
        for (turn, (source, ranker)) in self.sources.iter().zip(&self.rankers).enumerate() {
            let copies = ((source.weight * places as f64).round() as usize).clamp(1, count);
            for copy in 0..copies {
                let group = &mut groups[(turn + copy) % count];
                let weight = source.weight / copies as f64;
                group.sources.push(SourceTask { weight, ..source.clone() });
                group.rankers.push(ranker.clone());
                group.settled.push(self.settled[turn]);
            }
        }
        groups.retain(|group| !group.sources.is_empty());
        groups
    }

    fn place(&self, space: &Space, points: &[&Point]) -> Scaled {
        self.kernel.kernel.scale(&match &self.reading {
            None => space.encode(points.iter().copied()),
            Some((frame, index)) => {
                let projected = points.iter().map(|point| frame.projections[*index](point));
                frame.space.encode(&projected.collect::<Vec<_>>())
            }
        })
    }

    /// Each task's g at some of the target's settings, a column for each.
    pub fn scores(&self, space: &Space, points: &[&Point]) -> Sums {
        let points = self.place(space, points);
        self.recentred(rank(&self.rankers, &points), &points)
    }

    /// Moves the settled sources' scores so that their mean lies near the pooled model's.
    fn recentred(&self, mut scores: Sums, points: &Scaled) -> Sums {
        let Some((pooled, share)) = &self.pooled else { return scores };
        let is_member = Vector::from_fn(self.settled.len(), |at, _| f64::from(self.settled[at]));
        let mut shift: Vector = rank(std::slice::from_ref(pooled), points).values.column(0).into();
        shift.gemv(-is_member.sum().max(1.0).recip(), &scores.values, &is_member, 1.0);
        scores.values.ger(*share, &shift, &is_member, 1.0);
        scores
    }

    /// The same at the pool's points.
    pub fn scores_at_pool(&self, pool: &Pool) -> Result<Sums> {
        if self.reading.is_some() {
            return Ok(self.scores(&pool.space, &Vec::from_iter(&pool.points)));
        }
        let points = self.kernel.kernel.scale(&pool.encoded);
        let of_ranker = |ranker: &[Arc<Ranker>]| {
            memoised((ranker[0].key, pool.key), || Ok((rank(ranker, &points), 2 * points.len())))
        };
        let parts = self.rankers.chunks(1).map(of_ranker).collect::<Result<Vec<_>>>()?;
        Ok(self.recentred(Sums::joined(points.len(), parts), &points))
    }

    /// The group's kernel as the target's space sees it: a parameter's length and warp say how far
    /// each half of its range moves a setting in the frame. One that the frame lacks keeps those of `guess`.
    pub fn kernel_in(&self, space: &Space, guess: impl Fn() -> Kernel) -> Kernel {
        const BASES: usize = 8;
        const MOST_WARP: f64 = 20.0;
        let own = self.kernel.kernel.clone();
        if self.reading.is_none() {
            return own;
        }
        let (mut lengths, mut warps) = (guess().lengths, vec![1.0; space.width()]);
        let columns = Vec::from_iter(space.columns().enumerate());
        for of_axis in columns.chunk_by(|a, b| a.1 == b.1) {
            let (axis, is_number) = of_axis[0].1;
            let [low, middle, high] = [0.01, 0.5, 0.99].map(|end| {
                let share = |base, at| ((base * (2 * at + 1) % BASES) as f64 + 0.5) / BASES as f64;
                let moved =
                    |base| space.at_quantiles(|at| if at == axis { end } else { share(base, at) });
                self.place(space, &Vec::from_iter(&Vec::from_iter((0..BASES).map(moved))))
            });
            let apart = |a: &Scaled, b| a.squared_distances(b).diagonal().mean().sqrt() + 1e-9;
            let (below, above) = (apart(&low, &middle), apart(&middle, &high));
            // Two values of a choice are √2 apart.
            let reach = if is_number { below + above } else { apart(&low, &high) / SQRT_2 };
            for &(column, _) in of_axis.iter().filter(|_| reach > 1e-5) {
                lengths[column] = (5f64.sqrt() / reach).min(3.0 * lengths[column]);
                warps[column] = (above / below).clamp(1.0 / MOST_WARP, MOST_WARP);
            }
        }
        Kernel { lengths, warps, ..own }
    }
}

/// Only the settled sources teach which signals count, so that a result of another one costs no fit.
fn weigh(
    space: &Space,
    target: &Observations,
    sources: &[SourceTask],
    kernel: &StudyKernel,
    rankers: &[Arc<Ranker>],
) -> Result<Arc<Vector>> {
    let is_settled = |&index: &usize| sources[index].observations.is_settled_for(target);
    let teachers: Vec<usize> = (0..sources.len()).filter(is_settled).collect();
    let rankers: Vec<_> = teachers.iter().map(|&index| rankers[index].clone()).collect();
    let keys: Vec<_> = rankers.iter().map(|ranker| ranker.key).collect();
    let described: Vec<_> = (sources.iter())
        .map(|source| (source.observations.description(), source.weight.to_bits()))
        .collect();
    memoised((target.description(), described, &teachers, keys), || {
        let weights = learnt_weights(&target.task, sources, &teachers, || {
            let each = COMPARED_SETTINGS.div_ceil(teachers.len().max(1));
            let tried = (teachers.iter())
                .flat_map(|&index| sources[index].observations.finished().thinned(each).points);
            rank(&rankers, &kernel.kernel.scale(&space.encode(tried))).values
        });
        Ok((weights, sources.len()))
    })
}
