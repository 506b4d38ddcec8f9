//! Axes. The plotting crate's own overflow on a range such as 0…1e308 and fail on an empty one.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};

use super::text::{rounded, shortened};

const MOST_TICKS: usize = 6;
/// The share of an axis left free at each end, so that no marker is cut in half.
const MARGIN: f64 = 0.035;

#[derive(Debug, Clone)]
pub(super) struct Scale {
    pub title: String,
    low: f64,
    high: f64,
    log: bool,
    ticks: Vec<(f64, String)>,
}

impl Scale {
    /// An axis over the finite ones among `values`.
    pub fn linear(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let (mut low, mut high) = extent(values).unwrap_or((0.0, 1.0));
        // Closer than this, tick labels could not differ.
        if high - low <= 1e-9 * low.abs().max(1e-290) {
            let room = if low.abs() > 1e-290 { low.abs() / 20.0 } else { 1.0 };
            (low, high) = ((low - room).max(f64::MIN), (high + room).min(f64::MAX));
        }
        Self::numeric(title, low, high, false, round_numbers(low, high, 0.0))
    }

    /// An axis with ticks at whole numbers only.
    pub fn whole(title: &str, low: f64, high: f64) -> Self {
        Self::numeric(title, low, high, false, round_numbers(low, high, 1.0))
    }

    /// A logarithmic axis over the positive ones among `values`; others sit at its low end.
    pub fn log(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let positive = values.into_iter().filter(|&value| value > 0.0);
        let (low, high) = extent(positive).unwrap_or((0.1, 1.0));
        let decades = low.log10().floor() as i32..=high.log10().ceil() as i32;
        let multiples = |digits: &[u8]| -> Vec<f64> {
            (decades.clone())
                .flat_map(|power| digits.iter().map(move |digit| format!("{digit}e{power}")))
                .filter_map(|text| text.parse().ok())
                .filter(|tick| (low..=high).contains(tick))
                .collect()
        };
        let ticks = match multiples(&[1, 2, 5]) {
            few if few.len() < 3 => round_numbers(low, high, 0.0),
            enough if enough.len() <= MOST_TICKS + 1 => enough,
            _ => {
                let powers = multiples(&[1]);
                let stride = powers.len().div_ceil(MOST_TICKS) as f64;
                powers.into_iter().filter(|power| power.log10().round() % stride == 0.0).collect()
            }
        };
        Self::numeric(title, low, high, true, ticks)
    }

    /// An axis with these names at 0, 1, 2 and so on, their labels sharing `letters` letters.
    pub fn categories(title: &str, names: &[String], letters: usize) -> Self {
        const LETTERS_EACH: usize = 6;
        let longest = names.iter().map(|name| name.chars().count() + 1).max().unwrap_or(1);
        let stride = (names.len() * longest.min(LETTERS_EACH)).div_ceil(letters).max(1);
        let room = letters * stride / names.len().max(1) - 1;
        let ticks = (names.iter().enumerate().step_by(stride))
            .map(|(index, name)| (index as f64, shortened(name, room.min(18))))
            .collect();
        Self {
            title: shortened(title, 36),
            low: -0.5,
            high: names.len() as f64 - 0.5,
            log: false,
            ticks,
        }
    }

    fn numeric(title: &str, low: f64, high: f64, log: bool, ticks: Vec<f64>) -> Self {
        let ticks = ticks.into_iter().map(|tick| (tick, rounded(tick, 12))).collect();
        Self { title: shortened(title, 36), low, high, log, ticks }
    }

    /// The length of the longest tick label.
    pub fn label_length(&self) -> usize {
        self.ticks.iter().map(|(_, label)| label.chars().count()).max().unwrap_or(0)
    }

    /// Where `value` lies: 0 at the low end and 1 at the high one.
    fn position(&self, value: f64) -> f64 {
        // Halves, because the difference of two finite numbers can overflow.
        let scaled = |value: f64| if self.log { value.max(0.0).ln() } else { value / 2.0 };
        let position = (scaled(value) - scaled(self.low)) / (scaled(self.high) - scaled(self.low));
        if position.is_nan() { 0.5 } else { position.clamp(0.0, 1.0) }
    }
}

impl Ranged for Scale {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (start, end): (i32, i32)) -> i32 {
        let share = MARGIN + (1.0 - 2.0 * MARGIN) * self.position(*value);
        start + (share * f64::from(end - start)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let minor = hint.weight().allow_light_points();
        self.ticks.iter().filter(|_| !minor).map(|(tick, _)| *tick).collect()
    }

    fn range(&self) -> Range<f64> {
        self.low..self.high
    }
}

impl ValueFormatter<f64> for Scale {
    fn format_ext(&self, value: &f64) -> String {
        let tick = self.ticks.iter().find(|(tick, _)| tick == value);
        tick.map(|(_, label)| label.clone()).unwrap_or_default()
    }
}

fn extent(values: impl IntoIterator<Item = f64>) -> Option<(f64, f64)> {
    (values.into_iter().filter(|value| value.is_finite()).map(|value| (value, value)))
        .reduce(|(low, high), (value, _)| (low.min(value), high.max(value)))
}

/// The multiples of a step of 1, 2 or 5 times a power of ten, at least `finest`, within a range.
fn round_numbers(low: f64, high: f64, finest: f64) -> Vec<f64> {
    let rough = (high / MOST_TICKS as f64 - low / MOST_TICKS as f64).max(finest);
    let power = 10f64.powf(rough.log10().floor());
    let step = [1.0, 2.0, 5.0, 10.0].map(|digit| digit * power).into_iter().find(|&s| s >= rough);
    let Some(step) = step.filter(|&step| step > 0.0) else { return vec![low] };
    let first = (low / step - 1e-9).ceil();
    (0..=MOST_TICKS)
        .map(|index| (first + index as f64) * step)
        .filter(|tick| tick - high <= 1e-9 * step)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(scale: &Scale) -> Vec<&str> {
        scale.ticks.iter().map(|(_, label)| label.as_str()).collect()
    }

    #[test]
    fn ticks_are_numbers_that_a_person_would_type() {
        assert_eq!(
            labels(&Scale::linear("", [0.08, 0.61])),
            ["0.1", "0.2", "0.3", "0.4", "0.5", "0.6"]
        );
        assert_eq!(labels(&Scale::whole("", 0.0, 2.0)), ["0", "1", "2"]);
        assert_eq!(labels(&Scale::log("", [3e-5, 4e4])), ["1e-4", "0.01", "1", "100", "10000"]);
        assert_eq!(labels(&Scale::log("", [1.0, 30.0])), ["1", "2", "5", "10", "20"]);
    }

    #[test]
    fn extreme_and_empty_ranges_keep_their_order() {
        for (low, high) in [(-1e308, 1e308), (0.1, f64::MAX), (0.5, 0.5), (0.0, 5e-324)] {
            let scale = Scale::linear("", [low, high, f64::NAN]);
            let (first, last) = (scale.map(&low, (0, 100)), scale.map(&high, (0, 100)));
            assert!(0 < first && first <= last && last < 100, "{low}…{high}: {first}, {last}");
            assert!(scale.ticks.len() >= 2, "{low}…{high}");
        }
    }
}
