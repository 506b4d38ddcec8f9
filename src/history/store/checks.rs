//! What a result says about its task's objective, and the move to a new version if that has changed.
//!
//! While a program is in doubt, its trials wait for a check and are never the best. When the check
//! ends they all count, in the same version or in a new one.

use std::collections::HashMap;

use super::{Store, to_json};
use crate::history::Stored;
use crate::space::Params;
use crate::task::recheck::{Evidence, Verdict, are_equal};
use crate::task::{Likeness, Task, family};
use crate::trial::{Origin, State, Trial, TrialId};

/// The same for 2 and 2.0.
fn setting_key(params: &Params) -> Stored<String> {
    let plain = |(name, value): (&str, &crate::Value)| {
        (name.to_owned(), value.as_f64().map_or_else(|| value.clone(), Into::into))
    };
    to_json(&params.iter().map(plain).collect::<Params>())
}

impl Store<'_> {
    /// Follows a trial's result. `metric` names its value, if anything does. True if the trial
    /// may have changed.
    pub(super) fn review(&self, trial: &Trial, task: i64, metric: Option<&str>) -> Stored<bool> {
        let named = metric.filter(|_| trial.state == State::Complete);
        if named.is_none() && trial.check.is_none() {
            return Ok(false);
        }
        let (study, stored) = self.version(task)?;
        let naming = named.map(|name| self.naming(task, &stored, name)).transpose()?;
        let (is_renamed, objective) =
            (naming == Some(Likeness::Different), named.map(str::to_owned));
        let Some(check) = trial.check else {
            let today = Task { objective, name: family(&stored.name).to_owned(), ..stored.clone() };
            if !is_renamed {
                return self.describe_task(task, &stored, &today).map(|_| false);
            }
            let (other, _) = self.enter_task(study, &today)?;
            return self.move_trials(&[trial.id], task, other).map(|()| true);
        };
        let waiting = self.waiting(task, check)?;
        match if is_renamed { Verdict::Changed } else { self.judge(task, &waiting)? } {
            Verdict::Open => Ok(false),
            Verdict::Same => self.close_check(check, task, task).map(|()| true),
            Verdict::Changed => self.split(check, task, objective).map(|_| true),
        }
    }

    /// Compares the reruns among some waiting trials with a task's own results.
    fn judge(&self, task: i64, waiting: &[Trial]) -> Stored<Verdict> {
        let reruns = || waiting.iter().filter(|trial| trial.origin == Origin::Rerun);
        if reruns().any(|rerun| matches!(rerun.state, State::Failed | State::Stopped)) {
            // While nothing works, the program may be merely broken.
            let works = waiting.iter().any(|trial| trial.state == State::Complete);
            return Ok(if works { Verdict::Changed } else { Verdict::Open });
        }
        let Some(latest) = reruns().rfind(|rerun| rerun.state == State::Complete) else {
            return Ok(Verdict::Open);
        };
        let (goal, direction) = (self.goal(task)?, self.direction(task)?);
        let loss = |trial: &Trial| goal.value(trial).map(|value| direction.loss(value));
        let mut settings: HashMap<String, Vec<f64>> = HashMap::new();
        for trial in self.complete(task, None)? {
            settings.entry(setting_key(&trial.params)?).or_default().extend(loss(&trial));
        }
        let alike = reruns().filter(|rerun| rerun.params == latest.params);
        let today: Vec<f64> = alike.filter_map(loss).collect();
        let Some(earlier) = settings.get(&setting_key(&latest.params)?) else {
            // The objective ran another setting, so only the very same result proves anything.
            let best = settings.values().flatten().copied().fold(f64::INFINITY, f64::min);
            let is_same = best.is_finite() && today.iter().all(|&loss| are_equal(loss, best));
            return Ok(if is_same { Verdict::Same } else { Verdict::Changed });
        };
        let stored = earlier.iter().copied().fold(f64::INFINITY, f64::min);
        Ok(Evidence { stored, reruns: &today, settings: &Vec::from_iter(settings.into_values()) }
            .verdict())
    }

    /// Ends a check by moving all that waits for it to another version, and gives that.
    pub fn split(&self, check: i64, task: i64, objective: Option<String>) -> Stored<i64> {
        let ((study, stored), waiting) = (self.version(task)?, self.waiting(task, check)?);
        // The tuners know the rest, and add it when they follow.
        let today = Task { objective, fixed: None, protocol: None, ..stored.clone() };
        let is_sibling = |(id, newest): &(i64, Task)| {
            Ok::<_, crate::history::fault::Fault>(
                *id > task
                    && today.likeness(newest) != Likeness::Different
                    && self.judge(*id, &waiting)? == Verdict::Same,
            )
        };
        // Another worker's check may have found the same change a moment ago.
        let other = match self.versions(study, &stored.name)?.pop() {
            Some(newest) if is_sibling(&newest)? => newest.0,
            _ => {
                let (id, blank) = self.create_task(study, family(&stored.name))?;
                self.describe_task(id, &blank, &today).map(|_| id)?
            }
        };
        self.move_trials(&Vec::from_iter(waiting.iter().map(Trial::id)), task, other)?;
        let mut goal = self.goal(task)?;
        if goal.objectives.first().map(|first| first.name()) != stored.objective.as_deref() {
            // They were the newcomer's, and do not describe the old results.
            goal.objectives.clear();
            self.set_goal(task, &goal)?;
        }
        self.close_check(check, task, other).map(|()| other)
    }

    fn close_check(&self, check: i64, from: i64, to: i64) -> Stored<()> {
        let sql = "UPDATE programs SET recheck = NULL, task = ? WHERE task = ? AND recheck = ?";
        self.execute(sql, [to, from, check])?;
        self.execute(
            "UPDATE trials SET recheck = NULL WHERE task = ? AND recheck = ?",
            [to, check],
        )?;
        self.mark_rewritten(to)
    }

    /// The trials keep their ids and take the other version's next numbers.
    fn move_trials(&self, trials: &[TrialId], from: i64, to: i64) -> Stored<()> {
        self.execute(
            "UPDATE tasks SET (space, goal, sources) = (SELECT space, goal, sources FROM tasks WHERE id = ?)
             WHERE id = ? AND space IS NULL",
            [from, to],
        )?;
        let (revision, first) = (self.touch(to)?, self.progress(to)?.next_number as i64);
        for (number, id) in (first..).zip(trials) {
            let sql = "UPDATE trials SET task = ?, number = ?, revision = ? WHERE id = ?";
            self.execute(sql, [to, number, revision, id.0])?;
            let sql = "UPDATE steps SET task = ?1, revision = (SELECT curve_revision + 1 FROM tasks WHERE id = ?1)
                       WHERE trial = ?2";
            self.execute(sql, [to, id.0])?;
        }
        let sql =
            "UPDATE tasks SET next_number = ?, curve_revision = curve_revision + 1 WHERE id = ?";
        self.execute(sql, [first + trials.len() as i64, to])?;
        self.make_newest(to)?;
        self.mark_rewritten(from)?;
        self.mark_rewritten(to)
    }
}
