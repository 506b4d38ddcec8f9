//! How the result depends on each parameter: which ones matter, and which ranges end too soon.

use rand::RngExt;

use super::Assessment;
use crate::advice::{Side, Widening};
use crate::model::gp::Forecast;
use crate::space::{Point, Space};
use crate::strategy::surrogate::Surrogate;

const IMPORTANCE_POINTS: usize = 128;
/// Importances are also worked out without each of so many parts of the results, of at most so many.
const FOLDS: usize = 3;
const MOST_REFITTED: usize = 96;
/// A parameter is unimportant if its share is surely below this, or below this much of an even share.
const NEGLIGIBLE: (f64, f64) = (0.02, 0.2);
/// A value lies at the end of its range within this share of it, and is compared with one so far inside.
const EDGE: f64 = 0.02;
const INSIDE: f64 = 0.1;
/// So many deviations make the model 90% sure.
const SURE: f64 = 1.3;

/// A parameter's share of the variation in the result, and how low and how high it may be.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Importance {
    pub share: f64,
    pub low: f64,
    pub high: f64,
}

/// The ends of ranges at which a setting lies, with each parameter's index.
pub(crate) fn edges(space: &Space, point: &Point) -> Vec<(usize, Widening)> {
    let edge = |(axis, (name, param)): (usize, (&str, &crate::space::Param))| {
        let range = param.range().filter(|range| range.count().is_none_or(|count| count > 2))?;
        let is_at =
            |end: f64| (range.position(point[axis]) - range.position(range.at(end))).abs() <= EDGE;
        let side = [(0.0, Side::Low), (1.0, Side::High)].into_iter().find(|own| is_at(own.0))?.1;
        Some((axis, Widening { parameter: name.to_owned(), side }))
    };
    space.iter().enumerate().filter_map(edge).collect()
}

impl Assessment<'_> {
    /// The ends at which the best setting lies, if the model is sure that results improve towards them.
    pub(super) fn widenings(&self, best: &Point) -> Vec<Widening> {
        let space = &self.pool.space;
        let is_cut_off = |(axis, Widening { side, .. }): &(usize, Widening)| {
            let inward = if *side == Side::Low { INSIDE } else { -INSIDE };
            let inside = space.build(|index, _, param| {
                let range = param.range().filter(|_| index == *axis);
                range.map_or(best[index], |range| range.moved(best[index], inward))
            });
            let rise = self.surrogate.contrast(space, &[inside], std::slice::from_ref(best));
            rise.means[0] > SURE * rise.variances[0].sqrt()
        };
        edges(space, best).into_iter().filter(is_cut_off).map(|own| own.1).collect()
    }

    pub(super) fn unimportant(&self) -> Vec<String> {
        let space = &self.pool.space;
        let bar = NEGLIGIBLE.0.min(NEGLIGIBLE.1 / space.iter().len() as f64);
        let is_idle = |((_, param), own): &((&str, &crate::space::Param), &Importance)| {
            own.high < bar && param.count() != Some(1)
        };
        space.iter().zip(self.importances()).filter(is_idle).map(|own| own.0.0.to_owned()).collect()
    }

    /// Each parameter's share of the change in the result when it alone is drawn again (Jansen's
    /// total effect). Its limits take in the model's own doubt, and fits to parts of the results.
    pub fn importances(&self) -> &[Importance] {
        self.importances.get_or_init(|| {
            let mut all = self.effects(&self.surrogate);
            let results = self.surrogate.results.clone().thinned(MOST_REFITTED);
            let rest = |fold| results.select((0..results.len()).filter(|at| at % FOLDS != fold));
            let refit = |fold| self.surrogate.refitted(&self.pool.space, rest(fold)).ok();
            for refitted in (0..FOLDS).filter_map(refit) {
                for (own, other) in all.iter_mut().zip(self.effects(&refitted)) {
                    (own.low, own.high) = (own.low.min(other.low), own.high.max(other.share));
                }
            }
            all
        })
    }

    fn effects(&self, surrogate: &Surrogate) -> Vec<Importance> {
        let (space, mut rng) = (&self.pool.space, self.pool.rng(0));
        let count = space.iter().len();
        let mut draw = || (0..count).map(|_| rng.random()).collect::<Vec<f64>>();
        let points = (8 * IMPORTANCE_POINTS / count).clamp(16, IMPORTANCE_POINTS);
        let draws: Vec<[Vec<f64>; 2]> = (0..points).map(|_| [draw(), draw()]).collect();
        let redrawing = |redrawn: Option<usize>| {
            let point = |pair: &[Vec<f64>; 2]| {
                space.at_quantiles(|axis| pair[usize::from(Some(axis) == redrawn)][axis])
            };
            draws.iter().map(point).collect::<Vec<_>>()
        };
        let base = redrawing(None);
        let effect = |axis| {
            let Forecast { means, variances } =
                surrogate.contrast(space, &redrawing(Some(axis)), &base);
            (means.norm_squared(), variances.sum())
        };
        let effects: Vec<(f64, f64)> = (0..count).map(effect).collect();
        let (known, doubt) =
            effects.iter().fold((0.0, 0.0), |sum, own| (sum.0 + own.0, sum.1 + own.1));
        let importance = |&(own, unknown): &(f64, f64)| Importance {
            share: own / known,
            low: own / (known + doubt - unknown),
            high: (own + unknown) / (known + unknown),
        };
        let flat = Importance { high: 1.0, ..Importance::default() };
        effects.iter().map(|own| if known > 1e-12 { importance(own) } else { flat }).collect()
    }

    /// The model's mean, lower being better. A value that a setting lacks is taken from the middle
    /// of its range.
    #[cfg(feature = "report")]
    pub fn predict(&self, settings: &[crate::space::Params]) -> Vec<f64> {
        let space = &self.pool.space;
        let middle = space.at_quantiles(|_| 0.5);
        let place = |params| space.nearest(space.locate(params).as_ref().unwrap_or(&middle));
        let points: Vec<Point> = settings.iter().map(place).collect();
        self.surrogate.forecast(&self.surrogate.prior.scores(space, &points)).means.data.into()
    }
}
