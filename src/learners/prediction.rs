//! Labels for new rows.

use std::io::Write;
use std::path::Path;

use super::coding;
use super::learner::Learner;
use crate::data::{Dataset, ReadOptions, Unlabelled};
use crate::error::{Error, ErrorKind, Result};
use crate::space::Params;

/// A class for each row of a file.
///
/// ```
/// use scot::data::{Dataset, ReadOptions};
/// use scot::learners::{Learner, Predictions};
///
/// let (file, options) = ("examples/data/penguins.csv", ReadOptions::new().target("species"));
/// let train = Dataset::read(file, &options)?;
/// let predictions = Predictions::of(Learner::Tree, &scot::Params::new(), &train, file, &options)?;
/// assert_eq!(predictions.labels().next(), Some("Adelie"));
/// # Ok::<(), scot::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Predictions {
    classes: Vec<String>,
    labels: Vec<u32>,
    probabilities: Option<Vec<Vec<f64>>>,
    warnings: Vec<String>,
}

impl Predictions {
    /// Trains on `train`, and labels the rows of the file `new`, whose columns are matched by name.
    /// `options` are those that `train` was read with.
    pub fn of(
        learner: Learner,
        params: &Params,
        train: &Dataset,
        new: impl AsRef<Path>,
        options: &ReadOptions,
    ) -> Result<Self> {
        let setting = learner.complete(params, train)?;
        let Unlabelled { train, rows, mut warnings } =
            Unlabelled::read(new.as_ref(), options, coding::in_order_of(train, train))?;
        let model = learner.train(&setting, &train)?;
        warnings.extend(train.classes.iter().find(|class| is_formula(class)).map(|class| {
            format!("a class such as `{}` is written with a ' before it, so that no spreadsheet runs it", class.escape_debug())
        }));
        Ok(Self {
            labels: model.predict(&rows),
            probabilities: model.probabilities(&rows),
            classes: train.classes,
            warnings,
        })
    }

    /// Each row's class.
    pub fn labels(&self) -> impl ExactSizeIterator<Item = &str> {
        self.labels.iter().map(|&label| self.classes[label as usize].as_str())
    }

    /// The classes, in the order of the probabilities.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    /// For each row, the probability of each class. The SVM has none.
    pub fn probabilities(&self) -> Option<&[Vec<f64>]> {
        self.probabilities.as_deref()
    }

    /// What was skipped or assumed, for the user to see.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Writes CSV with the columns `prediction` and, if there are any, `probability_CLASS`.
    pub fn write(&self, output: impl Write) -> Result<()> {
        let failed = |cause: csv::Error| {
            Error::new(ErrorKind::Io, format!("cannot write the predictions: {cause}"))
        };
        // With every text in quotes, a label stays one cell whichever separator a spreadsheet assumes.
        let has_separators = self.classes.iter().any(|class| class.contains([';', '\t', '|']));
        let style =
            if has_separators { csv::QuoteStyle::NonNumeric } else { csv::QuoteStyle::Necessary };
        let mut table = csv::WriterBuilder::new().quote_style(style).from_writer(output);
        let named = self.classes.iter().filter(|_| self.probabilities.is_some());
        let header = named.map(|class| format!("probability_{class}"));
        table
            .write_record(std::iter::once("prediction".to_owned()).chain(header))
            .map_err(failed)?;
        for (row, label) in self.labels().enumerate() {
            let label = format!("{}{label}", if is_formula(label) { "'" } else { "" });
            let shares = self
                .probabilities
                .iter()
                .flat_map(|all| &all[row])
                .map(|share| format!("{share:.9}"));
            table.write_record(std::iter::once(label).chain(shares)).map_err(failed)?;
        }
        table.flush().map_err(|cause| failed(cause.into()))
    }
}

fn is_formula(text: &str) -> bool {
    text.trim_start().starts_with(['=', '+', '-', '@'])
        && !text.parse::<f64>().is_ok_and(f64::is_finite)
}
