//! The names of a task's versions: `acme` while it has one, and then `acme@1`, `acme@2` and so on.

/// `acme` and 2 for `acme@2`.
fn split(name: &str) -> Option<(&str, u64)> {
    let (stem, number) = name.rsplit_once('@')?;
    let is_number = number.bytes().all(|byte| byte.is_ascii_digit()) && !stem.is_empty();
    Some((stem, number.parse().ok().filter(|_| is_number)?))
}

/// The bare name, which all versions of a task share.
pub(crate) fn family(name: &str) -> &str {
    std::iter::successors(Some(name), |name| Some(split(name)?.0)).last().unwrap_or(name)
}

/// The name that a version had at first. Only the first version's ever changes.
pub(crate) fn original(name: &str) -> &str {
    name.strip_suffix("@1").filter(|stem| !stem.is_empty()).unwrap_or(name)
}

/// The name of a version that follows all of these.
pub(crate) fn next_name<'a>(family: &str, taken: impl Iterator<Item = &'a str>) -> String {
    let highest = taken.filter_map(split).map(|(_, number)| u128::from(number)).max();
    format!("{family}@{}", highest.unwrap_or(1) + 1)
}
