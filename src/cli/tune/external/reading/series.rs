//! The values that have been found for each wanted metric.

/// A message names so many of the other metrics.
const MOST_NAMED: usize = 30;
const MOST_VALUES: usize = 1_000_000;

/// One metric's values under one name, such as `val loss` for the wanted `loss`.
struct Series {
    name: String,
    values: Vec<f64>,
}

pub(super) struct Found {
    wanted: Vec<(String, Vec<Series>)>,
    /// The names that came with a number.
    seen: Vec<String>,
}

impl Found {
    pub fn new(names: &[String]) -> Self {
        Self {
            wanted: names.iter().map(|name| (name.clone(), Vec::new())).collect(),
            seen: Vec::new(),
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.wanted.iter().map(|(name, _)| name.as_str())
    }

    pub fn note(&mut self, name: &str) {
        if self.seen.len() < MOST_NAMED
            && name.len() < 100
            && !self.seen.iter().any(|own| own == name)
        {
            self.seen.push(name.to_owned());
        }
    }

    /// Adds a value of the wanted metric with this index. One that a progress bar `repeats` counts once.
    pub fn add(&mut self, index: usize, name: &str, value: f64, repeats: bool) {
        let all = &mut self.wanted[index].1;
        if all.len() < MOST_NAMED && !all.iter().any(|own| own.name == name) {
            all.push(Series { name: name.to_owned(), values: Vec::new() });
        }
        let Some(Series { values, .. }) = all.iter_mut().find(|own| own.name == name) else {
            return;
        };
        if values.len() == MOST_VALUES {
            values.pop();
        }
        if !repeats || values.last().is_none_or(|last| last.to_bits() != value.to_bits()) {
            values.push(value);
        }
    }

    /// A value under a name that is whole, as in a file. `val.loss` may stand for `loss`.
    pub fn add_named(&mut self, name: &str, value: f64) {
        self.note(name);
        let last = name.rsplit('.').next().unwrap_or(name);
        let fits = |own: &str| own.eq_ignore_ascii_case(name) || own.eq_ignore_ascii_case(last);
        let fitting: Vec<usize> =
            self.names().enumerate().filter(|own| fits(own.1)).map(|own| own.0).collect();
        fitting.into_iter().for_each(|index| self.add(index, name, value, false));
    }

    pub fn lacks(&self, index: usize) -> bool {
        self.wanted[index].1.is_empty()
    }

    /// At least one value, or else why there is none.
    pub fn values(&self, index: usize) -> Result<&[f64], String> {
        let (name, all) = &self.wanted[index];
        let exact = all.iter().find(|own| own.name == *name);
        let listed = |names: Vec<&String>| {
            names.iter().map(|own| format!("`{own}`")).collect::<Vec<_>>().join(", ")
        };
        match (
            exact.or_else(|| all.iter().find(|own| own.name.eq_ignore_ascii_case(name))),
            &all[..],
        ) {
            (Some(series), _) | (None, [series]) => Ok(&series.values),
            (None, []) if self.seen.is_empty() => {
                Err(format!("the metric `{name}` never appeared, and neither did any other"))
            }
            (None, []) => Err(format!(
                "the metric `{name}` never appeared; use one that did: {}",
                listed(self.seen.iter().collect())
            )),
            (None, _) => Err(format!(
                "the metric `{name}` may be any of {}; name one",
                listed(all.iter().map(|own| &own.name).collect())
            )),
        }
    }

    /// Drops the values that `earlier` had too, if they all come first.
    pub fn skip(&mut self, earlier: &Self) {
        for ((_, all), (_, old)) in self.wanted.iter_mut().zip(&earlier.wanted) {
            for Series { name, values } in all.iter_mut() {
                values.drain(
                    ..old
                        .iter()
                        .find(|own| own.name == *name)
                        .map_or(0, |own| own.values.len())
                        .min(values.len()),
                );
            }
            all.retain(|own| !own.values.is_empty());
        }
    }
}
