//! What it takes to describe a data set.

use scot::meta_features::Group;
use scot::report::CurvesPage;

use crate::sets::{File, Source, timed};
use crate::statistics::mean;
use crate::table::Table;

pub const PANEL: &str = "Milliseconds to extract";

/// `None` unless the sets were read from files.
pub fn measure(page: &CurvesPage, sources: &[Source]) -> Option<(CurvesPage, Table)> {
    let files: Vec<&File> = sources.iter().map(|set| set.file.as_ref()).collect::<Option<_>>()?;
    let mut table = Table::new(["Milliseconds a data set", "Mean", "Longest"]);
    let mut page = page.clone().against("Data sets, from the quickest on");
    let groups = Group::ALL.iter().map(|group| group.name());
    let names = ["spectrum", "whole profile"].into_iter().chain(groups);
    let extractions = names
        .enumerate()
        .map(|(step, name)| (name, files.iter().map(|file| file.milliseconds[step]).collect()));
    let to_all = |own: &Source| {
        timed(|| sources.iter().map(|other| own.profile.distance(&other.profile)).sum::<f64>()).1
    };
    for (name, mut times) in
        extractions.chain([("DTW to all sets", Vec::from_iter(sources.iter().map(to_all)))])
    {
        times.sort_by(f64::total_cmp);
        table.add(name, [mean(&times), times[times.len() - 1]].map(|time| format!("{time:.2}")));
        page = page.curve(PANEL, name, times.into_iter().map(|time| (time, 0.0)));
    }
    Some((page.log_scale(PANEL), table))
}
