//! Search spaces: parameters, their conditions, and their encoding for the models.

pub(crate) mod conditions;
mod file;
mod lattice;
pub(crate) mod linear;
pub(crate) mod literal;
mod observed;
mod param;
mod point;
mod range;
pub(crate) mod sweep;
mod value;

pub use observed::ObservedSpace;
pub use param::Param;
pub use value::{Params, Value};

pub(crate) use param::Domain;
pub(crate) use point::Point;
#[cfg(feature = "files")]
pub(crate) use range::LARGEST_INT;

use crate::error::{Error, ErrorKind, Result, name_hint};

/// The Sobol sequence has this many dimensions.
const MOST_PARAMETERS: usize = 256;
const MOST_ENCODED_COLUMNS: usize = 2_000;
/// A longer choice is encoded by its values' places in the list, as one column.
const MOST_ONE_HOT: usize = 1_000;

/// The settings that a tuner may try.
///
/// ```
/// use scot::{Param, Space};
/// let space = Space::new([
///     ("kernel", Param::choice(["linear", "rbf"])),
///     ("gamma", Param::float(1e-4, 1e3).log().when("kernel", ["rbf"])),
/// ])?;
/// assert_eq!(Space::from_toml(&space.to_toml())?, space);
/// # Ok::<(), scot::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Space {
    /// In the order given, except that a parent comes before what depends on it.
    axes: Vec<Axis>,
}

#[derive(Debug, Clone, PartialEq)]
struct Axis {
    name: String,
    param: Param,
    /// For each condition, the parent's index and the coordinates that satisfy it.
    parents: Vec<(usize, Vec<f64>)>,
    /// For a choice that is encoded with a column for each value: their number.
    one_hot: Option<usize>,
    /// The coordinate that every suggestion has.
    pin: Option<f64>,
}

impl Space {
    /// Checks the parameters and their conditions.
    pub fn new(params: impl IntoIterator<Item = (impl Into<String>, Param)>) -> Result<Self> {
        let mut waiting: Vec<(String, Param)> =
            params.into_iter().map(|(name, param)| (name.into(), param)).collect();
        check_each(&waiting)?;
        let mut space = Self { axes: Vec::new() };
        while !waiting.is_empty() {
            let ready = waiting.iter().position(|(_, param)| {
                param.conditions.iter().all(|(parent, _)| space.index_of(parent).is_some())
            });
            let Some(ready) = ready else {
                let names: Vec<_> = waiting.iter().map(|(name, _)| format!("`{name}`")).collect();
                return Err(Error::space(format!(
                    "the conditions of {} form a cycle; drop one `when`",
                    names.join(", ")
                )));
            };
            let (name, param) = waiting.remove(ready);
            let parents = space.resolve(&param).map_err(|cause| refuse(&name, cause))?;
            let one_hot = param.choices().map(<[_]>::len).filter(|&count| count <= MOST_ONE_HOT);
            space.axes.push(Axis { name, param, parents, one_hot, pin: None });
        }
        while space.width() > MOST_ENCODED_COLUMNS
            && let Some(widest) = space.axes.iter_mut().max_by_key(|axis| axis.one_hot)
        {
            widest.one_hot = None;
        }
        Ok(space)
    }

    /// This space with some parameters held still: wherever they are active, a tuner suggests
    /// these values. It goes on learning from trials with others, and no pin is stored. Names and
    /// values that have no place in the space pin nothing.
    #[must_use]
    pub fn pinned(mut self, values: &Params) -> Self {
        for axis in &mut self.axes {
            axis.pin = values.get(&axis.name).and_then(|value| axis.param.coordinate(value));
        }
        self
    }

    /// This space with these defaults and no others, each moved into its range.
    pub(crate) fn defaulting_to(mut self, defaults: &Params) -> Self {
        for Axis { name, param, .. } in &mut self.axes {
            param.default = defaults.get(name).and_then(|value| param.nearest(value));
        }
        self
    }

    pub(crate) fn defaults(&self) -> Params {
        self.iter().filter_map(|(name, param)| Some((name, param.default.clone()?))).collect()
    }

    fn resolve(&self, param: &Param) -> Result<Vec<(usize, Vec<f64>)>, String> {
        let mut parents = Vec::new();
        for (parent, values) in &param.conditions {
            let index = self.index_of(parent).ok_or("a condition has no parent")?;
            let axis = &self.axes[index];
            if axis.param.count().is_none() {
                return Err(format!(
                    "a condition needs a choice or steps, but `{parent}` is continuous"
                ));
            }
            if values.is_empty() || parents.iter().any(|(seen, _)| *seen == index) {
                return Err(format!("give one condition on `{parent}`, with at least one value"));
            }
            let coordinates: Result<_, _> = values.iter().map(|v| axis.param.allowed(v)).collect();
            parents
                .push((index, coordinates.map_err(|cause| format!("when `{parent}`: {cause}"))?));
        }
        Ok(parents)
    }

    fn index_of(&self, name: &str) -> Option<usize> {
        self.axes.iter().position(|axis| axis.name == name)
    }

    /// The parameters, each after those that it depends on.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Param)> {
        self.axes.iter().map(|axis| (axis.name.as_str(), &axis.param))
    }

    /// The parameter of this name.
    pub fn get(&self, name: &str) -> Option<&Param> {
        self.index_of(name).map(|index| &self.axes[index].param)
    }

    /// Checks that `params` is a whole setting of this space, and gives it the space's own types.
    pub fn check(&self, params: &Params) -> Result<Params> {
        self.check_point(params).map(|point| self.params(&point))
    }

    pub(crate) fn check_point(&self, params: &Params) -> Result<Point> {
        self.check_values(params)?;
        let point = self.place(|_, name, param| {
            params.get(name).and_then(|value| param.coordinate(value)).unwrap_or(f64::NAN)
        });
        for (index, axis) in self.axes.iter().enumerate() {
            let problem = match (axis.is_active(&point), params.get(&axis.name)) {
                (true, None) => "has no value; give one",
                (false, Some(_)) if point[index].is_nan() => "is inactive in this setting; drop it",
                _ => continue,
            };
            return Err(Error::argument(format!("parameter `{}` {problem}", axis.name)));
        }
        Ok(point)
    }

    /// Checks the names and values of a setting that may be partial.
    pub(crate) fn check_values(&self, params: &Params) -> Result<()> {
        for (name, value) in params.iter() {
            let param = self.get(name).ok_or_else(|| {
                let hint = name_hint(name, self.iter().map(|(name, _)| name));
                Error::argument(format!("the space has no parameter `{name}`; {hint}"))
            })?;
            param
                .allowed(value)
                .map_err(|cause| Error::argument(format!("parameter `{name}`: {cause}")))?;
        }
        Ok(())
    }
}

impl Axis {
    /// Whether the conditions hold, given at least the coordinates before this one.
    fn is_active(&self, coordinates: &[f64]) -> bool {
        self.parents.iter().all(|(parent, allowed)| allowed.contains(&coordinates[*parent]))
    }
}

fn refuse(name: &str, cause: impl std::fmt::Display) -> Error {
    Error::space(format!("parameter `{name}`: {cause}"))
}

fn check_each(params: &[(String, Param)]) -> Result<()> {
    if params.is_empty() {
        return Err(Error::space("the space has no parameters; add at least one"));
    }
    if params.len() > MOST_PARAMETERS {
        return Err(Error::new(
            ErrorKind::TooLarge,
            format!("the space has {} parameters; the limit is {MOST_PARAMETERS}", params.len()),
        ));
    }
    let names = || params.iter().map(|(name, _)| name.as_str());
    for (name, param) in params {
        if name.trim().is_empty() {
            return Err(Error::space("a parameter has no name; give it one"));
        }
        if names().filter(|other| other == name).count() > 1 {
            return Err(refuse(name, "defined twice; drop one"));
        }
        param.check().map_err(|cause| refuse(name, cause))?;
        if let Some((parent, _)) = param.conditions.iter().find(|(p, _)| !names().any(|n| n == p)) {
            let hint = name_hint(parent, names());
            return Err(refuse(
                name,
                format!("its condition names the unknown `{parent}`; {hint}"),
            ));
        }
    }
    Ok(())
}
