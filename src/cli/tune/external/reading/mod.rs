//! `--read`: the metrics of a program that knows nothing of scot.

mod file;
mod output;
mod series;

use std::path::PathBuf;

use super::template::{Facts, Template};
use crate::cli::output::{Failure, Outcome};
use crate::goal::Goal;
use crate::space::sweep::Spelling;
use crate::trial::SECONDS;
use crate::{Direction, Measurement, Space, Trial};
use file::MetricsFile;
use series::Found;

/// Which of a trial's values is its result.
#[derive(Debug, Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Pick {
    #[default]
    Last,
    Best,
}

pub struct Reading {
    /// `None` for the command's output.
    file: Option<Template>,
    /// The first objective comes first.
    names: Vec<String>,
    direction: Direction,
    pick: Pick,
}

/// One run of a trial, as it is being read.
pub(super) struct Reader<'a> {
    reading: &'a Reading,
    file: Option<MetricsFile>,
    found: Found,
    /// The values of the trial's earlier runs.
    earlier: Vec<f64>,
    /// This run's values that have gone to the tuner.
    sent: Vec<f64>,
    has_news: bool,
}

impl Reading {
    pub fn new(place: &str, space: &Space, goal: &Goal, pick: Pick, jobs: usize) -> Outcome<Self> {
        let first = goal.objectives.first().ok_or_else(|| {
            Failure::Usage(
                "--read needs the metric's name; add --objective NAME:min or NAME:max".into(),
            )
        })?;
        let file = (!place.eq_ignore_ascii_case("output"))
            .then(|| Template::new(&[place.to_owned()], space, Spelling::Flags));
        if jobs > 1 && file.as_ref().is_some_and(|file| !file.is_each_trials_own()) {
            return Err(Failure::Usage(format!(
                "parallel trials would all write {place}; have each write in its own {{dir}}"
            )));
        }
        let names = goal.names().into_iter().map(String::from).collect();
        Ok(Self { file, names, direction: first.direction(), pick })
    }

    pub(super) fn begin(&self, facts: &Facts, trial: &Trial, is_resumed: bool) -> Reader<'_> {
        let file = self.file.as_ref().map(|file| PathBuf::from(file.word(facts, trial.params())));
        let is_own =
            |file: &PathBuf| is_resumed && trial.dir().is_some_and(|dir| file.starts_with(dir));
        Reader {
            reading: self,
            file: file.map(|file| MetricsFile::watch(&file, &self.names, is_own(&file))),
            found: Found::new(&self.names),
            earlier: trial.curve().iter().map(|(_, value)| value.unwrap_or(f64::NAN)).collect(),
            sent: Vec::new(),
            has_news: false,
        }
    }
}

impl Reader<'_> {
    pub fn reads_output(&self) -> bool {
        self.file.is_none()
    }

    pub fn hear(&mut self, lines: &[u8]) {
        self.has_news |= output::read(&String::from_utf8_lossy(lines), &mut self.found);
    }

    pub fn poll(&mut self, is_over: bool) {
        if let Some(found) = self.file.as_mut().and_then(|file| file.poll(is_over)) {
            (self.found, self.has_news) = (found, true);
        }
    }

    /// The earlier runs' values that this run goes on from. If its own first value is more like
    /// their first than their last, it has begun again.
    fn before(&self, own: &[f64]) -> &[f64] {
        let gap = |other: Option<&f64>| Some((own.first()? - other?).abs());
        let is_afresh = gap(self.earlier.first()) < gap(self.earlier.last())
            || gap(self.earlier.first()) == Some(0.0);
        if is_afresh { &[] } else { &self.earlier }
    }

    /// The steps that are new or have changed, counted from 1.
    pub fn take_steps(&mut self) -> Vec<(u64, f64)> {
        let values = std::mem::take(&mut self.has_news).then(|| self.found.values(0).ok());
        let Some(values) = values.flatten() else { return Vec::new() };
        let known =
            values.iter().zip(&self.sent).take_while(|(a, b)| a.to_bits() == b.to_bits()).count();
        self.sent.truncate(known);
        self.sent.extend(&values[known..]);
        let first = (self.before(values).len() + known + 1) as u64;
        (first..).zip(values[known..].iter().copied()).collect()
    }

    /// For a run that has ended well.
    pub fn result(&self) -> Result<Measurement, String> {
        let Reading { names, direction, pick, .. } = self.reading;
        let fault = self.file.as_ref().and_then(MetricsFile::fault);
        let own = match self.found.values(0) {
            // It had done its last step when it was cut off.
            Err(_) if fault.is_none() && self.found.lacks(0) && !self.earlier.is_empty() => &[],
            found => found.map_err(|cause| fault.unwrap_or(cause))?,
        };
        let all = [self.before(own), own].concat();
        let finite = (0..all.len()).filter(|&step| all[step].is_finite() && *pick == Pick::Best);
        let best =
            finite.min_by(|&a, &b| direction.loss(all[a]).total_cmp(&direction.loss(all[b])));
        let from_end = best.map_or(0, |best| all.len() - 1 - best);
        let mut metrics = vec![(&names[0], all[all.len() - 1 - from_end])];
        for (index, name) in names.iter().enumerate().skip(1) {
            if name == SECONDS && self.found.lacks(index) {
                continue;
            }
            // A metric that comes with every step is taken from the same one.
            let values = self.found.values(index)?;
            let back = if values.len() == own.len() { from_end.min(own.len() - 1) } else { 0 };
            metrics.push((name, values[values.len() - 1 - back]));
        }
        Ok(Measurement::from_metrics(metrics))
    }
}
