//! Which of a user's parameters are a model's, whatever they are called.

use super::model::Model;
use super::rule::{Aspect, Rule};
use crate::space::{Params, Value};

/// Where one of the model's parameters gets its value: the index of a name, and what is read of
/// the value if that is a list.
pub(super) type Binding = (usize, Option<Aspect>);

/// What stands before `alias` in `name`, such as `clf__` or `lgb_`.
fn prefix<'a>(name: &'a str, alias: &str) -> Option<&'a str> {
    let (prefix, rest) = name.split_at_checked(name.len().checked_sub(alias.len())?)?;
    let is_apart = !prefix.ends_with(char::is_alphanumeric);
    (is_apart && rest.replace(['-', ' '], "_").eq_ignore_ascii_case(alias)).then_some(prefix)
}

fn spellings(rule: &Rule) -> impl Iterator<Item = (&str, Option<Aspect>)> {
    let of_list = rule.list.iter().map(|list| (list.name.as_str(), Some(list.aspect)));
    rule.names().map(|name| (name, None)).chain(of_list)
}

impl Model {
    /// The prefix that most of the model's parameters have among `names`. Names with another
    /// belong to something else, as `tfidf__max_features` does beside `forest__max_depth`.
    fn prefix<'a>(&self, names: &[&'a str]) -> &'a str {
        let shortest = |name: &&'a str| {
            let aliases = self.parameters.iter().flat_map(spellings);
            aliases.filter_map(|(alias, _)| prefix(name, alias)).min_by_key(|prefix| prefix.len())
        };
        let prefixes: Vec<&str> = names.iter().filter_map(shortest).collect();
        let support =
            |one: &&&str| (prefixes.iter().filter(|other| other == one).count(), one.is_empty());
        prefixes.iter().max_by_key(support).copied().unwrap_or_default()
    }

    /// For each of the model's parameters, the one of `names` that gives its value.
    pub fn bind(&self, names: &[&str]) -> Vec<Option<Binding>> {
        self.bind_if(names, |_, _| true)
    }

    /// The same among the names whose values `suit` the parameter.
    pub fn bind_if(
        &self,
        names: &[&str],
        suit: impl Fn(&Rule, usize) -> bool,
    ) -> Vec<Option<Binding>> {
        let common = self.prefix(names);
        let binding = |rule: &Rule| {
            [common, ""].into_iter().find_map(|wanted| {
                spellings(rule).find_map(|(alias, aspect)| {
                    let index =
                        names.iter().position(|name| prefix(name, alias) == Some(wanted))?;
                    (alias == rule.name || aspect.is_some() || suit(rule, index))
                        .then_some((index, aspect))
                })
            })
        };
        self.parameters.iter().map(binding).collect()
    }

    /// The same for a setting. A network's `learning_rate` of "adaptive" is no rate.
    pub fn bind_setting(&self, setting: &Params) -> Vec<Option<Binding>> {
        let (names, values): (Vec<&str>, Vec<&Value>) = setting.iter().unzip();
        self.bind_if(&names, |rule, index| rule.takes(values[index]))
    }

    /// Whether each of `names` gives one of the model's parameters its value.
    pub fn knows(&self, names: &[&str]) -> Vec<bool> {
        let bound = self.bind(names);
        (0..names.len()).map(|index| bound.iter().flatten().any(|b| b.0 == index)).collect()
    }

    /// Those of `names` that the library has no parameter for, measured or not. Names of another
    /// step of a pipeline are none of its business.
    pub fn lacks<'a>(&self, names: &[&'a str]) -> Vec<&'a str> {
        let common = self.prefix(names);
        let all = || self.parameters.iter().flat_map(spellings).map(|(alias, _)| alias);
        let is_lacked = |name: &&str| {
            let is_other_step =
                common.ends_with("__") && name.contains("__") && !name.starts_with(common);
            let is_it = |alias| prefix(name, alias).is_some_and(|own| [common, ""].contains(&own));
            !is_other_step && !all().chain(self.others.iter().map(String::as_str)).any(is_it)
        };
        names.iter().copied().filter(is_lacked).collect()
    }

    /// Letter case counts here: `C` is scikit-learn's, and `c` could be anything.
    fn is_told_by(&self, names: &[&str]) -> bool {
        let common = self.prefix(names);
        let has = |telltale: &str| {
            let rests = names.iter().filter_map(|name| name.strip_prefix(common));
            rests.map(|rest| rest.replace('-', "_")).any(|rest| rest == telltale)
        };
        let holds = |term: &String| term.strip_prefix('!').map_or_else(|| has(term), |n| !has(n));
        self.telltales.iter().any(|telltale| telltale.iter().all(holds))
    }
}

/// Fewer names than this, with no telltale among them, could be any model's.
const FEWEST_SUGGESTIVE: usize = 3;

/// The indices of the models that `names` may belong to, and whether they leave no doubt: only one
/// model has a telltale among them and lacks none of the `tuned`.
pub(super) fn candidates(models: &[Model], names: &[&str], tuned: &[&str]) -> (Vec<usize>, bool) {
    let those = |test: &dyn Fn(&Model) -> bool| -> Vec<usize> {
        let libraries = (0..models.len()).filter(|&at| !models[at].telltales.is_empty());
        libraries.filter(|&at| test(&models[at])).collect()
    };
    let fits = |model: &Model| model.lacks(names).iter().all(|name| !tuned.contains(name));
    let told = those(&|model| model.is_told_by(names));
    let sure = those(&|model| model.is_told_by(names) && fits(model));
    if sure.len() == 1 {
        return (sure, true);
    }
    let known = |model: &Model| model.knows(names).into_iter().filter(|&known| known).count();
    let fitting = those(&|model| known(model) >= FEWEST_SUGGESTIVE && fits(model));
    (if fitting.is_empty() { told } else { fitting }, false)
}
