//! Profiles of arrays and frames, and the tasks that they describe.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use scot::Task;
use scot::data::Columns;

use crate::convert;
use crate::errors::run;

/// Whether it is nominal, and its cells as doubles.
type Column = (bool, PyBackedBytes);
/// The rows, the columns and a digest of a table that is profiled by a sample.
type Whole = (usize, usize, String);

fn numbers(bytes: &[u8]) -> impl Iterator<Item = f64> {
    bytes.as_chunks().0.iter().map(|&cell| f64::from_ne_bytes(cell))
}

fn codes(bytes: &[u8]) -> impl Iterator<Item = Option<u64>> {
    numbers(bytes).map(|code| (code >= 0.0).then_some(code as u64))
}

/// The size, PCA spectrum and landmarks of a data set, by which near past tasks are found.
///
/// `data` is a 2-D array or a pandas frame without the target, and `labels` is the target. With no
/// `kind`, text, switches and whole numbers with at most 30 values are classes.
#[pyclass(module = "scot_tuner", frozen, eq)]
#[derive(PartialEq)]
pub struct Profile(pub scot::Profile);

#[pymethods]
impl Profile {
    #[new]
    #[pyo3(signature = (data, labels=None, *, kind=None))]
    fn new(
        data: &Bound<PyAny>,
        labels: Option<&Bound<PyAny>>,
        kind: Option<&str>,
    ) -> PyResult<Self> {
        let py = data.py();
        let kind = run(py, || kind.map(str::parse).transpose())?;
        let split = py.import("scot_tuner._frames")?.call_method1("split", (data, labels))?;
        let (source, target, whole): (Bound<PyAny>, Vec<Column>, Option<Whole>) =
            split.extract()?;
        let mut columns = Columns::new();
        for column in source.try_iter()? {
            let (nominal, bytes): Column = column?.extract()?;
            columns = run(py, || {
                Ok(match nominal {
                    true => columns.nominal(codes(&bytes)),
                    false => columns.numeric(numbers(&bytes)),
                })
            })?;
        }
        let label = |(nominal, bytes): &Column| match nominal {
            true => Columns::labels(codes(bytes)),
            false => Columns::new().numeric(numbers(bytes)),
        };
        let profile = || {
            let profile = match Vec::from_iter(target.iter().map(label)) {
                none if none.is_empty() => scot::Profile::of_columns(&columns, 0)?,
                targets => scot::Profile::of_targets(&columns, &targets, kind)?,
            };
            Ok(whole.into_iter().fold(profile, scot::Profile::into_sample_of))
        };
        run(py, profile).map(Self)
    }

    /// `"classification"` or `"regression"`; `None` without labels.
    #[getter]
    fn kind(&self) -> Option<String> {
        self.0.kind().map(|kind| kind.to_string())
    }

    /// The number of rows.
    #[getter]
    fn rows(&self) -> usize {
        self.0.rows()
    }

    /// The number of classes; 0 without labels, or for a continuous target.
    #[getter]
    fn classes(&self) -> usize {
        self.0.classes()
    }

    /// The number of columns, a nominal one counting once for each of its values.
    #[getter]
    fn dimension(&self) -> usize {
        self.0.dimension()
    }

    /// The share of the dimensions that explains 95% of the variance.
    #[getter]
    fn rho(&self) -> f64 {
        self.0.rho()
    }

    /// Each principal component's share of the variance, largest first.
    #[getter]
    fn spectrum(&self) -> Vec<f64> {
        self.0.spectrum().to_vec()
    }

    /// The DTW distance between the two spectra.
    fn distance(&self, py: Python, other: &Self) -> PyResult<f64> {
        run(py, || Ok(self.0.distance(&other.0)))
    }

    /// What an argument called `data` stands for: a profile, an array, a frame, or `(X, y)`.
    #[staticmethod]
    #[pyo3(signature = (data, kind=None))]
    pub fn _of(data: &Bound<PyAny>, kind: Option<&str>) -> PyResult<Self> {
        if let Ok(profile) = data.cast::<Self>() {
            return Ok(Self(profile.get().0.clone()));
        }
        let pair = data.py().import("scot_tuner._frames")?.call_method1("pair", (data,))?;
        Self::new(&pair.get_item(0)?, Some(&pair.get_item(1)?), kind)
    }

    #[staticmethod]
    fn _restore(json: &str) -> PyResult<Self> {
        serde_json::from_str(json)
            .map(Self)
            .map_err(|cause| PyValueError::new_err(cause.to_string()))
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<(Bound<'py, PyAny>, (String,))> {
        Ok((this.get_type().getattr("_restore")?, (serde_json::json!(this.get().0).to_string(),)))
    }

    fn __repr__(&self) -> String {
        let (rows, dimension, classes) = (self.rows(), self.dimension(), self.classes());
        format!("Profile(rows={rows}, dimension={dimension}, classes={classes})")
    }
}

pub fn task(
    name: &str,
    data: Option<&Bound<PyAny>>,
    features: Option<&Bound<PyAny>>,
    fingerprint: Option<&str>,
) -> PyResult<Task> {
    let mut task = Task::new(name);
    if let Some(data) = data {
        task = task.with_profile(Profile::_of(data, None)?.0);
    }
    if let Some(features) = features {
        let feature = |item: &Bound<PyAny>| convert::number("a feature", item);
        task = task.with_features(convert::each("features", features, feature)?);
    }
    Ok(match fingerprint {
        Some(fingerprint) => task.with_fingerprint(fingerprint),
        None => task,
    })
}
