//! Linear inequalities between parameters, such as `low <= high` or `a + 2*b <= 1`.

use serde::{Deserialize, Serialize};

use super::{Param, Params, Point, Space};

/// Each round mends one inequality, which may break another.
const MOST_ROUNDS: usize = 40;
const BISECTIONS: usize = 30;

/// A sum of named terms, each with its factor, and a constant.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Sum {
    pub terms: Vec<(String, f64)>,
    pub constant: f64,
}

impl Sum {
    /// Reads `a - 2*b + 1`. A name may hold any sign, so the longest of `names` that fits is taken.
    /// The error is the text from the first word that makes no sense.
    pub fn parse<'a>(text: &'a str, names: &[&str]) -> Result<Self, &'a str> {
        let (mut sum, mut rest) = (Self::default(), text.trim());
        loop {
            let (mut factor, mut name) = (if rest.starts_with('-') { -1.0 } else { 1.0 }, None);
            let mut operator = '*';
            rest = rest.strip_prefix(['+', '-']).unwrap_or(rest).trim_start();
            loop {
                let ends_word = |length: usize| {
                    rest.get(length..).is_some_and(|after| {
                        after.trim_start().chars().next().is_none_or(|next| "+-*/".contains(next))
                    })
                };
                let fitting =
                    names.iter().filter(|own| rest.starts_with(**own) && ends_word(own.len()));
                let number = |length| Some((length, rest.get(..length)?.parse::<f64>().ok()?));
                let numbers = (1..=rest.len().min(40)).rev().filter(|&at| ends_word(at));
                let length = match (
                    fitting.max_by_key(|own| own.len()),
                    numbers.filter_map(number).next(),
                ) {
                    (Some(own), _) if name.is_none() && operator == '*' => name.insert(*own).len(),
                    (None, Some((length, number))) => {
                        factor *= if operator == '*' { number } else { number.recip() };
                        length
                    }
                    _ => return Err(rest),
                };
                rest = rest[length..].trim_start();
                let Some(next) = rest.chars().next().filter(|next| "*/".contains(*next)) else {
                    break;
                };
                (operator, rest) = (next, rest[1..].trim_start());
            }
            match name {
                _ if !factor.is_finite() => return Err(text),
                Some(name) => sum.add(name, factor),
                None => sum.constant += factor,
            }
            if rest.is_empty() {
                return Ok(sum);
            }
        }
    }

    pub fn add(&mut self, name: &str, factor: f64) {
        match self.terms.iter_mut().find(|term| term.0 == name) {
            Some(term) => term.1 += factor,
            None => self.terms.push((name.to_owned(), factor)),
        }
    }
}

/// Σ factor × parameter ≤ `most`. It holds wherever one of its parameters is inactive.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Linear {
    pub terms: Vec<(String, f64)>,
    pub most: f64,
}

impl Linear {
    /// By how much a setting breaks it; 0 or less if it keeps it.
    pub fn excess(&self, params: &Params) -> f64 {
        let term = |(name, factor): &(String, f64)| Some(factor * params.get(name)?.as_f64()?);
        self.terms.iter().map(term).sum::<Option<f64>>().map_or(0.0, |sum| sum - self.most)
    }
}

/// The same within one space.
#[derive(Debug, Clone)]
pub(crate) struct Inequality {
    /// Each parameter's index and factor.
    terms: Vec<(usize, f64)>,
    most: f64,
}

impl Space {
    /// `None` if the space lacks one of the names.
    pub(crate) fn inequality(&self, Linear { terms, most }: &Linear) -> Option<Inequality> {
        let terms = terms.iter().map(|(name, factor)| Some((self.index_of(name)?, *factor)));
        Some(Inequality { terms: terms.collect::<Option<_>>()?, most: *most })
    }

    pub(crate) fn keeps(&self, inequalities: &[Inequality], point: &Point) -> bool {
        !inequalities.iter().any(|own| self.breaks(own, point))
    }

    fn breaks(&self, inequality: &Inequality, point: &Point) -> bool {
        let term =
            |&(axis, factor): &(usize, f64)| factor * number(&self.axes[axis].param, point[axis]);
        inequality.terms.iter().map(term).sum::<f64>() > inequality.most
    }

    /// A point nearby that keeps the inequalities, if one is found. With a `depth` above 0, up to 1,
    /// it lies that share of the way from their boundary to the far corner.
    pub(crate) fn repair(&self, all: &[Inequality], mut point: Point, depth: f64) -> Option<Point> {
        for round in 0..MOST_ROUNDS {
            let Some(broken) = all.iter().find(|own| self.breaks(own, &point)) else {
                return Some(point);
            };
            let moved = |share: f64| {
                self.build(|axis, _, param| match broken.terms.iter().find(|term| term.0 == axis) {
                    _ if point[axis].is_nan() => param.quantile(0.5),
                    Some(&(_, factor)) => relieved(param, point[axis], factor, share),
                    None => point[axis],
                })
            };
            let (mut short, mut enough) = (0.0, 1.0);
            if self.breaks(broken, &moved(enough)) {
                return None;
            }
            for _ in 0..BISECTIONS {
                let middle = 0.5 * (short + enough);
                *if self.breaks(broken, &moved(middle)) { &mut short } else { &mut enough } =
                    middle;
            }
            // Points that land on one boundary after another may never get inside all of them.
            let depth = if round == 0 { depth } else { 0.3 / round as f64 };
            point = moved(enough + depth * (1.0 - enough));
        }
        None
    }
}

fn number(param: &Param, coordinate: f64) -> f64 {
    match param.range() {
        None if !coordinate.is_nan() => param.value(coordinate).as_f64().unwrap_or(f64::NAN),
        _ => coordinate,
    }
}

/// A coordinate moved by a share of the way to the end at which its term is least.
fn relieved(param: &Param, coordinate: f64, factor: f64, share: f64) -> f64 {
    if let Some(range) = param.range() {
        let (from, to) = (range.position(coordinate), f64::from(factor < 0.0));
        return range.at(from * (1.0 - share) + to * share);
    }
    let term = |index: &f64| factor * number(param, *index);
    let all = (0..param.count().unwrap_or(0)).map(|index| index as f64);
    let mut lower: Vec<f64> = all.filter(|index| term(index) <= term(&coordinate)).collect();
    lower.sort_by(|a, b| term(b).total_cmp(&term(a)));
    let place = (share * (lower.len() as f64 - 1.0)).round() as usize;
    lower.get(place).copied().unwrap_or(coordinate)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_are_read_with_any_names() {
        let read = |text| Sum::parse(text, &["a", "b", "a-b", "max depth"]);
        let sum = |terms: &[(&str, f64)], constant| {
            Ok(Sum { terms: terms.iter().map(|own| (own.0.into(), own.1)).collect(), constant })
        };
        assert_eq!(read("a + 2*b - 1e-1"), sum(&[("a", 1.0), ("b", 2.0)], -0.1));
        assert_eq!(read("-b-a/4+b*3"), sum(&[("b", 2.0), ("a", -0.25)], 0.0));
        assert_eq!(read("a-b - max depth"), sum(&[("a-b", 1.0), ("max depth", -1.0)], 0.0));
        for (text, rest) in
            [("a*b", "b"), ("a + c", "c"), ("1/a", "a"), ("a +", ""), ("a/0", "a/0")]
        {
            assert_eq!(read(text), Err(rest));
        }
    }
}
