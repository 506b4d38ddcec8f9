//! One task of a table, as a replay's budget and objectives see it.

use super::run::Budget;
use super::table::TaskRows;
use crate::curve::Curve;
use crate::error::{Error, Result};
use crate::goal::Objective;
use crate::measurement::Measurement;
use crate::model::hypervolume::Undominated;
use crate::trial::{Direction, SECONDS};

/// The name of the first objective.
pub(super) const LOSS: &str = "loss";

pub(super) struct Target<'a> {
    pub rows: &'a TaskRows,
    /// What a mean trial costs: 1, the steps of a full training, or the rows' mean seconds.
    pub unit: f64,
    /// Empty unless the budget is in steps.
    pub curves: Vec<Curve>,
    /// Each row's losses with other seeds. Empty unless the replay is noisy.
    pub repeats: Vec<Vec<f64>>,
    seconds: Option<&'a [f64]>,
    further: Vec<(&'a Objective, &'a [f64])>,
    /// With several objectives: each row's ranks over the number of rows, and their hypervolume.
    ranks: Option<(Vec<Vec<f64>>, f64)>,
}

/// Something that a tuner saw, and what it had spent by then.
#[derive(Debug, Clone, Copy)]
pub(super) struct Sighting {
    pub spent: f64,
    pub loss: f64,
    /// The row, if this is its result and not one of its steps.
    pub row: Option<usize>,
}

impl<'a> Target<'a> {
    pub fn new(
        rows: &'a TaskRows,
        budget: Budget,
        further: &'a [Objective],
        curves: Vec<Curve>,
    ) -> Result<Self> {
        let seconds = (budget == Budget::Seconds).then(|| rows.column(SECONDS)).transpose()?;
        let unit = match seconds {
            Some(all) if all.iter().any(|&time| time < 0.0) => 0.0,
            Some(all) => all.iter().map(|time| time / all.len() as f64).sum(),
            None => curves.iter().filter_map(Curve::last_step).max().unwrap_or(1) as f64,
        };
        if !(1e-6..1e15).contains(&unit) {
            let task = rows.task.name();
            return Err(Error::data(format!(
                "the seconds of task `{task}` are no training times; correct them"
            )));
        }
        let column = |objective: &'a Objective| Ok((objective, rows.column(objective.name())?));
        let further: Vec<_> = further.iter().map(column).collect::<Result<_>>()?;
        let ranks = (!further.is_empty()).then(|| {
            let others = further
                .iter()
                .map(|(objective, column)| shares_below(column, objective.direction()));
            let columns: Vec<_> = [shares_below(&rows.losses, Direction::Minimize)]
                .into_iter()
                .chain(others)
                .collect();
            let of_row = |row: usize| columns.iter().map(|column| column[row]).collect();
            let ranks: Vec<Vec<f64>> = (0..rows.losses.len()).map(of_row).collect();
            let whole = 1.0 - Undominated::by(&ranks, columns.len()).volume();
            (ranks, whole)
        });
        Ok(Self { rows, unit, curves, repeats: Vec::new(), seconds, further, ranks })
    }

    /// What running a row to its end gives. A `sign` of −1 turns every result upside down.
    pub fn result(&self, row: usize, repeat: usize, sign: f64) -> Measurement {
        let loss =
            self.repeats.get(row).map_or(self.rows.losses[row], |all| all[repeat % all.len()]);
        let metrics =
            self.further.iter().map(|(objective, column)| (objective.name(), sign * column[row]));
        let steps = self.curves.get(row).into_iter().flat_map(Curve::points);
        let curve = steps.map(|&(step, loss)| (step, sign * loss.unwrap_or(f64::NAN)));
        let result = Measurement::new(sign * loss).with_metrics(metrics).with_curve(curve);
        self.seconds.into_iter().fold(result, |result, seconds| result.with_seconds(seconds[row]))
    }

    /// What a row takes from a budget of trials or seconds.
    pub fn cost(&self, row: usize) -> f64 {
        self.seconds.map_or(1.0, |seconds| seconds[row])
    }

    /// The lowest loss and the regret after each of some units of the budget. Before the first
    /// result, they are those of the mean row.
    pub fn curve(&self, sightings: &[Sighting], units: usize) -> Vec<(f64, f64)> {
        let (regret, losses) = (self.rows.regret(), &self.rows.losses);
        let mean = losses.iter().map(|loss| loss / losses.len() as f64).sum::<f64>();
        let (mut sightings, mut lowest, mut picks) =
            (sightings.iter().peekable(), None::<f64>, Vec::new());
        let after = |unit: usize| {
            let limit = unit as f64 * self.unit * (1.0 + 1e-12);
            while let Some(seen) = sightings.next_if(|seen| seen.spent <= limit) {
                // Under noise, each sighting is the row that the tuner names.
                lowest = (lowest.filter(|_| self.repeats.is_empty()))
                    .into_iter()
                    .chain([seen.loss])
                    .filter(|x| x.is_finite())
                    .reduce(f64::min);
                picks.extend(
                    self.ranks.iter().zip(seen.row).map(|((ranks, _), row)| ranks[row].clone()),
                );
            }
            let lowest = lowest.unwrap_or(mean);
            let missed = |whole: f64| {
                1.0 - (1.0 - Undominated::by(&picks, 1 + self.further.len()).volume()) / whole
            };
            let by_volume = self.ranks.as_ref().map(|(_, whole)| 100.0 * missed(*whole).max(0.0));
            (lowest, by_volume.unwrap_or_else(|| regret(lowest).min(100.0)))
        };
        (1..=units).map(after).collect()
    }
}

/// For each value, the share of them that is better.
fn shares_below(values: &[f64], direction: Direction) -> Vec<f64> {
    let mut sorted: Vec<f64> = values.iter().map(|&value| direction.loss(value)).collect();
    sorted.sort_by(f64::total_cmp);
    let share = |&value: &f64| {
        sorted.partition_point(|&x| x < direction.loss(value)) as f64 / sorted.len() as f64
    };
    values.iter().map(share).collect()
}
