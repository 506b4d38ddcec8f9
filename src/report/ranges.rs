//! Where the best settings of a study's tasks lie in each range.

use super::text;
use crate::space::{Param, Params, Space};

pub(super) const MOST_MARKS: usize = 200;

pub(super) struct Range<'a> {
    pub name: &'a str,
    /// `None` for a choice.
    pub ends: Option<(String, String)>,
    /// Each task's place in percent, and what to say of it.
    pub marks: Vec<(f64, String)>,
    /// For a choice: how many tasks have each value.
    pub counts: String,
}

/// `bests` are tasks' names and best settings, newest first.
pub(super) fn of<'a>(space: &'a Space, bests: &[(&str, &Params)]) -> Vec<Range<'a>> {
    let range = |(name, param): (&'a str, &Param)| {
        let values = || {
            bests.iter().take(MOST_MARKS).filter_map(|(task, best)| Some((task, best.get(name)?)))
        };
        let mark = |(task, value)| {
            let share = param.range()?.position(param.coordinate(value)?).clamp(0.0, 1.0);
            Some(((1e3 * share).round() / 10.0, format!("{task}: {value}")))
        };
        let count = |choice| {
            let count = values().filter(|(_, value)| value.matches(choice)).count();
            (count > 0).then(|| format!("{}: {count}", text::cell(choice)))
        };
        let counts: Vec<_> = param.choices().unwrap_or_default().iter().filter_map(count).collect();
        let ends = param.bounds().map(|(low, high)| (text::score(low), text::score(high)));
        Range {
            name, ends, marks: values().filter_map(mark).collect(), counts: counts.join(" · ")
        }
    };
    space
        .iter()
        .filter(|(_, param)| bests.len() > 1 && param.count() != Some(1))
        .map(range)
        .collect()
}
