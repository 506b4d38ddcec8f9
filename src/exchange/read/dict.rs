//! A dict in a cell, as Python or JSON prints it.

use crate::data::Numbers;
use crate::exchange::cell::guess_value;
use crate::space::Value;

/// Deeper dicts stay text.
const MOST_LEVELS: usize = 8;

/// The keys and values, or `None` if the text is no dict. A list or an object is its text. With
/// `flatten`, `{'adam': {'lr': 1}}` gives the key `adam.lr`.
pub(super) fn entries(text: &str, flatten: bool) -> Option<Vec<(String, Value)>> {
    nested(text, if flatten { MOST_LEVELS } else { 0 })
}

fn nested(text: &str, levels: usize) -> Option<Vec<(String, Value)>> {
    let mut entries = Vec::new();
    for entry in split(text.strip_prefix('{')?.strip_suffix('}')?, ',')? {
        let key = *split(entry, ':')?.first()?;
        let value = entry.strip_prefix(key)?.trim_start().strip_prefix(':')?.trim_start();
        let key = unquoted(key)?;
        // Weights by class, as in `{"0": 1, "1": 5}`, are one value.
        let is_named = |inner: &Vec<(String, Value)>| {
            inner.first().is_some_and(|(name, _)| name.parse::<f64>().is_err())
        };
        match levels.checked_sub(1).and_then(|levels| nested(value, levels)).filter(is_named) {
            Some(inner) => {
                entries.extend(inner.into_iter().map(|(name, own)| (format!("{key}.{name}"), own)));
            }
            None => entries.push((key, read_value(value))),
        }
    }
    Some(entries)
}

fn read_value(text: &str) -> Value {
    // NumPy 2 prints a number as `np.float64(0.1)`.
    let of_numpy = || match text.strip_prefix("np.")? {
        switch @ ("True_" | "False_") => switch.strip_suffix('_'),
        call => call.split_once('(')?.1.strip_suffix(')'),
    };
    match of_numpy().unwrap_or(text) {
        "None" | "null" => Value::Null,
        text => unquoted(text).map_or_else(|| guess_value(text, Numbers::Point), Value::Text),
    }
}

fn unquoted(text: &str) -> Option<String> {
    let of_python = || text.strip_prefix('\'')?.strip_suffix('\'');
    (serde_json::from_str(text).ok())
        .or_else(|| Some(of_python()?.replace("\\'", "'").replace("\\\\", "\\")))
}

/// The parts between the separators that are in no quotes or brackets; `None` if one stays open.
fn split(text: &str, separator: char) -> Option<Vec<&str>> {
    let (mut parts, mut start) = (Vec::new(), 0);
    let (mut depth, mut quote, mut is_escaped) = (0_usize, None, false);
    for (at, letter) in text.char_indices() {
        match (quote, letter) {
            _ if std::mem::take(&mut is_escaped) => {}
            (Some(_), '\\') => is_escaped = true,
            (Some(open), _) => quote = quote.filter(|_| letter != open),
            (None, '\'' | '"') => quote = Some(letter),
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') => depth = depth.checked_sub(1)?,
            _ if letter == separator && depth == 0 => {
                parts.push(text[start..at].trim());
                start = at + 1;
            }
            _ => {}
        }
    }
    parts.extend(Some(text[start..].trim()).filter(|last| !last.is_empty()));
    (depth == 0 && quote.is_none()).then_some(parts)
}
