//! Self-contained HTML pages with inline SVG plots. They fetch nothing, and can be read without
//! their script.

mod borrowed;
mod chart;
mod curves;
#[cfg(feature = "cli")]
pub(crate) mod dashboard;
mod front;
mod links;
mod overview;
mod palette;
mod parameters;
mod ranges;
mod results;
mod scale;
mod script;
mod surface;
mod table;
mod task_page;
mod text;
mod training;
mod trial_table;
mod versions;

pub use curves::CurvesPage;

#[cfg(feature = "cli")]
pub(crate) use script::policy;

use crate::error::{Error, ErrorKind, Result};
use crate::history::History;

/// The page of one task, or the overview of a study's tasks. It never writes to the history.
///
/// ```
/// use scot::report::Report;
/// use scot::{Direction, History, Param, Space, Task, Tuner};
///
/// let history = History::in_memory();
/// let space = Space::new([("depth", Param::int(1, 12))])?;
/// let builder = Tuner::builder("tree", space, Direction::Minimize).history(&history);
/// builder.build(Task::new("iris"))?.optimize(8, |params| Ok(params.float("depth")?))?;
/// let page = Report::new(&history, "tree").task("iris").html()?;
/// assert!(page.contains("<svg"));
/// # Ok::<(), scot::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Report {
    history: History,
    study: String,
    task: Option<String>,
    spellings: Vec<(String, String)>,
    /// Writes the best setting as a command's flags.
    pub(crate) flags: Option<fn(&crate::Params) -> String>,
    live: Option<Live>,
}

/// What a page of the dashboard has beside a report's contents.
#[derive(Debug, Clone, Default)]
pub(crate) struct Live {
    /// Stands for the state of the history that it shows.
    pub stamp: String,
    /// Of its long table, from 1.
    pub page: usize,
    /// Whether a person has just opened the page, with nothing sorted or filtered yet.
    pub is_first_look: bool,
}

impl Live {
    /// Whether the page comes with its table's first rows alone, and fetches the rest once it is shown.
    fn is_partial(&self, trials: usize) -> bool {
        self.is_first_look && self.page == 1 && trials > 5_000
    }
}

impl Report {
    /// The overview of a study.
    pub fn new(history: &History, study: impl Into<String>) -> Self {
        let (history, study) = (history.clone(), study.into());
        Self { history, study, task: None, spellings: Vec::new(), flags: None, live: None }
    }

    /// The page that `scot report` writes: a task's, or with `None` the overview. For a built-in
    /// learner it has the best setting in the reference tool's terms.
    #[cfg(feature = "learners")]
    #[doc(hidden)]
    pub fn of(history: &History, study: &str, task: Option<&str>) -> Result<Self> {
        let Some(task) = task else { return Ok(Self::new(history, study)) };
        let report = Self::new(history, study).task(task);
        let protocol = history.task(study, task)?.task.protocol;
        let learner = protocol.and_then(|of| of.learner.parse::<crate::learners::Learner>().ok());
        let best = learner.map(|_| history.best(study, task)).transpose()?.flatten();
        Ok(match learner.zip(best) {
            Some((by, best)) => {
                report.best_as("In the reference tool", by.reference(best.params()))
            }
            None => report,
        })
    }

    /// Shows this task in full instead.
    pub fn task(mut self, task: impl Into<String>) -> Self {
        self.task = Some(task.into());
        self
    }

    /// Offers one more way to copy the task's best setting, such as another tool's flags.
    pub fn best_as(mut self, label: impl Into<String>, text: impl Into<String>) -> Self {
        self.spellings.push((label.into(), text.into()));
        self
    }

    /// With links, for the dashboard.
    #[cfg(feature = "cli")]
    pub(crate) fn live(self, live: Live) -> Self {
        Self { live: Some(live), ..self }
    }

    /// The page as one HTML document.
    pub fn html(&self) -> Result<String> {
        match &self.task {
            Some(task) => task_page::render(self, task),
            None => overview::render(self),
        }
    }

    /// Writes the page to a file, and gives it. An old file stays until the new one is whole.
    pub fn save(&self, path: impl AsRef<std::path::Path>) -> Result<String> {
        self.history.check_output(&path)?;
        let html = self.html()?;
        crate::output_file::write(path.as_ref(), html.as_bytes()).map(|()| html)
    }
}

fn cannot_draw(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Io, format!("cannot draw the page: {cause}"))
}
