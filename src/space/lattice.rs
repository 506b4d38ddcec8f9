//! Walking through every setting of a finite space, or of a grid laid over any space.

use super::{Axis, Domain, Point, Space};

impl Space {
    /// Every setting, or `None` if a parameter is continuous.
    pub(crate) fn settings(&self) -> Option<impl Iterator<Item = Point>> {
        let is_finite = |axis: &Axis| axis.pin.is_some() || axis.param.count().is_some();
        self.axes.iter().all(is_finite).then(|| self.grid(u64::MAX))
    }

    /// A grid with every choice and at most `levels` evenly spaced values of each number.
    /// Neighbouring levels of a log integer may round to the same setting.
    pub(crate) fn grid(&self, levels: u64) -> impl Iterator<Item = Point> {
        let counts: Vec<u64> = (self.axes.iter())
            .map(|axis| match &axis.param.domain {
                _ if axis.pin.is_some() => 1,
                Domain::Number(range) => range.count().unwrap_or(u64::MAX).min(levels),
                Domain::Choice(values) => values.len() as u64,
            })
            .collect();
        let mut odometer = Some(vec![0; counts.len()]);
        std::iter::from_fn(move || {
            let mut digits = odometer.take()?;
            let point = self.build(|index, _, param| match param.range() {
                None => digits[index] as f64,
                Some(range) if range.count() == Some(counts[index]) => range.nth(digits[index]),
                Some(range) => range.at(digits[index] as f64 / (counts[index].max(2) - 1) as f64),
            });
            let turning = (0..digits.len())
                .rfind(|&index| !point[index].is_nan() && digits[index] + 1 < counts[index]);
            if let Some(index) = turning {
                digits[index] += 1;
                digits[index + 1..].fill(0);
                odometer = Some(digits);
            }
            Some(point)
        })
    }
}
