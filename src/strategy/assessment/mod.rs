//! What the default strategy's model makes of a task, whichever strategy chose its trials.

mod convergence;
mod effects;
mod estimates;

use std::cell::OnceCell;
use std::sync::Arc;

#[cfg(feature = "report")]
pub(crate) use effects::Importance;
pub(crate) use effects::edges;
pub(crate) use estimates::Settings;

use super::Snapshot;
use super::search::pool::Pool;
use super::surrogate::failures::Verdicts;
use super::surrogate::{Fits, Surrogate};
use super::trials::observations::{Lens, Observations};
use crate::advice::{Advice, WarmStart};
use crate::error::Result;
use crate::goal::Goal;
use crate::space::Point;
use crate::trial::Origin;

const MOST_RESULTS: usize = 200;
/// Advice takes so many settings with a result, and two more for each parameter up to twice that.
const FEWEST_RESULTS: usize = 8;

/// Keeps the fits from one assessment to the next. No seed affects them.
pub(crate) struct Assessor {
    pool: Pool,
    fits: Fits,
}

pub(crate) struct Assessment<'a> {
    pool: &'a Pool,
    target: &'a Observations,
    past: &'a [Arc<Observations>],
    goal: &'a Goal,
    /// Of each setting's mean result.
    surrogate: Surrogate<'a>,
    importances: OnceCell<Vec<effects::Importance>>,
}

impl Assessor {
    pub fn new(Lens { space, goal, .. }: &Lens, candidates: Option<Vec<Point>>) -> Self {
        let pool = Pool::new(space, goal.inequalities(space), 0, candidates);
        Self { pool, fits: Fits::default() }
    }

    pub fn assess<'a>(&'a mut self, snapshot: Snapshot<'a>) -> Result<Assessment<'a>> {
        let (Self { pool, fits }, Snapshot { target, past, goal, .. }) = (self, snapshot);
        let results = Verdicts::of(&pool.space, target.finished().merged().thinned(MOST_RESULTS))?;
        let surrogate = fits.surrogate(pool, (target, past), results.ranked, &[])?;
        Ok(Assessment { pool, target, past, goal, surrogate, importances: OnceCell::new() })
    }
}

impl Assessment<'_> {
    pub fn has_too_few_trials(&self) -> bool {
        let (results, parameters) = (&self.surrogate.results, self.pool.space.iter().len());
        !results.has_ranking()
            || results.len() < FEWEST_RESULTS + 2 * parameters.min(FEWEST_RESULTS)
    }

    pub fn advice(&self) -> Advice {
        let (settings, too_few_trials) = (self.settings(), self.has_too_few_trials());
        let leader = settings.leader().filter(|_| !too_few_trials);
        Advice {
            chance_of_gain: self.chance_of_gain(&settings),
            widen: leader.map(|leader| self.widenings(leader.point)).unwrap_or_default(),
            unimportant: leader.map(|_| self.unimportant()).unwrap_or_default(),
            too_few_trials,
            best_may_be_luck: !self.goal.is_noisy && settings.disagree(),
            warm_start: self.warm_start(),
        }
    }

    fn warm_start(&self) -> Option<WarmStart> {
        let losses = self.target.finished().losses;
        let finished = self.target.trials.iter().filter(|trial| trial.loss.is_some());
        let warm = finished.zip(&losses).filter(|own| own.0.origin == Origin::WarmStart);
        let warm: Vec<f64> = warm.map(|own| *own.1).collect();
        let (first, least) = (*warm.first()?, warm.iter().copied().fold(f64::INFINITY, f64::min));
        let (best, gap) = convergence::best_and_gap(&losses)?;
        Some(WarmStart {
            trials: warm.len(),
            first_rank: 1 + losses.iter().filter(|&&loss| loss < first).count(),
            of: losses.len(),
            share_of_gain: if least == best { 1.0 } else { (1.0 - (least - best) / gap).max(0.0) },
        })
    }
}
