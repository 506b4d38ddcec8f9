//! One task's trials, and the plots of their values.

use std::time::Duration;

use super::chart::{Canvas, Chart};
use super::palette::{KINDS, Look, MUTED, kind_of};
use super::scale::Scale;
use super::text;
use crate::error::Result;
use crate::goal::Objective;
use crate::history::{Activity, History, StoredTask, Study};
use crate::space::Space;
use crate::trial::{Direction, State, Trial};

/// A value is far off if it lies this many times farther from the best than nine tenths do.
const FAR_OFF: f64 = 10.0;
/// Positive values that span more than this factor get a logarithmic axis.
const WIDE_RATIO: f64 = 200.0;

pub(super) struct Results {
    pub stored: StoredTask,
    pub direction: Direction,
    pub space: Option<Space>,
    pub trials: Vec<Trial>,
    pub best: Option<Trial>,
    pub front: Vec<Trial>,
    pub nearest: Option<Trial>,
    pub activity: Option<Activity>,
    /// The first objective and its direction.
    pub label: String,
    /// The values that the axis covers, best first. One diverged trial would flatten all others.
    shown: Vec<f64>,
}

/// Some values, best first, without those that lie far off.
pub(super) fn worth_showing(values: impl Iterator<Item = f64>, direction: Direction) -> Vec<f64> {
    let mut shown: Vec<f64> = values.collect();
    shown.sort_by(|a, b| direction.loss(*a).total_cmp(&direction.loss(*b)));
    if let Some(&first) = shown.first() {
        let usual = (shown[(shown.len() - 1) * 9 / 10] - first).abs();
        shown.retain(|value| usual == 0.0 || (value - first).abs() <= FAR_OFF * usual);
    }
    shown
}

/// The axis for values that are sorted best first.
pub(super) fn scale_of(title: &str, shown: &[f64]) -> Scale {
    match (shown.first(), shown.last()) {
        (Some(&best), Some(&worst)) if best > 0.0 && worst / best > WIDE_RATIO => {
            Scale::log(title, shown.iter().copied())
        }
        _ => Scale::linear(title, shown.iter().copied()),
    }
}

impl Results {
    pub fn read(history: &History, study: &Study, stored: StoredTask) -> Result<Self> {
        let direction = study.direction;
        let (mut trials, activity) = history.read(|store| {
            Ok((store.trials(stored.id)?, store.activities_of(Some(stored.id))?.pop()))
        })?;
        let goal = &stored.goal;
        // Some may have been run for another first objective.
        trials.iter_mut().for_each(|trial| trial.value = goal.value(trial));
        let counting: Vec<&Trial> =
            trials.iter().filter(|trial| trial.counts_in(stored.space())).collect();
        let complete = || counting.iter().copied().cloned().collect();
        let best = history.best_among(study, &stored, complete())?;
        let front = match goal.count_objectives() {
            1 => Vec::from_iter(best.clone()),
            _ => goal.front(complete(), direction),
        };
        let nearest = best.is_none().then(|| goal.nearest(complete())).flatten();
        let unnamed = Objective::new("Value", direction);
        let label = text::label(goal.objectives.first().unwrap_or(&unnamed));
        let shown = worth_showing(trials.iter().filter_map(Trial::value), direction);
        let space = stored.space().or(study.space()).cloned();
        Ok(Self { stored, direction, space, trials, best, front, nearest, activity, label, shown })
    }

    /// A further metric with its direction, or with its bounds if it is no objective.
    pub fn label_of(&self, metric: &Objective) -> String {
        let bounds = self.stored.goal.bounds().filter(|own| own.name() == metric.name());
        match self.stored.objectives().contains(metric) {
            true => text::label(metric),
            false => bounds.map(ToString::to_string).collect::<Vec<_>>().join(", "),
        }
    }

    /// What marks a trial out, which is its state unless there is more to say.
    pub fn class(&self, trial: &Trial) -> &'static str {
        let is = |other: &Trial| other.id == trial.id;
        match trial.state {
            State::Running
                if self.activity.iter().any(|own| own.interrupted.contains(&trial.id)) =>
            {
                "interrupted"
            }
            State::Complete if trial.check.is_some() => "unchecked",
            State::Complete if self.best.iter().any(is) => "best",
            State::Complete if self.front.iter().any(is) => "front",
            State::Complete if !self.stored.goal.is_feasible(trial) => "infeasible",
            state => state.name(),
        }
    }

    pub fn state(&self, trial: &Trial) -> String {
        match (self.class(trial), trial.step) {
            ("best", _) if self.stored.objectives().len() > 1 => "complete, front, best".to_owned(),
            (class @ ("best" | "front"), _) => format!("complete, {class}"),
            (class, Some(step)) if trial.value.is_none() => format!("{class}, step {step}"),
            (class, _) => class.to_owned(),
        }
    }

    fn kind(&self, trial: &Trial) -> usize {
        kind_of(trial, trial.check.is_some() || self.stored.goal.is_feasible(trial))
    }

    pub fn count(&self, state: State) -> usize {
        self.trials.iter().filter(|trial| trial.state == state).count()
    }

    /// How many complete trials are drawn at the axis's end, because they lie far beyond it.
    pub fn far_off(&self) -> usize {
        self.count(State::Complete) - self.shown.len()
    }

    /// Whether a model has anything to go by.
    pub fn has_ranking(&self) -> bool {
        self.shown.first() != self.shown.last()
    }

    pub fn value_scale(&self) -> Scale {
        scale_of(&self.label, &self.shown)
    }

    /// The kinds of trial that occur, and the ring around the best.
    fn legend(&self) -> Vec<(String, Look)> {
        let occurs = |kind| self.finished().any(|trial| self.kind(trial) == kind);
        let kinds = (0..KINDS.len()).rev().filter(|&kind| occurs(kind)).map(|kind| KINDS[kind]);
        let best = self.best.as_ref().map(|_| ("best", Look::BEST));
        kinds.chain(best).map(|(name, look)| (name.to_owned(), look)).collect()
    }

    pub fn finished(&self) -> impl Iterator<Item = &Trial> {
        self.trials.iter().filter(|trial| trial.state != State::Running)
    }

    /// The finished trials that `x` has a place for.
    pub fn placed(&self, x: impl Fn(&Trial) -> Option<f64>) -> Vec<(&Trial, f64)> {
        self.finished().filter_map(|trial| Some((trial, x(trial)?))).collect()
    }

    /// Draws trials at their values. Failed and stopped ones go to the worst end.
    pub fn scatter(&self, canvas: &Canvas, most: usize, placed: &[(&Trial, f64)]) -> Result<()> {
        let worst = self.direction.loss(f64::INFINITY);
        let point = |&(trial, x): &(&Trial, f64)| (x, trial.value.unwrap_or(worst));
        let mut groups: Vec<_> = KINDS.iter().map(|(_, look)| (*look, Vec::new())).collect();
        placed.iter().for_each(|own| groups[self.kind(own.0)].1.push(point(own)));
        canvas.crowd(groups, most)?;
        let ring =
            |best: &Trial| Some((placed.iter().find(|own| own.0.id == best.id)?.1, best.value?));
        canvas.markers(self.best.as_ref().and_then(ring), 9, Look::BEST)
    }

    /// Every trial's value against its number, under the line of the best so far.
    pub fn progress_plot(&self, size: (u32, u32), most: usize) -> Result<String> {
        let last = self.trials.last().map_or(0, Trial::number) as f64;
        let (x, y) = (Scale::whole("Trial", 0.0, last), self.value_scale());
        Chart { size, x, y, legend: self.legend() }.draw(|canvas| {
            canvas.line(self.best_so_far(last), MUTED)?;
            self.scatter(canvas, most, &self.placed(|trial| Some(trial.number as f64)))
        })
    }

    /// The corners of a staircase. A trial outside today's space is never the best.
    fn best_so_far(&self, last: f64) -> Vec<(f64, f64)> {
        let fits =
            |trial: &Trial| self.stored.space().is_none_or(|s| s.check(&trial.params).is_ok());
        let (mut corners, mut best) = (Vec::new(), None::<&Trial>);
        let level = |best: Option<&Trial>, x: f64| Some((x, best?.value?));
        for trial in &self.trials {
            if self.stored.goal.prefers(trial, best, self.direction) && fits(trial) {
                let x = trial.number as f64;
                corners.extend([level(best, x), level(Some(trial), x)].into_iter().flatten());
                best = Some(trial);
            }
        }
        corners.extend(level(best, last));
        corners
    }
}

/// The training time, or else the time from the ask to the result.
pub(super) fn time_taken(trial: &Trial) -> Option<Duration> {
    Duration::try_from_secs_f64(trial.time_spent()?).ok()
}
