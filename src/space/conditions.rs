//! When a parameter is active, worked out from the trials that had it and those that did not.
//!
//! A value of a parent counts as activating until a trial shows that it does not: a value that is
//! suggested in vain costs nothing, while one that is missing has to be drawn at random.

use super::Value;

/// A number with more values than this is not taken for a switch between branches.
pub(crate) const MOST_LEVELS: usize = 32;

/// A parent's name, and the values under which its child is active.
pub(crate) type Condition = (String, Vec<Value>);

/// A parameter that others may depend on.
pub(crate) struct Switch<'a> {
    name: &'a str,
    levels: Vec<Value>,
    /// Each trial's level, or the number of levels if its value is none of them.
    taken: Vec<Option<u32>>,
}

impl<'a> Switch<'a> {
    /// `values` has one entry for each trial.
    pub fn new<'v>(
        name: &'a str,
        levels: Vec<Value>,
        values: impl Iterator<Item = Option<&'v Value>>,
    ) -> Self {
        let taken =
            values.map(|value| Some(value?.place_in(&levels).unwrap_or(levels.len()) as u32));
        Self { name, taken: taken.collect(), levels }
    }

    /// For each level, whether one of these trials has it.
    fn seen_in(&self, trials: &[usize]) -> Vec<bool> {
        let mut seen = vec![false; self.levels.len() + 1];
        trials
            .iter()
            .filter_map(|&trial| self.taken[trial])
            .for_each(|at| seen[at as usize] = true);
        seen.truncate(self.levels.len());
        seen
    }
}

/// A switch with the levels that are still taken to activate the child.
struct Parent<'a> {
    switch: &'a Switch<'a>,
    /// The levels of the trials that had the child.
    proven: Vec<bool>,
    active: Vec<bool>,
    is_condition: bool,
}

impl Parent<'_> {
    fn activates(&self, trial: usize) -> bool {
        self.switch.taken[trial].is_some_and(|level| self.active.get(level as usize) == Some(&true))
    }

    /// This parent without the levels that only trials `without` the child have had.
    fn narrowed(&self, without: &[usize]) -> Self {
        let refuted = self.switch.seen_in(without);
        let active =
            (0..refuted.len()).map(|at| self.active[at] && (self.proven[at] || !refuted[at]));
        Self { active: active.collect(), proven: self.proven.clone(), is_condition: true, ..*self }
    }
}

pub(crate) struct Inferred {
    /// One with no values means that the parameter is never active.
    pub conditions: Vec<Condition>,
    /// How many trials lack the parameter although the conditions hold.
    pub unexplained: usize,
}

/// Corrects the `known` conditions of a parameter by the indices of the trials `with` and `without`
/// it. Each round narrows the switch that explains the most absences.
pub(crate) fn infer<'a>(
    known: &[Condition],
    switches: impl IntoIterator<Item = &'a Switch<'a>>,
    with: &[usize],
    mut without: Vec<usize>,
) -> Inferred {
    let parent = |switch: &'a Switch<'a>| {
        let known = known.iter().find(|(parent, _)| parent == switch.name).map(|known| &known.1);
        let may_matter = known.is_some() || !(with.is_empty() || without.is_empty());
        (may_matter && with.iter().all(|&trial| switch.taken[trial].is_some())).then(|| {
            let proven = switch.seen_in(with);
            let is_known =
                |level: &Value| known.is_none_or(|known| level.place_in(known).is_some());
            let active =
                switch.levels.iter().zip(&proven).map(|(level, &seen)| seen || is_known(level));
            Parent { switch, active: active.collect(), proven, is_condition: known.is_some() }
        })
    };
    let mut parents: Vec<Parent> = switches.into_iter().filter_map(parent).collect();
    loop {
        without.retain(|&trial| parents.iter().all(|p| !p.is_condition || p.activates(trial)));
        let narrowed = parents.iter().enumerate().map(|(index, parent)| {
            let parent = parent.narrowed(&without);
            (without.iter().filter(|&&trial| parent.activates(trial)).count(), index, parent)
        });
        // Of equals, words come before numbers, and then the fewest levels.
        let best = narrowed.min_by_key(|(unexplained, _, Parent { switch, .. })| {
            let is_numeric = switch.levels.iter().all(|level| level.as_f64().is_some());
            (*unexplained, is_numeric, switch.levels.len())
        });
        match best {
            Some((left, index, parent)) if left < without.len() => parents[index] = parent,
            _ => break,
        }
    }
    let conditions = parents.iter().filter(|parent| parent.is_condition).map(|parent| {
        let levels = parent.switch.levels.iter().zip(&parent.active);
        let values = levels.filter(|(_, active)| **active).map(|(level, _)| level.clone());
        (parent.switch.name.to_owned(), values.collect())
    });
    Inferred { conditions: conditions.collect(), unexplained: without.len() }
}
