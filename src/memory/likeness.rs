//! Whether a user's data lies within what a memory has seen.

use crate::task::Profile;

/// Data is unlike the stored tasks if one of its sizes is this many times beyond all of theirs.
const FAR: f64 = 4.0;

/// It is 0 where a profile does not tell.
type Size = (&'static str, fn(&Profile) -> f64);
const SIZES: [Size; 4] = [
    ("rows", |profile| profile.rows as f64),
    ("columns", |profile| profile.dimension as f64),
    ("classes", |profile| profile.classes as f64),
    ("rows of its commonest class to each of its rarest", |profile| {
        profile.known_odds().unwrap_or(0.0)
    }),
];

/// How the data is unlike every one of `stored`, if it is.
pub(super) fn difference(data: &Profile, stored: &[&Profile]) -> Option<String> {
    SIZES.iter().find_map(|(what, of)| {
        let sizes = || stored.iter().map(|&other| of(other)).filter(|&size| size > 0.0);
        let (own, least, most) = (of(data), sizes().reduce(f64::min)?, sizes().reduce(f64::max)?);
        (own > 0.0 && (own * FAR < least || own > most * FAR))
            .then(|| format!("{own:.0} {what}, where its tasks have {least:.0} to {most:.0}"))
    })
}
