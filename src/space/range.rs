//! The arithmetic of one numeric range: scale, steps and positions between 0 and 1.

/// Whole numbers are held as `f64`, which is exact up to here.
pub(crate) const LARGEST_INT: i64 = 1 << 53;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Range {
    pub low: f64,
    pub high: f64,
    pub log: bool,
    pub step: Option<f64>,
    pub whole: bool,
}

impl Range {
    pub(super) fn check(&self) -> Result<(), String> {
        let Self { low, high, log, step, whole } = *self;
        let problem = if !(high - low).is_finite() {
            "low, high and their difference must be finite numbers".to_owned()
        } else if whole && low.abs().max(high.abs()) >= LARGEST_INT as f64 {
            "whole numbers must be smaller than 2^53; narrow the range".to_owned()
        } else if low > high {
            format!("low ({low}) is above high ({high}); swap them")
        } else if log && low <= 0.0 {
            format!("a log range must lie above 0, but low is {low}; raise it or drop `log`")
        } else {
            match step {
                Some(_) if log => "`log` and `step` exclude each other; drop one".to_owned(),
                Some(step) if !(step > 0.0 && step.is_finite()) => {
                    format!("step must be above 0, not {step}")
                }
                Some(step) if whole && step.fract() != 0.0 => {
                    format!("step must be a whole number, not {step}; or make it a float")
                }
                Some(step) if (high - low) / step > 1e15 => {
                    format!("step {step} is too fine for this range; drop it")
                }
                _ => return Ok(()),
            }
        };
        Err(problem)
    }

    pub fn spacing(&self) -> Option<f64> {
        self.step.or(self.whole.then_some(1.0))
    }

    /// How many values there are, or `None` for a continuum.
    pub fn count(&self) -> Option<u64> {
        match self.spacing() {
            // The slack keeps 0.3 in 0…0.3 by 0.1, where the quotient falls just short of 3.
            Some(step) => Some(((self.high - self.low) / step + 1e-9).floor() as u64 + 1),
            None => (self.low == self.high).then_some(1),
        }
    }

    /// A stepped range's value number `index`, as a person would type it.
    pub fn nth(&self, index: u64) -> f64 {
        let step = self.spacing().unwrap_or(0.0);
        let exact = self.low + index as f64 * step;
        if self.whole {
            return exact;
        }
        let places = decimal_places(self.low).max(decimal_places(step));
        let typed: f64 = format!("{exact:.places$}").parse().unwrap_or(exact);
        // Adding 0 turns -0.0 into 0.0.
        typed.clamp(self.low, self.high) + 0.0
    }

    /// The allowed value nearest to `number`.
    pub fn snap(&self, number: f64) -> f64 {
        match (self.spacing(), self.count()) {
            (Some(step), Some(count)) => {
                self.nth((((number - self.low) / step).round() as u64).min(count - 1))
            }
            _ => number.clamp(self.low, self.high) + 0.0,
        }
    }

    /// `number` as an allowed value, forgiving a rounding error on a step.
    pub fn admit(&self, number: f64) -> Option<f64> {
        let snapped = self.snap(number);
        let slack = self.spacing().map_or(0.0, |step| 1e-9 * step);
        ((snapped - number).abs() <= slack).then_some(snapped)
    }

    fn scaled(&self, number: f64) -> f64 {
        if self.log { number.ln() } else { number }
    }

    fn between(&self, low: f64, high: f64, position: f64) -> f64 {
        let scaled = self.scaled(low) + position * (self.scaled(high) - self.scaled(low));
        if self.log { scaled.exp() } else { scaled }
    }

    /// Where `number` lies on this range's scale: 0 at low, 1 at high, and beyond if outside.
    pub fn position(&self, number: f64) -> f64 {
        let width = self.scaled(self.high) - self.scaled(self.low);
        if width > 0.0 { (self.scaled(number) - self.scaled(self.low)) / width } else { 0.5 }
    }

    /// The allowed value nearest to a position. Both ends are reached exactly.
    pub fn at(&self, position: f64) -> f64 {
        self.snap(match position {
            ..=0.0 => self.low,
            1.0.. => self.high,
            _ => self.between(self.low, self.high, position),
        })
    }

    /// The allowed value a share of the range away from `number`, or else the next one that way.
    pub fn moved(&self, number: f64, share: f64) -> f64 {
        let moved = self.at(self.position(number) + share);
        let next = || self.snap(number + share.signum() * self.spacing().unwrap_or(0.0));
        if moved == number { next() } else { moved }
    }

    /// The value at a quantile of the uniform distribution, the end steps having a full share.
    pub fn quantile(&self, share: f64) -> f64 {
        match (self.spacing(), self.count()) {
            (Some(_), Some(count)) if !self.log => {
                self.nth(((share * count as f64) as u64).min(count - 1))
            }
            (Some(_), _) => self.snap(self.between(self.low - 0.5, self.high + 0.5, share)),
            (None, _) => self.at(share),
        }
    }
}

fn decimal_places(number: f64) -> usize {
    number.to_string().split_once('.').map_or(0, |(_, decimals)| decimals.len())
}
