//! Names and values from a file, as they are matched and as messages show them.

use unicode_normalization::UnicodeNormalization;

/// Whether two names differ at most in case, the form of accents and what stands between words.
pub(super) fn same_name(a: &str, b: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.nfc().filter(|gap| !" _".contains(*gap)).flat_map(char::to_lowercase)
    }
    letters(a).eq(letters(b))
}

/// A file's text as a message shows it: short, and with nothing that a terminal would obey.
pub(super) fn quoted(text: &str) -> String {
    const SHOWN: usize = 40;
    let mut shown = String::from("`");
    for character in text.chars().take(SHOWN) {
        if character.is_control() {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown + if text.chars().nth(SHOWN).is_some() { "…`" } else { "`" }
}

/// A file's texts in a sentence: `a`, `b` and `c`.
pub(super) fn listed(texts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let texts: Vec<String> = texts.into_iter().map(|text| quoted(text.as_ref())).collect();
    match &texts[..] {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => texts.concat(),
    }
}

/// The way out of a misspelt name, when the known names come from a file.
pub(super) fn suggestion<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    // Comparing two texts takes the product of their lengths.
    let wrong: String = wrong.chars().take(100).collect();
    crate::error::name_hint(&wrong, known).replace(char::is_control, " ")
}
