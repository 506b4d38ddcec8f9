//! Settings as rows of numbers, and their encoding in the unit cube.

use std::hash::{Hash, Hasher};
use std::ops::Deref;

use nalgebra::DMatrix;

use super::{Axis, Domain, Param, Params, Space};

/// A setting with one coordinate per parameter: a number's value or a choice's index.
/// NaN marks a parameter that is inactive, or that an older trial did not have.
#[derive(Debug, Clone)]
pub(crate) struct Point(Box<[f64]>);

impl Point {
    fn bits(&self) -> impl Iterator<Item = u64> {
        self.iter().map(|x| if x.is_nan() { u64::MAX } else { x.to_bits() })
    }
}

impl Deref for Point {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        &self.0
    }
}

impl PartialEq for Point {
    fn eq(&self, other: &Self) -> bool {
        self.bits().eq(other.bits())
    }
}

impl Eq for Point {}

impl FromIterator<f64> for Point {
    fn from_iter<I: IntoIterator<Item = f64>>(coordinates: I) -> Self {
        Self(coordinates.into_iter().collect())
    }
}

impl Hash for Point {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.bits().for_each(|bits| state.write_u64(bits));
    }
}

impl Space {
    /// Builds a point to suggest, asking for each coordinate that is active and not pinned.
    pub(crate) fn build(&self, mut coordinate: impl FnMut(usize, &str, &Param) -> f64) -> Point {
        self.place(|index, name, param| {
            self.axes[index].pin.unwrap_or_else(|| coordinate(index, name, param))
        })
    }

    /// Builds a point, asking for the coordinate of each parameter that turns out active.
    pub(crate) fn place(&self, mut coordinate: impl FnMut(usize, &str, &Param) -> f64) -> Point {
        let mut point = Vec::with_capacity(self.axes.len());
        for (index, axis) in self.axes.iter().enumerate() {
            let active = axis.is_active(&point);
            point.push(if active { coordinate(index, &axis.name, &axis.param) } else { f64::NAN });
        }
        Point(point.into())
    }

    /// The point at one quantile per parameter; uniform quantiles give a uniform sample.
    pub(crate) fn at_quantiles(&self, mut share: impl FnMut(usize) -> f64) -> Point {
        self.build(|index, _, param| param.quantile(share(index)))
    }

    /// Places a stored setting, perhaps from another version of the space, by name and value.
    /// `None` if it shares no parameter, or has a value with no place here, such as a dropped choice.
    pub(crate) fn locate(&self, params: &Params) -> Option<Point> {
        let mut placeable = true;
        let point = self.place(|_, name, param| {
            let Some(value) = params.get(name) else { return f64::NAN };
            let coordinate = param.coordinate(value);
            placeable &= coordinate.is_some();
            coordinate.unwrap_or(f64::NAN)
        });
        (placeable && point.iter().any(|x| !x.is_nan())).then_some(point)
    }

    /// Whether a located point is a setting that may be suggested today.
    pub(crate) fn contains(&self, point: &Point) -> bool {
        (self.axes.iter().zip(point.iter()))
            .all(|(axis, &coordinate)| !axis.is_active(point) || axis.param.allows(coordinate))
    }

    /// The setting of this space that is nearest to a located point.
    pub(crate) fn nearest(&self, point: &Point) -> Point {
        self.build(|index, _, param| match (point[index], param.range()) {
            (unknown, _) if unknown.is_nan() => param.quantile(0.5),
            (number, Some(range)) => range.snap(number),
            (choice, None) => choice,
        })
    }

    pub(crate) fn has_defaults(&self) -> bool {
        self.axes.iter().any(|axis| axis.param.default.is_some())
    }

    /// `point` with each parameter that has a default at that.
    pub(crate) fn with_defaults(&self, point: &Point) -> Point {
        let own = self.axes.iter().zip(point.iter());
        self.nearest(&own.map(|(axis, &x)| axis.param.default_coordinate().unwrap_or(x)).collect())
    }

    /// Whether the space has defaults, and `point` has all of those that are active in it.
    pub(crate) fn is_default(&self, point: &Point) -> bool {
        let keeps = |(axis, &x): (&Axis, &f64)| {
            axis.param.default_coordinate().is_none_or(|own| own == x || !axis.is_active(point))
        };
        self.has_defaults() && self.axes.iter().zip(point.iter()).all(keeps)
    }

    pub(crate) fn params(&self, point: &Point) -> Params {
        (self.iter().zip(point.iter()))
            .filter(|(_, coordinate)| !coordinate.is_nan())
            .map(|((name, param), &coordinate)| (name, param.value(coordinate)))
            .collect()
    }

    /// The number of encoded columns.
    pub(crate) fn width(&self) -> usize {
        self.axes.iter().map(|axis| axis.one_hot.unwrap_or(1)).sum()
    }

    /// For each encoded column: its parameter's index, and whether it holds a number.
    pub(crate) fn columns(&self) -> impl Iterator<Item = (usize, bool)> {
        self.axes.iter().enumerate().flat_map(|(index, axis)| {
            std::iter::repeat_n((index, axis.one_hot.is_none()), axis.one_hot.unwrap_or(1))
        })
    }

    /// One row per point: numbers on their own scale, choices one-hot, inactive numbers at 0.5.
    pub(crate) fn encode<'a>(&self, points: impl IntoIterator<Item = &'a Point>) -> DMatrix<f64> {
        let points: Vec<&Point> = points.into_iter().collect();
        let mut encoded = DMatrix::zeros(points.len(), self.width());
        let mut column = 0;
        for (index, Axis { param, one_hot, .. }) in self.axes.iter().enumerate() {
            for (row, point) in points.iter().enumerate() {
                match (&param.domain, point[index]) {
                    (_, x) if x.is_nan() && one_hot.is_none() => encoded[(row, column)] = 0.5,
                    // A trial far outside today's range says no more than one a few widths away.
                    (Domain::Number(range), x) => {
                        encoded[(row, column)] = range.position(x).clamp(-3.0, 4.0);
                    }
                    (Domain::Choice(values), x) if one_hot.is_none() => {
                        encoded[(row, column)] = (x + 0.5) / values.len() as f64;
                    }
                    (Domain::Choice(_), x) if x.is_nan() => {}
                    (Domain::Choice(_), x) => encoded[(row, column + x as usize)] = 1.0,
                }
            }
            column += one_hot.unwrap_or(1);
        }
        encoded
    }

    /// The setting nearest to an encoded row.
    pub(crate) fn decode(&self, row: &[f64]) -> Point {
        let mut rest = row;
        let coordinates: Vec<f64> = (self.axes.iter())
            .map(|Axis { param, one_hot, .. }| {
                let columns;
                (columns, rest) = rest.split_at(one_hot.unwrap_or(1));
                match param.range() {
                    Some(range) => range.at(columns[0]),
                    None if one_hot.is_none() => param.quantile(columns[0]),
                    None => (0..columns.len())
                        .max_by(|&a, &b| columns[a].total_cmp(&columns[b]))
                        .unwrap_or(0) as f64,
                }
            })
            .collect();
        self.build(|index, _, _| coordinates[index])
    }
}
