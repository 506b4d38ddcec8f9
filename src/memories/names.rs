//! Which of a user's parameters are a model's, whatever they are called.

use super::model::Model;
use super::rule::{Aspect, Rule};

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
        let common = self.prefix(names);
        let binding = |rule: &Rule| {
            [common, ""].into_iter().find_map(|wanted| {
                spellings(rule).find_map(|(alias, aspect)| {
                    let index = names.iter().position(|name| prefix(name, alias) == Some(wanted));
                    Some((index?, aspect))
                })
            })
        };
        self.parameters.iter().map(binding).collect()
    }

    /// Whether each of `names` gives one of the model's parameters its value.
    pub fn knows(&self, names: &[&str]) -> Vec<bool> {
        let bound = self.bind(names);
        (0..names.len()).map(|index| bound.iter().flatten().any(|b| b.0 == index)).collect()
    }

    /// Letter case counts here: `C` is scikit-learn's, and `c` could be anything.
    fn is_told_by(&self, names: &[&str]) -> bool {
        let common = self.prefix(names);
        let has = |telltale: &String| {
            let rests = names.iter().filter_map(|name| name.strip_prefix(common));
            rests.map(|rest| rest.replace('-', "_")).any(|rest| rest == *telltale)
        };
        self.telltales.iter().any(|telltale| telltale.iter().all(has))
    }
}

/// The index of the model that `names` leave no doubt about. They hold one of its telltales and no
/// other model's, it knows half of them, and no other model knows more of them.
pub(super) fn recognise(models: &[Model], names: &[&str]) -> Option<usize> {
    let known = |model: &Model| model.knows(names).into_iter().filter(|&known| known).count();
    let told: Vec<usize> = (0..models.len()).filter(|&at| models[at].is_told_by(names)).collect();
    let &[index] = &told[..] else { return None };
    let own = known(&models[index]);
    let is_rival = |(at, other): (usize, &Model)| {
        let has_strangers = (other.knows(names).into_iter().zip(models[index].knows(names)))
            .any(|(theirs, ours)| theirs && !ours);
        at != index && has_strangers && known(other) >= own
    };
    (2 * own >= names.len() && !models.iter().enumerate().any(is_rival)).then_some(index)
}
