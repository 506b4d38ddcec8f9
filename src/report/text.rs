//! Numbers and names as a page shows them.

/// `number` to this many significant digits, with no trailing zeros.
pub(super) fn rounded(number: f64, digits: usize) -> String {
    let rounded = format!("{number:.*e}", digits - 1).parse().ok().filter(|n: &f64| n.is_finite());
    let rounded = rounded.unwrap_or(number) + 0.0;
    if rounded == 0.0 || (1e-3..1e6).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// A name cut to fit in a plot, and without the control characters that XML forbids.
pub(super) fn shortened(name: &str, most: usize) -> String {
    let visible = name.chars().map(|letter| if letter.is_control() { ' ' } else { letter });
    if name.chars().count() <= most {
        visible.collect()
    } else {
        visible.take(most.saturating_sub(1)).chain(['…']).collect()
    }
}
